//! `skillpkg install`.

use crate::support::*;

#[test]
fn a_newcomer_gets_the_bundled_skill_with_no_configuration_and_no_git() {
    let user = User::new().with("PATH", "/nowhere");
    user.run("install weekly-report")
        .ok()
        .says(" + weekly-report 1.0.0")
        .says("skillpkg setup weekly-report");
    assert_eq!(user.read("skillpkg.toml"), "[skills]\nweekly-report = \"^1.0.0\"\n");
    assert!(user.read("skillpkg.lock").contains("registry = \"builtin\""));
    assert!(is_executable(user.path(".skillpkg/skills/weekly-report-1.0.0/scripts/report.py")));
    assert_eq!(user.read(".skillpkg/.gitignore"), "*\n");
}

#[test]
fn the_highest_release_that_is_no_pre_release_is_picked() {
    let user = User::with_registry();
    for version in ["2.0.0", "1.0.1", "3.0.0-rc.1", "1.2.0"] {
        user.skill("pdf", version).publish();
    }
    for (spec, folder, recorded) in [
        ("pdf", "pdf-2.0.0", "^2.0.0"),
        ("pdf@1", "pdf-1.2.0", "1"),
        ("pdf@v1.0.1", "pdf-1.0.1", "v1.0.1"),
        ("'pdf@>=1 <2'", "pdf-1.2.0", ">=1 <2"),
        ("pdf@3.0.0-rc.1", "pdf-3.0.0-rc.1", "3.0.0-rc.1"),
        ("pdf@latest", "pdf-2.0.0", "^2.0.0"),
    ] {
        user.run(&format!("install {spec}")).ok();
        assert_eq!(user.installed(), folder);
        assert!(user.read("skillpkg.toml").contains(&format!("pdf = \"{recorded}\"")));
    }
    user.run("install pdf@9")
        .exits(1)
        .says("this project requires 9")
        .says("there is 3.0.0-rc.1, 2.0.0");
}

#[test]
fn a_conflict_is_told_as_the_requirements_that_clash() {
    let user = User::with_registry();
    user.skill("pdf", "1.4.0").publish();
    user.skill("pdf", "2.0.0").publish();
    user.skill("review", "1.3.0").needs("pdf: ^1.4").publish();
    user.run("install pdf").ok();
    let before = contents(&user.project);
    user.run("install review").exits(1).says(
        "no version of `pdf` satisfies every requirement\n  this project requires ^2.0.0\n  `review` 1.3.0 requires ^1.4",
    );
    assert_eq!(contents(&user.project), before);
}

#[test]
fn an_unreachable_registry_is_an_error_and_never_a_reason_to_try_the_next() {
    let user = User::with_registry();
    user.delete("../team.git");
    user.run("install weekly-report").exits(1).says("registry `team`");
    assert!(!user.has("skillpkg.lock") && !user.has(".skillpkg/skills"));
}

#[test]
fn a_registry_of_the_users_that_serves_is_written_into_the_project() {
    let user = User::new();
    user.run("registry init ../team.git").ok();
    user.run("registry add -g team ../team.git").ok();
    user.skill("pdf", "1.0.0").publish();
    user.write("skillpkg.toml", "[[registry]]\nname = \"team\"\nurl = \"../unrelated.git\"\n");
    user.run("registry init ../unrelated.git").ok();
    user.run("install pdf").ok();
    assert!(user.read("skillpkg.lock").contains("registry = \"team-2\""));
    user.teammate().run("install --locked").ok();
}

#[test]
fn locked_fails_if_the_lockfile_is_missing_or_would_change() {
    let user = locked_project();
    let manifest = user.read("skillpkg.toml");
    for changed in [
        format!("{manifest}skillpkg = \"1\"\n"),
        manifest.replace("^1.0.0", "^2"),
        manifest.replace("pdf =", "#"),
    ] {
        user.write("skillpkg.toml", changed);
        user.run("install --frozen").exits(1).says("out of date");
        assert_eq!(user.installed(), "pdf-1.0.0");
    }
    user.write("skillpkg.toml", manifest);
    user.run("install --locked skillpkg").exits(1).says("would change");
    user.delete("skillpkg.lock");
    user.run("install --locked").exits(1).says("is missing");
}

#[test]
fn merge_conflicts_get_file_and_line_and_one_command_settles_them() {
    let user = locked_project();
    user.skill("pdf", "1.1.0").publish();
    user.skill("pdf", "1.2.0").publish();
    user.skill("pdf", "1.3.0").publish();
    user.commit(&user.project);
    for (branch, spec) in [("a", "pdf@1.1.0"), ("b", "pdf@1.2.0")] {
        user.git(".", &format!("checkout -q -b {branch} main"));
        user.run(&format!("install {spec}")).ok();
        user.git(".", "checkout -q skillpkg.toml");
        user.commit(&user.project);
    }
    Run::of(user.command("git").args([
        "-c",
        "user.name=T",
        "-c",
        "user.email=t@example.com",
        "merge",
        "a",
    ]))
    .exits(1);
    let conflicted = user.read("skillpkg.lock");
    user.run("install")
        .exits(1)
        .says("skillpkg.lock:6: there is a merge conflict")
        .says("--merge-lockfile");
    assert_eq!(user.read("skillpkg.lock"), conflicted);
    user.run("install --merge-lockfile").ok();
    user.run("install --locked").ok();
    assert_eq!(user.installed(), "pdf-1.2.0");
}

#[test]
fn a_dry_run_reports_what_the_real_run_does_and_changes_nothing() {
    let user = two_releases();
    user.skill("notes", "1.0.0").publish();
    user.append(".skillpkg/skills/pdf-1.1.0/go.sh", "my edit");
    let before = contents(&user.project);
    let line = "install pdf@1.0.0 notes --force";
    let planned = user.json(&format!("{line} --dry-run"));
    assert_eq!(contents(&user.project), before);
    assert!(!user.backed_up("my edit"));
    assert_eq!(planned["dry_run"], true);

    let done = user.json(line);
    assert_eq!(user.installed(), "notes-1.0.0 pdf-1.0.0");
    assert!(user.backed_up("my edit"));
    assert_eq!(done["changes"].as_array().unwrap().len(), 2);
    assert_eq!(planned["changes"], done["changes"]);
}

#[test]
fn a_dry_run_in_a_new_project_makes_no_file_and_fails_where_the_real_run_would() {
    let user = User::new();
    let planned = user.json("install weekly-report -a claude-code --setup --dry-run");
    assert_eq!(planned["changes"][0]["action"], "installed");
    assert_eq!(user.ls("."), "");
    user.fails("install nothing --dry-run", "not-found");
    user.skill("weekly-report", "").at(".claude/skills/weekly-report");
    user.fails("install weekly-report --dry-run", "occupied");
    assert_eq!(user.ls("."), ".claude");
}
