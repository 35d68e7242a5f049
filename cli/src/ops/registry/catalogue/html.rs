//! A skill's text as HTML that shows every character of it.

use std::fmt;

use askama::filters::{self, Escaper, HtmlSafe};

use crate::skill::invisible::{invisible_runs, spell_out};

/// Markup of our own. A template puts it into a page as it is.
#[derive(Default)]
pub(super) struct Html(pub String);

impl fmt::Display for Html {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl HtmlSafe for Html {}

fn push_escaped(html: &mut String, text: &str) {
    // Writing to a string cannot fail.
    filters::Html.write_escaped_str(html, text).ok();
}

/// Escapes it, and spells out the characters that could not be seen.
pub(super) fn text(text: &str) -> Html {
    let mut html = String::with_capacity(text.len());
    let mut done = 0;
    for run in invisible_runs(text) {
        push_escaped(&mut html, &text[done..run.start]);
        done = run.end;
        html += "<mark class=\"invisible\">";
        push_escaped(&mut html, &spell_out(&text[run]));
        html += "</mark>";
    }
    push_escaped(&mut html, &text[done..]);
    Html(html)
}

/// A whole file, in which each line has an address.
pub(super) fn numbered(file: &str) -> Html {
    let mut html = String::new();
    for (line, number) in file.split_terminator('\n').zip(1..) {
        html += &format!("<span id=\"L{number}\">{}\n</span>", text(line));
    }
    Html(html)
}

pub(super) fn size(bytes: u64) -> String {
    match bytes {
        ..1_000 => format!("{bytes} B"),
        1_000..1_000_000 => format!("{:.1} KB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

pub(super) fn is_web_address(text: &str) -> bool {
    ["https://", "http://"].iter().any(|scheme| {
        text.get(..scheme.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(scheme))
    })
}
