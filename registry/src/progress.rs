//! How long work tells the terminal that it is alive.

/// A display of running work. `()` shows nothing.
pub trait Progress: Send + Sync {
    /// Starts a task of `total` steps, or of unknown length if that is 0. Dropping it ends it.
    fn start(&self, label: &str, total: u64) -> Box<dyn Task>;

    /// Says at once something that cannot wait for the report, such as a wait for a lock.
    fn say(&self, message: &str);

    /// Gives a detail that only `--verbose` shows.
    fn detail(&self, message: &str);
}

pub trait Task: Send + Sync {
    fn advance(&self, steps: u64);
}

impl Progress for () {
    fn start(&self, _: &str, _: u64) -> Box<dyn Task> {
        Box::new(())
    }

    fn say(&self, _: &str) {}

    fn detail(&self, _: &str) {}
}

impl Task for () {
    fn advance(&self, _: u64) {}
}
