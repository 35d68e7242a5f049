//! Links that leave a skill.

#[cfg(unix)]
use crate::support::*;

#[cfg(unix)]
fn tree(user: &User, source: &str) -> serde_json::Value {
    user.json(&format!("info {source}"))["tree"].clone()
}

#[cfg(unix)]
#[test]
fn what_the_same_repository_tracks_is_packed_from_a_commit_and_a_checkout_alike() {
    let (user, _hub) = User::with_hub();
    user.write("../o/r/shared/x.js", "shared");
    user.write("../o/r/shared/docs/y.md", "y");
    user.link("../o/r/shared/docs/z.md", "y.md");
    user.write(
        "../o/r/entry.md",
        "---\nname: a\ndescription: Linked.\n---\n",
    );
    user.link("../o/r/skills/a/SKILL.md", "../../entry.md");
    user.link("../o/r/skills/a/scripts/x.js", "../../../shared/x.js");
    user.link("../o/r/skills/a/docs", "../../shared/docs");
    user.link("../o/r/skills/a/dead", "../../nowhere");
    user.upstream(&[]);
    user.write("../o/r/shared/docs/untracked.md", "private");

    user.run("add o/r -a codex")
        .ok()
        .says("warning: `a`: left out 1 dead link: dead");
    let installed = contents(user.path(".agents/skills/a"));
    let files = [
        ".skillpkg.json",
        "SKILL.md",
        "docs/y.md",
        "docs/z.md",
        "scripts/x.js",
    ];
    assert_eq!(Vec::from_iter(installed.keys()), files);
    assert_eq!(installed["scripts/x.js"], b"shared");
    user.teammate().run("install --locked").ok();
    assert_eq!(tree(&user, "../o/r/skills/a"), tree(&user, "o/r"));
    assert_eq!(tree(&user, "../o/r"), tree(&user, "o/r"));
    user.run("check ../o/r").ok().prints("dead link");

    user.write("../o/r/shared/x.js", "changed");
    user.upstream(&[]);
    user.run("update").ok().says("Updated");
}

#[cfg(unix)]
#[test]
fn a_link_in_a_checkout_brings_in_nothing_unless_git_tracks_both_ends() {
    let user = User::new();
    user.write("../o/r/tracked", "");
    user.link("../o/r/a/link", "../untracked");
    user.upstream(&[("a", "a")]);
    user.write("../o/r/untracked", "");
    user.run("add ../o/r/a").exits(1).says("`link` is a link");

    user.skill("unpacked", "").at("../o/r/unpacked");
    user.link("../o/r/unpacked/link", "../tracked");
    user.run("add ../o/r/unpacked")
        .exits(1)
        .says("`link` is a link");
}

#[cfg(unix)]
#[test]
fn a_folder_whose_entry_file_is_a_dead_link_is_no_skill() {
    let (user, _hub) = User::with_hub();
    user.link(
        "../o/r/.gemini/skills/old/SKILL.md",
        "../../../old/SKILL.md",
    );
    user.upstream(&[("a", "skills/a")]);
    for source in ["o/r", "../o/r"] {
        assert_eq!(user.listed(source).len(), 1);
        user.run(&format!("add {source} -s '*'"))
            .ok()
            .says("`.gemini/skills/old/SKILL.md` is a dead link");
        user.run(&format!("add {source} -s old"))
            .exits(1)
            .says("is a dead link");
    }
}

#[cfg(unix)]
#[test]
fn a_linked_skillignore_counts_for_a_release_and_is_named_for_an_install() {
    let user = User::with_registry();
    user.skill("a", "1.0.0")
        .file("private.md", "mine")
        .at("../o/r/a");
    user.write("../o/r/ignore", "private.md\n");
    user.link("../o/r/a/.skillignore", "../ignore");
    user.upstream(&[]);
    user.run("publish ../o/r/a")
        .ok()
        .says("left out private.md");
    user.run("add a").ok();
    assert!(!user.has(".skillpkg/skills/a-1.0.0/private.md"));

    user.in_project("other")
        .run("add ../o/r/a")
        .ok()
        .says(".skillignore is a link, so it leaves nothing out");
}

#[cfg(unix)]
#[test]
fn a_linked_notice_brings_nothing_private_into_a_release() {
    for (target, is_published) in [(".env", false), ("untracked", false), ("legal/text", true)] {
        let user = User::with_registry();
        user.skill("a", "1.0.0").at("../o/r/a");
        user.write("../o/r/LICENSE", mit_license());
        user.write("../o/r/.gitignore", "untracked\n");
        user.write(&format!("../o/r/{target}"), "text");
        user.link("../o/r/NOTICE", target);
        user.upstream(&[]);
        user.run("add ../o/r/a").ok();
        user.run("publish --from-lock").ok();
        let reader = user.in_project("reading");
        reader.run("add a --registry ../team.git").ok();
        assert!(reader.has(".skillpkg/skills/a-1.0.0/LICENSE"));
        let has_notice = reader.has(".skillpkg/skills/a-1.0.0/NOTICE");
        assert_eq!(has_notice, is_published, "{target}");
    }
}
