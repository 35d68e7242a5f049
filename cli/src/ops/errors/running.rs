//! For `setup` and `run`.

use std::path::PathBuf;

use skillpkg_index_format::Name;

use crate::environments::TEACHING_SKILL;
use crate::installed::scan::Installed;
use crate::skill::imports::offers::Offer;
use crate::skill::imports::{Ecosystem, Undeclared};
use crate::system::words::some_of;
use crate::system::{Code, Diagnostic, Machine, Message, ScopeKind};

#[derive(Debug)]
pub(crate) enum RunUsageError {
    NoScript,
    /// It has the path as it was typed.
    NotInSkill(PathBuf),
    PackagesOfNeedsPython,
}

impl Diagnostic for RunUsageError {
    fn describe(&self, _: &Machine) -> Message {
        match self {
            Self::NoScript => Message::new(Code::Usage, "there is no script to run")
                .hint("type `skillpkg run NAME SCRIPT`, or `skillpkg run PATH/TO/SCRIPT`"),
            Self::PackagesOfNeedsPython => Message::new(
                Code::Usage,
                "`--packages-of` goes only with `run NAME python`",
            )
            .hint("a script has its own packages without it"),
            Self::NotInSkill(path) => Message::new(
                Code::NotFound,
                format!("{} is not inside a skill", path.display()),
            )
            .hint("a skill is a folder with a SKILL.md"),
        }
    }
}

#[derive(Debug)]
pub(crate) enum SetupError {
    /// `flag` would write to this scope's files, which do not have the skill.
    NotPinned {
        name: String,
        flag: &'static str,
        /// The kind of scope that installed it, if one did.
        scope: Option<ScopeKind>,
    },
    NoReleaseDate(Name),
    /// The copy is not of the release that the lockfile pins.
    OtherRelease(Name),
    ChangedMeanwhile(String),
    LeadsOutside(PathBuf),
    /// `--infer` would write in its working folder.
    Linked(String),
    BadPackageJson {
        path: PathBuf,
        cause: serde_json::Error,
    },
}

impl SetupError {
    pub(crate) fn not_pinned(copy: &Installed, flag: &'static str) -> Self {
        Self::NotPinned {
            name: copy.name.clone(),
            flag,
            scope: copy.receipt.as_ref().map(|receipt| receipt.scope),
        }
    }
}

impl Diagnostic for SetupError {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::NotPinned { name, flag, scope } => {
                let text =
                    format!("`{flag}` leaves out `{name}`, which this lockfile does not have");
                let hint = match scope {
                    Some(ScopeKind::User) => format!("run `skillpkg setup -g {flag} {name}`"),
                    Some(ScopeKind::Project) => {
                        "run it in the project that installed it".to_owned()
                    }
                    None => "install its folder first, with `skillpkg install ./PATH`".to_owned(),
                };
                Message::new(Code::Usage, text).hint(hint).skill(name)
            }
            Self::OtherRelease(name) => {
                let text =
                    format!("`{name}` cannot be locked, since its pinned release is not installed");
                Message::new(Code::NotInstalled, text)
                    .hint(format!("run {} first", machine.command("install")))
                    .skill(name)
            }
            Self::ChangedMeanwhile(name) => {
                let text = format!("another command changed `{name}` while this one waited");
                Message::new(Code::SetupFailed, text)
                    .hint("run it again")
                    .skill(name)
            }
            Self::Linked(name) => {
                let text = format!(
                    "`{name}` is linked, and skillpkg writes nothing in its working folder"
                );
                Message::new(Code::Usage, text)
                    .hint(format!(
                        "declare its packages there yourself; {} names them",
                        machine.command("list")
                    ))
                    .skill(name)
            }
            Self::LeadsOutside(file) => {
                let text = format!(
                    "{} was not written, because a symbolic link leads outside the folder",
                    machine.show(file)
                );
                Message::new(Code::OutsideProject, text)
                    .hint("add the packages to it yourself")
                    .path(file)
            }
            Self::NoReleaseDate(name) => {
                let text = format!("`{name}` has no release or commit to take a date from");
                Message::new(Code::Usage, text)
                    .hint("give `--as-of` a date, such as 2026-07-01")
                    .skill(name)
            }
            Self::BadPackageJson { path, cause } => {
                let text = format!("{} is malformed: {cause}", machine.show(path));
                Message::new(Code::SetupFailed, text)
                    .hint("fix that first")
                    .path(path)
            }
        }
    }
}

#[derive(Debug)]
pub(crate) enum SetupNote {
    NoPackages(String),
    TeachAgents,
    /// Packages were written into the files of the skill in this folder.
    Declared(PathBuf),
    MovedPins {
        skill: String,
        moved: Vec<String>,
    },
    UnknownPackage {
        skill: String,
        import: Undeclared,
        /// Whether the manifest can add to the skill.
        has_entry: bool,
    },
    AddByHand {
        skill: String,
        offer: Offer,
        place: ByHand,
    },
    LockedWithEdits {
        skill: String,
        edited: Vec<String>,
    },
}

/// Where an author has to declare something.
#[derive(Debug)]
pub(crate) enum ByHand {
    Frontmatter,
    ScriptBlock,
    /// npm has to change its lockfile too.
    Npm,
    /// The skill's Python packages are pinned with hashes, which some tool wrote.
    PythonLock,
}

impl Diagnostic for SetupNote {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::NoPackages(name) => {
                Message::new(Code::Notice, format!("`{name}` declares no packages")).skill(name)
            }
            Self::Declared(folder) => {
                let text = format!(
                    "{} now declares those packages; copies of it get them when it is next installed",
                    machine.show(folder)
                );
                Message::new(Code::Notice, text).path(folder)
            }
            Self::MovedPins { skill, moved } => {
                let text = format!(
                    "versions in the lock of `{skill}` moved:\n  {}",
                    moved.join("\n  ")
                );
                Message::new(Code::Notice, text).skill(skill)
            }
            Self::TeachAgents => {
                let command = machine.command(&format!("install {TEACHING_SKILL}"));
                let text = format!(
                    "plain `python` misses these packages: start your agent with \
                     `skillpkg exec -- AGENT`, or teach it with {command}"
                );
                Message::new(Code::Notice, text)
            }
            Self::UnknownPackage {
                skill,
                import,
                has_entry,
            } => {
                let text = format!(
                    "`{skill}` imports `{}` in {}, and its package is not known",
                    import.import, import.place
                );
                let key = import.kind.key();
                let place = match (has_entry, import.kind) {
                    (true, _) => format!("`{key} = [\"…\"]` in the skill's entry in skillpkg.toml"),
                    (false, Ecosystem::Python) => "requirements.txt".to_owned(),
                    (false, Ecosystem::Node) => "package.json".to_owned(),
                };
                Message::new(Code::Undeclared, text)
                    .hint(format!(
                        "a package of that name may be someone else's: \
                         find the right one, and add it to {place}"
                    ))
                    .skill(skill)
            }
            Self::AddByHand {
                skill,
                offer,
                place,
            } => {
                let what = offer.add.as_ref().or(offer.import.as_ref());
                let what = what.map_or("", String::as_str);
                let hint = match place {
                    ByHand::Frontmatter => "add it to `metadata.requires.bins` in SKILL.md",
                    ByHand::ScriptBlock => "add its package to that script's PEP 723 block",
                    ByHand::PythonLock => "add its package with the tool that pinned the others",
                    ByHand::Npm => "add its package with `npm install`, which updates the lockfile",
                };
                let text = format!("`{skill}` does not declare `{what}`: {}", offer.reason);
                Message::new(Code::Undeclared, text).hint(hint).skill(skill)
            }
            Self::LockedWithEdits { skill, edited } => {
                let text = format!(
                    "the package lock of `{skill}` is made from your own edits to {}",
                    some_of(edited)
                );
                Message::new(Code::Notice, text)
                    .hint(
                        "if they change its packages, your team will find the lock out of date: \
                         use `python` or `node` in the manifest instead",
                    )
                    .skill(skill)
            }
        }
    }
}
