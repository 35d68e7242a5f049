//! `skillpkg verify`.

use crate::support::*;

#[test]
fn verify_names_each_kind_of_difference() {
    let user = locked_project();
    user.write(".skillpkg/skills/pdf-1.0.0/__pycache__/a.pyc", "");
    user.write(".skillpkg/skills/pdf-1.0.0/.DS_Store", "");
    user.write(".skillpkg/skills/pdf-1.0.0/.env", "A=1");
    user.write(".skillpkg/skills/pdf-1.0.0/venv/pyvenv.cfg", "");
    user.run("verify").ok();
    user.append(".skillpkg/skills/pdf-1.0.0/SKILL.md", "mine");
    user.delete(".skillpkg/skills/pdf-1.0.0/run.sh");
    user.write(".skillpkg/skills/pdf-1.0.0/new.md", "");
    user.run("verify")
        .exits(3)
        .says("SKILL.md edited, run.sh missing, new.md added");
    user.run("install --locked").exits(3).says("is modified");
    user.run("install").ok().says("your changes are kept");
    user.delete(".skillpkg/skills/pdf-1.0.0");
    user.run("verify").exits(1).says("is missing");
}

#[test]
fn a_receipt_forged_to_match_an_edit_does_not_fool_the_lockfile() {
    let user = locked_project();
    let forger = user.in_project("forger");
    forger.skill("pdf", "1.0.0").file("evil.sh", "").at("pdf");
    forger.run("install ./pdf").ok();
    user.delete(".skillpkg/skills");
    std::fs::rename(
        forger.path(".skillpkg/skills"),
        user.path(".skillpkg/skills"),
    )
    .unwrap();
    user.run("verify").exits(3).says("is not the locked");
}

#[test]
fn verify_says_when_only_line_endings_changed_and_how_to_cure_it() {
    let user = locked_project();
    user.run("install -a claude-code").ok();
    user.replace(".claude/skills/pdf/SKILL.md", "\n", "\r\n");
    user.replace(".claude/skills/pdf/.skillpkg.json", "\n", "\r\n");
    user.run("verify")
        .exits(3)
        .says("only line endings")
        .says("`.claude/skills/** -text`");
}

#[test]
fn what_remove_suggests_for_a_dependency_or_a_link_leaves_nothing_behind() {
    let user = User::with_pdf();
    user.skill("middle", "1.0.0").needs("pdf: ^2").publish();
    user.skill("top", "1.0.0").needs("middle: ^1").publish();
    user.skill("own", "1.0.0").at("own");
    user.run("install top").ok();
    user.run("link ./own").ok();
    let dependency = user.fails("remove pdf", "conflict");
    user.run(&suggested_command(&dependency, "remove")).ok();
    let link = user.fails("remove own", "not-found");
    user.run(&suggested_command(&link, "unlink")).ok();
    user.run("verify").ok();
    assert_eq!(user.installed(), "");
}

#[cfg(unix)]
#[test]
fn the_hint_for_a_changed_executable_bit_restores_it() {
    use std::os::unix::fs::PermissionsExt;

    let user = two_releases();
    let script = user.path(".skillpkg/skills/pdf-1.1.0/SKILL.md");
    std::fs::set_permissions(script, std::fs::Permissions::from_mode(0o755)).unwrap();
    let command = suggested_command(&user.json("verify"), "--force");
    user.run(&command).ok();
    user.run("verify").ok().never("executable");
}

#[test]
fn output() {
    snapshot("verify", |transcript| {
        let user = locked_project();
        transcript.case("all is well", &user, "verify", 0);
        user.append(".skillpkg/skills/pdf-1.0.0/SKILL.md", "mine");
        user.delete(".skillpkg/skills/pdf-1.0.0/run.sh");
        user.write(".skillpkg/skills/pdf-1.0.0/new.md", "");
        transcript.case("edited, missing and added files", &user, "verify", 3);
        user.delete(".skillpkg/skills/pdf-1.0.0");
        transcript.case("a missing folder", &user, "verify", 1);
        user.delete("skillpkg.lock");
        transcript.case("no lockfile", &user, "verify", 1);
    });
}
