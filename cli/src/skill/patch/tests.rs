use super::*;
use crate::skill::file_set::File;

const TEXT: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

fn files(others: &[(&str, &str)]) -> FileSet {
    let all = [("SKILL.md", "hello\n")].iter().chain(others);
    all.map(|(path, text)| {
        (
            path.parse().unwrap(),
            File::new(text.as_bytes().to_vec(), false),
        )
    })
    .collect()
}

fn applied(patch: &str, old: &FileSet) -> Result<FileSet, String> {
    let patched = Patch::read(patch.as_bytes()).and_then(|patch| patch.apply(old));
    patched.map_err(|fault| fault.to_string())
}

#[track_caller]
fn assert_refused(patch: &str, reason: &str) {
    let fault = applied(patch, &files(&[("f", TEXT)])).err().expect(patch);
    assert!(fault.contains(reason), "{fault}");
}

fn adding(path: &str) -> String {
    format!(
        "diff --git a/{path} b/{path}\nnew file mode 100644\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+x\n"
    )
}

fn changing(hunk: &str) -> String {
    format!("diff --git a/f b/f\n--- a/f\n+++ b/f\n{hunk}")
}

#[test]
fn a_patch_gives_the_files_that_it_was_made_from_however_it_is_saved() {
    let old = files(&[
        ("a b", TEXT),
        ("gone", "x"),
        ("empty", ""),
        ("logo", "\0old"),
    ]);
    let mut new = files(&[("a b", "1\n\n说明"), ("说明/new", ""), ("logo", "\0new")]);
    new.get_mut("SKILL.md").unwrap().executable = true;
    let previous = Patch::from(format!("Why.\n\n{}", adding("x")));
    let patch = Patch::between(&old, &new, Some(&previous))
        .unwrap()
        .unwrap();
    assert!(patch.text().starts_with("Why.\n\ndiff --git a/SKILL.md"));
    assert!(patch.apply(&old).unwrap() == new);
    let from_notepad = format!("\u{feff}{}", patch.text().replace('\n', "\r\n"));
    assert_eq!(Patch::read(from_notepad.as_bytes()).unwrap(), patch);
}

#[test]
fn a_hunk_applies_at_its_line_or_at_the_only_place_that_fits() {
    let patch = changing("@@ -1,2 +1,2 @@\n 4\n-5\n+five\n");
    let expected = files(&[("f", &TEXT.replace('5', "five"))]);
    assert!(applied(&patch, &files(&[("f", TEXT)])) == Ok(expected));
    for other in [TEXT.repeat(2), TEXT.replace('4', "14")] {
        let fault = applied(&patch, &files(&[("f", &other)])).err().unwrap();
        assert_eq!(fault, "the change at its line 4 does not fit f");
    }
}

#[test]
fn a_patch_reaches_only_what_a_skill_may_hold() {
    for path in [
        "../x",
        "/etc/x",
        "a/../../x",
        ".git/config",
        ".skillpkg.json",
        "C:/x",
    ] {
        assert_refused(&adding(path), "not a valid path");
    }
    for path in [
        ".env",
        "a/.ENV",
        "node_modules/x/index.js",
        "x.pyc",
        "v/pyvenv.cfg",
    ] {
        assert_refused(&adding(path), "a skill may not contain");
    }
    assert_refused(&adding("x").replace("100644", "120000"), "no links");
    assert_refused(
        &adding("x").replace("+++ b/x", "+++ b/y"),
        "its file is not the one",
    );
    assert_refused(
        "diff --git a/f b/g\nrename from f\nrename to ../g\n",
        "not a valid path",
    );
    assert_refused(&adding("f/inner"), "the same name");
    assert_refused(&adding("f"), "has already");
}

#[test]
fn no_part_of_a_damaged_patch_is_skipped() {
    let whole = changing("@@ -1,2 +1,2 @@\n-1\n+one\n 2\n@@ -8,2 +8,2 @@\n 8\n-9\n+nine\n");
    assert_refused("", "no line starts");
    assert_refused(&whole.replace("@@ -8", "@ -8"), "line 8");
    assert_refused(&whole.replace("+one\n", "+one\n+more\n"), "line 8");
    assert_refused(&whole.replace("-1\n", "<<<<<<< HEAD\n"), "merge conflict");
    assert_refused(
        &(whole.replace("diff --git", "dif --git") + &adding("x")),
        "line 4",
    );
    for cut in ["\n", "+nine\n"] {
        assert_refused(whole.strip_suffix(cut).unwrap(), "cut short");
    }
    let binary = Patch::between(&files(&[]), &files(&[("b", "\0abc")]), None);
    let binary = binary.unwrap().unwrap().text().to_owned();
    assert_refused(&binary.replace("literal 4", "literal 3"), "damaged");
    assert_refused(&binary.replace("literal 4", "literal 99999999999"), "limit");
}
