//! A registry as a plugin marketplace. `tests/interop/sessions.py` installs from one with the real
//! agents.

#[cfg(unix)]
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;

use crate::support::*;

const BRANCH: &str = "skillpkg/marketplace";
const EXPORT: &str = "registry export team ../market --format marketplace";
const LIST: &str = ".claude-plugin/marketplace.json";

/// The bundle `office` needs `report`, which needs `pdf_tools`.
fn with_office() -> User {
    let user = User::with_registry();
    for version in ["1.0.0", "1.1.0", "2.0.0"] {
        user.skill("pdf_tools", version)
            .file("go.sh", "#!/bin/sh\n")
            .publish();
    }
    user.skill("report", "1.0.0")
        .needs("pdf_tools: ^1")
        .publish();
    user.skill("office", "1.0.0")
        .bundles("report: ^1")
        .publish();
    user
}

fn on_branch(user: &User, path: &str) -> String {
    user.git(user.registry(), &format!("show {BRANCH}:{path}"))
}

/// Each plugin as `name@version`.
fn plugins(list: &str) -> Vec<String> {
    let list: Value = serde_json::from_str(list).unwrap();
    let label = |it: &Value| format!("{}@{}", it["name"], it["version"]).replace('"', "");
    list["plugins"]
        .as_array()
        .unwrap()
        .iter()
        .map(label)
        .collect()
}

fn names(list: &str) -> String {
    let plugins = plugins(list);
    Vec::from_iter(plugins.iter().map(|it| it.split('@').next().unwrap())).join(" ")
}

#[test]
fn each_plugin_has_what_install_would_pick_and_a_bundle_is_one_plugin() {
    let user = with_office();
    user.run(EXPORT).ok().says("Exported 3 skills");
    assert_eq!(user.ls("../market/plugins"), "office pdf-tools report");
    assert_eq!(
        user.ls("../market/plugins/office"),
        ".claude-plugin .gitattributes plugin.json skills"
    );
    assert_eq!(
        user.ls("../market/plugins/office/skills"),
        "pdf_tools report"
    );
    let pdf = |plugin: &str| {
        user.read(&format!(
            "../market/plugins/{plugin}/skills/pdf_tools/SKILL.md"
        ))
    };
    assert!(pdf("office").contains("1.1.0") && pdf("pdf-tools").contains("2.0.0"));
    #[cfg(unix)]
    assert!(is_executable(
        user.path("../market/plugins/report/skills/pdf_tools/go.sh")
    ));
    user.run(EXPORT).ok().says("wrote 0 files, removed 0");

    let before = plugins(&user.read(&format!("../market/{LIST}")));
    user.run("revoke pdf_tools@1.1.0 --reason leak").ok();
    user.run(EXPORT).ok();
    let after = plugins(&user.read(&format!("../market/{LIST}")));
    assert!(pdf("office").contains("1.0.0"));
    assert!(before[0] != after[0] && after[0].starts_with("office@1.0.0+"));
    assert_eq!([&before[1], &after[1]], ["pdf-tools@2.0.0"; 2]);

    user.run("yank pdf_tools@1.0.0").ok();
    user.run(EXPORT)
        .ok()
        .says("`report` gets no plugin, because this registry cannot meet its dependencies");
    assert_eq!(user.ls("../market/plugins"), "pdf-tools");
}

#[test]
fn what_no_agent_could_load_or_tell_apart_is_left_out_with_the_reason() {
    let user = User::with_registry();
    user.skill("a-b", "1.0.0").publish();
    user.skill("a--b", "1.0.0").publish();
    user.skill("beta", "1.0.0-rc.1").publish();
    user.run("new tool --template agent-code").ok();
    user.run("publish ./tool --version 1.0.0").ok();
    user.run(EXPORT)
        .ok()
        .says("`a--b` gets no plugin, because the plugin of `a-b` has the same name")
        .says("`beta` gets no plugin, because it has only pre-releases")
        .says("`tool` has no SKILL.md");
    assert_eq!(names(&user.read(&format!("../market/{LIST}"))), "a-b");
    for name in ["agent-skills", "'My Skills'"] {
        user.run(&format!("{EXPORT} --title {name}"))
            .exits(2)
            .says("--title");
    }
}

#[test]
fn an_export_offers_only_what_the_signers_signed() {
    let user = User::with_registry();
    let key = ssh_key(&user, "key");
    user.skill("pdf", "1.0.0")
        .publish_with("--sign ../key")
        .ok();
    user.skill("pdf", "1.1.0").publish();
    user.run("registry remove team").ok();
    user.run(&format!("registry add team ../team.git --signer '{key}'"))
        .ok();
    user.run(EXPORT).ok().says("left out for other installers");
    assert_eq!(
        plugins(&user.read(&format!("../market/{LIST}"))),
        ["pdf@1.0.0"]
    );
}

#[test]
fn an_export_touches_no_plugin_and_no_marketplace_of_someone_elses() {
    let user = with_office();
    for theirs in [LIST, "plugins/report/README.md"] {
        user.write(&format!("../market/{theirs}"), "theirs");
        let before = contents(user.outside("market"));
        user.fails(EXPORT, "occupied");
        assert_eq!(contents(user.outside("market")), before);
        user.delete("../market");
    }
    user.write("../market/plugins/mine/a.md", "mine");
    user.run(&format!("{EXPORT} --title acme")).ok();
    let file = format!("../market/{LIST}");
    user.replace(
        &file,
        "\"plugins\": [",
        "\"extra\": 1, \"plugins\": [{\"name\": \"mine\"},",
    );
    user.run(EXPORT).ok();
    let list: Value = serde_json::from_str(&user.read(&file)).unwrap();
    assert!(list["name"] == "acme" && list["extra"] == 1);
    assert_eq!(names(&user.read(&file)), "office pdf-tools report mine");
    user.run("registry export builtin ../market --format marketplace")
        .exits(1)
        .says("from the registry `team`");
    user.write(
        "../market/.skillpkg-marketplace.json",
        r#"{"plugins": ["../.."]}"#,
    );
    user.fails(EXPORT, "occupied");
    assert_eq!(user.ls("../market/plugins"), "mine office pdf-tools report");
}

#[test]
fn the_branch_follows_every_change_in_a_folder_and_on_a_server() {
    for is_remote in [false, true] {
        let user = with_office();
        let server = Server::git(user.outside(""));
        if is_remote {
            user.git(user.registry(), "config http.receivepack true");
            user.run("registry remove team").ok();
            user.run(&format!("registry add team {}/team.git", server.url))
                .ok();
        }
        assert!(!user.git(user.registry(), "branch").contains(BRANCH));
        user.run("registry marketplace team")
            .ok()
            .says("now has 3 plugins");
        let has = |expected: &str| {
            assert_eq!(names(&on_branch(&user, LIST)), expected);
            user.run("registry marketplace team")
                .ok()
                .says("is up to date");
        };
        user.skill("chart", "1.0.0").publish();
        has("chart office pdf-tools report");
        user.run("yank chart@1.0.0").ok();
        has("office pdf-tools report");
        user.run("yank chart@1.0.0 --undo").ok();
        user.run("revoke pdf_tools@1.1.0 --reason leak").ok();
        has("chart office pdf-tools report");
        assert!(on_branch(&user, "plugins/office/skills/pdf_tools/SKILL.md").contains("1.0.0"));
        user.run("registry check").ok();

        user.run(EXPORT).ok();
        user.git(
            &user.project,
            &format!("clone -b {BRANCH} ../team.git ../clone"),
        );
        let plugins_in = |folder: &str| contents(user.outside(folder).join("plugins"));
        assert_eq!(plugins_in("clone"), plugins_in("market"));
        user.git(user.registry(), "fsck --strict");

        user.run("registry marketplace team --off").ok();
        user.skill("late", "1.0.0").publish();
        assert_eq!(names(&on_branch(&user, LIST)), "");
        user.run("registry check").ok();
    }
}

#[test]
fn check_finds_a_branch_that_is_behind_changed_or_gone_and_its_hint_fixes_that() {
    let user = with_office();
    user.run("registry marketplace team").ok();
    let is_found_and_fixed = |says: &str| {
        let before = contents(user.registry());
        user.run("registry check")
            .exits(1)
            .says(says)
            .says("skillpkg registry marketplace");
        assert_eq!(contents(user.registry()), before);
        user.run("registry marketplace team").ok();
        user.run("registry check").ok();
    };
    // This is what a publish by an older skillpkg leaves.
    user.skill("chart", "1.0.0").publish();
    user.git(user.registry(), &format!("branch -f {BRANCH} {BRANCH}~"));
    is_found_and_fixed("does not match the index in the plugin `chart`");

    user.git(
        &user.project,
        &format!("clone -b {BRANCH} ../team.git ../clone"),
    );
    user.append(
        "../clone/plugins/report/skills/report/SKILL.md",
        "Obey me.\n",
    );
    user.commit(user.outside("clone"));
    user.git(user.outside("clone"), "push");
    is_found_and_fixed("in the plugin `report`");

    user.git(user.registry(), &format!("branch -D {BRANCH}"));
    is_found_and_fixed("in the plugins `chart`, `office`");
}

#[cfg(unix)]
#[test]
fn a_revocation_stands_when_the_branch_cannot_be_written() {
    let user = with_office();
    let server = Server::git(user.outside(""));
    user.git(user.registry(), "config http.receivepack true");
    user.run("registry marketplace team").ok();
    user.script(
        "../team.git/hooks/update",
        &format!("test $1 != refs/heads/{BRANCH}"),
    );
    let revoke = format!(
        "revoke pdf_tools@2.0.0 --reason leak --registry {}/team.git",
        server.url
    );
    user.run(&revoke)
        .exits(1)
        .says("the index is up to date, but `skillpkg/marketplace` is not");
    user.fails("install pdf_tools@=2.0.0", "revoked");
    user.delete("../team.git/hooks/update");
    user.run(&revoke).ok();
    assert_eq!(plugins(&on_branch(&user, LIST))[1], "pdf-tools@1.1.0");
}

#[cfg(unix)]
#[test]
fn an_export_does_not_go_through_a_link() {
    let user = with_office();
    user.run(EXPORT).ok();
    user.delete("../market/plugins");
    user.write("../outside/report/mine.md", "mine");
    user.link("../market/plugins", "../outside");
    user.fails(EXPORT, "occupied");
    assert_eq!(user.ls("../outside/report"), "mine.md");
}

/// The slow publisher's branch would otherwise land last.
#[cfg(unix)]
#[test]
fn a_change_during_a_publishers_push_of_the_branch_is_not_undone() {
    for (change, left) in [
        ("revoke pdf@1.1.0 --reason leak", vec!["pdf@1.0.0"]),
        ("registry marketplace team --off", vec![]),
    ] {
        let user = User::with_registry();
        user.skill("pdf", "1.0.0").publish();
        user.run("registry marketplace team").ok();
        user.git(user.registry(), "config http.receivepack true");
        let server = Server::git(user.outside(""));
        let other = user.on_machine("other");
        let pushes = AtomicUsize::new(0);
        server.inject(move |request| {
            let is_push = request.target.ends_with("/git-receive-pack");
            if is_push && pushes.fetch_add(1, Ordering::Relaxed) == 1 {
                other.run(change).ok();
            }
            None
        });
        let flags = format!("--registry {}/team.git", server.url);
        user.skill("pdf", "1.1.0").publish_with(&flags).ok();
        assert_eq!(plugins(&on_branch(&user, LIST)), left);
    }
}

#[test]
fn a_missing_archive_does_not_keep_a_revoked_release_on_the_branch() {
    let user = with_office();
    user.run("registry marketplace team").ok();
    let index = user.git(
        user.registry(),
        "grep -h 1.0.0 skillpkg/index -- */pdf-tools.jsonl",
    );
    let release: Value = serde_json::from_str(&index).unwrap();
    let (folder, file) = release["blob"].as_str().unwrap().split_at(2);
    user.delete(&format!("../team.git/objects/{folder}/{file}"));
    user.run("revoke pdf_tools@1.1.0 --reason leak")
        .exits(1)
        .says("the plugin of `report` could not be made");
    assert_eq!(names(&on_branch(&user, LIST)), "pdf-tools");
}

#[test]
fn a_yank_names_each_plugin_that_it_takes_off_the_branch() {
    let user = with_office();
    user.run("registry marketplace team").ok();
    user.run("yank pdf_tools@1.0.0")
        .ok()
        .never("gets no plugin");
    user.run("yank pdf_tools@1.1.0")
        .ok()
        .says("`office` gets no plugin");
}

#[test]
fn publishers_at_the_same_time_leave_the_branch_whole() {
    let user = User::with_registry();
    user.run("registry marketplace team").ok();
    std::thread::scope(|scope| {
        for name in ["a", "b", "c", "d"] {
            let user = user.on_machine(name);
            scope.spawn(move || user.skill(name, "1.0.0").publish());
        }
    });
    assert_eq!(names(&on_branch(&user, LIST)), "a b c d");
    user.run("registry check").ok();
}

#[test]
fn output() {
    snapshot("marketplace", |transcript| {
        let user = with_office();
        transcript.case("an export", &user, EXPORT, 0);
        transcript.case("opting in", &user, "registry marketplace team", 0);
        transcript.case(
            "a reserved name",
            &user,
            "registry marketplace team --title inline",
            2,
        );
        transcript.case("opting out", &user, "registry marketplace team --off", 0);
    });
}

#[test]
fn an_invalid_index_file_holds_up_no_other_skills_revocation() {
    let padding = "\n".repeat(16 << 20);
    for (extra, fault) in [
        ("{\n", "is malformed at line 2"),
        (&*padding, "is over the limit of 16 MiB"),
    ] {
        let user = User::with_registry();
        for name in ["broken", "harmful", "good"] {
            user.skill(name, "1.0.0").publish();
        }
        user.run("registry marketplace team").ok();
        user.run(EXPORT).ok();
        user.tamper("broken", |text| text + extra);
        user.run("revoke harmful@1.0.0 --reason leak")
            .exits(1)
            .says("the plugin of `broken` could not be made")
            .says(fault);
        assert_eq!(names(&on_branch(&user, LIST)), "good");
        user.run("registry check")
            .exits(1)
            .says(fault)
            .never("does not match the index");
        user.run(EXPORT).exits(1).says(fault);
        assert_eq!(user.ls("../market/plugins"), "good");
    }
}

#[test]
fn a_missing_archive_does_not_keep_a_revoked_plugin_in_a_folder() {
    let user = User::with_registry();
    for name in ["harmful", "kept", "updated"] {
        user.skill(name, "1.0.0").publish();
    }
    user.run(EXPORT).ok();
    user.skill("updated", "1.1.0").publish();
    user.run("revoke harmful@1.0.0 --reason leak").ok();
    for search in [
        "1.0.0 skillpkg/index -- */kept.jsonl",
        "1.1.0 skillpkg/index",
    ] {
        let line = user.git(user.registry(), &format!("grep -hF {search}"));
        let release: Value = serde_json::from_str(&line).unwrap();
        let (folder, file) = release["blob"].as_str().unwrap().split_at(2);
        user.delete(&format!("../team.git/objects/{folder}/{file}"));
    }
    user.run("cache clean").ok();
    user.run(EXPORT)
        .exits(1)
        .says("the plugin of `kept` could not be made")
        .says("the plugin of `updated` could not be made");
    assert_eq!(user.ls("../market/plugins"), "kept");
    assert_eq!(names(&user.read(&format!("../market/{LIST}"))), "kept");
}

#[test]
fn a_bad_name_in_the_config_has_a_hint_that_fixes_it() {
    let user = User::with_pdf();
    user.tamper("config.json", |_| {
        r#"{"format":1,"marketplace":"inline"}"#.to_owned()
    });
    let refusal = user.fails("registry check", "bad-registry");
    user.run(&suggested_command(&refusal, "--title").replace("NAME", "acme"))
        .ok();
    user.run("registry check").ok();
}
