//! A large or unreadable file gives the right answer, or a message that names it and the limit.

use crate::support::*;

const MIB: usize = 1 << 20;
const SKILL: &str = ".claude/skills/x";
const BLOCK: &str = "# /// script\n# dependencies = ['alpha']\n# ///\n";
const SHOW: &str = "import alpha\nprint('alpha', alpha.VERSION)\n";

/// At least this many bytes of lines that are comments in Python, TOML and requirements files.
fn comments(bytes: usize) -> String {
    format!("#{}\n", "x".repeat(1022)).repeat(bytes.div_ceil(1024))
}

/// A user who has `tools`, and a hand-made skill `x` with these files.
fn with_skill(tools: &[&str], files: &[(&str, &str)]) -> (User, Server) {
    let (user, server) = User::with_tools(tools);
    let mut skill = user.skill("x", "1.0.0");
    for (path, text) in files {
        skill = skill.file(path, text);
    }
    skill.at(SKILL);
    (user, server)
}

/// Makes a file larger without writing to the disk.
fn grow(user: &User, path: &str, bytes: usize) {
    let file = std::fs::File::options().write(true).open(user.path(path));
    file.unwrap().set_len(bytes as u64).unwrap();
}

#[test]
fn a_requirement_counts_however_far_down_or_deeply_included() {
    let first = comments(2 * MIB) + "-r 1.txt\n";
    let (user, _server) = with_skill(&["uv"], &[("requirements.txt", &first), ("s.py", SHOW)]);
    for depth in 1..10 {
        let next = format!("-r {}.txt\n", depth + 1);
        user.write(&format!("{SKILL}/{depth}.txt"), next);
    }
    user.write(&format!("{SKILL}/10.txt"), "alpha\n");
    user.wheel("alpha", "1.0");
    user.run("setup x").ok();
    user.run("run x s.py").ok().prints("alpha 1.0");
}

#[test]
fn requirements_past_a_limit_are_refused_by_name() {
    let more = comments(9 * MIB);
    let (user, _server) = with_skill(&["uv"], &[("more.txt", &more), ("empty.txt", "")]);
    for (text, message) in [
        (
            "a\n".repeat(100_001),
            "is over the limit of 100000 requirements",
        ),
        (
            "-r empty.txt\n".repeat(101),
            "is over the limit of 100 included files",
        ),
        (
            "-r more.txt\n".repeat(2),
            "is over the limit of 16 MiB, with the files",
        ),
        ("-r requirements.txt\n".repeat(9), "includes itself"),
    ] {
        user.write(&format!("{SKILL}/requirements.txt"), text);
        user.run("setup x")
            .exits(1)
            .says(&format!("requirements.txt {message}"));
    }
}

#[test]
fn a_file_of_packages_that_cannot_be_read_is_not_taken_for_absent() {
    let package = r#"{"dependencies": {"a": "1"}}"#;
    for (file, beside) in [
        ("requirements.txt", ("s.py", "")),
        ("pyproject.toml", ("s.py", "")),
        ("pylock.toml", ("s.py", "")),
        ("uv.lock", ("requirements.txt", "alpha")),
        ("s.py.lock", ("s.py", BLOCK)),
        ("package.json", ("s.js", "")),
        ("package-lock.json", ("package.json", package)),
    ] {
        let (user, _server) = with_skill(&["uv"], &[(file, ""), beside]);
        let path = format!("{SKILL}/{file}");
        grow(&user, &path, 16 * MIB + 1);
        user.run("setup x")
            .exits(1)
            .says(&format!("{file}` is over the limit of 16 MiB"));
        #[cfg(unix)]
        {
            user.delete(&path);
            user.link(&path, "gone");
            user.run("setup x").exits(1).says(file);
        }
    }
}

#[test]
fn a_script_of_any_size_has_its_block_and_its_shebang_read() {
    let script = format!(
        "#!/usr/bin/env python3\n{}{BLOCK}{SHOW}",
        comments(17 * MIB)
    );
    let (user, _server) = with_skill(&["uv"], &[("scripts/tool", &script)]);
    user.wheel("alpha", "1.0");
    user.run("setup x")
        .ok()
        .says("scripts/tool were not checked: it is over the limit of 2 MiB");
    user.run("run x scripts/tool").ok().prints("alpha 1.0");
}

#[test]
fn skill_py_and_meta_json_are_read_to_the_limit() {
    let user = User::new();
    let python = comments(2 * MIB) + "SKILL = {'name': 'x', 'version': '1.2.3'}\n";
    user.write(&format!("{SKILL}/skill.py"), python);
    let meta = " ".repeat(2 * MIB) + r#"{"version": "4.5.6"}"#;
    user.write(
        ".claude/skills/y/SKILL.md",
        "---\nname: y\ndescription: Y.\n---\n",
    );
    user.write(".claude/skills/y/_meta.json", meta);
    user.run("list").ok().prints("1.2.3").prints("4.5.6");
    user.run(&format!("pack {SKILL}")).ok();
    assert!(user.has("x-1.2.3.zip"));

    grow(&user, ".claude/skills/y/_meta.json", 16 * MIB + 1);
    let message = "_meta.json is over the limit of 16 MiB";
    user.run("list").ok().prints(message);
    user.run("check .claude/skills/y").ok().prints(message);
    user.run("pack .claude/skills/y").exits(1).says(message);
}

#[test]
fn infer_reads_long_instructions_and_names_what_it_cannot() {
    let notes = comments(3 * MIB) + "Run `pip install odd-thing`.\n";
    let files = [
        ("notes.md", &*notes),
        ("s.py", "import oddthing"),
        ("big.sh", ""),
    ];
    let (user, _server) = with_skill(&["uv"], &files);
    grow(&user, &format!("{SKILL}/big.sh"), 16 * MIB + 1);
    user.run("list").ok().prints("oddthing (odd-thing)");
    user.run("setup x --infer --dry-run")
        .ok()
        .says("big.sh` is over the limit of 16 MiB");
}

#[test]
fn a_pip_conf_past_the_limit_does_not_fall_back_to_another_index() {
    let (user, _server) = with_skill(&["uv"], &[("requirements.txt", "alpha")]);
    for file in [PIP_CONFIG, UV_CONFIG] {
        user.write(file, "");
        grow(&user, file, 16 * MIB + 1);
        user.run("setup x")
            .exits(1)
            .says("` is over the limit of 16 MiB");
        user.delete(file);
    }
}

#[test]
fn doctor_finds_a_skill_at_any_depth_and_names_a_skill_py_that_it_cannot_read() {
    let user = User::new();
    user.skill("x", "1.0.0")
        .file(
            "a/b/c/d/e/f/g/h/i/SKILL.md",
            "---\nname: i\ndescription: Deep.\n---\n",
        )
        .at(".agents/skills/x");
    user.run("doctor -a opencode").ok().prints("h/i/SKILL.md");
    for index in 0..20_000 {
        std::fs::create_dir(user.path(&format!(".agents/skills/x/{index}"))).unwrap();
    }
    user.run("doctor -a opencode")
        .ok()
        .prints("over the limit of 20000 folders");

    let python = &format!("{}/skills/y/skill.py", agents_folder("agent-code"));
    user.write(python, "");
    grow(&user, python, 16 * MIB + 1);
    user.run("doctor -a agent-code")
        .ok()
        .prints("skill.py` is over the limit of 16 MiB");
}

#[test]
fn check_reports_every_secret() {
    let user = User::new();
    let token = ["ghp", "q7Lm2Vx9Rt4Kw8Zn3Bc6Hd1Js5Fg0PyUaEiO\n"].join("_");
    user.skill("x", "1.0.0")
        .file("keys.txt", token.repeat(30))
        .at("x");
    user.run("check x").exits(1).prints("keys.txt:30");
}

#[test]
fn import_names_an_origin_json_that_it_cannot_read() {
    let user = User::new();
    let origin = " ".repeat(2 * MIB) + r#"{"installedVersion": "7.0.0"}"#;
    user.skill("x", "1.0.0")
        .file(".clawhub/origin.json", origin)
        .at(SKILL);
    user.run("import").ok().prints("--version 7.0.0");
    grow(
        &user,
        &format!("{SKILL}/.clawhub/origin.json"),
        16 * MIB + 1,
    );
    user.run("import")
        .ok()
        .says("origin.json` is over the limit of 16 MiB");
}

#[test]
fn bare_cr_line_ends_in_an_entry_file_are_named() {
    const CAUSE: &str = "its lines end in a bare CR";
    let user = User::with_registry();
    user.write(
        "x/SKILL.md",
        "---\rname: x\rdescription: X.\rversion: 1.0.0\r---\rText.\r",
    );
    user.run("check x")
        .ok()
        .prints(CAUSE)
        .prints("LF line ends");
    user.run("pack x").exits(1).says(CAUSE);
    user.run("publish x").exits(1).says(CAUSE);
    user.run("install ./x").ok().says(CAUSE);
    user.run("list").ok().prints(CAUSE);
    assert!(user.read("skillpkg.lock").contains("version = \"0.0.0+"));
}

#[test]
fn a_dotenv_may_have_bare_cr_line_ends() {
    let user = User::new();
    user.skill("x", "1.0.0")
        .meta("requires: { env: [A, B] }")
        .file("s.sh", "echo \"$A-$B\"")
        .at(SKILL);
    user.write("~/.config/skillpkg/.env", "# Keys\rA=1\rB='2'\r");
    user.run("run x s.sh").ok().prints("1-2");
}
