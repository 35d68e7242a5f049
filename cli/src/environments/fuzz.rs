//! This folder's private parsers, for the fuzz targets.

use std::collections::BTreeMap;
use std::path::Path;

use super::output::ToolFailure;
use super::python::interpreter;
use super::variables::dotenv;
use crate::system::Diagnostics;

pub(crate) fn dotenv(path: &Path) -> BTreeMap<String, String> {
    dotenv::read(path, &mut Diagnostics::default())
}

/// Whether `text` is a range of Python versions.
pub(crate) fn python_range(text: &str) -> bool {
    let is_range = interpreter::is_range(text);
    // uv would take a path for a program to run.
    assert!(!is_range || !text.contains(['/', '\\']));
    assert!(is_range || !interpreter::has(text, &[3, 12, 1]));
    is_range
}

/// Whether anything is recognized in `output`, as that of pip, uv or npm.
pub(crate) fn installer_output(output: &str) -> bool {
    let failure = ToolFailure {
        tool: "pip".to_owned(),
        output: output.to_owned(),
    };
    assert_eq!(failure.last_lines().is_empty(), output.trim().is_empty());
    let conflict = failure.conflict();
    assert!(conflict.as_ref().is_none_or(|it| !it.lines.is_empty()));
    let recognized = [
        conflict.is_some(),
        failure.requirement_without_wheel().is_some(),
        failure.started_build(),
        failure.met_wrong_hash(),
        failure.met_unknown_certificate(),
        failure.needed_git(),
    ];
    recognized.contains(&true)
}
