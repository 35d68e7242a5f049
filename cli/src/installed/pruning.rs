//! Which of a scope's copies may be removed from a root that no longer needs them.
//!
//! A receipt says only that some project installed a folder, not which one. So the rule asks who
//! else may be using the root.

/// What a root is to the scope.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum RootRole {
    /// This scope installs there, or did, and no other project does.
    Own,
    /// Like `Own`, but outside the project or inside a project within it.
    Shared,
    /// An agent's root in the project that this checkout has not written to. It may hold committed
    /// copies for teammates.
    Unused,
    /// This run's `--root`.
    Given,
    /// An earlier run's `--root`.
    GivenEarlier,
}

/// What is known of a copy that the placement does not ask for.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Leftover {
    /// The scope still pins its name, and the copy is not revoked.
    pub is_wanted: bool,
    /// This checkout wrote a copy of that name to this root.
    pub was_written: bool,
    /// This command names skills, and this is one of them or is unpinned with them.
    pub is_dropped: bool,
}

/// | the root is | a copy goes if |
/// |---|---|
/// | own | always |
/// | shared | this checkout wrote it |
/// | unused | it is not wanted |
/// | given | this command drops it |
/// | given earlier | this checkout wrote it, and it is not wanted |
pub(crate) fn may_prune(role: RootRole, copy: Leftover) -> bool {
    match role {
        RootRole::Own => true,
        RootRole::Shared => copy.was_written,
        RootRole::Unused => !copy.is_wanted,
        RootRole::Given => copy.is_dropped,
        RootRole::GivenEarlier => copy.was_written && !copy.is_wanted,
    }
}

#[cfg(test)]
mod tests {
    use super::RootRole::*;
    use super::*;

    const STRANGER: Leftover = Leftover {
        is_wanted: false,
        was_written: false,
        is_dropped: false,
    };
    const WANTED: Leftover = Leftover {
        is_wanted: true,
        ..STRANGER
    };
    const WRITTEN: Leftover = Leftover {
        was_written: true,
        ..STRANGER
    };
    const WRITTEN_AND_WANTED: Leftover = Leftover {
        is_wanted: true,
        ..WRITTEN
    };

    #[test]
    fn an_own_root_keeps_no_leftover() {
        assert!(may_prune(Own, STRANGER) && may_prune(Own, WANTED));
    }

    #[test]
    fn a_shared_root_keeps_what_another_project_wrote() {
        assert!(!may_prune(Shared, STRANGER));
        assert!(may_prune(Shared, WRITTEN) && may_prune(Shared, WRITTEN_AND_WANTED));
    }

    #[test]
    fn an_unused_root_keeps_what_is_pinned() {
        assert!(!may_prune(Unused, WANTED));
        assert!(may_prune(Unused, STRANGER));
    }

    #[test]
    fn a_given_root_loses_only_what_the_command_drops() {
        assert!(!may_prune(Given, STRANGER) && !may_prune(Given, WRITTEN));
        assert!(may_prune(
            Given,
            Leftover {
                is_dropped: true,
                ..STRANGER
            }
        ));
    }

    #[test]
    fn a_root_given_earlier_loses_our_copy_once_it_is_unpinned() {
        assert!(!may_prune(GivenEarlier, STRANGER) && !may_prune(GivenEarlier, WRITTEN_AND_WANTED));
        assert!(may_prune(GivenEarlier, WRITTEN));
    }
}
