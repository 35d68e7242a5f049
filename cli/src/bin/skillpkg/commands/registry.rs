use std::process::ExitCode;

use skillpkg::ops::registry::{
    self, Changed, CheckReport, Exported, Marketplace, Moved, NewRegistry, RegistryList,
};
use skillpkg::{Age, Context, Machine, Result, plural, some_of};
use skillpkg_index_format::layout::{MARKETPLACE_BRANCH, ObjectStore};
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
    pub(crate) fn is_init(&self) -> bool {
        matches!(self.action, Action::Init { .. })
    }

    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let context = session.context;
        match self.action {
            Action::Init {
                url,
                archives,
                store,
            } => {
                let store = archives.map(|url| store.at(context, url));
                let report = registry::init(context, &url, store, session.diagnostics)?;
                session.finish(&Done::Init(report))
            }
            Action::Add {
                name,
                url,
                signers,
                minimum_age,
            } => {
                let new = NewRegistry {
                    name,
                    url,
                    signers,
                    minimum_age,
                };
                let report = registry::add(context, new, session.diagnostics)?;
                session.finish(&Done::Add(report))
            }
            Action::Remove { name } => {
                let report = registry::remove(context, &name, session.diagnostics)?;
                session.finish(&Done::Remove(report))
            }
            Action::List => {
                let report = registry::list(context, session.diagnostics)?;
                session.finish(&report)
            }
            Action::Refresh { registry, accept } => {
                let only = registry.as_deref();
                let report = registry::refresh(context, only, accept, session.diagnostics)?;
                session.finish(&Refreshed(report))
            }
            Action::Check { registry } => {
                let report = registry::check(context, registry.as_deref(), session.diagnostics)?;
                session.finish(&report)
            }
            Action::Export {
                registry,
                folder,
                format,
                title,
            } => {
                let (folder, title) = (session.path(&folder), title.as_deref());
                let format = match format {
                    Format::Site => registry::Format::Site,
                    Format::Marketplace => registry::Format::Marketplace,
                };
                let report = registry::export(
                    context,
                    &registry,
                    &folder,
                    format,
                    title,
                    session.diagnostics,
                )?;
                session.finish(&report)
            }
            Action::Marketplace {
                registry,
                title,
                off,
            } => {
                let report = if off {
                    registry::end_marketplace(context, &registry, session.diagnostics)?
                } else {
                    let title = title.as_deref();
                    registry::keep_marketplace(context, &registry, title, session.diagnostics)?
                };
                session.finish(&report)
            }
            Action::MoveArchives {
                registry,
                archives,
                store,
            } => {
                let store = store.at(context, archives);
                let report =
                    registry::move_archives(context, &registry, &store, session.diagnostics)?;
                session.finish(&report)
            }
        }
    }
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a registry, in a new repository or an existing one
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
    /// Check a registry's index, archives, signatures and history
    Check {
        /// The registry to check [default: the first configured]
        #[arg(value_name = "NAME|URL")]
        registry: Option<String>,
    },
    /// Write a registry as a web site, or as a plugin marketplace
    Export {
        #[arg(value_name = "NAME|URL")]
        registry: String,
        #[arg(value_name = "DIR")]
        folder: String,
        /// What to write
        #[arg(long, value_enum, default_value_t = Format::Site)]
        format: Format,
        /// The catalogue's title, or the marketplace's name [default: the registry's name]
        #[arg(long)]
        title: Option<String>,
    },
    /// Keep a plugin marketplace on a branch of the registry
    Marketplace {
        #[arg(value_name = "NAME|URL")]
        registry: String,
        /// The marketplace's name [default: the one that it has, or the registry's]
        #[arg(long)]
        title: Option<String>,
        /// Empty the branch, and stop updating it
        #[arg(long, conflicts_with = "title")]
        off: bool,
    },
    /// Move a registry's archives to an S3-compatible store
    MoveArchives {
        #[arg(value_name = "NAME|URL")]
        registry: String,
        #[arg(value_name = "s3://BUCKET/PREFIX")]
        archives: String,
        #[command(flatten)]
        store: Store,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Site,
    Marketplace,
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

impl Store {
    fn at(self, context: Context, url: String) -> ObjectStore {
        registry::object_store(context, url, self.endpoint, self.public_url)
    }
}

/// A report, with the command that it is of.
#[derive(serde::Serialize)]
#[serde(untagged)]
enum Done {
    Init(Changed),
    Add(Changed),
    Remove(Changed),
}

impl Report for Done {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        let (Changed { name, url, .. }, words) = match self {
            Self::Init(report) if report.changed => (report, "is now a registry"),
            Self::Init(report) => (report, "was a registry already"),
            Self::Add(report) if report.changed => (report, "was added"),
            Self::Add(report) => (report, "was there already"),
            Self::Remove(report) => (report, "was removed"),
        };
        let line = match name {
            Some(name) => format!("Registry `{name}` ({url}) {words}"),
            None => format!("{url} {words}"),
        };
        terminal.status(&[(PLAIN, &line)]);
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
            let names = some_of(self.0.registries.iter().map(|entry| &entry.name));
            terminal.status(&[(PLAIN, &format!("Refreshed {names}"))]);
        }
    }
}

impl Report for CheckReport {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        let releases = plural(self.releases, "release");
        let skills = plural(self.skills, "skill");
        let problems = plural(self.problems, "problem");
        let line = format!("Checked {releases} of {skills}: {problems}");
        terminal.status(&[(BOLD, &line)]);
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

impl Report for Marketplace {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        let plugins = plural(self.plugins, "plugin");
        let line = match (&self.name, self.changed) {
            (Some(name), true) => {
                format!("The marketplace `{name}` on {MARKETPLACE_BRANCH} now has {plugins}")
            }
            (Some(name), false) => {
                format!("The marketplace `{name}` is up to date, with {plugins}")
            }
            (None, true) => format!("{MARKETPLACE_BRANCH} is now empty, and is no longer updated"),
            (None, false) => "The registry has no marketplace".to_owned(),
        };
        terminal.status(&[(BOLD, &line)]);
    }
}

impl Report for Moved {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        let archives = plural(self.archives, "archive");
        let line = format!("Copied {archives} to the store, which the registry now uses");
        terminal.status(&[(BOLD, &line)]);
    }
}
