//! The rules that span fields. They read the document before it has types, so that one mistyped field
//! does not hide every other fault.

use indexmap::IndexMap;
use mcp_core::config::{Issue, KeyRef, parse_http_url};
use serde::Deserialize;
use serde_json::Value;
use url::{Host, Url};

use super::provider::{BAYZE_API_HOST, Kind};
use crate::answers::parse_regex;
use crate::strategies::{Keys, StrategyName};
use crate::template::{self, CONTEXT, INPUT, PREVIOUS};
use crate::word;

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

/// Giving the document its types compiles each pattern, but stops at its first fault. This finds the others.
pub fn bad_patterns(document: &Value) -> impl Iterator<Item = Issue> {
    document["workflows"].as_object().into_iter().flatten().filter_map(|(id, workflow)| {
        Some(Issue::new(format!("workflows.{id}.extract"), parse_regex(workflow["extract"].as_str()?).err()?))
    })
}

/// Collects the issues of a document.
pub struct Rules<'d> {
    providers: &'d Value,
    issues: Vec<Issue>,
}

pub fn has(entry: &Value, key: &str) -> bool {
    !entry[key].is_null()
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

impl Rules<'_> {
    /// Reports `message` at `key` under `path`, if the rule is `broken`.
    pub fn refuse(&mut self, broken: bool, path: &str, key: &str, message: impl Into<String>) {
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
        // Whatever names a provider is a role, such as a judge.
        for (key, role) in workflow.as_object().into_iter().flatten() {
            self.seat(&format!("{path}.{key}"), role);
            for (index, role) in items(role).iter().enumerate().filter(|_| key != "steps") {
                self.seat(&format!("{path}.{key}.{index}"), role);
            }
        }
        let takes_tools = |step: &Value| step["name"] == workflow["tool_step"] && !has(step, "gate");
        let lacks_step = has(workflow, "tool_step") && !steps.iter().any(takes_tools);
        self.refuse(lacks_step, path, "tool_step", "must be the name of a step that has no gate");
        for (index, step) in steps.iter().enumerate().filter(|(_, step)| step.is_object()) {
            self.step(&format!("{path}.steps.{index}"), step, &steps[..index], workflow);
        }
        // The schema has reported any other strategy, and no rule below would be of help.
        if let Ok(name) = StrategyName::deserialize(&workflow["strategy"]) {
            self.strategy_keys(path, workflow, name);
            name.get().check(self, path, workflow);
        }
    }

    fn strategy_keys(&mut self, path: &str, workflow: &Value, name: StrategyName) {
        for key in name.get().keys().required {
            self.refuse(!has(workflow, key), path, key, format!("is required for {}", word(&name)));
        }
        // `export` writes the default of `rounds` into every workflow.
        let given = |key: &str| has(workflow, key) && (key, &workflow[key]) != ("rounds", &1.into());
        self.foreign_keys(path, name, given, |keys| [keys.required, keys.optional].concat());
        for (index, step) in items(&workflow["steps"]).iter().enumerate() {
            self.foreign_keys(
                &format!("{path}.steps.{index}"),
                name,
                |key| has(step, key),
                |keys| keys.of_steps.into(),
            );
        }
    }

    /// Refuses each key that is `given`, and that only other strategies than `name` have among their `keys`.
    fn foreign_keys(
        &mut self,
        path: &str,
        name: StrategyName,
        given: impl Fn(&str) -> bool,
        keys: fn(Keys) -> Vec<&'static str>,
    ) {
        let mut owners = IndexMap::<_, Vec<_>>::new();
        for owner in StrategyName::ALL {
            for key in keys(owner.get().keys()).into_iter().filter(|key| given(key)) {
                owners.entry(key).or_default().push(*owner);
            }
        }
        for (key, owners) in owners {
            let names: Vec<_> = owners.iter().map(word).collect();
            self.refuse(!owners.contains(&name), path, key, format!("is for {} only", names.join(" and ")));
        }
    }

    fn step(&mut self, path: &str, step: &Value, earlier: &[Value], workflow: &Value) {
        self.seat(path, step);
        let total = workflow["limits"]["total_timeout_ms"].as_u64();
        let outlasts = step["timeout_ms"].as_u64().zip(total).is_some_and(|(own, total)| own > total);
        self.refuse(outlasts, path, "timeout_ms", "is more than limits.total_timeout_ms");
        let kind = step["provider"].as_str().and_then(|id| self.providers[id]["kind"].as_str());
        let cannot_search = step["web_search"] == true && kind.is_some_and(|kind| kind != "openai-responses");
        self.refuse(cannot_search, path, "web_search", "needs a provider of kind openai-responses");

        let is_gate = has(step, "gate");
        if earlier.is_empty() {
            self.refuse(
                has(step, "input") && step["input"] != "original",
                path,
                "input",
                "must be original in the first step",
            );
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

    /// For steps that have nothing before them to read.
    pub fn refuse_previous(&mut self, path: &str, steps: &[Value]) {
        for (index, step) in steps.iter().enumerate() {
            let reads_it =
                template::names(step["prompt"].as_str().unwrap_or_default()).any(|name| name == PREVIOUS);
            self.refuse(
                reads_it,
                path,
                &format!("steps.{index}.prompt"),
                "has {{previous}}, but no step comes before this one",
            );
        }
    }

    /// A step or a role.
    fn seat(&mut self, path: &str, seat: &Value) {
        self.target(path, seat);
        let names = |key| template::names(seat[key].as_str().unwrap_or_default());
        let is_known = |name: &&str| [INPUT, CONTEXT, PREVIOUS].contains(name);
        if let Some(name) = names("prompt").find(|name| !is_known(name)) {
            let known = "{{input}}, {{context}} and {{previous}}";
            self.refuse(
                true,
                path,
                "prompt",
                format!("has the unknown name {{{{{name}}}}}; there are {known}"),
            );
        }
        if let Some(name) = names("system").next() {
            self.refuse(true, path, "system", format!("has {{{{{name}}}}}, but only prompt is filled in"));
        }
    }

    fn target(&mut self, path: &str, target: &Value) {
        let (Some(provider), Some(declared)) = (target["provider"].as_str(), self.providers.as_object())
        else {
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
        let is_unknown = target["model"].as_str().is_some_and(|model| !ids.contains(&model));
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
