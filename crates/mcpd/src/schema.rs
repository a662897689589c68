//! `mcpd schema`, from which the reference of the settings is written.

use mcp_core::config::schema;
use mcp_core::http::HttpSettings;
use serde_json::{Value, json};

/// The JSON Schema of each section.
pub fn sections() -> Value {
    let mut sections = json!({"http": schema::<HttpSettings>()});
    #[cfg(feature = "decisionping")]
    {
        sections[decisionping::NAME] = schema::<decisionping::Settings>();
    }
    #[cfg(feature = "bayze")]
    {
        sections[bayze::NAME] = bayze::Settings::schema();
    }
    #[cfg(feature = "responses")]
    {
        sections[responses::NAME] = schema::<responses::Settings>();
    }
    sections
}
