//! `diff`: the user's edits, or what changes between releases or lockfiles.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;
use skillpkg_index_format::archive::entry_file;
use skillpkg_index_format::frontmatter::Frontmatter;
use skillpkg_index_format::{Name, Range};
use skillpkg_registry::VerifiedArchive;

use crate::environments::declared::script_block;
use crate::install::fetch::Fetcher;
use crate::install::survey;
use crate::lockfile::{Locked, Lockfile, Pin, Pins};
use crate::registries::Registries;
use crate::roots::Ledger;
use crate::sources::{Sources, Spec};
use crate::{Code, Context, Error, Result, Workspace};

#[derive(Serialize)]
pub struct Diff {
    pub differences: Vec<Difference>,
}

#[derive(Serialize)]
pub struct Difference {
    pub name: Name,
    pub from: String,
    pub to: String,
    /// What a reviewer should see first: scripts, requirements and variables.
    pub highlights: Vec<String>,
    pub files: Vec<FileDifference>,
}

#[derive(Serialize)]
pub struct FileDifference {
    pub path: String,
    /// `added`, `removed` or `changed`.
    pub change: &'static str,
    /// A unified diff, or `None` for a binary file.
    pub patch: Option<String>,
}

/// Each file's bytes and executable bit.
type Side = BTreeMap<String, (Vec<u8>, bool)>;

pub fn diff(context: Context, specs: &[Spec], from: Option<&Path>) -> Result<Diff> {
    let workspace = context.read()?;
    let (registries, mut sources) = (workspace.registries(true)?, Sources::new(context));
    let usage = || {
        Error::new(Code::Usage, "that is not something to compare")
            .hint("give NAME, NAME@VERSION, two of those, or `--from OLD.lock`")
    };
    let specs = specs.iter().map(|spec| match spec {
        Spec::Release { name, range } => Ok((name, range.as_ref())),
        Spec::Source(..) => Err(usage()),
    });
    let specs: Vec<(&Name, Option<&Range>)> = specs.collect::<Result<_>>()?;
    let names: Vec<&Name> = specs.iter().map(|(name, _)| *name).collect();
    let pin = |(name, range): (&Name, Option<&Range>)| match range {
        None => workspace.pin(name).cloned(),
        Some(range) => release(&workspace, &registries, name, range),
    };
    let differences = match (&specs[..], from) {
        (_, None) if specs.iter().all(|(_, range)| range.is_none()) => {
            edits(&workspace, &registries, &names)?
        }
        (_, Some(path)) if specs.iter().all(|(_, range)| range.is_none()) => {
            let old = Lockfile::load_other(path)?;
            let only = |pins: &Pins| {
                pins.clone()
                    .into_iter()
                    .filter(|(name, _)| names.is_empty() || names.contains(&name))
                    .collect()
            };
            between_pins(
                &workspace,
                &registries,
                &mut sources,
                &only(&old),
                &only(&workspace.lockfile.pins),
            )?
        }
        (&[new], None) => vec![between(
            &workspace,
            &registries,
            &mut sources,
            Some(workspace.pin(new.0)?),
            Some(&pin(new)?),
        )?],
        (&[old, new], None) => vec![between(
            &workspace,
            &registries,
            &mut sources,
            Some(&pin(old)?),
            Some(&pin(new)?),
        )?],
        _ => return Err(usage()),
    };
    Ok(Diff { differences })
}

/// The highest release in `range`, from the registry that the skill is locked to, if it is.
fn release(
    workspace: &Workspace,
    registries: &Registries,
    name: &Name,
    range: &Range,
) -> Result<Pin> {
    let (known, file) = match workspace.lockfile.pins.get(name).and_then(Pin::registry) {
        Some(home) => registries.named(home).and_then(|known| Ok((known, known.current(name)?)))?,
        None => registries.first_with(name)?.ok_or_else(|| registries.not_found(name))?,
    };
    let found = file.releases.iter().rev().find(|release| range.matches(&release.version));
    found.map(|release| Pin::of(release, &known.entry.name)).ok_or_else(|| {
        Error::new(Code::NotFound, format!("there is no `{name}` {range}"))
            .hint(format!("`skillpkg info {name}` lists its versions"))
    })
}

fn edits(
    workspace: &Workspace,
    registries: &Registries,
    names: &[&Name],
) -> Result<Vec<Difference>> {
    names.iter().try_for_each(|name| workspace.pin(name).map(drop))?;
    let ledger = Ledger::load(workspace.scope)?;
    let survey = survey::take(
        workspace,
        &workspace.targets(&ledger)?,
        &ledger,
        &workspace.lockfile.pins,
        &BTreeSet::new(),
        None,
    )?;
    let copies =
        survey.iter().flat_map(|place| &place.ours).filter(|ours| ours.status.is_modified());
    let mut differences = Vec::new();
    for ours in copies.filter(|ours| names.is_empty() || names.contains(&&ours.receipt.name)) {
        let archive =
            Fetcher::new(workspace, registries).original(&ours.receipt).ok_or_else(|| {
                let message = format!(
                    "the release of `{}` cannot be had to compare with: {}",
                    ours.receipt.name,
                    ours.status.summary()
                );
                Error::new(Code::NotFound, message).hint("try again when its source can be reached")
            })?;
        let old = unpack(&archive)?;
        let mut new = old.clone();
        new.retain(|path, _| !ours.status.missing.iter().any(|missing| missing.as_str() == path));
        let edited = ours.status.edited.iter().map(|path| Path::new(path.as_str()));
        for path in edited.chain(ours.status.added.iter().map(|path| path.as_path())) {
            let (file, key) = (ours.path.join(path), path.to_string_lossy().replace('\\', "/"));
            let bytes = match file.read_link() {
                Ok(target) => format!("a link to {}\n", target.display()).into_bytes(),
                Err(_) => crate::text::read_start(&file, 16 << 20).unwrap_or_default(),
            };
            new.insert(
                key.clone(),
                (bytes, old.get(&key).is_some_and(|(_, executable)| *executable)),
            );
        }
        let (from, to) = (ours.receipt.version.to_string(), workspace.machine.show(&ours.path));
        differences.push(compare(&ours.receipt.name, from, to, &old, &new));
    }
    Ok(differences)
}

pub(super) fn between_pins(
    workspace: &Workspace,
    registries: &Registries,
    sources: &mut Sources,
    old: &Pins,
    new: &Pins,
) -> Result<Vec<Difference>> {
    let names: BTreeSet<&Name> =
        old.keys().chain(new.keys()).filter(|name| old.get(name) != new.get(name)).collect();
    names
        .into_iter()
        .map(|name| between(workspace, registries, sources, old.get(name), new.get(name)))
        .collect()
}

fn between(
    workspace: &Workspace,
    registries: &Registries,
    sources: &mut Sources,
    old: Option<&Pin>,
    new: Option<&Pin>,
) -> Result<Difference> {
    let mut side = |pin: &Pin| {
        let archive = match &pin.from {
            Locked::Source { .. } => sources.archive(pin)?,
            Locked::Release { registry, .. } => {
                let known = registries.named(registry)?;
                let file = known.current(&pin.name)?;
                let release = file.get(&pin.version).ok_or_else(|| {
                    Error::new(Code::NotFound, format!("registry `{registry}` has no {pin}"))
                })?;
                known.check_pin(pin, release)?;
                if let Err(error) = crate::registries::refuse_revoked(&file, pin) {
                    workspace.client.note(crate::Note::warning(error.message));
                }
                known.registry.archive(release)?
            }
        };
        unpack(&archive)
    };
    let [before, after] = [old, new].map(|pin| pin.map_or(Ok(Side::new()), &mut side));
    let label = |pin: Option<&Pin>| pin.map_or("nothing".to_owned(), |pin| pin.version.to_string());
    let name = new
        .or(old)
        .map(|pin| &pin.name)
        .ok_or_else(|| Error::new(Code::Usage, "nothing to compare"))?;
    let mut difference = compare(name, label(old), label(new), &before?, &after?);
    let place = |pin: &Pin| {
        pin.source().map_or_else(
            || format!("registry `{}`", pin.registry().unwrap_or_default()),
            ToString::to_string,
        )
    };
    if let Some(new) = new.map(place).filter(|new| old.map(place).as_ref() != Some(new)) {
        difference.highlights.insert(0, format!("new source: {new}"));
    }
    Ok(difference)
}

fn unpack(archive: &VerifiedArchive) -> Result<Side> {
    let mut archive = archive.open()?;
    let files = archive.files()?;
    let read =
        |(path, file): (&skillpkg_index_format::SkillPath, &skillpkg_index_format::FileRecord)| {
            Ok((
                path.to_string(),
                (archive.read(path.as_str())?.unwrap_or_default(), file.executable),
            ))
        };
    files.iter().map(read).collect()
}

/// A file as text, with any byte that is not UTF-8 spelled out, or `None` if it is binary.
fn text_of(bytes: &[u8]) -> Option<String> {
    let spell =
        |chunk: std::str::Utf8Chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii());
    (!bytes.contains(&0)).then(|| bytes.utf8_chunks().map(spell).collect())
}

fn compare(name: &Name, from: String, to: String, old: &Side, new: &Side) -> Difference {
    let (mut highlights, mut files) = (Vec::new(), Vec::new());
    for path in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let (before, after) = (old.get(path), new.get(path));
        let change = match (before, after) {
            _ if before == after => continue,
            (None, _) => "added",
            (_, None) => "removed",
            _ => "changed",
        };
        let texts = [before, after]
            .map(|file| file.map_or(Some(String::new()), |(bytes, _)| text_of(bytes)));
        let [old_text, new_text] = [texts[0].as_deref(), texts[1].as_deref()];
        if new_text.is_none() && path.to_lowercase().ends_with(".md") {
            highlights.push(format!("new bytes that cannot be shown: {path}"));
        } else if before.zip(after).is_some_and(|(old, new)| old.1 != new.1) {
            highlights.push(format!("changed executable bit: {path}"));
        }
        let file = path.rsplit('/').next().unwrap_or_default();
        let code = ["py", "js", "mjs", "cjs", "ts", "sh", "bash", "ps1", "rb", "bat", "cmd"];
        if after.is_some_and(|(_, executable)| {
            *executable || file.rsplit_once('.').is_some_and(|(_, end)| code.contains(&end))
        }) {
            highlights.push(format!(
                "{} script: {path}",
                if before.is_none() { "new" } else { "changed" }
            ));
            let block = |text: Option<&str>| script_block(text.unwrap_or_default());
            highlights.extend(
                (block(old_text) != block(new_text))
                    .then(|| format!("changed requirements: {path}")),
            );
        } else if file.starts_with("requirements") && file.ends_with(".txt") {
            let lines = new_text
                .unwrap_or_default()
                .lines()
                .filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
            let added =
                lines.filter(|line| !old_text.unwrap_or_default().lines().any(|old| old == *line));
            highlights.extend(added.map(|line| format!("new requirement in {path}: {line}")));
        } else if after.is_some()
            && ["package.json", "package-lock.json", "pyproject.toml", "uv.lock"].contains(&file)
        {
            highlights.push(format!("{change} requirements: {path}"));
        }
        let patch = old_text.zip(new_text).map(|(old, new)| {
            let mut options = diffy::DiffOptions::new();
            options
                .set_original_filename(format!("a/{path}"))
                .set_modified_filename(format!("b/{path}"));
            options.create_patch(old, new).to_string()
        });
        files.push(FileDifference { path: path.clone(), change, patch });
    }
    let [before, after] = [old, new].map(|side| {
        let entry = entry_file(side.keys().map(String::as_str))
            .map(|entry| &side[entry].0[..])
            .unwrap_or_default();
        let head = Frontmatter::parse(entry).unwrap_or_default();
        let pattern = regex::bytes::Regex::new(r#"(?:\$\{?|environ(?:\.get\(|\[)["']|getenv\(["']|process\.env\.)([A-Z][A-Z0-9_]{2,})"#).ok();
        let texts = side.values().map(|(bytes, _)| bytes).filter(|bytes| !bytes.contains(&0));
        let used = texts.flat_map(|bytes| pattern.iter().flat_map(|pattern| pattern.captures_iter(bytes)));
        let used = used.map(|found| String::from_utf8_lossy(&found[1]).into_owned());
        let hooks = head.keys.iter().filter(|key| *key == "hooks").map(|key| ("frontmatter", key.clone()));
        let skills = head
            .dependencies
            .iter()
            .flatten()
            .map(|(name, range)| ("dependency", format!("{name} {range}")));
        let variables =
            head.requires.env.iter().cloned().chain(used).map(|name| ("variable", name));
        let programs = head
            .requires
            .bins
            .iter()
            .chain(&head.requires.any_bins)
            .map(|name| ("program", name.clone()));
        let tools = head.allowed_tools.iter().map(|name| ("allowed tool", name.clone()));
        variables.chain(programs).chain(skills).chain(tools).chain(hooks).collect::<BTreeSet<_>>()
    });
    highlights.extend(after.difference(&before).map(|(kind, what)| format!("new {kind}: {what}")));
    highlights.sort_by_key(|line| !line.starts_with("new"));
    Difference { name: name.clone(), from, to, highlights, files }
}
