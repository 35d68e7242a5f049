//! Following a guide's `console` blocks, which must be what the program prints. `UPDATE_DOCS=1`
//! rewrites the output that differs.

use regex::Regex;

use super::{Run, User, as_on_unix, checkout, program, write};

const PROMPT: &str = "\n$ ";

pub(crate) struct Guide {
    path: &'static str,
    page: String,
    /// How many of its bytes have been followed.
    done: usize,
}

impl Guide {
    pub(crate) fn open(path: &'static str) -> Self {
        let page = std::fs::read_to_string(checkout().join(path)).unwrap();
        Self {
            path,
            page,
            done: 0,
        }
    }

    /// The text of the next code block in this language.
    #[track_caller]
    pub(crate) fn next_block(&self, language: &str) -> &str {
        let (_, rest) = self.page[self.done..]
            .split_once(&format!("```{language}\n"))
            .unwrap();
        rest.split_once("```").unwrap().0
    }

    #[track_caller]
    pub(crate) fn finish(self) {
        assert!(!self.page[self.done..].contains(PROMPT));
    }

    /// Runs the next commands, up to and including `last`.
    #[track_caller]
    pub(crate) fn follow_to(&mut self, user: &User, last: &str) {
        while self.follow_one(user) != last {}
    }

    /// Runs the next command, and gives it.
    #[track_caller]
    fn follow_one(&mut self, user: &User) -> String {
        let find = |text: &str, from: usize| Some(from + self.page[from..].find(text)?);
        let start = find(PROMPT, self.done).unwrap() + PROMPT.len();
        let middle = find("\n", start).unwrap();
        let ends = [find(PROMPT, middle), find("\n```", middle)];
        let end = ends.into_iter().flatten().min().unwrap();

        let command = self.page[start..middle].to_owned();
        let printed = output_of(user, &command);
        if steady(&printed) != steady(&self.page[middle..end]) {
            let may_rewrite = std::env::var_os("UPDATE_DOCS").is_some();
            assert!(
                may_rewrite,
                "{}: `{command}` printed:\n{printed}",
                self.path
            );
            self.page
                .replace_range(middle..end, format!("\n{printed}").trim_end());
            write(checkout().join(self.path), &self.page);
        }
        self.done = middle;
        command
    }
}

fn output_of(user: &User, command: &str) -> String {
    let printed = match command.split_once(' ').unwrap() {
        ("skillpkg", line) => {
            let run = user.run(line);
            as_on_unix(&format!("{}{}", run.stdout, run.stderr))
        }
        ("git", line) => {
            let mut git = user.command(program("git"));
            Run::of(git.args(line.split(' '))).ok().stdout.clone()
        }
        ("cat", path) => user.read(path),
        _ => panic!("cannot run {command}"),
    };
    printed.replace(user.outside("").to_str().unwrap(), "/")
}

/// The output without durations, the names of backups, and spaces at the ends of lines.
fn steady(output: &str) -> String {
    let varying = Regex::new(r"(?m) in [\d.]+ ?m?s$|backups/[\w-]+| +$").unwrap();
    varying.replace_all(output.trim(), "").into_owned()
}
