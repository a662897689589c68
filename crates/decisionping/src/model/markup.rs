//! All that is interpreted in an agent's text: fenced blocks, and web addresses.

use linkify::{LinkFinder, LinkKind};
use url::Url;

#[derive(Clone, Debug, PartialEq)]
pub struct Block<'t> {
    pub text: &'t str,
    pub is_code: bool,
}

const LANGUAGES: &str = "bash c console cpp csharp css csv diff dockerfile go hcl html ini java javascript js json jsx kotlin \
    log markdown md patch php plaintext powershell py python ruby rust sh shell sql swift terraform text toml ts tsx txt \
    typescript xml yaml yml zsh";

/// Only the fences are left out, and the name of a language. Any other words after one are kept as text.
pub fn blocks(text: &str) -> Vec<Block<'_>> {
    let (mut blocks, mut start, mut place, mut open) = (Vec::new(), 0, 0, None);
    for line in text.split_inclusive('\n') {
        let fence = line.trim_start_matches(' ');
        let after = fence.trim_start_matches('`');
        let (ticks, is_bare) = (fence.len() - after.len(), after.trim().is_empty());
        let is_fence = open.map_or(ticks >= 3 && !after.contains('`'), |opening| ticks >= opening && is_bare);
        if is_fence {
            blocks.push(Block { text: &text[start..place], is_code: open.is_some() });
            let is_language = LANGUAGES.split(' ').any(|name| name.eq_ignore_ascii_case(after.trim()));
            blocks.extend((!is_language).then_some(Block { text: after, is_code: false }));
            (start, open) = (place + line.len(), open.is_none().then_some(ticks));
        }
        place += line.len();
    }
    blocks.push(Block { text: &text[start..], is_code: open.is_some() });
    blocks.retain(|block| !block.text.trim().is_empty());
    blocks
}

#[derive(Debug, PartialEq)]
pub struct Span<'t> {
    pub text: &'t str,
    pub link: Option<Url>,
}

/// The spans add up to `text`.
pub fn spans(text: &str) -> Vec<Span<'_>> {
    let mut finder = LinkFinder::new();
    let spans = finder.kinds(&[LinkKind::Url]).spans(text).map(|span| {
        let link = span.kind().and_then(|_| Url::parse(span.as_str()).ok());
        Span { text: span.as_str(), link: link.filter(|link| matches!(link.scheme(), "http" | "https")) }
    });
    spans.collect()
}

impl Span<'_> {
    /// The link's host, where its text may suggest another: by a user name before it, or by look-alike letters.
    pub fn disguised_host(&self) -> Option<&str> {
        let link = self.link.as_ref()?;
        let is_plain =
            self.text.to_ascii_lowercase().starts_with(&format!("{}://{}", link.scheme(), link.host_str()?));
        link.host_str().filter(|_| !is_plain || link.authority().contains('@'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_fences_are_left_out() {
        let found =
            |text| blocks(text).into_iter().map(|block| (block.text, block.is_code)).collect::<Vec<_>>();
        assert_eq!(found("Run:\n```sh\nls\n```\nThen"), [("Run:\n", false), ("ls\n", true), ("Then", false)]);
        assert_eq!(found("``` and drop the table\nls"), [(" and drop the table\n", false), ("ls", true)]);
        assert_eq!(found("````\n```\n```` no\n````"), [("```\n```` no\n", true)]);
        assert_eq!(found("```ls``` it"), [("```ls``` it", false)]);
    }

    #[test]
    fn a_link_is_a_web_address_that_shows_where_it_goes() {
        for (text, link, host) in [
            ("See https://example.com/a?b=c.", Some("https://example.com/a?b=c"), None),
            ("[bank](http://example.net)", Some("http://example.net/"), None),
            (
                "https://example.com@example.net/",
                Some("https://example.com@example.net/"),
                Some("example.net"),
            ),
            (
                "https://example.net.bank@example.net",
                Some("https://example.net.bank@example.net/"),
                Some("example.net"),
            ),
            ("https://ex\u{430}mple.com", Some("https://xn--exmple-4nf.com/"), Some("xn--exmple-4nf.com")),
            ("javascript://example.com/%0Aalert(1)", None, None),
        ] {
            let spans = spans(text);
            let found = spans.iter().find(|span| span.link.is_some());
            assert_eq!(found.and_then(|span| span.link.as_ref()).map(Url::as_str), link, "{text}");
            assert_eq!(found.and_then(Span::disguised_host), host, "{text}");
            assert_eq!(spans.iter().map(|span| span.text).collect::<String>(), text);
        }
    }
}
