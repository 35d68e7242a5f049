//! A policy, and what is read of a skill for one or for a release: its licence, its changelog and the
//! packages that a mirror added.

use skillpkg_index_format::Version;

use super::{Scratch, Target, texts};
use crate::project::policy::{Policy, SkillPattern};
use crate::skill::changelog;
use crate::skill::license::{self, LicenseFiles};
use crate::skill::packages::carried;

pub(super) const TARGET: Target = Target {
    name: "governance",
    seeds,
    run,
};

fn seeds() -> Vec<Vec<u8>> {
    texts(&[
        "[policy]\nsources = ['git@h.example:a/', './b', 'builtin']\nminimum-age = '3d'\n",
        "[policy]\nlicenses = ['MIT OR GPL-2.0+', 'LicenseRef-A']\ndeny = ['a*@<1']\n",
        "*-a*b@>=1.2 <2",
        "(MIT OR GPL-3.0) AND Apache-2.0 WITH LLVM-exception",
        "# Changes\n## [1.2.0](a) - 2026-01-02\n### Added\n- a\n\nv1.1\n----\n",
        "python = ['a[x]>=1']\nnode = ['@b/c@2']\nbins = ['d']\n",
    ])
}

fn run(input: &[u8]) -> bool {
    let text = &*String::from_utf8_lossy(input);
    let (scratch, version) = (Scratch::new(), Version::new(1, 2, 0));
    let file = scratch.write("policy.toml", input);
    let pattern = text.parse::<SkillPattern>();
    if let Ok(pattern) = &pattern {
        pattern.matches(text, &version);
    }
    let accepted = [
        Policy::load_all(&super::machine(scratch.path(), &[]), &[file]).is_ok(),
        pattern.is_ok(),
        license_expression(text),
        changelog::section(text, &version).is_some(),
        added_packages(text),
    ];
    accepted.contains(&true)
}

/// What goes into the index must mean the same to a policy.
fn license_expression(text: &str) -> bool {
    license::identify(
        None,
        &LicenseFiles::from([("LICENSE".to_owned(), text.into())]),
    );
    let Some(expression) = license::identify(Some(text), &LicenseFiles::new()) else {
        return false;
    };
    assert_eq!(license::parse(&expression), license::parse(text));
    true
}

fn added_packages(text: &str) -> bool {
    let Ok(added) = carried::parse_added(text) else {
        return false;
    };
    assert_eq!(
        carried::parse_added(&carried::render_added(&added)).unwrap(),
        added
    );
    true
}
