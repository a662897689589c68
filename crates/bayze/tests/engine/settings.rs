use bayze::Settings;
use serde_json::{Value, json};
use testkit::workflows::{config, panel, patched, reviewed, seat, workflow};

fn document() -> Value {
    let workflows = json!({
        "w": workflow("waterfall", reviewed(["m"; 3]), json!({})),
        "p": workflow("parallel", panel(&["m", "mock-a"]), json!({})),
    });
    config("http://127.0.0.1:9", workflows)
}

/// The key paths at fault once each of `patches` is laid over the place that its pointer names.
fn faults(patches: &[(&str, Value)]) -> Vec<String> {
    let mut document = document();
    for (pointer, patch) in patches {
        let place = document.pointer_mut(pointer).unwrap();
        *place = patched(place.take(), patch.clone());
    }
    let issues = Settings::from_value(document).err().map(|error| error.issues).unwrap_or_default();
    let mut paths: Vec<_> = issues.iter().map(|issue| issue.path.replacen("bayze.", "", 1)).collect();
    paths.sort();
    paths
}

#[test]
fn each_rule_names_its_key() {
    let (fake, w, p) = ("/providers/fake", "/workflows/w", "/workflows/p");
    let (draft, review, revise) = ("/workflows/w/steps/0", "/workflows/w/steps/1", "/workflows/w/steps/2");
    let secure = |url| json!({"base_url": url, "allow_insecure_base_url": null});
    assert_eq!(faults(&[(fake, secure("https://172.32.0.1/v1"))]), [""; 0]);
    for (pointer, patch, key) in [
        ("", json!({"version": 2}), "version"),
        ("", json!({"runtime": {"max_concurrency": 0}}), "runtime.max_concurrency"),
        ("", json!({"runtime": {"fx": {"rate_to_usd": 0, "updated_at": "x"}}}), "runtime.fx.rate_to_usd"),
        ("/providers", json!({"Big": {"kind": "mock", "models": [{"id": "a"}]}}), "Big"),
        ("/providers/mock", json!({"base_url": "https://example.com"}), "base_url"),
        ("/providers/mock", json!({"kind": "Mock"}), "kind"),
        (fake, json!({"api_key_ref": "sk-literal"}), "api_key_ref"),
        (fake, json!({"api_key_ref": null}), "api_key_ref"),
        (fake, json!({"base_url": null}), "base_url"),
        (fake, secure("http://example.com"), "base_url"),
        (fake, secure("https://172.16.0.1"), "base_url"),
        (fake, secure("https://llm.internal"), "base_url"),
        (fake, secure("https://[::1]"), "base_url"),
        (fake, json!({"mode": "bayze_api"}), "base_url"),
        (fake, json!({"mode": "bayze_api", "kind": "gemini", "base_url": null}), "kind"),
        (w, json!({"limits": {"max_steps": 2}}), "steps"),
        (w, json!({"limits": {"max_cost_usd": -1}}), "limits.max_cost_usd"),
        (w, json!({"limits": {"max_cost": 1}}), "limits.max_cost"),
        (w, json!({"judge": seat("m")}), "judge"),
        (w, json!({"rounds": 2}), "rounds"),
        (w, json!({"stances": ["a", "b"]}), "stances"),
        (w, json!({"escalate_to": seat("other")}), "escalate_to.model"),
        (p, json!({"escalate_to": seat("m")}), "escalate_to"),
        (p, json!({"aggregate": seat("m")}), "aggregate"),
        (p, json!({"judge": patched(seat("m"), json!({"evaluate": []}))}), "judge.evaluate"),
        (p, json!({"judges": [seat("m")], "steps": panel(&["m"])}), "judges"),
        (p, json!({"strategy": "moa"}), "aggregate"),
        (p, json!({"strategy": "debate"}), "judge"),
        (p, json!({"strategy": "debate", "judge": seat("m"), "steps": panel(&["m"])}), "steps"),
        (p, json!({"strategy": "debate", "judge": seat("m"), "rounds": 4}), "rounds"),
        ("/workflows/p/steps/1", json!({"run_if": "always"}), "run_if"),
        (draft, json!({"provider": "nobody"}), "provider"),
        (draft, json!({"timeout_ms": 60_001}), "timeout_ms"),
        (draft, json!({"input": "review_template"}), "input"),
        (draft, json!({"run_if": "always"}), "run_if"),
        (draft, json!({"rubric": ["x"]}), "rubric"),
        (draft, json!({"review_schema": ["verdict"]}), "review_schema"),
        (draft, json!({"web_search": true}), "web_search"),
        (draft, json!({"temperature": 3}), "temperature"),
        (draft, json!({"heat": 1}), "heat"),
        (draft, json!({"evaluate": [{"max_chars": 0}]}), "evaluate.0.max_chars"),
        (review, json!({"input": "original"}), "input"),
        (review, json!({"review_schema": ["reasons"]}), "review_schema"),
        (review, json!({"run_if": "review_verdict_is_revise"}), "run_if"),
        (revise, json!({"run_if": null}), "run_if"),
    ] {
        let path = format!("{}.{key}", pointer.replace('/', "."));
        assert_eq!(faults(&[(pointer, patch.clone())]), [path.trim_start_matches('.')], "{patch}");
    }
}

#[test]
fn a_wrong_type_hides_no_other_fault() {
    let patches = [
        ("/workflows/w/limits", json!({"max_steps": "many"})),
        ("/workflows/p/steps/0", json!({"model": "x", "nmae": 1})),
    ];
    assert_eq!(
        faults(&patches),
        ["workflows.p.steps.0.model", "workflows.p.steps.0.nmae", "workflows.w.limits.max_steps"]
    );
}

#[test]
fn what_is_probably_not_meant_is_a_warning() {
    let more = json!({"judge": seat("mock-unpriced"), "limits": {"approval_threshold_usd": 1}});
    let document = config("", json!({"p": workflow("parallel", panel(&["mock-a", "mock-unpriced"]), more)}));
    let warnings = Settings::from_value(document).unwrap().warnings();
    assert!(
        matches!(&warnings[..], [judge, price] if judge.contains("also a candidate") && price.contains("every run needs approval"))
    );
}
