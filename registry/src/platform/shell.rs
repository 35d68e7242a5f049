//! Quoting for the commands that hints tell the user to type.

use super::{SYSTEM, System};

/// `word` as one argument of a command that the user may paste into a shell.
pub fn shell_word(word: &str) -> String {
    quote(word, SYSTEM)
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

#[cfg(test)]
mod tests {
    use super::*;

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
