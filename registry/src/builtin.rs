//! The `builtin` registry: a real git repository, made on first use from the skills in the binary.
//!
//! A lockfile may name any release here, so none is ever changed or taken away. A new version is
//! a new folder under `bundled/` and a new entry below.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use jiff::Timestamp;
use skillpkg_index_format::archive::{self, Compression, Source};
use skillpkg_index_format::frontmatter::Frontmatter;
use skillpkg_index_format::layout::{Config, INDEX_BRANCH};
use skillpkg_index_format::{Digest, Release};

use crate::error::{ArchiveError, LibraryError};
use crate::git::{Committer, Repo, branch_ref};
use crate::publish::Upload;
use crate::transaction::Draft;
use crate::{Client, Result, disk, publish};

/// Holds the number of objects in the repository. It is written last.
const COUNT_FILE: &str = "count";

struct Bundled {
    name: &'static str,
    version: &'static str,
    /// Seconds since 1970.
    published: i64,
    /// `SKILL.md` comes first.
    files: &'static [(&'static str, &'static [u8])],
}

macro_rules! bundled {
    ($name:literal, $version:literal, $published:literal, [$($file:literal),*]) => {
        Bundled {
            name: $name,
            version: $version,
            published: $published,
            files: &[$((
                $file,
                include_bytes!(concat!("../bundled/", $name, "-", $version, "/", $file)),
            )),*],
        }
    };
}

const RELEASES: &[Bundled] = &[
    bundled!(
        "weekly-report",
        "1.0.0",
        1_798_156_800,
        ["SKILL.md", "requirements.txt", "scripts/report.py"]
    ),
    bundled!("skillpkg", "1.0.0", 1_798_156_800, ["SKILL.md"]),
    bundled!(
        "markdown-links",
        "1.0.0",
        1_798_156_800,
        ["SKILL.md", "package.json", "scripts/check.mjs"]
    ),
    bundled!("skillpkg", "1.1.0", 1_798_416_000, ["SKILL.md"]),
];

/// A name for this set of releases.
pub(crate) fn edition() -> &'static str {
    static EDITION: LazyLock<String> = LazyLock::new(|| {
        let files = RELEASES.iter().flat_map(|bundled| bundled.files);
        let digests: String = files
            .map(|(path, bytes)| format!("{path}{}", Digest::of(bytes)))
            .collect();
        format!("builtin-{}", Digest::of(digests).short())
    });
    &EDITION
}

/// The repository's folder. One that is missing or damaged is rebuilt.
pub(crate) fn repository(client: &Client) -> Result<PathBuf> {
    let folder = client.settings.cache_dir.join("builtin").join(edition());
    if is_intact(&folder) {
        return Ok(folder);
    }
    let _lock = disk::Lock::acquire(
        client,
        &folder.with_extension("lock"),
        "the builtin registry",
    )?;
    if !is_intact(&folder) {
        build(&folder)?;
    }
    Ok(folder)
}

/// Whether the repository has as many readable objects as it was built with.
fn is_intact(folder: &Path) -> bool {
    let Ok(recorded) = std::fs::read_to_string(folder.join(COUNT_FILE)) else {
        return false;
    };
    count_objects(folder).is_some_and(|count| recorded.parse() == Ok(count))
}

/// The number of objects, or `None` if the index branch or any object cannot be read.
fn count_objects(folder: &Path) -> Option<usize> {
    let repo = Repo::open(folder).ok()?;
    repo.tip(&branch_ref(INDEX_BRANCH)).ok()??;
    let mut count = 0;
    for id in repo.gix.objects.iter().ok()? {
        repo.gix.find_object(id.ok()?).ok()?;
        count += 1;
    }
    Some(count)
}

fn build(folder: &Path) -> Result<()> {
    disk::remove(folder)?;
    Repo::create_if_missing(folder)?;
    let mut draft = Draft::new(Repo::open(folder)?, None, None);
    publish::start(&mut draft, &Config::default())?;
    for bundled in RELEASES {
        let Upload { release, archive } =
            bundled
                .pack()
                .map_err(|error| ArchiveError::BadBundledSkill {
                    cause: LibraryError::new(&*error),
                })?;
        publish::append(&mut draft, &release, Some(&archive))?;
    }
    draft.commit_locally(&Committer::skillpkg(0))?;
    let count = count_objects(folder).unwrap_or(0);
    Ok(fs_err::write(folder.join(COUNT_FILE), count.to_string())?)
}

impl Bundled {
    /// Packs without compression, so that the bytes outlast any compressor.
    fn pack(&self) -> Result<Upload, Box<dyn std::error::Error>> {
        let mut sources = Vec::new();
        for (path, bytes) in self.files {
            sources.push(Source {
                path: path.parse()?,
                size: bytes.len() as u64,
                executable: false,
            });
        }
        let packed = archive::pack(&sources, Compression::None, |path| {
            let file = self.files.iter().find(|(name, _)| *name == path.as_str());
            Ok(file.map_or(&[][..], |(_, bytes)| bytes))
        })?;
        let published = Timestamp::from_second(self.published)?;
        let mut release = Release::new(
            self.name.parse()?,
            self.version.parse()?,
            &packed,
            published,
        );
        let head = Frontmatter::parse(self.files[0].1)?;
        release.description = head.description.unwrap_or_default();
        release.tags = head.tags;
        release.license = head.license;
        release.requires = head.requires;
        release.dependencies = head.dependencies?;
        Ok(Upload {
            release,
            archive: packed.bytes,
        })
    }
}
