//! The binary, used as agents, people and operators use it.
#![allow(clippy::unwrap_used)]

mod bayze;
mod catalogue;
// The hosts' folders are named as they are on Linux.
#[cfg(target_os = "linux")]
mod connect;
#[cfg(target_os = "linux")]
mod connect_warnings;
mod decisionping;
#[cfg(target_os = "linux")]
mod full_disk;
// Its commands and hooks are for a POSIX shell.
#[cfg(unix)]
mod guard;
mod hosts;
mod responses;
mod runs;
mod startup;

fn world() -> testkit::World {
    testkit::World::new(env!("CARGO_BIN_EXE_mcpd"))
}

/// For tests in which the kind of database plays no part.
fn plain_world() -> testkit::World {
    testkit::World::on(env!("CARGO_BIN_EXE_mcpd"), testkit::Database::sqlite())
}

/// A folder of stored data for each release.
fn releases() -> Vec<std::path::PathBuf> {
    let folders = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures")).unwrap();
    folders.map(|folder| folder.unwrap().path()).collect()
}
