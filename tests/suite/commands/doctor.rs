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
    user.skill("stowaway", "").at(".agents/skills/pdf/node_modules/a/b");
    user.run("doctor").ok().prints("codex also loads .agents/skills/pdf/node_modules/a/b/SKILL.md");
    user.delete(".agents/skills/pdf/SKILL.md");
    user.run("doctor").exits(1).prints("would drop it");
    user.delete(".agents/skills/pdf");
    user.skill("pdf", "0.0.1").at(".agents/skills/pdf");
    user.run("doctor").exits(1).prints("is not what is in .agents/skills");
    user.delete("skillpkg.lock");
    user.run("doctor").exits(1).prints("not locked");
}
