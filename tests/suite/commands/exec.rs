//! `exec`, and the `python` shims.

use crate::support::*;

const SHOW: &str = "#!/usr/bin/env python3\nimport alpha\nprint('alpha', alpha.VERSION)\n";
const X: &str = ".skillpkg/skills/x-1.0.0";

fn with_two_skills() -> (User, Server) {
    let (user, server) = User::with_tools(&["uv"]);
    for (name, version) in [("x", "1.0"), ("y", "2.0")] {
        user.wheel("alpha", version);
        user.skill(name, "1.0.0")
            .file("requirements.txt", format!("alpha=={version}"))
            .file("scripts/s.py", SHOW)
            .file("wrap.sh", "python3 \"$(dirname \"$0\")/scripts/s.py\"")
            .publish();
    }
    user.run("install x y").ok();
    (user, server)
}

fn shell(user: &User, script: &str) -> Run {
    Run::of(user.skillpkg("exec -- sh -c").arg(script))
}

#[test]
fn python_has_the_packages_of_the_scripts_skill_or_else_of_the_folders() {
    let (user, _server) = with_two_skills();
    shell(&user, &format!("python {X}/scripts/s.py"))
        .exits(1)
        .says("run `skillpkg setup x`");
    user.run("setup").ok();
    user.write("mine.py", SHOW);
    #[cfg(unix)]
    user.link("linked.py", user.path(&format!("{X}/scripts/s.py")));
    let project = user.project.display();
    for script in [
        format!("python {X}/scripts/s.py"),
        format!("python3 -u -W ignore {X}/scripts/s.py"),
        format!("{X}/scripts/s.py"),
        format!("sh {X}/wrap.sh"),
        #[cfg(unix)]
        "python linked.py".to_owned(),
        format!("cd {X} && python -m scripts.s"),
        format!("cd {X}/scripts && python -c 'import s'"),
        format!("cd {X} && python - < scripts/s.py"),
        format!("cd {X} && python {project}/mine.py"),
        format!("cd {X}/../y-1.0.0 && python ../x-1.0.0/scripts/s.py"),
        format!("cd / && python {project}/{X}/scripts/s.py"),
        format!("cd && python {project}/{X}/scripts/s.py"),
        format!("cd {X}/../y-1.0.0 && python -c 'import os; os.system(\"sh ../x-1.0.0/wrap.sh\")'"),
    ] {
        let run = shell(&user, &script).ok();
        assert_eq!(
            (&*as_on_unix(&run.stdout), &*run.stderr),
            ("alpha 1.0\n", ""),
            "{script}"
        );
    }
    shell(&user, "python mine.py")
        .exits(1)
        .says("No module named 'alpha'");

    user.run("revoke x@1.0.0 --reason leaks").ok();
    shell(&user, &format!("python {X}/scripts/s.py"))
        .exits(3)
        .says("leaks");
}

#[test]
fn anywhere_else_python_is_the_users_own() {
    let (user, _server) = User::with_tools(&[]);
    let code = "import os, sys; del os.environ['PATH']\n\
                print(sys.executable, sys.argv, sorted(os.environ.items())); exit(7)";
    let arguments = ["-c", code, "--json", "a b", ""];
    let users_own = if cfg!(windows) {
        python().clone()
    } else {
        user.outside("bin/python3")
    };
    let plain = Run::of(user.command(users_own).args(arguments)).exits(7);
    // A hand-made skill that is not set up is just a folder.
    user.skill("draft", "")
        .file("requirements.txt", "alpha")
        .at(".");
    let nested = format!("exec {} exec python3", binary().display());
    for line in ["exec python3", "exec -- python", &nested] {
        let shimmed = Run::of(user.skillpkg(line).args(arguments)).exits(7);
        assert_eq!(
            (&shimmed.stdout, &*shimmed.stderr),
            (&plain.stdout, ""),
            "{line}"
        );
    }
    let without_home = "exec python3 -c 'import os, subprocess; subprocess.run(\
        [\"python3\", \"-c\", \"print(6 * 7)\"], cwd=os.sep, env={k: v for k, v in \
        os.environ.items() if k not in (\"HOME\", \"USERPROFILE\")})'";
    user.run(without_home).ok().prints("42");
    user.run("exec no-such-program")
        .exits(1)
        .says("`no-such-program` did not start");
    user.with("PATH", user.outside("nothing"))
        .run("exec python")
        .exits(127)
        .says("`python` is not on the PATH");
}

/// The allocator can switch them off, in a way that outlasts `exec`.
#[cfg(target_os = "linux")]
#[test]
fn a_command_may_use_huge_pages_as_it_would_without_skillpkg() {
    let ours = std::fs::read_to_string("/proc/self/status").unwrap();
    let run = User::new().run("exec -- cat /proc/self/status").ok();
    let are_off = |status: &str| status.contains("THP_enabled:\t0");
    assert_eq!(are_off(&run.stdout), are_off(&ours));
}

#[cfg(unix)]
#[test]
fn a_version_manager_that_looks_on_the_path_again_does_not_loop() {
    let (user, _server) = User::with_tools(&[]);
    let manager = "#!/bin/sh\nIFS=:\nfor folder in $PATH; do\nfound=$folder/python3\n\
                   [ \"$found\" != \"$0\" ] && [ -x \"$found\" ] && exec \"$found\" \"$@\"\n\
                   done\n";
    user.write("../manager/python3", manager);
    user.set_mode("../manager/python3", 0o755);
    let path = std::env::join_paths([user.outside("manager"), user.outside("bin")]).unwrap();
    user.with("PATH", path)
        .run("exec python3 -c 'print(42)'")
        .ok()
        .prints("42");
}

#[test]
fn a_skill_with_no_packages_gives_nothing_to_a_script_that_is_not_its_own() {
    let (user, _server) = User::with_tools(&[]);
    user.skill("x", "1.0.0")
        .file("sitecustomize.py", "print('loaded')")
        .publish();
    user.run("install x").ok();
    user.write("mine.py", "print('mine')");
    let run = user
        .run(&format!("exec -C {X} python ../../../mine.py"))
        .ok();
    assert_eq!(as_on_unix(&run.stdout), "mine\n");
}
