//! `skillpkg audit`. Its SARIF and CycloneDX meet their schemas in `tests/interop/workflows.py`.

use serde_json::Value;

use crate::support::*;

/// Someone in the folder `all`, with nothing cached. Under it, `a` pins `pdf` 1.0.0, and `b` pins
/// `review` with `pdf` 1.1.0. The first user publishes to their registry.
fn two_projects() -> (User, User) {
    let publisher = two_releases();
    publisher
        .skill("review", "1.0.0")
        .needs("pdf: ^1")
        .publish();
    for (folder, spec) in [("all/a", "pdf@1.0.0"), ("all/b", "review")] {
        let user = publisher.in_project(folder);
        user.run("registry add team ../../team.git").ok();
        user.run(&format!("install {spec}")).ok();
    }
    let auditor = publisher.on_machine("auditor").in_project("all");
    (publisher, auditor)
}

/// Each finding but the notes, as its project's folder and its code.
fn findings(document: &Value) -> Vec<String> {
    let mut found = Vec::new();
    for project in document["projects"].as_array().unwrap() {
        let folder = project["path"]
            .as_str()
            .unwrap()
            .rsplit('/')
            .next()
            .unwrap();
        for finding in project["findings"].as_array().unwrap() {
            if finding["severity"] != "note" {
                found.push(format!("{folder} {}", finding["code"].as_str().unwrap()));
            }
        }
    }
    found
}

#[test]
fn it_changes_nothing_and_hears_of_a_revocation_at_once() {
    let (publisher, user) = two_projects();
    let before = contents(&user.project);
    assert!(findings(&user.json("audit")).is_empty());
    publisher.run("revoke pdf@1.1.0 --reason leaks").ok();
    assert_eq!(findings(&user.fails("audit", "revoked")), ["b revoked"]);
    user.run("audit a").ok();
    user.run("audit --format cyclonedx").exits(3).says("leaks");
    assert_eq!(contents(&user.project), before);
}

#[test]
fn what_cannot_be_read_is_a_finding_and_the_others_are_judged() {
    let (publisher, user) = two_projects();
    publisher.run("yank pdf@1.1.0").ok();
    let (manifest, lockfile) = (user.read("a/skillpkg.toml"), user.read("a/skillpkg.lock"));
    let gone = manifest.replace("team.git", "gone.git");
    let conflicted = format!("<<<<<<< a\n{lockfile}=======\n>>>>>>> b\n");
    let newer = lockfile.replace("version = 1\n", "version = 9\n");
    let unlisted = lockfile.replace("1.0.0", "1.0.5");
    for (manifest, lockfile) in [
        (Some("[skills"), Some(&lockfile)),
        (Some(&manifest), Some(&conflicted)),
        (Some(&manifest), Some(&newer)),
        (Some(&manifest), Some(&unlisted)),
        (Some(&gone), Some(&lockfile)),
        (Some(&manifest), None),
        (None, Some(&lockfile)),
    ] {
        user.delete("a");
        if let Some(text) = manifest {
            user.write("a/skillpkg.toml", text);
        }
        if let Some(text) = lockfile {
            user.write("a/skillpkg.lock", text);
        }
        let run = user.run("audit --json");
        let code = run.code.unwrap();
        let found = findings(&run.exits(code).json());
        assert!(code != 0 && found[0].starts_with("a "), "{found:?}");
        assert_eq!(found.last().unwrap(), "b yanked");
        user.run("audit --skill pdf@1.0").exits(code);
    }
}

#[test]
fn a_registry_that_stops_answering_is_never_a_pass() {
    let (user, server) = update_from_site();
    user.run("audit").ok();
    user.run("audit --offline")
        .ok()
        .prints("was not refreshed, because skillpkg is offline");
    user.teammate().run("audit --offline").exits(1);
    server.inject(|_| Some(Reply::new(404, "", "")));
    user.run("audit")
        .exits(1)
        .prints("registry `team` cannot be read");
    let report = user.run("audit --format sarif").exits(1);
    report.prints("\"executionSuccessful\": false");
}

#[test]
fn each_registry_is_asked_once_whatever_the_projects_call_it() {
    let publisher = User::with_pdf();
    let server = Server::git(publisher.outside(""));
    let count_requests = |projects: std::ops::Range<usize>| {
        for number in projects {
            let user = publisher.in_project(&format!("all/{number}"));
            let spelling = ["", "/"][number % 2];
            user.run(&format!(
                "registry add r{number} {}/team.git{spelling}",
                server.url
            ))
            .ok();
            user.run("install pdf").ok();
        }
        server.requests();
        publisher.run("audit ../all").ok();
        server.requests().len()
    };
    assert_eq!(count_requests(0..1), count_requests(1..6));
}

#[test]
fn each_project_has_its_own_policy_beside_the_given_one() {
    let (_, user) = two_projects();
    user.append("a/skillpkg.toml", "[policy]\ndeny = ['review']\n");
    user.run("audit").ok();
    user.append("b/skillpkg.toml", "[policy]\ndeny = ['review']\n");
    user.write("acme.toml", "[policy]\ndeny = ['pdf@<1.1']\n");
    let document = user.fails("audit --policy acme.toml", "policy");
    assert_eq!(findings(&document), ["a policy", "b policy"]);
}

#[test]
fn nested_and_ignored_projects_are_found_and_installed_skills_are_not_projects() {
    let (publisher, user) = two_projects();
    publisher
        .skill("kit", "1.0.0")
        .file("skillpkg.toml", "[")
        .publish();
    user.in_project("all/a").run("install kit -a codex").ok();
    user.write(".gitignore", "*\n");
    user.write("a/node_modules/x/skillpkg.lock", "[");
    user.write("a/.hidden/deep/skillpkg.toml", "");
    user.write("a/.hidden/deep/.skillpkg.json", "");
    assert_eq!(user.json("audit . a b/skillpkg.lock")["audited"], 3);
}

#[test]
fn a_project_that_is_not_locked_may_have_any_skill() {
    let (_, user) = two_projects();
    user.delete("b/skillpkg.lock");
    let document = user.fails("audit --skill pdf@1.1.0", "check-failed");
    assert_eq!(findings(&document), ["b lockfile-outdated"]);
}

#[test]
fn the_users_own_skills_are_audited_from_any_folder() {
    let (_, user) = two_projects();
    user.run("install -g markdown-links").ok();
    user.write("~/src/skillpkg.lock", "[");
    for user in [user.in_project("auditor"), user] {
        let document = user.json("audit -g");
        assert_eq!(document["audited"], 1);
        assert_eq!(
            document["projects"][0]["skills"][0]["name"],
            "markdown-links"
        );
    }
}

#[test]
fn a_patch_to_a_release_that_must_be_signed_is_named() {
    let user = User::with_registry();
    let key = ssh_key(&user, "key");
    user.skill("pdf", "1.0.0")
        .publish_with("--sign ../key")
        .ok();
    user.run("install pdf").ok();
    user.write(".skillpkg/skills/pdf-1.0.0/mine.md", "mine");
    user.run("patch pdf").ok();
    let user = user.with_machine_policy(&format!("signers = ['{key}']"));
    user.run("audit")
        .ok()
        .prints("has a patch, which no signature covers");
}

#[test]
fn revoked_content_is_found_under_any_source() {
    let user = two_releases();
    user.run("registry export team ../site").ok();
    let site = Server::files(user.outside("site"));
    user.run(&format!("install {} --skill pdf", site.url)).ok();
    user.run("revoke pdf@1.1.0 --reason leaks").ok();
    user.fails("audit", "revoked");
}

#[test]
fn the_list_has_each_package_of_a_releases_lock_however_it_is_written() {
    let user = User::with_registry();
    let pins = "Odd_Name[x] == 1.0 ; os_name == 'nt' \\\n --hash=sha256:aa\nb @ https://example.com/b.whl\n";
    let skill = user
        .skill("x", "1.0.0")
        .file("skillpkg-packages/lock/requirements.txt", pins);
    skill
        .file("skillpkg-packages/lock/unused.md", "stale==9\n")
        .publish();
    user.run("install x").ok();
    let list = user.run("audit --format cyclonedx").ok();
    list.prints("\"pkg:pypi/odd-name@1.0\"")
        .prints("\"pkg:pypi/b\"")
        .never("stale");
}

#[test]
fn an_alias_does_not_hide_a_skill() {
    let (_, user) = two_projects();
    user.in_project("all/b")
        .run("install pdf@1.0.0 --as old")
        .ok();
    let run = user.run("audit --skill pdf@1.0.0").ok();
    run.prints("old 1.0.0 from team, an alias of pdf")
        .says("Found pdf@1.0.0 in 2");
}

#[test]
fn sarif_points_at_the_pin_and_keeps_a_reason_as_text() {
    let (publisher, user) = two_projects();
    publisher
        .run("revoke review@1.0.0 --reason '[click](https://example.com) {0}'")
        .ok();
    let report: Value =
        serde_json::from_str(&user.run("audit b --format sarif").exits(3).stdout).unwrap();
    let result = &report["runs"][0]["results"][0];
    assert_eq!(
        (&result["ruleId"], &result["level"]),
        (&"revoked".into(), &"error".into())
    );
    assert!(
        result["message"]["text"]
            .as_str()
            .unwrap()
            .contains("[click] (https://example.com) {{0}}")
    );
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "b/skillpkg.lock");
    let line = place["region"]["startLine"].as_u64().unwrap() as usize;
    assert_eq!(
        user.read("b/skillpkg.lock").lines().nth(line - 1),
        Some("name = \"review\"")
    );
}

#[test]
fn output() {
    snapshot("audit", |transcript| {
        let (publisher, user) = two_projects();
        transcript.case("nothing refused", &user, "audit", 0);
        transcript.case("who uses it", &user, "audit --skill pdf@1.1", 0);
        transcript.case("nobody uses it", &user, "audit --skill docx", 0);
        publisher.run("revoke pdf@1.1.0 --reason leaks").ok();
        publisher.run("deprecate review --reason unused").ok();
        user.write("acme.toml", "[policy]\ndeny = ['pdf@<1.1']\n");
        user.write("c/skillpkg.lock", "[");
        transcript.case("refusals", &user, "audit --policy acme.toml", 3);
        transcript.case("a damaged project", &user, "audit c", 1);
        transcript.case("no such folder", &user, "audit d", 1);
        user.write("e/readme", "");
        transcript.case("no projects", &user, "audit e", 1);
        transcript.case("a bad pattern", &user, "audit --skill pdf@old", 2);
    });
}
