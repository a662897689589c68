//! Calls that wait at the same time are served by one query.

use std::time::Duration;

use tokio::sync::{mpsc, oneshot};

use crate::Error;
use crate::error::Result;

const MAX_BATCH: usize = 64;
const QUEUE: usize = 1024;
/// Ends a batch whose connection has gone silent, which would hold up all later ones.
const BATCH_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Batcher<In, Out>(mpsc::Sender<(In, oneshot::Sender<Result<Out>>)>);

impl<In: Send + 'static, Out: Send + 'static> Batcher<In, Out> {
    /// `serve` gives one output for each input, in order. Nothing is delayed to fill a batch: it is what
    /// arrived while the one before ran.
    pub fn start<F>(serve: impl Fn(Vec<In>) -> F + Send + 'static) -> Self
    where
        F: Future<Output = Result<Vec<Result<Out>>>> + Send,
    {
        let (sender, mut queue) = mpsc::channel::<(In, oneshot::Sender<_>)>(QUEUE);
        tokio::spawn(async move {
            let mut waiting = Vec::new();
            while queue.recv_many(&mut waiting, MAX_BATCH).await > 0 {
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

    pub async fn call(&self, input: In) -> Result<Out> {
        let (reply, output) = oneshot::channel();
        let silent = || Error::Unavailable("The database did not answer in time.".into());
        self.0.send((input, reply)).await.map_err(|_| silent())?;
        output.await.map_err(|_| silent())?
    }
}
