//! For each word, the skills that have it, and how much it says of each.
//!
//! An index is text. Its first line has the skills' names, with `!` before a withdrawn one. Each
//! later line has a word, and `skill:weight` for each skill that has it.

use std::collections::BTreeSet;
use std::fmt::Write;

use foldhash::{HashMap, HashMapExt};
use memchr::memmem;

use super::Row;
use super::term::{Closeness, Term};
use super::words::split;

/// Ends an index, so that one that was cut short is noticed.
const END_MARK: char = '.';

/// A word of a name has this, and a share of the same again.
const IN_NAME: u32 = 20;
const IN_TAG: u32 = 20;
const IN_DESCRIPTION: u32 = 10;
/// A description starts with what the skill is for.
const EARLY: u32 = 3;
const EARLY_WORDS: usize = 12;
/// For each repeat in a description, up to the most.
const REPEATED: u32 = 2;
const MOST_REPEATS: u32 = 3;

/// What is known of one of a skill's words.
#[derive(Default)]
struct Word {
    /// How much it says of the skill.
    weight: u32,
    times_in_description: u32,
}

fn words_of(row: &Row) -> HashMap<String, Word> {
    let description = split(&row.description);
    let mut words: HashMap<String, Word> = HashMap::with_capacity(description.single.len() + 8);
    let name = split(row.name.as_str());
    let in_name = IN_NAME + IN_NAME / name.single.len().max(1) as u32;
    for word in name.single.into_iter().chain(name.joined) {
        words.entry(word).or_default().weight = in_name;
    }

    let tags = split(&row.tags.join(" "));
    let tags: BTreeSet<String> = tags.single.into_iter().chain(tags.joined).collect();
    for word in tags {
        words.entry(word).or_default().weight += IN_TAG;
    }

    let early = description.single.len().min(EARLY_WORDS);
    let in_description = description.single.into_iter().chain(description.joined);
    for (position, word) in in_description.enumerate() {
        let word = words.entry(word).or_default();
        word.weight += match word.times_in_description {
            0 if position < early => IN_DESCRIPTION + EARLY,
            0 => IN_DESCRIPTION,
            1..=MOST_REPEATS => REPEATED,
            _ => 0,
        };
        word.times_in_description += 1;
    }
    words
}

pub(super) fn build(rows: &[Row]) -> String {
    let mut index = String::new();
    let mut skills_by_word: HashMap<String, String> = HashMap::new();
    for (line, row) in rows.iter().enumerate() {
        let mark = if row.withdrawn.is_some() { "!" } else { "" };
        index += &format!("{mark}{} ", row.name.folded());
        for (word, Word { weight, .. }) in words_of(row) {
            // Writing to a string cannot fail.
            write!(skills_by_word.entry(word).or_default(), " {line}:{weight}").ok();
        }
    }
    index.push('\n');
    for (word, skills) in skills_by_word {
        index.extend([&word, &skills, "\n"]);
    }
    index.push(END_MARK);
    index
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Skill<'a> {
    pub name: &'a str,
    pub is_withdrawn: bool,
}

/// A word of a skill that is close to a term.
pub(super) struct Match {
    /// The skill's position in its index.
    pub line: usize,
    pub closeness: Closeness,
    pub weight: u32,
}

/// What one index has for a query.
pub(super) struct Matches {
    names: String,
    /// There is one list for each term. It has typos unless this index rules them out.
    pub of_terms: Vec<Vec<Match>>,
}

impl Matches {
    /// `None` if the index is damaged.
    pub(super) fn look_up(index: &str, terms: &[Term]) -> Option<Self> {
        let (names, words) = index.strip_suffix(END_MARK)?.split_once('\n')?;
        let skills = memchr::memchr_iter(b' ', names.as_bytes()).count();
        let mut of_terms = Vec::new();
        for term in terms {
            let matches = matches_of(term, words)?;
            if matches.iter().any(|found| found.line >= skills) {
                return None;
            }
            of_terms.push(matches);
        }
        Some(Self {
            names: names.to_owned(),
            of_terms,
        })
    }

    /// All skills of the index, in their order.
    pub(super) fn skills(&self) -> impl Iterator<Item = Skill<'_>> {
        self.names.split_terminator(' ').map(|name| Skill {
            name: name.trim_start_matches('!'),
            is_withdrawn: name.starts_with('!'),
        })
    }
}

fn matches_of(term: &Term, words: &str) -> Option<Vec<Match>> {
    let mut matches = Vec::new();
    for line in lines_with(term.stem(), words) {
        let (word, skills) = line.split_once(' ')?;
        if let Some(closeness) = term.closeness(word) {
            add(&mut matches, skills, closeness)?;
        }
    }
    if term.may_be_typo() && !matches.iter().any(|it| it.closeness.rules_out_typos()) {
        for line in words.lines() {
            let (word, skills) = line.split_once(' ')?;
            if let Some(closeness) = term.as_typo_of(word) {
                add(&mut matches, skills, closeness)?;
            }
        }
    }
    Some(matches)
}

fn lines_with<'a>(needle: &str, text: &'a str) -> Vec<&'a str> {
    let finder = memmem::Finder::new(needle);
    let mut lines = Vec::new();
    let mut rest = text;
    while let Some(at) = finder.find(rest.as_bytes()) {
        let start = rest[..at].rfind('\n').map_or(0, |end| end + 1);
        let (line, after) = rest[start..].split_once('\n').unwrap_or_default();
        lines.push(line);
        rest = after;
    }
    lines
}

fn add(matches: &mut Vec<Match>, skills: &str, closeness: Closeness) -> Option<()> {
    for skill in skills.split(' ') {
        let (line, weight) = skill.split_once(':')?;
        matches.push(Match {
            line: line.parse().ok()?,
            closeness,
            weight: weight.parse::<u8>().ok()?.into(),
        });
    }
    Some(())
}
