//! `agents` on one skill.

use crate::support::*;

fn roots(user: &User) -> [String; 2] {
    [".claude/skills", ".agents/skills"].map(|root| user.ls(root))
}

#[test]
fn a_skill_and_what_only_it_needs_go_only_to_its_agents() {
    let user = bundled_project();
    user.write(".agents/skills/css/notes.md", "mine");
    user.set_keys("frontend", "agents = ['claude-code']");
    user.run("verify").exits(1).says("is for other agents");
    user.run("install").ok().never("no longer gets");
    assert_eq!(roots(&user), ["css lint review", "lint review"]);
    assert!(user.backed_up("mine"));

    user.skill("frontend", "2.0.0").bundles("css: ^1").publish();
    user.run("update --latest").ok();
    let teammate = user.teammate();
    teammate.run("install --locked").ok();
    teammate.run("verify").ok();
    assert_eq!(roots(&teammate), ["css lint review", "lint review"]);
}

#[test]
fn an_agent_that_shares_the_root_and_a_dependency_that_is_left_out_are_named() {
    let user = bundled_project();
    user.append("skillpkg.toml", "lint = { agents = ['codex'] }\n");
    let run = user.run("install -a gemini-cli").ok();
    run.says("`lint` will also be loaded by gemini-cli")
        .says("`review` needs `lint`, whose `agents` keep it out of .claude/skills");
    assert_eq!(roots(&user), ["css review", "css lint review"]);
    user.run("doctor")
        .ok()
        .prints("also be loaded by gemini-cli");
}

#[test]
fn a_skill_for_an_agent_that_is_not_served_waits_for_it() {
    let user = bundled_project();
    user.set_keys("review", "agents = ['lemonclaw']");
    user.run("install").ok().says("install -a lemonclaw");
    assert_eq!(user.json("list")["off"][0]["reason"], "other-agents");
    assert!(!user.has(".lemonclaw"));
    user.run("install -a lemonclaw").ok();
    assert!(user.has(".lemonclaw/skills/review-1.0.0"));
}

#[test]
fn an_unknown_agent_changes_nothing() {
    for (agents, message) in [("['claude']", "claude-code"), ("[]", "enabled = false")] {
        let user = bundled_project();
        user.set_keys("review", &format!("agents = {agents}"));
        let before = contents(&user.project);
        for line in ["install", "verify", "disable css", "remove frontend"] {
            user.fails(line, "bad-manifest");
        }
        user.run("update").exits(1).says(message);
        assert_eq!(contents(&user.project), before);
    }
}

/// The `skills` installer leaves such links.
#[cfg(unix)]
#[test]
fn a_link_to_a_root_that_does_not_get_the_skill_is_not_taken_for_a_copy() {
    let user = bundled_project();
    user.delete(".claude/skills/review");
    user.link(".claude/skills/review", "../../.agents/skills/review");
    user.set_keys("review", "agents = ['claude-code']");
    user.fails("install", "occupied");
    assert!(user.has(".claude/skills/review/SKILL.md"));
}

#[test]
fn a_given_root_gets_such_a_skill_only_if_it_is_a_root_of_those_agents() {
    let user = locked_project();
    user.set_keys("pdf", "agents = ['claude-code']");
    user.run("install --root out")
        .ok()
        .says("with `-a claude-code` and without `--root`");
    assert_eq!(user.ls("out"), "");
    user.run("install --root .claude/skills").ok();
    assert_eq!(user.ls(".claude/skills"), "pdf");
}
