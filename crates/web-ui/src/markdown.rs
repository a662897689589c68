//! Markdown that nobody vouches for, such as a model's.

use pulldown_cmark::{Alignment, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};

/// As HTML. Raw HTML stays text, a picture becomes a link to it, and only web and e-mail addresses are links.
pub fn markdown(text: &str) -> String {
    // For each link or picture that is open, whether it became a link.
    let mut open = Vec::new();
    let mut is_in_link = false;
    let events =
        Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).filter_map(|event| {
            Some(match event {
                Event::Html(html) | Event::InlineHtml(html) => Event::Text(html),
                Event::Start(Tag::HtmlBlock) => {
                    Event::Start(Tag::CodeBlock(pulldown_cmark::CodeBlockKind::Indented))
                }
                Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
                Event::SoftBreak => Event::HardBreak,
                Event::Start(
                    Tag::Link { link_type, dest_url, id, .. } | Tag::Image { link_type, dest_url, id, .. },
                ) => {
                    let is_link = !is_in_link && (link_type == LinkType::Email || is_web_address(&dest_url));
                    open.push(is_link);
                    is_in_link |= is_link;
                    // The title shows where it really leads.
                    is_link.then(|| {
                        Event::Start(Tag::Link { link_type, title: dest_url.clone(), dest_url, id })
                    })?
                }
                Event::End(TagEnd::Link | TagEnd::Image) => {
                    open.pop().filter(|is_link| *is_link)?;
                    is_in_link = false;
                    Event::End(TagEnd::Link)
                }
                // The page has its own headings.
                Event::Start(Tag::Heading { id, classes, attrs, .. }) => {
                    Event::Start(Tag::Heading { level: HeadingLevel::H4, id, classes, attrs })
                }
                Event::End(TagEnd::Heading(_)) => Event::End(TagEnd::Heading(HeadingLevel::H4)),
                // Alignment would be an inline style, which the pages forbid.
                Event::Start(Tag::Table(columns)) => {
                    Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))
                }
                event => event,
            })
        });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}

fn is_web_address(address: &str) -> bool {
    ["http://", "https://"]
        .iter()
        .any(|scheme| address.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme)))
}

#[cfg(test)]
mod tests {
    use super::markdown;

    #[test]
    fn nothing_in_it_runs_or_is_fetched() {
        for (text, html) in [
            ("**a** <b onclick=x>", "<p><strong>a</strong> &lt;b onclick=x&gt;</p>"),
            ("<script>x</script>", "<pre><code>&lt;script&gt;x&lt;/script&gt;</code></pre>"),
            ("[a](javascript:x) [b](/ui/logout) [c](//other.example)", "<p>a b c</p>"),
            (
                "![a](https://x.example/?\")",
                "<p><a href=\"https://x.example/?%22\" title=\"https://x.example/?&quot;\">a</a></p>",
            ),
            (
                "[![a](data:image/png,)](http://x.example)",
                "<p><a href=\"http://x.example\" title=\"http://x.example\">a</a></p>",
            ),
            ("# a", "<h4>a</h4>"),
            ("|a|\n|-:|", "<table><thead><tr><th>a</th></tr></thead><tbody>\n</tbody></table>"),
        ] {
            assert_eq!(markdown(text).trim_end(), html);
        }
    }
}
