//! A cloned project cannot make any command write, delete or run anything outside it.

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

/// Runs every command in a project that `rig` has prepared against the folder `../victim`.
fn harmless(rig: impl Fn(&User)) {
    let user = User::new();
    user.in_project("victim").run("install skillpkg --root skills").ok();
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
    for line in COMMANDS {
        assert!(matches!(user.run(line).code, Some(0..=3)));
        assert_eq!(contents(user.outside("victim")), before, "{line}");
    }
}

#[test]
fn not_by_a_link_in_place_of_anything_that_skillpkg_writes() {
    for (link, target) in [
        (".skillpkg", ""),
        (".skillpkg/skills", "skills"),
        (".skillpkg/staging", "staging"),
        (".skillpkg/envs", "envs"),
        (".skillpkg/envs/weekly-report", "weekly-report"),
        (".skillpkg/envs/weekly-report/setup.log", "lock"),
        (".skillpkg/lock", "absent"),
        (".skillpkg/.gitignore", "absent"),
        (".skillpkg/state.json", "state.json"),
        (".skillpkg/skills/skillpkg-1.0.0", "skills/skillpkg-1.0.0"),
        (".claude", ""),
        (".claude/skills", "absent"),
        (".lemonclaw/venvs", "venvs"),
        ("skillpkg.lock", "skillpkg.lock"),
        ("skillpkg.lock", "absent"),
    ] {
        harmless(|user| user.link(link, user.outside("victim").join(target)));
    }
    harmless(|user| {
        user.delete("skillpkg.toml");
        user.link("skillpkg.toml", "../victim/skillpkg.toml");
    });
}

#[test]
fn not_by_a_root_a_ledger_or_a_receipt() {
    harmless(|user| user.write("skillpkg.toml", "roots = [\"../victim/skills\"]\n"));
    harmless(|user| {
        user.write(
            ".skillpkg/state.json",
            r#"{"format":1,"roots":{"../victim/skills":["skillpkg"]}}"#,
        )
    });
    harmless(|user| {
        user.run("install").ok();
        user.replace(
            ".skillpkg/skills/skillpkg-1.0.0/.skillpkg.json",
            "SKILL.md",
            "../../../../victim/lock",
        );
    });
    harmless(|user| {
        user.run("install").ok();
        user.replace("skillpkg.lock", "\"1.0.0\"", "\"1.0.0/../../../../victim/x\"");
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
    assert_eq!(user.ls("~/team"), "skillpkg-1.0.0 theirs weekly-report-1.0.0");
}

#[test]
fn a_manifest_cannot_choose_a_program_to_run() {
    let user = User::new();
    for entry in [
        "git = \"ext::sh -c touch% ran\"",
        "git = \"--upload-pack=touch ran\"",
        "git = \"file:///\", ref = \"--upload-pack=touch ran\"",
    ] {
        user.write("skillpkg.toml", format!("[skills]\nx = {{ {entry} }}\n"));
        assert_ne!(user.run("install").code, Some(0));
        assert!(!contents(user.outside("")).keys().any(|path| path.ends_with("ran")));
    }
}
