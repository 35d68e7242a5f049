//! The docs say what the program does. `UPDATE_DOCS=1` rewrites the parts that are made from it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::PathBuf;

use regex::Regex;

use crate::support::*;

const MARK: &str = "<!-- The rest of this page is made from the program, by the tests. -->\n";

fn keep_in_step(page: &str, generated: &str) {
    let path = checkout().join(page);
    let old = std::fs::read_to_string(&path).unwrap();
    let new = format!("{}{MARK}{generated}", old.split(MARK).next().unwrap());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        write(path, new);
    } else {
        assert!(
            old == new,
            "{page} is out of date: run `UPDATE_DOCS=1 cargo test --workspace docs`"
        );
    }
}

fn describe(user: &User, command: &str, page: &mut String) {
    let help = user.run(&format!("{command} --help")).ok().stdout.clone();
    let mut sections = Vec::new();
    for section in help.trim().split("\n\n") {
        match section.strip_prefix("Global options:") {
            Some(options) if !command.is_empty() => {
                let flags = options.split_whitespace().filter(|it| it.starts_with("--"));
                let flags = Vec::from_iter(flags).join(" ");
                sections.push(format!("Global options: {flags}"));
            }
            _ => sections.push(section.to_owned()),
        }
    }
    let text = sections.join("\n\n");
    let lines: Vec<&str> = text.lines().map(str::trim_end).collect();
    for line in help.lines() {
        assert!(line.chars().count() <= 80, "too wide: {line}");
    }
    write!(
        page,
        "\n## skillpkg{command}\n\n```text\n{}\n```\n",
        lines.join("\n")
    )
    .unwrap();
    for name in subcommands(&help) {
        describe(user, &format!("{command} {name}"), page);
    }
}

/// The commands that a page of help lists.
fn subcommands(help: &str) -> Vec<String> {
    let others = [
        "Usage",
        "Arguments",
        "Options",
        "Global",
        "With",
        "Examples",
        " ",
    ];
    let sections = help.split("\n\n").skip(1);
    let lists = sections.filter(|it| !others.iter().any(|start| it.starts_with(start)));
    let names = lists
        .flat_map(str::lines)
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names = names.filter(|name| !["", "help"].contains(name));
    names.map(str::to_owned).collect()
}

#[test]
fn the_command_reference_is_the_help() {
    let mut page = String::new();
    describe(&User::new(), "", &mut page);
    keep_in_step("docs/reference/commands.md", &page);
}

#[test]
fn the_agent_table_is_the_data() {
    let mut page = "\n| agent | project root | user root | reads, highest first | layout | identity | two of a name | checked |\n".to_owned();
    page += "|---|---|---|---|---|---|---|---|\n";
    let cell = |value: &serde_json::Value| {
        value
            .as_str()
            .map_or("none".to_owned(), |text| format!("`{text}`"))
    };
    for agent in User::new().json("agents")["agents"].as_array().unwrap() {
        let [id, project, user] = ["id", "project", "user"].map(|key| cell(&agent[key]));
        let [layout, identity, rule] =
            ["layout", "identity", "duplicates"].map(|key| agent[key].as_str().unwrap());
        let roots: Vec<String> = agent["roots"]
            .as_array()
            .unwrap()
            .iter()
            .map(cell)
            .collect();
        let identity = if rule == "unknown" { rule } else { identity };
        let checked = if agent["checked"] == true {
            "yes"
        } else {
            "no"
        };
        writeln!(
            page,
            "| {id} | {project} | {user} | {} | {layout} | {identity} | {rule} | {checked} |",
            roots.join(", ")
        )
        .unwrap();
    }
    keep_in_step("docs/reference/agents.md", &page);
}

/// Each page, and its text without code blocks.
fn pages() -> BTreeMap<PathBuf, String> {
    let docs = checkout().join("docs");
    let names = contents(&docs).into_keys().filter(|it| it.ends_with(".md"));
    let code = Regex::new(r"(?ms)^```.*?^```").unwrap();
    let mut pages = BTreeMap::new();
    for path in names
        .map(|it| docs.join(it))
        .chain([checkout().join("README.md")])
    {
        let text = std::fs::read_to_string(&path).unwrap();
        pages.insert(path, code.replace_all(&text, "").into_owned());
    }
    pages
}

/// Whether a page has a heading that GitHub gives this anchor.
fn has_anchor(page: &str, anchor: &str) -> bool {
    let headings = page.lines().filter(|line| line.starts_with('#'));
    headings.into_iter().any(|line| {
        let title = line.trim_start_matches('#').trim().to_lowercase();
        let dropped = |c: char| !c.is_alphanumeric() && !" -_".contains(c);
        title.replace(dropped, "").replace(' ', "-") == anchor
    })
}

#[test]
fn each_link_of_the_docs_leads_to_a_heading_and_the_readme_lists_each_page() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    let pages = pages();
    let mut broken = Vec::new();
    for (path, text) in &pages {
        for found in link.captures_iter(text) {
            let target = match &found[1] {
                "" => path.clone(),
                other => path.parent().unwrap().join(other),
            };
            let leads_there = match found.get(2) {
                Some(anchor) => std::fs::read_to_string(target)
                    .is_ok_and(|page| has_anchor(&page, anchor.as_str())),
                None => target.exists(),
            };
            if !leads_there {
                broken.push(format!("{}: {}", path.display(), &found[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
    let readme = &pages[&checkout().join("README.md")];
    for page in contents(checkout().join("docs")).keys() {
        assert!(readme.contains(&format!("(docs/{page})")), "{page}");
    }
}

#[test]
fn the_docs_name_the_json_of_each_command_and_each_field_of_the_snapshots() {
    let page = std::fs::read_to_string(checkout().join("docs/reference/json.md")).unwrap();
    let formats = std::fs::read_to_string(checkout().join("docs/reference/formats.md")).unwrap();
    for command in subcommands(&User::new().run("--help").ok().stdout) {
        assert!(page.contains(&format!("`{command}`")), "{command}");
    }
    let field = Regex::new(r#"(?m)^ +"([a-z_0-9]+)": "#).unwrap();
    let mut missing = BTreeSet::new();
    for snapshot in contents(checkout().join("tests/snapshots")).into_values() {
        for found in field.captures_iter(&String::from_utf8(snapshot).unwrap()) {
            let (quoted, code) = (format!("\"{}\":", &found[1]), format!("`{}`", &found[1]));
            if !page.contains(&quoted) && !page.contains(&code) && !formats.contains(&code) {
                missing.insert(found[1].to_owned());
            }
        }
    }
    assert_eq!(missing, BTreeSet::new());
}

/// Some of them run only on Linux.
#[cfg(target_os = "linux")]
#[test]
fn each_security_promise_names_tests_that_exist() {
    let page = std::fs::read_to_string(checkout().join("docs/reference/security.md")).unwrap();
    let rows = |heading: &str| {
        let section = page.split("\n## ").find(|it| it.starts_with(heading));
        let lines = section.unwrap().lines().skip_while(|it| *it != "|---|---|");
        let cells = lines.filter_map(|line| line.strip_prefix("| ")?.split_once(" | "));
        cells.collect::<Vec<_>>()
    };
    let suite = std::process::Command::new(std::env::current_exe().unwrap())
        .arg("--list")
        .output();
    let suite = String::from_utf8(suite.unwrap().stdout).unwrap();
    let (promises, tests) = (rows("What is promised"), rows("The tests"));
    assert!(!promises.is_empty());
    for (promise, _) in promises {
        assert!(tests.iter().any(|row| row.0 == promise), "{promise}");
    }
    for (_, names) in tests {
        for name in names.split('`').skip(1).step_by(2) {
            assert!(suite.contains(&format!("{name}: test")), "{name}");
        }
    }
}
