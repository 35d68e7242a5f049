//! `--help`. Every command accepts every global flag, so that a script can always pass the same
//! ones. But its help lists only those that it heeds.

use std::fmt::Write;

use clap::error::ErrorKind;
use clap::{Command, CommandFactory};

use crate::width::pad;

const GROUPS: [(&str, &[&str]); 7] = [
    (
        "Install and update",
        &["install", "remove", "update", "outdated", "import", "hook"],
    ),
    (
        "Find and read",
        &[
            "search", "info", "list", "which", "why", "read", "grep", "diff",
        ],
    ),
    ("Make scripts run", &["setup", "run", "exec"]),
    (
        "Change or switch off",
        &["patch", "enable", "disable", "link", "unlink"],
    ),
    ("Find problems", &["doctor", "verify", "audit"]),
    (
        "Write and publish",
        &[
            "new",
            "check",
            "pack",
            "publish",
            "yank",
            "revoke",
            "deprecate",
            "registry",
        ],
    ),
    ("Other", &["agents", "cache", "completions"]),
];

const EXAMPLES: &str = "Examples:
  skillpkg install weekly-report          Add a skill to this project
  skillpkg install --locked               Restore exactly what the lockfile pins
  skillpkg list --agent claude-code       See what an agent will load
  skillpkg publish skills/ --bump patch   Release the skills that changed

`skillpkg help COMMAND` shows a command's options and examples.";

/// The global flags that `command`, such as `registry add`, does not heed, by their ids.
fn ignored_flags(command: &str) -> &'static [&'static str] {
    match command {
        "install" | "setup" => &[],
        "remove" | "update" | "patch" | "import" | "enable" | "disable" | "link" | "unlink"
        | "diff" | "read" | "verify" | "doctor" | "hook run" => &["yes"],
        "publish" => &["roots"],
        "outdated" | "audit" => &["roots", "yes"],
        "revoke" => &["roots", "policies"],
        "list" | "which" | "grep" => &["offline", "yes"],
        "run" => &["offline", "json", "yes"],
        "search"
        | "info"
        | "check"
        | "yank"
        | "deprecate"
        | "registry refresh"
        | "registry check"
        | "registry export"
        | "registry marketplace"
        | "registry move-archives" => &["roots", "policies", "yes"],
        "pack" | "registry init" => &["global", "roots", "policies", "yes"],
        "why" | "hook" | "hook install" | "hook remove" | "cache prune" | "registry"
        | "registry add" | "registry remove" | "registry list" => {
            &["roots", "policies", "offline", "yes"]
        }
        "new" => &["global", "roots", "policies", "offline", "verbose", "yes"],
        "cache" | "cache clean" => &[
            "global",
            "directory",
            "roots",
            "policies",
            "offline",
            "verbose",
            "yes",
        ],
        "exec" => &[
            "global", "roots", "policies", "offline", "json", "quiet", "verbose", "yes",
        ],
        "agents" | "completions" => &[
            "global",
            "directory",
            "roots",
            "policies",
            "offline",
            "quiet",
            "verbose",
            "yes",
        ],
        _ => &[],
    }
}

/// If `error` is a request for help, the same from [`command`], which takes longer to build than a
/// usual run can afford.
pub(crate) fn improve(error: clap::Error) -> clap::Error {
    match error.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            command().try_get_matches().err().unwrap_or(error)
        }
        _ => error,
    }
}

/// The program's arguments, as the help, the man page and the completions show them.
pub(crate) fn command() -> Command {
    let mut program = crate::Arguments::command();
    program.build();
    let template = format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{}{{options}}{{after-help}}",
        list_of_commands(&program)
    );
    let program = program.help_template(template).after_help(EXAMPLES);
    program.mut_subcommands(|command| tidy(command, ""))
}

/// It ends with the heading of the options.
fn list_of_commands(program: &Command) -> String {
    let styles = program.get_styles();
    let (heading, literal) = (styles.get_header(), styles.get_literal());
    let mut list = String::new();
    for (purpose, names) in GROUPS {
        // Writing to a string cannot fail.
        writeln!(list, "{heading}{purpose}:{heading:#}").ok();
        for command in names.iter().filter_map(|it| program.find_subcommand(it)) {
            let name = pad(command.get_name(), 13);
            let about = command.get_about().cloned().unwrap_or_default();
            writeln!(list, "  {literal}{name}{literal:#}{about}").ok();
        }
        list.push('\n');
    }
    list + &format!("{heading}Global options:{heading:#}\n")
}

/// Hides the flags that `command` ignores, and names its aliases.
fn tidy(mut command: Command, parent: &str) -> Command {
    let path = format!("{parent} {}", command.get_name());
    let path = path.trim_start();
    let aliases = Vec::from_iter(command.get_visible_aliases()).join(", ");
    if !aliases.is_empty() {
        let examples = command.get_after_help().cloned().unwrap_or_default();
        let text = format!("Aliases: {aliases}\n\n{examples}");
        command = command.after_help(text.trim_end().to_owned());
    }
    let ignored = ignored_flags(path);
    let command = command.mut_args(|argument| {
        if argument.is_global_set() && ignored.contains(&argument.get_id().as_str()) {
            return argument.hide(true);
        }
        argument
    });
    command.mut_subcommands(|child| tidy(child, path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_is_in_one_group() {
        let mut grouped = GROUPS.map(|(_, names)| names).concat();
        grouped.push("help");
        grouped.sort_unstable();
        let program = command();
        let mut all = Vec::from_iter(program.get_subcommands().map(Command::get_name));
        all.sort_unstable();
        assert_eq!(grouped, all);
    }

    #[test]
    fn each_command_says_which_flags_it_ignores() {
        fn check(command: &Command, path: &str) {
            let hidden = command
                .get_arguments()
                .filter(|it| it.is_global_set() && it.is_hide_set());
            assert_eq!(hidden.count(), ignored_flags(path).len(), "{path}");
            let heeds_all = ["", "install", "setup"].contains(&path);
            assert_eq!(ignored_flags(path).is_empty(), heeds_all, "{path}");
            for child in command
                .get_subcommands()
                .filter(|it| it.get_name() != "help")
            {
                check(child, format!("{path} {}", child.get_name()).trim_start());
            }
        }
        check(&command(), "");
    }
}
