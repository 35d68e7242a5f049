//! A locked skill keeps its identity, whatever becomes of its repository.

use crate::support::*;

fn move_to(user: &User, from: &str, to: &str) {
    let folder = user.outside("o/r").join(to);
    std::fs::create_dir_all(folder.parent().unwrap()).unwrap();
    std::fs::rename(user.outside("o/r").join(from), folder).unwrap();
}

#[test]
fn a_move_is_followed_with_the_users_edits_and_never_into_a_translation() {
    let (user, _hub) = User::with_hub();
    user.upstream(&[("a", "a")]);
    user.run("add o/r -a codex").ok();
    user.write(".agents/skills/a/.env", "KEY=1");
    user.append(".agents/skills/a/SKILL.md", "my edit");
    user.delete("../o/r/a");
    user.upstream(&[("a", "docs/ja/a"), ("a", "plugins/p/skills/a")]);
    user.run("outdated").ok().prints("a ");
    user.run("update")
        .ok()
        .says("has moved to plugins/p/skills/a")
        .never("replaced");
    assert!(
        user.read("skillpkg.toml")
            .contains("path = \"plugins/p/skills/a\"")
    );
    assert!(
        user.has(".agents/skills/a/.env")
            && user.read(".agents/skills/a/SKILL.md").ends_with("my edit")
    );
    user.teammate().run("install --locked").ok();

    move_to(&user, "plugins/p/skills/a", "skills/a");
    user.upstream(&[]);
    user.run("update").ok().says("has moved to skills/a");
    user.teammate().run("install --locked").ok();
}

#[test]
fn a_skill_at_the_top_is_followed_into_a_folder() {
    let (user, _hub) = User::with_hub();
    user.upstream(&[("a", "")]);
    user.run("add o/r").ok();
    user.delete("../o/r/SKILL.md");
    user.upstream(&[("a", "skills/a"), ("a", "i18n/a")]);
    user.run("update").ok();
    assert_eq!(user.from("a"), "skills/a");
}

#[test]
fn another_skill_is_never_taken_for_a_locked_one() {
    type Change = fn(&User);
    let cases: [(&str, Change, &str); 5] = [
        (
            "",
            |user| drop(user.upstream(&[("other", "skills/other")])),
            "has no skill where",
        ),
        (
            "a",
            |user| drop(user.upstream(&[("other", "a")])),
            "now has `other` where `a` was",
        ),
        (
            "a",
            |user| drop(user.upstream(&[("a", "docs/ja/a")])),
            "docs/ja/a is another skill",
        ),
        (
            "sales/a",
            |user| drop(user.upstream(&[])),
            "legal/a is another skill",
        ),
        (
            "a",
            |user| drop(user.upstream(&[("a", "x/a"), ("a", "y/a")])),
            "any of x/a, y/a",
        ),
    ];
    for (folder, change, message) in cases {
        let (user, _hub) = User::with_hub();
        user.upstream(&[("a", folder), ("b", "skills/b")]);
        if folder == "sales/a" {
            user.upstream(&[("a", "legal/a")]);
        }
        user.run(&format!("add o/r -s ./{folder},b")).ok();
        user.delete(&format!("../o/r/{folder}/SKILL.md"));
        user.write("../o/r/skills/b/from", "new");
        change(&user);
        user.run("outdated").exits(1).says(message).prints("b ");
        user.run("update").exits(1).says(message);
        assert_eq!([user.from("a"), user.from("b")], [folder, "new"]);
        user.teammate().run("install --locked").ok();
    }
}

#[test]
fn a_skill_under_another_name_than_its_own_is_still_updated() {
    let (user, _hub) = User::with_hub();
    user.upstream(&[("a", "a")]);
    let entry = "[skills]\nmine = { git = \"https://github.com/o/r\", path = \"a\" }\n";
    user.write("skillpkg.toml", entry);
    user.run("install").ok();
    user.write("../o/r/a/from", "new");
    user.upstream(&[]);
    user.delete("~/.cache");
    user.run("update").ok();
    assert_eq!(user.from("mine"), "new");
}

#[test]
fn a_pin_with_no_folder_restores_its_own_bytes_and_stays_with_its_copy() {
    let (user, _hub) = User::with_hub();
    user.upstream(&[("a", "examples/a"), ("a", "skills/a")]);
    // The first release would have taken the sample for such an entry.
    user.run("add o/r/examples/a").ok();
    user.replace("skillpkg.toml", ", path = \"examples/a\"", "");
    user.replace("skillpkg.lock", "path = \"examples/a\"\n", "");
    let teammate = user.teammate();
    teammate.run("install --locked").ok();
    assert_eq!(teammate.from("a"), "examples/a");
    user.write("../o/r/examples/a/from", "new");
    user.upstream(&[]);
    teammate.run("update").ok();
    assert_eq!(teammate.from("a"), "new");
}

#[test]
fn a_lost_source_keeps_its_pins_and_blocks_nothing_else() {
    let (user, hub) = User::with_hub();
    user.upstream(&[("a", "a")]);
    for name in ["b", "c"] {
        user.skill(name, "1.0.0").at(&format!("../o/lost/{name}"));
    }
    user.commit(user.outside("o/lost"));
    user.run("add o/r o/lost -y").ok();
    user.delete("../o/lost");
    user.write("../o/r/a/from", "new");
    user.upstream(&[]);
    hub.requests();
    let report = user.run("update --json").exits(1).json();
    assert_eq!(problems(&report, "network").len(), 2);
    let asked = hub
        .requests()
        .into_iter()
        .filter(|(it, _)| it.target.contains("lost"));
    assert_eq!(asked.count(), 1);
    assert_eq!(user.from("a"), "new");
    assert!(user.installed().ends_with("b-1.0.0 c-1.0.0"));

    let teammate = user.teammate();
    teammate
        .run("install --locked")
        .exits(1)
        .says("`b`")
        .says("`c`");
    assert_eq!(teammate.from("a"), "new");
}

#[test]
fn a_folder_that_is_gone_or_an_entry_that_was_never_locked_blocks_nothing_else() {
    let user = User::with_pdf();
    user.skill("draft", "1.0.0").at("draft");
    user.run("add ./draft").ok();
    user.delete("draft");
    user.append("skillpkg.toml", "never = { dir = \"./never\" }\n");
    user.run("add pdf").exits(1).says("`draft`").says("`never`");
    assert_eq!(user.installed(), "draft-1.0.0 pdf-2.0.0");
    user.run("remove pdf").ok();
}

#[test]
fn adding_a_skill_again_after_an_unrelated_commit_changes_nothing() {
    let (user, _hub) = User::with_hub();
    user.upstream(&[("a", "skills/a")]);
    user.run("add o/r").ok();
    let locked = user.read("skillpkg.lock");
    user.write("../o/r/README.md", "");
    user.upstream(&[]);
    user.run("add o/r").ok().says("Nothing changed");
    assert_eq!(user.read("skillpkg.lock"), locked);
}

#[test]
fn an_archive_is_followed_to_a_new_wrapper_and_not_to_another_skill() {
    let user = User::new();
    let entry = |name: &str, text: &str| format!("---\nname: {name}\n---\n{text}");
    let zip = |wrapper: &str, text: &str| {
        let [a, b] = ["a", "b"].map(|name| format!("{wrapper}/{name}/SKILL.md"));
        zip_of(&[(&a, entry("a", text)), (&b, entry("b", text))])
    };
    user.write("all.zip", zip("all-1", "one"));
    user.write("lone.zip", zip_of(&[("SKILL.md", entry("lone", "one"))]));
    user.run("add all.zip -s a").ok();
    user.run("add lone.zip").ok();
    user.write("all.zip", zip("all-2", "two"));
    user.write("lone.zip", zip_of(&[("SKILL.md", entry("other", "two"))]));
    user.run("update")
        .exits(1)
        .says("now has `other` where `lone` was");
    user.run("read a").ok().prints("two");
    user.run("read lone").ok().prints("one");
}

#[test]
fn a_namesake_whose_folder_was_renamed_is_not_the_locked_skill() {
    for (is_edited, message) in [(false, "law/a is another skill"), (true, "law/a")] {
        let (user, _hub) = User::with_hub();
        user.upstream(&[("a", "sales/a"), ("a", "legal/a")]);
        user.run("add o/r -s sales/a").ok();
        user.delete("../o/r/sales");
        move_to(&user, "legal/a", "law/a");
        if is_edited {
            user.write("../o/r/law/a/from", "edited");
        }
        user.upstream(&[]);
        user.run("update").exits(1).says(message);
        assert_eq!(user.from("a"), "sales/a");
    }
}

#[test]
fn a_skill_does_not_turn_into_a_part_of_another() {
    let (user, _hub) = User::with_hub();
    user.upstream(&[("a", "skills/a"), ("b", "skills/b")]);
    user.run("add o/r -s a").ok();
    user.delete("../o/r/skills/a");
    user.upstream(&[("a", "skills/b/assets/a")]);
    user.run("update")
        .exits(1)
        .says("skills/b/assets/a is another skill");
    assert_eq!(user.from("a"), "skills/a");
}

#[test]
fn a_folder_that_has_only_a_sample_left_keeps_its_pin() {
    let user = User::new();
    user.upstream(&[("a", "skills/a"), ("a", "examples/a"), ("b", "skills/b")]);
    user.write("skillpkg.toml", "[skills]\na = { dir = \"../o/r\" }\n");
    user.run("install").ok();
    user.delete("../o/r/skills/a");
    user.run("install")
        .exits(1)
        .says("examples/a may not be the `a` that is locked");
    assert_eq!(user.from("a"), "skills/a");
}

#[test]
fn a_commit_that_was_pushed_away_is_named_and_can_be_locked_anew() {
    for line in ["update a", "add o/r"] {
        let (user, _hub) = User::with_hub();
        let repository = user.outside("o/r");
        let old = user.upstream(&[("a", "a")]);
        user.run("add o/r").ok();
        user.git(&repository, "commit -q --amend -m other");
        user.git(&repository, "reflog expire --expire=now --all");
        user.git(&repository, "gc -q --prune=now");

        let teammate = user.teammate();
        teammate
            .run("install --locked")
            .exits(1)
            .says("no longer has the locked commit")
            .says("`skillpkg update a`");
        teammate.run(line).ok();
        assert!(!teammate.read("skillpkg.lock").contains(&old));
        teammate.teammate().run("install --locked").ok();
    }
}

#[test]
fn a_registry_never_stands_in_for_a_lost_source() {
    let user = User::with_pdf();
    user.skill("report", "1.0.0").needs("pdf: '*'").publish();
    user.append("skillpkg.toml", "\n[skills]\nreport = \"1\"\n");
    user.append("skillpkg.toml", "pdf = { dir = \"./lost\" }\n");
    user.append("skillpkg.toml", "ok = { dir = \"./ok\" }\n");
    user.skill("ok", "1.0.0").at("ok");
    user.run("install")
        .exits(1)
        .says("`report` cannot be installed without `pdf`");
    assert_eq!(user.installed(), "ok-1.0.0");

    user.skill("needy", "1.0.0").needs("pdf: '*'").at("needy");
    user.run("add ./needy").exits(1);
    assert!(!user.read("skillpkg.toml").contains("needy"));
}

#[test]
fn a_lost_source_without_a_lockfile_keeps_its_copies() {
    let user = User::new();
    user.skill("a", "1.0.0").needs("b: '*'").at("lost/a");
    user.skill("b", "1.0.0").at("lost/b");
    user.skill("c", "1.0.0").at("c");
    user.run("add ./lost -s a").ok();
    user.run("add ./c").ok();
    user.delete("lost");
    user.delete("skillpkg.lock");
    user.run("install").exits(1).says("`a`");
    assert_eq!(user.installed(), "a-1.0.0 b-1.0.0 c-1.0.0");
}

#[test]
fn one_lost_source_can_be_removed_while_there_is_another() {
    let user = User::new();
    user.write(
        "skillpkg.toml",
        "[skills]\na = { dir = \"./a\" }\nb = { dir = \"./b\" }\n",
    );
    user.run("remove a").ok().says("`b`");
    assert!(!user.read("skillpkg.toml").contains("./a"));
}

#[test]
fn an_archives_first_folder_is_no_wrapper_if_more_than_its_version_differs() {
    let user = User::new();
    let entry = |name: &str, text: &str| format!("---\nname: {name}\n---\n{text}");
    let legal = [
        ("legal/a/SKILL.md", entry("a", "legal")),
        ("legal/b/SKILL.md", entry("b", "")),
    ];
    let sales = [("sales/a/SKILL.md", entry("a", "sales"))];
    user.write("all.zip", zip_of(&[&legal[..], &sales].concat()));
    user.run("add all.zip -s sales/a").ok();
    user.write("all.zip", zip_of(&legal));
    user.run("update").exits(1).says("legal/a is another skill");
    user.run("add all.zip -s a").ok().says("was replaced");
}

#[test]
fn without_the_locked_commit_a_namesake_is_not_taken() {
    let (user, _hub) = User::with_hub();
    let repository = user.outside("o/r");
    let old = user.upstream(&[("a", "one/a"), ("a", "two/a")]);
    user.write(
        "skillpkg.toml",
        "[skills]\na = { git = \"https://github.com/o/r\" }\n",
    );
    user.run("install").ok();
    let held = user.in_project("held");
    held.run(&format!("add o/r/one/a#{old}")).ok();
    user.git(&repository, "rm -qr one");
    user.git(&repository, "commit -q --amend -m other");
    user.git(&repository, "reflog expire --expire=now --all");
    user.git(&repository, "gc -q --prune=now");

    user.run("update")
        .exits(1)
        .says("two/a may not be the `a` that is locked");
    assert_eq!(user.from("a"), "one/a");
    held.teammate()
        .run("install")
        .exits(1)
        .says("change the `ref` of `a`");
}

#[test]
fn the_hint_for_a_renamed_skill_keeps_its_alias() {
    let (user, _hub) = User::with_hub();
    user.upstream(&[("one", "a")]);
    user.run("add o/r --as mine").ok();
    user.upstream(&[("uno", "a")]);
    user.run("update")
        .exits(1)
        .says("now has `uno` where `one` was")
        .never("remove");
    let refusal = user.fails("update", "not-found");
    user.run(&suggested_command(&refusal, "--as mine")).ok();
    assert_eq!(user.json("update")["locked"], 1);
    user.run("read mine").ok().prints("This is uno");
}

#[test]
fn an_entry_for_a_skill_that_its_source_lacks_names_the_source_and_the_fix() {
    let (user, _hub) = User::with_hub();
    user.upstream(&[("one", "one"), ("two", "two")]);
    let entry = "[skills]\nthree = { git = \"https://github.com/o/r\" }\n";
    user.write("skillpkg.toml", entry);
    user.run("install")
        .exits(1)
        .says("o/r has no skill where `three` should be")
        .says("it has one, two")
        .says("fix the entry of `three`");
}

#[test]
fn a_failed_download_does_not_make_a_locked_skill_another_one() {
    let (user, hub) = User::with_hub();
    user.upstream(&[("a", "a")]);
    user.run("add o/r").ok();
    user.delete("../o/r/a");
    user.upstream(&[("a", "x/a"), ("a", "y/a")]);
    user.git(user.outside("o/r"), "config uploadpack.allowFilter true");
    user.git(
        user.outside("o/r"),
        "config uploadpack.allowAnySHA1InWant true",
    );
    let file = user.git(user.outside("o/r"), "rev-parse HEAD:x/a/from");
    hub.inject(move |request| {
        let is_for_file = String::from_utf8_lossy(&request.body).contains(&file);
        is_for_file.then(|| Reply::new(403, "", ""))
    });
    user.fails("update", "credentials");
}
