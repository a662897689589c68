//! What a run wrote, as a part of a page.

use askama::Template;
use web_ui::markdown;

use super::access::Visitor;
use super::bars::{self, Chart};
use super::cause::meaning;
use super::{App, runs};
use crate::words::{Phrase, Words, phrase};
use crate::{Review, Run, SetupError, Step, StopReason, word};

/// The playground's.
#[derive(Template)]
#[template(path = "result.html")]
struct Outcome<'a> {
    run: &'a Run,
    words: Words,
    link: String,
    approval_page: Option<String>,
    timeline: Chart,
}

#[derive(Template)]
#[template(path = "texts.html")]
struct Texts<'a> {
    run: &'a Run,
    words: Words,
}

#[derive(Template)]
#[template(source = r#"<p class="notice bad" role="alert">{{ self.0 }}</p>"#, ext = "html")]
struct Refused<'a>(&'a SetupError);

pub fn outcome(
    app: &App,
    Visitor { site, words, .. }: &Visitor,
    outcome: Result<&Run, &SetupError>,
) -> String {
    let rendered = outcome.map_or_else(
        |error| Refused(error).render(),
        |run| {
            let steps: Vec<_> = run.steps.iter().map(Into::into).collect();
            let request = run.approval.as_ref().and_then(|approval| approval.request_id.as_ref());
            let approval_page = request.and_then(|request| app.approval_page(site, request));
            Outcome {
                run,
                words: *words,
                link: runs::link(site, &run.run_id.to_string()),
                approval_page,
                timeline: bars::timeline(&steps, *words),
            }
            .render()
        },
    );
    rendered.unwrap_or_default()
}

pub fn texts(run: &Run, words: Words) -> String {
    Texts { run, words }.render().unwrap_or_default()
}

fn verdict(review: &Review) -> Phrase {
    phrase!("verdict", verdict = word(&review.verdict))
}

impl Outcome<'_> {
    fn cost(&self) -> Phrase {
        super::cost(self.run.estimated_cost, self.run.cost_is_estimate)
    }

    /// `next` is worded for agents, but for its remedy when nobody could be asked.
    fn explanation(&self) -> Option<Phrase> {
        let is_asked = self.run.approval.as_ref().is_some_and(|approval| approval.request_id.is_some());
        match self.run.stop_reason {
            StopReason::PendingApproval if is_asked => Some(phrase!("asked-run-again")),
            StopReason::PendingApproval => self.run.next.clone().map(Into::into),
            reason => meaning(&word(&reason)),
        }
    }
}

impl Texts<'_> {
    fn is_answer(&self, text: &str) -> bool {
        self.run.final_output.as_deref() == Some(text)
    }

    /// The steps whose text stands nowhere else on the page, with that text.
    fn other_steps(&self) -> Vec<(&Step, &String)> {
        let Run { steps, candidates, debate_exchanges, .. } = self.run;
        let is_shown = |text: &str| {
            self.is_answer(text)
                || candidates.iter().any(|candidate| candidate.content == text)
                || debate_exchanges.iter().any(|exchange| exchange.content == text)
        };
        let texts = steps
            .iter()
            .filter_map(|step| Some((step, step.output.as_ref().or(step.partial_output.as_ref())?)));
        texts.filter(|(_, text)| !text.trim().is_empty() && !is_shown(text)).collect()
    }
}
