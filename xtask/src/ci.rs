//! The checks that every change must pass.

use anyhow::Result;
use testkit::Database;

use crate::shell::{self, cargo, command};

pub async fn run() -> Result<()> {
    let postgres = shell::postgres_programs()?;
    cargo("fmt --all --check")?;
    crate::layers::run()?;
    // Not advisories: their database is on the internet, which CI does not reach.
    cargo("deny --locked check bans licenses sources")?;
    cargo("clippy --workspace --all-targets --locked -- -D warnings")?;
    shell::run(command("cargo", "test --workspace").env_remove(Database::POSTGRES_VARIABLE))?;
    // These need mailpit and ntfy.
    shell::run(
        command("cargo", "test --workspace --test mcpd -- --ignored").env_remove(Database::POSTGRES_VARIABLE),
    )?;
    // The same tests again, each on a PostgreSQL cluster of its own.
    for selection in ["--test store", "--test mcpd --test examples -- --include-ignored decisionping runs::"]
    {
        shell::run(
            command("cargo", &format!("test --workspace {selection}"))
                .env(Database::POSTGRES_VARIABLE, &postgres),
        )?;
    }
    crate::embedding::features()?;
    shell::run(
        command("cargo", "doc --workspace --no-deps --lib --locked").env("RUSTDOCFLAGS", "-D warnings"),
    )?;
    crate::docs::run(true).await?;
    shell::run(&mut command("actionlint", ".github/workflows/release.yml"))?;
    crate::interop::run().await?;
    crate::crash::Crash::short(shell::debug_binary()?).run().await
}
