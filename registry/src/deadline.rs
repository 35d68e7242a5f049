//! How long skillpkg waits for anything.

use std::time::{Duration, Instant};

use crate::Client;

/// Even a hook that is out of time gives a server this long.
const SHORTEST_WAIT: Duration = Duration::from_millis(400);

/// What is waited for. Each kind may take a multiple of the user's time-out.
#[derive(Clone, Copy)]
pub enum Wait {
    /// An answer from a server, or from a program that only looks something up.
    Answer,
    /// Data from a git server that says that it is preparing some.
    Preparation,
    /// Git, which at a terminal may be asking for a password.
    Prompt,
    /// A git server that has a push, and is running its hooks.
    Hooks,
    /// `ssh-keygen` or `gpg`, which may wait for a passphrase or for a touch on a key.
    Signing,
    /// Importing all of a skill's packages once.
    Imports,
    /// Another skillpkg.
    Lock,
    /// pip, uv or npm, which say nothing while they download or compile.
    Installer,
}

impl Client {
    pub fn time_for(&self, wait: Wait) -> Duration {
        if self.has_short_timeout {
            return self.settings.timeout;
        }
        let factor = match wait {
            Wait::Answer => 1,
            Wait::Preparation => 3,
            Wait::Prompt if self.settings.interactive => 10,
            Wait::Prompt => 1,
            Wait::Hooks | Wait::Signing | Wait::Imports => 10,
            Wait::Lock => 20,
            Wait::Installer => 120,
        };
        self.settings.timeout * factor
    }

    /// The same for a server or a lock. A hook has that time once, for all of them together.
    pub(crate) fn time_left_for(&self, wait: Wait) -> Duration {
        let lost = self.lost_time();
        let whole = self.time_for(wait);
        let left = whole.saturating_sub(lost.to_servers + lost.to_locks);
        match wait {
            Wait::Lock => left,
            _ => left.max(SHORTEST_WAIT.min(whole)),
        }
    }
}

/// What a hook has lost since its last exchange with a server that worked.
#[derive(Clone, Copy, Default)]
pub(crate) struct LostTime {
    pub to_servers: Duration,
    pub to_locks: Duration,
}

/// A time that data can put off. Each byte earns a millisecond, and no more than `timeout` can be
/// saved up. So a transfer ends once it stays under 1 KB a second, however fast it began.
pub(crate) struct Deadline {
    at: Instant,
    timeout: Duration,
}

impl Deadline {
    pub(crate) fn new(timeout: Duration, now: Instant) -> Self {
        Self {
            at: now + timeout,
            timeout,
        }
    }

    pub(crate) fn extend(&mut self, bytes: u64, now: Instant) {
        let earned = Duration::from_millis(bytes).min(self.timeout);
        self.at = (self.at + earned).min(now + self.timeout);
    }

    pub(crate) fn has_passed(&self, now: Instant) -> bool {
        now > self.at
    }
}

/// What has come of an exchange with a git server so far.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Activity {
    /// Grows with each progress report. A server can send those for ever.
    pub reports: u64,
    pub bytes: u64,
}

/// Why an exchange was given up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stall {
    Silent(Duration),
    Slow,
}

/// Tells a healthy exchange with a git server from one that will not end.
pub(crate) struct StallDetector {
    longest_silence: Duration,
    last_heard: Instant,
    deadline: Deadline,
    seen: Activity,
}

impl StallDetector {
    pub(crate) fn new(longest_silence: Duration, timeout: Duration, now: Instant) -> Self {
        Self {
            longest_silence,
            last_heard: now,
            deadline: Deadline::new(timeout.max(longest_silence), now),
            seen: Activity::default(),
        }
    }

    pub(crate) fn check(&mut self, activity: Activity, now: Instant) -> Result<(), Stall> {
        if activity != self.seen {
            let new_bytes = activity.bytes.saturating_sub(self.seen.bytes);
            self.deadline.extend(new_bytes, now);
            self.last_heard = now;
            self.seen = activity;
        }
        if now - self.last_heard > self.longest_silence {
            return Err(Stall::Silent(self.longest_silence));
        }
        if self.deadline.has_passed(now) {
            return Err(Stall::Slow);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SILENCE: Duration = Duration::from_secs(30);

    /// When and why an exchange of a day is given up. `at` gives its activity up to each second.
    fn outcome(at: impl Fn(u64) -> (u64, u64)) -> Option<(u64, Stall)> {
        let start = Instant::now();
        let mut detector = StallDetector::new(SILENCE, SILENCE * 3, start);
        (1..86_400).find_map(|second| {
            let (reports, bytes) = at(second);
            let now = start + Duration::from_secs(second);
            let stall = detector.check(Activity { reports, bytes }, now).err()?;
            Some((second, stall))
        })
    }

    #[test]
    fn silence_ends_an_exchange() {
        assert_eq!(outcome(|_| (0, 0)), Some((31, Stall::Silent(SILENCE))));
    }

    #[test]
    fn reports_and_a_trickle_put_the_end_off_only_for_a_while() {
        assert_eq!(outcome(|second| (second, 0)), Some((91, Stall::Slow)));
        assert_eq!(outcome(|second| (0, second)), Some((91, Stall::Slow)));
    }

    #[test]
    fn a_fast_start_buys_no_time_for_a_trickle() {
        let outcome = outcome(|second| (0, (1 << 30) + second));
        assert_eq!(outcome, Some((92, Stall::Slow)));
    }

    #[test]
    fn a_slow_transfer_goes_on() {
        assert_eq!(outcome(|second| (0, second * 1100)), None);
    }
}
