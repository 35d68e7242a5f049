//! `skillpkg info`.

use crate::support::*;

#[test]
fn a_bare_name_is_the_installed_skill_and_not_its_namesake() {
    let user = User::with_pdf();
    user.skill("pdf", "0.3.0").at("own/pdf");
    user.run("install ./own/pdf").ok();
    let own = user.json("info pdf");
    assert_eq!([&own["version"], &own["locked"]], ["0.3.0", "0.3.0"]);
    for line in ["info pdf --registry team", "info pdf@2"] {
        let namesake = user.json(line);
        assert_eq!(namesake["version"], "2.0.0");
        assert!(namesake["locked"].is_null(), "{namesake}");
    }
}

#[test]
fn a_range_means_the_release_that_install_would_pick() {
    let user = User::with_registry();
    for version in ["1.0.0", "1.1.0", "1.2.0"] {
        user.skill("pdf", version).publish();
    }
    user.run("install pdf@1.0.0").ok();
    user.run("yank pdf@1.2.0").ok();
    assert_eq!(user.json("info pdf@^1")["version"], "1.1.0");
    for line in ["read pdf@^1", "diff pdf@^1"] {
        user.run(line).ok().prints("1.1.0").never("1.2.0");
    }
    assert_eq!(user.json("info pdf@1.2.0")["status"], "yanked");
}

#[test]
fn the_hint_for_an_unknown_version_asks_the_same_registry() {
    let user = User::with_pdf().in_project("other");
    let failure = user.fails("info pdf@9 --registry ../team.git", "not-found");
    let command = suggested_command(&failure, "info");
    assert_eq!(user.json(&command)["version"], "2.0.0");
}

#[test]
fn output() {
    snapshot("info", |transcript| {
        let user = User::new();
        let key = ssh_key(&user, "release");
        ssh_key(&user, "stranger");
        user.run("registry init ../team.git").ok();
        user.run(&format!("registry add team ../team.git --signer '{key}'"))
            .ok();
        user.skill("pdf", "1.0.0")
            .publish_with("--sign ../stranger")
            .ok();
        user.run("yank pdf@1.0.0 --reason 'drops tables'").ok();
        let entry = [
            "---",
            "name: pdf",
            "description: Reads PDF files.",
            "version: 1.1.0",
            "license: MIT",
            "metadata:",
            "  tags: [docs]",
            "  skillpkg: { dependencies: { skillpkg: ^1 } }",
            "  openclaw:",
            "    requires: { env: [PDF_KEY], bins: [no-such], anyBins: [no-a, no-b] }",
            "    os: [plan9]",
            "    install: [{ kind: brew, formula: no-such }]",
            "---\n",
        ];
        user.write("../repo/skills/pdf/SKILL.md", entry.join("\n"));
        transcript.redact_commit(&user.commit(user.outside("repo")));
        user.git(
            "../repo",
            "remote add origin https://example.com/acme/skills.git",
        );
        user.run("publish ../repo/skills/pdf --sign ../release")
            .ok();
        user.run("install pdf").ok();
        transcript.case("a signed release with every field", &user, "info pdf", 0);
        transcript.case("a yanked release", &user, "info pdf@1.0.0", 0);
        transcript.case("an unknown version", &user, "info pdf@9", 1);
        transcript.case("an unknown skill", &user, "info pfd", 1);
    });
}
