//! DecisionPing's migrations. A released migration is never edited: add one, for both databases.

pub use storage::Migration;

/// Oldest first.
pub const MIGRATIONS: &[Migration] = &[
    Migration {
        version: 1,
        description: "initial schema",
        sqlite: include_str!("../sqlite/0001_initial.sql"),
        postgres: include_str!("../postgres/0001_initial.sql"),
    },
    Migration {
        version: 2,
        description: "approvers, askers and submissions",
        sqlite: include_str!("../sqlite/0002_approvers.sql"),
        postgres: include_str!("../postgres/0002_approvers.sql"),
    },
];
