//! `skillpkg install`.

use crate::support::*;

#[test]
fn a_newcomer_gets_the_bundled_skill_with_no_configuration_and_no_git() {
    let user = User::new().with("PATH", "/nowhere");
    user.run("install weekly-report")
        .ok()
        .says(" + weekly-report 1.0.0")
        .says("skillpkg setup weekly-report");
    assert_eq!(
        user.read("skillpkg.toml"),
        "[skills]\nweekly-report = \"^1.0.0\"\n"
    );
    assert!(
        user.read("skillpkg.lock")
            .contains("registry = \"builtin\"")
    );
    #[cfg(unix)]
    assert!(is_executable(
        user.path(".skillpkg/skills/weekly-report-1.0.0/scripts/report.py")
    ));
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
        assert!(
            user.read("skillpkg.toml")
                .contains(&format!("pdf = \"{recorded}\""))
        );
    }
    user.run("install pdf@9")
        .exits(1)
        .says("this project requires 9")
        .says("available versions: 3.0.0-rc.1, 2.0.0");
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
    user.run("install weekly-report")
        .exits(1)
        .says("registry `team`");
    assert!(!user.has("skillpkg.lock") && !user.has(".skillpkg/skills"));
}

#[test]
fn a_registry_of_the_users_that_serves_is_written_into_the_project() {
    let user = User::new();
    user.run("registry init ../team.git").ok();
    user.run("registry add -g team ../team.git").ok();
    user.skill("pdf", "1.0.0").publish();
    user.write(
        "skillpkg.toml",
        "[[registry]]\nname = \"team\"\nurl = \"../unrelated.git\"\n",
    );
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
    user.run("install --locked skillpkg")
        .exits(1)
        .says("would change");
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
    user.skill("weekly-report", "")
        .at(".claude/skills/weekly-report");
    user.fails("install weekly-report --dry-run", "occupied");
    assert_eq!(user.ls("."), ".claude");
}

#[test]
fn output() {
    snapshot("install", |transcript| {
        let user = User::with_pdf();
        user.skill("review", "1.0.0").needs("pdf: ^2").publish();
        user.skill("pdf", "1.0.0").publish();
        transcript.case(
            "nothing to install",
            &user.in_project("empty"),
            "install",
            1,
        );
        transcript.case("a dry run", &user, "install review --dry-run", 0);
        transcript.case("a skill and its dependency", &user, "install review", 0);
        transcript.case("nothing to do", &user, "install", 0);
        transcript.case("a restore", &user.teammate(), "install --locked", 0);
        transcript.case("for agents", &user, "install -a claude-code,codex", 0);
        user.run("install -a lemonclaw").ok();
        transcript.case(
            "an agent that is dropped",
            &user,
            "install --forget-agent lemonclaw",
            0,
        );
        transcript.case("requirements that clash", &user, "install pdf@1", 1);
        transcript.case("an unknown skill", &user, "install reveiw", 1);
        transcript.case("an unknown agent", &user, "install -a claude", 2);
        user.append(".claude/skills/pdf/SKILL.md", "mine");
        transcript.case("an edited skill", &user, "install", 0);
        transcript.case("an edited skill with locked", &user, "install --locked", 3);
        transcript.case("an edited skill with force", &user, "install --force", 0);
        user.skill("skillpkg", "").at(".claude/skills/skillpkg");
        transcript.case(
            "a hand-made folder in the way",
            &user,
            "install skillpkg",
            1,
        );
        user.replace("skillpkg.toml", "review =", "# review =");
        transcript.case("an outdated lockfile", &user, "install --locked", 1);
        transcript.case("skills that left the manifest", &user, "install", 0);
    });
}

#[test]
fn output_of_sources() {
    snapshot("install_sources", |transcript| {
        let user = User::new();
        user.skill("plan", "1.0.0").at("../repo/skills/plan");
        user.skill("write", "").at("../repo/skills/write");
        transcript.redact_commit(&user.commit(user.outside("repo")));
        let url = file_url(user.outside("repo"));
        transcript.case(
            "the skills of a repository",
            &user,
            &format!("install {url} --list"),
            0,
        );
        transcript.case(
            "a repository with no choice made",
            &user,
            &format!("install {url}"),
            2,
        );
        transcript.case(
            "a skill of a repository",
            &user,
            &format!("install {url} --skill plan"),
            0,
        );
        user.skill("draft", "").at("draft");
        transcript.case("a folder", &user, "install ./draft", 0);
        transcript.case("no such folder", &user, "install ./nowhere", 1);
        user.write("bad.zip", "not a zip");
        transcript.case("a damaged zip", &user, "install ./bad.zip", 1);
    });
}

#[test]
fn output_of_refusals() {
    snapshot("install_refusals", |transcript| {
        let user = two_releases();
        let broken = user.teammate();
        broken.write("skillpkg.lock", "version = 3\n");
        transcript.case("a newer lockfile", &broken, "install", 1);
        broken.write("skillpkg.lock", "version = 1\n<<<<<<< ours\n");
        transcript.case("a lockfile with conflict marks", &broken, "install", 1);
        broken.delete("skillpkg.lock");
        broken.write("skillpkg.toml", "[skills]\npdf = \"one\"\n");
        transcript.case("a bad manifest", &broken, "install", 1);
        let forged = user.teammate();
        forged.replace("skillpkg.lock", "size = ", "size = 1");
        transcript.case(
            "a pin that differs from the registry",
            &forged,
            "install",
            3,
        );
        let strict = user.teammate();
        strict
            .run(&format!(
                "registry add -g mine ../team.git --signer '{}'",
                ssh_key(&user, "release")
            ))
            .ok();
        transcript.case("an unsigned release", &strict, "install", 3);
        #[cfg(unix)]
        {
            let linked = user.teammate();
            linked.link(".skillpkg", user.outside("home"));
            transcript.case("a link out of the project", &linked, "install", 1);
        }
        #[cfg(windows)]
        transcript.leave_out(&["a link out of the project"]);
        user.run("revoke pdf@1.1.0 --reason leaks").ok();
        transcript.case("a revoked release", &user, "install", 3);
    });
}

#[test]
fn output_of_setup() {
    snapshot("install_setup", |transcript| {
        let (user, _server) = User::with_tools(&["uv"]);
        user.wheel("alpha", "1.0");
        user.skill("x", "1.0.0")
            .file("requirements.txt", "alpha")
            .publish();
        transcript.case("a skill that needs packages", &user, "install x", 0);
        transcript.case("with setup", &user, "install x -a claude-code --setup", 0);
    });
}

#[test]
fn minimum_age_overrides_the_registrys_for_one_run() {
    let user = User::with_pdf().in_project("careful");
    user.run("registry add team ../team.git --minimum-age 3d")
        .ok();
    user.run("install pdf --minimum-age 0").ok();
    assert_eq!(user.installed(), "pdf-2.0.0");
    user.skill("pdf", "2.1.0").publish();
    user.run("update").ok();
    assert_eq!(user.installed(), "pdf-2.0.0");
}

#[test]
fn the_hint_for_a_conflict_works_before_anything_is_locked() {
    let user = User::with_registry();
    user.skill("base", "1.0.0").publish();
    user.skill("base", "2.0.0").publish();
    user.skill("top", "1.0.0").needs("base: ^1").publish();
    user.skill("top", "1.1.0").needs("base: ^2").publish();
    user.run("revoke base@1.0.0 --reason bad").ok();
    let report = user.fails("install top@1.0.0", "revoked");
    user.run(&suggested_command(&report, "top")).ok();
    assert_eq!(user.installed(), "base-2.0.0 top-1.1.0");
}

#[test]
fn a_skill_whose_dependency_cannot_be_picked_does_not_stop_the_others() {
    let user = User::with_registry();
    user.skill("old", "1.0.0").publish();
    user.run("yank old@1.0.0").ok();
    user.skill("early", "1.0.0-rc.1").publish();
    user.skill("a", "1.0.0").needs("old: ^1").at("../many/a");
    user.skill("b", "1.0.0").needs("early: '*'").at("../many/b");
    user.skill("fine", "1.0.0").at("../many/fine");
    user.run("install ../many --skill a --skill b --skill fine")
        .exits(1)
        .says("`a` needs `old` ^1, and there is no such version")
        .says("`b` needs `early` *, and there is no such version");
    assert_eq!(user.installed(), "fine-1.0.0");
}

#[test]
fn a_conflict_with_a_new_skill_does_not_suggest_the_command_that_failed() {
    let user = locked_project();
    user.skill("pdf", "2.0.0").publish();
    user.skill("review", "1.0.0").needs("pdf: ^2").publish();
    let document = user.fails("install review", "conflict");
    let command = suggested_command(&document, "install");
    assert_eq!(command, "install pdf@VERSION");
    user.run(&command.replace("VERSION", "2")).ok();
    user.run("install review").ok();
}

#[test]
fn a_newcomer_is_told_how_to_name_agents() {
    let user = User::new();
    user.run("install markdown-links -a claude-code codex")
        .exits(1)
        .says("`codex` is an agent");
    user.run("verify").exits(1).never("skillpkg install");
    user.run("install markdown-links")
        .ok()
        .says("no agent loads .skillpkg/skills");
    user.run("install skillpkg").ok().never("no agent");
}
