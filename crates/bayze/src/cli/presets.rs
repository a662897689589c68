//! The providers that `init` offers, and the workflows that it and `compat` build.

use serde_json::{Map, Value, json};

use crate::Amount;
use crate::money::Price;
use crate::settings::{Kind, Seat};

pub struct Preset {
    pub id: &'static str,
    pub name: &'static str,
    pub variable: &'static str,
    kind: Kind,
    base_url: &'static str,
    model: &'static str,
    /// Placeholders: US dollars for a million tokens in, and out.
    prices: (f64, f64),
}

pub const BAYZE_API: Preset = Preset {
    id: "bayze",
    name: "Bayze API",
    variable: "BAYZE_API_KEY",
    kind: Kind::OpenaiCompatible,
    base_url: "https://app.lanwealth.com/v1",
    model: "deepseek-chat",
    prices: (0.5, 2.0),
};

/// In the order of bayze-mcp's menu, which scripts rely on.
pub const MENU: [Preset; 6] = [
    Preset {
        id: "deepseek",
        name: "DeepSeek",
        variable: "BAYZE_DEEPSEEK_API_KEY",
        kind: Kind::OpenaiCompatible,
        base_url: "https://api.deepseek.com/v1",
        model: "deepseek-chat",
        prices: (0.3, 1.2),
    },
    Preset {
        id: "dashscope",
        name: "Qwen (DashScope)",
        variable: "BAYZE_DASHSCOPE_API_KEY",
        kind: Kind::OpenaiCompatible,
        base_url: "https://dashscope.aliyuncs.com/compatible-mode/v1",
        model: "qwen-plus",
        prices: (0.4, 1.2),
    },
    Preset {
        id: "ark",
        name: "Doubao (Volcengine Ark)",
        variable: "BAYZE_ARK_API_KEY",
        kind: Kind::OpenaiCompatible,
        base_url: "https://ark.cn-beijing.volces.com/api/v3",
        model: "doubao-seed-2-1-pro-260915",
        prices: (0.5, 2.5),
    },
    Preset {
        id: "anthropic",
        name: "Anthropic",
        variable: "BAYZE_ANTHROPIC_API_KEY",
        kind: Kind::Anthropic,
        base_url: "https://api.anthropic.com",
        model: "claude-sonnet-4-6",
        prices: (3.0, 15.0),
    },
    Preset {
        id: "openai",
        name: "OpenAI",
        variable: "BAYZE_OPENAI_API_KEY",
        kind: Kind::OpenaiResponses,
        base_url: "https://api.openai.com/v1",
        model: "gpt-5",
        prices: (1.25, 10.0),
    },
    BAYZE_API,
];

impl Preset {
    pub fn price(&self) -> Price {
        let amount = |dollars| Amount::try_from(dollars).unwrap_or_default();
        Price { input: amount(self.prices.0), output: amount(self.prices.1) }
    }

    fn seat(&self) -> Seat {
        Seat { provider: self.id.into(), model: self.model.into() }
    }

    fn provider(&self) -> Value {
        let pricing = json!({"currency": "USD", "input_per_1m_tokens": self.prices.0, "output_per_1m_tokens": self.prices.1});
        json!({
            "kind": self.kind,
            "mode": if self.id == BAYZE_API.id { "bayze_api" } else { "byok" },
            "base_url": self.base_url,
            "api_key_ref": format!("env:{}", self.variable),
            "models": [{"id": self.model, "pricing": pricing}],
        })
    }
}

/// The first provider writes; the second, if there is one, reviews.
pub fn document(chosen: &[&Preset], budget: Amount, token_cap: u32) -> Value {
    let mut workflows = Map::new();
    if let [writer, ..] = chosen {
        workflows.insert(
            "quick_answer".into(),
            one_step(&writer.seat(), json!(["non_empty"]), json!(budget), token_cap),
        );
    }
    if let [writer, reviewer, ..] = chosen {
        workflows.insert(
            "review_then_revise".into(),
            review_then_revise(&writer.seat(), &reviewer.seat(), json!(budget), token_cap),
        );
    }
    let providers: Map<_, _> =
        chosen.iter().map(|preset| (preset.id.to_owned(), preset.provider())).collect();
    json!({"version": 1, "runtime": {"wait_seconds": 45}, "providers": providers, "workflows": workflows})
}

pub fn one_step(seat: &Seat, checks: Value, budget: Value, token_cap: u32) -> Value {
    waterfall(&[step("answer", seat, "original", json!({"evaluate": checks}))], budget, token_cap)
}

pub fn review_then_revise(writer: &Seat, reviewer: &Seat, budget: Value, token_cap: u32) -> Value {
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

const STEP_TIMEOUT_MS: usize = 120_000;

fn step(name: &str, seat: &Seat, input: &str, more: Value) -> Value {
    let mut step = json!({"name": name, "provider": seat.provider, "model": seat.model, "input": input, "timeout_ms": STEP_TIMEOUT_MS});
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
