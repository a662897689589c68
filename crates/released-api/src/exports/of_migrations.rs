//! What `decisionping-migrations` exported in release 0.1.0.

mod migration {
    implements!(decisionping_migrations::Migration: Send, Sync);
    fn fields(it: decisionping_migrations::Migration) {
        let decisionping_migrations::Migration { version, description, sqlite, postgres } = it;
        let _: i64 = version;
        let _: &'static str = description;
        let _: &'static str = sqlite;
        let _: &'static str = postgres;
    }
}

const _: &[decisionping_migrations::Migration] = decisionping_migrations::MIGRATIONS;
