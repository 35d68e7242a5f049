//! `install --as`: a skill under another name is another skill to every agent.

use crate::support::*;

fn entry(user: &User, name: &str) -> String {
    user.read(&format!(".claude/skills/{name}/SKILL.md"))
}

/// Commits a repository with one skill, whose frontmatter has this `name`.
fn repository(user: &User, folder: &str, name: &str, text: &str) -> String {
    let entry = format!("---\nname: {name}\ndescription: Of {folder}.\n---\n{text}");
    user.write(&format!("../{folder}/skills/技能/SKILL.md"), entry);
    user.commit(user.outside(folder));
    file_url(user.outside(folder))
}

#[test]
fn output() {
    snapshot("aliases", |t| {
        let user = two_releases();
        t.case("an alias", &user, "install pdf@1.0.0 --as old-pdf", 0);
        t.case("listed", &user, "list", 0);
        t.case("taken", &user, "install weekly-report --as pdf", 1);
        t.case("several", &user, "install pdf weekly-report --as x", 2);
    });
}

#[test]
fn two_releases_of_one_skill_are_updated_and_revoked_each_by_itself() {
    let user = two_releases();
    user.run("install pdf@~1.0 --as old -a claude-code").ok();
    assert!(
        user.read("skillpkg.toml")
            .contains(r#"old = { version = "~1.0", skill = "pdf" }"#)
    );
    let teammate = user.teammate();
    teammate.run("install --locked").ok().never("shadow");
    teammate.run("verify").ok();
    assert!(entry(&teammate, "old").starts_with("---\nname: old\n"));
    assert!(entry(&teammate, "pdf").starts_with("---\nname: pdf\n"));

    user.write(".claude/skills/old/go.sh", "echo mine");
    user.skill("pdf", "1.0.1")
        .file("go.sh", "echo ran")
        .publish();
    assert_eq!(user.json("outdated")["skills"][0]["allowed"], "1.0.1");
    user.run("diff old@1.0.1").ok().prints("+This is pdf 1.0.1");
    user.run("revoke pdf@1.0.0 --reason harmful").ok();
    user.run("verify").exits(3).says("skillpkg update old");
    user.run("run old go.sh").exits(3).says("harmful");
    user.run("update old").ok();
    assert!(entry(&user, "old").contains("name: old\ndescription: About pdf.\nversion: 1.0.1"));
    assert_eq!(user.read(".claude/skills/old/go.sh"), "echo mine");

    user.run("install old@1.1").ok();
    assert!(entry(&user, "old").contains("1.1.0"));
    user.run("remove old").ok();
    assert_eq!(user.ls(".claude/skills"), "pdf");
    assert!(user.read("skillpkg.lock").contains("version = 1\n"));
}

#[test]
fn skills_of_one_name_and_one_with_no_usable_name_are_installed_and_followed() {
    let user = User::new();
    let ours = repository(&user, "ours", "creator", TEXT);
    let theirs = repository(&user, "theirs", "creator", TEXT);
    let unusable = repository(&user, "unusable", "周报", TEXT);
    user.run(&format!("add {ours} -a claude-code")).ok();
    user.run(&format!("add {theirs} --as their-creator")).ok();
    user.run(&format!("add {unusable}"))
        .exits(1)
        .says("--as NAME");
    user.run(&format!("add {unusable} --as weekly")).ok();
    assert!(user.read("skillpkg.toml").contains(r#"skill = "周报""#));

    repository(&user, "theirs", "creator", "new");
    repository(&user, "unusable", "周报", "new");
    let teammate = user.teammate();
    teammate.run("install --locked").ok();
    teammate.run("update").ok();
    for (name, folder) in [("their-creator", "theirs"), ("weekly", "unusable")] {
        let expected = format!("---\nname: {name}\ndescription: Of {folder}.\n---\nnew");
        assert_eq!(entry(&teammate, name), expected);
    }
    // The entry alone finds the skill again.
    let lockfile = teammate.read("skillpkg.lock");
    teammate.delete("skillpkg.lock");
    teammate.replace(
        "skillpkg.toml",
        r#", path = "skills/技能", skill"#,
        ", skill",
    );
    teammate.run("install").ok();
    assert_eq!(
        teammate
            .read("skillpkg.lock")
            .matches("installed-tree")
            .count(),
        2
    );
    assert!(lockfile.contains(teammate.read("skillpkg.lock").lines().last().unwrap()));
}

#[test]
fn a_patch_of_an_alias_is_made_against_the_published_files() {
    let user = two_releases();
    user.run("install pdf@1.0.0 --as ours -a claude-code").ok();
    user.replace(".claude/skills/ours/SKILL.md", "About pdf.", "About us.");
    user.run("patch ours").ok();
    let patch = user.read("patches/ours.patch");
    assert!(
        patch.contains("\n name: pdf\n") && !patch.contains("ours"),
        "{patch}"
    );
    let teammate = user.teammate();
    teammate.run("install --locked").ok();
    assert!(entry(&teammate, "ours").starts_with("---\nname: ours\ndescription: About us.\n"));
    user.run("verify").ok();
}

#[test]
fn an_alias_that_collides_changes_nothing() {
    let user = two_releases();
    user.skill("base", "1.0.0").publish();
    user.skill("top", "1.0.0").needs("base: ^1").publish();
    user.skill("ours", "1.0.0").publish();
    user.skill("needy", "1.0.0").needs("ours: ^1").publish();
    user.run("install top").ok();
    user.run("install pdf --as ours").ok();
    let [one, two] = ["one", "two"].map(|it| repository(&user, it, "creator", it));
    let namesake = repository(&user, "namesake", "ours", "");
    user.run(&format!("add {one} --as mine")).ok();
    user.skill("hand", "").at(".skillpkg/skills/hand-1.1.0");
    let before = contents(&user.project);
    for line in [
        "install pdf --as top",
        "install pdf --as base",
        "install top --as ours",
        "install needy",
        &format!("add {two} --as mine"),
        &format!("add {namesake}"),
    ] {
        user.fails(line, "conflict");
    }
    user.fails("install pdf --as hand", "occupied");
    user.fails("install pdf --as Bad", "usage");
    assert_eq!(contents(&user.project), before);
}

#[test]
fn info_and_read_take_an_alias() {
    let user = two_releases();
    user.run("install pdf@1.0.0 --as old").ok();
    assert_eq!(user.json("info old")["locked"], "1.0.0");
    user.run("read old@1.1.0").ok().prints("This is pdf 1.1.0");
}
