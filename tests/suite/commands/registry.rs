//! `skillpkg registry`.

use crate::support::*;

#[test]
fn init_adds_two_branches_and_touches_no_other() {
    let user = User::new();
    user.write("README.md", "ours");
    let head = user.commit(&user.project);
    user.run("registry init .").ok().says("is now a registry");
    user.run("registry init .").ok().says("already");
    user.skill("pdf", "1.0.0").publish_with("--registry .").ok();
    assert_eq!(
        user.git(".", "branch --format=%(refname:short)"),
        "main\nskillpkg/archives\nskillpkg/index"
    );
    assert_eq!(
        (
            user.git(".", "rev-parse HEAD"),
            user.git(".", "status --short")
        ),
        (head, String::new())
    );
    assert_eq!(
        user.git(".", "ls-tree --name-only skillpkg/archives"),
        "README.md"
    );
    user.git(".", "fsck --strict");
    user.write("../full/file", "");
    user.run("registry init ../full")
        .exits(1)
        .says("name a git repository, or a new folder");
}

#[test]
fn registry_check_finds_bad_lines_lost_archives_and_unmet_dependencies() {
    let user = two_releases();
    user.skill("review", "1.0.0").needs("pdf: ~1.1").publish();
    user.run("registry check")
        .ok()
        .says("3 releases of 2 skills: 0 problems");
    user.run("yank pdf@1.1.0").ok();
    user.tamper("broken", |_| "{not json\n".into());
    user.tamper("skills/00/misplaced.jsonl", |_| "{}".into());
    user.git(user.registry(), "branch -D skillpkg/archives");
    let found = user
        .run("registry check")
        .exits(1)
        .says("needs `pdf` ~1.1")
        .says("broken.jsonl is malformed at line 1");
    found
        .says("misplaced.jsonl is not where")
        .says("not reachable");
    user.run("install broken").exits(1).says("malformed");
}

#[test]
fn check_counts_only_usable_releases_of_other_registries_that_it_can_read() {
    let user = User::with_pdf();
    user.run("registry init ../other.git").ok();
    user.run("registry add other ../other.git").ok();
    user.skill("review", "1.0.0")
        .needs("pdf: ^2")
        .publish_with("--registry other")
        .ok();
    user.run("registry check other").ok();
    user.run("revoke pdf@2.0.0 --reason leaks").ok();
    user.run("registry check other").exits(1).says("`pdf`");
    user.delete("../team.git");
    user.run("registry check other")
        .exits(1)
        .says("registry `team`")
        .never("`pdf`");
}

#[test]
fn add_can_be_repeated_with_the_same_settings_and_no_others() {
    let user = User::new();
    let [key, other_key] = ["release", "other"].map(|name| ssh_key(&user, name));
    user.run("registry init ../team.git").ok();
    let add = format!("registry add team ../team.git --minimum-age 3d --signer '{key}'");
    assert_eq!(user.json(&add)["changed"], true);
    assert_eq!(user.json(&add)["changed"], false);
    user.fails(&add.replace("3d", "4d"), "conflict");
    user.fails(&add.replace(&key, &other_key), "conflict");
}

#[test]
fn a_second_name_warns_of_settings_that_the_first_would_bypass() {
    let user = User::with_registry();
    let key = ssh_key(&user, "release");
    user.run("registry add second ../team.git")
        .ok()
        .never("warning");
    for rest in [
        format!("strict ../team.git --signer '{key}'"),
        "slow ../team.git --minimum-age 3d".to_owned(),
    ] {
        user.run(&format!("registry add {rest}"))
            .ok()
            .says("already registry `team`, which is asked first");
    }
}

#[test]
fn a_registry_that_cannot_be_read_matters_only_if_no_other_has_a_dependency() {
    let user = User::with_pdf();
    user.run("registry init ../apps.git").ok();
    user.run("registry add apps ../apps.git").ok();
    let app = user.skill("app", "1.0.0");
    app.meta("skillpkg: { dependencies: { pdf: ^2 } }")
        .at("app");
    user.run("publish ./app --registry apps").ok();
    user.run("registry remove team").ok();
    user.run("registry add gone ../gone.git").ok();
    user.run("registry check apps").exits(1).says("gone");
    user.run("registry add team ../team.git").ok();
    user.run("registry check apps").ok();
}

#[test]
fn adding_a_folder_that_does_not_exist_is_a_warning() {
    let user = User::new();
    let added = user.json("registry add -g team ../team.git");
    user.run(&suggested_command(&added, "init")).ok();
    let again = user.json("registry add -g team ../team.git");
    assert!(warnings(&again).is_empty(), "{again}");
}

#[test]
fn naming_a_registry_for_a_source_alone_is_a_warning() {
    let user = User::with_pdf();
    user.skill("own", "1.0.0").at("own");
    user.run("install ./own --registry team")
        .ok()
        .says("`--registry` is ignored");
    user.run("install ./own pdf --registry team")
        .ok()
        .never("is ignored");
}

#[test]
fn output_of_init() {
    snapshot("registry_init", |transcript| {
        let user = User::new();
        transcript.case("a new registry", &user, "registry init ../team.git", 0);
        transcript.case("a registry already", &user, "registry init ../team.git", 0);
        user.write("../full/file", "");
        transcript.case(
            "a folder with other files",
            &user,
            "registry init ../full",
            1,
        );
    });
}

#[test]
fn output_of_add_list_and_remove() {
    snapshot("registry_add_list_and_remove", |transcript| {
        let user = User::with_pdf();
        let key = ssh_key(&user, "release");
        user.run("registry init ../other.git").ok();
        transcript.case(
            "add",
            &user,
            &format!("registry add other ../other.git --minimum-age 3d --signer '{key}'"),
            0,
        );
        transcript.case(
            "add a name that is taken",
            &user,
            "registry add team ../other.git",
            1,
        );
        transcript.case(
            "add a bad address",
            &user,
            "registry add third ftp://example.com/x",
            2,
        );
        transcript.case("list", &user, "registry list", 0);
        transcript.case("remove", &user, "registry remove other", 0);
        transcript.case("remove an unknown name", &user, "registry remove other", 1);
        user.run("install pdf").ok();
        transcript.case(
            "remove one that is in use",
            &user,
            "registry remove team",
            1,
        );
    });
}

#[test]
fn output_of_refresh_and_check() {
    snapshot("registry_refresh_and_check", |transcript| {
        let user = two_releases();
        transcript.case("refresh", &user, "registry refresh", 0);
        transcript.case("check", &user, "registry check", 0);
        transcript.case(
            "refresh an unknown name",
            &user,
            "registry refresh nothing",
            1,
        );
        user.tamper("broken", |_| "{not json\n".into());
        transcript.case("check a malformed line", &user, "registry check", 1);
        user.tamper("pdf", |lines| lines.lines().last().unwrap().to_owned());
        transcript.case("refresh a rewritten index", &user, "registry refresh", 3);
        transcript.case(
            "accept a rewritten index",
            &user,
            "registry refresh team --accept",
            0,
        );
    });
}

#[test]
fn output_of_export() {
    snapshot("registry_export", |transcript| {
        let user = User::with_pdf();
        transcript.case("a new site", &user, "registry export team ../www", 0);
        transcript.case(
            "nothing has changed",
            &user,
            "registry export team ../www",
            0,
        );
        transcript.case(
            "an unknown name",
            &user,
            "registry export nothing ../www",
            1,
        );
    });
}

#[test]
fn output_of_move_archives() {
    snapshot("registry_move_archives", |transcript| {
        let user = User::with_pdf();
        let store = Server::files(user.outside("objects"));
        let user = user
            .with("AWS_ENDPOINT_URL", &store.url)
            .with("AWS_ACCESS_KEY_ID", "KEY")
            .with("AWS_SECRET_ACCESS_KEY", "secret");
        transcript.case(
            "a bad address",
            &user,
            "registry move-archives team bucket",
            1,
        );
        store.inject(|_| Some(Reply::new(403, "", "")));
        transcript.case(
            "keys that are refused",
            &user,
            "registry move-archives team s3://bucket/skills",
            1,
        );
        let objects = user.outside("objects");
        store.inject(move |request| {
            if request.method != "PUT" {
                return None;
            }
            write(
                objects.join(&request.target.split('?').next().unwrap()[1..]),
                &request.body,
            );
            Some(Reply::new(200, "", ""))
        });
        transcript.case(
            "moved",
            &user,
            "registry move-archives team s3://bucket/skills",
            0,
        );
        assert_eq!(contents(user.outside("objects")).len(), 1);
    });
}
