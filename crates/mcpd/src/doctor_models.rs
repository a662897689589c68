//! `mcpd doctor --models`.

use mcp_core::config::Config;
use mcp_core::console::Finding;

use crate::domains::DomainName;

#[cfg_attr(not(any(feature = "bayze", feature = "responses")), expect(unused_variables))]
pub async fn check(domain: DomainName, config: &Config) -> Vec<Finding> {
    match domain {
        #[cfg(feature = "decisionping")]
        DomainName::Decisionping => Vec::new(),
        #[cfg(feature = "bayze")]
        DomainName::Bayze => ask(bayze::cli::models_in_use(config)).await,
        #[cfg(feature = "responses")]
        DomainName::Responses => ask(responses::cli::models_in_use(config)).await,
    }
}

#[cfg(any(feature = "bayze", feature = "responses"))]
async fn ask(models: Vec<(model_client::Endpoint, String)>) -> Vec<Finding> {
    use futures::{StreamExt, stream};
    use mcp_core::console::Severity;
    use model_client::{Client, ErrorKind, Listing, catalogue};

    const AT_ONCE: usize = 8;
    let client = &Client::default();
    let finding = async |(endpoint, id): (model_client::Endpoint, String)| {
        let (severity, news) = match client.find_model(&endpoint, &id).await {
            Ok(Listing::Offered { retires }) => {
                match retires.and_then(|date| catalogue::retirement(date, catalogue::today())) {
                    Some(retirement) if retires <= Some(catalogue::today()) => (Severity::Failed, retirement),
                    Some(retirement) => (Severity::Warning, retirement),
                    None => (Severity::Ok, "is offered".into()),
                }
            }
            Ok(Listing::Retired) => (Severity::Failed, "is retired".into()),
            Ok(_) => (Severity::Failed, "is not among the provider's models".into()),
            // Some providers answer calls but keep no list.
            Err(error) if error.kind == ErrorKind::InvalidRequest => {
                (Severity::Warning, format!("cannot be checked. {error}"))
            }
            Err(error) => (Severity::Failed, format!("cannot be checked. {error}")),
        };
        let server = endpoint.base_url.split('?').next().unwrap_or_default();
        severity.of("model", format!("{id} at {server} {news}"))
    };
    stream::iter(models).map(finding).buffered(AT_ONCE).collect().await
}
