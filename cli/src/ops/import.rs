//! `import`: take over from the `skills` installer.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skillpkg_index_format::{Name, RECEIPT_FILE};
use skillpkg_registry::disk;

use crate::installed::receipt::Receipt;
use crate::installed::scan::{Installed, scan};
use crate::project::lockfile::Pin;
use crate::project::manifest::{Requirement, Source};
use crate::project::state::CheckoutState;
use crate::sources::{Sources, Spec};
use crate::sync::choose::{self, Preferences};
use crate::sync::{Options, Road};
use crate::system::paths::relative;
use crate::system::text::TextFile;
use crate::{Code, Context, Error, Result, ScopeKind, Workspace};

#[derive(Default, Serialize)]
pub struct Imported {
    pub dry_run: bool,
    /// The skills written into the manifest and lockfile.
    pub pinned: Vec<Name>,
    /// Folders that match their source, and are now skillpkg's.
    pub adopted: Vec<PathBuf>,
    /// Folders that differ from their source, and were left alone.
    pub differing: Vec<PathBuf>,
    pub untraced: Vec<Untraced>,
    #[serde(skip)]
    pub problems: Vec<Error>,
}

#[derive(Serialize)]
pub struct Untraced {
    pub name: String,
    pub path: PathBuf,
    /// The command that would publish it.
    pub command: String,
}

#[derive(Deserialize)]
struct TheirLockfile {
    skills: BTreeMap<String, Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    source: String,
    source_url: Option<String>,
    source_type: String,
    #[serde(rename = "ref")]
    revision: Option<String>,
    skill_path: Option<String>,
}

impl Entry {
    fn source(&self) -> Result<Source> {
        let place = self.source_url.as_ref().filter(|url| !url.is_empty()).unwrap_or(&self.source);
        let folder = self
            .skill_path
            .as_ref()
            .and_then(|path| Some(path.replace('\\', "/").rsplit_once('/')?.0.to_owned()));
        let git = |url| Source::Git { url, revision: self.revision.clone(), path: folder };
        match (self.source_type.as_str(), Spec::parse(place)) {
            ("local", _) => Ok(Source::Dir { location: self.source.clone() }),
            ("well-known", _) => {
                let site = place.split("/.well-known/").next().unwrap_or_default();
                Ok(Source::Site {
                    url: if site.contains("://") {
                        site.to_owned()
                    } else {
                        format!("https://{site}")
                    },
                })
            }
            ("github" | "gitlab" | "git", _)
                if place.contains(':') || place.starts_with(['/', '.']) =>
            {
                Ok(git(place.clone()))
            }
            ("gitlab", _) => Ok(git(format!("https://gitlab.com/{place}"))),
            ("github" | "git", Ok(Spec::Source(Source::Git { url, .. }, _))) => Ok(git(url)),
            (kind, _) => Err(Error::new(
                Code::NotFound,
                format!("a source of type `{kind}` cannot be fetched"),
            )
            .hint("publish its folder instead")),
        }
    }
}

pub fn import(context: Context, file: Option<&Path>, dry_run: bool) -> Result<Imported> {
    let Context { machine, scope, .. } = context;
    let usual = match scope.kind {
        ScopeKind::Project => scope.folder.join("skills-lock.json"),
        ScopeKind::User => machine.home.join(".agents/.skill-lock.json"),
    };
    let path = file.unwrap_or(&usual);
    let text = TextFile::read(path, Code::BadLockfile)?.text;
    let theirs = text.as_deref().map(serde_json::from_str::<TheirLockfile>).transpose().map_err(
        |error| {
            Error::new(Code::BadLockfile, format!("{}: {error}", path.display()))
                .hint("`import` reads the lockfiles of the `skills` installer")
        },
    )?;
    let _lock = (!dry_run && theirs.is_some()).then(|| scope.lock(context.client)).transpose()?;
    let (mut workspace, state) = (context.read()?, CheckoutState::load(scope)?);
    let (mut report, mut sources, mut preferences) = (
        Imported { dry_run, ..Imported::default() },
        Sources::new(context),
        Preferences::default(),
    );
    for (key, entry) in theirs.iter().flat_map(|theirs| &theirs.skills) {
        match trace(&workspace, &mut sources, key, entry) {
            Ok(pin) if workspace.manifest.skills.contains_key(&pin.name) => {}
            Ok(pin) => drop(preferences.fixed.insert(pin.name.clone(), pin)),
            Err(error) => report.problems.push(error.context(format!("`{key}`"))),
        }
    }
    let registries = workspace.registries(false)?;
    for pin in preferences.fixed.clone().into_values() {
        let absent = |name: &&Name| {
            !preferences.fixed.contains_key(*name)
                && !workspace.lockfile.pins.contains_key(*name)
                && matches!(registries.first_with(name), Ok(None))
        };
        if let Some(name) = pin.dependencies.keys().find(absent) {
            report.problems.push(
                Error::new(
                    Code::NotFound,
                    format!("`{}` needs `{name}`, which no registry has", pin.name),
                )
                .hint("install that skill, and import again"),
            );
            preferences.fixed.remove(&pin.name);
        }
    }
    report.pinned = preferences.fixed.keys().cloned().collect();
    let entries = preferences
        .fixed
        .values()
        .filter_map(|pin| Some((pin.name.clone(), Requirement::Source(pin.source()?.clone()))));
    workspace.manifest.set_skills(&entries.collect::<Vec<_>>())?;
    // That installer keeps the real folders in the shared root, so it has to be one of ours.
    let shared = workspace
        .agents
        .placeholder()?
        .install_root(context.locations(), scope.kind)
        .filter(|root| root.exists());
    if let Some(root) = shared.filter(|_| !report.pinned.is_empty()) {
        let served = workspace.served_agents(&state)?;
        let reads_it = served.iter().any(|agent| {
            agent.install_root(context.locations(), scope.kind).as_ref() == Some(&root)
        });
        let ids: Vec<String> = served
            .iter()
            .map(|agent| agent.id.clone())
            .chain((!reads_it).then(|| "shared".to_owned()))
            .collect();
        ids.iter().try_for_each(|id| workspace.manifest.add_agent(id))?;
    }

    let targets = workspace.targets(&state)?;
    let mut receipts = Vec::new();
    for pin in preferences.fixed.values() {
        let folders = targets
            .iter()
            .map(|root| root.folder(&pin.name, &pin.version))
            .filter(|folder| !folder.is_symlink());
        let is_source = |folder: &PathBuf| matches!(pin.source(), Some(Source::Dir { location }) if machine.expand(location, &scope.folder) == *folder);
        for copy in folders
            .filter(|folder| !is_source(folder))
            .filter_map(|folder| Installed::read(&folder).ok()?)
        {
            if copy.tree() == Some(pin.tree) {
                let files = sources.archive(pin)?.open()?.files()?;
                receipts.push((
                    copy.path.join(RECEIPT_FILE),
                    Receipt::new(scope.kind, pin.name.clone(), pin.version.clone(), files),
                ));
                report.adopted.push(copy.path);
            } else {
                report.differing.push(copy.path);
            }
        }
    }
    report.untraced = untraced(&workspace, &report)?;
    if theirs.is_none() && (file.is_some() || report.untraced.is_empty()) {
        return Err(Error::new(
            Code::NotFound,
            format!("there is no {} to import", machine.show(path)),
        )
        .hint("`-g` imports the user's skills"));
    }
    if !dry_run && !report.pinned.is_empty() {
        let pins = choose::choose(&workspace, &registries, &mut sources, &preferences)?;
        for (path, receipt) in receipts {
            disk::Pending::within(&scope.private, &path, &receipt.to_bytes()?, false)
                .and_then(disk::Pending::commit)
                .or_else(|_| disk::replace(&path, &receipt.to_bytes().unwrap_or_default()))?;
        }
        let options = Options { lenient: true, ..Options::default() };
        Road {
            workspace: &workspace,
            registries: &registries,
            sources: &mut sources,
            state,
            options,
        }
        .travel(&pins)?;
    }
    Ok(report)
}

fn trace(workspace: &Workspace, sources: &mut Sources, key: &str, entry: &Entry) -> Result<Pin> {
    let tidy = key.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    let name: Name = tidy.parse().map_err(|error| Error::from_chain(Code::BadSkill, &error))?;
    let package = sources.get(&name, &entry.source()?, None)?;
    package.pin(workspace.client, &name, package.source())
}

/// The skills in this scope's roots that no source is known for.
fn untraced(workspace: &Workspace, report: &Imported) -> Result<Vec<Untraced>> {
    let in_scope = |root: &PathBuf| {
        workspace.project.is_some_and(|project| root.starts_with(project))
            == (workspace.scope.kind == ScopeKind::Project)
    };
    let mut roots = workspace.own_order()?;
    roots.extend(workspace.project.map(|project| project.join("skills")));
    let roots = crate::system::paths::distinct(roots.into_iter().filter(in_scope).collect());
    let skills = roots
        .iter()
        .flat_map(|root| scan(root).skills)
        .filter(|copy| copy.receipt.is_none() && !copy.linked);
    let known = |copy: &Installed| {
        report
            .pinned
            .iter()
            .chain(workspace.manifest.skills.keys())
            .any(|name| copy.is_named(name.as_str()))
    };
    let describe = |copy: Installed| {
        let origin =
            crate::system::text::read_start(&copy.path.join(".clawhub/origin.json"), 1 << 20)
                .unwrap_or_default();
        let origin: serde_json::Value = serde_json::from_slice(&origin).unwrap_or_default();
        let installed = origin["installedVersion"]
            .as_str()
            .and_then(|text| skillpkg_index_format::Version::lenient(text).ok());
        let version = match (installed, &copy.version) {
            (Some(version), _) => format!(" --version {version}"),
            (None, None) => " --bump patch".to_owned(),
            (None, Some(_)) => String::new(),
        };
        let name = if copy.skill.name.is_none() { " --name NAME" } else { "" };
        let path = relative(&copy.path, &workspace.machine.cwd);
        let plain = path.chars().all(|c| c.is_alphanumeric() || "./-_".contains(c));
        let path = if plain { path } else { format!("'{}'", path.replace('\'', r"'\''")) };
        Untraced {
            command: format!("skillpkg publish {path}{name}{version}"),
            name: copy.name,
            path: copy.path,
        }
    };
    Ok(skills.filter(|copy| !known(copy)).map(describe).collect())
}
