//! Repairs frontmatter that is not valid YAML.
//!
//! Each top-level key is parsed on its own, so one bad value costs at most that value. A bad
//! value is nearly always prose with an unquoted `: ` in it, and is then taken as text.

use super::Quirk;
use super::yaml::{self, Node};

/// A top-level key with the lines that belong to it.
struct Entry<'a> {
    /// The number, in the file, of its first line.
    line: usize,
    lines: Vec<&'a str>,
}

/// What was made of an entry that is not valid YAML.
struct Repaired {
    /// Which of the entry's lines had to be guessed at, from 0.
    offset: usize,
    pairs: Vec<(Node, Node)>,
}

/// `first_line` is the number, in the file, of the first line of `head`.
pub(super) fn repair(head: &str, first_line: usize, quirks: &mut Vec<Quirk>) -> Node {
    let mut pairs = Vec::new();
    for Entry { line, lines } in split_entries(head, first_line, quirks) {
        if let Some(found) = parse_pairs(&(lines.join("\n") + "\n")) {
            pairs.extend(found);
        } else if let Some(repaired) = repair_entry(&lines) {
            let line = line + repaired.offset;
            quirks.push(Quirk::Repaired { line });
            pairs.extend(repaired.pairs);
        } else {
            quirks.push(Quirk::Skipped { line });
        }
    }
    Node::Map(pairs)
}

fn split_entries<'a>(head: &'a str, first_line: usize, quirks: &mut Vec<Quirk>) -> Vec<Entry<'a>> {
    let mut entries: Vec<Entry> = Vec::new();
    for (index, text) in head.lines().enumerate() {
        let line = first_line + index;
        if key_of(text).is_some() {
            let lines = vec![text];
            entries.push(Entry { line, lines });
        } else if let Some(entry) = entries.last_mut() {
            entry.lines.push(text);
        } else if !text.trim().is_empty() && !text.starts_with('#') {
            quirks.push(Quirk::Skipped { line });
        }
    }
    entries
}

fn parse_pairs(text: &str) -> Option<Vec<(Node, Node)>> {
    match yaml::parse(text) {
        Ok(Node::Map(pairs)) => Some(pairs),
        _ => None,
    }
}

/// Splits `key: value` at the start of a line.
fn key_of(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    let is_word = key.starts_with(char::is_alphanumeric)
        && key
            .chars()
            .all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '.'));
    if !is_word || value.starts_with("//") {
        return None;
    }
    Some((key, value.trim()))
}

fn repair_entry(lines: &[&str]) -> Option<Repaired> {
    let (key, value) = key_of(lines[0])?;
    if value.is_empty() && key != "description" {
        let quoted: Vec<String> = lines.iter().map(|line| quote_nested(line)).collect();
        let offset = lines
            .iter()
            .zip(&quoted)
            .position(|(before, after)| before != after)?;
        let pairs = parse_pairs(&quoted.join("\n"))?;
        return Some(Repaired { offset, pairs });
    }
    if key == "metadata" {
        // As text it would be no use, and calling that a repair would hide the loss.
        return None;
    }
    let is_block_mark = matches!(value.trim_end_matches(['-', '+']), "|" | ">");
    let first = if is_block_mark { "" } else { value };
    let parts = std::iter::once(first).chain(lines[1..].iter().map(|line| line.trim()));
    let text = parts
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(" ");
    let key = Node::Text(key.to_owned());
    let value = Node::Text(unquote(&text).to_owned());
    Some(Repaired {
        offset: 0,
        pairs: vec![(key, value)],
    })
}

/// Fixes one line of a nested block: tabs become spaces, and a value that fails alone is quoted.
fn quote_nested(line: &str) -> String {
    let rest = line.trim_start_matches([' ', '\t', '-']);
    let indent = line[..line.len() - rest.len()].replace('\t', "  ");
    match key_of(rest) {
        Some((key, value)) if !matches!(value, "[" | "{") && yaml::parse(rest).is_err() => {
            format!("{indent}{key}: {}", serde_json::Value::from(unquote(value)))
        }
        _ => format!("{indent}{rest}"),
    }
}

fn unquote(text: &str) -> &str {
    let within = |mark| text.strip_prefix(mark)?.strip_suffix(mark);
    within('"').or_else(|| within('\'')).unwrap_or(text)
}
