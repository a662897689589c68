//! A workflow as boxes, for the dashboard.

use crate::settings::{ModelRef, Role, StepPlan};

/// Stages follow one another; the nodes of a stage run at once.
pub type Stages<'w> = Vec<Vec<Node<'w>>>;

pub struct Node<'w> {
    pub name: &'w str,
    pub target: &'w ModelRef,
    pub notes: Vec<String>,
    /// It runs only if something else has happened.
    pub is_conditional: bool,
}

impl<'w> Node<'w> {
    pub fn step(step: &'w StepPlan) -> Self {
        let notes = step.web_search.then(|| "searches the web".into()).into_iter().collect();
        Self { name: &step.name, target: &step.target, notes, is_conditional: false }
    }

    pub fn role(name: &'w str, role: &'w Role, note: impl Into<String>) -> Self {
        Self { name, target: &role.target, notes: vec![note.into()], is_conditional: false }
    }

    pub fn note(&self) -> String {
        self.notes.join(", ")
    }
}

/// All of `steps` at once, and then `closing`.
pub fn fan_in<'w>(steps: impl Iterator<Item = Node<'w>>, closing: Option<Node<'w>>) -> Stages<'w> {
    [steps.collect()].into_iter().chain(closing.map(|node| vec![node])).collect()
}
