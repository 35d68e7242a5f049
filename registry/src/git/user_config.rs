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
    /// All of it, in git's order, if `includeIf` adds to it where skillpkg was started.
    in_working_dir: Option<Vec<Setting>>,
}

pub(super) fn user_config(client: &Client) -> Result<&'static UserConfig> {
    static CONFIG: OnceLock<Result<UserConfig>> = OnceLock::new();
    let config = CONFIG.get_or_init(|| read(client));
    config.as_ref().map_err(Clone::clone)
}

impl UserConfig {
    fn of_settings(settings: Vec<Setting>) -> Self {
        let last = |key: &str| settings.iter().rfind(|setting| setting.key == key);
        let is_for_transport = |it: &Setting| it.is_in("http") || it.is_in("url");
        Self {
            has_transport_settings: settings.iter().any(is_for_transport),
            sets_ssh_command: last("core.sshcommand").is_some(),
            signs_commits: last("commit.gpgsign").is_some_and(|it| is_true(&it.value)),
            in_working_dir: Some(settings),
        }
    }

    /// Git runs in our cache, where the conditions of `includeIf` do not hold. So it is given all
    /// the settings again, after the user's files. A git before 2.31 ignores these variables.
    pub(super) fn apply_to(&self, git: &mut Command) {
        let Some(settings) = &self.in_working_dir else {
            return;
        };
        // An empty value clears a list, which would otherwise have each item twice.
        let keys = settings.iter().map(|it| it.key.as_str());
        let lists: BTreeSet<&str> = keys.filter(|key| is_list(key)).collect();
        let mut pairs: Vec<(&str, &str)> = lists.into_iter().map(|key| (key, "")).collect();
        pairs.extend(
            settings
                .iter()
                .map(|it| (it.key.as_str(), it.value.as_str())),
        );
        git.env_remove("GIT_CONFIG_PARAMETERS")
            .env("GIT_CONFIG_COUNT", pairs.len().to_string());
        for (number, (key, value)) in pairs.into_iter().enumerate() {
            git.env(format!("GIT_CONFIG_KEY_{number}"), key)
                .env(format!("GIT_CONFIG_VALUE_{number}"), value);
        }
    }
}

fn read(client: &Client) -> Result<UserConfig> {
    let (Ok(globals), Ok(variables)) = (File::from_globals(), File::from_environment_overrides())
    else {
        // It may set anything, so everything is left to git.
        return Ok(UserConfig {
            has_transport_settings: true,
            sets_ssh_command: true,
            signs_commits: false,
            in_working_dir: None,
        });
    };
    // The strongest comes first.
    let files = [variables, globals];
    let has = |section| {
        files
            .iter()
            .any(|file| file.sections_by_name(section).is_some())
    };
    if has("includeIf")
        && let Some(settings) = with_conditional_settings(client)?
    {
        return Ok(UserConfig::of_settings(settings));
    }
    let signs_commits = files
        .iter()
        .find_map(|file| file.boolean("commit.gpgSign").ok().flatten());
    Ok(UserConfig {
        has_transport_settings: has("http") || has("url") || has("includeIf"),
        sets_ssh_command: files
            .iter()
            .any(|file| file.string("core.sshCommand").is_some()),
        signs_commits: signs_commits.unwrap_or(false),
        in_working_dir: None,
    })
}

/// Whether each value of `key` is added to the earlier ones. There may be an address in its middle.
fn is_list(key: &str) -> bool {
    (key.starts_with("credential.") && key.ends_with(".helper"))
        || (key.starts_with("http.") && key.ends_with(".extraheader"))
}

fn is_true(value: &str) -> bool {
    gix::config::Boolean::try_from(gix::bstr::BStr::new(value)).is_ok_and(|it| it.is_true())
}

/// The user's settings as git reads them here, unless it reads the same outside any repository.
fn with_conditional_settings(client: &Client) -> Result<Option<Vec<Setting>>> {
    let mut here = program::command();
    here.current_dir(&client.settings.working_dir);
    let mut nowhere = program::command();
    nowhere.env("GIT_DIR", client.settings.cache_dir.join("no-repository"));

    let settings = list(client, here)?;
    if settings.is_empty() || settings == list(client, nowhere)? {
        return Ok(None);
    }
    Ok(Some(settings))
}

/// A checkout's own configuration may be a stranger's, and is never among them. Without git, or
/// with one that is too old to say where a setting is from, there are none.
fn list(client: &Client, mut git: Command) -> Result<Vec<Setting>> {
    git.args(["config", "--list", "--show-scope", "-z"]);
    let Ok(child) = git.stdout(Stdio::piped()).stderr(Stdio::null()).spawn() else {
        return Ok(Vec::new());
    };
    let output = client.wait_for("git", child, Wait::Answer)?;
    let mut settings = queries::settings(&String::from_utf8_lossy(&output.stdout));
    settings.retain(|setting| {
        let is_users = ["system", "global", "command"].contains(&setting.scope.as_str());
        is_users && !setting.is_in("include") && !setting.is_in("includeif")
    });
    Ok(settings)
}
