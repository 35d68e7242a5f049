//! Ctrl-C. The run is asked to stop and clean up. If it does not soon, because it is waiting or
//! computing, the process is ended under it, which is safe at any moment outside a commit.

use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{io, thread};

use signal_hook::consts::{SIGINT, SIGTERM};
use skillpkg::{Code, Message};
use skillpkg_registry::{Interrupt, end_children, platform};

use crate::outcome::{INTERRUPTED, Outcome};
use crate::terminal::{Output, Terminal};

const TICK: Duration = Duration::from_millis(20);
/// How long the run has to stop by itself.
const GRACE: Duration = Duration::from_millis(650);

/// A second signal ends the process at once.
pub(crate) fn catch(interrupt: &Interrupt, output: Output) -> io::Result<()> {
    for signal in [SIGINT, SIGTERM] {
        let flag = &interrupt.flag;
        signal_hook::flag::register_conditional_shutdown(signal, INTERRUPTED.into(), flag.clone())?;
        signal_hook::flag::register(signal, flag.clone())?;
    }
    platform::adopt_orphans();
    let interrupt = interrupt.clone();
    thread::Builder::new().spawn(move || watch(&interrupt, output))?;
    Ok(())
}

fn watch(interrupt: &Interrupt, output: Output) {
    while !interrupt.is_requested() {
        thread::sleep(TICK);
    }
    let mut deadline = Instant::now() + GRACE;
    end_children();
    loop {
        match interrupt.stop_commits() {
            // The report of a commit, which names its backups, gets its own time.
            None => deadline = Instant::now() + GRACE,
            Some(_no_commits) if Instant::now() > deadline => exit(output),
            Some(_) => {}
        }
        thread::sleep(TICK);
    }
}

fn exit(output: Output) -> ! {
    // The run may be stuck in writing to a pipe, and then so is this.
    let (printing, printed) = mpsc::channel();
    let print = move || {
        let outcome = Outcome::failed(Message::new(Code::Interrupted, "interrupted"));
        outcome.print_failure(&mut Terminal::new(output));
        printing.send(())
    };
    if thread::Builder::new().spawn(print).is_ok() {
        printed.recv_timeout(TICK * 5).ok();
    }
    signal_hook::low_level::exit(INTERRUPTED.into())
}
