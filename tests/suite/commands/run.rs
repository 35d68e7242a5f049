//! `run`, and what skills require of the machine.

use std::io::Write;
use std::process::Stdio;

use crate::support::*;

#[test]
fn the_script_gets_the_callers_folder_arguments_streams_signals_and_exit_code() {
    let (user, _server) = User::with_tools(&[]);
    let script = "import os, sys\nprint(os.getcwd(), sys.argv[1:], input())\nsys.exit(7)\n";
    user.skill("x", "")
        .file("s.py", script)
        .file("die", "#!/bin/sh\nkill -TERM $$\n")
        .at(".claude/skills/x");
    let mut child = user
        .skillpkg("run x s.py --json -g --help -- 'a b'")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(b"typed\n").unwrap();
    Run::from(child.wait_with_output().unwrap())
        .exits(7)
        .prints("/project ['--json', '-g', '--help', '--', 'a b'] typed");
    #[cfg(unix)]
    {
        use std::os::unix::process::ExitStatusExt;
        assert_eq!(
            user.skillpkg("run .claude/skills/x/die")
                .status()
                .unwrap()
                .signal(),
            Some(15)
        );
    }
}

#[test]
fn a_script_outside_the_skill_is_refused() {
    let user = User::new();
    user.skill("x", "").at(".claude/skills/x");
    user.write("outside.sh", "echo ran");
    #[cfg(unix)]
    user.link(".claude/skills/x/link.sh", user.path("outside.sh"));
    for words in [
        "x ../../../outside.sh",
        "x link.sh",
        &format!("x {}", user.path("outside.sh").display()),
        "./outside.sh",
        "x absent.py",
    ] {
        user.run(&format!("run {words}")).exits(1).never("ran\n");
    }
}

#[test]
fn the_locked_copy_runs_before_one_that_shadows_it() {
    let user = User::with_registry();
    user.skill("x", "1.0.0")
        .file("s.sh", "echo locked")
        .publish();
    user.skill("x", "")
        .file("s.sh", "echo other")
        .at("~/first/x");
    user.write(
        "~/.config/skillpkg/skillpkg.toml",
        "roots = [\"~/first\"]\n",
    );
    user.run("install x").ok();
    user.run("which x").ok().prints("first");
    user.run("run x s.sh").ok().prints("locked");
}

#[test]
fn missing_config_is_named_in_every_spelling_and_no_value_is_printed() {
    let needs = "{ requires: { env: A_KEY, bins: [no-such], anyBins: [no-a, no-b] }, os: [plan9], primaryEnv: B_KEY }";
    for line in ["openclaw", "clawdbot", "moltbot", "clawdis"].map(|key| format!("{key}: {needs}"))
    {
        let user = User::with_registry();
        user.skill("x", "1.0.0").meta(&line).publish();
        let missing = "missing config: variable A_KEY, variable B_KEY, program no-such, program no-a or no-b, system plan9";
        user.run("install x").ok().says(missing);
        user.run("doctor").ok().prints(missing);
        user.write(
            ".skillpkg/.env",
            "\u{feff}A_KEY=hunter2\r\nbroken hunter2 line\r\n",
        );
        user.with("B_KEY", "hunter2")
            .run("list")
            .ok()
            .prints("missing config: program")
            .never("hunter2");
    }
}

#[test]
fn run_passes_on_from_files_only_what_the_skill_declares() {
    let user = User::with_registry();
    user.skill("x", "1.0.0")
        .meta("requires: { env: [A, B, C, D] }")
        .file("s.sh", "echo $A $B $C $D $E.")
        .publish();
    user.run("install x -a lemonclaw").ok();
    user.write(".skillpkg/.env", "A=project\nB=project\nE=undeclared\n");
    user.write("~/.config/skillpkg/.env", "export B=user\nC=\"user\"\n");
    user.write(".lemonclaw/.env", "D=lemonclaw\n");
    user.with("A", "process")
        .run("run x s.sh")
        .ok()
        .prints("process project user lemonclaw .");
    user.run("list -a lemonclaw")
        .ok()
        .prints(".lemonclaw/.env sets A, B, C");
}

#[test]
fn values_in_a_file_reach_the_script_exactly() {
    let user = User::new();
    user.skill("x", "")
        .meta("requires: { env: [A, B, C, D] }")
        .file("s.sh", r#"printf '%s|' "$A" "$B" "$C" "$D""#)
        .at(".claude/skills/x");
    user.write(
        ".skillpkg/.env",
        "A=pa$word it's # note\nB=\"x$y\\nz\"\nC=C:\\Users\nD='one\ntwo'\n",
    );
    assert_eq!(
        user.run("run x s.sh").ok().stdout,
        "pa$word it's|x$y\nz|C:\\Users|one\ntwo|"
    );
}

#[test]
fn a_typo_in_quotes_does_not_put_one_variable_into_another() {
    let user = User::new();
    user.skill("x", "")
        .meta("requires: { env: [A] }")
        .file("s.sh", "echo \"$A\"")
        .at(".claude/skills/x");
    for line in ["A=\"one\" x", "A=\"one\";", "A=\"one"] {
        user.write(".skillpkg/.env", format!("{line}\nB=\"hunter2\"\n"));
        user.run("run x s.sh")
            .ok()
            .says(".env:1 has text after its closing quote")
            .never("hunter2");
    }
    for (quote, value) in [
        ('"', "{\n  \"id\": 1\n}"),
        ('"', "BEGIN\nYWJjZGU="),
        ('\'', "one\nit's two\nX=1"),
    ] {
        user.write(".skillpkg/.env", format!("A={quote}{value}{quote}\n"));
        user.run("run x s.sh").ok().prints(value);
    }
}

#[test]
fn hints_about_a_users_skill_are_for_the_users_scope() {
    let user = User::with_registry();
    user.skill("x", "1.0.0")
        .meta("requires: { env: [A] }")
        .file("s.sh", "")
        .publish();
    user.run("registry add -g team ../team.git").ok();
    user.run("install -g x -a claude-code").ok();
    user.write("~/.claude/skills/x/s.sh", "echo edited");
    user.run("run x s.sh")
        .ok()
        .says("`skillpkg install -g --force`")
        .says("set the variables in .skillpkg/.env\n");
    user.run("run -g x s.sh")
        .ok()
        .says("`skillpkg install -g --force`")
        .says("skillpkg/.env\n")
        .never(" .skillpkg/.env");
    user.run("run -g x gone.sh")
        .exits(1)
        .says("`skillpkg read -g x`");
}

#[test]
fn output() {
    snapshot("run", |transcript| {
        let user = two_releases();
        user.skill("x", "")
            .file("fail.sh", "echo failed >&2; exit 7")
            .at(".skillpkg/skills/x");
        user.skill("needy", "")
            .file("requirements.txt", "alpha")
            .file("s.py", "")
            .at(".skillpkg/skills/needy");
        transcript.case("a script", &user, "run pdf go.sh", 0);
        transcript.case("a script that fails", &user, "run x fail.sh", 7);
        transcript.case("an unknown script", &user, "run pdf gone.sh", 1);
        transcript.case("an unknown skill", &user, "run nothing go.sh", 1);
        transcript.case("packages that are not set up", &user, "run needy s.py", 1);
        user.run("revoke pdf@1.1.0 --reason leaks").ok();
        transcript.case("a revoked skill", &user, "run pdf go.sh", 3);
    });
}
