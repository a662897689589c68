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
    Migration {
        version: 3,
        description: "queues in turns, and keys that expire",
        sqlite: include_str!("../sqlite/0003_queues.sql"),
        postgres: include_str!("../postgres/0003_queues.sql"),
    },
    Migration {
        version: 4,
        description: "attachments, fields and topics",
        sqlite: include_str!("../sqlite/0004_evidence.sql"),
        postgres: include_str!("../postgres/0004_evidence.sql"),
    },
    Migration {
        version: 5,
        description: "languages, and tokens that work once",
        sqlite: include_str!("../sqlite/0005_languages.sql"),
        postgres: include_str!("../postgres/0005_languages.sql"),
    },
];

/// Every table, each after those that it refers to.
pub const TABLES: &[&str] = &[
    "dp_workspaces",
    "dp_people",
    "dp_memberships",
    "dp_projects",
    "dp_keys",
    "dp_tokens",
    "dp_submissions",
    "dp_chats",
    "dp_identities",
    "dp_webhooks",
    "dp_requests",
    "dp_files",
    "dp_file_chunks",
    "dp_attachments",
    "dp_topics",
    "dp_gates",
    "dp_used_tokens",
    "dp_outbox",
    "dp_messages",
    "dp_leases",
    "dp_events",
];
