//! Calls that wait at the same time are served by the same few statements.

use std::panic::AssertUnwindSafe;
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::sync::oneshot;

use crate::turns::{self, Entrance};
use crate::{Db, Error, Turn, Tx};

const MAX_WRITES: usize = 64;
const LONGEST_LINGER: Duration = Duration::from_millis(20);
const SLOW: Duration = Duration::from_millis(4);
const CROWD: usize = 4;

pub struct Batcher<In, Out, E>(Entrance<(In, oneshot::Sender<Result<Out, E>>)>);

/// One output for each input, in order; or what has failed them all.
pub type Outputs<Out, E> = Result<Vec<Result<Out, E>>, E>;

type Serve<In, Out, E> = for<'t> fn(&'t mut Tx, &'t [In]) -> BoxFuture<'t, Outputs<Out, E>>;

impl<In: Send + 'static, Out: Send + 'static, E: From<Error> + Clone + Send + 'static> Batcher<In, Out, E> {
    /// A batch is up to `limit` of the calls that arrived while the one before ran, and that are still waited for.
    pub fn reading<F>(limit: usize, serve: impl Fn(Vec<In>) -> F + Send + 'static) -> Self
    where
        F: Future<Output = Outputs<Out, E>> + Send,
    {
        Self::start(limit, None, serve)
    }

    /// Takes the calls in turns. Writes have a `linger`, and are done even if their caller has left.
    ///
    /// Busy callers fall into two groups that take turns. That keeps both the database and the server at work,
    /// but pays twice for a slow flush or a distant database. So after a crowded batch that was slow, the next
    /// waits for those callers to come back: up to `linger`, or a third of the time that the batch took. A lone
    /// caller never waits.
    fn start<F>(limit: usize, linger: Option<Duration>, serve: impl Fn(Vec<In>) -> F + Send + 'static) -> Self
    where
        F: Future<Output = Outputs<Out, E>> + Send,
    {
        let (entrance, queue) = turns::queue::<(In, oneshot::Sender<_>)>();
        tokio::spawn(async move {
            let (mut served, mut took) = (0, Duration::ZERO);
            loop {
                let (expected, freed) = ((served + queue.len()).min(limit), Instant::now());
                if !queue.has_at_least(1).await {
                    return;
                }
                // From the first arrival, since callers that come back over a network do so late and together.
                let is_crowded = served >= CROWD && freed.elapsed() < LONGEST_LINGER;
                if let Some(linger) = linger.filter(|linger| is_crowded && took >= SLOW && !linger.is_zero())
                {
                    let linger = linger.max((took / 3).min(LONGEST_LINGER));
                    let _ = tokio::time::timeout(linger, queue.has_at_least(expected)).await;
                }
                let wanted = queue.drain().filter(|(_, reply)| linger.is_some() || !reply.is_closed());
                let (inputs, replies): (Vec<_>, Vec<_>) = wanted.take(limit).unzip();
                let (count, started) = (inputs.len(), Instant::now());
                let outputs = AssertUnwindSafe(serve(inputs)).catch_unwind().await;
                (served, took) = (count, started.elapsed());
                match outputs {
                    Ok(Ok(outputs)) => {
                        replies.into_iter().zip(outputs).for_each(|(reply, out)| drop(reply.send(out)))
                    }
                    // Those still queued would each wait just as long, to be told the same.
                    Ok(Err(error)) => {
                        let everyone = replies.into_iter().chain(queue.drain().map(|(_, reply)| reply));
                        everyone.for_each(|reply| drop(reply.send(Err(error.clone()))));
                    }
                    Err(_) => drop(replies),
                }
            }
        });
        Self(entrance)
    }

    /// Each batch is one write, in `turn`. If it fails, its inputs are tried one by one, so that a bad one
    /// fails alone.
    pub fn writing(db: Db, turn: Turn, linger: Duration, serve: Serve<In, Out, E>) -> Self
    where
        In: Sync,
    {
        Self::start(MAX_WRITES, Some(linger), move |inputs| {
            let db = db.clone();
            async move { db.write(turn, move |tx| together_or_alone(tx, inputs, serve).boxed()).await }
        })
    }

    pub async fn call(&self, turn: Turn, input: In) -> Result<Out, E> {
        let (reply, output) = oneshot::channel();
        self.0.push(turn, (input, reply))?;
        output.await.map_err(|_| Error::unexpected())?
    }
}

async fn together_or_alone<In, Out, E: From<Error>>(
    tx: &mut Tx,
    inputs: Vec<In>,
    serve: Serve<In, Out, E>,
) -> Outputs<Out, E> {
    let mut attempt = async |inputs: &[In]| {
        let mark = tx.mark().await?;
        let outcome = AssertUnwindSafe(serve(tx, inputs)).catch_unwind().await;
        tx.keep_or_undo(mark, outcome.ok()).await
    };
    match attempt(&inputs).await? {
        Ok(outputs) => return Ok(outputs),
        Err(error) if inputs.len() == 1 => return Ok(vec![Err(error)]),
        Err(_) => {}
    }
    let mut outputs = Vec::new();
    for input in inputs.chunks(1) {
        outputs.extend(attempt(input).await?.unwrap_or_else(|error| vec![Err(error)]));
    }
    Ok(outputs)
}
