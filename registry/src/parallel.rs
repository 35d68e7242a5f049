//! Having several requests in flight at once.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use crate::Result;

/// How many requests to one server are in flight at once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct InFlight(usize);

impl InFlight {
    /// For a server of which nothing is known.
    pub(crate) const MOST: Self = Self(32);
    const FEWEST: Self = Self(4);

    /// For a server whose first answer took `time`, with the handshake.
    ///
    /// Each further request hides some of the wait. But it costs a thread, and with HTTP/1.1 a
    /// handshake, which on a nearby server take longer than the request itself.
    pub(crate) fn for_answer_in(time: Duration) -> Self {
        let count = usize::try_from(time.as_millis() / 2).unwrap_or(usize::MAX);
        Self(count.clamp(Self::FEWEST.0, Self::MOST.0))
    }

    /// Runs `request` on every item, and starts no more after an error. The results are in the
    /// items' order.
    pub(crate) fn run<T: Sync, R: Send>(
        self,
        items: &[T],
        request: impl Fn(&T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let next = AtomicUsize::new(0);
        let work = || {
            let mut results = Vec::new();
            loop {
                let position = next.fetch_add(1, Ordering::Relaxed);
                let Some(item) = items.get(position) else {
                    return results;
                };
                let result = request(item);
                if result.is_err() {
                    next.store(items.len(), Ordering::Relaxed);
                }
                results.push((position, result));
            }
        };
        let mut results = thread::scope(|scope| {
            // If no thread can be started, this one still does all the work.
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
            let others: Vec<_> = (1..self.0.min(items.len())).map_while(spawn).collect();
            let mut results = work();
            for other in others {
                let joined = other.join();
                results.extend(joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            results
        });
        results.sort_by_key(|(position, _)| *position);
        results.into_iter().map(|(_, result)| result).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_distant_server_gets_more_requests_at_once() {
        for (millis, count) in [(0, 4), (9, 4), (20, 10), (64, 32), (30_000, 32)] {
            let time = Duration::from_millis(millis);
            assert_eq!(InFlight::for_answer_in(time), InFlight(count));
        }
    }

    #[test]
    fn results_keep_the_order_of_their_items() {
        let items = Vec::from_iter(0..500);
        let results = InFlight::MOST.run(&items, |item| Ok(*item));
        assert_eq!(results.unwrap(), items);
    }

    #[test]
    fn nothing_is_started_after_an_error() {
        let started = AtomicUsize::new(0);
        let fail = |_: &u8| -> Result<()> {
            started.fetch_add(1, Ordering::Relaxed);
            Err(std::io::Error::other("refused").into())
        };
        assert!(InFlight::FEWEST.run(&[0; 500], fail).is_err());
        assert!(started.into_inner() <= InFlight::FEWEST.0);
    }
}
