//! Building one venv, with uv where it is installed and with `venv` and pip where it is not.

use std::path::{Path, PathBuf};

use fs_err as fs;
use skillpkg_index_format::Digest;

use super::tool::{ALLOW_HINT, Job};
use crate::skill::packages::PythonNeed;
use crate::system::platform;
use crate::{Code, Error, Result};

/// `--only-binary` does not stop pip from building what a wheel names by URL. Every build starts
/// a second interpreter, so that is what is refused.
const PIP_WITHOUT_BUILDS: &str = "import runpy, sys; \
    sys.addaudithook(lambda event, args: event == 'subprocess.Popen' \
    and sys.executable in args[1][:1] and sys.exit('building from source is not allowed')); \
    runpy.run_module('pip', run_name='__main__', alter_sys=True)";

pub(super) fn build(job: &Job, need: &PythonNeed, venv: &Path) -> Result<()> {
    let wanted = &need.requirements;
    if let Some(fault) = wanted.faults.first() {
        return Err(
            Error::new(Code::SetupFailed, fault).hint("the skill's author has to mend that")
        );
    }
    if let Some(line) = wanted
        .lines
        .iter()
        .find(|line| line.builds && !job.allow.scripts)
    {
        return Err(job.needs_scripts(format_args!("`{}`", line.text)));
    }
    wanted
        .ignored
        .iter()
        .for_each(|setting| job.note(format_args!("{setting} is ignored")));
    for line in wanted.lines.iter().filter(|line| line.direct) {
        job.note(format_args!(
            "`{}` does not come from your package index",
            line.text
        ));
    }
    for option in &wanted.index_options {
        match job.allow.indexes {
            true => job.note(format_args!("using its `{option}`")),
            false => job.note(format_args!(
                "its `{option}` is ignored without `--allow-indexes`"
            )),
        }
    }

    let range = need.requires_python.as_deref();
    if range.is_some_and(|range| {
        !range
            .split(',')
            .all(|clause| allows(clause, &[3]).is_some())
    }) {
        let message = format!(
            "`{}` is not a range of Python versions",
            range.unwrap_or_default()
        );
        return Err(
            Error::new(Code::SetupFailed, message).hint("write `requires-python` like \">=3.10\"")
        );
    }
    let python = venv.join(platform::VENV_PYTHON);
    let uv = job.workspace.machine.program("uv");
    let offline = job.workspace.client.settings.offline;
    match &uv {
        Some(uv) => {
            let mut create = job.command(uv);
            create
                .args(["venv", "--no-project"])
                .args(range.map(|range| format!("--python={range}")));
            job.run(create.args(offline.then_some("--offline")).arg(venv))?;
        }
        None => job.run(
            job.command(&interpreter(job, range)?)
                .args(["-m", "venv"])
                .arg(venv),
        )?,
    }
    if wanted.lines.is_empty() {
        return Ok(());
    }
    let pip = |verb: &str| {
        let mut pip = job.command(&python);
        pip.args(if job.allow.scripts {
            ["-m", "pip"]
        } else {
            ["-c", PIP_WITHOUT_BUILDS]
        });
        pip.args([verb, "--disable-pip-version-check", "--no-input"]);
        pip.args(offline.then_some("--no-index"));
        pip
    };
    // pip takes no hashes from constraints, so it downloads first, and they are checked here.
    let by_hand = uv.is_none()
        && wanted
            .constraints
            .iter()
            .any(|line| line.contains(" --hash"));
    let downloads = venv.join("downloads");
    let mut install = match &uv {
        Some(uv) => {
            let mut install = job.command(uv);
            install.args(["pip", "install", "--python"]).arg(&python);
            install
                .args(job.indexes.no_index.then_some("--no-index"))
                .args(offline.then_some("--offline"));
            install
        }
        None => pip(if by_hand { "download" } else { "install" }),
    };
    install.args(
        by_hand
            .then(|| ["--dest".as_ref(), downloads.as_os_str()])
            .into_iter()
            .flatten(),
    );
    let options = wanted.index_options.iter().filter(|_| job.allow.indexes);
    let lines = options
        .chain(wanted.lines.iter().map(|line| &line.text))
        .map(String::as_str);
    let constraints = wanted.constraints.iter().map(|line| {
        line.split_once(" --hash")
            .filter(|_| by_hand)
            .map_or(&**line, |(pin, _)| pin)
    });
    for (flag, file, lines) in [
        ("-r", "requirements.txt", Vec::from_iter(lines)),
        ("-c", "constraints.txt", Vec::from_iter(constraints)),
    ] {
        if !lines.is_empty() {
            // By a bare name, because uv splits a path at its spaces.
            fs::write(job.neutral.join(file), lines.join("\n") + "\n")?;
            install.args([flag, file]);
        }
    }
    job.run(install.args((!job.allow.scripts).then_some("--only-binary=:all:")))
        .map_err(|error| {
            // pip cannot tell a package that has no wheel from one that does not exist.
            let signs = ["wheel", "building from source", "No matching distribution"];
            match !job.allow.scripts && signs.iter().any(|sign| error.said().text.contains(sign)) {
                true => error.hint(format!(
                    "a package may need building from source: {}",
                    ALLOW_HINT
                )),
                false => error,
            }
        })?;
    if by_hand {
        job.run(
            pip("install")
                .arg("--no-deps")
                .args(checked(&downloads, &wanted.constraints)?),
        )?;
        fs::remove_dir_all(downloads)?;
    }
    Ok(())
}

/// The files in `downloads`, if each has a digest that its package's constraint allows.
fn checked(downloads: &Path, constraints: &[String]) -> Result<Vec<PathBuf>> {
    let plain = |text: &str| text.to_lowercase().replace(['_', '.'], "-");
    let check = |file: std::io::Result<fs::DirEntry>| {
        let file = file?;
        let (name, (digest, _)) = (
            file.file_name(),
            Digest::of_copy(fs::File::open(file.path())?, std::io::sink())?,
        );
        let is_for = |line: &&String| {
            plain(&name.to_string_lossy()).starts_with(&plain(
                &line
                    .split(' ')
                    .next()
                    .unwrap_or_default()
                    .replace("==", "-"),
            ))
        };
        let hashed: Vec<&String> = constraints
            .iter()
            .filter(is_for)
            .filter(|line| line.contains(" --hash"))
            .collect();
        if hashed.is_empty() || hashed.iter().any(|line| line.contains(&digest.to_string())) {
            return Ok(file.path());
        }
        Err(Error::new(
            Code::SetupFailed,
            format!(
                "{} has the sha256 {digest}, which the skill's lock does not list",
                name.display()
            ),
        ))
    };
    fs::read_dir(downloads)?.map(check).collect()
}

/// The first Python on the PATH that is in `range`.
fn interpreter(job: &Job, range: Option<&str>) -> Result<PathBuf> {
    let names = ["python3".to_owned(), "python".to_owned()]
        .into_iter()
        .chain((8..=20).rev().map(|n| format!("python3.{n}")));
    let fits = |python: &PathBuf| {
        let Some(range) = range else { return true };
        let output = job
            .command(python)
            .arg("--version")
            .output()
            .map(|output| output.stdout)
            .unwrap_or_default();
        let version = numbers(String::from_utf8_lossy(&output).trim_start_matches("Python "));
        !version.is_empty()
            && range
                .split(',')
                .all(|clause| allows(clause, &version) == Some(true))
    };
    names
        .filter_map(|name| job.workspace.machine.program(&name))
        .find(fits)
        .ok_or_else(|| {
            Error::new(
                Code::SetupFailed,
                format!("there is no Python {} on the PATH", range.unwrap_or("3")),
            )
            .hint("install one, or install uv, which can fetch it")
        })
}

fn numbers(version: &str) -> Vec<u32> {
    let digits = |part: &str| {
        part.split(|c: char| !c.is_ascii_digit())
            .next()?
            .parse()
            .ok()
    };
    version.trim().split('.').map_while(digits).collect()
}

/// Whether a release of Python meets one clause of a PEP 440 range, or `None` if it is no clause.
fn allows(clause: &str, version: &[u32]) -> Option<bool> {
    let clause = clause.trim();
    let bound = clause.trim_start_matches(['<', '>', '=', '!', '~']);
    let (operator, wanted) = (&clause[..clause.len() - bound.len()], numbers(bound));
    let padded = |numbers: &[u32]| [0, 1, 2].map(|index| numbers.get(index).copied().unwrap_or(0));
    let order = padded(version).cmp(&padded(&wanted));
    let equal = if bound.ends_with(".*") {
        version.starts_with(&wanted)
    } else {
        order.is_eq()
    };
    let (_, series) = wanted
        .split_last()
        .filter(|_| !bound.contains(['/', '\\']))?;
    Some(match operator {
        "==" | "===" => equal,
        "!=" => !equal,
        ">=" => order.is_ge(),
        "<=" => order.is_le(),
        ">" => order.is_gt(),
        "<" => order.is_lt(),
        "~=" => order.is_ge() && version.starts_with(series),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn python_ranges_mean_what_pep_440_says() {
        for (clause, expected) in [
            (">=3.9", Some(true)),
            (" < 3.11", Some(false)),
            ("==3.11.*", Some(true)),
            ("==3.11", Some(false)),
            ("!=3.11.*", Some(false)),
            ("~=3.10", Some(true)),
            ("~=3.10.0", Some(false)),
            ("./bin/python", None),
        ] {
            assert_eq!(super::allows(clause, &[3, 11, 7]), expected, "{clause}");
        }
    }
}
