//! What is sent to OpenAI, and where.

use std::time::Duration;

use mcp_core::config::KeyError;
use model_client::{Endpoint, ErrorKind, Format, Request, Role, Turn, WebSearch};
use serde_json::json;

use crate::answer::History;
use crate::settings::{DEFAULT_MAX_RESULTS, DEFAULT_RECENCY_DAYS, Profile};
use crate::{Answerer, Depth, Query, Settings};

impl Answerer {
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

    pub(crate) fn request(
        &self,
        profile: &Profile,
        query: &Query,
        domains: &[String],
        history: &History,
    ) -> Request {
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
        let mut request =
            Request::new(profile.model.clone().unwrap_or_default(), format!("{}{hints}", query.query));
        match history {
            History::Stored { id, .. } => request.previous_response_id = Some(id.clone()),
            History::Kept(exchanges) => {
                let turns = exchanges
                    .iter()
                    .flat_map(|exchange| [Role::User, Role::Assistant].into_iter().zip(exchange.to_vec()));
                request.turns.splice(..0, turns.map(|(role, text)| Turn { role, text }));
            }
        }
        let mut search = WebSearch::default();
        (search.allowed_domains, search.time_zone) =
            (domains.to_vec(), self.settings.policy.time_zone.clone());
        search.max_searches = profile.max_searches;
        request.max_output_tokens = profile.max_output_tokens;
        request.reasoning_effort = json!(profile.reasoning_effort).as_str().map(Into::into);
        request.verbosity = json!(profile.verbosity).as_str().map(Into::into);
        (request.web_search, request.store, request.stream) =
            (Some(search), self.settings.openai.store, true);
        request
    }
}

/// Sets the caps that are unset. Without them, nothing says what a call can cost.
pub fn cap(request: &mut Request, depth: Depth) {
    let (tokens, searches) = match depth {
        Depth::Quick => (8192, 3),
        Depth::Standard => (16_384, 5),
        Depth::Detailed => (32_768, 10),
        Depth::Research => (65_536, 30),
    };
    request.max_output_tokens.get_or_insert(tokens);
    request.web_search.iter_mut().for_each(|search| _ = search.max_searches.get_or_insert(searches));
}
