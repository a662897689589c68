//! Who may answer a project's requests. Unlike a policy, it is not copied into them: a change holds at once.

use serde::{Deserialize, Serialize};
use storage::{Cell, FromCell, Json, ToCell};

use crate::model::PersonId;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Approvers {
    #[default]
    Everyone,
    /// When the last of them leaves, this is nobody, and never everyone.
    Only(Vec<PersonId>),
}

impl Approvers {
    /// Sorted, so that the same people compare equal.
    pub fn only(people: impl IntoIterator<Item = PersonId>) -> Self {
        Self::Only(people.into_iter().collect::<std::collections::BTreeSet<_>>().into_iter().collect())
    }

    /// `person` is a member of the project's workspace.
    pub fn include(&self, person: PersonId) -> bool {
        self.listed().is_none_or(|people| people.contains(&person))
    }

    pub fn listed(&self) -> Option<&[PersonId]> {
        match self {
            Self::Everyone => None,
            Self::Only(people) => Some(people),
        }
    }
}

impl ToCell for Approvers {
    const NULL: Cell = str::NULL;

    fn to_cell(&self) -> Cell {
        self.listed().map(Json).to_cell()
    }
}

impl FromCell for Approvers {
    fn from_cell(cell: Cell) -> Option<Self> {
        Some(Option::<Json<_>>::from_cell(cell)?.map_or(Self::Everyone, |people| Self::Only(people.0)))
    }
}
