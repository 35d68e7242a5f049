//! A skill's Markdown as HTML in which its text stays text: no markup of its own, no image, and no
//! link but to the web.

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd, html};

pub(super) fn is_web_address(text: &str) -> bool {
    ["https://", "http://"].iter().any(|scheme| {
        text.get(..scheme.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(scheme))
    })
}

pub(super) fn to_html(markdown: &str) -> String {
    // The page has its own top heading.
    let lower = |level: HeadingLevel| HeadingLevel::try_from(level as usize + 1).unwrap_or(level);
    let mut open_links = Vec::new();
    let events = Parser::new_ext(
        markdown,
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH,
    )
    .filter_map(|event| {
        Some(match event {
            Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
            Event::Start(Tag::HtmlBlock | Tag::CodeBlock(_)) => {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))
            }
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
            Event::Start(Tag::Heading {
                level,
                id,
                classes,
                attrs,
            }) => Event::Start(Tag::Heading {
                level: lower(level),
                id,
                classes,
                attrs,
            }),
            Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(lower(level))),
            Event::Start(
                Tag::Link {
                    link_type,
                    dest_url,
                    title,
                    id,
                }
                | Tag::Image {
                    link_type,
                    dest_url,
                    title,
                    id,
                },
            ) => {
                let kept = is_web_address(&dest_url) && !open_links.contains(&true);
                open_links.push(kept);
                kept.then_some(Event::Start(Tag::Link {
                    link_type,
                    dest_url,
                    title,
                    id,
                }))?
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                open_links.pop()?.then_some(Event::End(TagEnd::Link))?
            }
            other => other,
        })
    });
    let mut page = String::new();
    html::push_html(&mut page, events);
    page
}

#[cfg(test)]
mod tests {
    #[test]
    fn nothing_in_a_skill_can_run_or_load_anything() {
        let html = super::to_html(
            "<script>a()</script>\n\nx <img src=x onerror=a()> [l](javascript:a()) [m](JaVa&#83;cript:a()) \
             ![i](https://example.com/i.png) <data:text/html,x> [w](https://example.com/\"onclick=a())",
        );
        for mark in [
            "<script",
            "<img",
            "href=\"j",
            "href=\"J",
            "href=\"data",
            "\"onclick",
        ] {
            assert!(!html.contains(mark), "{mark} in {html}");
        }
        assert!(
            html.contains("&lt;script&gt;")
                && html.contains("<a href=\"https://example.com/i.png\">i</a>")
        );
    }
}
