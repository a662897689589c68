//! Who may answer a project's requests. Unlike a policy, it is not copied into them: a change holds at once.

use serde::{Deserialize, Serialize};
use storage::{Cell, FromCell, Json, ToCell};

use super::chats::Chat;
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

/// The people whom one request is for. It narrows the project's approvers, and never widens them.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Addressees(pub Vec<Addressee>);

#[derive(Clone, Serialize, Deserialize)]
pub struct Addressee {
    pub person: PersonId,
    pub name: String,
}

impl Addressees {
    /// Whether a request with these addressees, if it has any, is for `person`.
    pub fn admit(addressees: &Option<Json<Self>>, person: PersonId) -> bool {
        addressees.as_ref().is_none_or(|listed| listed.0.0.iter().any(|one| one.person == person))
    }

    /// The same for a chat. A group is for whoever is in it.
    pub fn admit_chat(addressees: &Option<Json<Self>>, chat: &Chat) -> bool {
        chat.person_id.is_none_or(|person| Self::admit(addressees, person))
    }
}
