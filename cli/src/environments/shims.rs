//! The `python` and `python3` that `exec` puts first on the PATH. Each is an alias of skillpkg,
//! which tells from the name that it was started under.

use std::env::consts::EXE_SUFFIX;
use std::ffi::{OsStr, OsString};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::PathBuf;
use std::process::Command;

use fs_err as fs;
use skillpkg_index_format::Digest;

use super::errors::RunError;
use crate::system::paths::{RealPath, file_name, real};
use crate::system::text::read_start;
use crate::system::{Machine, Python, platform};

const NAMES: [&str; 2] = ["python3", "python"];

/// Says which programs a shim has handed this very call to. A version manager's `python` may look
/// on the PATH in turn, and find the shim again.
const TRIED_VARIABLE: &str = "SKILLPKG_SHIM_TRIED";

/// The folder of this program's shims, which is made if need be.
pub(crate) fn folder(machine: &Machine) -> Result<PathBuf, RunError> {
    let make = || {
        let program = RealPath::of_existing(std::env::current_exe()?)?;
        let id = Digest::of(program.as_os_str().as_encoded_bytes()).short();
        let folder = machine.shims_dir().join(id);
        fs::create_dir_all(&folder)?;
        for name in NAMES {
            platform::make_alias(&program, &folder.join(with_extension(name)))?;
        }
        Ok(folder)
    };
    make().map_err(|error: io::Error| RunError::NoShims(error.into()))
}

fn with_extension(name: &str) -> String {
    format!("{name}{EXE_SUFFIX}")
}

/// One start of a shim.
pub struct ShimCall {
    name: &'static str,
    pub(crate) arguments: Vec<OsString>,
    tried: Vec<PathBuf>,
    path: OsString,
}

impl ShimCall {
    /// `None` unless the first of a process's `words` is the name of a shim.
    pub fn of(
        mut words: impl Iterator<Item = OsString>,
        variable: impl Fn(&str) -> Option<OsString>,
    ) -> Option<Self> {
        // Where a name is found in any case, the shell passes it on as it was typed.
        let program = file_name(words.next()?.as_ref()).to_lowercase();
        let name = NAMES
            .into_iter()
            .find(|it| *it == program || with_extension(it) == program)?;
        let mut call = Self {
            name,
            arguments: words.collect(),
            tried: Vec::new(),
            path: variable("PATH").unwrap_or_default(),
        };
        if let Some(earlier) = variable(TRIED_VARIABLE) {
            let mut earlier = std::env::split_paths(&earlier);
            if earlier.next() == Some(call.id()) {
                call.tried.extend(earlier);
            }
        }
        Some(call)
    }

    /// It stays the same when a program replaces itself with the shim, and passes all on.
    fn id(&self) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        self.arguments.hash(&mut hasher);
        format!("{}-{:x}", platform::lasting_process_id(), hasher.finish()).into()
    }

    pub fn name(&self) -> &str {
        self.name
    }

    /// Whether a shim has dealt with this call already.
    pub(crate) fn is_repeated(&self) -> bool {
        !self.tried.is_empty()
    }

    /// What the shell would have run without the shims. They make both names seem to exist, so if
    /// the user has only the other, that is it.
    pub(crate) fn users_python(&self) -> Option<Python> {
        let own = std::env::current_exe().and_then(RealPath::of_existing);
        let is_new = |found: &PathBuf| {
            let is_shim = own.as_ref().is_ok_and(|own| platform::is_alias(found, own));
            !is_shim && !self.tried.contains(found)
        };
        let find = |name: &str| platform::find_programs(name, &self.path).find(is_new);
        Python::find(self.name, find).or_else(|| Python::usual(find))
    }

    /// The user's own Python, with the arguments as they came.
    pub fn pass_on(&self) -> Option<Command> {
        let mut command = self.users_python()?.command();
        command.args(&self.arguments);
        self.guard(&mut command);
        Some(command)
    }

    /// Keeps a program that is not Python itself from calling the shim for ever.
    pub(crate) fn guard(&self, command: &mut Command) {
        let program = PathBuf::from(command.get_program());
        let is_script = read_start(&program, 2).is_ok_and(|start| start == b"#!");
        let name = file_name(&real(&program)).to_lowercase();
        let is_python = name.starts_with("python") || name == with_extension("py");
        if is_python && name.ends_with(EXE_SUFFIX) && !is_script {
            return;
        }
        let mut list = vec![self.id(), program];
        list.extend(self.tried.iter().cloned());
        if let Ok(value) = std::env::join_paths(list) {
            command.env(TRIED_VARIABLE, value);
        }
    }
}

/// The script that Python would run if it were given `arguments`.
pub(crate) fn script_among(arguments: &[OsString]) -> Option<&OsStr> {
    let mut arguments = arguments.iter().map(OsString::as_os_str);
    while let Some(argument) = arguments.next() {
        let Some(options) = argument.as_encoded_bytes().strip_prefix(b"-") else {
            return Some(argument);
        };
        // In `-uWignore`, all that follows the first option with a value is that value.
        let with_value = options.iter().position(|option| b"cmWX".contains(option));
        match (options, with_value) {
            (b"", _) => return None,
            (b"-", _) => return arguments.next(),
            (b"-check-hash-based-pycs", _) => drop(arguments.next()),
            ([b'-', ..], _) | (_, None) => {}
            (_, Some(at)) if b"cm".contains(&options[at]) => return None,
            (_, Some(at)) if at + 1 == options.len() => drop(arguments.next()),
            (_, Some(_)) => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_script_is_found_as_python_finds_it() {
        for (line, script) in [
            ("x.py -c y.py", Some("x.py")),
            ("-u -B x.py", Some("x.py")),
            ("-W ignore -Xutf8 x.py", Some("x.py")),
            ("-uWcm x.py", Some("x.py")),
            ("--check-hash-based-pycs never x.py", Some("x.py")),
            ("-- -x.py", Some("-x.py")),
            ("-m pdb x.py", None),
            ("-uc x.py", None),
            ("- x.py", None),
            ("--version", None),
            ("-W", None),
        ] {
            let arguments: Vec<OsString> = line.split(' ').map(OsString::from).collect();
            assert_eq!(script_among(&arguments), script.map(OsStr::new), "{line}");
        }
    }
}
