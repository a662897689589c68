//! The binary, used as agents, people and operators use it.
#![allow(clippy::unwrap_used)]

mod bayze;
mod catalogue;
mod decisionping;
mod responses;
mod startup;

fn world() -> testkit::World {
    testkit::World::new(env!("CARGO_BIN_EXE_mcpd"))
}

/// For tests in which the kind of database plays no part.
fn plain_world() -> testkit::World {
    testkit::World::on(env!("CARGO_BIN_EXE_mcpd"), testkit::Database::sqlite())
}
