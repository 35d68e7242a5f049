//! What a release runs and needs, as its page says before anything else.

use skillpkg_index_format::Release;

use super::addresses::Links;
use super::html::{self, Html};
use crate::skill::imports::offers::{Group, Offer, OfferKind};
use crate::skill::imports::{Ecosystem, Place};
use crate::skill::inventory::{Excerpt, Inventory};

/// Hidden text is quoted this far, and this often for one file. The file's page has it all.
const QUOTED_CHARACTERS: usize = 300;
const QUOTES: usize = 20;

pub(super) struct Fact {
    pub id: &'static str,
    pub label: &'static str,
    pub style: Style,
    pub items: Vec<Item>,
    /// What it means if there are no `items`.
    pub absence: Absence,
    /// What the files use, and the skill does not declare.
    pub undeclared: Vec<Item>,
    /// Why there may be more.
    pub doubts: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Names,
    /// Text that acts without being asked for, or without being seen.
    Quotes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Absence {
    /// All was read that could have had some.
    None,
    /// Only the author could have said, or something could not be read.
    NotRecorded,
}

pub(super) struct Item {
    pub text: Html,
    pub remark: Html,
    pub link: Option<String>,
}

impl Item {
    fn new(text: &str, remark: &str) -> Self {
        Self {
            text: html::text(text),
            remark: html::text(remark),
            link: None,
        }
    }

    fn link(self, link: Option<String>) -> Self {
        Self { link, ..self }
    }

    fn quote(text: &str, place: &Place, links: &Links) -> Self {
        Self::new(text, &place.to_string()).link(links.line(place))
    }
}

impl Fact {
    fn new(id: &'static str, label: &'static str, items: Vec<Item>) -> Self {
        Self {
            id,
            label,
            style: Style::Names,
            items,
            absence: Absence::None,
            undeclared: Vec::new(),
            doubts: Vec::new(),
        }
    }

    fn quoted(self) -> Self {
        let style = Style::Quotes;
        Self { style, ..self }
    }

    /// For what an author may leave unsaid.
    fn only_if_declared(self) -> Self {
        let absence = Absence::NotRecorded;
        Self { absence, ..self }
    }

    fn with_undeclared(self, undeclared: Vec<Item>) -> Self {
        Self { undeclared, ..self }
    }

    fn with_doubts(mut self, doubts: Vec<String>) -> Self {
        self.doubts.extend(doubts);
        if !self.doubts.is_empty() {
            self.absence = Absence::NotRecorded;
        }
        self
    }

    /// The items to show at once, and those that wait for a click.
    pub(super) fn fold<'a>(&self, items: &'a [Item]) -> (&'a [Item], &'a [Item]) {
        let shown = match self.style {
            Style::Names => 10,
            Style::Quotes => 3,
        };
        if items.len() <= shown + 2 {
            return (items, &[]);
        }
        items.split_at(shown)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.items.is_empty() && self.undeclared.is_empty() && self.doubts.is_empty()
    }
}

fn names<'a>(list: &'a [String], remark: &'a str) -> impl Iterator<Item = Item> + 'a {
    list.iter().map(move |name| Item::new(name, remark))
}

fn files(paths: &[String], links: &Links) -> Vec<Item> {
    let item = |path: &String| Item::new(path, "").link(links.file(path));
    paths.iter().map(item).collect()
}

/// Those that have something to say come first.
pub(super) fn of(release: &Release, inventory: &Inventory, links: &Links) -> Vec<Fact> {
    let mut facts = vec![
        hooks(inventory, links),
        commands_on_load(inventory, links),
        hidden_text(inventory, links),
        allowed_tools(inventory),
        Fact::new("scripts", "Scripts", files(&inventory.scripts, links)),
        packages(inventory, links),
        programs(inventory, links),
        variables(inventory, links),
    ];
    // Few skills have these, and their absence says nothing.
    let recipes = names(&inventory.head.install_recipes, "").collect();
    let systems = names(&inventory.head.requires.os, "").collect();
    let rare = [
        Fact::new("recipes", "Install recipes", recipes),
        Fact::new("systems", "Systems", systems),
    ];
    facts.extend(rare.into_iter().filter(|fact| !fact.is_empty()));
    // Of a bundle, "none" would be taken for what it installs.
    if release.bundle {
        facts.retain(|fact| !fact.is_empty());
    }
    facts.sort_by_key(Fact::is_empty);
    facts
}

fn quotes(excerpts: &[Excerpt], links: &Links) -> Vec<Item> {
    let quote = |it: &Excerpt| Item::quote(&it.text, &it.place, links);
    excerpts.iter().map(quote).collect()
}

fn hooks(inventory: &Inventory, links: &Links) -> Fact {
    let powers = &inventory.powers;
    Fact::new("hooks", "Hooks", quotes(&powers.hooks, links))
        .quoted()
        .with_doubts(powers.doubts.clone())
}

fn commands_on_load(inventory: &Inventory, links: &Links) -> Fact {
    let powers = &inventory.powers;
    let commands = quotes(&powers.commands_on_load, links);
    Fact::new("commands", "Run on loading", commands)
        .quoted()
        .with_doubts(powers.doubts.clone())
}

fn allowed_tools(inventory: &Inventory) -> Fact {
    let mut tools = Vec::new();
    for Excerpt { text, place } in &inventory.powers.allowed_tools {
        let is_in_entry = inventory.entry.as_ref() == Some(&place.file);
        tools.push(Item::new(text, if is_in_entry { "" } else { &place.file }));
    }
    Fact::new("tools", "Allowed tools", tools).with_doubts(inventory.powers.doubts.clone())
}

fn hidden_text(inventory: &Inventory, links: &Links) -> Fact {
    let mut of_files: Vec<&[Excerpt]> = inventory
        .hidden
        .chunk_by(|a, b| a.place.file == b.place.file)
        .collect();
    of_files.sort_by_key(|found| inventory.entry.as_ref() != Some(&found[0].place.file));
    let mut items = Vec::new();
    for found in of_files {
        for Excerpt { text, place } in found.iter().take(QUOTES) {
            let quote = match text.char_indices().nth(QUOTED_CHARACTERS) {
                Some((end, _)) => format!("{}…", &text[..end]),
                None => text.clone(),
            };
            items.push(Item::quote(&quote, place, links));
        }
        if let Some(next) = found.get(QUOTES) {
            let more = format!("… and {} more in this file", found.len() - QUOTES);
            items.push(Item::quote(&more, &next.place, links));
        }
    }
    Fact::new("hidden", "Hidden text", items)
        .quoted()
        .with_doubts(inventory.unread())
}

fn packages(inventory: &Inventory, links: &Links) -> Fact {
    let found = &inventory.packages;
    let declared = found
        .declared
        .iter()
        .map(|package| match package.ecosystem {
            Ecosystem::Python => Item::new(&package.text, "Python"),
            Ecosystem::Node => Item::new(&package.text, "Node"),
        });
    let used = found
        .undeclared
        .iter()
        .filter(|it| it.kind != OfferKind::Program);
    Fact::new("packages", "Packages", declared.collect())
        .only_if_declared()
        .with_undeclared(used.map(|offer| undeclared(offer, links)).collect())
        .with_doubts(found.doubts.clone())
}

fn programs(inventory: &Inventory, links: &Links) -> Fact {
    let (found, requires) = (&inventory.packages, &inventory.head.requires);
    let declared = names(&requires.bins, "")
        .chain(names(&found.added_programs, ""))
        .chain(names(&requires.any_bins, "one of these"));
    let used = found
        .undeclared
        .iter()
        .filter(|it| it.kind == OfferKind::Program);
    Fact::new("programs", "Programs", declared.collect())
        .only_if_declared()
        .with_undeclared(used.map(|offer| undeclared(offer, links)).collect())
}

fn undeclared(offer: &Offer, links: &Links) -> Item {
    let remark = match offer.group {
        Group::Needed => "",
        Group::Optional => "optional",
        Group::Example => "in an example",
    };
    let name = offer.add.as_ref().or(offer.import.as_ref());
    Item::new(name.map_or("", String::as_str), remark).link(links.line(offer.place()))
}

fn variables(inventory: &Inventory, links: &Links) -> Fact {
    let declared = &inventory.head.requires.env;
    let used = inventory
        .variables
        .iter()
        .filter(|(name, _)| !declared.contains(name));
    let used = used.map(|(name, place)| Item::new(name, "").link(links.line(place)));
    Fact::new("variables", "Variables", names(declared, "").collect())
        .only_if_declared()
        .with_undeclared(used.collect())
}
