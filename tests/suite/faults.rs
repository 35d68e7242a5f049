//! Whatever stops a command, every skill is wholly old or wholly new, no edit is lost, and running
//! the command again finishes the job.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::time::Instant;

use crate::support::*;

const ROOTS: [&str; 2] = [".claude/skills", ".lemonclaw/skills"];
const COMMANDS: [&str; 4] = ["install c", "update", "remove a", "update --force"];

type Copies = Vec<BTreeMap<String, Vec<u8>>>;

/// A project in which `a` has the user's edits, and `a` and `b` have newer releases.
struct Scene {
    origin: User,
}

impl Scene {
    fn new() -> Self {
        let user = User::with_registry();
        let release = |name, version| {
            user.skill(name, version)
                .file("doc.md", format!("1\n2\n3\n4\n{version}\n"))
                .file("lib/x", version)
                .publish()
        };
        for name in ["a", "b", "c"] {
            release(name, "1.0.0");
        }
        user.run("install a b -a claude-code,lemonclaw").ok();
        user.replace(".claude/skills/a/doc.md", "1\n2", "my edit\n2");
        user.write(".lemonclaw/skills/a-1.0.0/.env", "my setting");
        release("a", "1.1.0");
        release("b", "1.1.0");
        Self { origin: user }
    }

    /// A copy of the project, on a new machine.
    fn copy(&self) -> User {
        let user = self.origin.teammate();
        for (path, bytes) in contents(&self.origin.project) {
            user.write(&path, bytes);
        }
        user
    }

    fn finished(&self, line: &str) -> User {
        let user = self.copy();
        user.run(line).ok();
        user
    }

    #[track_caller]
    fn check(&self, user: &User, line: &str, done: &User, moment: &str) {
        let whole = [copies(&self.origin), copies(done)].concat();
        assert!(
            copies(user).iter().all(|copy| whole.contains(copy)),
            "{moment}: a folder is neither old nor new"
        );
        for root in ROOTS {
            let names: String = user
                .ls(root)
                .split(' ')
                .filter_map(|folder| folder.get(..1))
                .collect();
            // Windows cannot swap two folders in one step, so one may be missing until the next run.
            let may_lack_one = cfg!(windows) && ["a", "b", ""].contains(&&*names);
            assert!(
                may_lack_one
                    || ["ab", "abc"].contains(&&*names)
                    || (line == "remove a" && names == "b"),
                "{moment}: {root} has {names}"
            );
        }
        let edits_exist = || {
            let live = String::from_utf8(
                copies(user)
                    .into_iter()
                    .flat_map(BTreeMap::into_values)
                    .flatten()
                    .collect(),
            )
            .unwrap();
            ["my edit", "my setting"]
                .iter()
                .all(|text| live.contains(text) || user.backed_up(text))
        };
        let is_aside = cfg!(windows) && user.ls(".skillpkg/staging").contains("aside");
        assert!(is_aside || edits_exist(), "{moment}: an edit is lost");
        user.run("list").ok();
        let removed = line == "remove a" && !user.read("skillpkg.toml").contains("\na =");
        user.run(if removed { "install" } else { line }).ok();
        assert!(
            edits_exist() && contents(&user.project) == contents(&done.project),
            "{moment}: running it again did not finish"
        );
        user.delete("");
        user.delete("~/");
    }
}

fn copies(user: &User) -> Copies {
    let folders = ROOTS
        .into_iter()
        .flat_map(|root| std::fs::read_dir(user.path(root)).unwrap());
    folders
        .map(|folder| contents(folder.unwrap().path()))
        .collect()
}

/// Compiles `support/faults.c`.
#[cfg(target_os = "linux")]
fn fault_library(user: &User) -> std::path::PathBuf {
    let (source, library) = (
        checkout().join("tests/suite/support/faults.c"),
        user.outside("faults.so"),
    );
    Run::of(
        std::process::Command::new(program("cc"))
            .args(["-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-o"])
            .args([&library, &source]),
    )
    .ok();
    library
}

/// Calls `attempt` with a way to run a command that goes wrong at its first write, then at its
/// second, and so on until there are no more.
#[cfg(target_os = "linux")]
fn at_every_write(
    user: &User,
    fault: &str,
    mut attempt: impl FnMut(&dyn Fn(&User, &str) -> Run, &str),
) {
    let library = fault_library(user);
    for at in 1.. {
        let reached = std::cell::Cell::new(false);
        let run = |user: &User, line: &str| {
            let run = user
                .with("LD_PRELOAD", &library)
                .with("FAULT", fault)
                .with("FAULT_AT", at.to_string())
                .run(line);
            reached.set(run.stderr.contains("[fault]"));
            run
        };
        attempt(&run, &format!("{fault} at write {at}"));
        if !reached.get() {
            return assert!(at > 5, "the faults were not injected");
        }
    }
}

/// Asserts that a run ended as its fault should make it: killed, or failed for want of space.
/// One that the fault never reached must succeed, and one that meets a full disk after its last
/// needed write may.
#[cfg(target_os = "linux")]
#[track_caller]
fn assert_ended_by(fault: &str, run: Run) {
    if !run.stderr.contains("[fault]") {
        run.ok();
    } else if fault == "kill" {
        assert_eq!(run.code, None, "{run:?}");
    } else if run.code != Some(0) {
        run.exits(1).says("space");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn killed_at_every_write() {
    let scene = Scene::new();
    for line in COMMANDS {
        let done = scene.finished(line);
        at_every_write(&done, "kill", |run, moment| {
            let user = scene.copy();
            assert_ended_by("kill", run(&user, line));
            scene.check(&user, line, &done, &format!("`{line}`, {moment}"));
        });
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_or_ctrl_c_at_every_write_changes_nothing_and_leaves_no_litter() {
    let scene = Scene::new();
    let done = scene.finished("update");
    let visible = |user: &User| {
        let mut files = contents(&user.project);
        files.remove(".skillpkg/state.json");
        files
    };
    for (fault, code, words) in [("full", 1, "space"), ("interrupt", 130, "interrupted")] {
        at_every_write(&done, fault, |run, moment| {
            let user = scene.copy();
            let run = run(&user, "update");
            let expected = if run.code == Some(0) {
                &done
            } else {
                &scene.origin
            };
            assert!(visible(&user) == visible(expected), "{moment}: {run:?}");
            if run.code != Some(0) {
                run.exits(code).says(words);
            }
        });
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_saved_during_an_update_that_is_then_killed_is_kept() {
    let (origin, server) = update_from_site();
    let mut recoveries = 0;
    at_every_write(&origin, "kill", |run, moment| {
        server.inject(|_| None);
        let user = origin.teammate();
        user.run("install").ok();
        let editor = user.clone();
        during_download(&server, move || {
            editor.write(".claude/skills/pdf/notes.md", "my notes");
            editor.write("saved", "");
        });
        assert_ended_by("kill", run(&user, "update"));
        server.inject(|_| None);
        let again = user.run("update").ok();
        if user.has("saved") && !user.has(".claude/skills/pdf/notes.md") {
            assert!(user.backed_up("my notes"), "{moment}: the file is lost");
        }
        if again.stderr.contains("a command that did not finish") {
            again.says("backups");
            recoveries += 1;
        }
    });
    assert!(recoveries > 0);
}

/// Takes a project one step towards the command that is to be stopped.
#[cfg(target_os = "linux")]
type Preparation = fn(&User);

/// Each command that patches, aliases, switches or links, with what must come before it.
#[cfg(target_os = "linux")]
const CUSTOMIZING: [(&str, Preparation); 10] = [
    ("patch a", |_| {}),
    ("install c --as d", |_| {}),
    ("disable a", |_| {}),
    ("link ../work/a", |_| {}),
    ("enable a", |user| drop(user.run("disable a").ok())),
    ("unlink a", |user| drop(user.run("link ../work/a").ok())),
    ("patch a --remove", |user| drop(user.run("patch a").ok())),
    ("update a", |user| {
        user.replace(".claude/skills/a/doc.md", "\n3\n", "\nours\n");
        user.run("patch a").ok();
    }),
    ("update a --continue", |user| {
        user.replace(".claude/skills/a/doc.md", "1.0.0", "ours");
        user.run("patch a").ok();
        user.fails("update a", "merge-conflict");
        user.write(".skillpkg/conflicts/a/patch/doc.md", "my edit\nsettled\n");
    }),
    ("install", |user| {
        user.git(&user.project, "init -q");
        let manifest = user.read("skillpkg.toml");
        user.write("skillpkg.toml", format!("gitignore = true\n{manifest}"));
    }),
];

#[cfg(target_os = "linux")]
#[test]
fn patches_aliases_switches_and_links_killed_at_every_write() {
    let scene = Scene::new();
    let working = scene
        .origin
        .skill("a", "")
        .file("doc.md", "work")
        .at("../work/a");
    let work = contents(&working);
    let visible = |user: &User| {
        let mut files = contents(&user.project);
        files.retain(|path, _| !path.starts_with(".skillpkg/") || path.contains("inactive"));
        files.retain(|path, _| !path.starts_with(".git/") && !path.contains(".skillpkg-tmp-"));
        files
    };
    for (line, prepare) in CUSTOMIZING {
        let before = scene.copy();
        prepare(&before);
        let copy = || {
            let user = before.on_machine(&format!("home-{}", fastrand::u32(..)));
            let user = user.in_project(&format!("project-{}", fastrand::u32(..)));
            let mut cp = user.command(program("cp"));
            Run::of(cp.arg("-a").arg(before.project.join(".")).arg(".")).ok();
            user
        };
        let done = copy();
        done.run(line).ok();
        at_every_write(&done, "kill", |run, moment| {
            let (user, moment) = (copy(), format!("`{line}`, {moment}"));
            assert_ended_by("kill", run(&user, line));
            user.run("list").ok();
            // A command that got as far as its last step has nothing left to do.
            if user.run(line).code != Some(0) {
                user.run("install").ok();
            }
            let mut files = visible(&user);
            if line == "patch a --remove" {
                files.remove("patches/a.patch");
            }
            assert!(
                files == visible(&done),
                "{moment}: running it again did not finish"
            );
            let all = String::from_utf8(files.into_values().flatten().collect()).unwrap();
            for text in ["my edit", "my setting"] {
                assert!(
                    all.contains(text) || user.backed_up(text),
                    "{moment}: {text} is lost"
                );
            }
            if line == "install" {
                assert_eq!(
                    user.git(&user.project, "ls-files -o --exclude-standard"),
                    "skillpkg.lock\nskillpkg.toml"
                );
            }
            assert_eq!(contents(&working), work, "{moment}");
            user.delete("");
            user.delete("~/");
        });
    }
}

#[cfg(target_os = "linux")]
#[test]
fn where_no_link_can_be_made_the_working_folder_is_copied() {
    let user = pending_update();
    user.skill("pdf", "")
        .file("doc.md", "work")
        .at("../work/pdf");
    let library = fault_library(&user);
    let on_fat = user
        .with("LD_PRELOAD", library)
        .with("FAULT", "no-links")
        .with("FAULT_AT", "0");
    on_fat
        .run("link ../work/pdf")
        .ok()
        .says("no link can be made there");
    assert!(!user.path(".claude/skills/pdf").is_symlink());
    user.write("../work/pdf/doc.md", "more work");
    on_fat.run("install").ok();
    assert_eq!(user.read(".claude/skills/pdf/doc.md"), "more work");
    on_fat.run("unlink pdf").ok();
    user.run("verify").ok();
}

/// `SKILLPKG_KILLS=1000` makes this the soak test.
#[test]
fn killed_at_random_moments() {
    let (scene, mut random) = (Scene::new(), fastrand::Rng::with_seed(1));
    let wanted = std::env::var("SKILLPKG_KILLS").map_or(40, |count| count.parse().unwrap());
    for line in COMMANDS {
        let (done, start) = (scene.finished(line), Instant::now());
        scene.finished(line);
        let (mut longest, mut kills) = (start.elapsed(), 0);
        while kills < wanted / COMMANDS.len() {
            let (user, delay) = (scene.copy(), longest.mul_f64(random.f64()));
            let mut child = user.skillpkg(line).stderr(Stdio::null()).spawn().unwrap();
            std::thread::sleep(delay);
            let ended = child.try_wait().unwrap();
            assert!(
                ended.is_none_or(|it| it.success()),
                "`{line}` failed before it was killed"
            );
            child.kill().unwrap();
            if child.wait().unwrap().success() {
                longest = longest.mul_f64(0.95);
            } else {
                kills += 1;
            }
            scene.check(
                &user,
                line,
                &done,
                &format!("`{line}`, killed after {delay:?}"),
            );
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_publish_stopped_at_every_write_leaves_a_valid_registry() {
    for fault in ["kill", "full"] {
        let user = User::with_registry();
        user.skill("a", "1.0.0").at("skills/a");
        user.skill("b", "1.0.0").needs("a: '1'").at("skills/b");
        at_every_write(&user, fault, |run, _| {
            user.delete("../team.git");
            user.run("registry init ../team.git").ok();
            let user = user.on_machine(&format!("home-{}", fastrand::u32(..)));
            assert_ended_by(fault, run(&user, "publish skills"));
            assert!(matches!(
                user.json("registry check")["releases"].as_u64(),
                Some(0 | 2)
            ));
            user.run("publish skills").ok();
            user.run("registry check").ok().says("2 releases");
        });
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_setup_stopped_at_every_write_is_never_ready_unless_it_works() {
    let (user, _server) = User::with_tools(&["uv"]);
    user.wheel("alpha", "1.0");
    user.skill("x", "")
        .file("requirements.txt", "alpha")
        .file("s.py", "import alpha")
        .at(".claude/skills/x");
    for (fault, line) in [
        ("kill", "setup x"),
        ("full", "setup x"),
        ("kill", "setup x --force"),
    ] {
        at_every_write(&user, fault, |run, moment| {
            if line == "setup x" && user.has(".skillpkg/envs") {
                user.delete(".skillpkg/envs");
            }
            assert_ended_by(fault, run(&user, line));
            let ready = user.json("list")["skills"][0]["environment"]["state"] == "ready";
            assert!(
                ready || line == "setup x",
                "{moment}: the venv that worked is gone"
            );
            if !ready {
                user.run("run x s.py").exits(1).says("skillpkg setup");
                user.run("setup x").ok();
            }
            user.run("run x s.py").ok();
        });
    }
}

#[cfg(unix)]
#[test]
fn a_read_only_root_fails_the_command_and_undoes_what_it_did_in_the_others() {
    let scene = Scene::new();
    let user = scene.copy();
    user.set_mode(ROOTS[1], 0o555);
    user.run_unprivileged("update")
        .exits(1)
        .says(".lemonclaw/skills")
        .says("permissions");
    assert_eq!(
        (copies(&user).len(), user.read("skillpkg.lock")),
        (4, scene.origin.read("skillpkg.lock"))
    );
    assert_eq!(
        contents(user.path(".claude")),
        contents(scene.origin.path(".claude"))
    );
    user.set_mode(ROOTS[1], 0o755);
    // A folder that the user has locked, inside a skill, jams nothing.
    user.set_mode(".claude/skills/b/lib", 0o555);
    user.run_unprivileged("update").ok();
    user.run_unprivileged("update").ok();
}

#[cfg(target_os = "linux")]
#[test]
fn the_cache_the_backups_and_a_root_may_be_on_another_file_system() {
    use std::os::unix::fs::MetadataExt;

    let (scene, other) = (Scene::new(), tempfile::tempdir_in("/dev/shm").unwrap());
    let user = scene
        .copy()
        .with("XDG_CACHE_HOME", other.path().join("cache"))
        .with("XDG_DATA_HOME", other.path().join("data"));
    assert_ne!(
        other.path().metadata().unwrap().dev(),
        user.project.metadata().unwrap().dev()
    );
    user.run("update --force").ok().says("Saved a backup");
    user.run(&format!("install --root {}/root", other.path().display()))
        .ok();
    assert_eq!(
        [
            user.ls(other.path().to_str().unwrap()),
            user.ls(&format!("{}/root", other.path().display()))
        ],
        ["cache data root", "a-1.1.0 b-1.1.0"]
    );

    let root = other.path().join("root");
    write(root.join("a-1.1.0/notes.md"), "mine");
    let before = contents(&root);
    for (line, folders) in [("disable", "b-1.1.0"), ("enable", "a-1.1.0 b-1.1.0")] {
        user.run(&format!("{line} a --root {}", root.display()))
            .ok();
        assert_eq!(user.ls(root.to_str().unwrap()), folders);
    }
    assert_eq!(contents(&root), before);
}
