//! The skills in a scope's roots that no source is known for.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::Serialize;
use skillpkg_index_format::{Name, Version};

use crate::installed::scan::{Installed, scan};
use crate::project::roots::Roots;
use crate::project::{Context, Project};
use crate::system::paths::{distinct, file_name, relative};
use crate::system::text::{MAX_BYTES, read_text};
use crate::system::words::{fold, shell_word};
use crate::system::{Diagnostics, Result, ScopeKind};

#[derive(Serialize)]
pub struct Untraced {
    pub name: String,
    #[serde(serialize_with = "crate::system::json::path")]
    pub path: PathBuf,
    /// The command that would publish it.
    pub command: String,
}

/// The folders that have no receipt, and no entry in the manifest.
pub(super) fn unmanaged(project: &Project) -> Result<Vec<Installed>> {
    let context = project.context;
    let mut roots = Roots::of(project).search_order()?;
    roots.extend(context.project.map(|folder| folder.join("skills")));
    roots.retain(|root| {
        let is_in_project = context
            .project
            .is_some_and(|folder| root.starts_with(folder));
        is_in_project == (context.scope.kind == ScopeKind::Project)
    });
    let known: BTreeSet<String> = project.manifest.skills.keys().map(Name::folded).collect();
    let is_known = |copy: &Installed| {
        known.contains(&fold(&copy.name)) || known.contains(&fold(&file_name(&copy.path)))
    };
    let roots = distinct(roots);
    let copies = roots.iter().flat_map(|root| scan(root).skills);
    Ok(copies
        .filter(|copy| copy.receipt.is_none() && !copy.is_link && !is_known(copy))
        .collect())
}

pub(super) fn find(project: &Project, diagnostics: &mut Diagnostics) -> Result<Vec<Untraced>> {
    let mut untraced = Vec::new();
    for copy in unmanaged(project)? {
        let recorded = clawhub_version(&copy.path).unwrap_or_else(|error| {
            diagnostics.warn(error);
            None
        });
        let command = publish_command(&copy, recorded, project.context);
        untraced.push(Untraced {
            name: copy.name,
            path: copy.path,
            command,
        });
    }
    Ok(untraced)
}

fn publish_command(copy: &Installed, recorded: Option<Version>, context: Context) -> String {
    let mut command = format!(
        "skillpkg publish{} {}",
        context.scope.kind.flag(),
        shell_word(&relative(&copy.path, &context.machine.cwd))
    );
    if copy.skill.name.is_none() {
        command += " --name NAME";
    }
    if let Some(version) = recorded {
        command += &format!(" --version {version}");
    } else if copy.version.is_none() {
        command += " --bump patch";
    }
    command
}

/// The version that ClawHub's installer recorded, if the folder is from there.
fn clawhub_version(folder: &Path) -> io::Result<Option<Version>> {
    match read_text(&folder.join(".clawhub").join("origin.json"), MAX_BYTES) {
        Ok(text) => Ok(installed_version(&text)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

fn installed_version(origin_json: &str) -> Option<Version> {
    let origin: serde_json::Value = serde_json::from_str(origin_json).ok()?;
    Version::lenient(origin["installedVersion"].as_str()?).ok()
}
