//! The skills that `gh skill` installed. It keeps no lockfile, and writes where a skill came from
//! into its frontmatter.

use skillpkg_index_format::frontmatter::Frontmatter;

use super::{Found, name_of};
use crate::installed::scan::Installed;
use crate::ops::errors::ImportNote;
use crate::project::manifest::Source;
use crate::sources::{Package, Sources};
use crate::system::paths::file_name;
use crate::system::text::decode;
use crate::system::{Diagnostics, Result, Subject};

const PREFIX: &str = "github-";

/// Where `gh skill` says that a copy is from.
pub(super) fn source_of(copy: &Installed) -> Option<Source> {
    let field = |key: &str| copy.skill.head.metadata.get(&format!("{PREFIX}{key}"));
    let url = match (field("owner"), field("repo")?) {
        (_, url) if url.contains("://") => url.clone(),
        (Some(owner), name) => format!("https://github.com/{owner}/{name}"),
        (None, both) => format!("https://github.com/{both}"),
    };
    let short = |name: &String| {
        let name = name
            .strip_prefix("refs/heads/")
            .or(name.strip_prefix("refs/tags/"))
            .unwrap_or(name);
        name.to_owned()
    };
    let path = field("path")?
        .trim_end_matches("SKILL.md")
        .trim_matches('/');
    Some(Source::Git {
        url,
        revision: field("ref").map(short),
        path: Some(path.to_owned()).filter(|path| !["", "."].contains(&path.as_str())),
    })
}

/// A skill that cannot be read is a problem.
pub(super) fn skills(
    copies: &[Installed],
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Vec<Found> {
    let traced: Vec<(&Installed, Source)> = copies
        .iter()
        .filter_map(|copy| Some((copy, source_of(copy)?)))
        .collect();
    sources.prefetch(traced.iter().map(|(_, source)| (source, None)));
    let mut found = Vec::new();
    for (copy, source) in &traced {
        match find(copy, source, copies, sources, diagnostics) {
            Ok(skill) => found.push(skill),
            Err(error) => diagnostics.problem(error.about(Subject::Skill(copy.name.clone()))),
        }
    }
    found
}

fn find(
    copy: &Installed,
    source: &Source,
    all: &[Installed],
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Result<Found> {
    let name = name_of(&file_name(&copy.path))?;
    let package = sources.get(&name, source)?;
    let recorded = copy.skill.head.metadata.get(&format!("{PREFIX}tree-sha"));
    if recorded.is_some() && recorded != package.object_id().as_ref() {
        diagnostics.warn(ImportNote::SourceChanged(name.clone()));
    }
    let mut found = Found::new(name, package);
    for other in all
        .iter()
        .filter(|it| it.path.file_name() == copy.path.file_name())
    {
        if is_unedited(&Package::at(&other.path)?, &found.package)? {
            found.unedited.push(other.path.clone());
        }
    }
    Ok(found)
}

/// Whether `copy` differs from `original` only in what `gh skill` does to the frontmatter: it adds
/// its keys, and writes all of it again.
fn is_unedited(copy: &Package, original: &Package) -> Result<bool> {
    let other_files = |package: &Package| -> Result<Vec<_>> {
        let files = package.files()?;
        let others = files
            .iter()
            .filter(|(path, _)| path.as_str() != package.entry);
        Ok(others
            .map(|(path, file)| (path.clone(), file.sha256))
            .collect())
    };
    Ok(other_files(copy)? == other_files(original)? && entry_of(copy)? == entry_of(original)?)
}

/// An entry file, without what `gh skill` does to it.
#[derive(PartialEq)]
struct Entry {
    head: Head,
    body: String,
}

#[derive(PartialEq)]
enum Head {
    Yaml(serde_yaml::Mapping),
    Invalid(String),
}

fn entry_of(package: &Package) -> Result<Entry> {
    let bytes = match package
        .packable_contents()?
        .files
        .get(package.entry.as_str())
    {
        Some(file) => package.read(file)?,
        // It is a link that cannot be followed.
        None => Vec::new(),
    };
    let Frontmatter {
        yaml, body_offset, ..
    } = &package.skill.head;
    let without_added_keys = |mut top: serde_yaml::Mapping| {
        if let Some(serde_yaml::Value::Mapping(mut metadata)) = top.remove("metadata") {
            metadata.retain(|key, _| !key.as_str().is_some_and(|key| key.starts_with(PREFIX)));
            if !metadata.is_empty() {
                top.insert("metadata".into(), metadata.into());
            }
        }
        top
    };
    let head = match serde_yaml::from_str(yaml) {
        Ok(mapping) => Head::Yaml(without_added_keys(mapping)),
        Err(_) => Head::Invalid(yaml.clone()),
    };
    let body = decode(bytes.get(*body_offset..).unwrap_or_default());
    let body = body.trim().to_owned();
    Ok(Entry { head, body })
}
