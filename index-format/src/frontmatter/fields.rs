//! From the YAML tree to the fields that skillpkg reads, in each of their spellings.

use std::borrow::Cow;
use std::collections::HashSet;

use super::yaml::{self, Node};
use super::{Error, Frontmatter, Quirk};
use crate::{Dependencies, Range};

/// Keys under `metadata` that have held requirements as the OpenClaw project changed its name.
const NAMESPACES: [&str; 4] = ["openclaw", "clawdbot", "moltbot", "clawdis"];

pub(super) fn fill(into: &mut Frontmatter, top: &Node) -> Result<(), Error> {
    let metadata = expand(top, "metadata", &mut into.quirks)?;
    let text = |node: &Node| node.text().map(str::to_owned);
    into.keys = top.pairs().map(|(key, _)| key.to_owned()).collect();
    into.name = text(top.get("name"));
    into.description = text(top.get("description"));
    into.version = text(top.get("version"));
    into.metadata_version = text(metadata.get("version"));
    into.metadata = metadata
        .pairs()
        .filter_map(|(key, value)| Some((key.to_owned(), text(value)?)))
        .collect();
    into.values = top
        .pairs()
        .filter(|(key, _)| *key != "description")
        .filter_map(|(key, value)| Some((key.to_owned(), text(value)?)))
        .collect();
    into.license = text(top.get("license")).or_else(|| text(metadata.get("license")));
    extend(&mut into.tags, top.get("tags"));
    extend(&mut into.tags, metadata.get("tags"));
    extend(&mut into.allowed_tools, top.get("allowed-tools"));

    let mut sections = vec![Cow::Borrowed(&*metadata)];
    for namespace in NAMESPACES {
        sections.push(expand(&metadata, namespace, &mut into.quirks)?);
    }
    let mut skills = Vec::new();
    for section in &sections {
        let requires = section.get("requires");
        extend(&mut into.requires.env, requires.get("env"));
        extend(&mut into.requires.env, section.get("primaryEnv"));
        extend(&mut into.requires.bins, requires.get("bins"));
        extend(&mut into.requires.any_bins, requires.get("anyBins"));
        extend(&mut into.requires.os, section.get("os"));
        extend(&mut into.requires.os, requires.get("os"));
        extend(&mut skills, requires.get("skills"));
        if let Node::List(recipes) = section.get("install") {
            into.install_recipes
                .extend(recipes.iter().filter_map(recipe));
        }
    }
    let ours = expand(&metadata, "skillpkg", &mut into.quirks)?;
    into.dependencies = dependencies(&skills, ours.get("dependencies"));
    into.bundle = matches!(ours.get("bundle").text(), Some("true" | "True" | "TRUE"));
    Ok(())
}

/// The value of `key` in `map`, which may itself be a map that was written as JSON in a string.
fn expand<'a>(
    map: &'a Node,
    key: &'static str,
    quirks: &mut Vec<Quirk>,
) -> Result<Cow<'a, Node>, Error> {
    let node = map.get(key);
    let Some(json) = node.text().filter(|it| it.trim_start().starts_with('{')) else {
        return Ok(Cow::Borrowed(node));
    };
    yaml::check_nesting(json)?;
    let Ok(parsed) = yaml::parse(json) else {
        quirks.push(Quirk::BrokenJson { key });
        return Ok(Cow::Owned(Node::Null));
    };
    Ok(Cow::Owned(parsed))
}

fn dependencies(bare: &[String], ours: &Node) -> Result<Dependencies, Error> {
    // `requires.skills` is another tool's key, so an invalid name there is skipped, not refused.
    let bare = bare
        .iter()
        .filter_map(|name| Some((name.parse().ok()?, Range::any())));
    let mut found: Dependencies = bare.collect();
    if !matches!(ours, Node::Map(_) | Node::Null) {
        return Err(Error::Dependencies(
            "it must map names to ranges".to_owned(),
        ));
    }
    let invalid = |error: crate::InvalidValue| Error::Dependencies(error.to_string());
    for (name, range) in ours.pairs() {
        let range = if *range == Node::Null {
            "*"
        } else {
            range.text().unwrap_or_default()
        };
        found.insert(
            name.parse().map_err(invalid)?,
            range.trim().parse().map_err(invalid)?,
        );
    }
    Ok(found)
}

fn recipe(node: &Node) -> Option<String> {
    if let Some(text) = node.text() {
        return Some(text.to_owned());
    }
    let parts = node
        .pairs()
        .filter(|(key, _)| !matches!(*key, "id" | "label"));
    let parts: Vec<_> = parts
        .filter_map(|(key, value)| Some(format!("{key}: {}", value.text()?)))
        .collect();
    if parts.is_empty() {
        return None;
    }
    Some(parts.join(", "))
}

/// Adds the items of a list, or of one string, that `list` does not have yet.
fn extend(list: &mut Vec<String>, node: &Node) {
    let items = match node {
        Node::Text(text) => split(text),
        Node::List(items) => items
            .iter()
            .filter_map(|item| item.text().or(item.get("name").text()))
            .collect(),
        _ => return,
    };
    let mut seen: HashSet<String> = list.iter().cloned().collect();
    for item in items {
        let item = item.trim();
        if seen.insert(item.to_owned()) {
            list.push(item.to_owned());
        }
    }
}

/// Splits at commas, or at spaces if there is no comma. Neither counts inside parentheses.
fn split(text: &str) -> Vec<&str> {
    let at = |is_separator: fn(char) -> bool| {
        let mut depth = 0_usize;
        let parts = text.split(|c| {
            match c {
                '(' => depth += 1,
                ')' => depth = depth.saturating_sub(1),
                _ => {}
            }
            depth == 0 && is_separator(c)
        });
        parts.collect::<Vec<_>>()
    };
    let by_commas = at(|c| matches!(c, ',' | '，' | '、'));
    let mut parts = if by_commas.len() > 1 {
        by_commas
    } else {
        at(char::is_whitespace)
    };
    parts.retain(|part| !part.trim().is_empty());
    parts
}
