//! What differs between the agents that can run a command when a session starts.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Agent, AgentError, Agents, Locations};
use crate::system::Code;
use crate::system::json_file::Dialect;
use crate::system::text::TextFile;

/// After this the agent ends a hook whose downloads are still going on.
const TIMEOUT_SECONDS: u64 = 60;

pub(crate) struct SessionHook {
    /// The user's settings for all projects.
    pub(super) user_file: &'static str,
    /// The user's settings for one repository, from its top, if the agent has such a file.
    pub repository_file: Option<&'static str>,
    pub dialect: Dialect,
    /// How many of the units of its `timeout` make a second.
    pub(super) units_per_second: u64,
    /// Whether it gives a hook to `sh` on every system, and not to the system's own shell.
    pub runs_in_sh: bool,
    pub(super) off_switch: Option<OffSwitch>,
    /// Whether a hook can have it look for skills again.
    pub reloads_skills: bool,
    /// The variable that names a shell script, which it reads before each command of the session.
    pub environment_file: Option<&'static str>,
    /// What the user must do before it runs a new hook.
    pub approval: Option<&'static str>,
}

/// The setting that switches all hooks off.
pub(super) struct OffSwitch {
    /// Its place in the JSON.
    pub pointer: &'static str,
    pub value_if_off: bool,
    /// The files that may have it. A later one overrides an earlier one.
    pub files: fn(Locations) -> Vec<PathBuf>,
}

impl SessionHook {
    /// The settings file that switches all hooks off, if one does. One that cannot be read has no
    /// say, and it is for `doctor` to report it.
    pub(crate) fn switched_off_by(&self, locations: Locations) -> Option<PathBuf> {
        let switch = self.off_switch.as_ref()?;
        for path in (switch.files)(locations).into_iter().rev() {
            let file = TextFile::read(&path, Code::Io);
            if let Ok(settings) = file.and_then(|it| it.json::<Value>(self.dialect))
                && let Some(value) = settings.pointer(switch.pointer)
            {
                return (*value == switch.value_if_off).then_some(path);
            }
        }
        None
    }

    pub(crate) fn user_file(&self, locations: Locations) -> PathBuf {
        locations.locate_default(self.user_file)
    }

    pub(crate) fn file_in(&self, top: &Path) -> Option<PathBuf> {
        Some(Locations::within(top, self.repository_file?))
    }

    /// An item for the list `hooks.SessionStart`. With no matcher, it also runs when a session is
    /// resumed.
    pub(crate) fn entry(&self, command: &str) -> Value {
        let timeout = TIMEOUT_SECONDS * self.units_per_second;
        json!({ "hooks": [{ "type": "command", "command": command, "timeout": timeout }] })
    }

    /// What the hook prints. `message` is shown to the user, and not to the model.
    pub(crate) fn reply(&self, message: &str) -> Value {
        let mut reply = json!({});
        if self.reloads_skills {
            reply["hookSpecificOutput"] =
                json!({ "hookEventName": "SessionStart", "reloadSkills": true });
        }
        if !message.is_empty() {
            reply["systemMessage"] = message.into();
        }
        reply
    }
}

impl Agents {
    pub(crate) fn with_hooks(&self) -> impl Iterator<Item = (&Agent, &'static SessionHook)> {
        self.0.iter().filter_map(|agent| Some((agent, agent.hook?)))
    }

    pub(crate) fn hook_of(&self, id: &str) -> Result<(&Agent, &'static SessionHook), AgentError> {
        let agent = self.get(id)?;
        let hook = agent.hook.ok_or_else(|| AgentError::NoHook {
            agent: agent.id.clone(),
            others: self.with_hooks().map(|(it, _)| it.id.clone()).collect(),
        })?;
        Ok((agent, hook))
    }
}
