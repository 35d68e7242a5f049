//! Finding a Python that is in a skill's range, where there is no uv to do that.

use std::process::Stdio;

use skillpkg_registry::Wait;

use crate::environments::errors::SetupError;
use crate::environments::tool::Job;
use crate::system::text::decode;
use crate::system::{Python, platform};

/// The first Python on the PATH that is in `range`.
pub(super) fn find(job: &Job, range: Option<&str>) -> Result<Python, SetupError> {
    let usual = platform::PYTHON_COMMANDS.iter().map(|it| it.to_string());
    for command in usual.chain((8..=20).rev().map(platform::python_command)) {
        if let Some(python) = Python::find(&command, |name| job.context.machine.program(name))
            && range.is_none_or(|range| is_in_range(job, &python, range))
        {
            return Ok(python);
        }
    }
    let range = range.map(str::to_owned);
    Err(SetupError::NoPython { range })
}

fn is_in_range(job: &Job, python: &Python, range: &str) -> bool {
    version_of(job, python).is_some_and(|version| has(range, &version))
}

fn version_of(job: &Job, python: &Python) -> Option<Vec<u32>> {
    let mut command = job.python(python);
    command
        .arg("--version")
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let client = job.context.client;
    let output = client
        .wait_for("python", command.spawn().ok()?, Wait::Answer)
        .ok()?;
    decode(&output.stdout).strip_prefix("Python ").map(numbers)
}

/// 12 for Python 3.12.1.
pub(super) fn minor_version(job: &Job, python: &Python) -> Result<u32, SetupError> {
    match version_of(job, python).as_deref() {
        Some([3, minor, ..]) => Ok(*minor),
        _ => Err(SetupError::NoPython { range: None }),
    }
}

pub(in crate::environments) fn has(range: &str, version: &[u32]) -> bool {
    let mut clauses = range.split(',');
    clauses.all(|clause| allows(clause, version) == Some(true))
}

/// Whether it is a PEP 440 range. uv would take a path too, and run the program there.
pub(in crate::environments) fn is_range(text: &str) -> bool {
    text.split(',').all(|clause| allows(clause, &[3]).is_some())
}

/// `[3, 13, 0]` for "3.13.0rc1".
fn numbers(version: &str) -> Vec<u32> {
    let number = |part: &str| {
        let digits = part.split(|c: char| !c.is_ascii_digit()).next()?;
        digits.parse().ok()
    };
    version.trim().split('.').map_while(number).collect()
}

/// Whether a release of Python meets one clause of a range, or `None` if that is not a clause.
fn allows(clause: &str, version: &[u32]) -> Option<bool> {
    let clause = clause.trim();
    let bound = clause.trim_start_matches(['<', '>', '=', '!', '~']);
    let operator = clause.strip_suffix(bound)?;
    if bound.contains(['/', '\\']) {
        return None;
    }
    let wanted = numbers(bound);
    let (_, series) = wanted.split_last()?;
    let order = padded(version).cmp(&padded(&wanted));
    let is_equal = if bound.ends_with(".*") {
        version.starts_with(&wanted)
    } else {
        order.is_eq()
    };
    match operator {
        "==" | "===" => Some(is_equal),
        "!=" => Some(!is_equal),
        ">=" => Some(order.is_ge()),
        "<=" => Some(order.is_le()),
        ">" => Some(order.is_gt()),
        "<" => Some(order.is_lt()),
        "~=" => Some(order.is_ge() && version.starts_with(series)),
        _ => None,
    }
}

fn padded(numbers: &[u32]) -> [u32; 3] {
    std::array::from_fn(|index| numbers.get(index).copied().unwrap_or(0))
}

#[cfg(test)]
mod tests {
    #[test]
    fn python_ranges_mean_what_pep_440_says() {
        for (clause, expected) in [
            (">=3.9", Some(true)),
            (" < 3.11", Some(false)),
            ("==3.11.*", Some(true)),
            ("==3.11", Some(false)),
            ("!=3.11.*", Some(false)),
            ("~=3.10", Some(true)),
            ("~=3.10.0", Some(false)),
            ("./bin/python", None),
        ] {
            assert_eq!(super::allows(clause, &[3, 11, 7]), expected, "{clause}");
        }
    }
}
