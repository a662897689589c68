//! Choosing an answer's citations, and listing them under it.

use std::collections::HashSet;

use model_client::Completion;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

const TRACKING_PARAMETERS: [&str; 7] = ["gclid", "fbclid", "msclkid", "yclid", "igshid", "mc_cid", "mc_eid"];

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Citation {
    /// Or the name of a data feed.
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// Only when the source gave one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub published_at: Option<String>,
    pub accessed_at: String,
}

pub(crate) struct Cited {
    pub text: String,
    pub citations: Vec<Citation>,
    /// Cited by the model though outside the allowed domains, and so left out.
    pub outside: usize,
}

/// What the text cites, then the data feeds behind it; if it cites nothing, all that was consulted.
pub(crate) fn cite(completion: &Completion, allowed: &[String], limit: usize, today: &str) -> Cited {
    let is_allowed =
        |url: &str| allowed.is_empty() || web_url(url).is_some_and(|url| is_within(&url, allowed));
    let (inside, outside): (Vec<_>, Vec<_>) =
        completion.citations.iter().partition(|cited| is_allowed(&cited.url));
    let consulted = completion.sources.iter().filter(|source| is_allowed(&source.url));
    let consulted =
        consulted.filter(|source| completion.citations.is_empty() || web_url(&source.url).is_none());
    let mut seen = HashSet::new();
    let chosen =
        inside.into_iter().chain(consulted).filter(|source| seen.insert(identity(&source.url))).take(limit);
    let citations: Vec<_> = chosen
        .map(|source| {
            let twins =
                || completion.sources.iter().filter(|twin| identity(&twin.url) == identity(&source.url));
            Citation {
                url: source.url.clone(),
                title: source.title.clone().or_else(|| twins().find_map(|twin| twin.title.clone())),
                published_at: source
                    .published_at
                    .clone()
                    .or_else(|| twins().find_map(|twin| twin.published_at.clone())),
                accessed_at: today.to_owned(),
            }
        })
        .collect();
    Cited {
        text: with_sources(without_links(&completion.text, &outside), &citations),
        citations,
        outside: outside.len(),
    }
}

fn web_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

fn is_within(url: &Url, hosts: &[String]) -> bool {
    let host = format!(".{}", url.host_str().unwrap_or_default().trim_end_matches('.'));
    hosts.iter().any(|allowed| host.ends_with(&format!(".{allowed}")))
}

/// The same for URLs that differ only by tracking parameters.
fn identity(text: &str) -> String {
    let Some(mut url) = web_url(text) else { return text.to_owned() };
    let is_tracking = |pair: &&str| {
        pair.starts_with("utm_")
            || pair.split('=').next().is_some_and(|name| TRACKING_PARAMETERS.contains(&name))
    };
    let query = url
        .query()
        .unwrap_or_default()
        .split('&')
        .filter(|pair| !is_tracking(pair))
        .collect::<Vec<_>>()
        .join("&");
    url.set_query(Some(&query));
    url.into()
}

/// Removes the inline links of `citations`. Offsets are the vendor's word, so only what is plainly that link goes.
fn without_links(text: &str, citations: &[&model_client::Citation]) -> String {
    let is_link =
        |covered: &str, url: &str| covered.starts_with("([") && covered.ends_with(&format!("]({url}))"));
    let spans = citations.iter().filter_map(|cited| {
        cited.span.clone().filter(|span| text.get(span.clone()).is_some_and(|s| is_link(s, &cited.url)))
    });
    let mut spans: Vec<_> = spans.collect();
    spans.sort_by_key(|span| span.start);
    let mut kept = String::new();
    let mut copied = 0;
    for span in spans {
        kept += text.get(copied..span.start).unwrap_or_default();
        copied = copied.max(span.end);
    }
    kept + &text[copied..]
}

fn with_sources(text: String, citations: &[Citation]) -> String {
    let line = |citation: &Citation| {
        let date = citation
            .published_at
            .as_deref()
            .map_or(citation.accessed_at.as_str(), |date| first_date(date).unwrap_or(date));
        format!("\n- {} ({date})", citation.url).replace('\r', " ")
    };
    let lines: String = citations.iter().map(line).collect();
    match after_sources_heading(&text) {
        _ if citations.is_empty() => text,
        Some(rest) if first_date(rest).is_some() => text,
        Some(_) => format!("{}{lines}", text.trim_end()),
        None => format!("{}\n\nSources:{lines}", text.trim_end()),
    }
}

/// The text from the heading on, if some line is one: `Sources:`, `**Sources**`, `## Sources` and the like.
fn after_sources_heading(text: &str) -> Option<&str> {
    let (mut start, mut in_code) = (0, false);
    for line in text.split_inclusive('\n') {
        in_code ^= line.trim_start().starts_with("```");
        let bare = line.trim_start_matches(['#', '*', '_', '>', '-', ' ', '\t']).to_lowercase();
        let rest = bare
            .strip_prefix("sources")
            .map(|rest| rest.trim_start_matches(['*', '_', '#', ' ', '\n', '\r']));
        if !in_code && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with([':', '：'])) {
            return text.get(start..);
        }
        start += line.len();
    }
    None
}

fn first_date(text: &str) -> Option<&str> {
    let is_date = |window: &[u8]| {
        window
            .iter()
            .zip(b"0000-00-00")
            .all(|(byte, shape)| byte == shape || (*shape == b'0' && byte.is_ascii_digit()))
    };
    let start = text.as_bytes().windows(10).position(is_date)?;
    text.get(start..start + 10)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sources_heading_in_any_spelling_is_not_doubled() {
        let cited = [Citation {
            url: "https://a.example/x_(y)".into(),
            title: None,
            published_at: None,
            accessed_at: "2026-01-02".into(),
        }];
        for heading in [
            "Sources:",
            "**Sources:**",
            "**Sources**:",
            "## Sources",
            "### __sources__ ###",
            "Sources\n-------",
            "> *SOURCES*：",
        ] {
            let bare = format!("Yes, on 2026-01-01.\n\n{heading}");
            assert_eq!(
                with_sources(bare.clone(), &cited),
                format!("{bare}\n- https://a.example/x_(y) (2026-01-02)")
            );
            let listed = format!("{bare}\n- own (2025-12-31)\n");
            assert_eq!(with_sources(listed.clone(), &cited), listed);
        }
        for prose in ["Sources say so.", "```yaml\nsources:\n```"] {
            assert_eq!(
                with_sources(format!("{prose}\n"), &cited),
                format!("{prose}\n\nSources:\n- https://a.example/x_(y) (2026-01-02)")
            );
        }
    }
}
