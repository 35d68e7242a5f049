//! Git's fetch protocol over anonymous HTTP. Gix's own fetch cannot leave the files out, and starts
//! each time with a handshake and a list of refs. So this uses the layer below it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, PoisonError};

use gix::ObjectId;
use gix::protocol::fetch::{Arguments, Response};
use gix::protocol::handshake::Ref;
use gix::protocol::ls_refs::RefPrefixes;
use gix::protocol::transport::client::TransportWithoutIO;
use gix::protocol::transport::client::blocking_io::{ExtendedBufRead, http};
use gix::protocol::transport::{Protocol, Service};
use gix::protocol::{Command, Handshake, LsRefsCommand};

use super::Repo;
use super::fetch::{Depth, Files};
use super::gix_fetch::{Meter, WebOptions};
use crate::error::{LibraryError, SystemError};
use crate::{Address, Error, Result};

pub(super) type Transport = http::Transport<http::reqwest::Remote>;

pub(super) struct Connection {
    transport: Transport,
    handshake: Handshake,
}

/// For each registry's address, the connection that last fetched from it.
#[derive(Default)]
pub(crate) struct IdleConnections(Mutex<BTreeMap<String, Connection>>);

impl IdleConnections {
    pub(super) fn keep(&self, address: &Address, connection: Connection) {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.insert(address.to_string(), connection);
    }

    pub(super) fn take(&self, address: &Address) -> Option<Connection> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.remove(&address.to_string())
    }
}

/// A branch or tag on a server.
pub(super) struct RemoteRef {
    pub name: String,
    /// What the ref names, which may be a tag object.
    pub id: ObjectId,
    pub commit: ObjectId,
}

/// Objects to fetch into a repository that has no refs.
pub(super) struct Wanted {
    pub ids: Vec<ObjectId>,
    pub depth: Depth,
    pub files: Files,
    pub into: PathBuf,
}

/// Some hosts serve git only to a client whose name starts like git's.
fn agent() -> (&'static str, Option<String>) {
    let name = concat!("git/skillpkg-", env!("CARGO_PKG_VERSION"));
    ("agent", Some(name.to_owned()))
}

fn library(error: impl std::error::Error) -> Error {
    SystemError::Library(LibraryError::new(&error)).into()
}

/// It connects at its first request.
pub(super) fn transport(address: &Address) -> Result<Transport> {
    let url = gix::Url::try_from(address.to_string().as_str()).map_err(library)?;
    Ok(http::connect(url, Protocol::V2, false))
}

impl Connection {
    /// Goes on from one of gix's own fetches.
    pub(super) fn after(transport: Transport, handshake: Handshake) -> Self {
        Self {
            transport,
            handshake,
        }
    }

    pub(super) fn open(address: &Address, options: WebOptions, mut meter: Meter) -> Result<Self> {
        let mut transport = transport(address)?;
        transport.configure(&*options.for_transport())?;
        let handshake = gix::protocol::handshake(
            &mut transport,
            Service::UploadPack,
            |_| Ok(None),
            Vec::new(),
            &mut meter,
        )?;
        Ok(Self {
            transport,
            handshake,
        })
    }

    /// The refs whose names start with one of `prefixes`.
    pub(super) fn refs(&mut self, prefixes: &[String], mut meter: Meter) -> Result<Vec<RemoteRef>> {
        // In the old protocol, a server starts by listing them all.
        let listed = match &self.handshake.refs {
            Some(all) => all.clone(),
            None => {
                let mut asked = RefPrefixes::new();
                asked.extend(prefixes.iter().map(|prefix| prefix.as_str().into()));
                LsRefsCommand::new(Some(asked), &self.handshake.capabilities, agent())
                    .invoke_blocking(&mut self.transport, &mut meter, false)?
            }
        };
        let mut refs: Vec<RemoteRef> = listed.iter().filter_map(remote_ref).collect();
        refs.retain(|found| prefixes.iter().any(|it| found.name.starts_with(it)));
        Ok(refs)
    }

    /// A server that cannot leave out history or files sends them too.
    pub(super) fn fetch(&mut self, wanted: &Wanted, meter: Meter, stop: &AtomicBool) -> Result<()> {
        let Some(hash) = wanted.ids.first().map(ObjectId::kind) else {
            return Ok(());
        };
        let version = self.handshake.server_protocol_version;
        let mut features = Command::Fetch.default_features(version, &self.handshake.capabilities);
        features.retain(|(name, _)| *name != "sideband-all");
        features.push(agent());
        Response::check_required_features(version, &features)?;
        let mut arguments = Arguments::new(version, features, false);
        for id in &wanted.ids {
            arguments.want(id);
        }
        if wanted.depth == Depth::Tip && arguments.can_use_deepen() {
            arguments.deepen(1);
        }
        if wanted.files == Files::Later && arguments.can_use_filter() {
            arguments.filter("blob:none");
        }
        let mut reply = arguments.send(&mut self.transport, true).map_err(library)?;
        Response::from_line_reader(version, &mut reply, true, false)?;
        let reports = meter.clone();
        reply.set_progress_handler(Some(Box::new(move |_is_error, _text| {
            reports.count_report();
            std::ops::ControlFlow::Continue(())
        })));
        Repo::create_with(&wanted.into, hash)?;
        gix::odb::pack::Bundle::write_to_directory(
            &mut reply,
            Some(&wanted.into.join("objects/pack")),
            &mut meter.clone(),
            stop,
            None::<gix::objs::find::Never>,
            hash,
            Default::default(),
        )?;
        // The connection can be used again only once the reply has been read to its end.
        if reply.stopped_at().is_none() {
            std::io::copy(&mut reply, &mut std::io::sink())?;
        }
        Ok(())
    }
}

fn remote_ref(listed: &Ref) -> Option<RemoteRef> {
    let (name, id, peeled) = listed.unpack();
    Some(RemoteRef {
        name: name.to_string(),
        id: id?.to_owned(),
        commit: peeled.or(id)?.to_owned(),
    })
}
