//! mcp-core's transports, through a real process.
#![allow(clippy::unwrap_used)]

mod http;
mod source;
mod stdio;

fn world() -> testkit::World {
    testkit::World::on(env!("CARGO_BIN_EXE_core-fixture"), testkit::Database::sqlite())
}
