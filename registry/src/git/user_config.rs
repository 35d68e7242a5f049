//! What the user's own git configuration sets, as far as it changes how skillpkg runs git.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use gix::config::File;

use super::output::queries::{self, Setting};
use super::program;
use crate::{Client, Result, Wait};

pub(super) struct UserConfig {
    /// Whether it has transport settings, some of which gix would silently ignore.
    pub has_transport_settings: bool,
    pub sets_ssh_command: bool,
    pub signs_commits: bool,
    /// What `includeIf` adds in the folder that skillpkg was started in. Git runs in our cache,
    /// where those conditions do not hold, so it has to be told.
    pub conditional: Vec<Setting>,
}

pub(super) fn user_config(client: &Client) -> Result<&'static UserConfig> {
    static CONFIG: OnceLock<Result<UserConfig>> = OnceLock::new();
    let config = CONFIG.get_or_init(|| read(client));
    config.as_ref().map_err(Clone::clone)
}

fn read(client: &Client) -> Result<UserConfig> {
    let (Ok(globals), Ok(variables)) = (File::from_globals(), File::from_environment_overrides())
    else {
        // It may set anything, so everything is left to git.
        return Ok(UserConfig {
            has_transport_settings: true,
            sets_ssh_command: true,
            signs_commits: false,
            conditional: Vec::new(),
        });
    };
    // The strongest comes first.
    let files = [variables, globals];
    let has = |section| {
        files
            .iter()
            .any(|file| file.sections_by_name(section).is_some())
    };
    let mut conditional = Vec::new();
    if has("includeIf") {
        conditional = conditional_settings(client)?;
    }
    let added = |key: &str| conditional.iter().rfind(|setting| setting.key == key);
    let signs_commits = match added("commit.gpgsign") {
        Some(setting) => is_true(&setting.value),
        None => files
            .iter()
            .find_map(|file| file.boolean("commit.gpgSign").ok().flatten())
            .unwrap_or(false),
    };
    let sets_ssh_command = added("core.sshcommand").is_some()
        || files
            .iter()
            .any(|file| file.string("core.sshCommand").is_some());
    Ok(UserConfig {
        has_transport_settings: has("http") || has("url") || has("includeIf"),
        sets_ssh_command,
        signs_commits,
        conditional,
    })
}

fn is_true(value: &str) -> bool {
    gix::config::Boolean::try_from(gix::bstr::BStr::new(value)).is_ok_and(|it| it.is_true())
}

/// The settings in the user's files that git reads here, and does not read outside a repository.
/// A checkout's own configuration may be a stranger's, and is never among them.
fn conditional_settings(client: &Client) -> Result<Vec<Setting>> {
    let mut here = program::command();
    here.current_dir(&client.settings.working_dir);
    let mut nowhere = program::command();
    nowhere.env("GIT_DIR", client.settings.cache_dir.join("no-repository"));

    let everywhere = list(client, nowhere)?;
    let usual_files: BTreeSet<&String> = everywhere.iter().map(|it| &it.origin).collect();
    let mut settings = list(client, here)?;
    settings.retain(|setting| {
        let is_include = ["include.", "includeif."]
            .iter()
            .any(|section| setting.key.starts_with(section));
        ["global", "system"].contains(&setting.scope.as_str())
            && !usual_files.contains(&setting.origin)
            && !is_include
    });
    Ok(settings)
}

/// Without git, or with one that is too old to say where a setting is from, there are none.
fn list(client: &Client, mut git: Command) -> Result<Vec<Setting>> {
    git.args(["config", "--list", "--show-scope", "--show-origin", "-z"]);
    let Ok(child) = git.stdout(Stdio::piped()).stderr(Stdio::null()).spawn() else {
        return Ok(Vec::new());
    };
    let output = client.wait_for("git", child, Wait::Answer)?;
    Ok(queries::settings(&String::from_utf8_lossy(&output.stdout)))
}
