//! The one place that reads what pip, uv and npm print.
//!
//! That text also holds packages' names and whatever their scripts say, so each pattern matches
//! from the start of a line.

/// The `git` that npm is given when it may not run a repository's scripts. There is no such program.
pub(super) const NO_GIT: &str = "git-needs-allow-scripts";

/// What pip is made to exit with when it starts a build that is not allowed.
pub(super) const NO_BUILDS: &str = "building from source is not allowed";

/// How many lines of a tool's output an error repeats.
const SHOWN_LINES: usize = 8;

#[derive(Debug)]
pub(super) struct ToolFailure {
    pub tool: String,
    pub output: String,
}

impl ToolFailure {
    pub(super) fn last_lines(&self) -> Vec<&str> {
        let mut lines: Vec<&str> = self.output.lines().collect();
        lines.retain(|line| !line.trim().is_empty());
        lines.split_off(lines.len().saturating_sub(SHOWN_LINES))
    }

    /// Whether pip or uv might succeed if it could build from source.
    pub(super) fn may_need_build(&self) -> bool {
        let starts = [
            // pip cannot tell a package that has no wheel from one that does not exist.
            "ERROR: No matching distribution found for ",
            // uv
            "hint: Wheels are required for ",
            &format!("SystemExit: {NO_BUILDS}"),
        ];
        let mut lines = self.output.lines().map(str::trim_start);
        lines.any(|line| starts.iter().any(|start| line.starts_with(start)))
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
