//! The front page, the lists that it searches, and the files that all pages share.

use askama::Template;
use jiff::Timestamp;
use serde::Serialize;
use skillpkg_registry::search::{CATALOGUE_FILE, Row, WITHDRAWN_FILE};

use super::needs::NeedKind;
use super::overview::ReleaseView;
use super::relations::origin_of;
use super::{Catalogue, addresses, html};
use crate::project::manifest::BUILTIN;
use crate::system::Result;

/// How many skills the front page shows before its script has the list. `view.js` has it too.
const FIRST_CARDS: usize = 60;

/// Each path, with the file that is at that path among the templates.
macro_rules! assets {
    ($($path:literal),* $(,)?) => {
        [$(($path, include_str!(concat!("../../../../templates/catalogue/", $path)))),*]
    };
}

const ASSETS: &[(&str, &str)] = &assets![
    "catalogue.css",
    "catalogue.js",
    "catalogue-scripts/cards.js",
    "catalogue-scripts/commands.js",
    "catalogue-scripts/dom.js",
    "catalogue-scripts/early.js",
    "catalogue-scripts/filters.js",
    "catalogue-scripts/front.js",
    "catalogue-scripts/index.js",
    "catalogue-scripts/keyboard.js",
    "catalogue-scripts/list.js",
    "catalogue-scripts/place.js",
    "catalogue-scripts/rank.js",
    "catalogue-scripts/term.js",
    "catalogue-scripts/view.js",
    "catalogue-scripts/words.js",
];

/// A skill on the front page, and its line in a list.
#[derive(Serialize)]
pub(super) struct Card {
    #[serde(flatten)]
    row: Row,
    published: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<String>,
    needs: Vec<NeedKind>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    bundle: bool,
    /// Whether its latest release cannot be installed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    blocked: bool,
}

impl Card {
    pub(super) fn new(row: Row, shown: &ReleaseView, needs: Vec<NeedKind>) -> Self {
        Self {
            row,
            published: shown.release.published,
            origin: origin_of(shown.release),
            needs,
            bundle: shown.release.bundle,
            blocked: !shown.availability.is_installable(),
        }
    }

    /// These two are as `cards.js` makes them.
    fn warning(&self) -> Option<String> {
        match &self.row.deprecated {
            _ if self.blocked => Some("This version cannot be installed".to_owned()),
            Some(deprecation) => Some(format!("Deprecated: {}", deprecation.reason)),
            None => None,
        }
    }

    fn labels(&self) -> String {
        let mut labels = Vec::new();
        if self.bundle {
            labels.push("Bundle");
        }
        labels.extend(self.needs.iter().map(|need| need.label()));
        labels.extend(self.row.tags.iter().map(String::as_str));
        labels.join(" · ")
    }
}

#[derive(Template)]
#[template(path = "catalogue/index.html")]
struct Front<'a> {
    title: &'a str,
    top: &'a str,
    count: usize,
    /// Those that some skill has, each with how many do.
    needs: Vec<(NeedKind, usize)>,
    cards: &'a [Card],
}

/// For a reader who cannot search.
#[derive(Template)]
#[template(path = "catalogue/all.html")]
struct AllSkills<'a> {
    title: &'a str,
    top: &'a str,
    cards: &'a [Card],
}

/// `cards` are in the order of their names.
pub(super) fn write(catalogue: &Catalogue, cards: Vec<Card>) -> Result<()> {
    let site = &catalogue.export.site;
    let (cards, withdrawn): (Vec<_>, Vec<_>) =
        cards.into_iter().partition(|it| it.row.withdrawn.is_none());
    for (path, cards) in [(WITHDRAWN_FILE, &withdrawn), (CATALOGUE_FILE, &cards)] {
        let mut lines = String::new();
        for card in cards {
            lines += &(serde_json::to_string(card)? + "\n");
        }
        site.write(path, lines.as_bytes())?;
    }
    for (path, text) in ASSETS {
        site.write(path, text.as_bytes())?;
    }
    let all = AllSkills {
        title: catalogue.title,
        top: addresses::FROM_SKILL,
        cards: &cards,
    };
    catalogue.write_page(addresses::ALL_SKILLS, &all)?;
    let having = |need| cards.iter().filter(|it| it.needs.contains(&need)).count();
    let mut needs = Vec::from(NeedKind::ALL.map(|need| (need, having(need))));
    needs.retain(|(_, count)| *count > 0);
    let front = Front {
        title: catalogue.title,
        top: "",
        count: cards.len(),
        needs,
        cards: &cards[..cards.len().min(FIRST_CARDS)],
    };
    catalogue.write_page("index.html", &front)
}

/// A name for `registry add`, made of the title's words. One that started with `-` would be a flag.
fn registry_name(title: &str) -> String {
    let title = title.to_lowercase();
    let words = title.split(|c: char| !c.is_alphanumeric());
    let name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    if name.is_empty() || name == BUILTIN {
        return "registry".to_owned();
    }
    name
}

#[cfg(test)]
mod tests {
    use super::registry_name;

    #[test]
    fn any_title_gives_a_name_that_can_be_typed() {
        for (title, expected) in [
            ("Acme skills", "acme-skills"),
            ("@Acme", "acme"),
            ("🚀 [Data] team!", "data-team"),
            ("", "registry"),
            ("Builtin", "registry"),
        ] {
            assert_eq!(registry_name(title), expected);
        }
    }
}
