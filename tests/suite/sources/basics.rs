//! The usual ways to install from a repository, a folder or a zip.

use crate::support::*;

fn collection() -> (User, Server) {
    let user = User::new();
    user.skill("plan", "")
        .needs("write: '*'")
        .at("../obra/powers/skills/plan");
    user.skill("write", "").at("../obra/powers/skills/write");
    user.skill("debug", "1.0.0")
        .at("../obra/powers/.curated/debug");
    user.commit(user.outside("obra/powers"));
    let server = Server::git(user.outside(""));
    user.write(
        "~/.gitconfig",
        format!(
            "[url \"{}/\"]\ninsteadOf = https://github.com/\n",
            server.url
        ),
    );
    (user, server)
}

#[test]
fn a_repository_is_typed_as_for_the_skills_installer_and_fetched_once() {
    let (user, server) = collection();
    user.run("add obra/powers")
        .exits(2)
        .says("debug, plan, write")
        .says("--skill");
    user.run("add obra/powers --list")
        .ok()
        .prints("write  About write.");
    user.run("add obra/powers --skill plna")
        .exits(1)
        .says("did you mean `plan`");
    server.requests();
    user.run("add obra/powers --skill plan")
        .ok()
        .says(" + write 0.0.0+");
    assert_eq!(
        server
            .requests()
            .iter()
            .filter(|(request, _)| request.method == "GET")
            .count(),
        1
    );
    assert!(
        user.read("skillpkg.toml").contains(
            "plan = { git = \"https://github.com/obra/powers\", path = \"skills/plan\" }"
        )
    );
    user.run("add obra/powers --skill '*'")
        .ok()
        .says(" + debug 1.0.0");
}

#[test]
fn a_moved_branch_changes_nothing_until_update() {
    let (user, _server) = collection();
    let repository = user.outside("obra/powers");
    user.git(&repository, "checkout -q -b fix/typo");
    user.run("install https://github.com/obra/powers/blob/fix/typo/skills/write/SKILL.md")
        .ok();
    assert!(
        user.read("skillpkg.toml")
            .contains("ref = \"fix/typo\", path = \"skills/write\"")
    );
    let (locked, before) = (
        user.read("skillpkg.lock"),
        contents(user.path(".skillpkg/skills")),
    );
    user.write("../obra/powers/README.md", "");
    user.commit(&repository);
    user.run("update").ok();
    user.append("../obra/powers/skills/write/SKILL.md", "more");
    let commit = user.commit(&repository);
    user.delete("~/.cache");
    user.delete(".skillpkg");
    user.run("install").ok();
    assert_eq!(
        (
            user.read("skillpkg.lock"),
            contents(user.path(".skillpkg/skills"))
        ),
        (locked, before)
    );
    user.run("outdated").ok().prints(&commit[..10]);
    user.run("update").ok();
    assert!(user.read("skillpkg.lock").contains(&commit));
    user.delete(".skillpkg");
    user.run("install --offline").ok();
}

#[test]
fn a_ref_is_a_branch_an_annotated_tag_or_a_commit() {
    let (user, server) = collection();
    let repository = user.outside("obra/powers");
    user.git(&repository, "tag -a v1 -m one");
    let first = user.git(&repository, "rev-parse HEAD");
    user.skill("debug", "2.0.0")
        .at("../obra/powers/.curated/debug");
    user.commit(&repository);
    user.delete("~/.gitconfig");
    for url in [format!("{}/obra/powers", server.url), file_url(&repository)] {
        for (revision, version) in [
            ("v1", "1.0.0"),
            ("main", "2.0.0"),
            (&first, "1.0.0"),
            (&first[..8], "1.0.0"),
        ] {
            user.run(&format!("install {url}#{revision} -s debug")).ok();
            assert_eq!(user.installed(), format!("debug-{version}"));
            user.teammate().run("install --locked").ok();
        }
        user.run(&format!("install {url}#nope -s debug"))
            .exits(1)
            .says("no branch, tag or commit `nope`");
    }
}

#[test]
fn install_follows_a_folder_and_locked_fails_on_its_changes() {
    let user = User::new();
    user.write("skillpkg.toml", "");
    user.skill("draft", "").at("mine/draft");
    user.in_project("project/mine")
        .run("install ./draft -a claude-code")
        .ok();
    assert!(
        user.read("skillpkg.lock")
            .contains("dir = \"./mine/draft\"")
    );
    user.append("mine/draft/SKILL.md", "more");
    user.run("install --locked")
        .exits(1)
        .says("out of date for `draft`");
    user.run("install").ok();
    assert!(user.read(".claude/skills/draft/SKILL.md").ends_with("more"));
}

#[test]
fn a_skill_is_never_installed_over_its_own_source() {
    let user = User::new();
    let source = contents(user.skill("draft", "").at(".claude/skills/draft"));
    user.run("install ./.claude/skills/draft --force -a claude-code,codex")
        .ok();
    assert_eq!(user.ls(".agents/skills"), "draft");
    user.run("verify").ok();
    user.run("remove draft").ok();
    assert_eq!(contents(user.path(".claude/skills/draft")), source);
}

#[test]
fn zips_as_people_make_them_all_give_the_tree_of_the_folder() {
    let user = User::new();
    let entry = "---\nname: hello_world\ndescription: d\n---\n";
    user.write("hello_world/SKILL.md", entry);
    user.write("hello_world/ref/说明.md", "x");
    let tree = user.json("pack hello_world --version 1.0.0 --wrap")["archives"][0]["tree"]
        .as_str()
        .unwrap()
        .to_owned();
    let wrapped = std::fs::read(user.path("hello_world-1.0.0.zip")).unwrap();
    let mut finder = zip_of(&[
        ("h/SKILL.md", entry),
        ("h/ref/说明.md", "x"),
        ("__MACOSX/h/._SKILL.md", ""),
        ("h/.DS_Store", ""),
    ]);
    // Finder does not set the flag that says a name is UTF-8.
    for at in 0..finder.len() - 10 {
        match &finder[at..at + 4] {
            b"PK\x03\x04" => finder[at + 7] &= !8,
            b"PK\x01\x02" => finder[at + 9] &= !8,
            _ => {}
        }
    }
    let flat = zip_of(&[("SKILL.md", entry), ("ref/说明.md", "x")]);
    let windows = zip_of(&[("h\\SKILL.md", entry), ("h\\ref\\说明.md", "x")]);
    let several = zip_of(&[
        ("all/a/SKILL.md", entry),
        ("all/a/ref/说明.md", "x"),
        ("all/b/SKILL.md", ""),
    ]);
    let server = Server::files(user.project.clone());
    for (index, bytes) in [wrapped, flat, finder, windows, several]
        .into_iter()
        .enumerate()
    {
        user.write("hello_world-1.0.0.zip", bytes);
        let place = if index % 2 == 0 { "." } else { &server.url };
        user.run(&format!(
            "install {place}/hello_world-1.0.0.zip -s hello_world"
        ))
        .ok();
        assert!(user.read("skillpkg.lock").contains(&tree), "{index}");
        assert!(
            index == 4 || user.installed() == "hello_world-1.0.0",
            "{index}"
        );
        user.on_machine(&format!("home-{index}"))
            .run("install --locked --root ../fresh")
            .ok();
        user.delete("../fresh");
    }
}

#[test]
fn a_zip_that_changed_since_it_was_locked_is_refused_until_update() {
    let user = User::new();
    user.write("pdf.zip", zip_of(&[("SKILL.md", "one")]));
    user.run("install pdf.zip").ok();
    user.write("pdf.zip", zip_of(&[("SKILL.md", "two")]));
    user.delete(".skillpkg");
    user.on_machine("fresh")
        .run("install")
        .exits(3)
        .says("no longer holds");
    user.run("update pdf").ok();
    user.run("read pdf").ok().prints("two");
}

#[test]
fn mirroring_a_repository_is_one_command() {
    let (user, _server) = collection();
    user.run("registry init ../team.git").ok();
    user.run("publish obra/powers --bump patch --registry ../team.git")
        .ok()
        .says("3 releases");
    assert_eq!(
        user.json("info plan --registry ../team.git")["origin"]["path"],
        "skills/plan"
    );
}

#[test]
fn one_relative_path_typed_in_two_folders_is_two_sources() {
    let user = User::new();
    user.skill("alpha", "1.0.0").at("draft");
    user.skill("beta", "1.0.0").at("sub/draft");
    user.run("install ./draft").ok();
    user.in_project("project/sub").run("install ./draft").ok();
    assert_eq!(user.installed(), "alpha-1.0.0 beta-1.0.0");
    for (name, source) in [("alpha", "draft"), ("beta", "sub/draft")] {
        assert_eq!(
            user.read(&format!(".skillpkg/skills/{name}-1.0.0/SKILL.md")),
            user.read(&format!("{source}/SKILL.md"))
        );
    }
    user.run("install --locked").ok();
}

#[test]
fn the_hint_for_an_unknown_registry_adds_it_to_the_scope_of_the_run() {
    let user = User::with_pdf();
    let line = "add -g pdf --registry ours";
    let refusal = user.fails(line, "not-found");
    user.run(&suggested_command(&refusal, "ours URL").replace("URL", "../team.git"))
        .ok();
    user.run(line).ok();
}
