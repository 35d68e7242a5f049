//! What `setup --infer` proposes to add to a skill, and why.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Serialize, Serializer};

use super::instructions::{self, Example, Place};
use super::known::Module;
use super::naming::{self, Named};
use super::undeclared::{Comparison, OtherFiles};
use super::{Ecosystem, Imports, Installation, NotChecked, ProgramCall, programs, python};
use crate::skill::kinds;
use crate::skill::packages::{Added, BadName, Declared, normalize_name};
use crate::skill::scripts::Language;

#[derive(Debug, Clone, Serialize)]
pub struct Offer {
    pub kind: OfferKind,
    /// The requirement or program to add. It is `None` if only the user can name the package.
    pub add: Option<String>,
    /// The module that the package is for.
    pub import: Option<String>,
    pub group: Group,
    pub reason: Reason,
    pub accepted: bool,
    /// The name in `add`.
    #[serde(skip)]
    name: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum OfferKind {
    Python,
    Node,
    Program,
}

/// How much the skill depends on what is offered, the most first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Group {
    Needed,
    /// The scripts go on without it.
    Optional,
    /// Only examples use it, and they may be meant for the user's own project.
    Example,
}

/// Its JSON is its sentence.
#[derive(Debug, Clone)]
pub struct Reason {
    evidence: Evidence,
    place: Place,
    install_line: Option<Place>,
}

#[derive(Debug, Clone)]
enum Evidence {
    Imports(String),
    RunsModule(String),
    Starts,
    /// It imports this module, which drives the program.
    Drives(String),
    /// A requirements file that the instructions name has it.
    Lists,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.place)?;
        match &self.evidence {
            Evidence::Imports(module) => write!(f, "imports {module}")?,
            Evidence::RunsModule(module) => write!(f, "runs `python -m {module}`")?,
            Evidence::Starts => f.write_str("starts it")?,
            Evidence::Drives(module) => write!(f, "imports {module}, which starts it")?,
            Evidence::Lists => f.write_str("lists it, and the instructions name that file")?,
        }
        match &self.install_line {
            Some(line) => write!(f, "; {line} installs it"),
            None => Ok(()),
        }
    }
}

impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Offer {
    /// The line that is the reason for it.
    pub(crate) fn place(&self) -> &Place {
        &self.reason.place
    }
}

impl OfferKind {
    /// What adding `text` of this kind would add.
    pub fn parse(self, text: &str) -> Result<Added, BadName> {
        let mut added = Added::default();
        match self {
            Self::Python => added.python.push(text.parse()?),
            Self::Node => added.node.push(text.parse()?),
            Self::Program => added.bins.push(text.parse()?),
        }
        Ok(added)
    }
}

impl From<Ecosystem> for OfferKind {
    fn from(ecosystem: Ecosystem) -> Self {
        match ecosystem {
            Ecosystem::Python => Self::Python,
            Ecosystem::Node => Self::Node,
        }
    }
}

pub(crate) struct Offers {
    pub offers: Vec<Offer>,
    /// The files and examples that might have given more.
    pub not_checked: Vec<NotChecked>,
}

impl Imports<'_> {
    /// `programs` are those that the skill is already known to need.
    pub(crate) fn offers(
        &self,
        declared: &Declared,
        programs: &[&String],
        installation: &dyn Installation,
    ) -> Offers {
        let other_files = OtherFiles::of(self);
        let mut collector = Collector {
            imports: self,
            other_files: &other_files,
            comparison: Comparison::new(&other_files, declared, installation),
            has_scripts: !self.listing.scripts.is_empty(),
            offers: BTreeMap::new(),
        };
        collector.add_script_imports();
        collector.add_started_programs();
        collector.add_shell_scripts();
        collector.add_named_requirements();
        collector.add_examples();

        let not_read = other_files.not_read.take().into_iter();
        let not_checked = not_read
            .map(|(file, reason)| NotChecked::File { file, reason })
            .collect();

        let shared = declared.shared_python().into_iter();
        let lines = shared.flat_map(|need| &need.requirements.lines);
        let listed: BTreeSet<&String> = lines.filter_map(|line| line.name.as_ref()).collect();
        let is_declared = |offer: &Offer| match (&offer.name, offer.kind) {
            (Some(name), OfferKind::Program) => programs.contains(&name),
            // One script's PEP 723 block does not serve the others, so an import always counts.
            (Some(name), OfferKind::Python) if offer.import.is_none() => {
                listed.contains(&normalize_name(name))
            }
            _ => false,
        };
        let mut offers: Vec<Offer> = collector.offers.into_values().collect();
        offers.retain(|offer| !is_declared(offer));
        offers.sort_by_key(|offer| (offer.group, offer.kind, offer.name.clone()));
        Offers {
            offers,
            not_checked,
        }
    }
}

struct Collector<'a> {
    imports: &'a Imports<'a>,
    other_files: &'a OtherFiles<'a>,
    comparison: Comparison<'a>,
    has_scripts: bool,
    offers: BTreeMap<(OfferKind, Offered), Offer>,
}

/// What two offers of one thing have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Offered {
    Name(String),
    /// The import, whose package is not known.
    Import(Option<String>),
}

impl Collector<'_> {
    /// Of two offers of one thing, the more needed stays.
    fn add(&mut self, offer: Offer) {
        let offered = match &offer.name {
            Some(name) => Offered::Name(normalize_name(name)),
            None => Offered::Import(offer.import.clone()),
        };
        let key = (offer.kind, offered);
        if self
            .offers
            .get(&key)
            .is_none_or(|same| offer.group < same.group)
        {
            self.offers.insert(key, offer);
        }
    }

    fn add_package(
        &mut self,
        module: &Module,
        named: Option<Named>,
        group: Group,
        mut reason: Reason,
    ) {
        if let Some(program) = programs::driven_by(&module.name) {
            let evidence = Evidence::Drives(module.name.clone());
            self.add_program(program, group, evidence, reason.place.clone());
        }
        reason.install_line = named.as_ref().and_then(|it| it.install_line.clone());
        self.add(Offer {
            kind: module.ecosystem.into(),
            add: named.as_ref().map(|named| named.requirement.clone()),
            import: Some(module.name.clone()),
            group,
            reason,
            accepted: false,
            name: named.map(|named| named.package),
        });
    }

    fn add_program(&mut self, program: &str, group: Group, evidence: Evidence, place: Place) {
        self.add(Offer {
            kind: OfferKind::Program,
            add: Some(program.to_owned()),
            import: None,
            group,
            reason: Reason::new(evidence, place),
            accepted: false,
            name: Some(program.to_owned()),
        });
    }

    fn add_script_imports(&mut self) {
        let undeclared = self.comparison.undeclared();
        for (undeclared, named) in undeclared
            .iter()
            .zip(self.other_files.name_all(&undeclared))
        {
            let group = if undeclared.optional {
                Group::Optional
            } else {
                Group::Needed
            };
            let evidence = Evidence::Imports(undeclared.import.clone());
            let reason = Reason::new(evidence, undeclared.place.clone());
            self.add_package(&undeclared.module(), named, group, reason);
        }
    }

    fn add_started_programs(&mut self) {
        for script in &self.imports.scripts {
            let place = |line: usize| Place {
                file: script.path.clone(),
                line,
            };
            for ProgramCall {
                program,
                line,
                is_guarded,
            } in &script.facts.programs
            {
                // A guard around a well-known program is mostly there to say "install it".
                let group = if *is_guarded && !programs::is_well_known(program) {
                    Group::Optional
                } else {
                    Group::Needed
                };
                if programs::may_be_missing(program) {
                    self.add_program(program, group, Evidence::Starts, place(*line));
                }
            }
            for import in script.facts.imports.iter().filter(|it| !it.optional) {
                if let Some(program) = programs::driven_by(&import.module) {
                    let evidence = Evidence::Drives(import.module.clone());
                    self.add_program(program, Group::Needed, evidence, place(import.line));
                }
            }
        }
    }

    fn add_shell_scripts(&mut self) {
        for script in &self.imports.listing.scripts {
            if script.language == Language::Shell {
                let code = self.other_files.read(&script.path);
                let start = Place {
                    file: script.path.clone(),
                    line: 0,
                };
                self.add_shell(&code, &start, Group::Needed);
            }
        }
    }

    /// `start` is the line before the code.
    fn add_shell(&mut self, code: &str, start: &Place, group: Group) {
        let place = |line: usize| Place {
            file: start.file.clone(),
            line: start.line + line,
        };
        for (program, line) in programs::in_shell(code) {
            self.add_program(&program, group, Evidence::Starts, place(line));
        }
        for (words, line) in programs::commands(code) {
            if let ["python" | "python3", "-m", module, ..] = words[..]
                && module != "pip"
                && !python::is_standard(module)
            {
                let reason = Reason::new(Evidence::RunsModule(module.to_owned()), place(line));
                self.add_used_module(&Module::of(Ecosystem::Python, module), group, reason);
            }
        }
    }

    /// Adds a module that no script imports, if its package is known.
    ///
    /// Where a skill has scripts, and its entry file says to install a package that an example
    /// uses, the agent is meant to run that code as well.
    fn add_used_module(&mut self, module: &Module, mut group: Group, reason: Reason) {
        if self.comparison.is_available(module, &reason.place.file) {
            return;
        }
        let Some(named) = naming::by_name(module, self.other_files.mentions()) else {
            return;
        };
        if self.has_scripts
            && named
                .install_line
                .as_ref()
                .is_some_and(Place::is_in_entry_file)
        {
            group = Group::Needed;
        }
        self.add_package(module, Some(named), group, reason);
    }

    /// Adds the lines of each requirements file that the entry file names by its path.
    fn add_named_requirements(&mut self) {
        let Some(entry) = self.imports.folder.markdown_entry() else {
            return;
        };
        let entry = self.other_files.read(entry);
        let mut named = BTreeSet::new();
        for file in self.other_files.files() {
            if kinds::is_requirements_file(file) && entry.contains(file.as_str()) {
                named.insert(file);
            }
        }
        let group = if self.has_scripts {
            Group::Needed
        } else {
            Group::Example
        };
        for mention in &self.other_files.mentions().all {
            if named.contains(&mention.place.file) {
                self.add(Offer {
                    kind: OfferKind::Python,
                    add: Some(mention.requirement.clone()),
                    import: None,
                    group,
                    reason: Reason::new(Evidence::Lists, mention.place.clone()),
                    accepted: false,
                    name: Some(mention.package.clone()),
                });
            }
        }
    }

    /// The examples are the fenced code in the Markdown at the skill's top.
    fn add_examples(&mut self) {
        let files = self.other_files.files().iter();
        for file in files.filter(|it| kinds::is_markdown(it) && !it.contains('/')) {
            let markdown = self.other_files.read(file);
            for example in instructions::examples(file, &markdown) {
                self.add_example(&example);
            }
        }
    }

    fn add_example(&mut self, example: &Example) {
        let Some(ecosystem) = Ecosystem::of(example.language) else {
            return self.add_shell(&example.code, &example.place, Group::Example);
        };
        let facts = match ecosystem.parse(&example.code) {
            Ok(facts) => facts,
            Err(reason) => {
                let mut not_read = self.other_files.not_read.borrow_mut();
                not_read.insert(example.place.to_string(), reason);
                return;
            }
        };
        for import in &facts.imports {
            for module in Module::all_of(ecosystem, import) {
                let mut place = example.place.clone();
                place.line += import.line;
                let reason = Reason::new(Evidence::Imports(module.name.clone()), place);
                self.add_used_module(&module, Group::Example, reason);
            }
        }
    }
}

impl Reason {
    fn new(evidence: Evidence, place: Place) -> Self {
        Self {
            evidence,
            place,
            install_line: None,
        }
    }
}
