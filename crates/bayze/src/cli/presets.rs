//! The providers that `init` offers, and the workflows that it and `compat` build.

use model_client::{Price, Vendor, WorstCase, catalogue};
use serde_json::{Map, Value, json};

use crate::Amount;
use crate::engine::estimate::BYTES_PER_WRITTEN_TOKEN;
use crate::settings::{Kind, ModelRef};

/// A reasoning model may think for thousands of tokens before it writes one.
pub const AMPLE_TOKEN_CAP: u32 = 16_384;
pub const TOKEN_CAPS: [u32; 8] = [32_768, AMPLE_TOKEN_CAP, 8192, 4096, 2048, 1024, 512, 256];
/// A budget must leave room for a task of this size.
const TASK_TOKENS: u64 = 2000;

/// The members of `code_review`, and what each looks for.
const REVIEWERS: [(&str, &str); 3] = [
    ("correctness", "bugs: wrong results, missed cases, races and errors that are not handled"),
    ("security", "security: untrusted input, missing checks of rights, and secrets that leak"),
    ("design", "design: needless complexity, unclear names, slow paths and missing tests"),
];

pub struct Preset {
    pub id: &'static str,
    pub name: &'static str,
    /// The variable that `init` writes a key to, then those that the vendor's own tools read.
    pub variables: &'static [&'static str],
    kind: Kind,
    base_url: &'static str,
    model: &'static str,
}

pub const BAYZE_API: Preset = Preset {
    id: "bayze",
    name: "Bayze API",
    variables: &["BAYZE_API_KEY"],
    kind: Kind::OpenaiCompatible,
    base_url: "https://app.lanwealth.com/v1",
    model: "deepseek-flash",
};

/// The first six are in the order of bayze-mcp's menu, which scripts rely on.
pub const MENU: [Preset; 9] = [
    Preset {
        id: "deepseek",
        name: "DeepSeek",
        variables: &["BAYZE_DEEPSEEK_API_KEY", "DEEPSEEK_API_KEY"],
        kind: Kind::OpenaiCompatible,
        base_url: "https://api.deepseek.com/v1",
        model: "deepseek-flash",
    },
    Preset {
        id: "dashscope",
        name: "Qwen (DashScope)",
        variables: &["BAYZE_DASHSCOPE_API_KEY", "DASHSCOPE_API_KEY"],
        kind: Kind::OpenaiCompatible,
        base_url: "https://dashscope.aliyuncs.com/compatible-mode/v1",
        model: "qwen3.7-plus",
    },
    Preset {
        id: "ark",
        name: "Doubao (Volcengine Ark)",
        variables: &["BAYZE_ARK_API_KEY", "ARK_API_KEY"],
        kind: Kind::OpenaiCompatible,
        base_url: "https://ark.cn-beijing.volces.com/api/v3",
        model: "doubao-seed-2-1-pro-260915",
    },
    Preset {
        id: "anthropic",
        name: "Anthropic",
        variables: &["BAYZE_ANTHROPIC_API_KEY", "ANTHROPIC_API_KEY"],
        kind: Kind::Anthropic,
        base_url: "https://api.anthropic.com",
        model: "claude-sonnet-5-5",
    },
    Preset {
        id: "openai",
        name: "OpenAI",
        variables: &["BAYZE_OPENAI_API_KEY", "OPENAI_API_KEY"],
        kind: Kind::OpenaiResponses,
        base_url: "https://api.openai.com/v1",
        model: "gpt-6.2-sol",
    },
    BAYZE_API,
    Preset {
        id: "gemini",
        name: "Gemini",
        variables: &["BAYZE_GEMINI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"],
        kind: Kind::Gemini,
        base_url: "https://generativelanguage.googleapis.com",
        model: "gemini-3.8-flash",
    },
    Preset {
        id: "openrouter",
        name: "OpenRouter",
        variables: &["BAYZE_OPENROUTER_API_KEY", "OPENROUTER_API_KEY"],
        kind: Kind::OpenaiCompatible,
        base_url: "https://openrouter.ai/api/v1",
        model: "deepseek/deepseek-v4-flash",
    },
    Preset {
        id: "ollama",
        name: "Ollama, on this machine",
        variables: &["BAYZE_OLLAMA_API_KEY"],
        kind: Kind::OpenaiCompatible,
        base_url: "http://localhost:11434/v1",
        model: "llama3.1",
    },
];

/// A provider, and the variable that holds its key.
#[derive(Clone, Copy)]
pub struct Chosen {
    pub preset: &'static Preset,
    pub variable: &'static str,
}

impl Preset {
    pub fn chosen(&'static self) -> Chosen {
        Chosen { preset: self, variable: self.variables[0] }
    }

    /// It costs nothing, and ignores its key.
    pub fn is_local(&self) -> bool {
        self.base_url.starts_with("http://")
    }

    fn price(&self) -> Price {
        catalogue::find(self.base_url, self.model).and_then(|model| model.price.clone()).unwrap_or_default()
    }
}

impl Chosen {
    fn target(&self) -> ModelRef {
        ModelRef { provider: self.preset.id.into(), model: self.preset.model.into() }
    }

    fn provider(&self) -> Value {
        let Preset { id, kind, base_url, model, .. } = self.preset;
        let mut provider = json!({
            "kind": kind,
            "mode": if *id == BAYZE_API.id { "bayze_api" } else { "byok" },
            "base_url": base_url,
            "api_key_ref": format!("env:{}", self.variable),
            "models": [{"id": model, "pricing": "catalog"}],
        });
        if self.preset.is_local() {
            provider["allow_insecure_base_url"] = true.into();
            provider["models"][0]["pricing"] =
                json!({"currency": "USD", "input_per_1m_tokens": 0, "output_per_1m_tokens": 0});
        }
        // Written out, so that they still hold if the address becomes a proxy's.
        if let Some(quirks) = Vendor::at(base_url).map(Vendor::quirks).filter(|quirks| *quirks != json!({})) {
            provider["quirks"] = quirks;
        }
        provider
    }
}

/// A workflow that `init` writes.
pub struct Template {
    id: &'static str,
    /// Its calls: who makes each, and how many earlier answers it reads.
    calls: Vec<(Chosen, u64)>,
    write: fn(&[ModelRef], Value, u32) -> Value,
}

impl Template {
    /// The first provider writes; the second reviews; two or more review code; three or more make a panel and a vote.
    pub fn all(chosen: &[Chosen]) -> Vec<Self> {
        let mut templates = Vec::new();
        if let [writer, ..] = *chosen {
            let write =
                |targets: &[ModelRef], budget, cap| one_step(&targets[0], json!(["non_empty"]), budget, cap);
            templates.push(Self { id: "quick_answer", calls: vec![(writer, 0)], write });
        }
        if let [writer, reviewer, ..] = *chosen {
            let write =
                |targets: &[ModelRef], budget, cap| review_then_revise(&targets[0], &targets[1], budget, cap);
            templates.push(Self {
                id: "review_then_revise",
                calls: vec![(writer, 0), (reviewer, 1), (writer, 2)],
                write,
            });
        }
        if let [writer, _, _, ..] = *chosen {
            let answers = chosen.iter().map(|member| (*member, 0));
            templates.push(Self {
                id: "panel",
                calls: answers.chain([(writer, chosen.len() as u64)]).collect(),
                write: panel,
            });
        }
        if let [writer, _, ..] = *chosen {
            let reviewers = chosen.iter().take(REVIEWERS.len()).map(|member| (*member, 0));
            let calls = reviewers.clone().chain([(writer, reviewers.len() as u64)]).collect();
            templates.push(Self { id: "code_review", calls, write: code_review });
        }
        if chosen.len() >= 3 {
            templates.push(Self {
                id: "vote",
                calls: chosen.iter().map(|member| (*member, 0)).collect(),
                write: vote,
            });
        }
        templates
    }

    /// With every answer as long as `cap` allows.
    pub fn cost(&self, cap: u32) -> Amount {
        let call = |(index, (chosen, earlier)): (usize, &(Chosen, u64))| {
            // The calls before the last have been settled by the time that it is reserved.
            let earlier = earlier * if index + 1 == self.calls.len() { BYTES_PER_WRITTEN_TOKEN } else { 1 };
            let mut worst = WorstCase::default();
            worst.input_tokens = TASK_TOKENS + earlier * u64::from(cap);
            worst.output_tokens = cap.into();
            chosen.preset.price().at_most(worst)
        };
        self.calls.iter().enumerate().map(call).sum()
    }

    /// The largest that `budget` covers.
    pub fn token_cap(&self, budget: Amount) -> Option<u32> {
        TOKEN_CAPS.into_iter().find(|cap| self.cost(*cap) < budget)
    }
}

pub fn document(chosen: &[Chosen], budget: Amount) -> Value {
    let workflow = |template: Template| {
        let targets: Vec<_> = template.calls.iter().map(|(chosen, _)| chosen.target()).collect();
        let cap = template.token_cap(budget).unwrap_or(AMPLE_TOKEN_CAP);
        (template.id.to_owned(), (template.write)(&targets, json!(budget), cap))
    };
    let workflows: Map<_, _> = Template::all(chosen).into_iter().map(workflow).collect();
    let providers: Map<_, _> =
        chosen.iter().map(|chosen| (chosen.preset.id.to_owned(), chosen.provider())).collect();
    json!({"version": 1, "runtime": {"wait_seconds": 45}, "providers": providers, "workflows": workflows})
}

/// All but the last answer, and the last merges their answers.
fn panel(targets: &[ModelRef], budget: Value, token_cap: u32) -> Value {
    let (members, merger) = targets.split_at(targets.len() - 1);
    let answer =
        |target: &ModelRef| step(&target.provider, target, "original", json!({"evaluate": ["non_empty"]}));
    let mut workflow = waterfall(&members.iter().map(answer).collect::<Vec<_>>(), budget, token_cap);
    workflow["strategy"] = "moa".into();
    workflow["aggregate"] =
        json!({"provider": merger[0].provider, "model": merger[0].model, "timeout_ms": STEP_TIMEOUT_MS});
    workflow
}

/// A panel in which each member has a brief of its own.
fn code_review(targets: &[ModelRef], budget: Value, token_cap: u32) -> Value {
    let mut workflow = panel(targets, budget, token_cap);
    for (index, (name, focus)) in REVIEWERS.iter().enumerate().take(targets.len() - 1) {
        workflow["steps"][index]["name"] = (*name).into();
        workflow["steps"][index]["system"] = format!(
            "You review code for {focus}. For each finding give its file and line, a case in which it goes wrong, and a \
             fix. If you find nothing, say so."
        ).into();
    }
    workflow["aggregate"]["prompt"] = "Merge the reviews below into one list of findings, the most serious first. Keep a finding \
        that only one reviewer made, and drop one that the code contradicts.\n\n{{input}}\n\n{{context}}\n\n{{previous}}".into();
    let description =
        "Reviewers with different briefs read code, and their findings are merged. Pass the code in files.";
    workflow["profile"] = json!({"category": "code", "quality_tier": "high", "description": description});
    workflow
}

/// A reply that is only a word, a number or JSON; or else what is inside the tags that end it.
const VOTE_EXTRACT: &str = r#"(?is)^\s*(?:[a-z]+|-?[0-9]+(?:\.[0-9]+)?|(?:```[a-z]*\s*)?[\[{](?:"(?:[^"\\]|\\.)*"|true|false|null|[-+.,:0-9e\s\[\]{}])*[\]}][\s`]*)\s*$|.*<answer>(.*)</answer>[\s[:punct:]”»）」。！…--+#%~]*$"#;

fn vote(targets: &[ModelRef], budget: Value, token_cap: u32) -> Value {
    let brief = json!({"system": "Work the question out. End with your whole answer inside one pair of <answer></answer> tags, as short as it can be, with no Markdown, LaTeX or full stop, and write nothing after them. If JSON is asked for, reply with that alone."});
    let steps: Vec<_> =
        targets.iter().map(|target| step(&target.provider, target, "original", brief.clone())).collect();
    let mut workflow = waterfall(&steps, budget, token_cap);
    workflow["strategy"] = "vote".into();
    workflow["extract"] = VOTE_EXTRACT.into();
    workflow
}

pub fn one_step(target: &ModelRef, checks: Value, budget: Value, token_cap: u32) -> Value {
    waterfall(&[step("answer", target, "original", json!({"evaluate": checks}))], budget, token_cap)
}

pub fn review_then_revise(writer: &ModelRef, reviewer: &ModelRef, budget: Value, token_cap: u32) -> Value {
    let gate =
        json!({"run_if": "always", "gate": "structured_review", "review_schema": ["verdict", "reasons"]});
    let steps = [
        step("draft", writer, "original", json!({"evaluate": ["non_empty"]})),
        step("review", reviewer, "review_template", gate),
        step(
            "revise",
            writer,
            "revision_template",
            json!({"run_if": "review_verdict_is_revise", "evaluate": ["non_empty"]}),
        ),
    ];
    waterfall(&steps, budget, token_cap)
}

const STEP_TIMEOUT_MS: usize = 300_000;

fn step(name: &str, target: &ModelRef, input: &str, more: Value) -> Value {
    let mut step = json!({"name": name, "provider": target.provider, "model": target.model, "input": input, "timeout_ms": STEP_TIMEOUT_MS});
    for (key, value) in more.as_object().into_iter().flatten() {
        step[key] = value.clone();
    }
    step
}

fn waterfall(steps: &[Value], budget: Value, token_cap: u32) -> Value {
    let limits = json!({
        "max_steps": steps.len(),
        "total_timeout_ms": steps.len() * STEP_TIMEOUT_MS,
        "max_output_tokens": token_cap,
        "max_cost_usd": budget,
        "max_retries_per_step": 1,
    });
    json!({"strategy": "waterfall", "limits": limits, "steps": steps})
}
