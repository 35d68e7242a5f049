//! Choosing versions, and installing, updating and removing them.

use crate::support::*;

#[test]
fn a_newcomer_gets_the_bundled_skill_with_no_configuration_and_no_git() {
    let user = User::new().with("PATH", "/nowhere");
    user.run("install weekly-report")
        .ok()
        .says(" + weekly-report 1.0.0")
        .says("skillpkg setup weekly-report");
    assert_eq!(user.read("skillpkg.toml"), "[skills]\nweekly-report = \"^1.0.0\"\n");
    assert!(user.read("skillpkg.lock").contains("registry = \"builtin\""));
    assert!(is_executable(user.path(".skillpkg/skills/weekly-report-1.0.0/scripts/report.py")));
    assert_eq!(user.read(".skillpkg/.gitignore"), "*\n");
}

#[test]
fn the_highest_release_that_is_no_pre_release_is_picked() {
    let user = User::with_registry();
    for version in ["2.0.0", "1.0.1", "3.0.0-rc.1", "1.2.0"] {
        user.skill("pdf", version).publish();
    }
    for (spec, folder, recorded) in [
        ("pdf", "pdf-2.0.0", "^2.0.0"),
        ("pdf@1", "pdf-1.2.0", "1"),
        ("pdf@v1.0.1", "pdf-1.0.1", "v1.0.1"),
        ("'pdf@>=1 <2'", "pdf-1.2.0", ">=1 <2"),
        ("pdf@3.0.0-rc.1", "pdf-3.0.0-rc.1", "3.0.0-rc.1"),
        ("pdf@latest", "pdf-2.0.0", "^2.0.0"),
    ] {
        user.run(&format!("install {spec}")).ok();
        assert_eq!(user.installed(), folder);
        assert!(user.read("skillpkg.toml").contains(&format!("pdf = \"{recorded}\"")));
    }
    user.run("install pdf@9")
        .exits(1)
        .says("this project requires 9")
        .says("there is 3.0.0-rc.1, 2.0.0");
}

#[test]
fn dependencies_come_and_go_with_the_skills_that_need_them() {
    let user = User::with_registry();
    user.skill("pdf", "1.4.0").publish();
    user.skill("pdf", "2.0.0").publish();
    user.skill("review", "1.0.0").needs("pdf: ^1.4").publish();
    user.skill("notes", "1.0.0").meta("openclaw: { requires: { skills: [pdf] } }").publish();
    user.run("install review notes").ok();
    assert_eq!(user.installed(), "notes-1.0.0 pdf-1.4.0 review-1.0.0");
    user.run("remove pdf").exits(1).says("`notes`, `review` needs it");
    user.run("remove review --offline").ok();
    assert_eq!(user.installed(), "notes-1.0.0 pdf-1.4.0");
    user.run("rm notes").ok().says(" - pdf 1.4.0");
    assert_eq!(user.installed(), "");
}

#[test]
fn a_conflict_is_told_as_the_requirements_that_clash() {
    let user = User::with_registry();
    user.skill("pdf", "1.4.0").publish();
    user.skill("pdf", "2.0.0").publish();
    user.skill("review", "1.3.0").needs("pdf: ^1.4").publish();
    user.run("install pdf").ok();
    let before = contents(&user.project);
    user.run("install review").exits(1).says(
        "no version of `pdf` satisfies every requirement\n  this project requires ^2.0.0\n  `review` 1.3.0 requires ^1.4",
    );
    assert_eq!(contents(&user.project), before);
}

#[test]
fn update_moves_what_is_named_within_its_range_and_latest_raises_the_range() {
    let user = User::with_registry();
    for name in ["a", "b"] {
        user.skill(name, "1.0.0").publish();
    }
    user.run("install a b").ok();
    for (name, version) in [("a", "1.1.0"), ("a", "2.0.0"), ("b", "1.1.0")] {
        user.skill(name, version).publish();
    }
    let behind = &user.json("outdated")["skills"][0];
    assert_eq!(
        [&behind["locked"], &behind["allowed"], &behind["newest"]],
        ["1.0.0", "1.1.0", "2.0.0"]
    );
    user.run("update a --dry-run").ok().says("Would update 1 skill");
    assert_eq!(user.installed(), "a-1.0.0 b-1.0.0");
    user.run("update a").ok().says(" ~ a 1.0.0 -> 1.1.0");
    assert_eq!(user.installed(), "a-1.1.0 b-1.0.0");
    user.run("update --latest").ok();
    assert_eq!(user.installed(), "a-2.0.0 b-1.1.0");
    assert!(user.read("skillpkg.toml").ends_with("a = \"^2.0.0\"\nb = \"^1.0.0\"\n"));
    user.run("outdated").ok().says("up to date");
}

#[test]
fn a_name_comes_from_the_first_registry_and_update_never_changes_it() {
    let user = User::with_registry();
    user.run("registry init ../other.git").ok();
    user.run("registry add other ../other.git").ok();
    user.skill("both", "1.0.0").publish();
    user.skill("both", "1.5.0").publish_with("--registry other").ok();
    user.skill("late", "1.0.0").publish_with("--registry other").ok();
    user.run("install both late").ok();
    user.skill("late", "1.9.0").publish();
    user.run("update").ok();
    assert_eq!(user.installed(), "both-1.0.0 late-1.0.0");
    user.run("install both --registry other").ok();
    assert!(
        user.read("skillpkg.toml")
            .contains("both = { version = \"^1.5.0\", registry = \"other\" }")
    );
    user.run("registry remove other").exits(1).says("still serves both, late");
}

#[test]
fn an_unreachable_registry_is_an_error_and_never_a_reason_to_try_the_next() {
    let user = User::with_registry();
    user.delete("../team.git");
    user.run("install weekly-report").exits(1).says("registry `team`");
    assert!(!user.has("skillpkg.lock") && !user.has(".skillpkg/skills"));
}

#[test]
fn a_registry_of_the_users_that_serves_is_written_into_the_project() {
    let user = User::new();
    user.run("registry init ../team.git").ok();
    user.run("registry add -g team ../team.git").ok();
    user.skill("pdf", "1.0.0").publish();
    user.write("skillpkg.toml", "[[registry]]\nname = \"team\"\nurl = \"../unrelated.git\"\n");
    user.run("registry init ../unrelated.git").ok();
    user.run("install pdf").ok();
    assert!(user.read("skillpkg.lock").contains("registry = \"team-2\""));
    user.teammate().run("install --locked").ok();
}

#[test]
fn the_users_scope_has_its_own_files_and_is_the_scope_of_the_home_folder() {
    let user = User::new();
    user.run("install -g skillpkg").ok();
    assert_eq!(user.ls("~/.config/skillpkg"), "skillpkg.lock skillpkg.toml");
    assert_eq!(
        (user.ls("~/.local/share/skillpkg/skills").as_str(), user.ls(".").as_str()),
        ("skillpkg-1.0.0", "")
    );
    user.in_project("home").run("remove skillpkg").ok().says("user scope");
    assert_eq!(user.ls("~/.local/share/skillpkg/skills"), "");
}

#[test]
fn the_manifest_is_found_above_but_not_past_the_top_of_a_checkout() {
    let user = User::new();
    user.run("install skillpkg").ok();
    user.in_project("project/a/b")
        .run("which skillpkg")
        .ok()
        .prints("project/.skillpkg/skills/skillpkg-1.0.0");
    user.write("inner/.git/HEAD", "");
    user.in_project("project/inner").run("install skillpkg").ok();
    assert!(user.has("inner/skillpkg.toml"));
}

#[test]
fn edits_to_the_manifest_keep_its_comments_line_ends_and_byte_order_mark() {
    let user = User::new();
    user.write("skillpkg.toml", "\u{feff}# ours\r\n[skills]\r\n# first\r\nskillpkg = \"1\" # pinned\r\nweekly-report = \"*\"\r\n");
    user.run("install skillpkg@^1 markdown-links").ok();
    assert!(
        user.read("skillpkg.toml")
            .starts_with("\u{feff}# ours\r\n[skills]\r\n# first\r\nskillpkg = \"^1\" # pinned\r\n")
    );
    user.run("remove skillpkg").ok();
    assert!(user.read("skillpkg.toml").contains("# first\r\nweekly-report"));
}

#[test]
fn a_broken_manifest_is_named_with_its_line() {
    let user = User::new();
    for (text, reason) in [
        ("[skills]\npdf = \n", ":2:"),
        ("[skills]\n\npdf = \"one\"\n", ":3: `one` is not a valid version range"),
        ("[skills]\npdf = { verison = \"1\" }\n", "no key `verison`"),
        ("[[registry]]\nname = \"a\"\nurl = \"x\"\nsigner = []\n", "unknown field `signer`"),
        ("[[registry]]\nname = \"builtin\"\nurl = \"x\"\n", "cannot be named"),
        ("agents = [\"claude\"]\n", "did you mean `claude-code`"),
    ] {
        user.write("skillpkg.toml", text);
        user.run("install skillpkg").exits(1).says(reason);
        assert_eq!((user.read("skillpkg.toml").as_str(), user.has("skillpkg.lock")), (text, false));
    }
}

#[test]
fn mistakes_get_suggestions_codes_and_never_exit_0() {
    let user = User::with_registry();
    user.skill("pdf", "1.0.0").publish();
    user.run("install weekly-reprot").exits(1).says("did you mean `weekly-report`");
    user.run("install pfd").exits(1).says("did you mean `pdf`");
    user.in_project("empty").run("install").exits(1).says("nothing to install");
    assert_eq!(user.run("install nothing --json").exits(1).json()["error"]["code"], "not-found");
    assert_eq!(user.run("install --nonsense --json").exits(2).json()["error"]["code"], "usage");
    assert_eq!(user.run("install pdf -q").ok().stderr, "");
}

#[test]
fn colour_is_for_terminals_and_a_skills_control_characters_are_for_nobody() {
    let user = User::with_registry();
    user.skill("x", "")
        .file("SKILL.md", "---\nname: x\ndescription: \"a\\e[2Jb\\u009b\"\nversion: 1\n---\n")
        .publish();
    user.run("install x").ok().never("\x1b");
    user.run("info x").ok().prints("a[2Jb").never("\x1b").never("\u{9b}");
    assert_eq!(
        user.run("info x --json").ok().never("\u{9b}").json()["description"],
        "a\x1b[2Jb\u{9b}"
    );
    user.with("CLICOLOR_FORCE", "1").run("list").ok().prints("\x1b[1m").never("\x1b[2J");
    user.with("CLICOLOR_FORCE", "1").with("NO_COLOR", "1").run("list").ok().never("\x1b");
}

#[test]
fn search_ranks_names_first_and_copes_with_a_typo_and_chinese() {
    let user = User::with_registry();
    let entry = |name, about| format!("---\nname: {name}\nversion: 1\ndescription: {about}\n---\n");
    user.skill("slides", "")
        .file("SKILL.md", entry("slides", "Makes a deck from a spreadsheet"))
        .publish();
    user.skill("charts", "1.0.0").meta("tags: spreadsheet").publish();
    user.skill("zhou", "").file("SKILL.md", entry("zhou", "根据提交记录生成每周的周报")).publish();
    let found = |words: &str| {
        let hits = user.json(&format!("search {words} --registry team"));
        hits["skills"]
            .as_array()
            .unwrap()
            .iter()
            .map(|hit| hit["name"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(found("spreadsheet"), "charts slides");
    user.skill("spreadsheet", "1.0.0").publish();
    assert_eq!(found("Spreadsheet"), "spreadsheet charts slides");
    assert_eq!(found("spraedsheet"), "spreadsheet charts slides");
    assert_eq!(
        [found("周报"), found("生成周报"), found("deck spreadsheet"), found("zzzz")],
        ["zhou", "zhou", "slides", ""]
    );
}
