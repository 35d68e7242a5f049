//! The report of a sync, which all commands that change a root share.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use skillpkg::ops::{Backup, Change, ChangeKind, SyncReport};
use skillpkg::{Machine, plural, some_of};

use crate::session::Report;
use crate::terminal::{BOLD, DIM, GREEN, PLAIN, RED, Span, Terminal, YELLOW};

impl Report for SyncReport {
    fn print(&self, terminal: &mut Terminal, machine: &Machine) {
        terminal.summary(&summary(self));
        print_changes(terminal, machine, &self.changes, self.dry_run);
        print_backups(terminal, machine, &self.backups);
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Verb {
    /// Its place in a summary.
    order: u8,
    done: &'static str,
    planned: &'static str,
}

impl Verb {
    fn of(change: &Change) -> Self {
        let (order, done, planned) = match change.action {
            ChangeKind::Installed => (0, "Installed", "Would install"),
            ChangeKind::Updated if change.replaced.is_none() => (1, "Updated", "Would update"),
            ChangeKind::Updated => (2, "Replaced", "Would replace"),
            ChangeKind::Removed => (3, "Removed", "Would remove"),
            ChangeKind::Pruned => (4, "Pruned copies of", "Would prune copies of"),
            ChangeKind::Enabled => (5, "Enabled", "Would enable"),
            ChangeKind::Disabled => (6, "Disabled", "Would disable"),
            ChangeKind::Linked => (7, "Linked", "Would link"),
            ChangeKind::Unlinked => (8, "Unlinked", "Would unlink"),
        };
        Self {
            order,
            done,
            planned,
        }
    }
}

/// Such as "Installed 2 skills, removed 1".
pub(crate) fn summary(report: &SyncReport) -> String {
    let mut counts: BTreeMap<Verb, usize> = BTreeMap::new();
    for change in &report.changes {
        *counts.entry(Verb::of(change)).or_default() += 1;
    }
    let mut parts = Vec::new();
    for (verb, count) in counts {
        let verb = if report.dry_run {
            verb.planned
        } else {
            verb.done
        };
        if parts.is_empty() {
            parts.push(format!("{verb} {}", plural(count, "skill")));
        } else {
            parts.push(format!("{} {count}", verb.to_lowercase()));
        }
    }
    if parts.is_empty() {
        return format!(
            "Nothing changed: checked {}",
            plural(report.locked, "skill")
        );
    }
    parts.join(", ")
}

/// A line for each skill, or one for many new ones. A dry run names every folder, and a real run
/// only the roots.
pub(crate) fn print_changes(
    terminal: &mut Terminal,
    machine: &Machine,
    changes: &[Change],
    dry_run: bool,
) {
    let is_new = |change: &&Change| change.action == ChangeKind::Installed;
    let is_folded = !dry_run && terminal.is_too_long(changes.iter().filter(is_new).count());
    if is_folded {
        let names = some_of(changes.iter().filter(is_new).map(|change| &change.name));
        terminal.status(&[(GREEN, &" + "), (PLAIN, &names)]);
    }
    for change in changes {
        if is_folded && is_new(&change) {
            continue;
        }
        let mark: Span = match change.action {
            ChangeKind::Installed | ChangeKind::Enabled => (GREEN, &" + "),
            ChangeKind::Updated | ChangeKind::Linked | ChangeKind::Unlinked => (YELLOW, &" ~ "),
            ChangeKind::Removed => (RED, &" - "),
            ChangeKind::Pruned | ChangeKind::Disabled => (DIM, &" - "),
        };
        let versions = match &change.previous {
            _ if [ChangeKind::Linked, ChangeKind::Unlinked].contains(&change.action) => {
                String::new()
            }
            Some(previous) if *previous != change.version => {
                format!(" {previous} -> {}", change.version)
            }
            _ => format!(" {}", change.version),
        };
        terminal.status(&[mark, (BOLD, &change.name), (PLAIN, &versions)]);
        if dry_run {
            for path in &change.paths {
                terminal.status(&[(DIM, &format!("     write {}", machine.show(path)))]);
            }
            for path in &change.removed {
                terminal.status(&[(DIM, &format!("     remove {}", machine.show(path)))]);
            }
        }
    }
    if !dry_run {
        print_roots(
            terminal,
            machine,
            "Into",
            changes.iter().flat_map(|change| &change.paths),
        );
        print_roots(
            terminal,
            machine,
            "Out of",
            changes.iter().flat_map(folders_that_left_a_root),
        );
    }
}

/// A folder that gave way to one of another name, as a copy does to a link, is not among them.
fn folders_that_left_a_root(change: &Change) -> impl Iterator<Item = &PathBuf> {
    change.removed.iter().filter(|removed| {
        let mut written = change.paths.iter();
        !written.any(|path| path.parent() == removed.parent())
    })
}

fn print_roots<'a>(
    terminal: &mut Terminal,
    machine: &Machine,
    label: &str,
    folders: impl Iterator<Item = &'a PathBuf>,
) {
    let roots: BTreeSet<String> = folders
        .filter_map(|folder| folder.parent())
        .map(|root| machine.show(root))
        .collect();
    if !roots.is_empty() {
        terminal.status(&[(DIM, &format!("{label} {}", some_of(roots)))]);
    }
}

/// Not even `--quiet` hides where the user's files went.
pub(crate) fn print_backups(terminal: &mut Terminal, machine: &Machine, backups: &[Backup]) {
    for backup in backups {
        let line = backup_line(backup, machine);
        terminal.stderr(&[(PLAIN, &line)]);
    }
}

pub(crate) fn backup_line(Backup { of, path }: &Backup, machine: &Machine) -> String {
    format!(
        "Saved a backup of {} in {}",
        machine.show(of),
        path.display()
    )
}
