//! One question, one upstream exchange.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use mcp_core::{Progress, ToolError};
use model_client::{
    Client, Endpoint, ErrorKind, Event, Format, Request, Retry, Role, Turn, Usage, WebSearch,
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::settings::DEFAULT_RECENCY_DAYS;
use crate::{Citation, Depth, Query, Settings, citations, policy, query};

/// A follow-up carries the latest exchanges that fit in this, and always the last.
const MAX_HISTORY_BYTES: usize = 200_000;

pub struct Answerer {
    pub(crate) settings: Settings,
    client: Client,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Answer {
    /// The text, with a Sources block.
    pub answer: String,
    pub used_search: bool,
    pub citations: Vec<Citation>,
    pub model: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// Pass it as `previous_response_id` to ask a follow-up.
    pub response_id: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    #[serde(skip)]
    history: History,
}

#[derive(Clone, Debug)]
enum History {
    /// OpenAI has it under this id.
    Stored(String),
    /// Questions and answers, oldest first, shared with the answers before.
    Kept(Vec<Arc<[String; 2]>>),
}

#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{0}")]
    InvalidQuery(String),
    #[error(transparent)]
    Provider(#[from] model_client::Error),
}

impl From<Error> for ToolError {
    fn from(error: Error) -> Self {
        match error {
            Error::InvalidQuery(message) => Self::invalid_arguments(message),
            Error::Provider(error) => {
                let details = [("status", json!(error.status)), ("usage", json!(error.usage))];
                let known = details.into_iter().filter(|(_, value)| !value.is_null());
                known.fold(Self::new(error.kind.code(), error.message), |failure, (key, value)| {
                    failure.with(key, value)
                })
            }
        }
    }
}

impl Answerer {
    pub fn new(settings: Settings) -> Self {
        Self { settings, client: Client::default() }
    }

    /// Answers `query`, as a follow-up to `previous` if given. Dropping the future closes the connection.
    pub async fn answer(
        &self,
        depth: Depth,
        query: Query,
        previous: Option<&Answer>,
        progress: &Progress,
    ) -> Result<Answer, Error> {
        let Settings { request: limits, policy, search, .. } = &self.settings;
        if query.query.trim().is_empty() {
            return Err(Error::InvalidQuery("query: must not be empty".into()));
        }
        let domains = query::hosts(query.domains.as_ref().unwrap_or(&search.defaults.domains));
        let domains = domains.map_err(|reason| Error::InvalidQuery(format!("domains: {reason}")))?;
        let endpoint = self.endpoint()?;
        let zone = policy
            .time_zone
            .as_deref()
            .and_then(|name| TimeZone::get(name).ok())
            .unwrap_or_else(TimeZone::system);
        let now = Timestamp::now().to_zoned_datetime(zone);
        let mut request = self.request(depth, &query, &domains, previous);
        request.system = Some(policy::instructions(&self.settings, &now).await);

        tracing::debug!(model = request.model, query = query.query, "asking");
        let retry = Retry::new(limits.max_retries, Duration::from_millis(limits.timeout_ms));
        let completion = self.client.complete(&endpoint, &request, &retry, &mut reporter(progress)).await?;
        if completion.truncated || completion.text.trim().is_empty() {
            let cause = if completion.truncated {
                "The answer was cut off by a token limit."
            } else {
                "The model gave an empty answer."
            };
            let mut error = model_client::Error::new(ErrorKind::Incomplete, cause);
            error.usage = completion.usage;
            return Err(error.into());
        }

        let limit = query.max_results.unwrap_or(search.defaults.max_results).min(policy.max_citations);
        let cited = citations::cite(&completion, &domains, limit as usize, &now.date().to_string());
        tracing::debug!(answer = cited.text, "answered");
        let outside = (cited.outside > 0).then(|| {
            format!(
                "{} citation(s) outside `domains` were left out; the text may still rest on them.",
                cited.outside
            )
        });
        Ok(Answer {
            answer: cited.text,
            used_search: completion.searched,
            citations: cited.citations,
            model: request.model,
            usage: completion.usage,
            response_id: new_id(),
            warnings: outside.into_iter().collect(),
            history: match completion.id.filter(|_| request.store) {
                Some(id) => History::Stored(id),
                None => History::kept(previous, [query.query, completion.text]),
            },
        })
    }

    fn endpoint(&self) -> Result<Endpoint, model_client::Error> {
        let Settings { openai, request, .. } = &self.settings;
        let missing = || {
            model_client::Error::new(ErrorKind::Auth, format!("Missing API key: set {}", openai.api_key_env))
        };
        let key = self.settings.secrets.get(&openai.api_key_env).ok_or_else(missing)?;
        let mut endpoint = Endpoint::new(Format::OpenAiResponses, &openai.base_url, Some(key));
        endpoint.idle_timeout = Duration::from_millis(request.idle_timeout_ms);
        for (header, variable) in
            [("openai-organization", "OPENAI_ORG_ID"), ("openai-project", "OPENAI_PROJECT_ID")]
        {
            endpoint
                .headers
                .extend(std::env::var(variable).ok().filter(|id| !id.is_empty()).map(|id| (header, id)));
        }
        Ok(endpoint)
    }

    fn request(&self, depth: Depth, query: &Query, domains: &[String], previous: Option<&Answer>) -> Request {
        let profile = self.settings.model_profiles.resolved(depth);
        // The API has no recency filter. The stock value stays in the policy, where history is exempt from it.
        let configured =
            Some(self.settings.search.defaults.recency_days).filter(|days| *days != DEFAULT_RECENCY_DAYS);
        let hint = query
            .recency_days
            .or(configured.map(f64::from))
            .map(|days| format!("\n[Hints] recency_days={days}"));
        let mut request = Request::new(
            profile.model.unwrap_or_default(),
            format!("{}{}", query.query, hint.unwrap_or_default()),
        );
        match previous.map(|answer| &answer.history) {
            None => {}
            Some(History::Stored(id)) => request.previous_response_id = Some(id.clone()),
            Some(History::Kept(exchanges)) => {
                let turns = exchanges
                    .iter()
                    .flat_map(|exchange| [Role::User, Role::Assistant].into_iter().zip(exchange.to_vec()));
                request.turns.splice(..0, turns.map(|(role, text)| Turn { role, text }));
            }
        }
        let mut search = WebSearch::default();
        (search.allowed_domains, search.time_zone) =
            (domains.to_vec(), self.settings.policy.time_zone.clone());
        request.reasoning_effort = json!(profile.reasoning_effort).as_str().map(Into::into);
        request.verbosity = json!(profile.verbosity).as_str().map(Into::into);
        (request.web_search, request.store, request.stream) =
            (Some(search), self.settings.openai.store, true);
        request
    }
}

impl History {
    fn kept(previous: Option<&Answer>, latest: [String; 2]) -> Self {
        let mut exchanges = match previous.map(|answer| &answer.history) {
            Some(Self::Kept(exchanges)) => exchanges.clone(),
            _ => Vec::new(),
        };
        exchanges.push(Arc::new(latest));
        while exchanges.len() > 1
            && exchanges.iter().map(|both| both[0].len() + both[1].len()).sum::<usize>() > MAX_HISTORY_BYTES
        {
            exchanges.remove(0);
        }
        Self::Kept(exchanges)
    }
}

pub(crate) fn new_id() -> String {
    format!("resp_{}", uuid::Uuid::new_v4().simple())
}

fn reporter(progress: &Progress) -> impl FnMut(Event<'_>) + Send {
    let mut writing = false;
    move |event| match event {
        Event::SearchStarted => progress.report("searching the web"),
        Event::Searched(Some(what)) => progress.report(&format!("searched: {what:.200}")),
        Event::Text(_) if !std::mem::replace(&mut writing, true) => progress.report("writing the answer"),
        Event::Retrying => progress.report("trying again"),
        _ => {}
    }
}
