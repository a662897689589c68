//! The configuration file.

mod loading;
mod provider;
pub mod rules;
mod warnings;
mod workflow;

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use mcp_core::ApprovalRoute;
use mcp_core::config::{KeyError, KeyRef, Secrets};
use model_client::Price;
use schemars::JsonSchema;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};

pub use self::loading::default_dir;
#[cfg(feature = "cli")]
pub use self::loading::{KEY_FILE, default_file, section};
use crate::{Amount, SetupError};

pub use self::provider::{BILLING_URL, JsonVerdict, Kind, Mode, Model, Provider, SIGN_UP_URL};
pub use self::workflow::{Input, Limits, ModelRef, Profile, Role, RunIf, StepPlan, Tuning, Workflow};

pub const MAX_INPUT_CHARS: u64 = 100_000;

/// A configuration that has passed every rule.
#[derive(Clone, Debug)]
pub struct Settings {
    pub(crate) document: Document,
    pub(crate) file: Option<PathBuf>,
    secrets: Secrets,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Document {
    /// Always 1.
    #[schemars(extend("const" = 1))]
    #[expect(dead_code, reason = "checked by its schema")]
    pub version: u8,
    #[serde(default)]
    pub runtime: Runtime,
    #[serde(default)]
    pub approval: ApprovalSettings,
    /// By id: lower-case letters, digits, `_` and `-`.
    #[schemars(extend("minProperties" = 1))]
    pub providers: IndexMap<String, Provider>,
    /// By id, spelt like a provider's.
    #[schemars(extend("minProperties" = 1))]
    pub workflows: IndexMap<String, Arc<Workflow>>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct Runtime {
    /// Runs that execute at once.
    #[schemars(range(min = 1))]
    pub max_concurrency: u32,
    /// Runs that may wait for a turn; any more are `overloaded`.
    pub max_queue_size: u32,
    /// Converts prices in CNY.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fx: Option<Fx>,
    /// How long a call waits for an approval and for its run before it returns. Unset, it does not wait for
    /// an approval and does wait for the whole run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wait_seconds: Option<u32>,
    /// Caps Bayze's spending in a UTC day, counted over all processes that share the database of runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub daily_budget_usd: Option<Amount>,
    /// The most that a run's input may have, with its files and any conversation before it. Default: 100,000.
    #[schemars(range(min = 1))]
    #[serde(skip_serializing_if = "is_default_input_limit")]
    pub max_input_chars: u64,
    /// The folders whose files the local user may give to a run. Default: the working folder, unless that is the home or root folder.
    #[serde(skip_serializing)]
    pub file_roots: Option<Vec<String>>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Fx {
    /// US dollars for one yuan.
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub rate_to_usd: Amount,
    /// When you looked the rate up.
    #[schemars(length(min = 1))]
    pub updated_at: String,
}

/// How a run at or over its `approval_threshold_usd` is put to a person through DecisionPing.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct ApprovalSettings {
    /// The workspace of `project`.
    pub workspace: String,
    /// The project that asks, when DecisionPing is mounted alongside.
    pub project: String,
    /// Show the person the start of the input.
    pub show_input: bool,
    /// How long the person has to answer.
    #[schemars(range(min = 1, max = 2_592_000))]
    pub expires_in_seconds: u32,
}

fn is_default_input_limit(chars: &u64) -> bool {
    *chars == MAX_INPUT_CHARS
}

impl Default for Runtime {
    fn default() -> Self {
        Self {
            max_concurrency: 2,
            max_queue_size: 4,
            fx: None,
            wait_seconds: None,
            daily_budget_usd: None,
            max_input_chars: MAX_INPUT_CHARS,
            file_roots: None,
        }
    }
}

impl Default for ApprovalSettings {
    fn default() -> Self {
        Self {
            workspace: "default".into(),
            project: "default".into(),
            show_input: false,
            expires_in_seconds: 86_400,
        }
    }
}

impl Settings {
    pub fn approval(&self) -> &ApprovalSettings {
        &self.document.approval
    }

    /// Whether any workflow has an approval threshold.
    pub fn may_need_approval(&self) -> bool {
        self.document.workflows.values().any(|workflow| workflow.limits.approval_threshold_usd.is_some())
    }

    /// Who is asked to approve a run, if any run may need that.
    pub fn approval_route(&self) -> Option<ApprovalRoute> {
        let ApprovalSettings { workspace, project, expires_in_seconds, .. } = self.approval();
        self.may_need_approval()
            .then(|| ApprovalRoute::new(crate::NAME, workspace, project, *expires_in_seconds))
    }

    pub(crate) fn workflow(&self, id: &str) -> Result<&Arc<Workflow>, SetupError> {
        let workflows = &self.document.workflows;
        workflows.get(id).ok_or_else(|| {
            SetupError::UnknownWorkflow(workflows.keys().cloned().collect::<Vec<_>>().join(", "))
        })
    }

    pub(crate) fn provider(&self, target: &ModelRef) -> Option<&Provider> {
        self.document.providers.get(&target.provider)
    }

    pub(crate) fn model(&self, target: &ModelRef) -> Option<&Model> {
        self.provider(target)?.models.iter().find(|model| model.id == target.model)
    }

    pub(crate) fn mode(&self, target: &ModelRef) -> Mode {
        self.provider(target)
            .filter(|provider| provider.kind != Kind::Mock)
            .map_or(Mode::Byok, |provider| provider.mode)
    }

    pub(crate) fn price(&self, target: &ModelRef) -> Option<&Price> {
        self.model(target)?.price.as_ref()
    }

    /// From the environment, else from the `.env` beside the file.
    pub(crate) fn key(&self, reference: &KeyRef) -> Result<SecretString, KeyError> {
        self.secrets.key(reference.variable())
    }

    /// What is wrong with the key that a provider needs.
    pub(crate) fn key_error(&self, provider: &Provider) -> Option<KeyError> {
        self.key(provider.api_key_ref.as_ref()?).err()
    }
}
