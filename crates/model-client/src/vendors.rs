//! The vendors that are known by their address, and how each departs from its format.

use reqwest::Url;
use serde_json::{Value, json};

#[derive(Debug)]
#[non_exhaustive]
pub struct Vendor {
    pub id: &'static str,
    /// The host of its API, where `*` stands for a region.
    host: &'static str,
    quirks: fn() -> Value,
}

/// Makers come before those who resell their models.
const VENDORS: [Vendor; 8] = [
    Vendor {
        id: "openai",
        host: "api.openai.com",
        quirks: || json!({"token_cap_field": "max_completion_tokens"}),
    },
    Vendor { id: "anthropic", host: "api.anthropic.com", quirks: || json!({}) },
    Vendor { id: "gemini", host: "generativelanguage.googleapis.com", quirks: || json!({}) },
    Vendor { id: "deepseek", host: "api.deepseek.com", quirks: || json!({"json_schema": false}) },
    Vendor {
        id: "dashscope",
        host: "dashscope*.aliyuncs.com",
        quirks: || json!({"json_schema": false, "quota_is_rate_limit": true}),
    },
    // Its `max_tokens` leaves reasoning uncapped.
    Vendor {
        id: "ark",
        host: "ark.*.volces.com",
        quirks: || json!({"token_cap_field": "max_completion_tokens"}),
    },
    Vendor { id: "openrouter", host: "openrouter.ai", quirks: || json!({"reports_cost": true}) },
    Vendor { id: "ollama", host: "ollama.com", quirks: || json!({}) },
];

impl Vendor {
    pub fn all() -> &'static [Self] {
        &VENDORS
    }

    pub fn at(base_url: &str) -> Option<&'static Self> {
        let url = Url::parse(base_url.trim()).ok()?;
        let host = url.host_str()?;
        VENDORS.iter().find(|vendor| match vendor.host.split_once('*') {
            Some((start, end)) => host.starts_with(start) && host.ends_with(end),
            None => host == vendor.host,
        })
    }

    /// The fields of [`Quirks`](crate::Quirks) that it needs, as an object.
    pub fn quirks(&self) -> Value {
        (self.quirks)()
    }
}
