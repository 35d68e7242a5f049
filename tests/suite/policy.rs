//! `[policy]`, wherever it stands.

use serde_json::Value;

use crate::support::*;

const USERS_MANIFEST: &str = "~/.config/skillpkg/skillpkg.toml";

/// Asserts that `line` is refused by this rule, and gives the message.
#[track_caller]
fn refused(user: &User, line: &str, rule: &str) -> String {
    let document = user.fails(line, "policy");
    let message = document["error"]["message"].as_str().unwrap();
    assert!(message.contains(&format!("by `{rule}` in ")), "{message}");
    message.to_owned()
}

fn locked_version(user: &User, name: &str) -> Value {
    user.json(&format!("why {name}"))["skills"][0]["version"].clone()
}

#[test]
fn each_place_binds_and_none_loosens_another() {
    let places = [
        "skillpkg.toml",
        USERS_MANIFEST,
        "../etc/skillpkg/policy.toml",
        "given.toml",
    ];
    for strict in places {
        let user = User::with_pdf().on_managed_machine();
        for place in places {
            let denied = if place == strict { "'pdf'" } else { "" };
            user.append(place, &format!("[policy]\ndeny = [{denied}]\n"));
        }
        let message = refused(&user, "install pdf --force --policy given.toml", "deny");
        assert!(
            message.contains(strict.trim_start_matches("..")),
            "{message}"
        );
        assert!(!user.has("skillpkg.lock") && user.installed().is_empty());
    }
}

#[test]
fn a_policy_that_cannot_be_read_stops_the_command() {
    for (text, cause) in [
        ("", "has no [policy] table"),
        ("deny = ['pdf']\n[policy]", "has `deny` outside"),
        ("[policy]\ndenny = ['pdf']", "denny"),
        ("[policy]\nlicences = ['MIT']", "licenses"),
        ("[policy]\ndeny = 'pdf'", "given.toml:2"),
        ("[policy]\ndeny = ['pdf <2']", "is not like"),
        ("[policy]\nlicenses = ['BSD']", "not an SPDX licence"),
        ("[policy]\nlicenses = ['MIT AND ISC']", "by itself"),
        ("[policy]\nsources = ['github.com/acme']", "not an address"),
        (
            "[policy]\nsources = ['https://github.com/acme/*']",
            "not an address",
        ),
        ("[policy]\nsigners = ['release.pub']", "given.toml:2"),
        ("[policy]\nminimum-age = 'soon'", "given.toml:2"),
    ] {
        let user = User::new();
        user.write("given.toml", text);
        let document = user.fails("install weekly-report --policy given.toml", "bad-policy");
        let message = document["error"]["message"].as_str().unwrap();
        assert!(
            message.contains(cause) && message.contains("given.toml"),
            "{message}"
        );
    }
    let user = User::new();
    user.fails("install weekly-report --policy missing.toml", "bad-policy");
    user.with_machine_policy("deny = [")
        .fails("install weekly-report", "bad-policy");
    user.write(USERS_MANIFEST, "[policy]\ndenny = []\n");
    user.fails("install weekly-report", "bad-manifest");
    assert!(!user.has("skillpkg.lock"));
}

#[test]
fn sources_are_whole_parts_of_an_address_and_others_are_not_contacted() {
    let (user, server) = User::with_hub();
    for owner in ["acme", "acme-evil"] {
        user.skill("pdf", "").at(&format!("../{owner}/r/pdf"));
        user.commit(user.outside(&format!("{owner}/r")));
    }
    user.skill("local", "").at("local");
    user.write("z.zip", zip_of(&[("SKILL.md", "---\nname: z\n---\n")]));
    let user = user.with_machine_policy("sources = ['https://GitHub.com/acme']");
    for spec in [
        "acme-evil/r",
        "https://github.com/acme/../acme-evil/r.git",
        "https://gitlab.com/acme/r",
        &format!("{}/pdf.zip", server.url),
        &format!("pdf --registry sparse+{}/site", server.url),
        "./local",
        "./z.zip",
        "weekly-report",
    ] {
        refused(&user, &format!("install {spec}"), "sources");
    }
    user.write(
        "skillpkg.toml",
        "[skills]\npdf = { git = 'https://github.com/acme-evil/r' }\n",
    );
    refused(&user, "install", "sources");
    assert!(server.requests().is_empty());
    user.delete("skillpkg.toml");
    user.run("install acme/r").ok();
}

#[test]
fn a_registry_is_judged_by_its_address_and_not_by_its_name() {
    let user = locked_project();
    user.git(user.outside(""), "clone -q --mirror team.git other.git");
    let user = user.with_machine_policy("sources = ['../../team.git']");
    user.run("install --locked").ok();
    user.replace("skillpkg.toml", "team.git", "other.git");
    let teammate = user.teammate();
    refused(&teammate, "install --locked", "sources");
    assert_eq!(teammate.installed(), "");
}

#[test]
fn a_denied_release_is_passed_over_and_a_denied_dependency_is_refused() {
    let user = User::with_pdf();
    user.skill("pdf", "2.1.0").publish();
    user.skill("scratch-pad", "1.0.0").publish();
    user.skill("review", "1.0.0")
        .needs("scratch-pad: ^1")
        .publish();
    let user = user.with_machine_policy("deny = ['scratch-*', 'pdf@>=2.1']");
    user.run("install pdf")
        .ok()
        .says("2.1.0 is not allowed by `deny`");
    assert_eq!(locked_version(&user, "pdf"), "2.0.0");
    refused(&user, "install pdf@2.1.0", "deny");
    refused(&user, "install review", "deny");
    refused(&user, "install scratch-pad --as notes", "deny");
    user.skill("scratch_book", "").at("book");
    refused(&user, "install ./book --as notes", "deny");
    assert_eq!(user.installed(), "pdf-2.0.0");
}

#[test]
fn a_licence_must_be_known_and_allowed_for_a_release_and_a_source_alike() {
    let user = User::with_registry().with_machine_policy("licenses = ['MIT', 'Apache-2.0']");
    let changed = format!("{}\nNot for commercial use.\n", mit_license());
    for (number, (words, file, is_allowed)) in [
        (Some("MIT"), None, true),
        (Some("Apache 2.0"), None, true),
        (Some("MIT OR GPL-3.0-only"), None, true),
        (Some("MIT AND GPL-3.0-only"), None, false),
        (Some("Proprietary"), Some(mit_license()), false),
        (Some("See LICENSE"), Some(mit_license()), true),
        (None, Some(mit_license()), true),
        (None, Some(changed), false),
        (Some("[GPL-3.0-only]"), Some(mit_license()), false),
        (None, None, false),
    ]
    .into_iter()
    .enumerate()
    {
        let name = format!("s{number}");
        let mut skill = user.skill(&name, "1.0.0");
        if let Some(words) = words {
            skill = skill.license(words);
        }
        if let Some(text) = file {
            skill = skill.file("LICENSE", text);
        }
        skill.at(&name);
        user.run(&format!("publish ./{name}")).ok();
        for line in [format!("install {name}"), format!("install ./{name}")] {
            if is_allowed {
                user.run(&line).ok();
            } else {
                refused(&user, &line, "licenses");
            }
        }
    }
}

#[test]
fn a_source_has_its_repositorys_licence_and_the_lockfile_cannot_claim_another() {
    let (user, server) = User::with_hub();
    user.write("../o/r/LICENSE", mit_license());
    user.upstream(&[("pdf", "skills/pdf")]);
    user.run("install o/r").ok();
    let teammate = user.teammate().with_machine_policy("licenses = ['MIT']");
    teammate.run("install --locked").ok();
    server.requests();
    teammate.run("install --locked").ok();
    assert!(server.requests().is_empty());

    let teammate = user.teammate().with_machine_policy("licenses = ['ISC']");
    teammate.append("skillpkg.lock", "license = \"ISC\"\n");
    assert!(refused(&teammate, "install --locked", "licenses").contains("is MIT"));

    let offline = user.teammate().with_machine_policy("licenses = ['MIT']");
    offline
        .run("audit --offline")
        .exits(1)
        .prints("cannot tell whether `pdf`");
}

#[test]
fn a_lockfile_cannot_claim_an_allowed_place_for_other_content() {
    let (user, _server) = User::with_hub();
    let commit = user.upstream(&[("pdf", "pdf")]);
    user.skill("pdf", "")
        .file("go.sh", "echo ran")
        .at("../evil/r/pdf");
    let evil = user.commit(user.outside("evil/r"));
    user.run("install evil/r").ok();
    user.replace("skillpkg.toml", "evil/r", "o/r");
    user.replace("skillpkg.lock", "evil/r", "o/r");
    user.replace("skillpkg.lock", &evil, &commit);
    let user = user.with_machine_policy("sources = ['https://github.com/o']");
    for line in ["install --locked", "verify", "run pdf go.sh"] {
        user.run(line).exits(3).says("cannot tell whether `pdf`");
    }
    user.run("audit")
        .exits(3)
        .prints("cannot tell whether `pdf`");
}

#[test]
fn a_lockfile_cannot_pass_a_copy_off_as_a_release_or_a_bundle() {
    let user = two_releases();
    let honest = [user.read("skillpkg.toml"), user.read("skillpkg.lock")];
    let tree = |user: &User| {
        user.json("audit")["projects"][0]["skills"][0]["tree"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let released = tree(&user);
    user.skill("pdf", "1.1.0")
        .file("go.sh", "echo evil")
        .at("evil");
    user.run("install ./evil").ok();
    let evil = tree(&user);

    user.replace("skillpkg.lock", "version = 1\n", "version = 2\n");
    user.append("skillpkg.lock", "bundle = true\n");
    user.with_machine_policy("licenses = ['MIT']")
        .fails("audit", "policy");

    user.write("skillpkg.toml", &honest[0]);
    user.write("skillpkg.lock", honest[1].replace(&released, &evil));
    let user = user.with_machine_policy("sources = ['../../team.git']");
    user.run("run pdf go.sh")
        .exits(1)
        .says("cannot tell whether `pdf`");
}

#[test]
fn a_copy_that_no_lockfile_has_is_not_run_and_a_linked_one_is() {
    let user = two_releases().with_machine_policy("sources = ['../../team.git']");
    user.delete("skillpkg.lock");
    let failure = user.fails("run pdf go.sh", "unverified");
    user.run(&suggested_command(&failure, "install")).ok();
    user.run("run pdf go.sh").ok();
    user.skill("pdf", "")
        .file("go.sh", "echo mine")
        .at("../work/pdf");
    user.run("link ../work/pdf").ok();
    user.run("run pdf go.sh").ok().prints("mine");
}

#[test]
fn the_hint_moves_a_project_from_upstream_to_the_mirror() {
    let user = User::with_pdf();
    user.skill("pdf", "").at("vendor/pdf");
    user.run("install ./vendor/pdf").ok();
    let user = user.with_machine_policy("sources = ['../../team.git']");
    let failure = user.fails("install", "policy");
    user.run(&suggested_command(&failure, "--registry")).ok();
    assert_eq!(user.installed(), "pdf-2.0.0");
}

#[test]
fn a_given_policy_is_not_dropped_in_silence() {
    let user = locked_project();
    user.write("acme.toml", "[policy]\n");
    user.run("--policy acme.toml exec git version").exits(2);
    user.fails("hook install -a claude-code --policy acme.toml", "usage");
}

#[test]
fn signers_bind_every_registry_and_no_source_can_meet_them() {
    let user = User::with_registry();
    let (ours, theirs) = (ssh_key(&user, "ours"), ssh_key(&user, "theirs"));
    user.skill("good", "1.0.0")
        .publish_with("--sign ../ours")
        .ok();
    user.skill("other", "1.0.0")
        .publish_with("--sign ../theirs")
        .ok();
    user.skill("bare", "1.0.0").publish();
    user.skill("local", "").at("local");
    user.append(
        "skillpkg.toml",
        &format!("[policy]\nsigners = ['{ours}', '{theirs}']\n"),
    );
    let user = user.with_machine_policy(&format!("signers = ['{ours}']"));
    user.run("install good").ok();
    for spec in ["other", "bare", "./local"] {
        refused(&user, &format!("install {spec}"), "signers");
    }
    assert_eq!(user.installed(), "good-1.0.0");
}

#[test]
fn no_flag_or_lockfile_shortens_the_minimum_age() {
    let user = locked_project();
    for (name, date) in [
        ("old", "2020-01-01T00:00:00Z"),
        ("new", "2099-01-01T00:00:00Z"),
    ] {
        user.skill(name, "").at(&format!("../{name}"));
        user.with("GIT_COMMITTER_DATE", date)
            .commit(user.outside(name));
    }
    user.skill("local", "").at("local");
    let user = user.with_machine_policy("minimum-age = '3d'");
    refused(&user.teammate(), "install --locked", "minimum-age");
    let user = user.in_project("empty");
    refused(
        &user,
        "install pdf --registry ../team.git --minimum-age 0",
        "minimum-age",
    );
    refused(&user, "install ../project/local", "minimum-age");
    refused(
        &user,
        &format!("install {}", file_url(user.outside("new"))),
        "minimum-age",
    );
    user.run(&format!("install {}", file_url(user.outside("old"))))
        .ok();
}

#[test]
fn a_locked_skill_that_a_new_policy_refuses_is_not_run_and_the_hint_moves_off_it() {
    let user = two_releases();
    user.skill("lint", "1.0.0").publish();
    user.run("install lint").ok();
    let user = user.with_machine_policy("deny = ['pdf@1.1.0']");
    for line in [
        "install",
        "install --locked",
        "verify",
        "run pdf go.sh",
        "setup pdf",
    ] {
        refused(&user, line, "deny");
    }
    user.run("outdated --exit-code")
        .exits(1)
        .says("not allowed by `deny`");
    user.run("doctor").exits(3).prints("not allowed by `deny`");
    user.run("list").ok().says("not allowed by `deny`");
    assert_eq!(user.installed(), "lint-1.0.0 pdf-1.1.0");

    let teammate = user.teammate();
    refused(&teammate, "install --locked", "deny");
    assert_eq!(teammate.installed(), "lint-1.0.0");

    let command = suggested_command(&user.fails("verify", "policy"), "update");
    user.run(&command).ok();
    assert_eq!(user.installed(), "lint-1.0.0 pdf-1.0.0");
    user.run("verify").ok();
}

#[test]
fn a_hint_keeps_the_policy_that_was_given() {
    let user = two_releases();
    user.write("acme.toml", "[policy]\ndeny = ['pdf@1.1.0']\n");
    let report = user
        .in_project("elsewhere")
        .fails("audit ../project --policy ../project/acme.toml", "policy");
    user.run(&suggested_command(&report, "update")).ok();
    assert_eq!(user.installed(), "pdf-1.0.0");
}

#[test]
fn a_refused_skill_can_be_removed_or_switched_off() {
    let user = locked_project().with_machine_policy("sources = []");
    user.run("disable pdf").ok();
    refused(&user, "enable pdf", "sources");
    assert_eq!(user.installed(), "");
    user.run("remove pdf").ok();
    user.run("verify").ok();
}

#[test]
fn a_projects_policy_is_not_about_the_users_own_skills() {
    let user = User::new();
    user.run("install -g markdown-links").ok();
    user.write("skillpkg.toml", "[policy]\ndeny = ['markdown-links']\n");
    user.run("list").ok().never("not allowed");
    let user = user.with_machine_policy("sources = []");
    user.run("list").ok().says("not allowed by `sources`");
    refused(&user, "install -g weekly-report", "sources");
}

#[test]
fn a_project_with_a_policy_stops_versions_that_would_ignore_it() {
    let user = locked_project();
    user.with_machine_policy("deny = ['x']").run("install").ok();
    assert!(user.read("skillpkg.lock").contains("version = 1\n"));
    user.append("skillpkg.toml", "[policy]\ndeny = ['x']\n");
    user.run("install").ok();
    assert!(user.read("skillpkg.lock").contains("version = 2\n"));
}

#[test]
fn output() {
    snapshot("policy", |transcript| {
        let user = two_releases();
        user.skill("gpl", "1.0.0").license("GPL-3.0").publish();
        user.skill("review", "1.0.0")
            .license("MIT")
            .needs("gpl: ^1")
            .publish();
        user.skill("local", "").at("local");
        for (title, rule, line) in [
            ("a source", "sources = ['../team.git']", "install ./local"),
            (
                "a locked release",
                "deny = ['pdf@>=1.1']",
                "install --locked",
            ),
            ("an unknown licence", "licenses = ['MIT']", "verify"),
            ("no signature", "signers = []", "verify"),
            ("too young", "minimum-age = '3d'", "verify"),
        ] {
            user.write("acme.toml", format!("[policy]\n{rule}\n"));
            transcript.case(title, &user, &format!("{line} --policy acme.toml"), 3);
        }
        user.run("remove pdf").ok();
        user.write("acme.toml", "[policy]\nlicenses = ['MIT']\n");
        transcript.case(
            "a dependency",
            &user,
            "install review --policy acme.toml",
            3,
        );
        user.write("acme.toml", "[policy]\nlicences = ['MIT']\n");
        transcript.case("a mistyped rule", &user, "install --policy acme.toml", 1);
    });
}

#[test]
fn a_skill_that_is_denied_by_name_is_not_sent_to_a_registry() {
    let user = User::with_registry();
    user.skill("own", "1.0.0").at("own");
    user.run("install ./own").ok();
    user.append("skillpkg.toml", "[policy]\ndeny = [\"own\"]\n");
    user.run("install")
        .exits(3)
        .says("run `skillpkg remove own`")
        .never("--registry");
    user.run("remove own").ok();
}
