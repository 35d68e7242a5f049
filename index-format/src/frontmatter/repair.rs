//! Rescues frontmatter that is not valid YAML.
//!
//! Each top-level key is parsed on its own, so one bad value costs at most that value. A bad
//! value is nearly always prose with an unquoted `: ` in it, and is then taken as text.

use super::Quirk;
use super::yaml::{self, Node};

/// `first_line` is the number, in the file, of the first line of `head`.
pub(super) fn repair(head: &str, first_line: usize, quirks: &mut Vec<Quirk>) -> Node {
    let mut entries: Vec<(usize, Vec<&str>)> = Vec::new();
    for (index, line) in head.lines().enumerate() {
        match entries.last_mut() {
            _ if key_of(line).is_some() => entries.push((first_line + index, vec![line])),
            Some((_, lines)) => lines.push(line),
            None if line.trim().is_empty() || line.starts_with('#') => {}
            None => quirks.push(Quirk::Skipped {
                line: first_line + index,
            }),
        }
    }
    let mut pairs = Vec::new();
    for (line, lines) in entries {
        if let Some(found) = parse_pairs(&(lines.join("\n") + "\n")) {
            pairs.extend(found);
        } else if let Some((offset, found)) = rescue(&lines) {
            quirks.push(Quirk::Repaired {
                line: line + offset,
            });
            pairs.extend(found);
        } else {
            quirks.push(Quirk::Skipped { line });
        }
    }
    Node::Map(pairs)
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
    (is_word && !value.starts_with("//")).then(|| (key, value.trim()))
}

/// The entry's pairs, and which of its lines had to be guessed at.
fn rescue(lines: &[&str]) -> Option<(usize, Vec<(Node, Node)>)> {
    let (key, value) = key_of(lines[0])?;
    if value.is_empty() && key != "description" {
        let quoted: Vec<String> = lines.iter().map(|line| quote_nested(line)).collect();
        let offset = lines
            .iter()
            .zip(&quoted)
            .position(|(before, after)| before != after)?;
        return Some((offset, parse_pairs(&quoted.join("\n"))?));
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
    Some((
        0,
        vec![(
            Node::Text(key.to_owned()),
            Node::Text(unquote(&text).to_owned()),
        )],
    ))
}

/// Mends one line of a nested block: tabs become spaces, and a value that fails alone is quoted.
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
