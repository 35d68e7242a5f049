//! Which skills a query finds, and in what order.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::index::{Match, Matches, Skill};
use super::term::{Closeness, Term};
use super::words::{is_filler, makes_a_sentence, split};

/// A skill that lacks a term is left out if the best score is more than this many times its own.
const WEAKEST: u64 = 6;

pub(super) struct Query {
    pub terms: Vec<Term>,
    /// The name that it spells.
    name: String,
    is_blank: bool,
    is_sentence: bool,
}

impl Query {
    pub(super) fn new(text: &str) -> Self {
        let words = split(text).single;
        let mut seen = BTreeSet::new();
        let mut kept: Vec<&String> = words.iter().filter(|word| seen.insert(*word)).collect();
        let is_sentence = words.iter().any(|word| makes_a_sentence(word));
        if !words.iter().all(|word| is_filler(word)) {
            kept.retain(|word| !is_filler(word));
        }
        Self {
            terms: kept.into_iter().map(|word| Term::new(word)).collect(),
            name: words.join("-"),
            is_blank: text.trim().is_empty(),
            is_sentence,
        }
    }
}

pub(super) struct Ranked<'a> {
    pub skill: Skill<'a>,
    /// Which of the indexes has it, and where.
    pub part: usize,
    pub line: usize,
    score: Score,
}

#[derive(Clone, Copy, Default)]
struct Score {
    points: u64,
    /// How many of the terms it has.
    terms: usize,
    /// How many of those are whole words. The last term may still be half typed, so for it the
    /// start of a word counts too.
    whole_words: usize,
}

/// The skills that match, the best first. A blank query lists all that can be installed, by name.
pub(super) fn rank<'a>(query: &Query, parts: &'a [Matches]) -> Vec<Ranked<'a>> {
    let mut ranked = Vec::new();
    let mut starts = Vec::new();
    for (part, matches) in parts.iter().enumerate() {
        starts.push(ranked.len());
        ranked.extend(matches.skills().enumerate().map(|(line, skill)| Ranked {
            skill,
            part,
            line,
            score: Score::default(),
        }));
    }
    for term in 0..query.terms.len() {
        let of_parts = parts.iter().map(|part| &part.of_terms[term]).zip(&starts);
        let matches = of_parts.flat_map(|(matches, start)| {
            matches.iter().map(move |found| (start + found.line, found))
        });
        add_term(&mut ranked, matches, term + 1 == query.terms.len());
    }
    if query.is_blank {
        ranked.retain(|hit| !hit.skill.is_withdrawn);
    } else {
        keep_matching(query, &mut ranked);
    }
    // Several of the query's words say more than one of them does, even in a name.
    for hit in &mut ranked {
        hit.score.points *= hit.score.whole_words.max(1) as u64;
    }
    ranked.sort_unstable_by_key(|hit| {
        let is_named = hit.skill.name == query.name;
        (Reverse((is_named, hit.score.points)), hit.skill.name)
    });
    ranked
}

/// Gives each skill the points of its best match for one term, times the term's rarity. `matches`
/// come with the position of their skill.
fn add_term<'a>(
    skills: &mut [Ranked],
    matches: impl Iterator<Item = (usize, &'a Match)> + Clone,
    is_last: bool,
) {
    let is_known = matches
        .clone()
        .any(|(_, it)| it.closeness.rules_out_typos());
    let mut best: Vec<Option<&Match>> = vec![None; skills.len()];
    for (skill, found) in matches {
        let is_better = best[skill].is_none_or(|other| worth(found) > worth(other));
        if is_better && !(is_known && found.closeness.is_typo()) {
            best[skill] = Some(found);
        }
    }
    let rarity = rarity(&best);
    for (skill, found) in skills.iter_mut().zip(best) {
        if let Some(found) = found {
            skill.score.points += worth(found).0 * rarity;
            skill.score.terms += 1;
            if found.closeness.is_whole_word() || (is_last && found.closeness == Closeness::Start) {
                skill.score.whole_words += 1;
            }
        }
    }
}

/// It grows with the logarithm of how few skills have a term. Parts of words count only if no skill
/// has it whole.
fn rarity(best_of_skills: &[Option<&Match>]) -> u64 {
    let found = || best_of_skills.iter().flatten();
    let having = match found().filter(|it| it.closeness.is_whole_word()).count() {
        0 => found().count().max(1),
        whole => whole,
    };
    (10.0 * (1.0 + best_of_skills.len() as f64 / having as f64).log2()).round() as u64
}

/// Its points, and its closeness to settle a tie.
fn worth(found: &Match) -> (u64, Closeness) {
    let points = found.closeness as u64 * u64::from(found.weight);
    (points, found.closeness)
}

/// Each keyword narrows a search, for as long as some skill has them all. Past that, and in a
/// sentence, a skill may lack some.
fn keep_matching(query: &Query, ranked: &mut Vec<Ranked>) {
    let count = query.terms.len();
    ranked.retain(|hit| hit.score.terms > 0);
    let needs_all = !query.is_sentence && ranked.iter().any(|hit| hit.score.whole_words == count);
    let best = ranked.iter().map(|hit| hit.score.points).max().unwrap_or(0);
    ranked.retain(|hit| {
        hit.score.terms == count || (!needs_all && hit.score.points * WEAKEST >= best)
    });
}
