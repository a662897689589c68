//! `models` and `balance`: your account with the Bayze API.

use mcp_core::config::ConfigErrorKind;
use model_client::Client;
use serde_json::{Value, json};

use super::{CommandError, Context, Outcome, presets};
use crate::providers::ProviderClient;
use crate::settings::{BILLING_URL, Kind, Provider};
use crate::{Mode, Settings, Time};

fn bayze_api(settings: &Settings) -> Option<&Provider> {
    settings
        .document
        .providers
        .values()
        .find(|provider| provider.mode == Mode::BayzeApi && provider.kind != Kind::Mock)
}

async fn look_up(settings: &Settings, path: &str) -> Result<Value, CommandError> {
    let unconfigured = || CommandError::Failed("no provider has mode: bayze_api".into());
    let provider = ProviderClient::open(bayze_api(settings).ok_or_else(unconfigured)?, settings)
        .map_err(|error| CommandError::Failed(error.message))?;
    let reply = Client::default().look_up(provider.endpoint.as_ref().ok_or_else(unconfigured)?, path).await;
    reply.map_err(|error| match error.status {
        Some(404) => {
            CommandError::Failed(format!("the Bayze API does not offer {path} yet; see {BILLING_URL}"))
        }
        _ => CommandError::Failed(provider.advise(error).message),
    })
}

/// It needs no configuration, only `BAYZE_API_KEY`.
pub async fn models(context: &Context<'_>) -> Outcome {
    let settings = match Settings::load(context.config) {
        Ok(settings) if bayze_api(&settings).is_some() => settings,
        Err(error) if error.kind != ConfigErrorKind::NotFound || context.config.named_file().is_some() => {
            return Err(error.into());
        }
        _ => Settings::from_value(presets::document(&[presets::BAYZE_API.chosen()], crate::Amount::ZERO))?,
    };
    let reply = look_up(&settings, "/models").await?;
    let listed = reply["data"]
        .as_array()
        .ok_or_else(|| CommandError::Failed("the reply holds no list of models".into()))?;
    let ids: Vec<_> = listed.iter().filter_map(|model| model["id"].as_str()).collect();
    context.report(&json!({"models": ids}), ids.join("\n"))
}

pub async fn balance(context: &Context<'_>) -> Outcome {
    let reply = look_up(&context.settings()?, "/balance").await?;
    let number = |key: &str| reply[key].as_f64().or_else(|| reply[key].as_str()?.parse().ok());
    let points = number("balance")
        .or(number("points_balance"))
        .ok_or_else(|| CommandError::Failed("the reply holds no balance".into()))?;
    let (mut value, mut text) = (json!({"balance": points}), format!("Balance: {points} points\n"));
    let expiry = serde_json::from_value::<Time>(reply["allowance_expires_at"].clone()).ok();
    if let Some(allowance) =
        number("allowance").filter(|points| *points > 0.0 && expiry.is_none_or(|expiry| expiry > Time::now()))
    {
        value["allowance"] = allowance.into();
        text += &format!(
            "Allowance: {allowance} points{}\n",
            expiry.map_or(String::new(), |expiry| format!(", until {expiry}"))
        );
    }
    context.report(&value, format!("{text}Billing: {BILLING_URL}"))
}
