//! Agent Smith's actions, which become tools only if they start with exactly the right bytes.

use super::Findings;

/// An action with no docblock at all may be meant to be no tool, so it counts only if `chosen`.
pub(super) fn check(file: &mut Findings, name: &str, text: &str, chosen: bool) {
    let Some((stem, kind)) = name
        .rsplit('/')
        .next()
        .and_then(|name| name.rsplit_once('.'))
    else {
        return;
    };
    let (open, close) = match kind {
        "js" => ("/*\n# tool", "*/"),
        "py" => ("\"\"\"\n# tool", "\"\"\""),
        "yml" => ("", ""),
        _ => return,
    };
    if stem.contains('.') {
        file.warn(
            1,
            "a dot in an action's name crashes agent-smith's `lm update`",
            "rename the file",
        );
    }
    let unregistered = "agent-smith would not register this action as a tool";
    if kind == "yml" {
        if chosen && !text.lines().any(|line| line.starts_with("tool:")) {
            file.warn(
                1,
                format!("{unregistered}: it has no `tool:` key"),
                "add one",
            );
        }
        return;
    }
    let why = match text.strip_prefix(open).map(|rest| rest.split_once(close)) {
        Some(Some((yaml, _))) if yaml.matches(['[', '{']).count() > 2000 => {
            "its docblock is nested too deeply"
        }
        Some(Some((yaml, _))) if serde_yaml::from_str::<serde_yaml::Mapping>(yaml).is_ok() => {
            return;
        }
        Some(_) => "its docblock is not closed, or is not valid YAML",
        None if !chosen && !text.contains("# tool") => return,
        None if text.starts_with('\u{feff}') => "it starts with a byte order mark",
        None if text.starts_with("#!") => "it starts with a shebang",
        None if text.contains("\r\n") => "it has CRLF line ends",
        None => "it does not start with the docblock",
    };
    file.warn(
        1,
        format!("{unregistered}: {why}"),
        format!("start the file with exactly {open:?}, and YAML up to `{close}`"),
    );
}
