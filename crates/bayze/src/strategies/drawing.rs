//! A workflow as boxes, for the dashboard.

use crate::settings::{ModelRef, Role, StepPlan};
use crate::words::{Joint, Phrase, phrase};

/// Stages follow one another; the nodes of a stage run at once.
pub type Stages<'w> = Vec<Vec<Node<'w>>>;

pub struct Node<'w> {
    pub name: &'w str,
    pub target: &'w ModelRef,
    pub notes: Vec<Phrase>,
    /// It runs only if something else has happened.
    pub is_conditional: bool,
}

impl<'w> Node<'w> {
    pub fn step(step: &'w StepPlan) -> Self {
        let samples = (step.samples() > 1).then(|| phrase!("note-samples", count = step.samples()));
        let notes = samples.into_iter().chain(step.web_search.then(|| phrase!("note-searches"))).collect();
        Self { name: &step.name, target: &step.target, notes, is_conditional: false }
    }

    pub fn role(name: &'w str, role: &'w Role, note: Phrase) -> Self {
        Self { name, target: &role.target, notes: vec![note], is_conditional: false }
    }

    pub fn note(&self) -> Phrase {
        Phrase::list(Joint::Comma, &self.notes)
    }
}

/// All of `steps` at once, and then `closing`.
pub fn fan_in<'w>(
    steps: impl Iterator<Item = Node<'w>>,
    closing: impl IntoIterator<Item = Node<'w>>,
) -> Stages<'w> {
    [steps.collect(), Vec::from_iter(closing)].into_iter().filter(|stage| !stage.is_empty()).collect()
}
