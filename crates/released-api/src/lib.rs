//! Code written against release 0.1.0: its examples, a use of each item that it exported, and an
//! implementation of each of its traits.
//!
//! Nothing here runs. If this crate stops compiling, a change has broken someone's program: mend the change,
//! and never this crate.
#![expect(dead_code, unused_imports, reason = "compiling is the whole test")]

/// Compiles only while the type has all of these traits.
macro_rules! implements {
    ($type:ty: $($bound:path),+) => {
        const _: fn() = {
            fn check<T: $($bound +)+>() {}
            check::<$type>
        };
    };
}

/// Compiles only while the future can be spawned.
fn sendable<F: Future + Send>(future: F) -> F {
    future
}

mod examples {
    mod embed_bayze;
    mod embed_decisionping;
    mod embed_responses;
    mod own_tool;
}

mod exports {
    mod of_bayze;
    mod of_decisionping;
    mod of_mcp_core;
    mod of_migrations;
    mod of_model_client;
    mod of_responses;
    mod of_web_ui;
}

mod traits;
