//! Writing a patch that `git apply` accepts in the skill's folder.

use skillpkg_index_format::SkillPath;
use skillpkg_registry::checkout::blob_id;

use super::binary;
use crate::skill::compare::lines::hunks;
use crate::skill::compare::merge::is_binary;
use crate::skill::file_set::{self, File, FileSet};

pub(super) fn write(old: &FileSet, new: &FileSet) -> String {
    let paths = file_set::differing(old, new).into_iter();
    paths
        .map(|path| section(path, old.get(path), new.get(path)))
        .collect()
}

fn section(path: &SkillPath, old: Option<&File>, new: Option<&File>) -> String {
    let mut text = format!("diff --git a/{path} b/{path}\n");
    match (old.map(mode), new.map(mode)) {
        (None, Some(new)) => text += &format!("new file mode {new}\n"),
        (Some(old), None) => text += &format!("deleted file mode {old}\n"),
        (Some(old), Some(new)) if old != new => {
            text += &format!("old mode {old}\nnew mode {new}\n")
        }
        _ => {}
    }
    if bytes(old) == bytes(new) {
        return text;
    }
    if let (Some(old_text), Some(new_text)) = (text_of(old), text_of(new)) {
        text += &format!("--- {}\n", name("a", path, old));
        text += &format!("+++ {}\n", name("b", path, new));
        return text + &hunks(old_text, new_text);
    }
    // Git can do without the block that would undo the change, which is as large as the old file.
    text += &format!("index {}..{}\nGIT binary patch\n", id(old), id(new));
    text + &format!(
        "literal {}\n{}\n",
        bytes(new).len(),
        binary::encode(bytes(new))
    )
}

fn mode(file: &File) -> &'static str {
    if file.executable { "100755" } else { "100644" }
}

fn bytes(file: Option<&File>) -> &[u8] {
    file.map_or(&[], |file| &file.bytes)
}

fn text_of(file: Option<&File>) -> Option<&str> {
    if is_binary(bytes(file)) {
        return None;
    }
    str::from_utf8(bytes(file)).ok()
}

/// A tab shows where a name with spaces ends. No path in a skill has a character that needs quotes.
fn name(side: &str, path: &SkillPath, file: Option<&File>) -> String {
    match file {
        None => "/dev/null".to_owned(),
        Some(_) if path.as_str().contains(' ') => format!("{side}/{path}\t"),
        Some(_) => format!("{side}/{path}"),
    }
}

fn id(file: Option<&File>) -> String {
    file.map_or("0".repeat(40), |file| blob_id(&file.bytes))
}
