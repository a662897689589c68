//! A queue in which people go first, and everyone else takes turns.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use mcp_core::lock;
use tokio::sync::Notify;
use uuid::Uuid;

use crate::{Error, Result};

const CAPACITY: usize = 100_000;

/// Whose work it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Turn {
    /// A person is waiting for it.
    Person,
    /// A party, such as a project. However much one has queued, the others wait for one piece of it.
    Of(Uuid),
}

impl Turn {
    /// A party of its own, as for one kind of background work. Keep it for as long as that work lasts.
    pub fn apart() -> Self {
        Self::Of(Uuid::new_v4())
    }
}

pub(crate) fn queue<T>() -> (Entrance<T>, Exit<T>) {
    let lines = Lines {
        people: VecDeque::new(),
        order: VecDeque::new(),
        parties: HashMap::new(),
        len: 0,
        is_closed: false,
    };
    let shared = Arc::new(Shared { lines: Mutex::new(lines), arrival: Notify::new() });
    (Entrance(shared.clone()), Exit(shared))
}

/// Dropping it closes the queue, once that is empty.
pub(crate) struct Entrance<T>(Arc<Shared<T>>);

pub(crate) struct Exit<T>(Arc<Shared<T>>);

struct Shared<T> {
    lines: Mutex<Lines<T>>,
    arrival: Notify,
}

type Line<T> = VecDeque<(Instant, T)>;

struct Lines<T> {
    people: Line<T>,
    /// The parties that have something queued, next one first.
    order: VecDeque<Uuid>,
    parties: HashMap<Uuid, Line<T>>,
    len: usize,
    is_closed: bool,
}

impl<T> Entrance<T> {
    pub fn push(&self, turn: Turn, item: T) -> Result<()> {
        let lines = &mut *lock(&self.0.lines);
        let line = match turn {
            _ if lines.is_closed => return Err(Error::Unavailable("The database has been closed.".into())),
            Turn::Person if lines.people.len() < CAPACITY => &mut lines.people,
            Turn::Of(party) if lines.len < CAPACITY => lines.parties.entry(party).or_insert_with(|| {
                lines.order.push_back(party);
                Line::new()
            }),
            _ => return Err(Error::Unavailable("Too much is waiting for the database.".into())),
        };
        line.push_back((Instant::now(), item));
        lines.len += 1;
        self.0.arrival.notify_one();
        Ok(())
    }
}

impl<T> Drop for Entrance<T> {
    fn drop(&mut self) {
        lock(&self.0.lines).is_closed = true;
        self.0.arrival.notify_one();
    }
}

impl<T> Exit<T> {
    /// Waits until `count` items are queued. False if the queue is closed and empty.
    pub async fn has_at_least(&self, count: usize) -> bool {
        loop {
            match &*lock(&self.0.lines) {
                lines if lines.len >= count || lines.is_closed => return lines.len > 0,
                _ => {}
            }
            self.0.arrival.notified().await;
        }
    }

    pub fn len(&self) -> usize {
        lock(&self.0.lines).len
    }

    pub fn has_people(&self) -> bool {
        !lock(&self.0.lines).people.is_empty()
    }

    pub fn has_parties(&self) -> bool {
        !lock(&self.0.lines).order.is_empty()
    }

    /// The next person's item, if it was queued by `cutoff`.
    pub fn next_person(&self, cutoff: Instant) -> Option<T> {
        let mut lines = lock(&self.0.lines);
        let (_, item) = lines.people.pop_front_if(|(queued, _)| *queued <= cutoff)?;
        lines.len -= 1;
        Some(item)
    }

    /// The next party's item, if it was queued by `cutoff`.
    pub fn next_party(&self, cutoff: Instant) -> Option<T> {
        let lines = &mut *lock(&self.0.lines);
        let party = *lines.order.front()?;
        let line = lines.parties.get_mut(&party)?;
        let (_, item) = line.pop_front_if(|(queued, _)| *queued <= cutoff)?;
        lines.order.pop_front();
        if line.is_empty() {
            lines.parties.remove(&party);
        } else {
            lines.order.push_back(party);
        }
        lines.len -= 1;
        Some(item)
    }

    /// What is queued now, in its order.
    pub fn drain(&self) -> impl Iterator<Item = T> {
        let now = Instant::now();
        std::iter::from_fn(move || self.next_person(now).or_else(|| self.next_party(now)))
    }
}

/// When the runtime has ended, those who wait must not wait for ever.
impl<T> Drop for Exit<T> {
    fn drop(&mut self) {
        lock(&self.0.lines).is_closed = true;
        self.drain().for_each(drop);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn people_go_first_and_parties_alternate() {
        let ((entrance, exit), busy, quiet) = (queue(), Turn::apart(), Turn::apart());
        for (turn, item) in [(busy, "b1"), (busy, "b2"), (busy, "b3"), (quiet, "q1"), (Turn::Person, "p")] {
            entrance.push(turn, item).unwrap();
        }
        assert_eq!(exit.drain().collect::<Vec<_>>(), ["p", "b1", "q1", "b2", "b3"]);
    }
}
