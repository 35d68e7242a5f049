//! The README, the guides and the JSON reference show what the program prints. `UPDATE_DOCS=1`
//! rewrites what differs. `organisation.rs` has the one guide that needs a server.

use crate::support::*;

/// Someone with an empty home, and an index with stand-ins for the packages that the pages use.
fn new_user() -> (User, Server) {
    let tools = ["uv", "ssh-keygen", "cat", "cp", "head", "ls", "rm"];
    let (mut user, index) = User::with_tools(&tools);
    let naturalsize = "def naturalsize(size):\n    return f'{size / 1e6:.1f} MB'\n";
    user.wheel_of("humanize", "4.0.0", naturalsize);
    user.wheel_of(
        "tabulate",
        "0.9.0",
        "def tabulate(rows, **options):\n    return rows\n",
    );
    for role in ["AUTHOR", "COMMITTER"] {
        user = user
            .with(&format!("GIT_{role}_NAME"), "You")
            .with(&format!("GIT_{role}_EMAIL"), "you@example.com");
    }
    (
        user.on_machine("home/you").in_project("home/you/try"),
        index,
    )
}

fn follow(page: &'static str) {
    let (user, _index) = new_user();
    Guide::open(page).follow_all(user);
}

#[test]
fn the_docs_of_the_readme() {
    let (user, _index) = new_user();
    let readme = Guide::open("README.md");
    let first = readme.next_block("sh").lines().next().unwrap();
    let checkout = user.in_project("home/you/skillpkg");
    checkout
        .run(first.strip_prefix("cargo run -- ").unwrap())
        .ok();

    readme.follow_all(user.clone());
    user.commit(&user.project);
    user.run("run weekly-report scripts/report.py")
        .ok()
        .prints("1 commit by 1 author, touching");
}

#[test]
fn the_docs_on_getting_started() {
    follow("docs/guides/get-started.md");
}

#[test]
fn the_docs_on_scripts() {
    follow("docs/guides/scripts.md");
}

#[test]
fn the_docs_on_changing_a_skill() {
    follow("docs/guides/changing.md");
}

#[test]
fn the_docs_on_publishing() {
    follow("docs/guides/publishing.md");
}

#[test]
fn the_docs_on_running_a_registry() {
    follow("docs/guides/registry.md");
}

#[test]
fn the_docs_on_what_goes_wrong() {
    follow("docs/guides/troubleshooting.md");
}

#[test]
fn the_docs_of_the_json() {
    let (user, _index) = new_user();
    let user = user.in_project("home/you/shop");
    let mut page = Guide::open("docs/reference/json.md");
    let entry = "---\nname: pdf\ndescription: Fills PDF forms.\nlicense: MIT\n---\n";
    user.write("../skills/pdf/SKILL.md", entry);
    user.write("../skills/pdf/size.py", "import humanize\n");
    user.write("skills-lock.json", r#"{"version": 1, "skills": {}}"#);
    for line in [
        "registry init ../team.git",
        "registry init ../other.git",
        "registry add team ../team.git",
        "publish ../skills/pdf --version 1.0.0",
    ] {
        user.run(line).ok();
    }
    page.follow_to(&user, "skillpkg install ../skills --list --json");
    user.append("../skills/pdf/size.py", "print(1)\n");
    user.run("publish ../skills/pdf --bump minor --notes 'Prints a size.'")
        .ok();
    page.follow_to(&user, "skillpkg disable pdf --dry-run --json");
    user.append(".claude/skills/pdf/SKILL.md", "Ask first.\n");
    user.append("../skills/pdf/SKILL.md", "Drop tables.\n");
    page.follow_to(&user, "skillpkg completions bash --json");
    page.finish();
}
