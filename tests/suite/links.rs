//! `link` puts a working folder in place of a skill, and nothing ever changes that folder.

use crate::support::*;

const DOC: &str = ".claude/skills/pdf/doc.md";
const WORK: &str = "../work/draft";

/// `pdf` is installed for two agents, and the user has a folder in which they work on it.
fn author() -> User {
    let user = pending_update();
    user.skill("pdf", "")
        .file("doc.md", "work")
        .file(".env", "key")
        .at(WORK);
    user
}

#[test]
fn output() {
    snapshot("links", |t| {
        let user = author();
        t.case("not a skill", &user, "link ../work", 1);
        t.case("an installed copy", &user, "link .claude/skills/pdf", 1);
        t.case("linked", &user, "link ../work/draft", 0);
        t.case("listed", &user, "list --agent claude-code", 0);
        t.case("not as locked", &user, "verify", 3);
        t.case("unlinked", &user, "unlink pdf", 0);
        t.case("not linked", &user, "unlink pdf", 1);
    });
}

#[test]
fn the_working_folder_is_live_and_the_copy_comes_back_with_its_edits() {
    let user = author();
    user.replace(DOC, "one", "mine");
    let shared = ["skillpkg.toml", "skillpkg.lock"].map(|file| user.read(file));
    user.run("link ../work/draft --offline").ok();
    user.write(&format!("{WORK}/doc.md"), "live");
    assert_eq!(
        [DOC, ".lemonclaw/skills/pdf/doc.md"].map(|it| user.read(it)),
        ["live"; 2]
    );
    assert_eq!(user.ls(".lemonclaw/skills"), "pdf");
    assert_eq!(
        ["skillpkg.toml", "skillpkg.lock"].map(|file| user.read(file)),
        shared
    );
    user.fails("install --locked", "modified");

    user.run("update").ok();
    assert_eq!(user.read(DOC), "live");
    user.run("unlink pdf --offline").ok();
    assert_eq!(
        user.read(DOC),
        TEXT.replace("one", "mine").replace("seven", "SEVEN")
    );
    assert_eq!(user.ls(".lemonclaw/skills"), "pdf-1.1.0");
}

#[test]
fn no_command_changes_the_working_folder() {
    let (user, server) = User::with_tools(&["uv"]);
    user.wheel("alpha", "1.0");
    user.npm_package(&server, "beta", "1.0.0");
    user.skill("pdf", "1.0.0").at("../published");
    user.run("install ../published -a claude-code,lemonclaw")
        .ok();
    let work = user
        .skill("pdf", "")
        .file("requirements.txt", "alpha\n")
        .file("package.json", r#"{"dependencies": {"beta": "1"}}"#)
        .file(
            "main.py",
            "import alpha, helper\nprint(helper.WORD)\nif False:\n    import yaml\n",
        )
        .file("helper.py", "WORD = 'live'")
        .at(WORK);
    let before = contents(&work);
    user.run("link ../work/draft").ok().says("npm install");
    let through_shim = "exec python .claude/skills/pdf/main.py";
    user.run(through_shim).exits(1).says("skillpkg setup");
    user.run("setup pdf").ok();
    for line in ["run pdf main.py", through_shim] {
        user.run(line).ok().prints("live");
    }
    user.fails("setup pdf --infer -y", "usage");
    user.fails("patch pdf", "conflict");
    for line in [
        "setup",
        "install --force",
        "update --force",
        "disable pdf",
        "enable pdf",
        "install --forget-agent lemonclaw",
        "remove pdf",
    ] {
        user.run(line).ok();
        assert_eq!(contents(&work), before, "{line}");
        let is_gone = ["disable pdf", "remove pdf"].contains(&line);
        assert_eq!(user.has(".claude/skills/pdf/main.py"), !is_gone, "{line}");
    }
}

#[test]
fn a_skill_that_is_not_installed_can_be_linked_and_a_link_can_be_moved() {
    let user = User::new();
    user.write(".claude/settings.json", "{}");
    for folder in ["one", "two"] {
        user.skill("pdf", "")
            .file("doc.md", folder)
            .at(&format!("../{folder}"));
        user.run(&format!("link ../{folder}")).ok();
        assert_eq!(user.read(DOC), folder);
    }
    user.run("unlink pdf").ok();
    assert_eq!(
        [user.ls(""), user.ls(".claude/skills")],
        [".claude .skillpkg", ""]
    );

    user.skill("pdf", "").at(".claude/skills/pdf");
    user.fails("link ../one", "occupied");
    user.fails("unlink pdf", "not-found");
}

#[test]
fn a_folder_that_skillpkg_writes_in_is_not_linked() {
    let user = author();
    user.skill("pdf", "").at("");
    let before = contents(&user.project);
    user.run("link .").exits(1).says("which skillpkg writes to");
    assert_eq!(contents(&user.project), before);
    user.write(
        &format!("{WORK}/.skillpkg.json"),
        user.read(".claude/skills/pdf/.skillpkg.json"),
    );
    user.run("link ../work/draft")
        .exits(1)
        .says("delete its .skillpkg.json");
}

#[test]
fn if_the_working_folder_goes_the_installed_copy_comes_back() {
    let user = author();
    user.run("link ../work/draft").ok();
    user.delete("../work");
    user.run("install").ok().says("which is gone");
    assert_eq!(user.read(DOC), TEXT);
    user.run("unlink pdf").ok();
    user.run("install").ok().never("linked");
}

#[test]
fn an_agent_that_refuses_links_gets_a_copy_which_install_refreshes() {
    let user = author();
    user.run("install -a openclaw").ok();
    user.run("link ../work/draft")
        .ok()
        .says("openclaw does not follow links");
    assert!(!user.path("skills/pdf").is_symlink() && !user.has("skills/pdf/.env"));
    user.run("list --root skills").ok().prints("linked to");
    user.run("install").ok().says("Nothing changed");
    user.write(&format!("{WORK}/doc.md"), "more");
    user.run("install").ok().never("backup");
    assert_eq!(user.read("skills/pdf/doc.md"), "more");

    user.write("skills/pdf/doc.md", "in the wrong place");
    user.run("unlink pdf").ok();
    assert!(user.backed_up("in the wrong place"));
    user.run("verify").ok();
}

/// The `skills` installer leaves such links.
#[cfg(unix)]
#[test]
fn a_users_own_link_between_two_roots_stays() {
    let user = author();
    user.run("install -a codex").ok();
    user.delete(".claude/skills/pdf");
    user.link(".claude/skills/pdf", "../../.agents/skills/pdf");
    for (line, text) in [
        ("link ../work/draft", "work"),
        ("install", "work"),
        ("unlink pdf", TEXT),
    ] {
        user.run(line).ok();
        assert_eq!(user.read(DOC), text);
        assert!(
            user.path(".claude/skills/pdf")
                .read_link()
                .unwrap()
                .is_relative()
        );
    }
}

#[test]
fn a_working_folder_is_not_changed_when_a_root_comes_to_overlap_it() {
    let user = User::with_pdf();
    user.run("install pdf -a claude-code").ok();
    let work = user.skill("draft", "").at(".agents/skills/pdf");
    let before = contents(&work);
    user.run("link .agents/skills/pdf").ok();
    for flags in ["--root .agents/skills/pdf/inner", "-a codex --force"] {
        user.fails(&format!("install {flags}"), "occupied");
        assert_eq!(contents(&work), before);
    }
    user.skill("mine", "").at("~/.claude/skills/mine");
    user.fails("link ../home/.claude/skills/mine", "occupied");
}

#[test]
fn a_linked_skill_that_is_disabled_is_not_said_to_be_unlinked() {
    let user = author();
    user.run("link ../work/draft").ok();
    assert_eq!(user.json("disable pdf")["changes"][0]["action"], "disabled");
    assert_eq!(user.json("enable pdf")["changes"][0]["action"], "enabled");
}

#[cfg(unix)]
#[test]
fn a_teams_own_link_to_the_working_folder_is_not_taken_over() {
    let user = User::new();
    user.skill("pdf", "").at("own/pdf");
    user.write(".claude/skills/README.md", "");
    user.link(".claude/skills/pdf", "../../own/pdf");
    user.fails("link own/pdf", "occupied");
}
