//! Running skillpkg later, or with another program in the place of a tool.

use std::time::Duration;

use super::User;

/// Waits for what another process is sure to do. The limit only keeps a failing test from hanging.
#[track_caller]
pub(crate) fn wait_until(mut condition: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if condition() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("it did not happen");
}

impl User {
    /// A user for whom the program `name` is this shell script.
    pub(crate) fn with_program(&self, name: &str, body: &str) -> Self {
        self.script(&format!("../first/{name}"), body);
        let others = std::env::split_paths(&self.variables["PATH"]);
        let path = std::env::join_paths(std::iter::once(self.outside("first")).chain(others));
        self.with("PATH", path.unwrap())
    }

    /// Takes away the uv that [`User::with_tools`] gave.
    pub(crate) fn remove_uv(&self) {
        // Another test may be running the same file, which Windows then lets move but not go.
        let uv = self.outside(&format!("bin/uv{}", std::env::consts::EXE_SUFFIX));
        std::fs::rename(uv, self.outside("old-uv")).unwrap();
    }

    /// Makes it long ago that any registry was last asked.
    pub(crate) fn age_indexes(&self) {
        let indexes = "~/.local/share/skillpkg/indexes";
        for folder in self.ls(indexes).split(' ') {
            let state = format!("{indexes}/{folder}/state.json");
            if self.has(&state) {
                let text = self.read(&state);
                self.write(&state, text.replace("\":\"20", "\":\"19"));
            }
        }
    }
}
