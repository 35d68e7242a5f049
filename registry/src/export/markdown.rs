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
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let mut links = OpenLinks::default();
    let events = Parser::new_ext(markdown, options).filter_map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
        Event::Start(tag) => safe_start(tag, &mut links).map(Event::Start),
        Event::End(tag) => safe_end(tag, &mut links).map(Event::End),
        other => Some(other),
    });
    let mut page = String::new();
    html::push_html(&mut page, events);
    page
}

/// For each link or image that has started and not ended, whether it is kept as a link.
#[derive(Default)]
struct OpenLinks(Vec<bool>);

impl OpenLinks {
    /// Starts a link, and says whether it is kept. One inside a kept link is not.
    fn start(&mut self, url: &str) -> bool {
        let kept = is_web_address(url) && !self.0.contains(&true);
        self.0.push(kept);
        kept
    }

    /// Ends the innermost link, and says whether it was kept.
    fn end(&mut self) -> bool {
        self.0.pop() == Some(true)
    }
}

fn safe_start<'a>(tag: Tag<'a>, links: &mut OpenLinks) -> Option<Tag<'a>> {
    match tag {
        Tag::HtmlBlock | Tag::CodeBlock(_) => Some(Tag::CodeBlock(CodeBlockKind::Indented)),
        Tag::Heading {
            level,
            id,
            classes,
            attrs,
        } => Some(Tag::Heading {
            level: lower(level),
            id,
            classes,
            attrs,
        }),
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
        } => {
            if !links.start(&dest_url) {
                return None;
            }
            Some(Tag::Link {
                link_type,
                dest_url,
                title,
                id,
            })
        }
        other => Some(other),
    }
}

fn safe_end(tag: TagEnd, links: &mut OpenLinks) -> Option<TagEnd> {
    match tag {
        TagEnd::HtmlBlock => Some(TagEnd::CodeBlock),
        TagEnd::Heading(level) => Some(TagEnd::Heading(lower(level))),
        TagEnd::Link | TagEnd::Image => {
            if links.end() {
                Some(TagEnd::Link)
            } else {
                None
            }
        }
        other => Some(other),
    }
}

/// The page has its own top heading, so a skill's headings go one level down.
fn lower(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 1).unwrap_or(level)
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
