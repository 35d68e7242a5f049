//! Each agent gets the form that it loads, and the user learns which copy wins.

use crate::support::*;

#[test]
fn each_agent_gets_its_layout_those_that_share_a_root_one_copy_and_those_dropped_none() {
    let user = User::with_pdf();
    user.run("install pdf -a lemonclaw,codex -a gemini-cli -a plyngent -a windsurf")
        .ok()
        .says("type `/skills reload`");
    let roots = [
        ".lemonclaw/skills",
        ".agents/skills",
        ".claude/skills",
        ".windsurf/skills",
    ];
    assert_eq!(
        roots.map(|root| user.ls(root)),
        ["pdf-2.0.0", "pdf", "pdf", "pdf"]
    );
    user.replace("skillpkg.toml", "\"lemonclaw\", \"codex\", ", "");
    user.run("install").ok();
    assert_eq!(roots.map(|root| user.ls(root)), ["", "pdf", "pdf", "pdf"]);
}

#[test]
fn user_roots_follow_each_agents_variables() {
    let user = User::new();
    let user = user
        .with("CLAUDE_CONFIG_DIR", user.path("~/cc"))
        .with("XDG_DATA_HOME", user.path("~/data"));
    user.run("install -g skillpkg -a claude-code,plyngent,agent-code")
        .ok();
    let roots = [
        "~/cc/skills",
        &format!("{}/skills", agents_folder("plyngent")),
        if cfg!(windows) {
            "~/AppData/Local/AgentCode/skills"
        } else {
            "~/data/agent-code/skills"
        },
    ];
    assert_eq!(
        roots.map(|root| user.ls(root)),
        ["skillpkg", "skillpkg-1.1.0", "skillpkg"]
    );
    user.run("install -g skillpkg -a lemonclaw")
        .exits(2)
        .says("lemonclaw has no user root");
    user.run("install skillpkg -a gemini")
        .exits(2)
        .says("did you mean `gemini-cli`");
}

#[test]
fn agents_in_the_project_are_detected_but_not_recorded_and_others_earn_a_hint() {
    let user = User::with_pdf();
    user.write(".claude/settings.json", "{}");
    user.write("skills/unrelated.txt", "");
    user.write("~/.codex/config.toml", "");
    user.run("install pdf")
        .ok()
        .says("`skillpkg install -a claude-code,codex`");
    assert_eq!(
        [
            user.ls(".claude/skills"),
            user.ls("skills"),
            user.installed()
        ],
        ["pdf", "unrelated.txt", ""]
    );
    let manifest = user.read("skillpkg.toml");
    user.run("install -a claude-code,codex").ok();
    user.run("install").ok();
    assert_eq!(
        [user.ls(".agents/skills"), user.read("skillpkg.toml")],
        ["pdf", &manifest]
    );
    assert!(!manifest.contains("agents"));
    user.run("install --forget-agent codex").ok();
    assert_eq!(user.ls(".agents/skills"), "");
}

#[test]
fn each_agent_has_its_own_winner() {
    let user = User::with_pdf();
    user.skill("pdf", "1.9.0").at("~/.claude/skills/pdf");
    user.skill("pdf", "1.8.0").at("~/.agents/skills/pdf");
    let installed = user
        .run("install pdf -a claude-code,codex,gemini-cli,cursor")
        .ok();
    let installed = installed.says("claude-code will load ~/.claude/skills/pdf (1.9.0), which shadows .claude/skills/pdf (2.0.0)");
    installed
        .says("gemini-cli will load .agents/skills/pdf (2.0.0)")
        .says("codex loads all of them")
        .says("cursor has no known rule");
    user.run("which pdf -a claude-code")
        .ok()
        .prints("home/.claude/skills/pdf");
    user.run("which pdf -a gemini-cli")
        .ok()
        .prints("project/.agents/skills/pdf");
    assert_eq!(
        user.json("list -a codex")["skills"][0]["shadows"][0]["loaded"],
        true
    );
    assert!(user.json("list -a cursor")["skills"][0]["shadows"][0]["loaded"].is_null());
    user.run("doctor -a claude-code")
        .exits(1)
        .prints("which differs")
        .prints("hint:");
    user.run("doctor -a gemini-cli").ok().prints("warning:");
}

#[test]
fn claude_code_goes_by_folder_lemonclaw_by_version_and_a_dropped_skill_shadows_nothing() {
    let user = User::new();
    user.skill("pdf", "").at("~/.claude/skills/other");
    user.skill("pdf", "").at(".claude/skills/pdf");
    assert_eq!(
        user.json("list -a claude-code")["skills"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    for version in ["1.9.0", "1.10.0"] {
        user.skill("pdf", version)
            .at(&format!(".lemonclaw/skills/pdf-{version}"));
    }
    user.run("which pdf -a lemonclaw").ok().prints("pdf-1.10.0");
    user.write(".agents/skills/pdf/SKILL.md", "---\nname: pdf\n---\n");
    user.skill("pdf", "").at("~/.gemini/skills/pdf");
    user.run("which pdf -a gemini-cli")
        .ok()
        .prints("home/.gemini");
    user.run("doctor -a gemini-cli")
        .exits(1)
        .prints("gemini-cli would drop it: there is no description");
}

#[test]
fn plyngents_view_follows_its_config_and_a_broken_one_is_a_note() {
    let user = User::new();
    for folder in [
        "~/first/pdf",
        &format!("{}/skills/pdf", agents_folder("plyngent")),
        ".claude/skills/pdf",
    ] {
        user.skill("pdf", "").at(folder);
    }
    let config = &format!("{}/plyngent.toml", agents_folder("plyngent"));
    for (settings, winner) in [
        ("paths = [\"~/first\"]", "first"),
        ("", "plyngent/skills"),
        ("discover = [\"claude\"]", "project/.claude"),
    ] {
        user.write(config, format!("[skills]\n{settings}\n"));
        user.run("which pdf -a plyngent").ok().prints(winner);
    }
    user.append(config, "include_project_roots = false\n");
    user.fails("which pdf -a plyngent", "not-found");
    user.write(config, "[skills");
    user.run("which pdf -a plyngent")
        .ok()
        .says("settings, and ignores them");
}

#[test]
fn agent_smith_is_told_exactly_the_features_lines_that_it_lacks() {
    let user = User::with_registry();
    user.skill("pdf", "1.0.0")
        .file("actions/a.js", "")
        .publish();
    let (features, skill) = (user.path("features"), user.path("features/skills/pdf"));
    let lines = format!(
        "features:\n  - {}\n  - {}\n",
        features.display(),
        skill.display()
    );
    user.run("install pdf -a agent-smith")
        .ok()
        .says(&lines)
        .says("lm update");
    user.run("doctor").exits(1).prints("lacks `features:`");
    user.write(
        &format!("{}/config.yml", agents_folder("agent-smith")),
        lines,
    );
    user.run("install pdf").ok().never("features:");
    user.run("doctor").ok();
    user.write("features/skills/loose.txt", "");
    user.run("doctor").exits(1).prints("crashes agent-smith");
}

#[test]
fn agent_codes_python_skills_publish_install_and_list_and_their_clashes_are_found() {
    let user = User::with_registry();
    for name in ["hello_world", "rival"] {
        let source = format!(
            "raise SystemExit\nSKILL = {{'name': '{name}', 'description': 'Greets'}}\n\
             TOOL_SCHEMAS = [{{'function': {{'name': 'greet'}}}}]\nTOOL_CALLABLES = {{'greet': f}}\nCOMMANDS = {{'/hi': f}}\n"
        );
        user.write(&format!("../src/{name}/skill.py"), source);
    }
    user.run("publish ../src --version 1.0.0").ok();
    user.run("install hello_world -a agent-code").ok();
    user.run("list -a agent-code")
        .ok()
        .prints("hello_world  1.0.0  Greets");
    user.in_project("other")
        .run("install skillpkg -a agent-code")
        .ok()
        .says("would drop it: there is no skill.py");
    user.run("doctor").ok();
    user.run("install rival").ok();
    user.run("doctor")
        .exits(1)
        .prints("tool `greet` is defined by `hello_world`, `rival`")
        .prints("command `/hi`");
}

#[test]
fn a_user_can_add_an_agent_and_a_project_cannot() {
    let user = User::with_pdf();
    let entry = "[[agent]]\nid = \"mine\"\nproject = \".mine/skills\"\nuser = \"~/.mine/skills\"\nduplicates = \"first\"\nreload = \"press F5\"\n";
    user.append("skillpkg.toml", entry);
    user.run("install pdf -a mine")
        .exits(2)
        .says("counts only in the user manifest");
    user.write("~/.config/skillpkg/skillpkg.toml", entry);
    user.run("install pdf -a mine").ok().says("press F5");
    user.run("which pdf -a mine")
        .ok()
        .prints("project/.mine/skills/pdf");
}

#[test]
fn in_a_fresh_clone_a_removed_skill_leaves_every_committed_root() {
    let user = User::with_pdf();
    user.run("install pdf -a claude-code,codex").ok();
    user.delete(".skillpkg");
    user.replace("skillpkg.toml", ", \"codex\"", "");
    user.run("remove pdf").ok();
    assert_eq!(user.ls(".agents/skills"), "");
}
