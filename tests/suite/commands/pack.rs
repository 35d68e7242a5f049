//! `skillpkg pack`.

use crate::support::*;

#[test]
fn packing_is_repeatable_and_lists_what_it_left_out() {
    let user = User::new();
    let kept = [
        ".env.example",
        ".gitignore",
        ".skillignore",
        "dist/a.js",
        "keep.log",
        "lib/__init__.py",
        "说明.md",
    ];
    let dropped = [
        ".env",
        ".git/HEAD",
        "node_modules/a/b",
        "lib/__pycache__/a.pyc",
        ".DS_Store",
        "env/pyvenv.cfg",
        ".clawhub/origin.json",
        "a.log",
        "notes/x",
    ];
    let skill = kept
        .iter()
        .chain(&dropped)
        .fold(user.skill("pdf", "1.0.0"), |skill, path| {
            skill.file(path, "")
        });
    skill
        .file(".gitignore", "*.log\n!keep.log\n")
        .file(".skillignore", "notes/\n")
        .at("pdf");
    let first = user.run("pack ./pdf --json").ok().json()["archives"][0].clone();
    assert_eq!(first["left_out"].as_array().unwrap().len(), dropped.len());
    user.write("pdf/dist/a.js", "");
    for _ in 0..2 {
        assert_eq!(
            user.in_project("project/pdf").json("pack")["archives"][0]["sha256"],
            first["sha256"]
        );
    }
    user.run("install ./pdf-1.0.0.zip").ok();
    let mut installed = contents(user.path(".skillpkg/skills/pdf-1.0.0"));
    installed.retain(|path, _| !["SKILL.md", ".skillpkg.json"].contains(&path.as_str()));
    assert_eq!(Vec::from_iter(installed.keys()), kept);
}

#[test]
fn a_checkouts_ignore_rules_count_but_not_for_files_that_git_tracks() {
    let user = User::new();
    user.skill("pdf", "1.0.0")
        .file("build/tracked.js", "")
        .at("skills/pdf");
    user.commit(&user.project);
    user.write(".gitignore", "build/\n*.secret\n");
    user.write("skills/pdf/build/fresh.js", "");
    user.write("skills/pdf/a.secret", "");
    assert_eq!(
        user.json("pack skills")["archives"][0]["left_out"],
        serde_json::json!(["a.secret", "build/fresh.js"])
    );
}

#[test]
fn an_ignore_file_with_too_many_patterns_stops_the_packing() {
    let user = User::new();
    let patterns: String = (0..30_000)
        .map(|n| format!("**/a{n}*b?/**/c*.d?\n"))
        .collect();
    user.skill("a", "1.0.0")
        .file("private.txt", "x")
        .file(".skillignore", format!("private.txt\n{patterns}"))
        .at("a");
    user.run("pack ./a")
        .exits(1)
        .says(".skillignore has too many patterns to use");
    user.run("install ./a")
        .ok()
        .says(".skillignore has too many patterns to use");
}

#[test]
fn output() {
    snapshot("pack", |transcript| {
        let user = User::new();
        user.skill("pdf", "1.0.0").file(".env", "A=1").at("pdf");
        user.skill("bare", "").at("bare");
        transcript.case("a dry run", &user, "pack ./pdf --dry-run", 0);
        transcript.case("a skill", &user, "pack ./pdf --out dist", 0);
        transcript.case("no version", &user, "pack ./bare", 1);
        transcript.case("no such folder", &user, "pack ./nowhere", 1);
    });
}

#[test]
fn a_skillignore_in_utf16_is_named_and_leaves_the_digest_as_it_was() {
    let user = User::new();
    let units = "\u{feff}notes.txt\r\n".encode_utf16();
    let ignore: Vec<u8> = units.flat_map(u16::to_le_bytes).collect();
    user.skill("a", "1.0.0")
        .file("notes.txt", "x")
        .file(".skillignore", ignore)
        .at("a");
    let report = user.json("pack ./a");
    assert_eq!(report["archives"][0]["left_out"], serde_json::json!([]));
    warning(&report, "ignored", "a");
    user.run("check ./a").ok().prints("this is UTF-16");
}
