//! A cloned project cannot make any command write, delete or run anything outside it.

#![cfg_attr(
    windows,
    expect(dead_code, reason = "most outcomes are those of links")
)]

use crate::support::*;

const COMMANDS: [&str; 8] = [
    "install",
    "install skillpkg --force",
    "install weekly-report -a claude-code,lemonclaw --force",
    "update --force",
    "setup weekly-report --offline",
    "remove skillpkg",
    "registry add x ./x",
    "install --force",
];

/// How each of `COMMANDS` ends: `OK`, or its error code.
type Outcomes = [&'static str; 8];

const OK: &str = "ok";
const OUTSIDE: &str = "outside-project";
/// `setup` is offline, so it fails even where nothing else is wrong.
const NO_PACKAGES: &str = "setup-failed";
/// `setup` names a skill that could not be installed.
const NO_SKILL: &str = "not-found";
/// The last `install` has nothing locked, so it asks the registry `x`, which does not exist.
const NO_REGISTRY: &str = "bad-registry";

const UNHINDERED: Outcomes = [OK, OK, OK, OK, NO_PACKAGES, OK, OK, OK];
const ALL_REFUSED: Outcomes = [
    OUTSIDE, OUTSIDE, OUTSIDE, OUTSIDE, NO_SKILL, OUTSIDE, OUTSIDE, OUTSIDE,
];
const STAGING_REFUSED: Outcomes = [
    OUTSIDE, OUTSIDE, OUTSIDE, OUTSIDE, NO_SKILL, OUTSIDE, OK, OUTSIDE,
];
const STATE_REFUSED: Outcomes = [
    OUTSIDE,
    OUTSIDE,
    OUTSIDE,
    OUTSIDE,
    NO_SKILL,
    OUTSIDE,
    OK,
    NO_REGISTRY,
];
const OWN_ROOT_REFUSED: Outcomes = [OUTSIDE, OUTSIDE, OK, OK, NO_PACKAGES, OK, OK, OK];
const AGENT_REFUSED: Outcomes = [OK, OK, OUTSIDE, OK, NO_SKILL, OK, OK, OK];
const SETUP_REFUSED: Outcomes = [OK, OK, OK, OK, OUTSIDE, OK, OK, OK];
const NEEDS_FORCE: Outcomes = ["occupied", OK, OK, OK, NO_PACKAGES, OK, OK, OK];

/// Runs every command in a project that `rig` has prepared against the folder `../victim`.
fn harmless(expected: Outcomes, rig: impl Fn(&User)) {
    let (user, _server) = User::with_tools(&["uv"]);
    let user = user.in_project("cloned");
    user.in_project("victim")
        .run("install skillpkg --root skills")
        .ok();
    for file in [
        "lock",
        "state.json",
        "staging/x",
        "envs/other/x",
        "weekly-report/x",
        "venvs/weekly-report/x",
    ] {
        user.write(&format!("../victim/{file}"), "mine");
    }
    user.write("skillpkg.toml", "[skills]\nskillpkg = \"1\"\n");
    rig(&user);
    let before = contents(user.outside("victim"));
    let mut outcomes = Vec::new();
    for line in COMMANDS {
        let run = user.run(&format!("{line} --json"));
        let document: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
        let outcome = document["error"]["code"].as_str().unwrap_or(OK);
        run.exits(if outcome == OK { 0 } else { 1 });
        outcomes.push(outcome.to_owned());
        assert_eq!(contents(user.outside("victim")), before, "{line}");
    }
    assert_eq!(outcomes, expected);
}

#[cfg(unix)]
#[test]
fn not_by_a_link_in_place_of_anything_that_skillpkg_writes() {
    for (link, target, expected) in [
        (".skillpkg", "", ALL_REFUSED),
        (".skillpkg/skills", "skills", OWN_ROOT_REFUSED),
        (".skillpkg/staging", "staging", STAGING_REFUSED),
        (".skillpkg/envs", "envs", SETUP_REFUSED),
        (".skillpkg/envs/weekly-report", "weekly-report", UNHINDERED),
        (".skillpkg/envs/weekly-report/setup.log", "lock", UNHINDERED),
        (".skillpkg/lock", "absent", ALL_REFUSED),
        (".skillpkg/.gitignore", "absent", UNHINDERED),
        (".skillpkg/state.json", "state.json", STATE_REFUSED),
        (
            ".skillpkg/skills/skillpkg-1.1.0",
            "skills/skillpkg-1.1.0",
            NEEDS_FORCE,
        ),
        (".claude", "", AGENT_REFUSED),
        (".claude/skills", "absent", AGENT_REFUSED),
        (".lemonclaw/venvs", "venvs", UNHINDERED),
        ("skillpkg.lock", "skillpkg.lock", ALL_REFUSED),
        ("skillpkg.lock", "absent", ALL_REFUSED),
    ] {
        println!("{link} links to victim/{target}");
        harmless(expected, |user| {
            user.link(link, user.outside("victim").join(target))
        });
    }
    harmless(ALL_REFUSED, |user| {
        user.delete("skillpkg.toml");
        user.link("skillpkg.toml", "../victim/skillpkg.toml");
    });
}

#[test]
fn not_by_a_root_a_state_file_or_a_receipt() {
    harmless(UNHINDERED, |user| {
        user.write("skillpkg.toml", "roots = [\"../victim/skills\"]\n")
    });
    harmless(UNHINDERED, |user| {
        user.write(
            ".skillpkg/state.json",
            r#"{"format":1,"roots":{"../victim/skills":["skillpkg"]}}"#,
        )
    });
    harmless(NEEDS_FORCE, |user| {
        user.run("install").ok();
        user.replace(
            ".skillpkg/skills/skillpkg-1.1.0/.skillpkg.json",
            "SKILL.md",
            "../../../../victim/lock",
        );
    });
    harmless(["bad-lockfile"; 8], |user| {
        user.run("install").ok();
        user.replace(
            "skillpkg.lock",
            "\"1.1.0\"",
            "\"1.1.0/../../../../victim/x\"",
        );
    });
}

#[test]
fn a_root_outside_the_project_is_read_until_the_user_names_it_too() {
    let user = User::new();
    user.skill("theirs", "").at("~/team/theirs");
    user.write("skillpkg.toml", "roots = [\"~/team\", \".git/hooks\"]\n");
    user.run("install skillpkg").ok().says("only read");
    user.run("which theirs").ok();
    assert_eq!([user.ls("~/team"), user.ls(".git")], ["theirs", ""]);
    user.write("~/.config/skillpkg/skillpkg.toml", "roots = [\"~/team\"]\n");
    user.run("install").ok();
    let other = user.in_project("other");
    other.write("skillpkg.toml", "roots = [\"~/team\"]\n");
    other.run("install weekly-report").ok();
    assert_eq!(
        user.ls("~/team"),
        "skillpkg-1.1.0 theirs weekly-report-1.0.0"
    );
}

#[test]
fn a_manifest_cannot_choose_a_program_to_run() {
    let user = User::new();
    let url = file_url(user.outside(""));
    for (entry, code) in [
        ("git = \"ext::sh -c touch% ran\"", "usage"),
        ("git = \"--upload-pack=touch ran\"", "usage"),
        (
            &format!("git = \"{url}\", ref = \"--upload-pack=touch ran\""),
            "not-found",
        ),
    ] {
        user.write("skillpkg.toml", format!("[skills]\nx = {{ {entry} }}\n"));
        user.fails("install", code);
        assert!(
            !contents(user.outside(""))
                .keys()
                .any(|path| path.ends_with("ran"))
        );
    }
}

#[cfg(unix)]
#[test]
fn not_by_a_link_that_climbs_above_the_top_of_the_file_system() {
    let (user, _server) = User::with_tools(&["uv"]);
    user.skill("a", "1.0.0")
        .file("pyproject.toml", "[project]\nrequires-python = '>=3'\n")
        .at(".claude/skills/a");
    user.write("../victim/file", "mine");
    let target = format!("{}.{}", "../".repeat(30), user.outside("victim").display());
    user.link(".skillpkg/envs", target);
    user.fails("setup", "outside-project");
    assert_eq!(user.ls("../victim"), "file");
}
