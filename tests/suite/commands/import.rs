//! Taking over from the `skills` installer.

use serde_json::json;

use crate::support::*;

fn entry(user: &User, name: &str) -> serde_json::Value {
    user.skill(name, "").at(&format!("../repo/skills/{name}"));
    user.commit(user.outside("repo"));
    let url = format!("file://{}", user.outside("repo").display());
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
    assert!(
        user.has(".agents/skills/same/.skillpkg.json")
            && user.has(".agents/skills/absent")
            && user.path(".claude/skills/same").is_symlink()
    );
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
    user.run("import")
        .exits(1)
        .says("there is no skills-lock.json");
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
