//! Which queue of each destination is served next: the most urgent lane, and within it the projects in turn.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use crate::outbox::queues::{Head, Lane};

/// A queue that has been passed over for this long ranks with the questions, so that an endless stream of those
/// does not silence everything else.
const LONGEST_NEGLECT: Duration = Duration::from_secs(30);

/// Each process keeps its own. Several that serve one chat are each fair, and so are fair together.
#[derive(Default)]
pub struct Rota {
    /// By destination and project.
    served: HashMap<(String, String), Instant>,
    /// By destination, project and lane.
    waiting_since: HashMap<(String, String, i64), Instant>,
}

impl Rota {
    /// One head for each of up to `limit` destinations. `heads` are all that are due, each with whether its
    /// destination is busy.
    pub fn choose(&mut self, heads: Vec<(bool, Head)>, limit: usize, now: Instant) -> Vec<Head> {
        let project = |head: &Head| (head.destination.clone(), head.project.clone());
        let queue = |head: &Head| (head.destination.clone(), head.project.clone(), head.lane);
        let since = |head: &Head| self.waiting_since.get(&queue(head)).copied().unwrap_or(now);
        self.waiting_since = heads.iter().map(|(_, head)| (queue(head), since(head))).collect();
        let destinations: HashSet<_> = heads.iter().map(|(_, head)| &head.destination).collect();
        self.served.retain(|(destination, _), _| destinations.contains(destination));

        let mut free: Vec<_> =
            heads.into_iter().filter(|(is_busy, _)| !is_busy).map(|(_, head)| head).collect();
        free.sort_by_cached_key(|head| {
            let since = self.waiting_since.get(&queue(head)).copied().unwrap_or(now);
            let rank =
                if now - since > LONGEST_NEGLECT { head.lane.min(Lane::Question as i64) } else { head.lane };
            (rank, self.served.get(&project(head)).copied(), since, head.due_at)
        });
        let mut taken = HashSet::new();
        free.retain(|head| taken.len() < limit && taken.insert(head.destination.clone()));
        for head in &free {
            self.served.insert(project(head), now);
            self.waiting_since.insert(queue(head), now);
        }
        free
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::JobId;

    #[test]
    fn endless_questions_alternate_and_leave_room_for_notifications() {
        let head = |project: &str, lane| Head {
            id: JobId::generate(),
            destination: "chat".into(),
            project: project.into(),
            lane: lane as i64,
            due_at: jiff::Timestamp::UNIX_EPOCH,
        };
        let heads = [head("a", Lane::Question), head("b", Lane::Question), head("c", Lane::Notification)];
        let (mut rota, start) = (Rota::default(), Instant::now());
        let next = |round: u64| {
            let heads = heads.iter().map(|head| (false, head.clone())).collect();
            rota.choose(heads, 9, start + Duration::from_secs(7 * round)).remove(0).project
        };
        assert_eq!((0..8).map(next).collect::<String>(), "ababacba");
    }
}
