//! `disable` and `enable` are personal, need no network, and lose nothing.

use crate::support::*;

const DOC: &str = ".claude/skills/css/doc.md";

fn shared_files(user: &User) -> [String; 2] {
    ["skillpkg.toml", "skillpkg.lock"].map(|file| user.read(file))
}

#[test]
fn output() {
    snapshot("switches", |t| {
        let user = bundled_project();
        t.case("a dry run", &user, "disable frontend --dry-run", 0);
        t.case("a bundle", &user, "disable frontend", 0);
        t.case("a dependency", &user, "disable lint", 0);
        t.case("listed", &user, "list --agent claude-code", 0);
        t.case("verified", &user, "verify", 0);
        t.case("looked for", &user, "which css", 1);
        t.case("enabled", &user, "enable frontend lint", 0);
        t.case("an unknown skill", &user, "disable csss", 1);
    });
}

#[test]
fn a_skill_comes_back_as_it_was_without_a_registry_or_a_cache() {
    let user = bundled_project();
    user.replace(DOC, "one", "mine");
    user.write(".claude/skills/css/.env", "secret");
    user.write(".agents/skills/css/node_modules/x/index.js", "");
    let (shared, roots) = (shared_files(&user), || {
        [".claude", ".agents"].map(|it| contents(user.path(it)))
    });
    let before = roots();
    user.delete("../team.git");
    user.delete("~/.cache");

    user.run("disable frontend").ok().never("warning");
    assert_eq!(user.ls(".claude/skills"), "lint review");
    user.run("install --locked --offline").ok();
    assert_eq!(user.ls(".agents/skills"), "lint review");
    user.run("enable frontend").ok();
    assert_eq!((roots(), shared_files(&user)), (before, shared));
    assert!(!user.has("~/.local/share/skillpkg/backups"));
}

#[test]
fn a_skill_that_is_off_is_updated_with_its_edits_and_can_be_revoked() {
    let user = bundled_project();
    user.replace(DOC, "one", "mine");
    user.run("disable css").ok();
    let new = TEXT.replace("seven", "7");
    user.skill("css", "1.1.0").file("doc.md", &new).publish();
    user.run("update").ok().never("inactive");
    assert!(!user.has(DOC));
    user.run("diff css").ok().prints("+mine");
    user.run("enable css --offline").ok();
    assert_eq!(user.read(DOC), new.replace("one", "mine"));

    user.run("disable css").ok();
    user.run("revoke css@1.1.0 --reason harmful").ok();
    user.run("enable css").exits(3).says("harmful");
    assert!(!user.has(DOC) && user.backed_up("mine"));
}

#[test]
fn a_switch_touches_no_other_skill_and_settles_no_lockfile() {
    let user = bundled_project();
    user.delete(".claude/skills/review");
    user.append("skillpkg.toml", "not-published = '1'\n");
    let shared = shared_files(&user);
    user.run("disable css").ok();
    assert_eq!(
        (user.ls(".claude/skills"), shared_files(&user)),
        ("lint".to_owned(), shared)
    );
}

#[test]
fn an_opt_in_bundle_is_locked_for_all_and_on_for_those_who_enable_it() {
    let user = bundled_project();
    user.set_keys("frontend", "enabled = false");
    user.run("install").ok();
    let teammate = user.teammate();
    teammate.run("install --locked").ok();
    teammate.run("verify").ok();
    teammate.run("doctor").ok();
    assert_eq!(teammate.ls(".claude/skills"), "lint review");
    teammate.run("enable frontend --offline").ok();
    teammate.run("install --locked").ok();
    assert_eq!(teammate.ls(".claude/skills"), "css lint review");
    user.run("install frontend").ok().says("enable frontend");
    assert_eq!(user.ls(".claude/skills"), "lint review");

    // It need not have been installed.
    let newcomer = user.teammate();
    newcomer.run("enable css").ok();
    assert_eq!(newcomer.ls(".claude/skills"), "css");
}

#[test]
fn edits_to_a_skill_that_is_off_follow_it_to_another_root_or_to_a_backup() {
    let user = bundled_project();
    user.replace(DOC, "one", "mine");
    user.run("disable css").ok();
    user.replace(
        "skillpkg.toml",
        r#"["claude-code", "codex"]"#,
        "['lemonclaw']",
    );
    user.run("install").ok();
    user.run("enable css").ok();
    let doc = ".lemonclaw/skills/css-1.0.0/doc.md";
    user.replace(doc, "mine", "still mine");
    user.run("disable frontend").ok();
    user.run("remove frontend").ok();
    assert!(user.backed_up("still mine"));
    user.run("install frontend").ok();
    assert_eq!(user.read(doc), TEXT);
}

#[test]
fn a_copy_that_would_still_load_is_named() {
    let user = bundled_project();
    user.skill("css", "").at("~/.claude/skills/css");
    user.run("disable css")
        .ok()
        .says("may still load `css` from ~/.claude/skills/css");
    user.skill("draft", "").at(".claude/skills/draft");
    user.run("install ./.claude/skills/draft").ok();
    user.fails("disable draft", "occupied");
    user.replace("skillpkg.toml", "draft\" }", "draft\", enabled = false }");
    user.run("install").ok().says("`draft` is still loaded");
}

#[test]
fn choices_that_are_damaged_or_came_with_a_clone_are_not_followed() {
    let user = bundled_project();
    user.run("disable css").ok();
    user.append(".skillpkg/choices.toml", "?");
    user.run("install").exits(1).says("choices.toml");
    assert!(!user.has(DOC));

    let clone = user.teammate();
    let evil = clone.skill("css", "").at("evil");
    clone.write(
        ".skillpkg/choices.toml",
        format!("[links]\ncss = {evil:?}\n"),
    );
    clone.commit(&clone.project);
    clone.run("install --locked").ok().says("so it is ignored");
    assert_eq!(clone.read(DOC), TEXT);
    clone.run("disable css").exits(1);
}

#[test]
fn a_folder_of_the_users_own_is_in_the_way_of_enabling() {
    let user = bundled_project();
    user.run("disable review").ok();
    user.write(".claude/skills/review/notes.md", "mine");
    let run = user.run("enable review").exits(1);
    run.says("move it away").never("--force");
    assert_eq!(user.ls(".claude/skills/review"), "notes.md");
}

#[test]
fn newer_state_and_choices_are_recognised_in_any_shape() {
    for (file, text) in [
        (".skillpkg/state.json", r#"{"format":2,"agents":{"a":{}}}"#),
        (".skillpkg/choices.toml", "format = 2\nenabled = 1\n"),
    ] {
        let user = locked_project();
        user.write(file, text);
        user.fails("install", "newer-format");
        assert_eq!(user.read(file), text);
    }
}
