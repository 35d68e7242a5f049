//! Taking over from the `skills` installer.

use serde_json::json;

use crate::support::*;

fn entry(user: &User, name: &str) -> serde_json::Value {
    user.skill(name, "").at(&format!("../repo/skills/{name}"));
    user.commit(user.outside("repo"));
    let url = file_url(user.outside("repo"));
    json!({ "source": "o/repo", "sourceUrl": url, "sourceType": "git", "skillPath": format!("skills/{name}/SKILL.md") })
}

#[test]
fn folders_that_match_are_taken_over_and_the_rest_are_left_alone() {
    let user = User::new();
    let skills = json!({ "same": entry(&user, "same"), "edited": entry(&user, "edited"), "absent": entry(&user, "absent") });
    user.write(
        "skills-lock.json",
        json!({ "version": 1, "skills": skills }).to_string(),
    );
    user.skill("same", "").at(".agents/skills/same");
    #[cfg(unix)]
    user.link(".claude/skills/same", "../../.agents/skills/same");
    let edited = contents(
        user.skill("edited", "")
            .file("mine.md", "")
            .at(".agents/skills/edited"),
    );
    user.skill("hub", "")
        .file(
            ".clawhub/origin.json",
            r#"{"slug":"hub","installedVersion":"1.4.0"}"#,
        )
        .at("skills/hub");
    let before = contents(&user.project);
    user.run("import --dry-run").ok().says("Would pin 3 skills");
    assert_eq!(contents(&user.project), before);

    let report = user
        .run("import")
        .ok()
        .says("took over 1 folder")
        .prints(".agents/skills/edited differs");
    report.prints("skillpkg publish ./skills/hub --version 1.4.0");
    assert!(user.has(".agents/skills/same/.skillpkg.json") && user.has(".agents/skills/absent"));
    #[cfg(unix)]
    assert!(user.path(".claude/skills/same").is_symlink());
    assert_eq!(contents(user.path(".agents/skills/edited")), edited);
    user.run("install edited --force").ok();
    user.run("verify").ok();
    user.teammate().run("install --locked").ok();
}

#[test]
fn the_users_lockfile_is_imported_with_g_and_a_lost_source_is_reported() {
    let user = User::new();
    let skills = json!({ "same": entry(&user, "same"), "lost": { "source": "../nowhere", "sourceType": "local" } });
    user.write(
        "~/.agents/.skill-lock.json",
        json!({ "version": 3, "skills": skills }).to_string(),
    );
    user.skill("same", "").at("~/.agents/skills/same");
    user.run("import -g")
        .exits(1)
        .says("took over 1 folder")
        .says("`lost`");
    user.run("verify -g").ok();
    user.run("import").exits(1).says("found nothing to import");
}

#[test]
fn the_users_scope_is_suggested_only_where_it_may_help() {
    let user = User::new();
    for line in ["import", "update", "registry remove team"] {
        user.run(line).exits(1).says("`-g`");
        user.run(&format!("{line} -g")).exits(1).never("`-g`");
    }
    user.run("import missing.json").exits(1).never("`-g`");
    user.run("install -g")
        .exits(1)
        .says("`skillpkg install -g weekly-report`");
}

#[test]
fn output() {
    snapshot("import", |transcript| {
        let user = User::new();
        transcript.case("no lockfile", &user, "import", 1);
        let skills = json!({ "same": entry(&user, "same"), "edited": entry(&user, "edited") });
        user.write(
            "skills-lock.json",
            json!({ "version": 1, "skills": skills }).to_string(),
        );
        user.skill("same", "").at(".agents/skills/same");
        user.skill("edited", "")
            .file("mine.md", "")
            .at(".agents/skills/edited");
        user.skill("hub", "")
            .file(
                ".clawhub/origin.json",
                r#"{"slug":"hub","installedVersion":"1.4.0"}"#,
            )
            .at("skills/hub");
        transcript.case("a dry run", &user, "import --dry-run", 0);
        transcript.case("same, edited and untraced", &user, "import", 0);
        let lost = json!({ "lost": { "source": "../nowhere", "sourceType": "local" } });
        user.write(
            "lost.json",
            json!({ "version": 1, "skills": lost }).to_string(),
        );
        transcript.case("a lost source", &user, "import lost.json", 1);
    });
}

/// A project with a skill to import, and an edited skill that has left its manifest.
fn with_a_skill_to_remove() -> User {
    let user = User::with_pdf();
    user.run("install pdf -a codex").ok();
    user.append(".agents/skills/pdf/SKILL.md", "my edit");
    user.replace("skillpkg.toml", "pdf =", "# pdf =");
    let skills = json!({ "same": entry(&user, "same") });
    user.write(
        "skills-lock.json",
        json!({ "version": 1, "skills": skills }).to_string(),
    );
    user.skill("same", "").at(".agents/skills/same");
    user
}

#[test]
fn a_removal_and_its_backup_are_reported_as_by_install() {
    let user = with_a_skill_to_remove();
    let removes_pdf = |report: &serde_json::Value| {
        let mut changes = report["changes"].as_array().into_iter().flatten();
        changes.any(|change| change["name"] == "pdf" && change["action"] == "removed")
    };
    let before = contents(&user.project);
    let planned = user.json("import --dry-run");
    assert!(
        removes_pdf(&planned) && planned["backups"].is_array(),
        "{planned:#}"
    );
    assert_eq!(contents(&user.project), before);

    let report = user.json("import");
    assert!(removes_pdf(&report), "{report:#}");
    let backup = report["backups"][0]["path"].as_str().unwrap();
    assert!(
        user.read(&format!("{backup}/SKILL.md"))
            .ends_with("my edit")
    );
    assert_eq!(user.ls(".agents/skills"), "same");
}

#[test]
fn the_text_names_a_removal_and_its_backup() {
    let user = with_a_skill_to_remove();
    user.run("import --dry-run").ok().says("pdf 2.0.0");
    let run = user.run("import").ok().says("pdf 2.0.0");
    assert!(user.backed_up("my edit"));
    run.says(&user.ls("~/.local/share/skillpkg/backups"));
}

#[test]
fn the_users_lockfile_is_found_under_xdg_state_home_and_a_site_by_its_base() {
    let owner = User::with_pdf();
    owner.run("registry export team ../www/docs").ok();
    let site = Server::files(owner.outside("www"));
    let user = owner
        .on_machine("other")
        .with("XDG_STATE_HOME", owner.outside("state"));
    let pdf = json!({
        "source": "127.0.0.1", "sourceType": "well-known",
        "sourceUrl": "http://127.0.0.1:9/pdf.zip", "sourceBaseUrl": format!("{}/docs", site.url),
    });
    let lock = json!({ "version": 3, "skills": { "pdf": pdf } });
    user.write("../state/skills/.skill-lock.json", lock.to_string());
    assert_eq!(user.json("import -g")["pinned"], json!(["pdf"]));
}

#[test]
fn apms_skills_are_pinned_at_its_commits_under_its_names() {
    let (user, _hub) = User::with_hub();
    let folders = [
        ("a", "skills/a"),
        ("b", ".apm/skills/b"),
        ("c", ".apm/skills/c"),
        ("b", ".claude/skills/b"),
    ];
    let commit = user.upstream(&folders);
    user.skill("a", "")
        .file("from", "skills/a")
        .at(".agents/skills/mine");
    user.skill("b", "").at(".github/skills/b");
    user.write("../o/r/skills/a/from", "later");
    user.upstream(&[]);
    let package = |rest: &str| format!("- repo_url: o/r\n  resolved_commit: {commit}\n{rest}");
    let lock = [
        "lockfile_version: '1'\ndependencies:\n".to_owned(),
        package(
            "  virtual_path: skills/a\n  package_type: claude_skill\n  alias: mine\n  resolved_ref: main\n",
        ),
        package("  host: gitlab.com\n  package_type: apm_package\n  skill_subset: [b]\n"),
        package("  virtual_path: prompts/x.prompt.md\n"),
        "- repo_url: o/packed\n  source: registry\n".to_owned(),
    ];
    user.write("apm.lock.yaml", lock.concat().replace('\n', "\r\n"));
    let run = user.run("import --json").exits(1);
    let report = run.json();
    assert_eq!(report["pinned"], json!(["b", "mine"]));
    assert_eq!(report["adopted"], json!([user.path(".agents/skills/mine")]));
    assert_eq!(
        warning(&report, "shadowed", "b")["path"],
        json!(user.path(".github/skills/b"))
    );
    run.prints("x.prompt.md")
        .prints("o/packed: a source of type `registry`");
    assert_eq!(user.read("skillpkg.lock").matches(&commit).count(), 2);
    assert_eq!(user.from("b"), ".apm/skills/b");
    user.teammate().run("install --locked").ok();
    user.run("update").ok();
    assert_eq!(user.from("mine"), "later");
}

#[test]
fn what_gh_skill_installed_is_traced_by_its_frontmatter() {
    let (user, _hub) = User::with_hub();
    user.upstream(&[
        ("a", "skills/a"),
        ("edited", "skills/edited"),
        ("old", "skills/old"),
    ]);
    for name in ["a", "edited", "old"] {
        let tree = user.git(
            user.outside("o/r"),
            &format!("rev-parse HEAD:skills/{name}"),
        );
        let entry = format!(
            "---\ndescription: About {name}.\nmetadata:\n    github-path: skills/{name}\n    \
             github-ref: refs/heads/main\n    github-repo: https://github.com/o/r\n    \
             github-tree-sha: {tree}\nname: {name}\n---\nThis is {name} .\n"
        );
        user.write(&format!(".claude/skills/{name}/SKILL.md"), entry);
        user.write(
            &format!(".claude/skills/{name}/from"),
            format!("skills/{name}"),
        );
    }
    user.append(".claude/skills/edited/SKILL.md", "my edit");
    user.write(".claude/skills/a/.env", "KEY=1");
    user.write("../o/r/skills/old/from", "later");
    user.upstream(&[]);
    let report = user.json("import");
    assert_eq!(report["pinned"], json!(["a", "edited", "old"]));
    let left = ["edited", "old"].map(|name| user.path(&format!(".claude/skills/{name}")));
    assert_eq!(report["differing"], json!(left));
    warning(&report, "notice", "old");
    assert_eq!(user.read(".claude/skills/a/.env"), "KEY=1");
    user.run("diff edited")
        .exits(1)
        .says("was not installed by skillpkg");
    assert!(user.has(".claude/skills/a/.skillpkg.json") && user.backed_up("github-path: skills/a"));
    assert!(
        user.read("skillpkg.toml")
            .contains("ref = \"main\", path = \"skills/a\"")
    );
}

#[cfg(unix)]
#[test]
fn a_link_to_another_skill_is_not_taken_for_what_gh_skill_installed() {
    let (user, _hub) = User::with_hub();
    user.skill("a", "").at("../o/r/a");
    user.upstream(&[]);
    let entry = "---\ndescription: About a.\nmetadata:\n    github-path: a\n    \
                 github-repo: https://github.com/o/r\nname: a\n---\nThis is a .\n";
    user.write(".agents/skills/a/SKILL.md", entry);
    user.skill("a", "")
        .file(".env", "SECRET=mine")
        .at("../mine");
    user.link(".claude/skills/a", user.outside("mine"));
    user.run("import").ok();
    assert!(user.path(".claude/skills/a").is_symlink());
    assert!(!user.has(".agents/skills/a/.env"));
}
