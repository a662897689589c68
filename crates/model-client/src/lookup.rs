//! Asking a provider whether it has a model. It spends nothing.

use futures::{StreamExt, stream};
use jiff::civil::Date;
use serde_json::Value;

use crate::{Client, Endpoint, Error, ErrorKind, Format, catalogue};

/// What a provider says of a model id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Listing {
    Offered { retires: Option<Date> },
    Retired,
    Absent,
}

/// What asking a provider about a configured model has shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Availability {
    Usable,
    /// It retires soon, or the provider cannot say.
    Doubtful,
    Unusable,
}

impl Client {
    /// Asks about each model, and gives a sentence on each, in order.
    pub async fn check_models(&self, models: Vec<(Endpoint, String)>) -> Vec<(Availability, String)> {
        const AT_ONCE: usize = 8;
        let checks = models.into_iter().map(|(endpoint, id)| self.check_model(endpoint, id));
        stream::iter(checks.collect::<Vec<_>>()).buffered(AT_ONCE).collect().await
    }

    async fn check_model(&self, endpoint: Endpoint, id: String) -> (Availability, String) {
        let today = catalogue::today();
        let (availability, news) = match self.find_model(&endpoint, &id).await {
            Ok(Listing::Offered { retires }) => {
                match retires.and_then(|date| catalogue::retirement(date, today)) {
                    Some(retirement) if retires <= Some(today) => (Availability::Unusable, retirement),
                    Some(retirement) => (Availability::Doubtful, retirement),
                    None => (Availability::Usable, "is offered".into()),
                }
            }
            Ok(Listing::Retired) => (Availability::Unusable, "is retired".into()),
            Ok(Listing::Absent) => (Availability::Unusable, "is not among the provider's models".into()),
            // Some providers answer calls but keep no list.
            Err(error) if error.kind == ErrorKind::InvalidRequest => {
                (Availability::Doubtful, format!("cannot be checked. {error}"))
            }
            Err(error) => (Availability::Unusable, format!("cannot be checked. {error}")),
        };
        let server = endpoint.base_url.split('?').next().unwrap_or_default();
        (availability, format!("{id} at {server} {news}"))
    }

    /// It asks for the model, and failing that for the list, which is all that some servers have.
    async fn find_model(&self, endpoint: &Endpoint, id: &str) -> Result<Listing, Error> {
        let id = id.trim_start_matches("models/");
        let (version, whole_list) = match endpoint.format {
            Format::Anthropic => (endpoint.missing_version(), "?limit=1000"),
            Format::Gemini => (endpoint.missing_version(), "?pageSize=1000"),
            Format::OpenAiChat | Format::OpenAiResponses => ("", ""),
        };
        match self.look_up(endpoint, &format!("{version}/models/{id}")).await {
            Ok(model) if name_of(&model).is_some() => return Ok(listing(&model)),
            Err(error) if error.status.is_none() || error.kind == ErrorKind::Auth => return Err(error),
            _ => {}
        }
        let reply = self.look_up(endpoint, &format!("{version}/models{whole_list}")).await?;
        let models = [&reply["data"], &reply["models"], &reply].into_iter().find_map(Value::as_array);
        let models =
            models.ok_or_else(|| Error::new(ErrorKind::Unknown, "The reply holds no list of models."))?;
        let is_it = |model: &&Value| {
            name_of(model).is_some_and(|name| name == id || name.strip_suffix(":latest") == Some(id))
        };
        Ok(models.iter().find(is_it).map_or(Listing::Absent, listing))
    }
}

fn name_of(model: &Value) -> Option<&str> {
    Some(model["id"].as_str().or(model["name"].as_str())?.trim_start_matches("models/"))
}

fn listing(model: &Value) -> Listing {
    if model["lifecycle"] == "retired" {
        return Listing::Retired;
    }
    let dates = ["shutdown_date", "retires_at", "expiration_date"].map(|key| model[key].as_str());
    Listing::Offered { retires: dates.into_iter().flatten().find_map(|date| date.get(..10)?.parse().ok()) }
}
