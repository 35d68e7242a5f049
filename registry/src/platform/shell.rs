//! Quoting, in the commands that the user types or that hints tell them to.

use super::{SYSTEM, System};

/// `word` as one argument of a command that the user may paste into a shell.
pub fn shell_word(word: &str) -> String {
    quote(word, SYSTEM)
}

/// `word` as one argument in a script for `sh`, which git brings along on Windows.
pub fn sh_word(word: &str) -> String {
    quote(word, System::Linux)
}

/// An absolute `folder` as one word for `sh` that can go into its PATH, where a drive cannot.
pub fn sh_search_folder(folder: &str) -> String {
    match SYSTEM {
        System::Windows => format!("\"$(cygpath -u {})\"", sh_word(folder)),
        System::Linux | System::MacOs => sh_word(folder),
    }
}

/// `program` as the start of a command for the system's own shell. PowerShell runs a word in quotes
/// only after `&`.
pub fn program_word(program: &str) -> String {
    match shell_word(program) {
        word if SYSTEM == System::Windows && word != program => format!("& {word}"),
        word => word,
    }
}

/// On Windows, cmd, PowerShell and Git Bash all take double quotes. A word that one of them would
/// expand even there is quoted for PowerShell.
fn quote(word: &str, system: System) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "./-_:".contains(c);
    if word.chars().all(is_plain) {
        return word.to_owned();
    }
    if system != System::Windows {
        return format!("'{}'", word.replace('\'', r"'\''"));
    }
    // PowerShell takes curly quotes for straight ones.
    if !word.contains(['"', '“', '”', '„', '$', '`', '%', '!']) && !word.ends_with('\\') {
        return format!("\"{word}\"");
    }
    let mut quoted = String::from('\'');
    for character in word.chars() {
        if "'‘’‚‛".contains(character) {
            quoted.push(character);
        }
        quoted.push(character);
    }
    quoted + "'"
}

/// Whether an argument looks like a path that was typed as `".\a b\"`, which is how PowerShell
/// completes a folder. Windows takes the `\"` for a quote inside the argument, and reads on.
pub fn has_lost_its_closing_quote(argument: &str) -> bool {
    SYSTEM == System::Windows && has_quote_after_path(argument)
}

fn has_quote_after_path(argument: &str) -> bool {
    argument.split_once('"').is_some_and(|(path, rest)| {
        path.contains('\\') && !rest.contains('"') && (rest.is_empty() || rest.starts_with(' '))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lone_quote_after_a_path_was_meant_to_close_it() {
        for argument in [r#".\a b""#, r#"C:\a b" list"#] {
            assert!(has_quote_after_path(argument), "{argument}");
        }
        for argument in [r".\a b\", r#"a 5" disk"#, r#"a\b says " hi ""#] {
            assert!(!has_quote_after_path(argument), "{argument}");
        }
    }

    #[test]
    fn a_word_is_quoted_for_the_shells_of_its_system() {
        for (word, unix, windows) in [
            ("./技能/a-b", "./技能/a-b", "./技能/a-b"),
            ("my skills", "'my skills'", r#""my skills""#),
            (r"C:\a&b", r"'C:\a&b'", r#""C:\a&b""#),
            ("it's", r"'it'\''s'", r#""it's""#),
            ("$(it's)", r"'$(it'\''s)'", "'$(it''s)'"),
            (r"C:\", r"'C:\'", r"'C:\'"),
        ] {
            assert_eq!(quote(word, System::Linux), unix);
            assert_eq!(quote(word, System::Windows), windows);
        }
    }
}
