//! The flags and variables that every command takes.

use serde_json::json;

use crate::support::*;

#[test]
fn the_users_scope_has_its_own_files_and_is_the_scope_of_the_home_folder() {
    let user = User::new();
    user.run("install -g skillpkg").ok();
    assert_eq!(user.ls("~/.config/skillpkg"), "skillpkg.lock skillpkg.toml");
    assert_eq!(
        (
            user.ls("~/.local/share/skillpkg/skills").as_str(),
            user.ls(".").as_str()
        ),
        ("skillpkg-1.1.0", "")
    );
    user.in_project("home")
        .run("remove skillpkg")
        .ok()
        .says("user scope");
    assert_eq!(user.ls("~/.local/share/skillpkg/skills"), "");
}

#[test]
fn mistakes_get_suggestions_codes_and_never_exit_0() {
    let user = User::with_registry();
    user.skill("pdf", "1.0.0").publish();
    user.run("install weekly-reprot")
        .exits(1)
        .says("did you mean `weekly-report`");
    user.run("install pfd").exits(1).says("did you mean `pdf`");
    user.in_project("empty")
        .run("install")
        .exits(1)
        .says("nothing to install");
    assert_eq!(
        user.run("install nothing --json").exits(1).json()["error"]["code"],
        "not-found"
    );
    assert_eq!(
        user.run("install --nonsense --json").exits(2).json()["error"]["code"],
        "usage"
    );
    assert_eq!(user.run("install pdf -q").ok().stderr, "");
}

#[test]
fn colour_is_for_terminals_and_a_skills_control_characters_are_for_nobody() {
    let user = User::with_registry();
    user.skill("x", "")
        .file(
            "SKILL.md",
            "---\nname: x\ndescription: \"a\\e[2Jb\\u009b\"\nversion: 1\n---\n",
        )
        .publish();
    user.run("install x").ok().never("\x1b");
    user.run("info x")
        .ok()
        .prints("a[2Jb")
        .never("\x1b")
        .never("\u{9b}");
    assert_eq!(
        user.run("info x --json").ok().never("\u{9b}").json()["description"],
        "a\x1b[2Jb\u{9b}"
    );
    user.with("CLICOLOR_FORCE", "1")
        .run("list")
        .ok()
        .prints("\x1b[1m")
        .never("\x1b[2J");
    user.with("CLICOLOR_FORCE", "1")
        .with("NO_COLOR", "1")
        .run("list")
        .ok()
        .never("\x1b");
}

#[test]
fn root_stands_in_for_all_others_for_one_run_and_prunes_nothing() {
    let user = User::with_pdf();
    user.run("install pdf").ok();
    user.skill("pdf", "1.0.0").at("../low/pdf");
    user.run("install --root ../high --root ../low")
        .ok()
        .says("shadows");
    assert_eq!([user.ls("../high"), user.installed()], ["pdf-2.0.0"; 2]);
    user.run("which pdf --root ../low --root ../high")
        .ok()
        .prints("low/pdf\n");
    user.run("install --root .claude/skills").ok();
    assert_eq!(user.ls(".claude/skills"), "pdf");
    user.run("remove pdf --root ../high").ok();
    assert_eq!(user.ls("../high"), "");
}

#[test]
fn c_acts_as_if_started_in_that_folder() {
    let user = User::new();
    let other = user.in_project("other");
    other.skill("draft", "1.0.0").at("draft");
    user.skill("decoy", "1.0.0").at("draft");
    user.run("-C ../other install ./draft").ok();
    assert_eq!(other.installed(), "draft-1.0.0");
    assert!(
        other
            .read("skillpkg.toml")
            .contains("draft = { dir = \"./draft\" }")
    );
    assert_eq!(user.ls("."), "draft");

    let found = user.json("which draft -C ../other/draft");
    assert_eq!(
        found["path"],
        other.path(".skillpkg/skills/draft-1.0.0").to_str().unwrap()
    );
    user.run("-C ../other pack ./draft --out dist").ok();
    assert_eq!(other.ls("dist"), "draft-1.0.0.zip");
    user.fails("-C ../nowhere list", "not-found");
    user.fails("-C draft/SKILL.md list", "not-found");
}

#[test]
fn a_hint_repeats_c_and_a_later_c_replaces_it() {
    let user = User::new();
    let (other, third) = (user.in_project("other"), user.in_project("third"));
    let hint = "-C ../other install ./notes";
    user.run("-C ../other new notes")
        .ok()
        .says(&format!("`skillpkg {hint}`"));
    user.run(hint).ok();
    assert_eq!(other.installed(), "notes-0.1.0");

    user.run("-C ../other install markdown-links -C ../third")
        .ok();
    assert_eq!(third.installed(), "markdown-links-1.0.0");
}

#[test]
fn yes_takes_every_skill_of_a_source_that_would_need_a_choice() {
    let user = User::new();
    for name in ["a", "b"] {
        user.skill(name, "1.0.0").at(&format!("../skills/{name}"));
    }
    user.fails("install ../skills", "usage");
    assert!(!user.has("skillpkg.toml"));
    user.run("install ../skills -y").ok();
    assert_eq!(user.installed(), "a-1.0.0 b-1.0.0");

    let chooser = user.in_project("chooser");
    chooser.run("install ../skills --yes --skill b").ok();
    assert_eq!(chooser.installed(), "b-1.0.0");
}

#[test]
fn yes_is_not_force() {
    let user = User::new();
    let folder = user.skill("skillpkg", "").at(".claude/skills/skillpkg");
    let before = contents(&folder);
    user.fails("install skillpkg -y", "occupied");
    assert_eq!(contents(&folder), before);
}

#[test]
fn output() {
    snapshot("global_flags", |transcript| {
        let user = User::with_pdf();
        transcript.case("an unknown command", &user, "instal", 2);
        transcript.case("an unknown flag", &user, "list --nonsense", 2);
        transcript.case("quiet", &user, "install pdf --quiet", 0);
        transcript.case(
            "the user's scope",
            &user,
            "install -g pdf --registry ../team.git",
            0,
        );
        transcript.case(
            "the home folder is the user's scope",
            &user.in_project("home"),
            "verify",
            0,
        );
        transcript.case("another root", &user, "install --root ../elsewhere", 0);
        transcript.case("another folder", &user, "-C ../nowhere list", 1);
        let url = Server::git(user.outside("")).url;
        transcript.case(
            "offline with nothing cached",
            &user,
            &format!("info pdf --offline --registry {url}/team.git"),
            1,
        );
    });
}

#[track_caller]
fn assert_is_diagnostic(item: &serde_json::Value) {
    assert!(
        item["code"].is_string() && item["message"].is_string(),
        "{item:#}"
    );
    assert!(item["hints"].is_array(), "{item:#}");
}

#[test]
fn every_json_document_has_problems_and_every_message_has_a_code() {
    let user = shadowed_project();
    user.skill("draft", "1.0.0").file(".env", "A=1").at("draft");
    user.write("skills-lock.json", r#"{"version": 1, "skills": {}}"#);
    let mut messages = 0;
    for line in [
        "agents",
        "cache",
        "cache prune",
        "check draft",
        "completions bash",
        "diff pdf",
        "doctor -a lemonclaw",
        "grep pdf",
        "import --dry-run",
        "info pdf",
        "install ./draft --list",
        "install",
        "list",
        "new notes",
        "outdated",
        "pack ./draft",
        "publish ./draft",
        "read pdf",
        "registry init ../other.git",
        "registry add other ../other.git",
        "registry list",
        "registry refresh",
        "registry check",
        "registry export team ../www",
        "registry remove other",
        "search pdf",
        "setup --dry-run",
        "update",
        "verify",
        "which pdf",
        "yank draft@1.0.0",
        "revoke draft@1.0.0 --reason bad",
        "remove pdf",
    ] {
        let document = user.json(line);
        assert_eq!(document["problems"], json!([]), "{line}");
        for message in document["messages"].as_array().unwrap() {
            assert_is_diagnostic(message);
            assert!(message["level"].is_string());
            messages += 1;
        }
    }
    assert!(messages > 0);
}

#[test]
fn a_fatal_error_is_also_among_the_problems() {
    let user = User::new();
    for (line, code) in [
        ("install nothing", "not-found"),
        ("list --nonsense", "usage"),
        ("-C nowhere list", "not-found"),
    ] {
        let document = user.fails(line, code);
        let found = problems(&document, code);
        assert_eq!(found.len(), 1, "{document:#}");
        assert_is_diagnostic(found[0]);
        assert_eq!(found[0]["message"], document["error"]["message"]);
        assert_eq!(found[0]["hints"], document["error"]["hints"]);
    }
}

#[test]
fn a_hint_is_about_the_same_scope_and_root_as_its_command() {
    for (flags, root) in [
        ("-g", "~/.local/share/skillpkg/skills"),
        ("--root 'my root'", "my root"),
    ] {
        let user = User::new();
        user.run(&format!("install skillpkg {flags}")).ok();
        user.append(&format!("{root}/skillpkg-1.1.0/SKILL.md"), "Mine.");
        let report = user.fails(&format!("verify {flags}"), "modified");
        user.run(&suggested_command(&report, "diff"))
            .ok()
            .prints("Mine.");
        user.run(&suggested_command(&report, "--force")).ok();
        user.run(&format!("verify {flags}")).ok();
    }
}

#[test]
fn a_mistake_in_the_users_manifest_stops_only_what_needs_it_and_a_hook_reports_it() {
    let user = User::new();
    user.write("~/.config/skillpkg/skillpkg.toml", "agents = [");
    for line in [
        "completions bash",
        "new notes",
        "cache clean",
        "exec git --version",
    ] {
        user.run(line).ok();
    }
    user.fails("list", "bad-manifest");
    user.run("hook run -a claude-code")
        .ok()
        .prints("could not restore anything");
}

#[test]
fn a_command_that_has_no_scope_says_nothing_of_one_in_the_home_folder() {
    let user = User::new().in_project("home");
    assert_eq!(user.run("completions bash").ok().stderr, "");
}

#[test]
fn a_variable_is_off_however_that_is_spelled() {
    let user = User::with_pdf();
    let server = Server::git(user.outside(""));
    let line = format!("info pdf --registry {}/team.git", server.url);
    user.with("SKILLPKG_OFFLINE", "yes").fails(&line, "offline");
    for word in ["0", "False", "no", "OFF"] {
        user.with("SKILLPKG_OFFLINE", word).run(&line).ok();
    }
}

#[test]
fn a_flag_that_does_nothing_is_named() {
    let user = User::new();
    user.skill("draft", "1.0.0").at("draft");
    user.run("install ./draft --list --force")
        .ok()
        .says("`--force` does nothing with `--list`");
    user.run("install ./draft --dry-run --setup")
        .ok()
        .says("a dry run does not show what `--setup` would do");
    user.run("exec -g git --version")
        .ok()
        .says("`-g` and `--root` do nothing here");
}
