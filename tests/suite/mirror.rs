//! `publish --from-lock`.

use crate::support::*;

const PUBLISH: &str = "publish --from-lock --bump patch";

/// A project with the registry `team`, which pins `pdf` and `review` from `o/r`.
fn mirror() -> (User, Server) {
    let (user, server) = User::with_registry().and_hub();
    user.write("../o/r/LICENSE", mit_license());
    user.write("../o/r/skills/review/doc.md", TEXT);
    user.upstream(&[("pdf", "skills/pdf"), ("review", "skills/review")]);
    user.run("install o/r --skill * -a claude-code").ok();
    (user, server)
}

/// Someone who has only the registry, and has installed this from it.
fn consumer(mirror: &User, spec: &str) -> User {
    let id = fastrand::u32(..);
    let user = mirror
        .on_machine(&format!("home-{id}"))
        .in_project(&format!("project-{id}"));
    user.run(&format!(
        "install {spec} --registry ../team.git -a claude-code"
    ))
    .ok();
    user
}

/// Each release that `line` publishes.
#[track_caller]
fn published(user: &User, line: &str) -> Vec<String> {
    let document = user.json(line);
    let releases = document["releases"].as_array().unwrap().iter();
    let new = releases.filter(|it| it["outcome"] == "published");
    new.map(|it| format!("{} {}", it["name"], it["version"]).replace('"', ""))
        .collect()
}

#[test]
fn exactly_what_is_pinned_and_has_changed_is_released() {
    let (user, _server) = mirror();
    let pinned = user.git(user.outside("o/r"), "rev-parse HEAD");
    user.write("../o/r/skills/pdf/unseen.md", "new");
    user.commit(user.outside("o/r"));
    user.write(".claude/skills/pdf/edit.md", "mine");
    assert_eq!(published(&user, PUBLISH), ["pdf 0.1.0", "review 0.1.0"]);
    assert_eq!(
        consumer(&user, "pdf").ls(".claude/skills/pdf"),
        ".skillpkg.json LICENSE SKILL.md from"
    );
    let origin = &user.json("info pdf@0.1.0")["origin"];
    assert_eq!(origin["commit"], pinned);
    assert_eq!(origin["path"], "skills/pdf");
    assert!(
        origin["url"]
            .as_str()
            .unwrap()
            .starts_with("https://github.com/o/r")
    );

    // Another machine makes the same releases, with nothing installed.
    let ci = user.teammate();
    assert!(published(&ci, PUBLISH).is_empty());
    assert!(!ci.has(".claude"));
    user.run("update").ok();
    assert_eq!(published(&user, PUBLISH), ["pdf 0.1.1"]);
}

#[test]
fn a_new_origin_suggests_only_a_flag_that_goes_with_the_lockfile() {
    let (user, _server) = mirror();
    user.run(PUBLISH).ok();
    user.run("remove pdf").ok();
    user.skill("pdf", "")
        .file("other.md", "other")
        .at("../o/other");
    user.commit(user.outside("o/other"));
    user.run("install o/other").ok();
    user.run(&format!("{PUBLISH} --dry-run"))
        .ok()
        .says("the origin of `pdf` changes")
        .says("with `--as`")
        .never("--name");
}

#[test]
fn a_patch_and_an_alias_are_in_the_release() {
    let (user, _server) = mirror();
    user.replace(".claude/skills/review/doc.md", "two", "TWO");
    user.run("patch review").ok();
    user.run("install o/r --skill pdf --as acme-pdf").ok();
    user.run(PUBLISH).ok();
    let other = consumer(&user, "review acme-pdf");
    assert!(other.read(".claude/skills/review/doc.md").contains("TWO"));
    assert!(
        other
            .read(".claude/skills/acme-pdf/SKILL.md")
            .contains("name: acme-pdf\n")
    );
    assert!(other.read("skillpkg.lock").contains("version = 1\n"));

    user.replace("patches/review.patch", "TWO", "2");
    user.fails(PUBLISH, "lockfile-outdated");
    user.run("install").ok();
    assert_eq!(published(&user, PUBLISH), ["review 0.1.1"]);
}

#[test]
fn the_repositorys_licence_goes_only_with_a_skill_that_has_none() {
    let (user, _server) = mirror();
    user.write("../o/r/NOTICE", "By the authors.");
    user.skill("own", "")
        .file("LICENSE.txt", "Ask us.")
        .at("../o/r/skills/own");
    user.skill("closed", "")
        .license("Proprietary")
        .at("../o/r/skills/closed");
    user.skill("dual", "")
        .license("MIT OR ISC")
        .at("../o/r/skills/dual");
    user.skill("listed", "")
        .license("[ISC]")
        .at("../o/r/skills/listed");
    user.skill("bare", "").at("../o/r/skills/bare");
    user.commit(user.outside("o/r"));
    user.run("install o/r --skill *").ok();
    user.run(PUBLISH)
        .ok()
        .says("the licence of `closed` is not known");
    let other = consumer(&user, "own closed dual listed bare");
    for (name, files) in [
        ("own", "LICENSE.txt "),
        ("closed", ""),
        ("dual", "LICENSE NOTICE "),
        ("listed", ""),
        ("bare", "LICENSE NOTICE "),
    ] {
        let found = other.ls(&format!(".claude/skills/{name}"));
        assert_eq!(found, format!(".skillpkg.json {files}SKILL.md"));
    }
    other.run("info bare").ok().prints("MIT");
    assert_eq!(other.json("info own").get("spdx"), None);
}

#[test]
fn another_registrys_releases_keep_their_versions_notes_and_dependencies() {
    let upstream = User::with_registry();
    upstream
        .skill("pdf", "1.4.0")
        .publish_with("--notes 'Reads tables.'")
        .ok();
    upstream
        .skill("review", "2.0.0")
        .needs("pdf: ^1.4")
        .publish();
    let user = upstream.in_project("mirror");
    user.run("registry init ../acme.git").ok();
    user.run("install review --registry ../team.git").ok();
    let line = format!("{PUBLISH} --registry ../acme.git");
    assert_eq!(published(&user, &line), ["pdf 1.4.0", "review 2.0.0"]);
    let other = user.in_project("other");
    other.run("install review --registry ../acme.git").ok();
    other.run("info pdf").ok().prints("Reads tables.");

    upstream.run("revoke pdf@1.4.0 --reason leaks").ok();
    user.run("registry init ../second.git").ok();
    user.fails(&format!("{PUBLISH} --registry ../second.git"), "revoked");
}

#[test]
fn an_old_pin_of_the_registry_itself_is_not_published_as_the_newest() {
    let user = locked_project();
    user.skill("pdf", "1.1.0").publish();
    user.run(PUBLISH)
        .ok()
        .says("because they already come from registry `team`");
    let other_spelling = format!("{PUBLISH} --registry {}/", file_url(user.registry()));
    user.run(&other_spelling).ok();
    user.set_keys("pdf", "bins = ['jq']");
    user.run(PUBLISH).exits(1).says("would undo 1.1.0");
    assert_eq!(user.json("info pdf")["version"], "1.1.0");
}

#[test]
fn a_skill_goes_out_with_its_dependencies_or_not_at_all() {
    let user = User::with_pdf();
    user.skill("review", "1.0.0").needs("pdf: 2.0.0").publish();
    user.run("registry init ../acme.git").ok();
    user.run("install review").ok();
    let line = format!("{PUBLISH} --registry ../acme.git --skill review");
    let strict = user.with_machine_policy("deny = ['pdf']");
    strict
        .run(&format!("{line} --keep-going"))
        .exits(3)
        .says("which this registry would not have");
    assert_eq!(published(&user, &line), ["pdf 2.0.0", "review 1.0.0"]);

    user.write(".skillpkg/skills/pdf-2.0.0/ours.md", "ours");
    user.run("patch pdf").ok();
    user.run(&line)
        .ok()
        .says("`review` needs `pdf` 2.0.0, but the pinned one is 2.0.1");
}

#[test]
fn a_revoked_commit_is_not_released_again_in_silence() {
    let (user, _server) = mirror();
    user.run(PUBLISH).ok();
    user.run("revoke pdf@0.1.0 --reason leaks").ok();
    assert!(published(&user, PUBLISH).is_empty());
    user.write(".claude/skills/pdf/other.md", "");
    user.run("patch pdf").ok();
    user.run(PUBLISH)
        .ok()
        .says("the same commit as 0.1.0, which was revoked");
}

#[test]
fn what_a_policy_refuses_or_holds_a_secret_is_not_released() {
    let (user, _server) = mirror();
    let tips = user.git(user.registry(), "show-ref");
    let strict = user.with_machine_policy("deny = ['pdf']");
    strict.fails(PUBLISH, "policy");
    ssh_key(&user, "key");
    user.write(".claude/skills/pdf/key", user.read("../key"));
    user.run("patch pdf").ok();
    user.run(PUBLISH).exits(1).says("--allow-secrets");
    assert_eq!(user.git(user.registry(), "show-ref"), tips);
    assert_eq!(
        published(&user, &format!("{PUBLISH} --skill review")),
        ["review 0.1.0"]
    );
}

#[test]
fn a_project_with_nothing_locked_has_nothing_to_release() {
    User::with_registry().fails(PUBLISH, "lockfile-outdated");
}

#[test]
fn output() {
    snapshot("mirror", |transcript| {
        let user = User::with_registry();
        let write_pdf = |text| {
            user.skill("pdf", "1.0.0")
                .license("MIT")
                .file("doc.md", text)
                .at("pdf")
        };
        write_pdf(TEXT);
        user.run("install ./pdf").ok();
        transcript.case("a first release", &user, PUBLISH, 0);
        write_pdf("one\n");
        transcript.case("a stale lockfile", &user, PUBLISH, 1);
        user.run("install").ok();
        transcript.case("a review", &user, &format!("{PUBLISH} --dry-run --diff"), 0);
        transcript.case(
            "a review of a folder",
            &user,
            "publish ./pdf --bump minor --dry-run --diff",
            0,
        );
        transcript.case("a version that is taken", &user, "publish --from-lock", 1);
        transcript.case(
            "an unknown skill",
            &user,
            &format!("{PUBLISH} --skill pfd"),
            1,
        );
        transcript.case("a path too", &user, "publish --from-lock ./pdf", 2);
    });
}
