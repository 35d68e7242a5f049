//! The report of the install road, which `install`, `update` and `remove` share.

use skillpkg::ops::{ChangeKind, InstallReport};
use skillpkg::{Error, Machine, plural, some_of};

use crate::terminal::{BOLD, DIM, GREEN, PLAIN, RED, Report, Terminal, YELLOW};

impl Report for InstallReport {
    fn text(&self, terminal: &mut Terminal, machine: &Machine) {
        let verbs = match self.dry_run {
            true => ["Would install", "Would update", "Would remove", "Would prune copies of"],
            false => ["Installed", "Updated", "Removed", "Pruned copies of"],
        };
        let mut parts = Vec::new();
        for (kind, verb) in
            [ChangeKind::Installed, ChangeKind::Updated, ChangeKind::Removed, ChangeKind::Pruned]
                .into_iter()
                .zip(verbs)
        {
            match self.changes.iter().filter(|change| change.action == kind).count() {
                0 => {}
                count if parts.is_empty() => {
                    parts.push(format!("{verb} {}", plural(count, "skill")))
                }
                count => parts.push(format!("{} {count}", verb.to_lowercase())),
            }
        }
        if parts.is_empty() {
            parts.push(format!("Nothing changed: checked {}", plural(self.locked, "skill")));
        }
        terminal.say(&[(BOLD, &parts.join(", ")), (DIM, &format!(" in {}", terminal.elapsed()))]);
        for change in &self.changes {
            let mark: crate::terminal::Span = match change.action {
                ChangeKind::Installed => (GREEN, &" + "),
                ChangeKind::Updated => (YELLOW, &" ~ "),
                ChangeKind::Removed => (RED, &" - "),
                ChangeKind::Pruned => (DIM, &" - "),
            };
            let from = change.previous.as_ref().map(|old| format!("{old} -> ")).unwrap_or_default();
            terminal.say(&[
                mark,
                (BOLD, &change.name),
                (PLAIN, &format!(" {from}{}", change.version)),
            ]);
            for (verb, paths) in [("write", &change.paths), ("remove", &change.removed)]
                .into_iter()
                .filter(|_| self.dry_run)
            {
                paths.iter().for_each(|path| {
                    terminal.say(&[(DIM, &format!("     {verb} {}", machine.show(path)))])
                });
            }
        }
        for (word, paths) in [
            ("Into", self.changes.iter().flat_map(|c| &c.paths).collect::<Vec<_>>()),
            ("Out of", self.changes.iter().flat_map(|c| &c.removed).collect()),
        ] {
            let roots: std::collections::BTreeSet<String> =
                paths.iter().filter_map(|path| Some(machine.show(path.parent()?))).collect();
            if !roots.is_empty() && !self.dry_run {
                terminal.say(&[(DIM, &format!("{word} {}", some_of(roots)))]);
            }
        }
        for backup in &self.backups {
            terminal.tell(&[(
                PLAIN,
                &format!(
                    "Saved a backup of {} in {}",
                    machine.show(&backup.of),
                    backup.path.display()
                ),
            )]);
        }
    }

    fn problems(&self) -> &[Error] {
        &self.problems
    }
}
