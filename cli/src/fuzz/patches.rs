//! A team's patch, and an alias. An input is tried as a patch, as a file that a patch is made for,
//! and as an entry file.

use super::{Target, texts};
use crate::skill::alias;
use crate::skill::file_set::{self, File, FileSet};
use crate::skill::patch::Patch;

pub(super) const TARGET: Target = Target {
    name: "patches",
    seeds,
    run,
};

const TEXT: &[u8] = b"1\n2\n3\n4\n5\n6\n7\n8\n9\n";

fn skill(files: &[(&str, &[u8])]) -> FileSet {
    let file =
        |(path, bytes): &(&str, &[u8])| (path.parse().unwrap(), File::new(bytes.to_vec(), false));
    files.iter().map(file).collect()
}

fn published() -> FileSet {
    skill(&[("SKILL.md", b"hello\n"), ("f", TEXT), ("logo", b"\0old")])
}

fn seeds() -> Vec<Vec<u8>> {
    let changed = skill(&[("SKILL.md", b"bye"), ("说 明", b""), ("logo", b"\0new")]);
    let written = Patch::between(&published(), &changed, None);
    texts(&[
        written.unwrap().unwrap().text(),
        "Why.\r\ndiff --git a/f b/f\r\nold mode 100644\r\nnew mode 100755\r\n",
        "diff --git a/f b/g\nrename from f\nrename to g\n--- a/f\n+++ b/g\n@@ -1,2 +1 @@\n 4\n-5\n",
        "---\nname: >\n  a\ndescription: b\nmetadata:\n  name: c\n---\ntext\n",
        "\u{feff}---\r\n\"name\": 'a' # Why.\r\n---\r\n",
    ])
}

fn run(input: &[u8]) -> bool {
    let changed = skill(&[("SKILL.md", b"hello\n"), ("f", input), ("new", input)]);
    assert_round_trip(&published(), &changed);
    assert_round_trip(&changed, &published());
    let accepted = [patch(input), entry_file(input)];
    accepted.contains(&true)
}

fn assert_round_trip(old: &FileSet, new: &FileSet) {
    if let Some(patch) = Patch::between(old, new, None).unwrap() {
        assert_eq!(Patch::read(patch.text().as_bytes()).unwrap(), patch);
        assert!(patch.apply(old).unwrap() == *new);
    }
}

fn patch(input: &[u8]) -> bool {
    let Ok(patched) = Patch::read(input).and_then(|patch| patch.apply(&published())) else {
        return false;
    };
    assert_round_trip(&published(), &patched);
    true
}

/// An alias changes the name, and neither the dependencies nor the instructions.
fn entry_file(input: &[u8]) -> bool {
    let mut files = skill(&[("SKILL.md", input)]);
    let Ok(old) = file_set::frontmatter(&files) else {
        return false;
    };
    if alias::rename(&mut files, &"other".parse().unwrap()).is_err() {
        return false;
    }
    let new = file_set::frontmatter(&files).unwrap();
    let renamed = &files["SKILL.md"].bytes;
    assert_eq!(new.name.as_deref(), Some("other"));
    assert_eq!(new.dependencies, old.dependencies);
    assert_eq!(renamed[new.body_offset..], input[old.body_offset..]);
    assert_eq!(alias::with_original_name(renamed, input), input);
    old.name.is_some()
}
