//! What is typed on one line: specs, addresses, ranges, versions, names, paths, ages and packages.

use std::fmt::{Debug, Display};
use std::path::{Component, Path};
use std::str::FromStr;

use skillpkg_index_format::signature::Signer;
use skillpkg_index_format::{Digest, Name, Range, SkillPath, Version};
use skillpkg_registry::Address;

use super::{Target, texts};
use crate::environments;
use crate::project::manifest::Age;
use crate::skill::packages::{NodePackage, Program, PythonPackage, name_in};
use crate::sources::Spec;

pub(super) const TARGET: Target = Target {
    name: "values",
    seeds,
    run,
};

fn seeds() -> Vec<Vec<u8>> {
    texts(&[
        "pdf@>=1.2 <2 || ^3.0.0-rc.1",
        "1.2 - 2.x",
        "v2026.01.28-rc.1+b",
        "o/r/a@b#c",
        "h.example/o/r/tree/m/a",
        "https://u:p@h.example/g/r/-/tree/m/a/SKILL.md",
        "sparse+https://h.example:443/a/.well-known/%2e",
        "ssh://git@[::1]:22/~/r.git",
        "git@h:o/r.git#v1",
        "file:///a.zip",
        "说明/e\u{301} x.txt",
        "console/.github/com10",
        "2w 3d",
        ">=3.9, !=3.11.*, ~=3.10.0",
        "Py_pdf[a, b] >=5.1,!=6.*; python_version < '3.12'",
        "a @ https://x.example/a-1-py3-none-any.whl",
        "@scope/docx@^9",
    ])
}

fn run(input: &[u8]) -> bool {
    let text = &*String::from_utf8_lossy(input);
    let accepted = [
        Spec::parse(text).is_ok(),
        address(text),
        version(text),
        path(text),
        package(text),
        round_trip::<Range>(text).is_some(),
        round_trip::<Name>(text).is_some(),
        round_trip::<Digest>(text).is_some(),
        round_trip::<Age>(text).is_some(),
        round_trip::<Signer>(text).is_some(),
        round_trip::<Program>(text).is_some(),
        environments::fuzz::python_range(text),
    ];
    accepted.contains(&true)
}

/// The value in `text`, if there is one. It must print as something that means the same.
fn round_trip<T: FromStr + Display + Debug + PartialEq>(text: &str) -> Option<T> {
    let value: T = text.parse().ok()?;
    assert_eq!(value.to_string().parse::<T>().ok().as_ref(), Some(&value));
    Some(value)
}

fn address(text: &str) -> bool {
    let base = Path::new("/base");
    let Ok(address) = Address::parse(text, base) else {
        return false;
    };
    let printed = address.to_string();
    assert!(!printed.starts_with('-'));
    assert!(address.stem().len() <= 32);
    // The printed form is what a manifest records, and the user's rules must still hold for it.
    if let Ok(again) = Address::parse(&printed, base) {
        assert!(!again.has_login());
        assert_eq!(again.canonical(), address.canonical());
    }
    true
}

fn version(text: &str) -> bool {
    let strict = round_trip::<Version>(text);
    let Ok(version) = Version::lenient(text) else {
        assert_eq!(strict, None);
        return false;
    };
    assert!(strict.is_none_or(|strict| strict == version));
    let compatible = Range::compatible_with(&version).to_string();
    assert!(round_trip::<Range>(&compatible).unwrap().matches(&version));
    true
}

fn path(text: &str) -> bool {
    let Some(path) = round_trip::<SkillPath>(text) else {
        return false;
    };
    for part in Path::new(path.as_str()).components() {
        assert!(matches!(part, Component::Normal(name) if name != ".git"));
    }
    true
}

fn package(text: &str) -> bool {
    name_in(text);
    let is_node = round_trip::<NodePackage>(text).is_some();
    let is_python = round_trip::<PythonPackage>(text).is_some();
    if is_node || is_python {
        assert!(!text.trim().starts_with('-') && !text.trim().contains(['\n', '\r']));
    }
    is_node || is_python
}
