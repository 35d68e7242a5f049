//! `skillpkg doctor`.

use crate::support::*;

#[test]
fn doctor_warns_where_an_agent_has_a_python_skill_but_not_the_one_that_teaches_run() {
    let user = User::new();
    user.run("install weekly-report -a claude-code").ok();
    user.run("doctor")
        .ok()
        .prints("skillpkg install skillpkg")
        .prints("environment of `weekly-report` is not ready: absent");
    user.run("install skillpkg").ok();
    user.run("doctor").ok().never("without their packages");
}

#[test]
fn doctor_fails_when_the_locked_skill_is_not_what_loads() {
    let user = User::with_pdf();
    user.run("install pdf -a codex").ok();
    user.skill("stowaway", "")
        .at(".agents/skills/pdf/node_modules/a/b");
    user.run("doctor")
        .ok()
        .prints("codex also loads .agents/skills/pdf/node_modules/a/b/SKILL.md");
    user.delete(".agents/skills/pdf/SKILL.md");
    user.run("doctor").exits(1).prints("would drop it");
    user.delete(".agents/skills/pdf");
    user.skill("pdf", "0.0.1").at(".agents/skills/pdf");
    user.run("doctor")
        .exits(1)
        .prints(".agents/skills/pdf is in the way of `pdf`");
    user.delete("skillpkg.lock");
    user.run("doctor")
        .exits(1)
        .prints("the lockfile is out of date for `pdf`");
}

#[test]
fn a_lockfile_that_does_not_fit_the_manifest_is_an_error() {
    let user = two_releases();
    user.replace("skillpkg.toml", "pdf = \"1\"", "pdf = \"^7\"");
    user.run("doctor")
        .exits(1)
        .prints("the lockfile is out of date for `pdf`");
}

#[test]
fn an_update_that_a_conflict_has_stopped_is_mentioned_until_it_is_finished() {
    let user = pending_update();
    user.replace(".claude/skills/pdf/doc.md", "seven", "mine");
    user.fails("update", "merge-conflict");
    let command = suggested_command(&user.json("doctor"), "--continue");
    user.write(".skillpkg/conflicts/pdf/edits/doc.md", TEXT);
    user.run(&command).ok();
    user.run("doctor").ok().never("conflict");
}

#[test]
fn a_skill_that_the_agent_hides_takes_nothing_of_its_budget() {
    let user = User::with_pdf();
    user.skill("hidden", "1.0.0")
        .meta("openclaw: { requires: { bins: [no-such-program] } }")
        .publish();
    let used = || user.json("doctor -g -a openclaw")["agents"][0]["budget"]["used"].as_u64();
    user.run("install -g pdf -a openclaw --registry ../team.git")
        .ok();
    let before = used().unwrap();
    assert!(before > 0);
    user.run("install -g hidden").ok();
    assert_eq!(used(), Some(before));
    assert_eq!(user.json("list -g -a openclaw")["budget"]["used"], before);
}

#[test]
fn output() {
    snapshot("doctor", |transcript| {
        let user = two_releases();
        user.run("install -a codex").ok();
        transcript.case("a healthy project", &user, "doctor", 0);
        user.delete(".agents/skills/pdf");
        transcript.case("a locked skill is missing", &user, "doctor", 1);
        user.run("install").ok();
        user.run("revoke pdf@1.1.0 --reason leaks").ok();
        transcript.case("a revoked skill", &user, "doctor", 3);
        transcript.case("an unknown agent", &user, "doctor -a claude", 2);
    });
}

#[cfg(unix)]
#[test]
fn output_of_warnings() {
    snapshot("doctor_warnings", |transcript| {
        let user = shadowed_project();
        user.link(".claude/skills/dead", "nowhere");
        transcript.case(
            "shadows, config and packages",
            &user,
            "doctor -a claude-code",
            1,
        );
    });
}

#[test]
fn a_bad_address_in_the_users_manifest_is_one_finding() {
    let user = User::new();
    user.run("install skillpkg").ok();
    user.write(
        "~/.config/skillpkg/skillpkg.toml",
        "[[registry]]\nname = 'mine'\nurl = 'ftp://example.com/x'\n",
    );
    user.run("doctor").ok().prints("registry `mine`");
}
