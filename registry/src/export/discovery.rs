//! Well-known discovery: the list from which other installers take a site's skills.

use skillpkg_index_format::{Release, layout};

pub(super) const FILE: &str = ".well-known/agent-skills/index.json";
const SCHEMA: &str = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";

pub(super) fn list<'a>(releases: impl Iterator<Item = &'a Release>) -> String {
    let skills: Vec<_> = releases.map(entry).collect();
    serde_json::json!({ "$schema": SCHEMA, "skills": skills }).to_string()
}

fn entry(release: &Release) -> serde_json::Value {
    serde_json::json!({
        "name": release.name.folded(),
        "type": "archive",
        "description": description(release),
        "url": format!("../../{}", layout::archive_path(&release.sha256)),
        "digest": format!("sha256:{}", release.sha256),
    })
}

/// Other installers skip a skill whose description is empty or over 1,024 UTF-16 units.
fn description(release: &Release) -> &str {
    if release.description.is_empty() {
        return release.name.as_str();
    }
    let mut units = 0;
    for (at, character) in release.description.char_indices() {
        units += character.len_utf16();
        if units > 1024 {
            return &release.description[..at];
        }
    }
    &release.description
}
