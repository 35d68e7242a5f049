//! `run`: the command that runs a skill's script in the skill's environment.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::environments::{Home, Readiness, Variables};
use crate::installed::scan::Installed;
use crate::skill::packages::{Declared, has_script_block};
use crate::system::paths::real;
use crate::system::platform;
use crate::system::text::read_start;
use crate::{Code, Context, Error, Note, Result};

/// `words` are `NAME SCRIPT [ARG…]` or `PATH/TO/SCRIPT [ARG…]`.
pub fn command(context: Context, words: &[OsString]) -> Result<Command> {
    let (workspace, machine) = (context.read()?, context.machine);
    let usage = || {
        Error::new(Code::Usage, "there is no script to run")
            .hint("type `skillpkg run NAME SCRIPT`, or `skillpkg run PATH/TO/SCRIPT`")
    };
    let (first, rest) = words.split_first().ok_or_else(usage)?;
    let text = first.to_string_lossy();
    let (copy, script, arguments) =
        if text.contains(['/', '\\', '.']) && !machine.cwd.join(first).is_dir() {
            let script = skillpkg_registry::disk::normalize(&machine.cwd.join(first));
            // An installed skill may hold another SKILL.md deeper down.
            let mut around: Vec<Installed> = script
                .ancestors()
                .skip(1)
                .take(16)
                .filter_map(|folder| Installed::read(folder).ok()?)
                .collect();
            let outside = || {
                Error::new(Code::NotFound, format!("{text} is not inside a skill"))
                    .hint("a skill is a folder with a SKILL.md")
            };
            let index = around
                .iter()
                .position(|copy| copy.receipt.is_some())
                .unwrap_or(0);
            (
                (!around.is_empty())
                    .then(|| around.swap_remove(index))
                    .ok_or_else(outside)?,
                script,
                rest,
            )
        } else {
            let (script, arguments) = rest.split_first().ok_or_else(usage)?;
            let copy = crate::trust::copies_to_use(&workspace, &text)?.swap_remove(0);
            context.client.noting(|d| {
                crate::installed::locked::LockedCopies::of(&workspace).warn_if_other(&copy, d)
            });
            let script = copy.path.join(script);
            (copy, script, arguments)
        };
    context
        .client
        .noting(|d| crate::trust::require_usable(&workspace, &copy, d))?;
    let (top, file) = (real(&copy.path), real(&script));
    let bare_python = script == copy.path.join("python") && !script.is_file();
    let Ok(inside) = file.strip_prefix(&top) else {
        return Err(Error::new(
            Code::NotFound,
            format!("{} is outside the skill `{}`", file.display(), copy.name),
        )
        .hint("give the script's path inside the skill, such as scripts/report.py"));
    };
    if !file.is_file() && !bare_python {
        return Err(Error::new(
            Code::NotFound,
            format!("`{}` has no script `{}`", copy.name, inside.display()),
        )
        .hint(format!(
            "`skillpkg read {}` shows how it is used",
            copy.name
        )));
    }

    let (language, flags) = if bare_python {
        ("python".to_owned(), Vec::new())
    } else {
        language(&file)
    };
    let (home, mut declared) = (
        Home::of(&workspace, &copy),
        Declared::in_folder(&copy.path, &copy.files),
    );
    // With only one venv, there is no doubt which a shell script or the user's own code means.
    let only = declared
        .python
        .first()
        .filter(|_| declared.python.len() == 1 && (bare_python || language != "python"));
    let wanted = declared
        .python_for(inside)
        .or(only)
        .map(|need| need.digest.clone());
    if declared
        .python
        .iter()
        .all(|need| !need.scripts.iter().any(|known| known == inside))
        && has_script_block(&file)
    {
        context.client.note(Note::warning(
            "this script's PEP 723 block is not set up: only those at the top and in scripts/ are",
        ));
    }
    let whole = declared.digest();
    // A script needs only its own language's packages; a shell script may call either.
    declared
        .python
        .retain(|need| language != "node" && Some(&need.digest) == wanted.as_ref());
    declared.node.retain(|_| language != "python");
    if let Some(state) = home
        .state_of(&copy.path, &declared, &whole, None)
        .filter(|state| state.readiness != Readiness::Ready)
    {
        let typed = if copy.receipt.is_some() || !text.contains(['/', '.']) {
            copy.name.clone()
        } else {
            crate::system::paths::relative(&copy.path, &machine.cwd)
        };
        return Err(Error::new(
            Code::NotReady,
            format!("the environment of `{}` is not ready: {state}", copy.name),
        )
        .hint(format!("run `skillpkg setup {typed}`")));
    }
    let venv = declared
        .python
        .first()
        .and_then(|need| home.venv(&need.digest).ok());
    let find = |names: &[&str]| {
        names
            .iter()
            .find_map(|name| machine.program(name))
            .ok_or_else(|| {
                Error::new(Code::NotReady, format!("`{}` is not on the PATH", names[0]))
                    .hint("install it")
            })
    };
    let mut command = Command::new(match (language.as_str(), &venv) {
        ("python", Some(venv)) => venv.join(platform::VENV_PYTHON),
        ("python", None) => find(&["python3", "python"])?,
        ("", _) => file.clone(),
        (other, _) => find(&[other])?,
    });
    command
        .args(flags)
        .args((!bare_python && !language.is_empty()).then_some(&file))
        .args(arguments)
        .current_dir(&machine.cwd);
    let prepend = |name: &str, first: Vec<PathBuf>| {
        let rest = machine
            .var(name)
            .map(std::env::split_paths)
            .into_iter()
            .flatten();
        std::env::join_paths(first.into_iter().chain(rest))
            .map_err(|error| Error::from_chain(Code::Io, &error))
    };
    let mut programs: Vec<PathBuf> = venv
        .iter()
        .map(|venv| venv.join(platform::VENV_PROGRAMS))
        .collect();
    programs.extend(
        declared
            .node
            .iter()
            .map(|need| top.join(need.folder).join("node_modules/.bin")),
    );
    command
        .env("PATH", prepend("PATH", programs)?)
        .env("SKILL_DIR", &top);
    // Skills import their own packages from their top, as in `from core import x`. A loose module
    // there could hide one of the standard library's.
    if bare_python || (language == "python" && !copy.files.iter().any(|name| name.ends_with(".py")))
    {
        command.env("PYTHONPATH", prepend("PYTHONPATH", vec![top.clone()])?);
    }
    if let Some(venv) = venv {
        command.env("VIRTUAL_ENV", venv).env_remove("PYTHONHOME");
    }
    let variables = Variables::load(&workspace);
    command.envs(variables.for_run(machine, &copy));
    if let Some(message) = variables.complaint(machine, &copy) {
        context.client.note(Note::warning(message));
    }
    Ok(command)
}

/// The interpreter for a script and its flags, or nothing if the file has to run itself.
fn language(script: &Path) -> (String, Vec<String>) {
    let start = read_start(script, 256).unwrap_or_default();
    let start = String::from_utf8_lossy(&start);
    let shebang = start
        .strip_prefix("#!")
        .and_then(|rest| rest.lines().next())
        .unwrap_or_default();
    let mut words = shebang
        .split_whitespace()
        .skip_while(|word| word.ends_with("/env") || *word == "-S");
    let named = words
        .next()
        .and_then(|program| program.rsplit('/').next())
        .unwrap_or_default();
    let language = match (
        script
            .extension()
            .and_then(|end| end.to_str())
            .unwrap_or_default(),
        named,
    ) {
        ("py", _) | (_, "uv") => return ("python".to_owned(), Vec::new()),
        _ if named.starts_with("python") => "python",
        ("js" | "mjs" | "cjs" | "ts" | "mts", "") => "node",
        ("sh" | "bash", "") => "bash",
        ("ps1", "") => "pwsh",
        ("rb", "") => "ruby",
        _ => named,
    };
    (language.to_owned(), words.map(str::to_owned).collect())
}
