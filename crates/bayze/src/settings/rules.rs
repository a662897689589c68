//! The rules that span fields. They read the document before it has types, so that one mistyped field
//! does not hide every other fault.

use mcp_core::config::{Issue, KeyRef, parse_http_url};
use serde::Deserialize;
use serde_json::Value;
use url::{Host, Url};

use super::provider::{BAYZE_API_HOST, Kind};

pub fn issues(document: &Value) -> Vec<Issue> {
    let mut rules = Rules { providers: &document["providers"], issues: Vec::new() };
    for (section, check) in
        [("providers", Rules::provider as fn(&mut _, &str, &Value)), ("workflows", Rules::workflow)]
    {
        for (id, entry) in document[section].as_object().into_iter().flatten() {
            let path = format!("{section}.{id}");
            let is_id = id.starts_with(|c: char| c.is_ascii_lowercase())
                && id.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_' | '-'));
            if !is_id {
                rules
                    .issues
                    .push(Issue::new(&path, "an id is a lower-case letter, then any of a-z, 0-9, _ and -"));
            }
            if entry.is_object() {
                check(&mut rules, &path, entry);
            }
        }
    }
    rules.issues
}

struct Rules<'d> {
    providers: &'d Value,
    issues: Vec<Issue>,
}

fn has(entry: &Value, key: &str) -> bool {
    !entry[key].is_null()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

impl Rules<'_> {
    fn refuse(&mut self, broken: bool, path: &str, key: &str, message: impl Into<String>) {
        if broken {
            self.issues.push(Issue::new(format!("{path}.{key}"), message));
        }
    }

    fn provider(&mut self, path: &str, provider: &Value) {
        if provider["kind"] == "mock" {
            for key in ["base_url", "api_key_ref", "allow_insecure_base_url", "quirks"] {
                self.refuse(has(provider, key), path, key, "a mock takes only kind, mode and models");
            }
            return;
        }
        // The schema has reported any other kind, which may be a misspelt mock.
        if Kind::deserialize(&provider["kind"]).is_err() {
            return;
        }
        self.refuse(!has(provider, "api_key_ref"), path, "api_key_ref", "is required, like env:MY_KEY");
        if let Some(Err(fault)) =
            provider["api_key_ref"].as_str().map(|text| KeyRef::try_from(text.to_owned()))
        {
            self.refuse(true, path, "api_key_ref", fault);
        }
        let is_compatible = provider["kind"] == "openai-compatible";
        self.refuse(
            is_compatible && !has(provider, "base_url"),
            path,
            "base_url",
            "is required for this kind",
        );
        let is_bayze = provider["mode"] == "bayze_api";
        self.refuse(is_bayze && !is_compatible, path, "kind", "must be openai-compatible in mode bayze_api");
        match provider["base_url"].as_str().map(parse_http_url) {
            None => {}
            Some(Err(fault)) => self.refuse(true, path, "base_url", fault),
            Some(Ok(url)) => {
                let is_unsafe = (url.scheme() != "https" || is_local(&url))
                    && provider["allow_insecure_base_url"] != true;
                self.refuse(
                    is_unsafe,
                    path,
                    "base_url",
                    "is plain http or local; set allow_insecure_base_url: true if you mean it",
                );
                let is_elsewhere = is_bayze && url.host_str() != Some(BAYZE_API_HOST);
                self.refuse(
                    is_elsewhere,
                    path,
                    "base_url",
                    format!("must be on {BAYZE_API_HOST} in mode bayze_api"),
                );
            }
        }
    }

    fn workflow(&mut self, path: &str, workflow: &Value) {
        let steps = items(&workflow["steps"]);
        let too_many = workflow["limits"]["max_steps"].as_u64().is_some_and(|most| steps.len() as u64 > most);
        self.refuse(
            too_many,
            path,
            "steps",
            format!("has {} steps, more than limits.max_steps", steps.len()),
        );
        for role in ["judge", "aggregate", "escalate_to"] {
            self.seat(&format!("{path}.{role}"), &workflow[role]);
        }
        for (index, step) in steps.iter().enumerate().filter(|(_, step)| step.is_object()) {
            self.step(&format!("{path}.steps.{index}"), step, &steps[..index], workflow);
        }
        // The schema has reported any other strategy, and no rule below would be of help.
        let Some(strategy @ ("waterfall" | "parallel" | "moa" | "debate")) = workflow["strategy"].as_str()
        else {
            return;
        };
        for (key, owners) in [
            ("escalate_to", &["waterfall"][..]),
            ("stances", &["debate"]),
            ("aggregate", &["moa"]),
            ("judge", &["parallel", "debate"]),
        ] {
            self.refuse(
                has(workflow, key) && !owners.contains(&strategy),
                path,
                key,
                format!("is for {} only", owners.join(" and ")),
            );
        }
        let is_debate = strategy == "debate";
        self.refuse(
            !is_debate && has(workflow, "rounds") && workflow["rounds"] != 1,
            path,
            "rounds",
            "is for debate only",
        );
        self.refuse(
            strategy == "moa" && !has(workflow, "aggregate"),
            path,
            "aggregate",
            "is required for moa",
        );
        self.refuse(is_debate && !has(workflow, "judge"), path, "judge", "is required for debate");
        self.refuse(is_debate && steps.len() != 2, path, "steps", "a debate has exactly 2 steps");
        let checks_a_choice = strategy == "parallel" && has(&workflow["judge"], "evaluate");
        self.refuse(
            checks_a_choice,
            path,
            "judge.evaluate",
            "a parallel's judge only picks a winner, so has no text to check",
        );
    }

    fn step(&mut self, path: &str, step: &Value, earlier: &[Value], workflow: &Value) {
        self.seat(path, step);
        let total = workflow["limits"]["total_timeout_ms"].as_u64();
        let outlasts = step["timeout_ms"].as_u64().zip(total).is_some_and(|(own, total)| own > total);
        self.refuse(outlasts, path, "timeout_ms", "is more than limits.total_timeout_ms");
        let kind = step["provider"].as_str().and_then(|id| self.providers[id]["kind"].as_str());
        let cannot_search = step["web_search"] == true && kind.is_some_and(|kind| kind != "openai-responses");
        self.refuse(cannot_search, path, "web_search", "needs a provider of kind openai-responses");

        let (is_waterfall, is_gate) = (workflow["strategy"] == "waterfall", has(step, "gate"));
        if earlier.is_empty() {
            self.refuse(
                has(step, "input") && step["input"] != "original",
                path,
                "input",
                "must be original in the first step",
            );
        }
        if is_waterfall {
            self.refuse(
                earlier.is_empty() && has(step, "run_if"),
                path,
                "run_if",
                "the first step always runs",
            );
            self.refuse(
                !earlier.is_empty() && !has(step, "run_if"),
                path,
                "run_if",
                "is required after the first step",
            );
            let lacks_gate =
                step["run_if"] == "review_verdict_is_revise" && !earlier.iter().any(|step| has(step, "gate"));
            self.refuse(
                lacks_gate,
                path,
                "run_if",
                "review_verdict_is_revise needs an earlier step with a gate",
            );
            self.refuse(!is_gate && has(step, "rubric"), path, "rubric", "is for a step with a gate");
        } else if matches!(workflow["strategy"].as_str(), Some("parallel" | "moa" | "debate")) {
            for key in ["run_if", "gate"] {
                self.refuse(has(step, key), path, key, "is for waterfall only");
            }
        }
        self.refuse(
            is_gate && step["input"] != "review_template",
            path,
            "input",
            "must be review_template in a step with a gate",
        );
        let lists_verdict = items(&step["review_schema"]).iter().any(|field| field == "verdict");
        self.refuse(
            is_gate && !lists_verdict,
            path,
            "review_schema",
            "must list verdict in a step with a gate",
        );
        self.refuse(
            !is_gate && has(step, "review_schema"),
            path,
            "review_schema",
            "is for a step with a gate",
        );
    }

    fn seat(&mut self, path: &str, seat: &Value) {
        let (Some(provider), Some(declared)) = (seat["provider"].as_str(), self.providers.as_object()) else {
            return;
        };
        let Some(provider) = declared.get(provider) else {
            let ids: Vec<_> = declared.keys().map(String::as_str).collect();
            return self.refuse(
                true,
                path,
                "provider",
                format!("is not among the providers: {}", ids.join(", ")),
            );
        };
        let ids: Vec<_> =
            items(&provider["models"]).iter().filter_map(|model| model["id"].as_str()).collect();
        let is_unknown = seat["model"].as_str().is_some_and(|model| !ids.contains(&model));
        self.refuse(
            is_unknown,
            path,
            "model",
            format!("is not among that provider's models: {}", ids.join(", ")),
        );
    }
}

fn is_local(url: &Url) -> bool {
    let is_local_v4 = |ip: std::net::Ipv4Addr| {
        ip.octets()[0] == 0 || ip.is_private() || ip.is_loopback() || ip.is_link_local()
    };
    match url.host() {
        Some(Host::Domain(name)) => {
            matches!(name.trim_end_matches('.').rsplit('.').next(), Some("localhost" | "local" | "internal"))
        }
        Some(Host::Ipv4(ip)) => is_local_v4(ip),
        Some(Host::Ipv6(ip)) => {
            ip.is_loopback()
                || ip.is_unspecified()
                || ip.is_unique_local()
                || ip.is_unicast_link_local()
                || ip.to_ipv4_mapped().is_some_and(is_local_v4)
        }
        None => false,
    }
}
