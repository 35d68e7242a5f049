//! `list --agent` says what the agent sends to the model. `tests/interop/sessions.py` checks the
//! same rules against the real agents.

use serde_json::{Value, json};

use crate::support::*;

/// A user in a git repository, with a hand-made skill in each of `folders`.
fn with_skills(folders: &[&str]) -> User {
    let user = User::new();
    user.git(&user.project, "init");
    plant(&user, folders);
    user
}

fn plant(user: &User, folders: &[&str]) {
    for folder in folders {
        let name = folder.rsplit('/').next().unwrap().trim_start_matches('.');
        user.skill(name, "").file("where", folder).at(folder);
    }
}

fn with_frontmatter(user: &User, folder: &str, lines: &str) {
    let name = folder.rsplit('/').next().unwrap();
    let text = format!("---\nname: {name}\n{lines}\n---\n");
    user.write(&format!("{folder}/SKILL.md"), text);
}

fn skills(user: &User, line: &str) -> Vec<Value> {
    let listing = user.json(&format!("list {line}"));
    listing["skills"].as_array().unwrap().clone()
}

/// The names of the skills that are sent, with spaces between.
fn sent(user: &User, line: &str) -> String {
    let skills = skills(user, line);
    let loaded = skills.iter().filter(|skill| skill["loaded"] == true);
    Vec::from_iter(loaded.map(|skill| skill["name"].as_str().unwrap())).join(" ")
}

#[test]
fn each_agent_reaches_its_own_way_up_from_the_current_folder() {
    let user = with_skills(&[]);
    for root in [".claude/skills", ".agents/skills"] {
        for (folder, name) in [("..", "out"), (".", "top"), ("a", "mid"), ("a/b", "here")] {
            plant(&user, &[&format!("{folder}/{root}/{name}")]);
        }
        plant(&user, &[&format!("a/b/c/{root}/below")]);
    }
    for agent in ["claude-code", "codex", "opencode", "github-copilot"] {
        assert_eq!(sent(&user, &format!("-C a/b -a {agent}")), "here mid top");
    }
    assert_eq!(sent(&user, "-C a/b -a gemini-cli"), "here");
    assert_eq!(sent(&user, "-C a/b -a windsurf"), "");

    plant(&user, &["a/.claude/skills/top"]);
    user.run("which top -C a/b -a claude-code")
        .ok()
        .prints("project/a/.claude/skills/top")
        .says("shadows");
    user.delete(".git");
    assert_eq!(sent(&user, "-C a/b -a claude-code"), "here mid out top");
    assert_eq!(sent(&user, "-C a/b -a codex"), "here");
}

#[test]
fn an_agent_that_does_not_look_upwards_earns_a_note_below_the_project() {
    let user = User::with_pdf();
    user.write("docs/a.md", "");
    user.run("install pdf -a gemini-cli -C docs")
        .ok()
        .never("does not read");
    let unread = "when it is started in this folder";
    user.run("doctor --strict -C docs").ok().prints(unread);
    user.run("list -a gemini-cli -C docs").ok().says(unread);
    user.run("doctor --strict").ok();
}

#[test]
fn a_worktree_without_skills_gets_the_main_checkouts_in_claude_code() {
    let user = with_skills(&[]);
    user.write("a.txt", "");
    user.commit(&user.project);
    plant(&user, &[".claude/skills/main", ".claude/skills/off"]);
    let settings = r#"{"skillOverrides": {"off": "off"}}"#;
    user.write(".claude/settings.local.json", settings);
    user.git(&user.project, "worktree add ../tree");
    let tree = user.in_project("tree");
    assert_eq!(sent(&tree, "-a claude-code"), "main");
    plant(&tree, &[".claude/skills/own"]);
    assert_eq!(sent(&tree, "-a claude-code"), "own");
}

#[test]
fn each_agent_goes_as_deep_as_it_really_does() {
    let user = with_skills(&[]);
    for root in [".agents/skills", ".claude/skills", "~/.openclaw/skills"] {
        for path in [
            "a",
            "a/examples/inner",
            "group/b",
            "1/2/3/4/5/six",
            "1/2/3/4/5/6/seven",
            ".dotted",
        ] {
            plant(&user, &[&format!("{root}/{path}")]);
        }
    }
    for (agent, expected) in [
        ("claude-code", ".dotted a"),
        ("gemini-cli", "a"),
        ("codex", "a b inner six"),
        ("openclaw", "a b six"),
        ("github-copilot", "a b seven six"),
        ("opencode", "a b dotted inner seven six"),
    ] {
        assert_eq!(sent(&user, &format!("-a {agent}")), expected, "{agent}");
    }
    user.run("which b -a codex").ok().prints("group/b");
    user.run("doctor -a codex")
        .ok()
        .prints("also loads .agents/skills/a/examples/inner/SKILL.md")
        .never("group");
}

#[cfg(unix)]
#[test]
fn links_among_nested_skills_are_followed_once() {
    let user = with_skills(&[".agents/skills/group/a", "../elsewhere/b"]);
    user.link(".agents/skills/group/loop", "..");
    user.link(".agents/skills/group/more", user.outside("elsewhere"));
    user.link("../elsewhere/again", ".");
    let found = skills(&user, "-a opencode");
    assert_eq!(sent(&user, "-a opencode"), "a b");
    assert!(found.iter().all(|skill| skill["shadows"] == json!([])));
}

#[test]
fn claude_codes_switches_count_in_the_order_of_its_settings() {
    let names = ["off", "terse", "manual", "revived", "plain"];
    let user = with_skills(&[]);
    for name in names {
        plant(&user, &[&format!(".claude/skills/{name}")]);
    }
    let write = |file: &str, overrides: Value| {
        user.write(file, json!({ "skillOverrides": overrides }).to_string());
    };
    write(
        "~/.claude/settings.json",
        json!({"revived": "off", "off": "on"}),
    );
    write(
        ".claude/settings.json",
        json!({"off": "off", "terse": "name-only"}),
    );
    write(
        ".claude/settings.local.json",
        json!({"revived": "on", "manual": "user-invocable-only"}),
    );
    assert_eq!(sent(&user, "-a claude-code"), "plain revived terse");
    user.run("which off -a claude-code")
        .ok()
        .says("has it switched off, because of .claude/settings.json");
    assert_eq!(
        user.json("which terse -a claude-code")["cost"],
        "- terse\n".len()
    );
    user.write("sub/a.txt", "");
    assert_eq!(
        sent(&user, "-a claude-code -C sub"),
        "off plain revived terse"
    );
}

#[test]
fn a_skill_can_keep_itself_out_of_the_list() {
    let user = with_skills(&[]);
    for root in [".claude/skills", ".agents/skills"] {
        let write = |name: &str, line: &str| {
            let lines = format!("description: A: b\n{line}");
            with_frontmatter(&user, &format!("{root}/{name}"), &lines);
        };
        write("manual", "disable-model-invocation: true");
        write("auto", "disable-model-invocation: false");
        write("by-path", "paths: ['*.py']");
        write("explicit", "license: MIT");
        let policy = "policy:\n  allow_implicit_invocation: false\n";
        user.write(&format!("{root}/explicit/agents/openai.yaml"), policy);
    }
    assert_eq!(sent(&user, "-a claude-code"), "auto explicit");
    assert_eq!(sent(&user, "-a codex"), "auto by-path manual");
    user.run("list -a claude-code")
        .ok()
        .prints("uses it only when you ask for it");
}

#[test]
fn codex_switches_by_name_or_by_file_and_a_copy_that_is_off_is_no_duplicate() {
    let user = with_skills(&[
        ".agents/skills/a",
        ".agents/skills/twin",
        "~/.agents/skills/twin",
        "~/.codex/skills/.system/built-in",
    ]);
    user.run("doctor -a codex").exits(1);
    let file = json!(user.path("~/.agents/skills/twin/SKILL.md"));
    let entries = ["name = 'a'".to_owned(), format!("path = {file}")];
    for entry in entries {
        let entry = format!("[[skills.config]]\n{entry}\nenabled = false\n");
        user.append("~/.codex/config.toml", &entry);
    }
    assert_eq!(sent(&user, "-a codex"), "built-in twin");
    assert_eq!(
        user.json("which twin -a codex")["shadows"][0]["loaded"],
        false
    );
    user.run("doctor -a codex --strict").ok();

    plant(&user, &[".agents/skills/built-in"]);
    user.run("doctor -a codex")
        .ok()
        .prints("warning: `built-in` is in");
    user.append(
        "~/.codex/config.toml",
        "[skills.bundled]\nenabled = false\n",
    );
    user.run("doctor -a codex --strict").ok();
}

#[test]
fn the_other_agents_switches_count_too() {
    let user = with_skills(&[".agents/skills/aa", ".agents/skills/ab", "extra/c"]);
    let (top, extra) = (json!(user.project), json!(user.path("extra")));
    let gemini = r#"{ /* mine */ "skills": {"disabled": ["AA"]} }"#;
    user.write("~/.gemini/settings.json", gemini);
    user.write("~/.copilot/settings.json", r#"{"disabledSkills": ["aa"]}"#);
    let opencode = r#"{"permission": {"skill": {"a*": "deny", "ab": "ask"}},
        "skills": {"paths": ["extra"]},}"#;
    user.write("opencode.jsonc", opencode);
    let openclaw = format!(
        "{{agents: {{defaults: {{workspace: {top}}}}},
          skills: {{entries: {{aa: {{enabled: false}}}}, load: {{extraDirs: [{extra}]}}}}}}"
    );
    user.write("~/.openclaw/openclaw.json", openclaw);
    for (agent, expected) in [
        ("gemini-cli", "ab"),
        ("github-copilot", "ab"),
        ("opencode", "ab c"),
        ("openclaw", "ab c"),
    ] {
        assert_eq!(sent(&user, &format!("-a {agent}")), expected, "{agent}");
    }
    user.run("list -a gemini-cli").ok().says("trust the folder");
    let distrust = format!(r#"{{{top}: "DO_NOT_TRUST"}}"#);
    user.write("~/.gemini/trustedFolders.json", distrust);
    assert_eq!(sent(&user, "-a gemini-cli"), "");
}

#[test]
fn claude_codes_plugins_are_those_in_its_record_that_the_settings_name() {
    let cache = "~/.claude/plugins/cache/team";
    let user = with_skills(&[".claude/skills/pdf"]);
    let mut record = json!({});
    for name in ["docs", "unused", "foreign", "unnamed"] {
        plant(&user, &[&format!("{cache}/{name}/2/skills/pdf")]);
        plant(&user, &[&format!("{cache}/{name}/1/skills/old")]);
        let folder = user.path(&format!("{cache}/{name}/2"));
        record[format!("{name}@team")] = json!([{ "scope": "user", "installPath": folder }]);
    }
    record["foreign@team"][0]["projectPath"] = json!(user.outside("other"));
    let record = json!({ "version": 2, "plugins": record }).to_string();
    user.write("~/.claude/plugins/installed_plugins.json", record);
    let enabled = json!({"docs@team": true, "unused@team": false, "foreign@team": true});
    let settings = json!({ "enabledPlugins": enabled, "skillOverrides": {"docs:pdf": "off"} });
    user.write("~/.claude/settings.json", settings.to_string());
    plant(&user, &[&format!("{cache}/docs/2/more/extra")]);
    let manifest = r#"{"name": "docs", "skills": ["./more", "../1/skills"]}"#;
    user.write(
        &format!("{cache}/docs/2/.claude-plugin/plugin.json"),
        manifest,
    );
    user.write(
        &format!("{cache}/docs/2/skills/pdf/requirements.txt"),
        "pypdf\n",
    );

    let before = contents(&user.home);
    assert_eq!(sent(&user, "-a claude-code"), "docs:extra docs:pdf pdf");
    assert_eq!(
        user.json("which docs:pdf -a claude-code")["plugin"],
        "docs@team"
    );
    user.run("list -a claude-code")
        .ok()
        .prints("(plugin docs@team)");
    user.run("doctor -a claude-code --strict").ok();
    assert_eq!(sent(&user, ""), "pdf");
    let mut after = contents(&user.home);
    after.retain(|path, _| path.starts_with(".claude"));
    assert_eq!(after, before);

    let folder = user.path("~/.claude/plugins/marketplaces/team");
    let known = json!({"team": {"source": {"source": "git"}, "installLocation": folder}});
    user.write(
        "~/.claude/plugins/known_marketplaces.json",
        known.to_string(),
    );
    let list = "~/.claude/plugins/marketplaces/team/.claude-plugin/marketplace.json";
    user.write(list, r#"{"plugins": [{"name": "unused"}]}"#);
    assert_eq!(sent(&user, "-a claude-code"), "pdf");
}

#[test]
fn codexs_plugins_and_geminis_extensions_are_listed_with_their_origin() {
    let cache = "~/.codex/plugins/cache/team";
    let user = with_skills(&[
        &format!("{cache}/docs/1.9.0/skills/old"),
        &format!("{cache}/docs/1.10.0/skills/pdf"),
        &format!("{cache}/unused/1.0.0/skills/pdf"),
        "~/.gemini/extensions/x/skills/pdf",
        "~/.gemini/extensions/y/skills/unused",
    ]);
    let config =
        "[plugins.'docs@team']\nenabled = true\n[plugins.'unused@team']\nenabled = false\n";
    user.write("~/.codex/config.toml", config);
    assert_eq!(sent(&user, "-a codex"), "docs:pdf");
    user.run("which pdf -a codex")
        .ok()
        .says("from the plugin docs@team");

    for name in ["x", "y"] {
        let file = format!("~/.gemini/extensions/{name}/gemini-extension.json");
        user.write(&file, json!({ "name": name }).to_string());
    }
    let rules = r#"{"x": {"overrides": ["!/nowhere/*"]}, "y": {"overrides": ["!/*"]}}"#;
    user.write("~/.gemini/extensions/extension-enablement.json", rules);
    assert_eq!(sent(&user, "-a gemini-cli"), "pdf");
    assert_eq!(user.json("which pdf -a gemini-cli")["plugin"], "x");
}

#[test]
fn a_broken_settings_file_is_a_note_and_the_others_still_count() {
    let user = with_skills(&[".claude/skills/a", ".claude/skills/b", ".agents/skills/a"]);
    let settings = "\u{feff}{\r\n\"skillOverrides\": {\"a\": \"off\"}}";
    user.write("~/.claude/settings.json", settings);
    let deep = "[".repeat(100_000);
    let bad_value = r#"{"skillOverrides": {"b": "maybe"}}"#;
    for broken in ["{", "[1]", "// c\n{}", bad_value, &deep] {
        user.write(".claude/settings.json", broken);
        assert_eq!(sent(&user, "-a claude-code"), "b");
        for command in ["list", "which b", "doctor --strict"] {
            user.run(&format!("{command} -a claude-code"))
                .ok()
                .says("settings, and ignores them: .claude/settings.json:1:");
        }
    }
    user.write("~/.codex/config.toml", "[skills");
    user.run("list -a codex").ok().says("config.toml:1:");
}

#[test]
fn doctor_warns_from_the_skill_that_does_not_fit_and_its_hint_works() {
    let user = User::with_registry();
    let description = |length| format!("description: {}", "x".repeat(length));
    with_frontmatter(&user, "../source/large", &description(1000));
    user.run("publish ../source/large --version 1.0.0").ok();
    user.run("install large -a claude-code").ok();
    let add = |index| {
        with_frontmatter(
            &user,
            &format!(".claude/skills/s{index:02}"),
            &description(300),
        )
    };
    (0..73).for_each(add);
    let budget = user.json("list -a claude-code")["budget"].clone();
    assert_eq!(budget["used"], 6450 + 1010 + 73 * 308);
    assert_eq!(budget["limit"], 30_000);
    user.run("doctor --strict").ok();

    add(73);
    user.run("doctor --strict")
        .exits(1)
        .prints("claude-code would drop or shorten some descriptions")
        .prints("the largest are `large` (1010), `s00` (308)")
        .prints("`skillpkg disable large`");
    user.run("disable large").ok();
    user.run("doctor --strict").ok();

    for (settings, limit) in [
        (json!({"skillListingBudgetFraction": 0.02}), 60_000),
        (json!({"model": "claude-sonnet-4-5"}), 8000),
        (
            json!({"env": {"ANTHROPIC_DEFAULT_OPUS_MODEL": "claude-opus-4-5"}}),
            8000,
        ),
        (
            json!({"env": {"SLASH_COMMAND_TOOL_CHAR_BUDGET": "123"}}),
            123,
        ),
    ] {
        user.write(".claude/settings.json", settings.to_string());
        assert_eq!(user.json("list -a claude-code")["budget"]["limit"], limit);
    }
}

#[test]
fn a_budget_counts_what_the_agent_counts_or_is_said_to_be_unknown() {
    let user = with_skills(&[".agents/skills/a"]);
    with_frontmatter(
        &user,
        ".claude/skills/wide",
        "description: 数据\nwhen_to_use: Now",
    );
    user.write(".claude/commands/go.md", "Run it.");
    let listing = user.json("list -a claude-code");
    assert_eq!(listing["skills"][0]["cost"], "- wide: abcd - Now\n".len());
    assert_eq!(
        listing["budget"]["used"],
        6450 + 19 + "- go: Run it.\n".len()
    );
    user.run("list -a codex").ok().says("has no descriptions");
    user.run("list -a gemini-cli")
        .ok()
        .says("and has no budget");
    user.run("list -a opencode")
        .ok()
        .says("its budget is not known");
    user.run("doctor -a windsurf")
        .ok()
        .prints("its budget is not known");
}

#[test]
fn a_setting_can_switch_all_skills_off_or_move_the_top() {
    let user = with_skills(&[
        ".claude/skills/a",
        ".agents/skills/a",
        "sub/.agents/skills/b",
    ]);
    with_frontmatter(&user, ".claude/skills/c", "description: C.\npaths: []");
    assert_eq!(sent(&user, "-a claude-code"), "a c");
    user.write(
        ".claude/settings.json",
        r#"{"permissions": {"deny": ["Skill"]}}"#,
    );
    assert_eq!(sent(&user, "-a claude-code"), "");
    for (settings, expected) in [
        (json!({"tools": {"skill": false}}), ""),
        (json!({"permission": "deny"}), ""),
        (
            json!({"permission": {"*": "deny", "skill": {"c": "allow"}}}),
            "c",
        ),
        (
            json!({"agent": {"build": {"permission": {"skill": {"a": "deny"}}}}}),
            "c",
        ),
    ] {
        user.write("opencode.json", settings.to_string());
        assert_eq!(sent(&user, "-a opencode"), expected, "{settings}");
    }
    user.write("sub/package.json", "{}");
    user.write(
        "~/.codex/config.toml",
        "project_root_markers = ['package.json']",
    );
    assert_eq!(sent(&user, "-a codex -C sub"), "b");
}
