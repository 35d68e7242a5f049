//! The last step of a sync: making the change that was prepared, and reporting on it.

use skillpkg_index_format::Name;

use super::errors::{Obstacle, SyncError};
use super::warnings::SyncWarning;
use super::{
    Attempt, LockMode, OnBlocked, Options, Prepared, Request, SetupHint, SyncReport, advice,
    commit, patch_files,
};
use crate::installed::unlocked::Provenance;
use crate::project::DryRun;
use crate::project::lockfile::Pins;
use crate::project::manifest::{Manifest, Requirement, Source};
use crate::sources::Sources;
use crate::system::{Diagnostic, Diagnostics, Error, Message, Result};

impl Prepared<'_> {
    pub(crate) fn pins(&self) -> &Pins {
        &self.attempt.pins
    }

    pub(crate) fn is_held(&self, name: &Name) -> bool {
        self.held.contains(name)
    }

    /// Whether another skill is to take the place of the one that has `name`.
    pub(crate) fn is_replaced(&self, name: &Name) -> bool {
        self.attempt.replaced.contains_key(name)
    }

    /// For each skill that another one is to replace, a sentence that says so.
    pub(crate) fn replacements(&self) -> Vec<Message> {
        let machine = self.request.project.context.machine;
        let warnings = self.replacement_warnings(DryRun::Yes);
        warnings.map(|it| it.describe(machine)).collect()
    }

    fn replacement_warnings(&self, dry_run: DryRun) -> impl Iterator<Item = SyncWarning> {
        let replaced = self.attempt.replaced.clone().into_iter();
        replaced.map(move |(name, sources)| SyncWarning::Replaced {
            name,
            sources,
            dry_run,
        })
    }

    /// Makes the roots, the lockfile and `manifest` what was prepared, unless this is a dry run.
    /// Once they are, nothing can fail: what goes wrong later is in `diagnostics`.
    pub(crate) fn commit(
        self,
        manifest: &Manifest,
        setup_hint: SetupHint,
        sources: &mut Sources,
        diagnostics: &mut Diagnostics,
    ) -> Result<SyncReport> {
        let Request {
            project, options, ..
        } = &self.request;
        let Attempt { pins, plan, .. } = &self.attempt;
        let mut manifest = manifest.clone();
        let entry =
            |(name, source): (&Name, &Source)| (name.clone(), Requirement::Source(source.clone()));
        manifest.set_skills(&Vec::from_iter(self.moved.iter().map(entry)))?;
        for name in self.attempt.patches.emptied.keys() {
            manifest.remove_patch(name)?;
        }
        let manifest = &manifest;
        let placer = self.request.placer(pins, &self.targets)?;
        let mut report = SyncReport::of(plan, &project.lockfile.pins, pins, options.dry_run);
        for change in &mut report.changes {
            change.replaced = self.attempt.replaced.get(&change.name).cloned();
        }
        if options.dry_run == DryRun::No {
            let committed = commit::commit(&self, manifest, diagnostics);
            report.backups = committed.inspect_err(|_| self.staging.close(diagnostics))?;
        }
        for warning in self.replacement_warnings(options.dry_run) {
            diagnostics.warn(warning);
        }
        for (name, source) in &self.moved {
            let (name, source) = (name.clone(), source.clone());
            diagnostics.note(SyncWarning::Moved { name, source });
        }
        patch_files::report(&self, diagnostics);
        advice::on_origins(&self, &report, diagnostics);
        advice::on_removals(
            project,
            &self.targets.roots,
            &self.attempt,
            options.dry_run,
            diagnostics,
        );
        advice::on_unreachable_copies(&self.request, diagnostics);
        advice::on_additions(&self, manifest, diagnostics);
        advice::on_placement(&self, &placer, &report, diagnostics);
        self.report_what_is_left(diagnostics);
        if options.dry_run == DryRun::No
            && let Err(error) = advice::on_new_copies(
                &self,
                &placer,
                manifest,
                &report,
                setup_hint,
                sources,
                diagnostics,
            )
        {
            diagnostics.warn(error);
        }
        Ok(report)
    }

    /// Reports each way in which the roots still differ from the pins.
    fn report_what_is_left(&self, diagnostics: &mut Diagnostics) {
        let Options {
            lockfile,
            on_blocked,
            ..
        } = self.request.options;
        let Attempt { verdicts, plan, .. } = &self.attempt;
        for modified in plan
            .modified
            .iter()
            .filter(|it| !plan.is_inactive(&it.folder))
        {
            if lockfile == LockMode::Update || self.request.options.expects_edits {
                diagnostics.warn(SyncWarning::ChangesKept(modified.clone()));
            } else {
                diagnostics.problem(SyncError::Modified(modified.clone()));
            }
        }
        for copy in &plan.with_cloned_code {
            if let Some(code) = copy.unlocked_code(Provenance::Clone) {
                diagnostics.warn(code);
            }
        }
        let revoked = verdicts.revoked_pins.values().cloned().map(Error::from);
        let obstacles = plan
            .blocked
            .values()
            .flatten()
            .cloned()
            .map(|obstacle: Obstacle| match lockfile {
                LockMode::Update => obstacle.into(),
                LockMode::Locked => SyncError::NotAsLocked(obstacle).into(),
            });
        for error in revoked.chain(obstacles) {
            if on_blocked == OnBlocked::Warn {
                diagnostics.warn(error);
            } else {
                diagnostics.problem(error);
            }
        }
    }
}
