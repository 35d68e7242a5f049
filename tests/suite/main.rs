//! Tests that drive the real binary against real git, Python and npm, on loopback alone.

#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]
#![expect(
    clippy::disallowed_methods,
    reason = "the tests find their tools by the environment"
)]

mod agents;
mod aliases;
mod archives;
mod bundles;
mod catalogue;
mod clones;
mod commands;
mod confinement;
mod conflicts;
mod contract;
mod docs;
mod edits;
mod environments;
mod faults;
mod formats;
mod gitignore;
#[cfg(unix)]
mod guides;
mod history;
mod hosts;
mod inputs;
mod limits;
mod links;
mod loading;
mod lockfile;
mod logins;
mod manifest;
mod marketplace;
mod mirror;
mod notes;
mod organisation;
mod parallel;
mod patches;
mod per_agent;
mod policy;
mod races;
mod reading_limits;
mod roots;
mod sequences;
mod site;
mod sources;
mod stored_state;
mod stores;
mod support;
mod switches;
mod systems;
mod terminal;
mod trust;
mod waiting;
