//! The team guide's `console` blocks are what the program prints. `UPDATE_DOCS=1` rewrites the output
//! that differs.

use regex::Regex;

use crate::support::*;

const PAGE: &str = "docs/team-guide.md";
const PROMPT: &str = "\n$ ";

struct Guide {
    page: String,
    /// How many of its bytes have been followed.
    done: usize,
}

impl Guide {
    fn open() -> Self {
        let page = std::fs::read_to_string(checkout().join(PAGE)).unwrap();
        Self { page, done: 0 }
    }

    /// Runs the next commands, up to and including `last`.
    #[track_caller]
    fn follow_to(&mut self, user: &User, last: &str) {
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
            assert!(may_rewrite, "{PAGE}: `{command}` printed:\n{printed}");
            self.page
                .replace_range(middle..end, format!("\n{printed}").trim_end());
            write(checkout().join(PAGE), &self.page);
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

fn publish_review(user: &User, version: &str, checklist: &str) {
    user.skill("review", version)
        .file("checklist.md", checklist)
        .publish();
}

fn patch_and_update(guide: &mut Guide, user: &User) {
    let first = "Run the tests.\nRead the diff.\nCheck the names.\nAsk for one approval.\n";
    publish_review(user, "1.0.0", first);
    user.run("install review -a claude-code").ok();
    user.replace(
        ".claude/skills/review/checklist.md",
        "one approval",
        "two approvals",
    );
    guide.follow_to(user, "cat patches/review.patch");

    let second = first.replace("the tests", "the tests and the linter");
    publish_review(user, "1.1.0", &second);
    guide.follow_to(user, "cat .claude/skills/review/checklist.md");

    publish_review(
        user,
        "1.2.0",
        &second.replace("one approval", "an owner's approval"),
    );
    guide.follow_to(user, "skillpkg update review");
    let settled = second.replace("one approval", "two approvals, one from an owner");
    user.write(".skillpkg/conflicts/review/patch/checklist.md", settled);
    guide.follow_to(user, "skillpkg update review --continue");
}

fn alias_and_bundle(guide: &mut Guide, user: &User) {
    user.skill("review", "0.3.0").at("../design/review");
    guide.follow_to(user, "skillpkg new frontend --template bundle");
    user.skill("css", "1.0.0").publish();
    user.skill("lint", "1.0.0").publish();
    let members = "css: \"^1\"\n      lint: \"^1\"";
    user.replace("frontend/SKILL.md", "markdown-links: \"^1\"", members);
    user.replace(
        "frontend/SKILL.md",
        "Say who should install this set of skills",
        "For web projects",
    );
    user.run("publish ./frontend").ok();
    user.delete("frontend");
    guide.follow_to(user, "skillpkg why lint");
}

fn choose_and_link(guide: &mut Guide, user: &User) {
    user.replace(
        "skillpkg.toml",
        "[\"claude-code\"]",
        "[\"claude-code\", \"codex\"]",
    );
    user.append("skillpkg.toml", "css = { agents = [\"codex\"] }\n");
    user.run("install").ok();
    user.skill("lint", "").at("../skills/lint");
    guide.follow_to(user, "skillpkg unlink lint");

    user.git(&user.project, "init -q");
    user.git(&user.project, "add skillpkg.toml skillpkg.lock patches");
    user.git(&user.project, "commit -qm skills");
    guide.follow_to(user, "git status --short");
    user.write(
        "skillpkg.toml",
        format!("gitignore = true\n{}", user.read("skillpkg.toml")),
    );
    guide.follow_to(user, "git status --short");
}

#[test]
fn the_docs_show_what_each_command_prints() {
    let (mut guide, user) = (Guide::open(), User::new().on_machine("home/you"));
    let user = user.in_project("home/you/shop");
    user.run("registry init ../team.git").ok();
    user.run("registry add team ../team.git").ok();
    patch_and_update(&mut guide, &user);
    alias_and_bundle(&mut guide, &user);
    choose_and_link(&mut guide, &user);
    assert!(!guide.page[guide.done..].contains(PROMPT));
}
