//! What a set of files must be to count as a skill.

use std::collections::HashMap;

use super::Problem;
use crate::{SkillPath, limits};

/// Picks the entry file from a skill's paths: `SKILL.md` in any case, or else Agent Code's
/// `skill.py`.
pub fn entry_file<'a>(paths: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let rank = |path: &str| match path {
        "SKILL.md" => Some(0),
        _ if path.eq_ignore_ascii_case("skill.md") => Some(1),
        "skill.py" => Some(2),
        _ => None,
    };
    paths
        .into_iter()
        .filter_map(|path| Some((rank(path)?, path)))
        .min()
        .map(|(_, path)| path)
}

/// Every rule that these files, given by path and size, break together.
pub fn check(files: &[(&SkillPath, u64)]) -> Vec<Problem> {
    if files.len() > limits::FILES {
        return vec![Problem::TooManyFiles];
    }
    let mut problems = collisions(files);
    let total = files
        .iter()
        .fold(0, |sum, (_, size)| size.saturating_add(sum));
    if total > limits::UNPACKED_BYTES {
        problems.push(Problem::TooLargeUnpacked);
    }
    if entry_file(files.iter().map(|(path, _)| path.as_str())).is_none() {
        problems.push(Problem::NoEntryFile);
    }
    problems
}

/// A file or folder, as its path was written.
#[derive(Clone, Copy, PartialEq)]
struct Item<'a> {
    path: &'a str,
    is_file: bool,
}

/// Finds files and folders whose names differ only by case, and files that are also folders.
fn collisions(files: &[(&SkillPath, u64)]) -> Vec<Problem> {
    // The key is the parent folder, and the name without its case.
    let mut seen: HashMap<(&str, String), Item> = HashMap::new();
    let mut problems = Vec::new();
    for (path, _) in files {
        let path = path.as_str();
        let mut start = 0;
        for part in path.split('/') {
            let end = start + part.len();
            let here = Item {
                path: &path[..end],
                is_file: end == path.len(),
            };
            match seen.insert((&path[..start], part.to_uppercase().to_lowercase()), here) {
                Some(other) if other != here || here.is_file => {
                    problems.push(Problem::Collision(
                        other.path.to_owned(),
                        here.path.to_owned(),
                    ));
                    break;
                }
                _ => start = end + 1,
            }
        }
    }
    problems
}

#[cfg(test)]
mod tests {
    use super::*;

    fn problems(paths: &[&str]) -> Vec<Problem> {
        let paths: Vec<SkillPath> = paths.iter().map(|path| path.parse().unwrap()).collect();
        check(&paths.iter().map(|path| (path, 1)).collect::<Vec<_>>())
    }

    #[test]
    fn names_that_some_file_system_would_merge_collide() {
        for (a, b) in [
            ("a.md", "A.md"),
            ("Docs/a", "docs/b"),
            ("a", "a/b"),
            ("a", "a"),
            ("É", "é"),
        ] {
            assert!(
                matches!(problems(&["SKILL.md", a, b])[..], [Problem::Collision(..)]),
                "{a}"
            );
        }
        assert_eq!(
            problems(&["skill.py", "r/styles.md", "r/styles/a.md", "s/styles.md"]),
            []
        );
    }

    #[test]
    fn the_entry_file_must_be_at_the_top() {
        assert_eq!(problems(&["inner/SKILL.md"]), [Problem::NoEntryFile]);
        assert_eq!(entry_file(["skill.py", "Skill.md"]), Some("Skill.md"));
    }
}
