//! One question, one upstream exchange.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use mcp_core::config::KeyError;
use mcp_core::{Progress, ToolError};
use model_client::{
    Client, Completion, Endpoint, ErrorKind, Event, Format, Request, Retry, Role, Turn, Usage, WebSearch,
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::citations::Cited;
use crate::settings::{DEFAULT_MAX_RESULTS, DEFAULT_RECENCY_DAYS};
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

/// An error, with what had been written and paid for by then.
pub(crate) struct Failure {
    error: Error,
    partial: Option<Cited>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, partial: None }
    }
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

impl From<Failure> for ToolError {
    fn from(Failure { error, partial }: Failure) -> Self {
        match partial {
            Some(partial) => Self::from(error)
                .with("partial_answer", partial.text)
                .with("citations", json!(partial.citations)),
            None => error.into(),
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
        self.answer_or_part(depth, query, previous, progress).await.map_err(|failure| failure.error)
    }

    pub(crate) async fn answer_or_part(
        &self,
        depth: Depth,
        query: Query,
        previous: Option<&Answer>,
        progress: &Progress,
    ) -> Result<Answer, Failure> {
        let Settings { request: limits, policy, search, .. } = &self.settings;
        if query.query.trim().is_empty() {
            return Err(Error::InvalidQuery("query: must not be empty".into()).into());
        }
        let domains = query::hosts(query.domains.as_ref().unwrap_or(&search.defaults.domains));
        let domains = domains.map_err(|reason| Error::InvalidQuery(format!("domains: {reason}")))?;
        let endpoint = self.endpoint().map_err(Error::from)?;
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
        let outcome = self.client.complete(&endpoint, &request, &retry, &mut reporter(progress)).await;
        let cite = |completion: &Completion| {
            citations::cite(completion, &domains, policy.max_citations as usize, &now.date().to_string())
        };
        let completion = outcome.and_then(whole).map_err(|error| {
            let partial =
                error.partial.as_deref().filter(|_| error.kind != ErrorKind::ContentBlocked).map(cite);
            Failure { error: error.into(), partial }
        })?;
        let cited = cite(&completion);
        tracing::debug!(answer = cited.text, "answered");
        let mut warnings = query.warnings();
        if cited.outside > 0 {
            warnings.push(format!(
                "{} citation(s) outside `domains` were left out; the text may still rest on them.",
                cited.outside
            ));
        }
        Ok(Answer {
            answer: cited.text,
            used_search: completion.searched,
            citations: cited.citations,
            model: request.model,
            usage: completion.usage,
            response_id: new_id(),
            warnings,
            history: match completion.id.filter(|_| request.store) {
                Some(id) => History::Stored(id),
                None => History::kept(previous, [query.query, completion.text]),
            },
        })
    }

    pub(crate) fn endpoint(&self) -> Result<Endpoint, model_client::Error> {
        let Settings { openai, request, .. } = &self.settings;
        let key = self.settings.secrets.key(&openai.api_key_env).map_err(|error| match error {
            KeyError::Unset(variable) => format!("Missing API key: set {variable}"),
            error => error.to_string(),
        });
        let key = key.map_err(|message| model_client::Error::new(ErrorKind::Auth, message))?;
        let mut endpoint = Endpoint::new(Format::OpenAiResponses, &openai.base_url, Some(key));
        endpoint.idle_timeout = request.idle_timeout_ms.map_or(Duration::MAX, Duration::from_millis);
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
        // The API has neither filter. The stock recency stays in the policy, where history is exempt from it.
        let defaults = &self.settings.search.defaults;
        let days = query
            .recency_days
            .or((defaults.recency_days != DEFAULT_RECENCY_DAYS).then_some(defaults.recency_days.into()));
        let results = query
            .max_results
            .or((defaults.max_results != DEFAULT_MAX_RESULTS).then_some(defaults.max_results));
        let hints = [
            days.filter(|days| *days >= 0.0).map(|days| format!("recency_days={days}")),
            results.filter(|count| *count > 0).map(|count| format!("max_results={count}")),
        ];
        let hints = hints.into_iter().flatten().reduce(|first, second| format!("{first}, {second}"));
        let hints = hints.map(|hints| format!("\n[Hints] {hints}")).unwrap_or_default();
        let mut request = Request::new(profile.model.unwrap_or_default(), format!("{}{hints}", query.query));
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

/// A cut or empty answer is no answer.
fn whole(completion: Completion) -> Result<Completion, model_client::Error> {
    let cause = match (&completion.unusual_finish, completion.truncated) {
        (Some(reason), true) => format!("The answer was cut off: {reason}."),
        (None, true) => "The answer was cut off by a token limit.".into(),
        _ if completion.text.trim().is_empty() => "The model gave an empty answer.".into(),
        _ => return Ok(completion),
    };
    let mut error = model_client::Error::new(ErrorKind::Incomplete, cause);
    error.usage = completion.usage;
    Err(if completion.truncated { error.with_partial(completion) } else { error })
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
