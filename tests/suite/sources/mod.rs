//! Skills from git repositories, folders, archives and sites.

mod archives;
mod basics;
mod checkouts;
mod choosing;
mod downloads;
mod following;
mod links;
mod looking;
mod replacing;
mod sites;
mod symlinks;
