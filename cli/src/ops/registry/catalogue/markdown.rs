//! A skill's Markdown as HTML in which its text stays text, and none of it is left out. It has no
//! markup of its own, no image, and no link but to the web and to this site.

use std::collections::BTreeMap;

use pulldown_cmark::{
    Alignment, CodeBlockKind, Event, HeadingLevel, LinkType, Tag, TagEnd, html::push_html,
};

use super::addresses::{HEADING_PREFIX, Links};
use super::html::{self, Html};
use crate::skill::hidden::{self, Piece};

/// For the Markdown of the file at `path`.
pub(super) fn file(markdown: &str, path: &str, links: &Links) -> Html {
    render(markdown, path, links, Some(BTreeMap::new()))
}

/// For release notes, of which a page has several, and whose links lead to no file.
pub(super) fn notes(markdown: &str) -> Html {
    render(markdown, "", &Links::default(), None)
}

fn render(markdown: &str, path: &str, links: &Links, ids: Option<HeadingIds>) -> Html {
    let pieces = hidden::pieces(markdown);
    let mut writer = Writer {
        path,
        links,
        ids,
        events: Vec::new(),
        open_links: Vec::new(),
    };
    for (position, piece) in pieces.iter().enumerate() {
        match piece {
            Piece::Shown(event) => writer.add(event, &pieces[position + 1..]),
            Piece::Hidden(range) => writer.markup(format!(
                "<mark class=\"hidden\"><b>Hidden</b> {}</mark>",
                html::text(markdown[range.clone()].trim())
            )),
        }
    }
    let mut page = String::new();
    push_html(&mut page, writer.events.into_iter());
    Html(page)
}

/// How often each id has been used.
type HeadingIds = BTreeMap<String, usize>;

/// A link or image that has started and not ended.
enum OpenLink {
    Kept,
    /// It has the address to show after its text, if that says something.
    Dropped(Option<String>),
}

struct Writer<'a> {
    path: &'a str,
    links: &'a Links<'a>,
    ids: Option<HeadingIds>,
    events: Vec<Event<'a>>,
    open_links: Vec<OpenLink>,
}

impl<'a> Writer<'a> {
    fn markup(&mut self, html: impl Into<String>) {
        self.events.push(Event::InlineHtml(html.into().into()));
    }

    /// `rest` are the pieces after `event`.
    fn add(&mut self, event: &Event<'a>, rest: &[Piece]) {
        match event {
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                self.markup(html::text(text).0);
            }
            Event::Code(code) => self.add_code(code),
            Event::Start(tag) => self.start(tag, rest),
            Event::End(tag) => self.end(*tag),
            other => self.events.push(other.clone()),
        }
    }

    fn start(&mut self, tag: &Tag<'a>, rest: &[Piece]) {
        match tag {
            Tag::CodeBlock(kind) => self.start_code(kind, &text_until(tag.to_end(), rest)),
            Tag::HtmlBlock => self.markup("<pre><code>"),
            Tag::Heading { level, .. } => {
                let id = self.heading_id(&text_until(tag.to_end(), rest));
                self.events.push(Event::Start(Tag::Heading {
                    level: lower(*level),
                    id: id.map(Into::into),
                    classes: Vec::new(),
                    attrs: Vec::new(),
                }));
            }
            Tag::Table(columns) => {
                self.markup("<div class=\"table\" tabindex=\"0\">");
                // An alignment would be a `style` attribute, which the pages forbid.
                let columns = vec![Alignment::None; columns.len()];
                self.events.push(Event::Start(Tag::Table(columns)));
            }
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.start_link(dest_url, &text_until(tag.to_end(), rest));
            }
            other => self.events.push(Event::Start(other.clone())),
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::CodeBlock | TagEnd::HtmlBlock => self.markup("</code></pre>\n"),
            TagEnd::Heading(level) => self.events.push(Event::End(TagEnd::Heading(lower(level)))),
            TagEnd::Table => {
                self.events.push(Event::End(tag));
                self.markup("</div>");
            }
            TagEnd::Link | TagEnd::Image => match self.open_links.pop() {
                Some(OpenLink::Kept) => self.events.push(Event::End(TagEnd::Link)),
                Some(OpenLink::Dropped(Some(address))) => {
                    let address = html::text(&address);
                    self.markup(format!(" <span class=\"unlinked\">({address})</span>"));
                }
                Some(OpenLink::Dropped(None)) | None => {}
            },
            other => self.events.push(Event::End(other)),
        }
    }

    /// Long lines wrap, so that nothing can hide far to the right. That would ruin a drawing, which
    /// scrolls if it is of a usual width.
    fn start_code(&mut self, kind: &CodeBlockKind, code: &str) {
        let is_drawing = code.contains(|c| ('\u{2500}'..='\u{257f}').contains(&c))
            && code.lines().all(|line| line.chars().count() <= 120);
        if is_drawing {
            self.markup("<pre class=\"drawing\" tabindex=\"0\">");
        } else {
            self.markup("<pre>");
        }
        if let CodeBlockKind::Fenced(info) = kind
            && !info.is_empty()
        {
            self.markup(format!("<small>{}</small>", html::text(info)));
        }
        self.markup("<code>");
    }

    fn is_in_link(&self) -> bool {
        self.open_links
            .iter()
            .any(|it| matches!(it, OpenLink::Kept))
    }

    fn start_link(&mut self, address: &str, text: &str) {
        let target = if html::is_web_address(address) {
            Some(address.to_owned())
        } else {
            self.links.resolve(self.path, address)
        };
        match target {
            Some(target) if !self.is_in_link() => {
                self.link_to(target);
                self.open_links.push(OpenLink::Kept);
                if text.trim().is_empty() {
                    self.markup(html::text(address).0);
                }
            }
            _ if address == text || address.is_empty() => {
                self.open_links.push(OpenLink::Dropped(None));
            }
            _ => self
                .open_links
                .push(OpenLink::Dropped(Some(address.to_owned()))),
        }
    }

    fn link_to(&mut self, target: String) {
        self.events.push(Event::Start(Tag::Link {
            link_type: LinkType::Inline,
            dest_url: target.into(),
            title: "".into(),
            id: "".into(),
        }));
    }

    /// Code that has the path of one of the skill's files links to it.
    fn add_code(&mut self, code: &str) {
        let html = format!("<code>{}</code>", html::text(code));
        match self.links.named_by_code(self.path, code) {
            Some(target) if !self.is_in_link() => {
                self.link_to(target);
                self.markup(html);
                self.events.push(Event::End(TagEnd::Link));
            }
            _ => self.markup(html),
        }
    }

    /// As GitHub makes it, since authors write their links for that.
    fn heading_id(&mut self, heading: &str) -> Option<String> {
        let mut id = heading.trim().to_lowercase().replace(' ', "-");
        id.retain(|c| c.is_alphanumeric() || c == '-' || c == '_');
        let uses = self.ids.as_mut()?.entry(id.clone()).or_default();
        *uses += 1;
        Some(match *uses - 1 {
            0 => format!("{HEADING_PREFIX}{id}"),
            earlier => format!("{HEADING_PREFIX}{id}-{earlier}"),
        })
    }
}

/// The text of an element, as far as its first 100 pieces have it.
fn text_until(end: TagEnd, pieces: &[Piece]) -> String {
    let mut text = String::new();
    for piece in pieces.iter().take(100) {
        match piece {
            Piece::Shown(Event::End(tag)) if *tag == end => break,
            Piece::Shown(Event::Text(part) | Event::Code(part)) => text += part,
            _ => {}
        }
    }
    text
}

/// The page has its own top heading, so a skill's headings go one level down.
fn lower(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 1).unwrap_or(level)
}

#[cfg(test)]
mod tests {
    use super::notes;

    #[test]
    fn nothing_in_a_skill_can_run_or_load_anything() {
        let html = notes(
            "<script>a()</script>\n\nx <img src=x onerror=a()> [l](javascript:a()) \
             [m](JaVa&#83;cript:a()) ![i](https://example.com/i.png) <data:text/html,x> \
             [w](https://example.com/\"onclick=a())\n\n```\"><img>\n```\n",
        )
        .0;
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
        assert!(html.contains("&#60;script&#62;"), "{html}");
        assert!(html.contains("<a href=\"https://example.com/i.png\">i</a>"));
    }

    #[test]
    fn no_word_is_left_out() {
        let markdown = "<!-- w1 -->\n\n[w2]: w3 (w4)\n\n[w5](w6 \"w7\") ![w8](w9)\n\n\
                        |wa|\n|-|\n|wb|wc|\n\n```wd we\nwf\n```\n\n> - wg\n> - [wh]: wi\n\n\
                        [](https://wj.example) [wk][wl]\n\n[wl]: https://wm.example\n";
        let html = notes(markdown).0;
        let text: String = html
            .split('<')
            .filter_map(|it| Some(it.split_once('>')?.1))
            .collect();
        for (at, _) in markdown.match_indices('w') {
            assert!(text.contains(&markdown[at..at + 2]), "{at} in {html}");
        }
    }
}
