//! Waiting for another program, and ending it with all that it has started.
//!
//! Programs stay in our process group, so that their prompts, Ctrl-Z and a closed terminal work as
//! they would without us.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::process::{Child, Output};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System};

use crate::error::SystemError;
use crate::{Client, Result, Wait};

/// How often a wait looks at the clock.
pub(crate) const TICK: Duration = Duration::from_millis(20);
/// How long to keep reading after a program has exited. A helper that it started may hold its
/// pipes open.
const PIPE_GRACE: Duration = Duration::from_secs(1);
/// How long a program has to clean up before it is killed.
const EXIT_GRACE: Duration = Duration::from_millis(200);
/// A server can make git print without end, and the cause of a failure comes last.
const KEPT_STDERR_BYTES: usize = 1 << 20;

enum Chunk {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
}

#[derive(Default)]
struct Printed {
    stdout: Vec<u8>,
    stderr: Vec<u8>,
    chunks: u64,
}

impl Printed {
    fn add(&mut self, chunk: Chunk) {
        match chunk {
            Chunk::Stdout(bytes) => self.stdout.extend(bytes),
            Chunk::Stderr(bytes) => self.stderr.extend(bytes),
        }
        self.chunks += 1;
        if self.stderr.len() > 2 * KEPT_STDERR_BYTES {
            self.stderr.drain(..KEPT_STDERR_BYTES);
        }
    }
}

impl Client {
    /// Waits for `child`, and reads the streams of it that are piped. It is ended if it takes too
    /// long, or if the user interrupts. `program` is its name.
    pub fn wait_for(&self, program: &str, child: Child, wait: Wait) -> Result<Output> {
        let (start, limit) = (Instant::now(), self.time_for(wait));
        self.watch(child, |_| {
            if start.elapsed() > limit {
                let program = program.to_owned();
                return Err(SystemError::ProgramTimedOut { program, limit }.into());
            }
            Ok(())
        })
    }

    /// Like [`Client::wait_for`], until `check` fails. That is told how often the child has printed.
    pub(crate) fn watch(
        &self,
        mut child: Child,
        mut check: impl FnMut(u64) -> Result<()>,
    ) -> Result<Output> {
        let result = read_until_exit(&mut child, |chunks| {
            self.checkpoint()?;
            check(chunks)
        });
        if result.is_err() && child.try_wait()?.is_none() {
            end_tree(Pid::from_u32(child.id()));
            child.kill()?;
            child.wait()?;
        }
        // Ctrl-C reaches the child too, and its failure then says nothing.
        self.checkpoint()?;
        result
    }
}

fn read_until_exit(child: &mut Child, mut check: impl FnMut(u64) -> Result<()>) -> Result<Output> {
    let chunks = read_in_background(child)?;
    let mut printed = Printed::default();
    let mut exited = None;
    let mut pause = Duration::from_micros(50);
    loop {
        let mut has_open_pipes = true;
        match chunks.recv_timeout(TICK) {
            Ok(chunk) => printed.add(chunk),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => has_open_pipes = false,
        }
        let Some(status) = child.try_wait()? else {
            check(printed.chunks)?;
            if !has_open_pipes {
                std::thread::sleep(pause);
                pause = (pause + pause / 4).min(TICK);
            }
            continue;
        };
        if !has_open_pipes || exited.get_or_insert_with(Instant::now).elapsed() > PIPE_GRACE {
            return Ok(Output {
                status,
                stdout: printed.stdout,
                stderr: printed.stderr,
            });
        }
    }
}

/// Reads the child's pipes on threads. The channel closes when both have ended.
fn read_in_background(child: &mut Child) -> io::Result<Receiver<Chunk>> {
    let (sender, receiver) = mpsc::sync_channel(64);
    if let Some(pipe) = child.stdout.take() {
        forward(pipe, Chunk::Stdout, sender.clone())?;
    }
    if let Some(pipe) = child.stderr.take() {
        forward(pipe, Chunk::Stderr, sender)?;
    }
    Ok(receiver)
}

fn forward(
    mut pipe: impl Read + Send + 'static,
    wrap: fn(Vec<u8>) -> Chunk,
    to: SyncSender<Chunk>,
) -> io::Result<()> {
    let read = move || -> io::Result<()> {
        let mut buffer = [0; 8192];
        loop {
            let count = pipe.read(&mut buffer)?;
            if count == 0 || to.send(wrap(buffer[..count].to_vec())).is_err() {
                return Ok(());
            }
        }
    };
    std::thread::Builder::new().spawn(read)?;
    Ok(())
}

/// Ends every process that this one has started, directly or not.
pub fn end_children() {
    end_tree(Pid::from_u32(std::process::id()));
}

/// Asks `top` and the processes under it to end, and kills those that do not. This one is spared.
fn end_tree(top: Pid) {
    let start = Instant::now();
    let Ok(mut system) = System::new() else {
        return;
    };
    let mut tree = BTreeMap::new();
    let mut asked = BTreeSet::new();
    loop {
        let details = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        if let Some(process) = system.process(top) {
            tree.entry(top).or_insert(process.start_time());
        }
        add_descendants(&system, &mut tree);
        let is_late = start.elapsed() > EXIT_GRACE;
        let mut has_survivors = false;
        for process in tree.keys().filter_map(|pid| system.process(*pid)) {
            let is_this_one = process.pid().as_u32() == std::process::id();
            if is_this_one || process.status() == ProcessStatus::Zombie {
                continue;
            }
            has_survivors = true;
            if is_late {
                process.kill();
            } else if asked.insert(process.pid()) {
                process.kill_with(Signal::Term);
            }
        }
        if is_late || !has_survivors {
            return;
        }
        std::thread::sleep(TICK / 4);
    }
}

/// `tree` has when each process started. On Windows an orphan keeps the id of its parent, which a
/// later process may be given, so one that is older than its parent is no child.
fn add_descendants(system: &System, tree: &mut BTreeMap<Pid, u64>) {
    loop {
        let known = tree.len();
        for (pid, process) in system.processes() {
            let parents_start = process.parent().and_then(|it| tree.get(&it));
            if parents_start.is_some_and(|start| *start <= process.start_time()) {
                tree.insert(*pid, process.start_time());
            }
        }
        if tree.len() == known {
            return;
        }
    }
}
