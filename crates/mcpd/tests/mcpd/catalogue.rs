//! Every tool definition, as a model sees it.

use serde_json::{Value, json};

const DOMAINS: [&str; 3] = ["decisionping", "bayze", "responses"];

async fn tools(domain: &str) -> Vec<Value> {
    let listed = crate::plain_world()
        .stdio(&format!("{domain} --config '{}/mcpd.yaml'", crate::bayze::EXAMPLES))
        .request("tools/list", json!({}))
        .await;
    listed["result"]["tools"].as_array().unwrap().clone()
}

#[tokio::test]
async fn definitions_match_their_snapshots() {
    for domain in DOMAINS {
        insta::assert_json_snapshot!(domain, tools(domain).await);
    }
}

fn assert_strict(schema: &Value) {
    assert!(schema["type"].is_string(), "no single type in {schema}");
    for keyword in ["$ref", "$defs", "anyOf", "oneOf", "allOf", "format"] {
        assert!(schema.get(keyword).is_none(), "{keyword} in {schema}");
    }
    let properties = schema["properties"].as_object().into_iter().flat_map(|properties| properties.values());
    properties.chain(schema.get("items")).for_each(assert_strict);
}

#[tokio::test]
async fn the_catalogue_suits_the_strictest_hosts() {
    for domain in DOMAINS {
        let mut size = 0;
        for tool in tools(domain).await {
            assert_strict(&tool["inputSchema"]);
            assert_eq!(tool["inputSchema"]["additionalProperties"], false);
            assert_eq!(tool["outputSchema"]["type"], "object");
            assert!(tool["title"].is_string() && !tool["outputSchema"].to_string().contains("$ref"));
            for hint in ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"] {
                assert!(tool["annotations"][hint].is_boolean());
            }
            size += tool["inputSchema"].to_string().len() + tool["description"].to_string().len();
        }
        assert!(size < 8000, "{domain} takes {size} bytes");
    }
}
