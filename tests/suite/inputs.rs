//! Skills as their authors really write them.

use crate::support::*;

/// Folder, entry file, its text, and the name, version and description that it means.
const FORMS: &[(&str, &str, &str, &str, &str, &str)] = &[
    (
        "lower",
        "skill.md",
        "---\nname: lower\ndescription: d\nversion: 1\n---\n",
        "lower",
        "1.0.0",
        "d",
    ),
    (
        "upper",
        "SKILL.MD",
        "---\nname: upper\ndescription: d\nversion: 1.10\n---\n",
        "upper",
        "1.10.0",
        "d",
    ),
    (
        "windows",
        "SKILL.md",
        "\u{feff}---\r\nname: windows\r\ndescription: d\r\nversion: v1.0.2\r\n---\r\n",
        "windows",
        "1.0.2",
        "d",
    ),
    (
        "late",
        "SKILL.md",
        "\n<!-- hi -->\n---\nname: late\ndescription: d\n---\n---\nname: body\n---\n",
        "late",
        "",
        "d",
    ),
    (
        "colon",
        "SKILL.md",
        "---\nname: colon\ndescription: Use when: asked\n---\n",
        "colon",
        "",
        "Use when: asked",
    ),
    (
        "bare-2.1.0",
        "SKILL.md",
        "# Title\n\nFirst\nparagraph.\n\nSecond.\n",
        "bare",
        "2.1.0",
        "First paragraph.",
    ),
    (
        "folded",
        "SKILL.md",
        "---\nname: folded\ndescription: >\n  one\n  two\nodd: [1]\n---\n",
        "folded",
        "",
        "one two",
    ),
    (
        "folder",
        "SKILL.md",
        "---\nname: other\ndescription: d\n---\n",
        "other",
        "",
        "d",
    ),
    (
        "legal",
        "SKILL.md",
        "---\nname: My Skill\ndescription: d\n---\n",
        "legal",
        "",
        "d",
    ),
    (
        "Not Legal",
        "SKILL.md",
        "---\nname: My Skill\ndescription: d\n---\n",
        "my-skill",
        "",
        "d",
    ),
    (
        "erc-8004",
        "SKILL.md",
        "---\ndescription: d\n---\n",
        "erc-8004",
        "",
        "d",
    ),
    (
        "both-3.0.0",
        "SKILL.md",
        "---\nname: both\ndescription: d\nmetadata: '{\"version\": \"2026.1.28\"}'\n---\n",
        "both",
        "2026.1.28",
        "d",
    ),
    (
        "py_only",
        "skill.py",
        "SKILL = {'name': 'py_only', 'description': 'd'}\nTOOL_SCHEMAS = []\nTOOL_CALLABLES = {}\n",
        "py_only",
        "",
        "d",
    ),
];

#[test]
fn every_form_lists_checks_publishes_and_installs_byte_for_byte() {
    let user = User::with_registry();
    FORMS
        .iter()
        .for_each(|(folder, file, text, ..)| user.write(&format!("all/{folder}/{file}"), text));
    user.run("check all")
        .ok()
        .prints("colon/SKILL.md:3: warning: line 3 is not valid YAML")
        .prints("but the folder's or zip's name says 3.0.0");
    user.run("publish all --bump patch").ok();
    let listed = user.json("list --root all");
    for (_, file, text, name, version, description) in FORMS {
        let skill = listed["skills"]
            .as_array()
            .unwrap()
            .iter()
            .find(|skill| skill["name"] == *name)
            .expect(name);
        assert_eq!(
            (
                skill["version"].as_str().unwrap_or_default(),
                skill["description"].as_str().unwrap()
            ),
            (*version, *description)
        );
        user.run(&format!("install {name}")).ok();
        let version = if version.is_empty() { "0.1.0" } else { version };
        assert_eq!(
            user.read(&format!(".skillpkg/skills/{name}-{version}/{file}")),
            *text
        );
    }
}

#[test]
fn a_version_may_be_in_meta_json() {
    let user = User::new();
    user.skill("a", "")
        .file("_meta.json", r#"{"version": "1.2"}"#)
        .at("all/a-9.0.0");
    user.skill("b", "")
        .file("_meta.json", r#"{"latest": {"version": "2.0.0"}}"#)
        .at("all/b");
    user.run("pack all").ok().prints("a-1.2.0.zip\nb-2.0.0.zip");
}

#[test]
fn utf16_is_named_and_an_unusable_name_is_listed_under_its_folder() {
    let user = User::new();
    user.write("all/wide/SKILL.md", [0xff, 0xfe, b'-', 0]);
    user.skill("周报", "").at("all/周报助手");
    user.run("list --root all")
        .ok()
        .prints("UTF-16")
        .prints("周报助手");
    user.run("pack all --version 1")
        .exits(1)
        .says("UTF-16")
        .says("--name");
}

#[cfg(unix)]
#[test]
fn nested_linked_and_hidden_skills_are_found_once() {
    let user = User::new();
    user.skill("outer", "1.0.0")
        .file("examples/inner/SKILL.md", "")
        .at("all/.hidden/outer");
    user.skill("away", "1.0.0").at("../away");
    user.link("all/again", ".hidden/outer");
    user.link("all/away", "../../away");
    user.link("all/dead", "nowhere");
    user.link("all/loop", ".");
    assert_eq!(
        user.run("pack all")
            .ok()
            .says("`dead` is a dead link")
            .stdout,
        "away-1.0.0.zip\nouter-1.0.0.zip\n"
    );
    user.run("install ./outer-1.0.0.zip").ok();
    assert!(user.has(".skillpkg/skills/outer-1.0.0/examples/inner/SKILL.md"));
}

#[cfg(unix)]
#[test]
fn a_link_is_packed_as_its_file_unless_it_loops_or_leads_to_something_private() {
    let user = User::new();
    user.skill("pdf", "1.0.0")
        .file("ref/a.md", "text")
        .file(".env", "A=1")
        .at("../repo/pdf");
    user.link("../repo/pdf/alias.md", "ref/a.md");
    user.link("../repo/pdf/more", "ref");
    user.write("../secret", "");
    user.write("../repo/.env", "A=1");
    for source in ["../repo/pdf".to_owned(), file_url(user.outside("repo"))] {
        for target in [
            "../../secret",
            "/etc/passwd",
            "bad",
            ".",
            "..",
            ".env",
            "../.env",
        ] {
            user.link("../repo/pdf/bad", target);
            user.commit(user.outside("repo"));
            user.run(&format!("install {source}"))
                .exits(1)
                .says("`bad` is a link");
            user.delete("../repo/pdf/bad");
        }
        user.commit(user.outside("repo"));
        user.run(&format!("install {source}")).ok();
        let installed = contents(user.path(".skillpkg/skills/pdf-1.0.0"));
        assert_eq!(
            [&installed["alias.md"], &installed["more/a.md"]],
            [b"text"; 2]
        );
    }
}

#[test]
fn a_git_lfs_pointer_draws_a_warning() {
    let user = User::new();
    let pointer = format!(
        "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n",
        "0".repeat(64)
    );
    user.skill("pdf", "1.0.0")
        .file("model.bin", pointer)
        .at("pdf");
    for line in ["pack ./pdf", "install ./pdf"] {
        user.run(line).ok().says("model.bin is a Git LFS pointer");
    }
}
