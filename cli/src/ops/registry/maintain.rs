//! For a registry's maintainer: `init`, `check`, `export`, `marketplace` and `move-archives`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use skillpkg_index_format::layout::ObjectStore;
use skillpkg_index_format::{Name, Range, Release};
use skillpkg_registry::marketplace::{Index, MarketplaceName, Rebuild};
use skillpkg_registry::publish::Init;
use skillpkg_registry::{Exported, Registry};

use super::{Changed, catalogue};
use crate::ops::errors::RegistryError;
use crate::project::{Context, Project};
use crate::sources::registries::{ConfiguredRegistry, Registries};
use crate::sync::marketplace::Selection;
use crate::sync::resolve::has_usable;
use crate::system::{Diagnostics, Error, Result};
use crate::trust::check_signature;

/// The store at `url`, with the user's endpoint and region unless others are given.
pub fn object_store(
    context: Context,
    url: String,
    endpoint: Option<String>,
    public_url: Option<String>,
) -> ObjectStore {
    let aws = &context.client.settings.aws;
    let mut store = ObjectStore::default();
    store.url = url;
    store.public_url = public_url;
    store.endpoint = endpoint.or(aws.endpoint.clone());
    store.region.clone_from(&aws.region);
    store
}

pub fn init(
    context: Context,
    url: &str,
    archives: Option<ObjectStore>,
    diagnostics: &mut Diagnostics,
) -> Result<Changed> {
    let address = context.machine.address(url, &context.machine.cwd)?;
    let url = address.to_string();
    let done = Registry::new(context.client, address).init(archives)?;
    let changed = matches!(done, Init::Made(_));
    if let Init::Made(Some(warning)) = done {
        diagnostics.warn(warning);
    }
    Ok(Changed {
        name: None,
        url,
        changed,
    })
}

/// All registries, and the name of the one that was typed, or else of the first.
fn choose<'a>(
    context: Context<'a>,
    typed: Option<&str>,
    diagnostics: &mut Diagnostics,
) -> Result<(Registries<'a>, String)> {
    let mut all = Registries::with_users(&Project::load(context, diagnostics)?)?;
    let name = all.choose_for_writing(typed, diagnostics)?;
    Ok((all, name))
}

#[derive(Serialize)]
pub struct CheckReport {
    pub skills: usize,
    pub releases: usize,
    #[serde(skip)]
    pub problems: usize,
}

pub fn check(
    context: Context,
    typed: Option<&str>,
    diagnostics: &mut Diagnostics,
) -> Result<CheckReport> {
    let (all, chosen) = choose(context, typed, diagnostics)?;
    let target = all.named(&chosen)?;
    let elsewhere = Elsewhere {
        others: all.iter().filter(|other| other.name() != chosen).collect(),
        unreadable: RefCell::default(),
    };
    let is_elsewhere = |name: &Name, range: &Range| elsewhere.may_have(name, range);
    let mut unsigned = Vec::new();
    let mut visit = |release: &Release| unsigned.extend(check_signature(target, release).err());
    let mut audit = target.registry.audit(&mut visit, &is_elsewhere)?;
    let select = &mut |index: &Index| Selection::default().pick(index, |_| true);
    audit
        .problems
        .extend(target.registry.check_marketplace(select).err());
    let unreadable = elsewhere.unreadable.into_inner();
    let report = CheckReport {
        skills: audit.skills,
        releases: audit.releases,
        problems: audit.problems.len() + unsigned.len() + unreadable.len(),
    };
    for problem in audit.problems {
        diagnostics.problem(problem);
    }
    for refusal in unsigned {
        diagnostics.problem(refusal);
    }
    for error in unreadable.into_values() {
        diagnostics.problem(error);
    }
    Ok(report)
}

/// The registries that may meet a dependency which the checked one does not.
struct Elsewhere<'a> {
    others: Vec<&'a ConfiguredRegistry<'a>>,
    /// Why each could not be asked about a dependency that no other has, by its name.
    unreadable: RefCell<BTreeMap<&'a str, Error>>,
}

impl Elsewhere<'_> {
    /// A registry that cannot be read may have it, and is itself the problem to report.
    fn may_have(&self, name: &Name, range: &Range) -> bool {
        let mut failures = BTreeMap::new();
        for &other in &self.others {
            match other.current(name) {
                Ok(index) if has_usable(&index, range) => {
                    return true;
                }
                Ok(_) => {}
                Err(error) => {
                    failures.insert(other.name(), error);
                }
            }
        }
        let may_have = !failures.is_empty();
        self.unreadable.borrow_mut().append(&mut failures);
        may_have
    }
}

#[derive(Clone, Copy)]
pub enum Format {
    Site,
    Marketplace,
}

pub fn export(
    context: Context,
    typed: &str,
    folder: &Path,
    format: Format,
    title: Option<&str>,
    diagnostics: &mut Diagnostics,
) -> Result<Exported> {
    let (all, chosen) = choose(context, Some(typed), diagnostics)?;
    let target = all.named(&chosen)?;
    let mut is_trusted = |release: &Release| match check_signature(target, release) {
        Ok(()) => true,
        Err(refusal) => {
            diagnostics.warn(RegistryError::NotOffered(refusal));
            false
        }
    };
    if let Format::Site = format {
        let title = title.unwrap_or(&chosen);
        let export = target.registry.export(folder, &mut is_trusted)?;
        catalogue::write(context.machine, context.client, &export, title, diagnostics)?;
        let (exported, faults) = export.finish()?;
        for fault in faults {
            diagnostics.problem(fault);
        }
        return Ok(exported);
    }
    let mut selection = Selection::default();
    let select = &mut |index: &Index| selection.pick(index, &mut is_trusted);
    let (exported, contents) = target
        .registry
        .export_marketplace(folder, &chosen, title, select)?;
    selection.report(contents, |_| true, diagnostics);
    Ok(exported)
}

#[derive(Serialize)]
pub struct Marketplace {
    /// `None` once the registry keeps none.
    pub name: Option<String>,
    pub plugins: usize,
    pub changed: bool,
}

/// Has the registry keep a marketplace on its branch, and writes all of that again.
pub fn keep_marketplace(
    context: Context,
    typed: &str,
    title: Option<&str>,
    diagnostics: &mut Diagnostics,
) -> Result<Marketplace> {
    let (all, chosen) = choose(context, Some(typed), diagnostics)?;
    let registry = &all.named(&chosen)?.registry;
    registry.require_writable()?;
    registry.refresh(&[])?;
    let name = match title {
        Some(title) => MarketplaceName::new(title)?,
        None => match registry.marketplace()? {
            Some(name) => name,
            None => MarketplaceName::new(&chosen)?,
        },
    };
    let is_new = registry.set_marketplace(Some(&name))?;
    let mut selection = Selection::default();
    let select = &mut |index: &Index| selection.pick(index, |_| true);
    let contents = registry.update_marketplace(Rebuild::All, select)?;
    let report = Marketplace {
        name: Some(name.as_str().to_owned()),
        plugins: contents.plugins,
        changed: is_new || contents.has_changed,
    };
    selection.report(contents, |_| true, diagnostics);
    Ok(report)
}

/// Has the registry keep no marketplace, and empties the branch.
pub fn end_marketplace(
    context: Context,
    typed: &str,
    diagnostics: &mut Diagnostics,
) -> Result<Marketplace> {
    let (all, chosen) = choose(context, Some(typed), diagnostics)?;
    let registry = &all.named(&chosen)?.registry;
    let was_kept = registry.set_marketplace(None)?;
    let contents = registry.update_marketplace(Rebuild::All, &mut |_| Vec::new())?;
    Ok(Marketplace {
        name: None,
        plugins: 0,
        changed: was_kept || contents.has_changed,
    })
}

#[derive(Serialize)]
pub struct Moved {
    pub archives: usize,
}

pub fn move_archives(
    context: Context,
    typed: &str,
    store: &ObjectStore,
    diagnostics: &mut Diagnostics,
) -> Result<Moved> {
    let (all, chosen) = choose(context, Some(typed), diagnostics)?;
    let archives = all.named(&chosen)?.registry.move_archives(store)?;
    Ok(Moved { archives })
}
