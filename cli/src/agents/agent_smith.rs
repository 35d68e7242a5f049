//! Agent Smith, which reads only the folders listed under `features:` in its `config.yml`.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::system::paths::real;
use crate::system::text::TextFile;
use crate::{Code, Error, Machine, Note, Result};

fn config_path(machine: &Machine) -> PathBuf {
    super::own_folder(machine, "agent-smith").join("config.yml")
}

pub(super) fn features(machine: &Machine) -> Result<Vec<PathBuf>> {
    #[derive(Deserialize)]
    struct Config {
        features: Option<Vec<PathBuf>>,
    }
    let path = config_path(machine);
    let bad = |why: String| Error::new(Code::Io, format!("{}: {why}", path.display()));
    let text = TextFile::read(&path, Code::Io)?.text.unwrap_or_default();
    // The YAML parser takes quadratic time over deep nesting.
    if text.matches(['[', '{']).count() > 2000 {
        return Err(bad("it is nested too deeply".to_owned()));
    }
    let config: Option<Config> = serde_yaml::from_str(&text).map_err(|e| bad(e.to_string()))?;
    Ok(config.and_then(|config| config.features).unwrap_or_default())
}

/// The lines that the config lacks for `root` and the skills installed in it.
pub(crate) fn missing_lines(machine: &Machine, root: &Path, skills: &[PathBuf]) -> Option<Note> {
    let listed: Vec<PathBuf> =
        features(machine).unwrap_or_default().iter().map(|path| real(path)).collect();
    let with_actions =
        skills.iter().map(PathBuf::as_path).filter(|skill| skill.join("actions").is_dir());
    let missing =
        root.parent().into_iter().chain(with_actions).filter(|path| !listed.contains(&real(path)));
    let line =
        |path: &Path| Some(format!("\n  - {}", serde_yaml::to_string(path).ok()?.trim_end()));
    let lines: String = missing.filter_map(line).collect();
    let config = machine.show(&config_path(machine));
    (!lines.is_empty()).then(|| {
        Note::hint(format!(
            "for agent-smith, add this to {config} and run `lm conf`:\nfeatures:{lines}"
        ))
    })
}
