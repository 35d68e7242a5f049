//! The one place that reads what pip, uv and npm print.
//!
//! That text also holds packages' names and whatever their scripts say, so each pattern matches
//! from the start of a line.

use serde::{Deserialize, Serialize};

use crate::skill::imports::Ecosystem;

/// The `git` that npm is given when it may not run a repository's scripts. There is no such program.
pub(super) const NO_GIT: &str = "git-needs-allow-scripts";

/// What pip is made to exit with when it starts a build that is not allowed.
pub(super) const NO_BUILDS: &str = "building from source is not allowed";

/// How many lines of a tool's output an error repeats.
const SHOWN_LINES: usize = 8;

#[derive(Debug, Clone)]
pub(super) struct ToolFailure {
    pub tool: String,
    pub output: String,
}

/// Requirements that can never be met, in the installer's words.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Conflict {
    pub ecosystem: Ecosystem,
    pub lines: Vec<String>,
}

impl ToolFailure {
    pub(super) fn last_lines(&self) -> Vec<&str> {
        let mut lines: Vec<&str> = self.output.lines().collect();
        lines.retain(|line| !line.trim().is_empty());
        lines.split_off(lines.len().saturating_sub(SHOWN_LINES))
    }

    fn lines(&self) -> impl Iterator<Item = &str> {
        // uv may draw a tree beside its reasons.
        let is_margin = |c: char| c.is_whitespace() || "×╰├│─▶".contains(c);
        let lines = self.output.lines();
        lines.map(move |line| line.trim_start_matches(is_margin))
    }

    /// What follows one of `starts` on the first line that has one.
    fn after(&self, starts: &[&str]) -> Option<&str> {
        let rest = |line| starts.iter().find_map(|it| str::strip_prefix(line, it));
        self.lines().find_map(rest)
    }

    /// The package that pip or uv might find if it could build from source, and for pip its
    /// versions too. pip cannot tell a package that has no wheel from one that does not exist.
    pub(super) fn requirement_without_wheel(&self) -> Option<&str> {
        let rest = self.after(&[
            "ERROR: No matching distribution found for ",
            "hint: Wheels are required for `",
            "hint: Wheels are available for `",
            "error: Distribution `",
        ])?;
        rest.split('`').next()
    }

    /// Whether pip was stopped from building what a wheel names by its address.
    pub(super) fn started_build(&self) -> bool {
        self.after(&[&format!("SystemExit: {NO_BUILDS}")]).is_some()
    }

    /// Whether a file was not the one that a lock names.
    pub(super) fn met_wrong_hash(&self) -> bool {
        let starts = [
            "Hash mismatch for ",
            "cause: Hash mismatch for ",
            "ERROR: THESE PACKAGES DO NOT MATCH THE HASHES",
            "npm error code EINTEGRITY",
        ];
        self.after(&starts).is_some()
    }

    /// Whether uv met a certificate that none of the authorities built into it has signed.
    pub(super) fn met_unknown_certificate(&self) -> bool {
        let mut lines = self.lines();
        lines.any(|line| line.ends_with("invalid peer certificate: UnknownIssuer"))
    }

    /// The tool's reason, if it reached the index and found that the requirements cannot be met.
    pub(super) fn conflict(&self) -> Option<Conflict> {
        let signs_of_no_index = [
            "WARNING: Retrying (",
            "Could not fetch URL ",
            "hint: An index URL ",
            "hint: Packages were unavailable because",
        ];
        if self.after(&signs_of_no_index).is_some() {
            return None;
        }
        let starts = [
            (Ecosystem::Python, "No solution found when resolving"),
            (Ecosystem::Python, "error: No solution found when resolving"),
            (Ecosystem::Python, "The conflict is caused by:"),
            (Ecosystem::Python, "ERROR: No matching distribution found"),
            (Ecosystem::Node, "npm error ERESOLVE "),
            (Ecosystem::Node, "npm error notarget "),
            (Ecosystem::Node, "npm error 404 "),
        ];
        let mut starts = starts.into_iter();
        let (ecosystem, start) = starts.find(|(_, start)| self.after(&[start]).is_some())?;
        let lines = self.lines().skip_while(|line| !line.starts_with(start));
        let lines = lines.take_while(|line| !line.is_empty()).take(SHOWN_LINES);
        let lines = lines.map(str::to_owned).collect();
        Some(Conflict { ecosystem, lines })
    }

    /// Whether npm failed to start [`NO_GIT`]. Older versions have the prefix `npm ERR!`.
    pub(super) fn needed_git(&self) -> bool {
        let wanted = format!("syscall spawn {NO_GIT}");
        self.output.lines().any(|line| {
            let message = line
                .strip_prefix("npm error ")
                .or(line.strip_prefix("npm ERR! "));
            message == Some(wanted.as_str())
        })
    }
}
