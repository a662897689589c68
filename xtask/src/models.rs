//! Rebuilds the model catalogue from the table that LiteLLM ships in its Python package.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Context, Result, ensure};
use model_client::catalogue::Model;
use model_client::{Amount, Price, Rates, Vendor};
use serde_json::{Value, json};

use crate::shell::{self, command};

const OUTPUT: &str = "crates/model-client/models.json";
const TABLE: &str = "litellm/model_prices_and_context_window_backup.json";
/// Fewer would mean that the source has changed its shape.
const FEWEST_MODELS: usize = 100;

pub fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    shell::run(
        command("python3", "-m pip download --quiet --no-deps --only-binary :all: litellm --dest")
            .arg(folder.path()),
    )?;
    let wheel = fs::read_dir(folder.path())?.next().context("pip saved nothing")??;
    shell::run(command("python3", "-m zipfile --extract").arg(wheel.path()).arg(folder.path()))?;
    let source: BTreeMap<String, Value> = serde_json::from_slice(&fs::read(folder.path().join(TABLE))?)?;

    let models: Vec<_> = Vendor::all().iter().flat_map(|vendor| models_of(vendor, &source)).collect();
    ensure!(models.len() >= FEWEST_MODELS, "only {} models were found", models.len());
    let lines: Vec<_> = models.iter().map(|model| json!(model).to_string()).collect();
    let name = wheel.file_name().into_string().unwrap();
    let credit = format!(
        "LiteLLM {}, model_prices_and_context_window.json. Copyright Berri AI, MIT licence. https://github.com/BerriAI/litellm",
        name.split('-').nth(1).context("the wheel has no version")?
    );
    let today = jiff::Timestamp::now().strftime("%Y-%m-%d");
    let text = format!(
        "{{\"source\":{},\n\"date\":\"{today}\",\n\"models\":[\n{}\n]}}\n",
        json!(credit),
        lines.join(",\n")
    );
    fs::write(shell::root().join(OUTPUT), text)?;
    println!("Wrote {} models to {OUTPUT}", models.len());
    Ok(())
}

fn models_of(vendor: &Vendor, source: &BTreeMap<String, Value>) -> Vec<Model> {
    let provider = if vendor.id == "ark" { "volcengine" } else { vendor.id };
    let mut models = BTreeMap::<&str, Model>::new();
    for (key, entry) in source {
        let is_text = ["chat", "responses"].iter().any(|mode| entry["mode"] == *mode);
        if entry["litellm_provider"] != provider || !is_text || key.starts_with("ft:") {
            continue;
        }
        // Many are listed twice, with and without the vendor's name.
        let id = key.strip_prefix(&format!("{provider}/")).unwrap_or(key);
        let model = models.entry(id).or_default();
        let limit = |key: &str| entry[key].as_u64().and_then(|tokens| tokens.try_into().ok());
        model.vendor = vendor.id.into();
        model.id = id.into();
        model.retires =
            entry["deprecation_date"].as_str().and_then(|date| date.parse().ok()).or(model.retires);
        model.max_input_tokens = limit("max_input_tokens");
        model.max_output_tokens = limit("max_output_tokens");
        model.price = price(entry);
    }
    models.into_values().collect()
}

fn price(entry: &Value) -> Option<Price> {
    let mut tiers: Vec<(u64, Rates)> = match entry["tiered_pricing"].as_array() {
        Some(tiers) => tiers
            .iter()
            .map(|tier| Some((tier["range"][0].as_f64()? as u64, rates(tier, "")?)))
            .collect::<Option<_>>()?,
        None => {
            let thousands = |key: &String| {
                key.strip_prefix("input_cost_per_token_above_")?.strip_suffix("k_tokens")?.parse().ok()
            };
            let thresholds: BTreeSet<u64> = entry.as_object()?.keys().filter_map(thousands).collect();
            let higher = thresholds
                .iter()
                .filter_map(|k| Some((k * 1000, rates(entry, &format!("_above_{k}k_tokens"))?)));
            [(0, rates(entry, "")?)].into_iter().chain(higher).collect()
        }
    };
    tiers.sort_by_key(|(threshold, _)| *threshold);
    let mut price = Price::new(tiers.first()?.1);
    price.above = tiers.split_off(1);
    price.per_search = dollars(&entry["search_context_cost_per_query"]["search_context_size_medium"]);
    Some(price)
}

fn rates(entry: &Value, suffix: &str) -> Option<Rates> {
    let rate = |key: &str| Some(dollars(&entry[format!("{key}{suffix}")])?.times(1_000_000));
    // Where thinking is dearer, its rate is taken for all output.
    let output =
        rate("output_cost_per_token")?.max(rate("output_cost_per_reasoning_token").unwrap_or_default());
    let mut rates = Rates::new(rate("input_cost_per_token")?, output);
    rates.cached_input = rate("cache_read_input_token_cost");
    rates.cache_write = rate("cache_creation_input_token_cost");
    Some(rates)
}

/// The source has 0 where nobody knew.
fn dollars(value: &Value) -> Option<Amount> {
    value.as_f64().filter(|dollars| *dollars > 0.0)?.try_into().ok()
}
