//! Roles, and what each of them permits.

use languages::Argument;

use crate::model::ids::named;
use crate::words::{Messages, Phrase, phrase};

named! {
    /// In rising order of power. A workspace has exactly one owner.
    #[derive(PartialOrd, Ord)]
    pub enum Role {
        Approver = "approver",
        Admin = "admin",
        Owner = "owner",
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Permission {
    /// Use the web app, answer requests and link one's own chats.
    Answer,
    /// Read the requests of projects that one may not answer.
    SeeAllRequests,
    ExportHistory,
    /// Connect groups, and test or unlink other people's chats.
    ManageChats,
    /// Projects, with their policies, keys and webhooks.
    ManageProjects,
    /// Invite, merge and remove people of a lower role.
    ManagePeople,
    /// Read the workspace's settings and its audit trail.
    ReadSettings,
    SetRoles,
    /// Set the retention, and create further workspaces.
    ManageWorkspace,
}

impl Permission {
    pub fn least_role(self) -> Role {
        match self {
            Self::Answer => Role::Approver,
            Self::SeeAllRequests
            | Self::ExportHistory
            | Self::ManageChats
            | Self::ManageProjects
            | Self::ManagePeople
            | Self::ReadSettings => Role::Admin,
            Self::SetRoles | Self::ManageWorkspace => Role::Owner,
        }
    }
}

impl Argument<Messages> for Role {
    fn to_phrase(&self) -> Phrase {
        phrase!("role", role = self.to_string())
    }
}

impl Role {
    pub fn permits(self, permission: Permission) -> bool {
        self >= permission.least_role()
    }
}
