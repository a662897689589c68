//! Tools that misbehave on request, and those that the conformance suite calls by name.

use std::sync::LazyLock;
use std::time::Duration;

use mcp_core::console::Console;
use mcp_core::{Attachment, Call, Confirmation, Domain, Effect, Jobs, Tool, ToolError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

static JOBS: LazyLock<Jobs<String>> = LazyLock::new(|| Jobs::new(2));

#[derive(Deserialize, JsonSchema)]
struct Named {
    #[serde(default)]
    name: String,
}

#[derive(Serialize, JsonSchema)]
struct Said {
    text: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Everything {
    #[schemars(length(min = 1, max = 5))]
    text: String,
    #[schemars(range(max = 10))]
    count: Option<u32>,
    flag: Option<bool>,
    list: Option<Vec<u32>>,
    object: Option<Map<String, Value>>,
}

/// Says on stderr when a call or job begins and when it is dropped.
struct Traced(String);

impl Traced {
    fn new(name: String) -> Self {
        Console::standard().note(format!("began {name} ."));
        Self(name)
    }
}

impl Drop for Traced {
    fn drop(&mut self) {
        Console::standard().note(format!("dropped {} .", self.0));
    }
}

macro_rules! tools {
    ($($type:ident = $name:literal, |$arguments:pat_param, $call:pat_param| -> $input:ty, $output:ty $body:block)*) => {$(
        struct $type;

        impl Tool for $type {
            const NAME: &str = $name;
            const TITLE: &str = $name;
            const DESCRIPTION: &str = "A fixture.";
            const EFFECT: Effect = Effect::READ_ONLY;
            type Arguments = $input;
            type Output = $output;

            async fn call(&self, $arguments: $input, $call: Call) -> Result<$output, ToolError> $body
        }
    )*};
}

fn say(text: impl Into<String>) -> Result<Said, ToolError> {
    Ok(Said { text: text.into() })
}

tools! {
    Echo = "echo", |everything, _| -> Everything, Everything { Ok(everything) }
    Secret = "secret", |_, _| -> Named, Said { say("secret") }
    SimpleText = "test_simple_text", |_, _| -> Named, Said { say("This is a simple text response for testing.") }
    Failing = "test_error_handling", |_, _| -> Named, Said { Err(ToolError::new("on_purpose", "This tool always fails.")) }
    Panic = "panic", |_, _| -> Named, Said { panic!("on purpose") }
    Reporting = "test_tool_with_progress", |_, call| -> Named, Said {
        for step in ["one", "two", "three"] {
            tokio::time::sleep(Duration::from_millis(20)).await;
            call.progress().report(step);
        }
        say("done")
    }
    Hang = "hang", |Named { name }, _| -> Named, Said {
        let _traced = Traced::new(name);
        std::future::pending().await
    }
    Large = "large", |_, call| -> Named, Said {
        call.progress().report("so that the reply is a stream");
        tokio::time::sleep(Duration::from_millis(20)).await;
        say("x".repeat(16 << 20))
    }
    Wait = "wait", |Named { name }, call| -> Named, Said {
        let _traced = Traced::new(name);
        call.closing().await;
        say("closing")
    }
    Confirm = "confirm", |Named { name }, call| -> Named, Said {
        say(match call.confirm(&name, "May I?").await {
            Confirmation::Yes => "yes",
            Confirmation::No => "no",
            _ => "nobody",
        })
    }
    StartJob = "start_job", |Named { name }, call| -> Named, Said {
        let traced = Traced::new(name.clone());
        let job = JOBS.start(&call, &name, async move |job| {
            let _traced = traced;
            job.cancel.cancelled().await;
            "ended".to_owned()
        })?;
        let limit = (name != "blocking").then_some(Duration::ZERO);
        say(job.wait_or_cancel(&call, limit).await?.unwrap_or("running".into()))
    }
    EndJob = "end_job", |Named { name }, call| -> Named, Said {
        let job = JOBS.get(call.caller(), &name).ok_or(ToolError::new("not_found", "There is no such job."))?;
        job.cancel();
        say(job.wait(&call, None).await?.unwrap_or_default())
    }
}

/// The tools that the conformance suite probes for content blocks and for client capabilities.
struct Probe<const N: usize>;

impl<const N: usize> Tool for Probe<N> {
    const NAME: &str = [
        "test_image_content",
        "test_audio_content",
        "test_embedded_resource",
        "test_multiple_content_types",
        "test_streaming_elicitation",
        "test_logging_tool",
        "test_missing_capability",
    ][N];
    const TITLE: &str = Self::NAME;
    const DESCRIPTION: &str = "A fixture.";
    const EFFECT: Effect = Effect::READ_ONLY;
    const CLIENT_NEEDS: &[&str] = if N == 6 { &["sampling"] } else { &[] };
    type Arguments = Named;
    type Output = Said;

    async fn call(&self, _: Named, call: Call) -> Result<Said, ToolError> {
        say(format!("{:?}", call.confirm("", "May I?").await))
    }

    fn attachments(_: &Said) -> Vec<Attachment> {
        let (image, document) =
            (Attachment::image("image/png", "AAAA"), Attachment::document("test://a", "text/plain", "A"));
        match N {
            0 => vec![image],
            1 => vec![Attachment::audio("audio/wav", "AAAA")],
            2 => vec![document],
            3 => vec![image, document],
            _ => Vec::new(),
        }
    }
}

pub fn domains() -> [Domain; 2] {
    let main = Domain::new("main")
        .instructions("Main tools.")
        .tool(SimpleText)
        .tool(Failing)
        .tool(Reporting)
        .tool(Echo);
    let main = main.tool(Panic).tool(Hang).tool(Large).tool(Wait).tool(Confirm).tool(StartJob).tool(EndJob);
    let main = main.tool(Probe::<0>).tool(Probe::<1>).tool(Probe::<2>).tool(Probe::<3>);
    let main = main.tool(Probe::<4>).tool(Probe::<5>).tool(Probe::<6>);
    [main, Domain::new("other").instructions("Other tools.").tool(Secret)]
}
