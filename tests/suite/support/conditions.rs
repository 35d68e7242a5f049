//! Running skillpkg under other conditions than a script's: at a terminal, without root's powers,
//! or with another program in the place of a tool.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::time::Duration;

use super::{Run, User, binary, program, python, run};

/// Runs a command on a terminal, and types an answer at its first question.
const TERMINAL: &str = "
import os, pty, sys
pid, terminal = pty.fork()
if pid == 0:
    os.execv(sys.argv[2], sys.argv[2:])
screen, answer = b'', sys.argv[1].encode() + b'\\n'
try:
    while chunk := os.read(terminal, 4096):
        screen += chunk
        if answer and any(it in screen for it in (b'[y/N]', b' marked:', b'Password for')):
            os.write(terminal, answer)
            answer = b''
except OSError:
    pass
sys.stdout.buffer.write(screen)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
";

const NOBODY: u32 = 65534;

/// Waits for what another process is sure to do. The limit only keeps a failing test from hanging.
#[track_caller]
pub(crate) fn wait_until(mut condition: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if condition() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("it did not happen");
}

impl User {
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

    /// A user for whom the program `name` is this shell script.
    pub(crate) fn with_program(&self, name: &str, body: &str) -> Self {
        self.script(&format!("../first/{name}"), body);
        let mut path = self.outside("first").into_os_string();
        path.push(":");
        path.push(&self.variables["PATH"]);
        self.with("PATH", path)
    }

    /// Makes it long ago that any registry was last asked.
    pub(crate) fn age_indexes(&self) {
        let indexes = "~/.local/share/skillpkg/indexes";
        for folder in self.ls(indexes).split(' ') {
            let state = format!("{indexes}/{folder}/state.json");
            if self.has(&state) {
                let text = self.read(&state);
                self.write(&state, text.replace("\":\"20", "\":\"19"));
            }
        }
    }
}
