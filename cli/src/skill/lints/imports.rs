//! The imports that a skill would be published without declaring.

use std::path::Path;

use fs_err as fs;

use super::{Findings, LintedSkill};
use crate::skill::imports::{Imports, NotChecked, NotInstalled, UndeclaredImports};
use crate::skill::packages::Added;
use crate::skill::scripts::{language_by_name, split};
use crate::skill::{SkillFolder, top_names};
use crate::system::Result;

/// Of a file that has none of these extensions and is no script, only the name matters.
const READ_EXTENSIONS: [&str; 6] = [".md", ".txt", ".toml", ".json", ".lock", ".in"];

/// The skill's files are put into the empty folder `scratch`, so that only those that would be
/// published count, wherever they come from. `argument` is what `setup` would know the skill by.
pub(crate) fn check(
    linted: &LintedSkill,
    scratch: &Path,
    argument: &str,
    findings: &mut Findings,
) -> Result<()> {
    let may_be_script =
        |path: &str| language_by_name(path).is_some() || !split(path).1.contains('.');
    if !linted.files.iter().any(|path| may_be_script(path)) {
        return Ok(());
    }
    for path in &linted.files {
        let mut bytes = Vec::new();
        if may_be_script(path) || READ_EXTENSIONS.iter().any(|it| path.ends_with(it)) {
            bytes = (linted.read)(path)?;
        }
        fs::create_dir_all(scratch.join(split(path).0))?;
        fs::write(scratch.join(path), bytes)?;
    }
    let top = top_names(linted.files.iter().copied());

    let name = linted
        .skill
        .name
        .as_ref()
        .map_or(argument, |name| name.as_str());
    let folder = SkillFolder {
        path: scratch,
        name,
        skill: linted.skill,
        files: &top,
    };
    let imports = Imports::read(folder, None);
    let declared = imports.declared(&Added::default());
    for import in imports.undeclared(&declared, &NotInstalled) {
        let place = import.place.clone();
        if let Some(lint) = UndeclaredImports::of(name, Some(argument), vec![import]) {
            findings.warn(&place.file, place.line, lint);
        }
    }
    for script in imports.not_checked {
        let file = match &script {
            NotChecked::File { file, .. } => file.clone(),
            NotChecked::TooManyFiles => linted.entry.to_owned(),
        };
        findings.warn(&file, 1, script);
    }
    Ok(())
}
