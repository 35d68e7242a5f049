//! `skillpkg publish`.

use skillpkg_index_format::Digest;

use crate::support::*;

#[test]
fn the_index_line_has_the_documented_digests() {
    let user = User::with_registry();
    let folder = user
        .skill("a_b", "1.0.0")
        .file("B.md", "1")
        .file("a.md", "2")
        .file("r/styles.md", "3")
        .file("r/styles/a.md", "4")
        .at("a_b");
    user.run("publish ./a_b").ok();
    user.run("pack ./a_b").ok().prints("a_b-1.0.0.zip");
    let path = format!("skills/{}/a-b.jsonl", &Digest::of("a-b").to_string()[..2]);
    let line: serde_json::Value =
        serde_json::from_str(&user.git(user.registry(), &format!("show skillpkg/index:{path}")))
            .unwrap();
    let listing: String = contents(folder)
        .iter()
        .map(|(path, bytes)| format!("{}  {path}\n", Digest::of(bytes)))
        .collect();
    assert_eq!(line["tree"], Digest::of(listing).to_string());
    assert_eq!(
        line["sha256"],
        Digest::of(std::fs::read(user.path("a_b-1.0.0.zip")).unwrap()).to_string()
    );
    assert_eq!(line["blob"], user.git(".", "hash-object a_b-1.0.0.zip"));
    user.run("install a-b").ok();
    assert_eq!(user.installed(), "a_b-1.0.0");
    user.skill("a-b", "2.0.0")
        .publish_with("")
        .exits(1)
        .says("--name a_b");
}

#[test]
fn the_same_content_again_changes_nothing_and_other_content_is_refused() {
    let user = User::with_registry();
    user.skill("pdf", "1.0.0").publish();
    let tips = user.git(user.registry(), "show-ref");
    user.skill("pdf", "1.0.0")
        .publish_with("")
        .ok()
        .says("1 unchanged");
    user.skill("pdf", "1.0.0")
        .file("more", "")
        .publish_with("")
        .exits(1)
        .says("other content");
    user.skill("pdf", "1.0.0+build")
        .publish_with("")
        .exits(1)
        .says("other content");
    user.skill("pdf", "2.0.0")
        .publish_with("--dry-run")
        .ok()
        .says("Would publish 1 release");
    assert_eq!(user.git(user.registry(), "show-ref"), tips);
}

#[test]
fn a_batch_reports_every_problem_before_writing_and_keep_going_publishes_the_rest() {
    let user = User::with_registry();
    user.skill("good", "1.0.0").at("skills/good");
    user.skill("bare", "").at("skills/bare");
    user.skill("needy", "1.0.0")
        .needs("bare: '*'")
        .at("skills/needy");
    user.skill("leaky", "1.0.0")
        .file(
            "key",
            format!("ghp_{}", "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0eF2hJ4"),
        )
        .at("skills/leaky");
    let tips = user.git(user.registry(), "show-ref");
    let refused = user
        .run("publish skills")
        .exits(1)
        .says("nothing was published, because of 3 problems")
        .says("bare: it has no version");
    refused
        .says("needs `bare` *")
        .says("key:1 looks like a GitHub token")
        .never("ghp_");
    assert_eq!(user.git(user.registry(), "show-ref"), tips);
    user.run("publish skills --keep-going")
        .exits(1)
        .says(" + good 1.0.0");
    user.run("publish skills --bump patch --allow-secrets")
        .ok()
        .says("Published 3 releases");
    assert_eq!(
        user.git(user.registry(), "rev-list --count skillpkg/index"),
        "3"
    );
}

#[test]
fn bump_releases_only_what_changed_and_records_the_origin() {
    let user = User::with_registry();
    for name in ["a", "b"] {
        user.skill(name, "").at(&format!("skills/{name}"));
    }
    let commit = user.commit(&user.project);
    user.git(
        ".",
        "remote add origin https://me:secret@example.com/acme/skills.git",
    );
    user.run("publish skills --bump patch")
        .ok()
        .says(" + a 0.1.0")
        .says(" + b 0.1.0");
    let origin = serde_json::json!({"url": "https://example.com/acme/skills.git", "commit": commit, "path": "skills/a"});
    assert_eq!(user.json("info a")["origin"], origin);
    for (part, version) in [("patch", "0.1.1"), ("minor", "0.2.0"), ("major", "1.0.0")] {
        user.append("skills/a/SKILL.md", part);
        user.run(&format!("publish skills --bump {part}"))
            .ok()
            .says(&format!(" + a {version}"))
            .says("1 unchanged");
    }
    user.skill("a", "5.0.0").at("skills/a");
    user.run("publish skills --bump patch")
        .ok()
        .says(" + a 5.0.0");
}

#[test]
fn name_and_version_flags_rewrite_no_byte() {
    let user = User::with_registry();
    let folder = user.skill("周报", "").at("周报");
    user.run("publish ./周报 --version 1")
        .exits(1)
        .says("--name");
    user.run("publish ./周报/SKILL.md --version 1 --name report")
        .ok();
    user.run("install report").ok();
    assert_eq!(
        user.read(".skillpkg/skills/report-1.0.0/SKILL.md")
            .as_bytes(),
        contents(folder)["SKILL.md"]
    );
    user.run("publish ./周报 --version 1 --name report --registry builtin")
        .exits(2)
        .says("read-only");
}

#[test]
fn publishers_who_race_all_land() {
    let user = User::with_registry();
    let server = Server::git(user.outside(""));
    std::thread::scope(|scope| {
        for index in 0..16 {
            let publisher = user.on_machine(&format!("home-{index}"));
            let address = if index % 2 == 0 {
                "../team.git".to_owned()
            } else {
                format!("{}/team.git", server.url)
            };
            scope.spawn(move || {
                publisher
                    .skill("pdf", &format!("1.{index}.0"))
                    .publish_with(&format!("--registry {address}"))
                    .ok()
            });
        }
    });
    user.run("registry check").ok().says("Checked 16 releases");
}

#[test]
fn installed_copies_inside_a_folder_are_not_published() {
    let user = User::with_registry();
    user.skill("own", "1.0.0").at("skills/own");
    user.run("install skillpkg ./skills/own -a claude-code")
        .ok();
    user.append("skills/own/SKILL.md", "more");
    user.run("publish . ./nowhere --keep-going")
        .exits(1)
        .says("Published 1 release")
        .says("installed copy");
    user.run("install ./skills/own own@1")
        .exits(2)
        .says("twice");
}

#[test]
fn content_that_another_registry_has_just_revoked_is_refused() {
    let user = User::with_pdf();
    user.run("install pdf -a claude-code").ok();
    user.run("registry init ../other.git").ok();
    user.teammate().run("revoke pdf@2.0.0 --reason leaks").ok();
    user.fails(
        "publish .claude/skills/pdf --version 2.0.0 --registry ../other.git",
        "revoked",
    );
}

#[test]
fn check_mentions_each_dependency_that_publish_refuses() {
    let user = User::with_pdf();
    user.skill("low", "1.0.0").at("set/low");
    user.skill("top", "1.0.0").needs("low: ^2").at("set/top");
    user.fails("publish ./set", "not-found");
    user.run("check ./set")
        .ok()
        .prints("it needs `low` ^2, but the one here is 1.0.0");

    user.skill("review", "1.0.0").needs("pdf: ^2").at("review");
    user.run("check ./review").ok().never("`pdf`");
    user.run("yank pdf@2.0.0").ok();
    user.fails("publish ./review", "not-found");
    user.run("check ./review")
        .exits(1)
        .prints("every release of `pdf` ^2 is yanked or revoked");

    user.delete("../team.git");
    user.run("check ./review")
        .ok()
        .prints("cannot tell whether `pdf` ^2 is published");
}

#[test]
fn output() {
    snapshot("publish", |transcript| {
        let user = User::with_registry();
        user.skill("pdf", "1.0.0")
            .file(".env", "A=1")
            .at("skills/pdf");
        transcript.case(
            "no registry",
            &user.in_project("empty"),
            "publish ../project/skills",
            2,
        );
        transcript.case("a dry run", &user, "publish skills --dry-run", 0);
        transcript.case("a release", &user, "publish skills", 0);
        transcript.case("the same again", &user, "publish skills", 0);
        ssh_key(&user, "release");
        transcript.case(
            "a signature for it",
            &user,
            "publish skills --sign ../release",
            0,
        );
        user.append("skills/pdf/SKILL.md", "More.\n");
        transcript.case(
            "other content under one version",
            &user,
            "publish skills",
            1,
        );
        transcript.case("the next version", &user, "publish skills --bump minor", 0);
        user.skill("bare", "").at("more/bare");
        user.skill("good", "1.0.0").at("more/good");
        transcript.case("one bad skill of two", &user, "publish more", 1);
        transcript.case(
            "one bad skill of two with keep-going",
            &user,
            "publish more --keep-going",
            1,
        );
    });
}
