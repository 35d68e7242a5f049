//! What the tests need to do differently on Unix, and what only Unix has: links, modes, terminals
//! and users without root's powers.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use super::{Run, User, binary, program, python, run};

/// Where a venv has its programs.
pub(crate) const VENV_PROGRAMS: &str = "bin";
pub(crate) const PIP_CONFIG: &str = "~/.config/pip/pip.conf";
pub(crate) const UV_CONFIG: &str = "~/.config/uv/uv.toml";

/// Runs a command on a terminal, and types an answer at its first question. The terminal has a
/// size only if `COLUMNS` is set.
///
/// A question is drawn before the program takes over the keyboard, and until then the terminal
/// itself acts on keys such as backspace. Each of these questions turns echo off once it is ready.
const TERMINAL: &str = "
import fcntl, os, pty, select, struct, sys, termios
pid, terminal = pty.fork()
if pid == 0:
    if 'COLUMNS' in os.environ:
        fcntl.ioctl(1, termios.TIOCSWINSZ, struct.pack('4H', 24, int(os.environ['COLUMNS']), 0, 0))
    os.execv(sys.argv[2], sys.argv[2:])
screen, answer = b'', sys.argv[1].encode() + b'\\n'
try:
    while True:
        if select.select([terminal], [], [], 0.01)[0]:
            chunk = os.read(terminal, 4096)
            if not chunk:
                break
            screen += chunk
        elif answer and any(it in screen for it in (b'[y/N]', b' selected:', b'Password for')):
            if not termios.tcgetattr(terminal)[3] & termios.ECHO:
                os.write(terminal, answer)
                answer = b''
except OSError:
    pass
sys.stdout.buffer.write(screen)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
";

const NOBODY: u32 = 65534;

/// Gives a command that has no variables those that this system needs.
pub(super) fn set_home(command: &mut Command, home: &Path) {
    command.env("HOME", home);
}

pub(crate) fn mode_of(path: impl AsRef<Path>) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

pub(crate) fn is_executable(path: impl AsRef<Path>) -> bool {
    mode_of(path) & 0o100 != 0
}

impl User {
    /// A PATH that has only Python, the basics and `tools`.
    pub(super) fn path_of_tools(&self, tools: &[&str]) -> OsString {
        self.link("../bin/python3", python());
        let basics = [
            "git", "sh", "bash", "env", "tar", "gzip", "uname", "dirname", "realpath",
        ];
        for tool in basics.iter().chain(tools) {
            self.link(&format!("../bin/{tool}"), program(tool));
        }
        self.outside("bin").into()
    }

    pub(crate) fn link(&self, path: &str, target: impl AsRef<Path>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, self.path(path)).unwrap();
    }

    /// The run's stdout is all that the terminal showed.
    pub(crate) fn at_terminal(&self, line: &str, answer: &str) -> Run {
        let mut terminal = self.command(python());
        terminal.args(["-c", TERMINAL, answer]).arg(binary());
        Run::of(terminal.args(run::words(line)))
    }

    /// Permissions do not bind root, so root hands everything over to nobody and runs it as that user.
    pub(crate) fn run_unprivileged(&self, line: &str) -> Run {
        let copy = self.outside("skillpkg");
        if !copy.exists() {
            Run::of(self.command(program("cp")).arg(binary()).arg(&copy)).ok();
        }
        let mut command = self.command(&copy);
        if fs::metadata("/proc/self").is_ok_and(|it| it.uid() == 0) {
            let mut chown = self.command(program("chown"));
            chown.arg("-R").arg(NOBODY.to_string());
            Run::of(chown.arg(self.outside(""))).ok();
            command.uid(NOBODY);
        }
        Run::of(command.args(run::words(line)))
    }

    pub(crate) fn set_mode(&self, path: &str, mode: u32) {
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(mode)).unwrap();
    }

    /// Writes a shell script that can be started by its path.
    pub(crate) fn script(&self, path: &str, body: &str) {
        self.write(path, format!("#!/bin/sh\n{body}\n"));
        self.set_mode(path, 0o755);
    }
}
