//! What a person sees: help, and reports in a project with many skills and several agents.

use crate::support::*;

const DESCRIPTION: &str = "Does one of many jobs, and takes far more words to say so than fit \
    into the rest of a line, as the descriptions of most real skills do.";

/// A project with 30 skills, for three agents.
fn large_project() -> User {
    let user = User::with_registry();
    let mut names = Vec::new();
    for number in 0..30 {
        let name = format!("skill-{number}{}", "-long".repeat(number % 7));
        let entry = format!("---\nname: {name}\ndescription: {DESCRIPTION}\n---\n");
        user.write(&format!("../skills/{name}/SKILL.md"), entry);
        names.push(name);
    }
    user.run("publish ../skills --version 1.0.0").ok();
    let names = names.join(" ");
    user.run(&format!("install {names} -a claude-code,codex,gemini-cli"))
        .ok();
    user
}

#[test]
fn a_healthy_list_is_one_line_for_each_skill_and_verbose_has_the_rest() {
    let user = large_project();
    let list = user.run("list").ok();
    assert_eq!(list.stdout.lines().count(), 1 + 30);
    list.says("Identical copies are in .agents/skills");
    user.run("list -v")
        .ok()
        .prints("(missing)")
        .prints("shadows .agents/skills/skill-0 (1.0.0, identical)");

    user.append(".agents/skills/skill-0/SKILL.md", "Mine.");
    user.run("list")
        .ok()
        .prints("shadows .agents/skills/skill-0 (1.0.0, differs)");
}

#[cfg(unix)]
#[test]
fn reports_fit_into_80_columns_and_are_not_broken_in_a_pipe() {
    let user = large_project();
    user.run(&format!("yank skill-0@1.0.0 --reason '{DESCRIPTION}'"))
        .ok();
    let escape = regex::Regex::new(r"\x1b\[[0-9;]*[a-zA-Z]").unwrap();
    let narrow = user.with("COLUMNS", "80");
    for line in [
        "list",
        "list -a codex",
        "list -a claude-code -v",
        "search jobs",
        "info skill-0",
        "install ../skills --list",
        "install",
        "outdated",
        "doctor",
        "audit",
        "agents",
        "registry list",
        "check ../skills",
    ] {
        let screen = narrow.at_terminal(line, "").ok().stdout.clone();
        let screen = escape.replace_all(&screen, "");
        assert!(!screen.is_empty());
        for shown in screen.split(['\r', '\n']) {
            assert!(shown.chars().count() <= 80, "`{line}` shows: {shown}");
        }
    }
    user.run("outdated").ok().prints(DESCRIPTION.split_at(60).0);
    user.run("install").ok().says(DESCRIPTION);
}

#[test]
fn help_groups_the_commands_and_lists_only_the_flags_that_each_heeds() {
    let user = User::new();
    user.run("--help")
        .ok()
        .prints("Make scripts run:\n  setup ");
    user.run("install --help")
        .ok()
        .prints("--offline")
        .prints("Aliases: add, i");
    for line in ["new --help", "help new", "registry help init"] {
        user.run(line).ok().prints("--json").never("--root");
    }
    // A script may pass the same flags to every command.
    user.run("new notes --root x --offline -y").ok();
}
