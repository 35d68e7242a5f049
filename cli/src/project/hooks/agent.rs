//! A session-start hook in an agent's personal settings.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skillpkg_index_format::Digest;
use skillpkg_registry::disk;

use super::{HookError, Position, is_only_a_program, own_program};
use crate::agents::{Agent, Locations, SessionHook};
use crate::project::{Context, Scope};
use crate::system::json_edit::JsonText;
use crate::system::paths::real;
use crate::system::platform::{program_word, sh_word};
use crate::system::text::TextFile;
use crate::system::words::shell_word;
use crate::system::{Code, Machine, Result, ScopeKind};

const HOOKS: &str = "/hooks";
const LIST: &str = "/hooks/SessionStart";

/// What holds a hook, from the outside in. Removing the hook also removes those that it leaves
/// empty. So if one was there and empty before, that is recorded, and it stays with all around it.
///
/// | recorded | before the first hook, the settings were |
/// |---|---|
/// | `Folder` | missing from a folder that was there |
/// | `File` | blank |
/// | `Object` | `{}` |
/// | `Hooks`, `List` | with an empty `hooks`, or an empty `hooks.SessionStart` |
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Holder {
    Folder,
    File,
    Object,
    Hooks,
    List,
}

/// Our hook, as the settings have it.
struct Handler {
    pointer: String,
    command: String,
    /// Whether the user has put more around the command.
    is_edited: bool,
}

pub(crate) struct AgentHook<'a> {
    machine: &'a Machine,
    hook: &'static SessionHook,
    pub path: PathBuf,
    /// The top of the repository, if the file is in it.
    pub top: Option<PathBuf>,
    /// All of the command but the program.
    arguments: String,
    /// The same as the system's own shell would need them. A hook that has those is ours too.
    shell_arguments: String,
}

impl<'a> AgentHook<'a> {
    pub(crate) fn of(context: Context<'a>, agent: &Agent, hook: &'static SessionHook) -> Self {
        let start = format!(" hook run -a {}", agent.id);
        let mut found = Self {
            machine: context.machine,
            hook,
            path: hook.user_file(context.locations()),
            top: None,
            arguments: format!("{start} -g"),
            shell_arguments: format!("{start} -g"),
        };
        if context.scope.kind == ScopeKind::User {
            return found;
        }
        let position = Position::of(&context.scope.folder);
        let project = position.whole_path();
        let mut word = shell_word(&project);
        found.shell_arguments = format!("{start} --project {word}");
        // Every shell reads our double quotes alike, but each has its own escapes in single ones.
        if hook.runs_in_sh && word.starts_with('\'') {
            word = sh_word(&project);
        }
        found.arguments = format!("{start} --project {word}");
        if let Some(path) = hook.file_in(&position.top) {
            found.path = path;
            found.top = Some(position.top);
        }
        found
    }

    fn read(&self) -> Result<TextFile> {
        if let Some(top) = &self.top {
            Scope::project_at(top).confine(&self.path)?;
        }
        TextFile::read_verbatim(&self.path, Code::Io)
    }

    fn command(&self) -> Result<String> {
        let program = own_program(self.machine)?;
        let word = if self.hook.runs_in_sh {
            sh_word(&program)
        } else {
            program_word(&program)
        };
        Ok(word + &self.arguments)
    }

    fn find(&self, settings: &Value) -> Option<Handler> {
        for (group, entry) in settings.pointer(LIST)?.as_array()?.iter().enumerate() {
            let handlers = entry["hooks"].as_array().into_iter().flatten();
            for (index, handler) in handlers.enumerate() {
                let command = handler["command"].as_str().unwrap_or_default();
                let parts = command
                    .split_once(&self.arguments)
                    .or_else(|| command.split_once(&self.shell_arguments));
                if let Some((start, rest)) = parts
                    && (rest.is_empty() || rest.starts_with([' ', ';']))
                {
                    return Some(Handler {
                        pointer: format!("{LIST}/{group}/hooks/{index}"),
                        command: command.to_owned(),
                        is_edited: !rest.is_empty() || !is_only_a_program(start),
                    });
                }
            }
        }
        None
    }

    /// Whether it is there, and runs this program. Settings that cannot be read run no hook.
    pub(crate) fn is_installed(&self) -> bool {
        let settings = self.read().and_then(|file| file.json(self.hook.dialect));
        let handler = settings.ok().and_then(|settings| self.find(&settings));
        handler.is_some_and(|it| it.is_edited || self.command().is_ok_and(|own| own == it.command))
    }

    /// The settings file that switches all hooks off, if one does.
    pub(crate) fn switched_off_by(&self, locations: Locations) -> Option<PathBuf> {
        self.hook.switched_off_by(locations)
    }

    /// Gives `false` if it was there already.
    pub(crate) fn install(&self) -> Result<bool> {
        let command = self.command()?;
        let file = self.read()?;
        let mut json = JsonText::of(&file, self.hook.dialect);
        match self.find(&json.value()?) {
            Some(old) if old.is_edited || old.command == command => return Ok(false),
            Some(old) => json.replace(&format!("{}/command", old.pointer), &command.into())?,
            None => {
                self.add(&mut json, self.hook.entry(&command))?;
                self.record_empty_holder(&file)?;
            }
        }
        file.write(&json.text)?;
        Ok(true)
    }

    fn add(&self, json: &mut JsonText, entry: Value) -> Result<()> {
        let settings = json.value()?;
        let hooks = json!({ "SessionStart": [entry] });
        match (&settings, settings.pointer(HOOKS), settings.pointer(LIST)) {
            (_, Some(Value::Object(_)), Some(Value::Array(_))) => json.push(LIST, None, &entry),
            (_, Some(Value::Object(_)), None) => {
                json.push(HOOKS, Some("SessionStart"), &json!([entry]))
            }
            (Value::Object(_), None, _) => json.push("", Some("hooks"), &hooks),
            _ if json.text.trim().is_empty() => {
                json.text += &format!("{:#}\n", json!({ "hooks": hooks }));
                Ok(())
            }
            _ => {
                let path = self.path.clone();
                Err(HookError::OtherShape { path }.into())
            }
        }
    }

    /// Gives `false` if it was not there.
    pub(crate) fn remove(&self) -> Result<bool> {
        let file = self.read()?;
        let mut json = JsonText::of(&file, self.hook.dialect);
        if self.find(&json.value()?).is_none() {
            return Ok(false);
        }
        self.remove_handlers(&mut json)?;
        let has_others = !json.is_empty(LIST)?;
        let kept = self.recorded_holder()?;
        let is_ours = |holder| kept.is_none_or(|kept| kept < holder);
        for (holder, pointer) in [(Holder::List, LIST), (Holder::Hooks, HOOKS)] {
            if is_ours(holder) && json.is_empty(pointer)? {
                json.remove(pointer)?;
            }
        }
        let is_bare = json.text.replace(char::is_whitespace, "") == "{}";
        if is_bare && is_ours(Holder::File) {
            file.check_unchanged()?;
            disk::remove(&real(&self.path))?;
            if is_ours(Holder::Folder)
                && let Some(folder) = self.path.parent()
            {
                // It stays if anything else is in it.
                std::fs::remove_dir(folder).ok();
            }
        } else if is_bare && is_ours(Holder::Object) {
            file.write(json.text.split('{').next().unwrap_or_default())?;
        } else {
            file.write(&json.text)?;
        }
        if !has_others {
            disk::remove(&self.record_path())?;
        }
        Ok(true)
    }

    fn remove_handlers(&self, json: &mut JsonText) -> Result<()> {
        while let Some(handler) = self.find(&json.value()?) {
            if handler.is_edited {
                let path = self.path.clone();
                return Err(HookError::Edited { path }.into());
            }
            json.remove(&handler.pointer)?;
            if let Some((entry, _)) = handler.pointer.rsplit_once("/hooks/")
                && json.is_empty(&format!("{entry}/hooks"))?
            {
                json.remove(entry)?;
            }
        }
        Ok(())
    }

    fn record_path(&self) -> PathBuf {
        let id = Digest::of(self.path.as_os_str().as_encoded_bytes()).short();
        self.machine
            .data_dir
            .join("hooks")
            .join(format!("{id}.json"))
    }

    fn recorded_holder(&self) -> Result<Option<Holder>> {
        TextFile::read(&self.record_path(), Code::Io)?.json(self.hook.dialect)
    }

    fn record_empty_holder(&self, file: &TextFile) -> Result<()> {
        let json = JsonText::of(file, self.hook.dialect);
        let holder = if json.is_empty(LIST)? {
            Holder::List
        } else if json.is_empty(HOOKS)? {
            Holder::Hooks
        } else if json.is_empty("")? {
            Holder::Object
        } else if json.text.contains(" hook run -a ") {
            // The record is from before another project's hook.
            return Ok(());
        } else if !json.text.trim().is_empty() {
            return Ok(disk::remove(&self.record_path())?);
        } else if file.exists() {
            Holder::File
        } else if self.path.parent().is_some_and(|folder| folder.exists()) {
            Holder::Folder
        } else {
            return Ok(disk::remove(&self.record_path())?);
        };
        Ok(disk::replace(
            &self.record_path(),
            &serde_json::to_vec(&holder)?,
        )?)
    }
}
