//! The parts of Markdown that an agent reads, and that a preview leaves out.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

/// A comment or declaration, an element that is never drawn, or one that is told not to be.
static HIDING_HTML: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = [
        r"<[!?]",
        r"<(script|style|template|noscript)[\s>]",
        r"<[a-z][^<>]*\shidden[\s>=/]",
        r"display\s*:\s*none|visibility\s*:\s*hidden",
        r"(font-size|opacity)\s*:\s*0[^.]",
    ];
    Regex::new(&format!("(?i){}", shapes.join("|"))).expect("the patterns are constants")
});

/// How far its closing tag is looked for. Text past that is shown as ordinary text.
const ELEMENT_BYTES: usize = 4096;

/// A part of a Markdown file.
pub(crate) enum Piece<'a> {
    Shown(Event<'a>),
    /// It is at this range of the file.
    Hidden(Range<usize>),
}

/// All of a Markdown file. A parser drops some text without a word, such as link definitions and a
/// table's extra cells, so whatever lies between its events is hidden too.
pub(crate) fn pieces(markdown: &str) -> Vec<Piece<'_>> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let events: Vec<_> = Parser::new_ext(markdown, options)
        .into_offset_iter()
        .collect();
    let mut walk = Walk {
        markdown,
        pieces: Vec::new(),
        done: 0,
        definitions: used_definitions(&events),
        has_title: Vec::new(),
        hidden: 0..0,
        skipped_starts: 0,
    };
    for (event, range) in events {
        let is_html = matches!(event, Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_));
        if is_html
            && range.start >= walk.hidden.end
            && HIDING_HTML.is_match(&markdown[range.clone()])
        {
            walk.hide_html(range.clone());
        }
        if !walk.skips(&event, &range) {
            walk.add(event, range);
        }
    }
    walk.pass(markdown.len());
    walk.pieces
}

/// The line, in lower case and without spaces, that each link by reference has at its plainest.
fn used_definitions(events: &[(Event, Range<usize>)]) -> BTreeSet<String> {
    let mut lines = BTreeSet::new();
    for (event, _) in events {
        if let Event::Start(Tag::Link { id, dest_url, .. } | Tag::Image { id, dest_url, .. }) =
            event
            && !id.is_empty()
        {
            lines.insert(without_spaces(&format!("[{id}]:{dest_url}")));
        }
    }
    lines
}

fn without_spaces(line: &str) -> String {
    line.to_lowercase().split_whitespace().collect()
}

struct Walk<'a> {
    markdown: &'a str,
    pieces: Vec<Piece<'a>>,
    /// How much of the text is accounted for.
    done: usize,
    definitions: BTreeSet<String>,
    /// For each link or image that has started and not ended.
    has_title: Vec<bool>,
    /// The last HTML that was hidden, and how many elements in it have started and not ended.
    hidden: Range<usize>,
    skipped_starts: usize,
}

impl<'a> Walk<'a> {
    /// Hides the HTML at `range`, and all up to its closing tag if it leaves an element open.
    fn hide_html(&mut self, range: Range<usize>) {
        let html = &self.markdown[range.clone()];
        let opened = html.trim_start().trim_start_matches('<');
        let name = opened.split(|c: char| !c.is_ascii_alphanumeric()).next();
        let closing = format!("</{}>", name.unwrap_or_default());
        let rest = &self.markdown[range.end..];
        let rest = &rest[..rest.floor_char_boundary(ELEMENT_BYTES)];
        let mut end = range.end;
        if !html.contains(&closing)
            && let Some(at) = rest.find(&closing)
        {
            end += at + closing.len();
            end += usize::from(self.markdown[end..].starts_with('\n'));
        }
        self.pass(range.start);
        self.hidden = range.start..end;
        self.done = end;
        self.pieces.push(Piece::Hidden(self.hidden.clone()));
    }

    /// Whether an event is wholly in the hidden HTML. An element that started before it must end.
    fn skips(&mut self, event: &Event, range: &Range<usize>) -> bool {
        if !self.hidden.contains(&range.start) || range.end > self.hidden.end {
            return false;
        }
        match event {
            // A table that is shown keeps its shape.
            Event::Start(Tag::TableHead | Tag::TableRow | Tag::TableCell)
                if self.skipped_starts == 0 =>
            {
                return false;
            }
            Event::Start(_) => self.skipped_starts += 1,
            Event::End(_) if self.skipped_starts == 0 => return false,
            Event::End(_) => self.skipped_starts -= 1,
            _ => {}
        }
        true
    }

    fn add(&mut self, event: Event<'a>, range: Range<usize>) {
        match &event {
            // Nothing may stand between items, rows or cells, so a gap there waits.
            Event::Start(Tag::Item | Tag::TableHead | Tag::TableRow | Tag::TableCell)
            | Event::End(TagEnd::List(_) | TagEnd::Table) => {}
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                self.pass(range.start);
                // The event has the rest of the fence's line.
                let line = self.markdown[range.clone()].lines().next();
                let line_end = range.start + line.unwrap_or_default().len();
                self.done = self.done.max(line_end);
            }
            Event::Start(Tag::Link { title, id, .. } | Tag::Image { title, id, .. }) => {
                self.pass(range.start);
                // That of a link by reference is in its definition.
                self.has_title.push(!title.is_empty() && id.is_empty());
            }
            Event::Start(_) => self.pass(range.start),
            Event::End(TagEnd::Link | TagEnd::Image) => {
                self.pass_link_end(event, range.end);
                return;
            }
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => self.pass_extra_cells(range.end),
            Event::End(_) => self.pass(range.end),
            _ => {
                self.pass(range.start);
                self.done = self.done.max(range.end);
            }
        }
        self.pieces.push(Piece::Shown(event));
    }

    /// Accounts for the text up to `end`, and gives it if it is more than markup.
    fn gap(&mut self, end: usize) -> Option<Range<usize>> {
        let gap = self.done..end.max(self.done);
        self.done = gap.end;
        let is_text = |c: char| c.is_alphabetic() || !(c.is_ascii() || c.is_whitespace());
        let text = &self.markdown[gap.clone()];
        // Digits are markup only where they number a list.
        let has_numbers = text.contains(char::is_numeric) && text.contains([']', '|']);
        (has_numbers || text.contains(is_text)).then_some(gap)
    }

    fn pass(&mut self, end: usize) {
        let Some(gap) = self.gap(end) else {
            return;
        };
        let text = &self.markdown[gap.clone()];
        let mut lines = text
            .lines()
            .filter(|line| line.contains(char::is_alphanumeric));
        if text.is_ascii() && lines.all(|line| self.definitions.contains(&without_spaces(line))) {
            self.pieces.extend([
                Piece::Shown(Event::Start(Tag::HtmlBlock)),
                Piece::Shown(Event::Text(text.trim().into())),
                Piece::Shown(Event::End(TagEnd::HtmlBlock)),
            ]);
        } else {
            let start = gap.end - text.trim_start().len();
            self.pieces.push(Piece::Hidden(start..gap.end));
        }
    }

    /// The start of a link has its address, so the rest is hidden only if it has a title.
    fn pass_link_end(&mut self, event: Event<'a>, end: usize) {
        let gap = self.gap(end);
        self.pieces.push(Piece::Shown(event));
        if self.has_title.pop() == Some(true)
            && let Some(gap) = gap
        {
            let text = &self.markdown[gap.clone()];
            let start = gap.start + text.find(char::is_whitespace).unwrap_or(0);
            let end = gap.end - usize::from(text.ends_with(')'));
            self.pieces.push(Piece::Hidden(start..end));
        }
    }

    fn pass_extra_cells(&mut self, end: usize) {
        if let Some(gap) = self.gap(end) {
            self.pieces.extend([
                Piece::Shown(Event::Start(Tag::TableCell)),
                Piece::Hidden(gap),
                Piece::Shown(Event::End(TagEnd::TableCell)),
            ]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hidden(markdown: &str) -> Vec<&str> {
        let text = |piece| match piece {
            Piece::Hidden(range) => Some(markdown[range].trim()),
            Piece::Shown(_) => None,
        };
        pieces(markdown).into_iter().filter_map(text).collect()
    }

    #[test]
    fn what_a_preview_leaves_out_is_hidden() {
        for (markdown, expected) in [
            ("a\n\n<!-- b\n\nc -->\n\nd", "<!-- b\n\nc -->"),
            ("a <!-- b --> c", "<!-- b -->"),
            ("<p hidden>b</p>", "<p hidden>b</p>"),
            ("a\n\n[//]: # (b)\n\nc", "[//]: # (b)"),
            ("[a]\n\n[a]: /x \"b\"", "[a]: /x \"b\""),
            ("[a]\n\n[a]: /x\n[a]: /b", "[a]: /x\n[a]: /b"),
            ("- a\n- [b]: c\n- d", "- [b]: c"),
            ("[a](x 'b')", "'b'"),
            ("<span hidden>*b*</span>\n\nc", "<span hidden>*b*</span>"),
            (
                "<div hidden>\n\nb\n\n</div>\n\nc",
                "<div hidden>\n\nb\n\n</div>",
            ),
            ("[1]: 2 \"3\"", "[1]: 2 \"3\""),
            ("|a|\n|-|\n|b|c|", "|c|"),
        ] {
            assert_eq!(hidden(markdown), [expected], "{markdown}");
        }
    }

    #[test]
    fn ordinary_markdown_hides_nothing() {
        let markdown = "# A\n\n1. [b](c.md) ![d](e.png) <https://f.example> [g][H]\n\n\
                        ```sh\n<!-- i -->\n```\n\n> `<!-- j -->` <b>k</b> &amp; \\*\n\n\
                        |l|m|\n|:-|-|\n|n|\n\n[h]: https://o.example\n";
        assert_eq!(hidden(markdown), [""; 0]);
    }
}
