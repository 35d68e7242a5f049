//! Fetching with gix, which cannot be stopped while it waits for a server. So it works on a thread
//! of its own, which is left behind if the server stalls.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use gix::progress::{Id, MessageLevel, Step, StepShared, Unit};
use gix::protocol::transport::client::blocking_io::http;
use gix::remote::fetch::{Shallow, Tags};
use gix::remote::{Direction, ref_map};

use super::connection::{self, Connection};
use super::{Depth, Repo};
use crate::deadline::{Activity, StallDetector};
use crate::error::GitError;
use crate::process::TICK;
use crate::tls::Tls;
use crate::{Address, Client, Result, Wait};

pub(super) struct GixFetch {
    pub address: Address,
    pub into: PathBuf,
    pub refspecs: Vec<String>,
    pub depth: Depth,
}

impl GixFetch {
    /// Fetches, and returns how many refs the server had for the refspecs.
    pub(super) fn run(self, client: &Client) -> Result<usize> {
        let (address, options) = (self.address.clone(), WebOptions::of(client));
        let (found, connection) = supervise(client, &address, move |meter, stop| {
            self.fetch(options, meter, stop)
        })?;
        client.idle_connections.keep(&address, connection);
        Ok(found)
    }

    fn fetch(
        self,
        options: WebOptions,
        meter: Meter,
        stop: &AtomicBool,
    ) -> Result<(usize, Connection)> {
        let repo = Repo::open(&self.into)?;
        let remote = repo
            .gix
            .remote_at(self.address.to_string().as_str())?
            .with_refspecs(self.refspecs.iter().map(String::as_str), Direction::Fetch)?
            .with_fetch_tags(Tags::None);
        let mut transport = connection::transport(&self.address)?;
        let outcome = remote
            .to_connection_with_transport(&mut transport)
            .with_credentials(|_| Ok(None))
            .with_transport_options(options.for_transport())
            .prepare_fetch(meter.clone(), ref_map::Options::default())?
            .with_shallow(match self.depth {
                Depth::Tip => Shallow::DepthAtRemote(NonZeroU32::MIN),
                Depth::Everything => Shallow::NoChange,
            })
            .receive(meter, stop)?;
        let connection = Connection::after(transport, outcome.handshake);
        Ok((outcome.ref_map.mappings.len(), connection))
    }
}

/// Runs one exchange with a server, and gives it up if the server stalls or the user interrupts.
pub(super) fn supervise<T: Send + 'static>(
    client: &Client,
    address: &Address,
    exchange: impl FnOnce(Meter, &AtomicBool) -> Result<T> + Send + 'static,
) -> Result<T> {
    client.exchange(|| watch(client, address, exchange))
}

fn watch<T: Send + 'static>(
    client: &Client,
    address: &Address,
    exchange: impl FnOnce(Meter, &AtomicBool) -> Result<T> + Send + 'static,
) -> Result<T> {
    let _task = client.progress.start(&format!("Fetching {address}"), 0);
    client.progress.detail(&format!("fetching {address}"));
    let mut detector = StallDetector::new(
        client.time_left_for(Wait::Answer),
        client.time_for(Wait::Preparation),
        Instant::now(),
    );
    let meter = Meter::default();
    let stop = Arc::new(AtomicBool::new(false));
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn({
        let (meter, stop) = (meter.clone(), stop.clone());
        move || sender.send(exchange(meter, &stop)).is_ok()
    })?;
    loop {
        match receiver.recv_timeout(TICK) {
            Ok(result) => return result,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                let address = address.clone();
                return Err(GitError::NoResult { address }.into());
            }
        }
        let checked = client.checkpoint().and_then(|()| {
            let address = address.clone();
            let checked = detector.check(meter.activity(), Instant::now());
            checked.map_err(|stall| GitError::Stalled { address, stall }.into())
        });
        if let Err(error) = checked {
            stop.store(true, Ordering::Relaxed);
            return Err(error);
        }
    }
}

/// How gix's web client is set up.
#[derive(Clone, Copy)]
pub(super) struct WebOptions {
    /// Longer than [`supervise`] waits, since that must be the one to notice silence.
    read_timeout: Duration,
    tls: Tls,
}

impl WebOptions {
    pub(super) fn of(client: &Client) -> Self {
        Self {
            read_timeout: client.time_for(Wait::Answer) * 2,
            tls: Tls::of(&client.settings),
        }
    }

    pub(super) fn for_transport(self) -> Box<dyn std::any::Any> {
        let backend = http::reqwest::Options {
            configure_client: Some(Box::new(move |builder| {
                let builder = self.tls.configure(builder.timeout(self.read_timeout));
                builder.map_err(gix::Error::from_error)
            })),
            ..Default::default()
        };
        Box::new(http::Options {
            backend: Some(Arc::new(Mutex::new(backend))),
            ..Default::default()
        })
    }
}

/// Adds up the progress of all of gix's steps. It counts the bytes that it reads and unpacks, and
/// relays each report of the server's as a new name for a step.
#[derive(Clone, Default)]
pub(super) struct Meter {
    bytes: Arc<AtomicU64>,
    reports: Arc<AtomicU64>,
    /// Gix checks its work by the counters that it asks for, so no two steps may share one.
    counters: Arc<Mutex<Vec<StepShared>>>,
}

impl Meter {
    pub(super) fn count_report(&self) {
        self.reports.fetch_add(1, Ordering::Relaxed);
    }

    fn activity(&self) -> Activity {
        let mut bytes = self.bytes.load(Ordering::Relaxed);
        for counter in self.counters().iter() {
            bytes += counter.load(Ordering::Relaxed) as u64;
        }
        Activity {
            reports: self.reports.load(Ordering::Relaxed),
            bytes,
        }
    }

    fn counters(&self) -> MutexGuard<'_, Vec<StepShared>> {
        self.counters.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl gix::Count for Meter {
    fn set(&self, _: Step) {}

    fn step(&self) -> Step {
        0
    }

    fn inc_by(&self, step: Step) {
        self.bytes.fetch_add(step as u64, Ordering::Relaxed);
    }

    fn counter(&self) -> StepShared {
        let counter = StepShared::default();
        self.counters().push(counter.clone());
        counter
    }
}

impl gix::Progress for Meter {
    fn init(&mut self, _: Option<Step>, _: Option<Unit>) {}

    fn set_name(&mut self, _: String) {
        self.count_report();
    }

    fn name(&self) -> Option<String> {
        None
    }

    fn id(&self) -> Id {
        gix::progress::UNKNOWN
    }

    fn message(&self, _: MessageLevel, _: String) {}
}

impl gix::NestedProgress for Meter {
    type SubProgress = Self;

    fn add_child(&mut self, _: impl Into<String>) -> Self {
        self.clone()
    }

    fn add_child_with_id(&mut self, _: impl Into<String>, _: Id) -> Self {
        self.clone()
    }
}
