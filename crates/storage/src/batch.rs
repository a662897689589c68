//! Calls that wait at the same time are served by one query.

use std::time::Duration;

use tokio::sync::{mpsc, oneshot};

use crate::error::{Error, Result};

const MAX_BATCH: usize = 64;
const CROWD: usize = 4;
const QUEUE: usize = 1024;
/// Ends a batch whose connection has gone silent, which would hold up all later ones.
const BATCH_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Batcher<In, Out, E>(mpsc::Sender<(In, oneshot::Sender<Result<Out, E>>)>);

impl<In: Send + 'static, Out: Send + 'static, E: From<Error> + Clone + Send + 'static> Batcher<In, Out, E> {
    /// `serve` gives one output for each input, in order. A batch is what arrived while the one before ran.
    ///
    /// Where a batch has a high fixed cost, as a flush has, busy callers would fall into two groups that take
    /// turns. So after a crowded batch the next waits up to `linger` for those callers to come back. A lone
    /// caller never waits.
    pub fn start<F>(linger: Duration, serve: impl Fn(Vec<In>) -> F + Send + 'static) -> Self
    where
        F: Future<Output = Result<Vec<Result<Out, E>>, E>> + Send,
    {
        let (sender, mut queue) = mpsc::channel::<(In, oneshot::Sender<_>)>(QUEUE);
        tokio::spawn(async move {
            let (mut waiting, mut served) = (Vec::new(), 0);
            loop {
                if served >= CROWD && !linger.is_zero() {
                    let expected = (served + queue.len()).min(MAX_BATCH);
                    let _ = tokio::time::timeout(linger, gather(&mut queue, &mut waiting, expected)).await;
                }
                if waiting.is_empty() && queue.recv_many(&mut waiting, MAX_BATCH).await == 0 {
                    return;
                }
                served = waiting.len();
                let (inputs, replies): (Vec<_>, Vec<_>) = waiting.drain(..).unzip();
                match tokio::time::timeout(BATCH_TIMEOUT, serve(inputs)).await {
                    Ok(Ok(outputs)) => {
                        replies.into_iter().zip(outputs).for_each(|(reply, out)| drop(reply.send(out)))
                    }
                    Ok(Err(error)) => {
                        replies.into_iter().for_each(|reply| drop(reply.send(Err(error.clone()))))
                    }
                    Err(_) => drop(replies),
                }
            }
        });
        Self(sender)
    }

    pub async fn call(&self, input: In) -> Result<Out, E> {
        let (reply, output) = oneshot::channel();
        self.0.send((input, reply)).await.map_err(|_| Error::Timeout)?;
        output.await.map_err(|_| Error::Timeout)?
    }
}

async fn gather<T>(queue: &mut mpsc::Receiver<T>, gathered: &mut Vec<T>, count: usize) {
    while gathered.len() < count && queue.recv_many(gathered, MAX_BATCH - gathered.len()).await > 0 {}
}
