//! What a skill's path says about it: which of several copies counts, and whether it is one of the
//! skills that its author offers. These are pure functions.

use std::fmt;

use serde::Serialize;

/// The best comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    /// In the folder of the one agent that is being served. Its number is that folder's preference.
    OwnBuild(usize),
    Marketplace,
    SkillsFolder,
    Elsewhere,
    /// In a dot-folder: `.agents` first, then `.claude`, then the rest.
    OtherBuild(usize),
    Application,
    Translation,
    Sample,
}

/// Within one of these, a folder that has the skill's name counts for more than its rank.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Class {
    Main,
    /// The skill in another form: built for another agent, or with an application around it.
    OtherForm,
    Translation,
    Sample,
}

impl Rank {
    pub(super) fn class(self) -> Class {
        match self {
            Self::OwnBuild(_) | Self::Marketplace | Self::SkillsFolder | Self::Elsewhere => {
                Class::Main
            }
            Self::OtherBuild(_) | Self::Application => Class::OtherForm,
            Self::Translation => Class::Translation,
            Self::Sample => Class::Sample,
        }
    }

    /// Whether it is no variant of another, so that two such skills of one name are two skills.
    pub(super) fn is_original(self) -> bool {
        matches!(
            self,
            Self::Marketplace | Self::SkillsFolder | Self::Elsewhere
        )
    }
}

/// Why a skill is taken only if it is named.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Aside {
    /// The top of a large repository that has other skills.
    Application,
    Sample,
    Translation,
    /// Another copy has its name, and ranks higher.
    Copy,
    /// It is inside another skill, and comes with that.
    Part,
    Internal,
    Empty,
    /// A page or a module that only has an entry file's name.
    Stray,
}

impl Aside {
    /// Whether it has a row of its own among the source's skills.
    pub(super) fn is_listed(self) -> bool {
        matches!(self, Self::Application | Self::Sample | Self::Translation)
    }
}

impl fmt::Display for Aside {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Application => "the whole repository",
            Self::Sample => "a sample",
            Self::Translation => "a translation",
            Self::Copy => "another copy",
            Self::Part => "part of another skill",
            Self::Internal => "internal",
            Self::Empty => "empty",
            Self::Stray => "not written as a skill",
        })
    }
}

const SKILLS: &str = "skills";
const PREFERRED_BUILDS: [&str; 2] = [".agents", ".claude"];
const FIXTURES: [&str; 5] = [
    "fixture",
    "fixtures",
    "__fixtures__",
    "testdata",
    "test-fixtures",
];
const SAMPLES: [&str; 17] = [
    "example",
    "examples",
    "sample",
    "samples",
    "demo",
    "demos",
    "template",
    "templates",
    "test",
    "tests",
    "__tests__",
    "e2e",
    "evals",
    "vendor",
    "third_party",
    "archived",
    "deprecated",
];
const TRANSLATIONS: [&str; 5] = ["i18n", "l10n", "locales", "translation", "translations"];
/// Those that are also words, or short for a department, need a region or a `docs` above them.
const LANGUAGES: [&str; 12] = [
    "zh", "cn", "ja", "jp", "ko", "es", "fr", "de", "pt", "ru", "tr", "vi",
];
const OTHER_LANGUAGES: [&str; 12] = [
    "ar", "cs", "fa", "he", "hi", "id", "it", "nl", "pl", "sv", "th", "uk",
];
/// The folders in which a skill keeps what it uses.
const RESOURCES: [&str; 5] = ["assets", "reference", "references", "resources", "scripts"];

/// A skill's folder, from where the search started.
pub(super) struct Place<'a> {
    /// Its parts. The top has none.
    pub parts: &'a [&'a str],
    /// Whether the search started in a folder of skills.
    pub starts_in_skills: bool,
    pub is_in_marketplace: bool,
}

impl Place<'_> {
    /// The first row that fits counts. `builds` are the folders of the agent that is being served.
    ///
    /// | the folder is | rank | it is set aside |
    /// |---|---|---|
    /// | in one of `builds` | own build | no |
    /// | named by the marketplace | marketplace | no |
    /// | under `fixtures` | sample | yes |
    /// | under `examples`, `tests` and the like, or is `template` | sample | unless that is under `skills`, or a plugin's name |
    /// | under `i18n`, `zh-CN` and the like | translation | unless that is under `skills` |
    /// | under a dot-folder that is not under `skills` | other build | no |
    /// | under `skills` | skills folder | no |
    /// | anywhere else | elsewhere | no |
    pub(super) fn rank(&self, builds: &[String]) -> (Rank, Option<Aside>) {
        let Some((own, above)) = self.parts.split_last() else {
            return (Rank::Elsewhere, None);
        };
        if let Some(preference) = builds.iter().position(|it| *it == above.join("/")) {
            return (Rank::OwnBuild(preference), None);
        }
        if self.is_in_marketplace {
            return (Rank::Marketplace, None);
        }
        let before_skills = if self.starts_in_skills {
            0
        } else {
            let skills = above.iter().position(|part| *part == SKILLS);
            skills.unwrap_or(self.parts.len())
        };
        let is_among = |words: &[&str], part: &str| words.contains(&part.to_lowercase().as_str());
        let is_template =
            before_skills == self.parts.len() && is_among(&["template", "_template"], own);
        if is_template || above.iter().any(|part| is_among(&FIXTURES, part)) {
            return (Rank::Sample, Some(Aside::Sample));
        }
        let is_plugin = |at: usize| at > 0 && above[at - 1] == "plugins";
        let sample = (0..above.len()).find(|at| is_among(&SAMPLES, above[*at]) && !is_plugin(*at));
        let translation = (0..above.len()).find(|at| is_translation(&above[..=*at]));
        for (found, rank, aside) in [
            (sample, Rank::Sample, Aside::Sample),
            (translation, Rank::Translation, Aside::Translation),
        ] {
            match found {
                Some(at) if at < before_skills => return (rank, Some(aside)),
                Some(_) => return (rank, None),
                None => {}
            }
        }
        let mut outer = above.iter().take(before_skills);
        if let Some(dotted) = outer.find(|part| part.starts_with('.')) {
            let preference = PREFERRED_BUILDS.iter().position(|it| it == dotted);
            return (Rank::OtherBuild(preference.unwrap_or(usize::MAX)), None);
        }
        if before_skills < self.parts.len() {
            return (Rank::SkillsFolder, None);
        }
        (Rank::Elsewhere, None)
    }
}

/// Whether the last of `parts` names a language, or a folder of languages.
fn is_translation(parts: &[&str]) -> bool {
    let Some((last, above)) = parts.split_last() else {
        return false;
    };
    let lower = last.to_lowercase();
    let name = lower
        .trim_start_matches("skills-")
        .trim_start_matches("skills_");
    let (language, region) = name.split_once(['-', '_']).unwrap_or((name, ""));
    let has_region = region.len() == 2 || ["hans", "hant"].contains(&region);
    if !region.is_empty() && !has_region {
        return false;
    }
    TRANSLATIONS.contains(&name)
        || LANGUAGES.contains(&language)
        || (OTHER_LANGUAGES.contains(&language) && (has_region || above.last() == Some(&"docs")))
}

/// Whether a skill is only a part of the one that it is inside. `between` are the folders from that
/// one down to its own, without either.
pub(super) fn is_part(between: &[&str], outer_is_repository: bool) -> bool {
    if between.iter().any(|part| RESOURCES.contains(part)) {
        return true;
    }
    !outer_is_repository && between.last() != Some(&SKILLS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_gives_its_rank_and_whether_it_is_set_aside() {
        use {Aside as A, Rank as R};
        for (path, rank, aside) in [
            (".cursor/skills/a", R::OwnBuild(0), None),
            ("skills/a", R::SkillsFolder, None),
            ("skills/.curated/a", R::SkillsFolder, None),
            ("skills/template", R::SkillsFolder, None),
            ("it/skills/a", R::SkillsFolder, None),
            ("de-slop/skills/a", R::SkillsFolder, None),
            ("plugins/test/skills/a", R::SkillsFolder, None),
            ("a", R::Elsewhere, None),
            ("docs/a", R::Elsewhere, None),
            ("test", R::Elsewhere, None),
            (".agents/skills/a", R::OtherBuild(0), None),
            ("cli/assets/.claude/skills/a", R::OtherBuild(1), None),
            ("docs/zh-CN/skills/a", R::Translation, Some(A::Translation)),
            ("docs/it/skills/a", R::Translation, Some(A::Translation)),
            ("skills-ja/a", R::Translation, Some(A::Translation)),
            ("skills/ja/a", R::Translation, None),
            ("examples/a", R::Sample, Some(A::Sample)),
            ("template", R::Sample, Some(A::Sample)),
            ("skills/templates/a", R::Sample, None),
            ("skills/fixtures/a", R::Sample, Some(A::Sample)),
            ("tests/x/.cursor/skills/a", R::Sample, Some(A::Sample)),
        ] {
            let place = Place {
                parts: &Vec::from_iter(path.split('/')),
                starts_in_skills: false,
                is_in_marketplace: false,
            };
            let builds = [".cursor/skills".to_owned()];
            assert_eq!(place.rank(&builds), (rank, aside), "{path}");
        }
    }

    #[test]
    fn the_marketplace_outranks_what_a_path_says_but_not_an_own_build() {
        let rank = |builds: &[String]| {
            let place = Place {
                parts: &["examples", "a"],
                starts_in_skills: false,
                is_in_marketplace: true,
            };
            place.rank(builds)
        };
        assert_eq!(rank(&[]), (Rank::Marketplace, None));
        assert_eq!(rank(&["examples".to_owned()]), (Rank::OwnBuild(0), None));
    }

    #[test]
    fn a_skill_inside_another_is_a_part_unless_it_is_where_skills_are_kept() {
        assert!(is_part(&[], false));
        assert!(is_part(&["references"], true));
        assert!(!is_part(&[], true));
        assert!(!is_part(&["skills"], false));
    }
}
