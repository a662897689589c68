//! OpenAI's background responses, which go on when their connection breaks.

use std::time::Duration;

use crate::body::Body;
use crate::client::{authorize, fetch, read};
use crate::reader::Reader;
use crate::{Client, Endpoint, Error, ErrorKind, Usage, formats};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const TIME_TO_CANCEL: Duration = Duration::from_secs(5);

impl Client {
    /// Stops the background response that [`Event::Accepted`](crate::Event::Accepted) named, and gives what it
    /// was billed, if the vendor says. A count of zero says nothing.
    pub async fn cancel(&self, endpoint: &Endpoint, id: &str) -> Result<Option<Usage>, Error> {
        let request = self
            .http
            .client()
            .await?
            .post(endpoint.url(&format!("/responses/{id}/cancel")))
            .timeout(TIME_TO_CANCEL);
        Ok(formats::responses_usage(&fetch(request, endpoint).await?, endpoint)
            .filter(|usage| usage.input_tokens > 0 && usage.output_tokens > 0))
    }

    /// Reads on after a connection has ended as `first` says, for as long as the vendor has the response.
    pub(crate) async fn resume(
        &self,
        reader: &mut Reader<'_>,
        endpoint: &Endpoint,
        first: Result<(), Error>,
    ) -> Result<(), Error> {
        let mut outcome = reader.end_connection(first);
        let mut pause = FIRST_PAUSE;
        while let Some(id) = reader.unfinished_response() {
            tokio::time::sleep(pause).await;
            let position = reader.sequence_number;
            if let Some(body) = self.rest_of_stream(endpoint, &id, position).await {
                let read = read(body, reader, endpoint).await;
                outcome = reader.end_connection(read);
            }
            let is_too_much = outcome.as_ref().is_err_and(|error| error.kind == ErrorKind::Unknown);
            if reader.unfinished_response().is_none() || (reader.sequence_number != position && !is_too_much)
            {
                pause = FIRST_PAUSE;
                continue;
            }
            // The stream cannot be resumed, or not now. The whole response can still be fetched once it has ended.
            pause = (pause * 2).min(LONGEST_PAUSE);
            match self.look_up(endpoint, &format!("/responses/{id}")).await {
                Ok(response) => outcome = reader.read(&response, false),
                Err(error) if error.retryable || error.status == Some(200) => {}
                Err(error) if error.status == Some(404) => {
                    return Err(Error::new(
                        ErrorKind::Incomplete,
                        "The provider no longer has the response.",
                    ));
                }
                Err(error) => return Err(error),
            }
        }
        outcome
    }

    /// None if the vendor does not give it. Without a position, there is no telling which text would be new.
    async fn rest_of_stream(&self, endpoint: &Endpoint, id: &str, position: Option<u64>) -> Option<Body> {
        let url = endpoint.url(&format!("/responses/{id}?stream=true&starting_after={}", position?));
        let response = authorize(self.http.client().await.ok()?.get(url), endpoint).send().await.ok()?;
        response.status().is_success().then(|| Body::new(response))
    }
}
