use std::process::ExitCode;

use skillpkg::Age;
use skillpkg::ops::registry::{self, Audit, Changed, Exported, Moved, RegistryList};
use skillpkg::{Error, Machine, Result, plural, some_of};
use skillpkg_index_format::signature::Signer;

use crate::session::{Report, Session};
use crate::terminal::{BOLD, PLAIN, Terminal};

/// Make, configure, check and export registries
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg registry init git@git.example.com:acme/skills.git
  skillpkg registry add team git@git.example.com:acme/skills.git
  skillpkg registry export team site/")]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let context = session.context;
        match self.action {
            Action::Init {
                url,
                archives,
                store,
            } => {
                let store = archives.map(|url| {
                    registry::object_store(context, url, store.endpoint, store.public_url)
                });
                session.finish(&Told(
                    registry::init(context, &url, store)?,
                    ["is now a registry", "was a registry already"],
                ))
            }
            Action::Add {
                name,
                url,
                signers,
                minimum_age,
            } => {
                let added = registry::add(context, &name, &url, signers, minimum_age)?;
                session.finish(&Told(added, ["was added", "was there already"]))
            }
            Action::Remove { name } => {
                session.finish(&Told(registry::remove(context, &name)?, ["was removed"; 2]))
            }
            Action::List => session.finish(&registry::list(context)?),
            Action::Refresh { registry, accept } => session.finish(&Refreshed(registry::refresh(
                context,
                registry.as_deref(),
                accept,
            )?)),
            Action::Check { registry } => {
                session.finish(&registry::check(context, registry.as_deref())?)
            }
            Action::Export {
                registry,
                folder,
                title,
            } => session.finish(&registry::export(
                context,
                &registry,
                &session.path(&folder),
                title.as_deref(),
            )?),
            Action::MoveArchives {
                registry,
                archives,
                store,
            } => {
                let store =
                    registry::object_store(context, archives, store.endpoint, store.public_url);
                session.finish(&registry::move_archives(context, &registry, &store)?)
            }
        }
    }
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a registry: a new bare repository, or two more branches in an existing one
    Init {
        /// A path or git URL
        url: String,
        /// Keep the archives in this S3-compatible store
        #[arg(long, value_name = "s3://BUCKET/PREFIX")]
        archives: Option<String>,
        #[command(flatten)]
        store: Store,
    },
    /// Add a registry to the manifest, after the others
    Add {
        name: String,
        /// A path, a git URL, or sparse+https://…
        url: String,
        /// Take only releases signed by this key, given as the line of its .pub file (repeatable)
        #[arg(long = "signer", value_name = "KEY")]
        signers: Vec<Signer>,
        /// Pick no release younger than this, such as 3d
        #[arg(long, value_name = "AGE")]
        minimum_age: Option<Age>,
    },
    /// Take a registry out of the manifest
    #[command(visible_alias = "rm")]
    Remove { name: String },
    /// List the registries, in the order in which they are tried
    #[command(visible_alias = "ls")]
    List,
    /// Fetch the newest index
    Refresh {
        /// The registry to refresh [default: all]
        #[arg(value_name = "NAME|URL")]
        registry: Option<String>,
        /// Take the index even if it has changed or dropped a release
        #[arg(long)]
        accept: bool,
    },
    /// Check every line, archive, dependency and signature of a registry, and its history
    Check {
        /// The registry to check [default: the first configured]
        #[arg(value_name = "NAME|URL")]
        registry: Option<String>,
    },
    /// Write a registry as a static site, with a catalogue to browse
    Export {
        #[arg(value_name = "NAME|URL")]
        registry: String,
        #[arg(value_name = "DIR")]
        folder: String,
        /// The catalogue's title [default: the registry's name]
        #[arg(long)]
        title: Option<String>,
    },
    /// Copy a registry's archives to an S3-compatible store, and use that from now on
    MoveArchives {
        #[arg(value_name = "NAME|URL")]
        registry: String,
        #[arg(value_name = "s3://BUCKET/PREFIX")]
        archives: String,
        #[command(flatten)]
        store: Store,
    },
}

#[derive(clap::Args)]
struct Store {
    /// The store's address, if it is not AWS [default: AWS_ENDPOINT_URL]
    #[arg(long, value_name = "URL", requires = "archives")]
    endpoint: Option<String>,
    /// Where clients can read the store's prefix without credentials
    #[arg(long, value_name = "URL", requires = "archives")]
    public_url: Option<String>,
}

/// A change, with what to say if it was made and if it was not needed.
#[derive(serde::Serialize)]
#[serde(transparent)]
struct Told(Changed, #[serde(skip)] [&'static str; 2]);

impl Report for Told {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        let Self(Changed { name, url, changed }, words) = self;
        let what = name
            .as_ref()
            .map_or(url.clone(), |name| format!("Registry `{name}` ({url})"));
        terminal.status(&[(PLAIN, &format!("{what} {}", words[usize::from(!changed)]))]);
    }
}

impl Report for RegistryList {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        let mut rows = Vec::new();
        for entry in &self.registries {
            let mut address = entry.url.clone();
            if entry.signers > 0 {
                address += &format!(", {}", plural(entry.signers, "signer"));
            }
            if let Some(age) = &entry.minimum_age {
                address += &format!(", minimum age {age}");
            }
            rows.push([entry.name.clone(), entry.scope.clone(), address]);
        }
        terminal.table(["Registry", "Scope", "Address"], &rows);
    }
}

#[derive(serde::Serialize)]
struct Refreshed(RegistryList);

impl Report for Refreshed {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        if !self.0.registries.is_empty() {
            terminal.status(&[(
                PLAIN,
                &format!(
                    "Refreshed {}",
                    some_of(self.0.registries.iter().map(|entry| &entry.name))
                ),
            )]);
        }
    }

    fn problems(&self) -> &[Error] {
        &self.0.problems
    }
}

impl Report for Audit {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        let (releases, skills) = (
            plural(self.releases, "release"),
            plural(self.skills, "skill"),
        );
        terminal.status(&[(
            BOLD,
            &format!(
                "Checked {releases} of {skills}: {}",
                plural(self.problems.len(), "problem")
            ),
        )]);
    }

    fn problems(&self) -> &[Error] {
        &self.problems
    }
}

impl Report for Exported {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        let summary = format!(
            "Exported {}: wrote {}, removed {}",
            plural(self.skills, "skill"),
            plural(self.written, "file"),
            self.removed
        );
        terminal.summary(&summary);
    }
}

impl Report for Moved {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        terminal.status(&[(
            BOLD,
            &format!(
                "Copied {} to the store, which the registry now uses",
                plural(self.archives, "archive")
            ),
        )]);
    }
}
