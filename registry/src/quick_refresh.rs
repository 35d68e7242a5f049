//! Refreshing a registry for a command that could do without that.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use skillpkg_index_format::Name;

use crate::error::IndexError;
use crate::{Registry, Result, disk};

/// How long such a command waits for an answer.
const TIMEOUT: Duration = Duration::from_millis(2500);
/// How long a registry that gave none is left alone.
const PAUSE: SignedDuration = SignedDuration::from_mins(10);

impl Registry<'_> {
    /// Like [`Registry::refresh`], but soon gives up on a server that sends nothing, and then does
    /// not ask it again for a while.
    pub fn refresh_quickly(&self, names: &[Name]) -> Result<()> {
        if !self.is_remote() || self.client.settings.offline || self.has_refreshed(names) {
            return self.refresh(names);
        }
        if self.was_recently_silent() {
            return Err(IndexError::RecentlySilent {
                address: self.address.clone(),
                minutes: PAUSE.as_mins(),
            }
            .into());
        }
        let client = self.client.with_short_timeout(TIMEOUT);
        let quick = Registry::new(&client, self.address.clone());
        let result = quick.refresh(names);
        self.take_refreshes_of(&quick);
        if !result.as_ref().is_err_and(|error| error.is_timeout()) {
            return result;
        }
        let now = Timestamp::now().to_string();
        // Without the marker, the next run only waits again.
        disk::replace(&self.accepted.silence_marker(), now.as_bytes()).ok();
        Err(IndexError::NoQuickAnswer {
            address: self.address.clone(),
            limit: client.settings.timeout,
        }
        .into())
    }

    fn was_recently_silent(&self) -> bool {
        let text = std::fs::read_to_string(self.accepted.silence_marker()).unwrap_or_default();
        // A time in the future means that the clock was wrong.
        text.parse()
            .is_ok_and(|time| Timestamp::now().duration_since(time).abs() < PAUSE)
    }
}
