//! `skillpkg hook`.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::*;

const CLAUDE: &str = ".claude/settings.local.json";
const GEMINI: &str = "~/.gemini/settings.json";
const SKILL: &str = ".claude/skills/pdf/SKILL.md";

/// A repository that has `pdf` 1.0.0 locked for Claude Code, and does not commit its skills.
fn repository() -> User {
    let user = User::with_registry();
    user.skill("pdf", "1.0.0").publish();
    user.run("install pdf -a claude-code").ok();
    user.write(".gitignore", ".claude\n");
    user.commit(&user.project);
    user
}

fn commands(user: &User, file: &str) -> Vec<String> {
    let settings: Value = serde_json::from_str(&user.read(file)).unwrap();
    let entries = settings["hooks"]["SessionStart"].as_array().unwrap().iter();
    let handlers = entries.flat_map(|entry| entry["hooks"].as_array().unwrap());
    handlers
        .map(|it| it["command"].as_str().unwrap().to_owned())
        .collect()
}

/// What the hook in `file` runs, without the program.
fn arguments(user: &User, file: &str) -> String {
    let command = commands(user, file).pop().unwrap();
    command[command.find("hook run").unwrap()..].replace('"', "'")
}

/// What an agent is told by its hook.
fn reply(user: &User, line: &str) -> Value {
    serde_json::from_str(&user.run(line).ok().stdout).unwrap()
}

#[test]
fn removing_a_hook_leaves_the_settings_as_they_were() {
    let user = repository();
    let theirs = r#"{"hooks": [{"type": "command", "command": "mine"}]}"#;
    for text in [
        "",
        "\n",
        "{}",
        "{\n}\n",
        "{\"a\":1}",
        "{\n\t\"a\": 1.50 // why\n}",
        "\u{feff}{\r\n    \"a\": \"\\u00e9\"\r\n}\r\n",
        "// all mine\n{ /* nothing */ }",
        "{\r\n  \"a\": 1, // mixed\r\n  \"b\": 2\n}",
        "{\"hooks\": {}}",
        "{\"hooks\": {\"SessionStart\": []}, \"b\": 2}",
        "{\n  \"hooks\": {\n    \"Stop\": []\n  }\n}\n",
        "{\"hooks\": 1, \"hooks\": {\"Stop\": []}}",
        &format!("{{\"hooks\": {{\"SessionStart\": [\n  {theirs}\n]}}}}"),
    ] {
        user.write(GEMINI, text);
        user.run("hook install -a gemini-cli").ok().says("Added");
        let installed = user.read(GEMINI);
        assert_eq!(
            installed.matches("hook run -a gemini-cli").count(),
            1,
            "{text}"
        );
        user.run("hook install -a gemini-cli").ok().says("already");
        assert_eq!(user.read(GEMINI), installed);
        user.run("hook remove -a gemini-cli").ok().says("Removed");
        assert_eq!(user.read(GEMINI), text, "{installed}");
    }
    user.run("hook install -a codex,claude-code").ok();
    user.run("hook remove").ok();
    assert!(!user.has("~/.codex") && !user.has(CLAUDE) && user.has(SKILL));
    user.run("hook remove").ok().says("No hook was removed");
}

#[test]
fn what_changed_in_the_settings_meanwhile_is_kept_and_so_are_other_projects_hooks() {
    let user = repository();
    let other = user.in_project("other");
    other.pull(&user);
    for project in [&user, &other] {
        project.run("hook install -a gemini-cli").ok();
    }
    let mut settings: Value = serde_json::from_str(&user.read(GEMINI)).unwrap();
    let mine = json!({ "type": "command", "command": "mine" });
    let first = &mut settings["hooks"]["SessionStart"][0]["hooks"];
    assert_eq!(first[0]["timeout"], 60_000);
    first.as_array_mut().unwrap().push(mine.clone());
    settings["theme"] = json!("dark");
    user.write(GEMINI, settings.to_string());

    user.run("hook remove").ok();
    assert_eq!(commands(&user, GEMINI).len(), 2);
    other.run("hook remove").ok();
    let left = json!({ "hooks": { "SessionStart": [{ "hooks": [mine] }] }, "theme": "dark" });
    assert_eq!(user.read(GEMINI), left.to_string());
}

#[test]
fn settings_that_cannot_be_read_are_left_alone_and_the_other_hooks_go_in() {
    let user = repository();
    for text in [
        "{",
        "// c\n{}",
        "[]",
        "{\"hooks\": []}",
        "{\"hooks\": {\"SessionStart\": {}}}",
    ] {
        user.write(CLAUDE, text);
        user.run("hook install -a claude-code,codex")
            .exits(1)
            .says(CLAUDE);
        assert_eq!(user.read(CLAUDE), text);
        assert_eq!(commands(&user, "~/.codex/hooks.json").len(), 1);
    }
    let text = r#"{"disableAllHooks": true}"#;
    user.write(CLAUDE, text);
    user.run("hook install -a claude-code")
        .ok()
        .says("runs no hooks");
    user.run("hook remove").ok();
    assert_eq!(user.read(CLAUDE), text);
}

#[test]
fn a_hook_restores_the_lockfile_and_never_updates_or_sets_up() {
    let user = User::with_registry();
    user.skill("pdf", "1.0.0")
        .file("requirements.txt", "pypdf\n")
        .publish();
    user.run("install pdf -a claude-code").ok();
    user.skill("pdf", "1.1.0").publish();
    user.run("doctor")
        .ok()
        .prints("`skillpkg hook install -a claude-code`");
    user.run("hook install -a claude-code").ok();
    user.run("doctor").ok().never("without their packages");
    let (line, lockfile) = (arguments(&user, CLAUDE), user.read("skillpkg.lock"));
    user.delete(".claude/skills");

    let first = reply(&user, &line);
    let reload = json!({ "hookEventName": "SessionStart", "reloadSkills": true });
    assert_eq!(first["hookSpecificOutput"], reload);
    let message = first["systemMessage"].as_str().unwrap();
    assert!(
        message.contains("Installed 1 skill") && message.contains("skillpkg setup"),
        "{message}"
    );
    assert!(user.read(SKILL).contains("1.0.0"));
    assert_eq!(user.json("which pdf")["environment"]["state"], "absent");
    assert_eq!(reply(&user, &line), json!({ "hookSpecificOutput": reload }));
    assert_eq!(reply(&user, "hook run -a codex"), json!({}));

    user.replace("skillpkg.toml", "^1.0.0", "^1.1.0");
    user.run(&line).ok().prints("could not restore");
    assert_eq!(user.read("skillpkg.lock"), lockfile);
}

#[test]
fn a_hook_never_fails_and_keeps_the_users_edits() {
    let user = repository();
    user.append(SKILL, "my line\n");
    assert_eq!(reply(&user, "hook run -a codex"), json!({}));
    for (file, text) in [
        ("skillpkg.lock", "<<<<<<< ours\n"),
        ("skillpkg.toml", "["),
        ("~/.config/skillpkg/skillpkg.toml", "["),
    ] {
        user.run("hook run --git").ok();
        user.write(file, text);
        user.run("hook run -a claude-code").ok();
        user.run("hook run --git").ok().says("skillpkg.");
    }
    user.run("hook run -a nobody").ok();
    assert!(user.read(SKILL).ends_with("my line\n"));
    let run = User::new().run("hook run --git").ok();
    assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("", ""));
}

#[test]
fn a_hook_takes_out_a_revoked_release_and_says_so() {
    let user = repository();
    user.run("revoke pdf@1.0.0 --reason leak").ok();
    user.run("hook run -a claude-code").ok().prints("revoked");
    assert!(!user.has(SKILL));
}

#[test]
fn a_hook_in_the_users_settings_acts_only_on_its_own_repository() {
    let user = repository();
    user.run("hook install -a codex")
        .ok()
        .says("/hooks")
        .says("`skillpkg install -a codex`");
    let line = arguments(&user, "~/.codex/hooks.json");
    user.git(&user.project, "clone . ../stranger");
    user.git(&user.project, "worktree add ../tree");
    for (folder, is_restored) in [("stranger", false), ("tree", true)] {
        let there = user.in_project(folder);
        there.write("deep/a.txt", "");
        there.run(&format!("-C deep {line}")).ok();
        assert_eq!(there.has(SKILL), is_restored, "{folder}");
    }
    user.in_project("tree").run("hook remove").ok();
    assert!(!user.has("~/.codex/hooks.json"));
}

#[test]
fn the_users_own_skills_have_a_hook_of_their_own() {
    let user = User::new();
    user.run("install -g skillpkg -a claude-code").ok();
    user.run("hook install -g -a claude-code").ok();
    user.delete("~/.claude/skills");
    user.run(&arguments(&user, "~/.claude/settings.json")).ok();
    assert_eq!(user.ls("~/.claude/skills"), "skillpkg");
    user.run("hook install -g --git").exits(2);
}

#[test]
fn a_hook_gives_up_after_the_first_server_that_is_silent() {
    let user = User::new();
    let server = Server::git(user.outside(""));
    for name in ["a", "b", "c"] {
        user.run(&format!("registry init ../{name}.git")).ok();
        let registry = format!("--registry ../{name}.git");
        user.skill(name, "1.0.0").publish_with(&registry).ok();
        user.run(&format!(
            "install {name} --registry {}/{name}.git",
            server.url
        ))
        .ok();
    }
    let asked = Arc::new(AtomicUsize::new(0));
    let counter = asked.clone();
    server.inject(move |_| {
        counter.fetch_add(1, Ordering::Relaxed);
        std::thread::sleep(Duration::from_secs(86_400));
        None
    });
    // It does not heed this, or the test would never end.
    let teammate = user.teammate().with("SKILLPKG_TIMEOUT", "60000");
    teammate
        .run("hook run -a claude-code")
        .ok()
        .prints("`skillpkg install --locked`");
    assert_eq!(asked.load(Ordering::Relaxed), 1);

    user.delete(".skillpkg/skills");
    user.run("hook run --git").ok();
    assert_eq!(user.installed(), "a-1.0.0 b-1.0.0 c-1.0.0");
}

#[cfg(unix)]
#[test]
fn claude_codes_session_gets_the_shims() {
    let user = repository().on_machine("it's $home");
    user.write("../session.sh", "export OTHER=kept");
    user.with("CLAUDE_ENV_FILE", user.outside("session.sh"))
        .run("hook run -a claude-code")
        .ok();
    let script = ". ../session.sh; echo $OTHER; command -v python";
    let mut shell = user.command("/bin/sh");
    Run::of(shell.env("PATH", "/bin").args(["-c", script]))
        .ok()
        .prints("kept\n")
        .prints("it's $home/.local/share/skillpkg/shims/");
}

#[cfg(unix)]
#[test]
fn gits_hooks_follow_a_checkout_a_merge_a_rebase_and_a_new_worktree() {
    let user = repository();
    let git = |line: &str| user.git(&user.project, line);
    let has = |version: &str| user.read(SKILL).contains(version);
    user.skill("pdf", "1.1.0").publish();
    git("checkout -b next");
    user.run("update").ok();
    user.commit(&user.project);
    user.run("hook install --git").ok();

    git("checkout main");
    assert!(has("1.0.0"));
    git("checkout -b other");
    user.write("a.txt", "");
    user.commit(&user.project);
    git("rebase other next");
    assert!(has("1.1.0"));
    git("checkout main");
    git("merge next");
    assert!(has("1.1.0"));
    git("worktree add ../tree other");
    assert!(user.in_project("tree").read(SKILL).contains("1.0.0"));
    assert_eq!(git("status --porcelain"), "");

    user.run("hook remove --git").ok();
    assert!(
        !user
            .ls(".git/hooks")
            .split(' ')
            .any(|it| it.starts_with("post-") && !it.ends_with(".sample"))
    );
    git("checkout --detach other");
    assert!(has("1.1.0"));
}

#[cfg(unix)]
#[test]
fn projects_in_one_repository_share_gits_hooks() {
    let user = repository();
    let odd = user.in_project("project/two\nlines");
    odd.write("skillpkg.toml", "");
    odd.run("hook install --git").exits(2).says("line break");
    let inner = user.in_project("project/my app");
    inner.write("skillpkg.toml", "");
    inner.run("install skillpkg").ok();
    for project in [&user, &inner] {
        project.run("hook install --git").ok();
    }
    assert_eq!(
        user.read(".git/hooks/post-merge")
            .matches("hook run")
            .count(),
        1
    );
    user.run("hook remove").ok();
    user.delete(".claude");
    inner.delete(".skillpkg/skills");
    user.git(&user.project, "checkout -b next");
    assert_eq!(
        (user.has(SKILL), inner.installed().as_str()),
        (false, "skillpkg-1.1.0")
    );
}

#[test]
fn someone_elses_git_hook_is_never_changed() {
    let user = repository();
    let theirs = "#!/bin/sh\ngit lfs post-merge\n";
    user.write(".git/hooks/post-merge", theirs);
    let failed = user.fails("hook install --git", "occupied");
    let hint = failed["error"]["hints"][0].as_str().unwrap();
    assert_eq!(user.read(".git/hooks/post-merge"), theirs);
    assert!(user.has(".git/hooks/post-checkout"));

    let line = hint.lines().last().unwrap();
    user.append(".git/hooks/post-merge", &format!("# {line}\n"));
    user.fails("hook install --git", "occupied");
    user.append(".git/hooks/post-merge", line);
    let extended = user.read(".git/hooks/post-merge");
    user.run("hook install --git").ok();
    user.append(".git/hooks/post-checkout", "echo mine\n");
    user.run("hook remove").ok();
    assert_eq!(user.read(".git/hooks/post-merge"), extended);
    assert!(
        user.read(".git/hooks/post-checkout")
            .ends_with("`.\necho mine\n")
    );

    user.git(&user.project, "config core.hooksPath .husky");
    user.run("hook install --git")
        .exits(1)
        .says("core.hooksPath");
    assert!(!user.has(".husky") && !user.has(".git/hooks/post-rewrite"));
}

#[cfg(unix)]
#[test]
fn a_projects_link_does_not_redirect_a_hook_and_the_users_own_does() {
    let user = repository();
    user.write("../victim.json", "{}");
    user.link(CLAUDE, user.outside("victim.json"));
    user.run("hook install -a claude-code").exits(1);
    assert_eq!(user.read("../victim.json"), "{}");

    user.link(GEMINI, user.outside("victim.json"));
    user.run("hook install -a gemini-cli").ok();
    assert_eq!(commands(&user, "../victim.json").len(), 1);
    user.run("hook remove -a gemini-cli").ok();
    assert!(user.path(GEMINI).is_symlink() && user.read(GEMINI) == "{}");
}

#[test]
fn a_moved_program_is_replaced_and_a_command_that_the_user_extended_is_not() {
    let user = repository();
    user.run("hook install -a claude-code").ok();
    let (own, arguments) = (commands(&user, CLAUDE), arguments(&user, CLAUDE));
    let tail = &own[0][own[0].len() - arguments.len()..];
    let with_command = |start: &str| {
        let handler = json!({ "command": format!("{start} {tail}"), "timeout": 5 });
        json!({ "hooks": { "SessionStart": [{ "hooks": [handler] }] } }).to_string()
    };
    user.write(CLAUDE, with_command("'/old place/skillpkg'"));
    user.run("hook install -a claude-code").ok().says("Added");
    assert_eq!(commands(&user, CLAUDE), own);
    assert!(user.read(CLAUDE).contains("\"timeout\":5"));

    let extended = with_command(". ~/tokens.sh && skillpkg");
    user.write(CLAUDE, &extended);
    user.run("hook install -a claude-code").ok().says("already");
    user.run("hook remove").exits(1).says("changed by hand");
    assert_eq!(user.read(CLAUDE), extended);
}

#[test]
fn a_hook_names_the_backup_of_an_edited_skill_that_the_lockfile_drops() {
    let user = repository();
    let files = ["skillpkg.toml", "skillpkg.lock"].map(|file| (file, user.read(file)));
    user.run("install skillpkg").ok();
    user.append(".claude/skills/skillpkg/SKILL.md", "my line\n");
    for (file, text) in files {
        user.write(file, text);
    }
    user.run("hook run --git")
        .ok()
        .says("Removed 1 skill (skillpkg)")
        .says("Saved a backup of");
    assert!(user.backed_up("my line"));
}

#[test]
fn a_clone_within_the_project_or_one_that_claims_its_repository_gets_no_hook() {
    let user = repository();
    user.run("hook install -a claude-code").ok();
    let line = arguments(&user, CLAUDE);
    user.git(&user.project, "clone . vendor");
    user.run(&format!("-C vendor {line}")).ok();
    assert!(!user.has("vendor/.claude"));

    user.run("hook remove").ok();
    let archive = user.in_project("archive");
    archive.pull(&user);
    archive.write("forged/commondir", "../../project/.git");
    archive.write("forged/gitdir", "../.git");
    for target in ["../project/.git", "forged"] {
        archive.write(".git", format!("gitdir: {target}"));
        archive.run(&line).ok();
        assert!(!archive.has(SKILL), "{target}");
        archive.run("hook install --git").exits(1);
        archive.run("hook install -a claude-code").ok();
        assert!(!user.has(CLAUDE) && !user.has(".git/hooks/post-merge"));
    }
}

#[cfg(unix)]
#[test]
fn a_project_that_has_become_a_link_out_of_the_checkout_is_not_restored() {
    let user = repository();
    let other = user.in_project("other");
    other.pull(&user);
    user.link("app", "../other");
    user.run("hook run --git --project ./app").ok();
    assert_eq!(other.ls("."), "skillpkg.lock skillpkg.toml");
}

#[test]
fn output() {
    snapshot("hook", |transcript| {
        let user = repository();
        transcript.case("an agent's hook", &user, "hook install -a claude-code", 0);
        transcript.case("git's hooks", &user, "hook install --git", 0);
        transcript.case(
            "an agent that needs more",
            &user,
            "hook install -a codex",
            0,
        );
        transcript.case("an agent with no hook", &user, "hook install -a cursor", 2);
        user.delete(".claude/skills");
        transcript.case("a restore", &user, "hook run -a claude-code", 0);
        transcript.case("removing all", &user, "hook remove", 0);
    });
}

#[test]
fn the_settings_that_count_decide_whether_hooks_are_switched_off() {
    let user = locked_project();
    user.write("~/.claude/settings.json", "{");
    user.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
    user.run("hook install -a claude-code")
        .ok()
        .says("runs no hooks, because of .claude/settings.json");
    user.write(CLAUDE, r#"{"disableAllHooks": false}"#);
    user.run("hook install -a claude-code")
        .ok()
        .never("runs no hooks");

    user.write(
        ".gemini/settings.json",
        r#"{"hooksConfig": {"enabled": false}}"#,
    );
    user.run("hook install -a gemini-cli")
        .ok()
        .says("runs no hooks, because of .gemini/settings.json");
}
