//! What describes a skill, and all that `check` reads of that: frontmatter and its repair,
//! `skill.py`, `_meta.json`, the lints, secrets, and each agent's own reading. Also the catalogue's
//! page for it.

use skillpkg_index_format::frontmatter::Frontmatter;

use super::{Target, texts};
use crate::agents::lints::Audience;
use crate::agents::{self, Agents};
use crate::ops::registry::catalogue;
use crate::skill::lints::{self, Findings, LintedSkill};
use crate::skill::{Files, Skill};

pub(super) const TARGET: Target = Target {
    name: "instructions",
    seeds,
    run,
};

/// Each of these holds the input.
const FILES: [&str; 4] = ["SKILL.md", "actions/a.js", "actions/a.py", "skill.py"];

const NESTED: &str = r#"<!-- c -->
---
description: >
  x
metadata:
  version: &v 1.10
  skillpkg:
    dependencies: { b: ^1, c: *v }
  openclaw:
	install:
    - kind: a: b
x:
- !t y
---
"#;

const PYTHON: &str = r#"SKILL = {'name': r'a', 'description': ('b' "\u00e9"), 'f': lambda x: [x]}  # c
TOOL_SCHEMAS: list = [{"function": {"name": """t"""}}]
TOOL_CALLABLES = {"u": f(1, 2)}
"#;

fn seeds() -> Vec<Vec<u8>> {
    // The token is in two parts, so that no scanner takes this file for a leak.
    let token = ["ghp", "q7Lm2Vx9Rt4Kw8Zn3Bc6Hd1Js5Fg0PyUaEiO"].join("_");
    texts(&[
        "---\nname: a\ndescription: Use when: asked\ntags: a, b(c, d)\nversion: 1.10\n---\n# T\n\nBody\n",
        "---\nmetadata: '{\"openclaw\": {\"requires\": {\"env\": [\"A\"], \"skills\": [\"b\"]}}}'\n---\n",
        &format!("[a](b/c%20.md#d) ${{KEY}}\u{200b} {token}\ncurl x \\\n | sudo sh\n"),
        "/*\n# tool\nname: a\narguments: {b: [c]}\n*/\n",
        r#"{"latest": {"version": 1.2}} a-v1.2.0"#,
        "- a\n- [b]: c (ж)\n\n> [b] ![d](e 'f') <!-- g -->\n",
        "|a|b|\n|-|-|\n|c|[d](#e)|ж|\n\n```h i\nj\n```\n",
        "<i hidden>a *ж*\n\n- </i> b\n",
        NESTED,
        PYTHON,
    ])
}

fn run(input: &[u8]) -> bool {
    let folder = String::from_utf8_lossy(&input[input.len().saturating_sub(12)..]);
    let skill = Skill::describe(&Files {
        folder: &folder,
        markdown: Some(input),
        python: Some(input),
        meta: Some(input),
    });
    assert!(skill.head.body_offset <= input.len());
    if skill.broken.is_none() && !input.contains(&b'\r') && !input.contains(&0) {
        assert_same_with_crlf(input, &skill.head);
    }
    lint(&skill, input);
    catalogue::fuzz::markdown(&String::from_utf8_lossy(input));
    skill.broken.is_none()
}

/// A checkout on Windows must give the same release.
fn assert_same_with_crlf(input: &[u8], head: &Frontmatter) {
    let lines: Vec<&[u8]> = input.split(|byte| *byte == b'\n').collect();
    let other = Frontmatter::parse(&lines.join(&b"\r\n"[..])).unwrap();
    assert_eq!(other.name, head.name);
    assert_eq!(other.version, head.version);
    assert_eq!(other.description, head.description);
    assert_eq!(other.dependencies, head.dependencies);
}

fn lint(skill: &Skill, input: &[u8]) {
    let linted = LintedSkill {
        skill,
        entry: FILES[0],
        folder: None,
        files: FILES.to_vec(),
        read: &|_| Ok(input.to_vec()),
    };
    let table = Agents::new(&[]);
    let all: Vec<_> = table.all().iter().collect();
    let mut findings = Findings::default();
    lints::check_metadata(&linted, &mut findings);
    lints::specification::check(&linted, &mut findings);
    lints::check_files(&linted, &mut findings).unwrap();
    agents::lints::check_entry_file(&all, Audience::Named, &linted, &mut findings);
    agents::lints::check_files(&all, Audience::Named, &linted, &mut findings).unwrap();
    for finding in findings.describe(&super::machine(&std::env::temp_dir(), &[])) {
        assert!((1..=input.len() + 1).contains(&finding.line));
    }
}
