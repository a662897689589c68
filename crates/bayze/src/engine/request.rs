//! What a call sends: its prompt, with the settings of the workflow, the step and the caller.

use model_client::{JsonOutput, Request, WebSearch, WorstCase};

use super::call::{Call, Purpose};
use super::plan::Plan;
use crate::Settings;
use crate::prompts::Prompt;
use crate::settings::Kind;
use crate::task::RequestOptions;

impl Call<'_> {
    pub(super) fn request(
        &self,
        settings: &Settings,
        plan: &Plan,
        prompt: &Prompt,
        has_tools: bool,
    ) -> Request {
        let mut request = Request::default();
        request.model = self.target.model.clone();
        (request.system, request.messages) = prompt.render(&plan.task, self.tuning, has_tools);
        let of_answer = plan.schema.as_ref().filter(|_| self.writes_the_answer());
        request.json = prompt
            .schema
            .clone()
            .map(|schema| JsonOutput::unchecked("verdict", schema))
            .or_else(|| Some(JsonOutput::of_user("answer", of_answer?.document.clone())));
        let asked = self.asked(plan);
        let lowered = asked.and_then(|asked| asked.max_answer_tokens).filter(|_| self.writes_the_answer());
        let possible = settings.model(self.target).and_then(|model| model.max_output_tokens);
        request.max_output_tokens =
            [Some(self.token_cap(plan)), lowered, possible].into_iter().flatten().min();
        request.temperature = self.tuning.temperature.or_else(|| asked?.temperature);
        request.reasoning_effort =
            self.tuning.reasoning_effort.clone().or_else(|| asked?.reasoning_effort.clone());
        if let Some(asked) = asked {
            request.sampling = asked.sampling.clone();
            // With one seed, every sample would be the same.
            request.sampling.seed = asked.sampling.seed.map(|seed| seed.wrapping_add(self.sample.into()));
            request.sampling.stop = self.stop_sequences(plan).into();
            if has_tools {
                request.tools = asked.tools.clone();
            }
        }
        request.web_search = self.max_searches.map(|most| {
            let mut search = WebSearch::default();
            search.max_searches = Some(most);
            search
        });
        request
    }

    pub(super) fn token_cap(&self, plan: &Plan) -> u32 {
        plan.limits.max_output_tokens.min(self.tuning.max_output_tokens.unwrap_or(u32::MAX))
    }

    pub(super) fn stop_sequences<'t>(&self, plan: &'t Plan) -> &'t [String] {
        self.asked(plan).filter(|_| self.writes_the_answer()).map_or(&[], |asked| &asked.sampling.stop)
    }

    /// The caller's settings in place of which the step has its own.
    pub(super) fn overruled_settings(&self, plan: &Plan) -> Vec<&'static str> {
        fn differ<T: PartialEq>(own: &Option<T>, asked: &Option<T>) -> bool {
            own.is_some() && asked.is_some() && own != asked
        }
        let Some(asked) = self.asked(plan) else { return Vec::new() };
        let temperature = differ(&self.tuning.temperature, &asked.temperature).then_some("temperature");
        let effort =
            differ(&self.tuning.reasoning_effort, &asked.reasoning_effort).then_some("reasoning_effort");
        temperature.into_iter().chain(effort).collect()
    }

    pub(super) fn worst_case(&self, settings: &Settings, request: &Request) -> WorstCase {
        let provider = settings.provider(self.target);
        let mut worst = provider.map(|provider| WorstCase::of(request, &provider.quirks)).unwrap_or_default();
        // Chat Completions has no search tool, but some of its models search unasked.
        let has_fee = settings.price(self.target).is_some_and(|price| price.per_search.is_some());
        if has_fee && provider.is_some_and(|provider| provider.kind == Kind::OpenaiCompatible) {
            worst.searches = 1;
        }
        worst
    }

    fn writes_the_answer(&self) -> bool {
        matches!(self.purpose, Purpose::Answer | Purpose::LastWord)
    }

    /// A caller has no say in how its answer is judged.
    fn asked<'t>(&self, plan: &'t Plan) -> Option<&'t RequestOptions> {
        plan.task.request.as_deref().filter(|_| self.purpose != Purpose::Verdict)
    }
}
