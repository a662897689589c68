//! Which requests a search wants. It is decided here, since the two databases fold letter case differently.

use super::fields::typed;
use super::record::RequestRow;
use crate::directory::names::folded;
use crate::model::period::Period;

#[derive(Clone, Default)]
pub struct Search {
    /// Each must be somewhere in the request, in any order and letter case.
    pub words: Option<String>,
    pub approved: Option<bool>,
    /// When it was asked.
    pub period: Period,
}

impl Search {
    /// Whether it may pass over any number of requests.
    pub fn is_narrow(&self) -> bool {
        self.words.is_some() || self.approved.is_some()
    }

    pub fn keep_matches(&self, rows: &mut Vec<RequestRow>) {
        let words = folded(&self.words.as_deref().unwrap_or_default().replace(['"', '“', '”'], " "));
        rows.retain(|row| {
            let Period { since, until } = self.period;
            let is_in_period = since.is_none_or(|since| since <= row.created_at)
                && until.is_none_or(|until| row.created_at < until);
            let approved = row.answer.as_ref().and_then(|answer| answer.approved);
            let has_words = || {
                let text = folded(&searched(row).join(" "));
                words.split(' ').all(|word| text.contains(word))
            };
            is_in_period
                && self.approved.is_none_or(|wanted| approved == Some(wanted))
                && (words.is_empty() || has_words())
        });
    }
}

fn searched(row: &RequestRow) -> Vec<String> {
    let (content, details, answer) = (&row.content, &row.content.details, row.answer.as_deref());
    let mut texts = vec![row.id.to_string(), content.title.clone()];
    let answer_text = answer.and_then(|answer| answer.text.as_ref());
    let optional =
        [&content.message, &row.external_id, &row.cancel_reason, &details.topic].into_iter().flatten();
    texts.extend(optional.chain(answer_text).chain(&details.to).cloned());
    texts.extend(content.choices.iter().flat_map(|choice| [choice.id.clone(), choice.label.clone()]));
    texts.extend(details.attachments.iter().map(|exhibit| exhibit.file.name.clone()));
    texts.extend(
        row.entries()
            .iter()
            .flat_map(|entry| [entry.field.name(), entry.value.as_ref().map(typed).unwrap_or_default()]),
    );
    let people = row
        .votes
        .all()
        .chain(answer.into_iter().flat_map(|answer| answer.approvers.iter().chain([&answer.by])));
    texts.extend(people.flat_map(|by| [by.name.clone(), by.text.clone().unwrap_or_default()]));
    texts
}
