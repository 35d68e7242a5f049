//! The main flows, and what differs between Linux, macOS and Windows. These tests need no `git` and
//! no shell, so they run under Wine as they are.

use crate::support::*;

const SKILL: &str = ".claude/skills/report";
/// It reads and prints text that no old code page has all of.
const SCRIPT: &str = "import alpha, os, sys\n\
    print(open(os.path.join(os.environ['SKILL_DIR'], '说明.md')).read().split()[0], sys.argv[1:])\n\
    print('alpha', alpha.VERSION)";

fn the_whole_job_works(tools: &[&str]) {
    let (user, server) = User::with_tools(tools);
    let user = user.on_machine("张 三").in_project("我的 项目");
    user.wheel("alpha", "1.0");
    user.npm_package(&server, "beta", "1.0.0");
    let publish = |version, last_line| {
        user.skill("report", version)
            .file("说明.md", format!("周报é\n{TEXT}{last_line}\n"))
            .file("requirements.txt", "alpha\n")
            .file("package.json", r#"{"dependencies": {"beta": "1"}}"#)
            .file("scripts/a b.py", SCRIPT)
            .file("scripts/s.js", "console.log('beta', require('beta'))")
            .at("技能 草稿");
        user.run("publish '技能 草稿'").ok();
    };
    user.run(&native("registry add team ../team.git")).ok();
    publish("1.0.0", "old");
    user.run("install report -a claude-code").ok();
    user.run("setup --check").ok();

    let doc = format!("{SKILL}/说明.md");
    user.replace(&doc, "two", "我的");
    publish("1.1.0", "new");
    user.run("update").ok();
    let merged = format!("周报é\n{}new\n", TEXT.replace("two", "我的"));
    assert_eq!(user.read(&doc), merged);

    let script = native(&format!("{SKILL}/scripts/a b.py"));
    for line in [
        "run report 'scripts/a b.py'".to_owned(),
        format!("run '{script}'"),
        format!("exec python '{script}'"),
        format!("exec python3 '{script}'"),
    ] {
        let run = user.run(&format!("{line} '一 &二'")).ok();
        run.prints("周报é ['一 &二']\nalpha 1.0");
    }
    user.run("run report scripts/s.js")
        .ok()
        .prints("beta 1.0.0");
    user.run("exec npm config get fetch-retries")
        .ok()
        .prints("0\n");
    user.run("exec python -c 'import alpha'").exits(1);
    user.run("run report python -c 'exit(7)'").exits(7);

    user.teammate().run("install --locked").ok();
    user.run("remove report").ok();
    assert!(!user.has(SKILL) && user.backed_up("我的"));
}

#[test]
fn the_whole_job_works_with_uv_in_folders_with_spaces_and_chinese_names() {
    the_whole_job_works(&["uv", "node", "npm"]);
}

#[test]
fn the_whole_job_works_with_pip_in_folders_with_spaces_and_chinese_names() {
    the_whole_job_works(&["node", "npm"]);
}

#[test]
fn shared_files_spell_paths_the_same_on_every_system() {
    let user = User::with_pdf();
    user.delete("skillpkg.toml");
    user.skill("own", "1.0.0").at("skills/own");
    user.skill("zipped", "1.0.0").at("../zipped");
    user.run("pack ../zipped").ok();
    let zip = user.path("zipped-1.0.0.zip").display().to_string();
    for line in [
        "registry add team ../team.git",
        "registry add team ../project/../team.git",
        "install pdf ./skills/own",
        &format!("install {zip}"),
    ] {
        user.run(&native(line)).ok();
    }
    let expected = "[[registry]]\nname = \"team\"\nurl = \"../team.git\"\n\n[skills]\n\
        pdf = \"^2.0.0\"\nown = { dir = \"./skills/own\" }\nzipped = { zip = \"./zipped-1.0.0.zip\" }\n";
    assert_eq!(user.read("skillpkg.toml"), expected);
    assert!(!user.read("skillpkg.lock").contains('\\'));

    // No teammate has the folder from which a path in the user's own manifest starts.
    user.run("registry add -g team ../team.git").ok();
    let whole = format!("url = {:?}", user.registry());
    assert!(
        user.read("~/.config/skillpkg/skillpkg.toml")
            .contains(&whole)
    );
    let installed = user.run("install -g pdf --json").ok();
    let folder = native("/.local/share/skillpkg/skills/pdf-2.0.0").replace('\\', r"\\");
    assert!(installed.stdout.contains(&folder), "{}", installed.stdout);
}

#[test]
fn a_file_that_was_saved_with_crlf_is_merged_and_keeps_it() {
    let user = pending_update();
    let with_crlf = |text: &str| text.replace("one", "mine").replace('\n', "\r\n");
    user.write(".claude/skills/pdf/doc.md", with_crlf(TEXT));
    user.run("update").ok();
    let merged = with_crlf(&TEXT.replace("seven", "SEVEN"));
    assert_eq!(user.read(".claude/skills/pdf/doc.md"), merged);
}

#[test]
fn a_patch_that_git_checks_out_with_crlf_gives_the_same_bytes() {
    let user = pending_update();
    user.run("install pdf@1.0.0 --as old").ok();
    user.replace(".claude/skills/pdf/doc.md", "one", "我们的");
    user.write(".claude/skills/pdf/新 的/logo.png", "\0\r\n");
    user.run("patch pdf").ok();
    user.run("update pdf").ok();
    assert!(!user.read("skillpkg.toml").contains('\\'));

    let teammate = user.teammate();
    teammate.replace("patches/pdf.patch", "\n", "\r\n");
    teammate.run("install --locked").ok();
    let installed = |user: &User| contents(user.path(".claude/skills"));
    assert_eq!(installed(&teammate), installed(&user));
    assert!(
        teammate
            .read(".claude/skills/pdf/doc.md")
            .contains("我们的")
    );
}

#[test]
fn edits_come_back_after_a_skill_was_disabled_and_linked() {
    let user = pending_update();
    user.replace(".claude/skills/pdf/doc.md", "one", "mine");
    let installed = contents(user.path(".claude/skills"));
    let draft = user.skill("pdf", "").file("doc.md", "draft").at("../草 稿");
    let drafted = contents(&draft);

    user.run("disable pdf").ok();
    assert_eq!(user.ls(".claude/skills"), "");
    user.run("enable pdf").ok();
    user.run(&native("link '../草 稿'")).ok();
    assert_eq!(user.read(".claude/skills/pdf/doc.md"), "draft");
    user.run("unlink pdf").ok();
    assert_eq!(contents(user.path(".claude/skills")), installed);
    assert_eq!(contents(&draft), drafted);
}

#[test]
fn a_byte_order_mark_is_no_edit_of_the_first_line() {
    let user = User::with_registry();
    user.skill("x", "1.0.0").file("a.md", TEXT).publish();
    user.run("install x -a claude-code").ok();
    let theirs = TEXT.replace("one", "ONE");
    user.skill("x", "1.1.0").file("a.md", &theirs).publish();
    let saved = |text: &str| format!("\u{feff}{text}mine\n").replace('\n', "\r\n");
    user.write(".claude/skills/x/a.md", saved(TEXT));
    user.run("update").ok();
    assert_eq!(user.read(".claude/skills/x/a.md"), saved(&theirs));
}

#[test]
fn a_folder_in_other_case_is_in_the_way_where_the_disk_ignores_case() {
    let user = User::with_pdf();
    user.write(".claude/skills/PDF/notes.md", "mine");
    let install = "install pdf -a claude-code";
    if !user.has(".claude/skills/pdf") {
        user.run(install).ok();
        assert_eq!(user.ls(".claude/skills"), "PDF pdf");
        return;
    }
    for flag in ["--dry-run", ""] {
        let run = user.run(&format!("{install} {flag}")).exits(1);
        run.says("skills/PDF").says("--force");
    }
    user.run(&format!("{install} --force")).ok();
    assert!(user.ls(".claude/skills") == "pdf" && user.backed_up("mine"));

    user.skill("own", "1.0.0").at("skills/own");
    user.run("install ./Skills/OWN").ok();
    assert!(user.read("skillpkg.toml").contains("\"./skills/own\""));
}

#[test]
fn pip_may_ask_for_the_version_of_macos_and_may_not_build() {
    let (user, _server) = User::with_tools(&[]);
    let guard = checkout().join("cli/src/environments/python/pip_without_builds.py");
    let start = |arguments: &str| {
        let program =
            format!("import subprocess, sys\nsubprocess.run([sys.executable, {arguments}])");
        user.write("pip.py", program);
        let code = std::fs::read_to_string(&guard).unwrap();
        Run::of(user.command(python()).args(["-c", &code, "refused"]))
    };
    start("'-sS', '-c', 'print(\"asked\")'")
        .ok()
        .prints("asked");
    start("'_in_process.py', 'build_wheel'")
        .exits(1)
        .says("refused");
    start("'-c', 'print(\"setup.py\")'")
        .exits(1)
        .says("refused");
}

#[test]
fn a_certificate_file_that_is_missing_is_named() {
    let (user, _server) = update_from_site();
    let user = user.with("SSL_CERT_FILE", user.outside("gone.pem"));
    let run = user.run("update").exits(1);
    run.says("SSL_CERT_FILE").says("gone.pem");
}

#[cfg(unix)]
#[test]
fn a_path_with_backslashes_in_a_manifest_is_named_on_unix() {
    let user = User::new();
    user.skill("own", "1.0.0").at("skills/own");
    user.write(
        "skillpkg.toml",
        "[skills]\nown = { dir = '.\\skills\\own' }\n",
    );
    user.run("install").exits(1).says("write the path with `/`");
}

#[cfg(windows)]
mod windows {
    use std::os::windows::fs::OpenOptionsExt;
    use std::os::windows::process::CommandExt;
    use std::process::Stdio;

    use super::*;

    /// It lets a folder be opened as a file is.
    const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
    const FILE_SHARE_READ_AND_WRITE: u32 = 3;

    #[test]
    fn a_folder_that_another_program_holds_is_named_and_nothing_is_lost() {
        let user = pending_update();
        user.write(".claude/skills/pdf/notes.md", "mine");
        let before = contents(&user.project);
        for folder in [".claude/skills/pdf", ".lemonclaw/skills/pdf-1.0.0"] {
            let mut options = std::fs::File::options();
            options.read(true).share_mode(FILE_SHARE_READ_AND_WRITE);
            options.custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
            let _held = options.open(user.path(folder)).unwrap();
            let run = user.run("update").exits(1).says(folder);
            run.says("another program is using it").says("close any");
            let mut after = contents(&user.project);
            let state = ".skillpkg/state.json";
            after.insert(state.to_owned(), before[state].clone());
            assert!(after == before, "{folder}");
        }
        user.run("update").ok();
        assert_eq!(user.read(".claude/skills/pdf/notes.md"), "mine");
    }

    #[test]
    fn a_backslash_before_a_closing_quote_is_named() {
        let user = User::new();
        let typed = |line: &str| Run::of(user.command(binary()).raw_arg(line));
        for line in [r#"registry add team "..\a b\""#, r#"-C "C:\a b\" list"#] {
            typed(line).exits(2).says("before the closing quote");
        }
        assert!(!user.has("skillpkg.toml"));
        typed(r#"exec python -c "import sys; print(sys.argv)" "a\b\"""#)
            .ok()
            .prints("b\"");
    }

    #[test]
    fn a_read_only_file_is_removed_with_its_folder() {
        let user = User::new();
        user.run("install skillpkg -a claude-code").ok();
        let mirror = "~/.cache/skillpkg/mirrors/team";
        user.write(&format!("{mirror}/objects/pack/a.pack"), "");
        for folder in [".claude/skills/skillpkg", mirror] {
            set_read_only(&user.path(folder), true);
        }
        user.run("remove skillpkg").ok().never("warning");
        user.run("cache clean").ok();
        assert!(user.ls(".skillpkg/staging").is_empty() && !user.has(mirror));
    }

    #[test]
    fn the_home_is_the_one_that_agents_use_and_variables_have_any_case() {
        let user = User::new();
        let user = user
            .with("HOME", user.outside("git-bash"))
            .with("XDG_CONFIG_HOME", "")
            .with("XDG_DATA_HOME", "")
            .with("XDG_CACHE_HOME", "")
            .with("api_key", "1");
        user.skill("x", "1.0.0")
            .meta("requires: { env: [API_KEY] }")
            .at("x");
        let run = user.run("install -g ./x -a claude-code").ok();
        run.never("missing config");
        assert!(user.has("~/.claude/skills/x") && !user.has("../git-bash"));
        assert!(user.has("~/AppData/Roaming/skillpkg/skillpkg.lock"));
        assert_eq!(user.ls("~/AppData/Local/skillpkg"), "cache data");
    }

    #[test]
    fn the_stores_stub_and_wsls_bash_are_passed_over() {
        let (user, _server) = User::with_tools(&[]);
        user.wheel("alpha", "1.0");
        for wrong in ["WindowsApps/python", "WindowsApps/python3", "System32/bash"] {
            user.write(&format!("../{wrong}.cmd"), "@echo wrong\r\n@exit 9");
        }
        // As the launcher is called: `py -3 ARG…`.
        let launcher = "import subprocess, sys\nassert sys.argv[1] == '-3'\n\
            sys.exit(subprocess.call([sys.executable] + sys.argv[2:]))";
        user.write("../launcher/launch.py", launcher);
        let command = format!("@\"{}\" \"%~dp0launch.py\" %*", python().display());
        user.write("../launcher/py.cmd", command);
        // As Git for Windows is laid out. Python stands in for its shell.
        user.write("../Git/cmd/git.exe", "");
        let mut venv = user.command(python());
        Run::of(venv.args(["-m", "venv", "--without-pip", "../Git"])).ok();
        let shell = std::fs::read(user.outside("Git/Scripts/python.exe")).unwrap();
        user.write("../Git/bin/bash.exe", shell);

        let folders = ["WindowsApps", "System32", "launcher", "Git/cmd"].map(|it| user.outside(it));
        let libraries = python().with_file_name(r"Library\bin");
        let path = std::env::join_paths(folders.into_iter().chain([libraries]));
        let user = user.with("PATH", path.unwrap());
        let skill = user.skill("x", "").meta("requires: { bins: [python3] }");
        let skill = skill.file("s.py", "print('python')");
        skill.file("s.sh", "print('bash')").at(".claude/skills/x");
        user.run("run x s.py")
            .ok()
            .prints("python")
            .never("missing");
        user.run("run x s.sh").ok().prints("bash");
        user.run("exec bash -c print(6*7)").ok().prints("42");
        user.run("exec python3 -c print(1+1)").ok().prints("2");
        user.write(".claude/skills/x/requirements.txt", "alpha");
        user.run("setup x").ok();
        user.run("run x python -c 'import alpha'").ok();

        // Once Python is installed from the Store, the same files start it.
        let package = "../WindowsApps/PythonSoftwareFoundation.Python.3.13_qbz5n2kfra8p0";
        user.write(&format!("{package}/python.exe"), "");
        user.run("exec python").exits(9);
    }

    #[test]
    fn pips_settings_for_the_whole_machine_reach_uv() {
        let (user, server) = User::with_tools(&["uv"]);
        user.wheel("alpha", "1.0");
        let settings = format!("[global]\nindex-url = {}/simple\n", server.url);
        user.write("../ProgramData/pip/pip.ini", settings);
        let skill = user.skill("x", "").file("requirements.txt", "alpha");
        skill.at(".claude/skills/x");
        user.with("ProgramData", user.outside("ProgramData"))
            .with("PIP_INDEX_URL", "")
            // Should the file be missed, this keeps uv from the public index.
            .with("HTTPS_PROXY", &server.url)
            .run("setup x")
            .ok();
    }

    #[test]
    fn a_script_has_its_whole_exit_code_and_ends_when_skillpkg_is_killed() {
        let (user, _server) = User::with_tools(&[]);
        let waits = "import time\nprint('up', flush=True)\ntime.sleep(86400)";
        let skill = user.skill("x", "").file("waits.py", waits);
        skill.at(".claude/skills/x");
        user.run("run x python -c exit(256)").exits(256);

        let mut command = user.skillpkg("run x waits.py");
        // Under Wine, Python cannot start with a stream that is a file of Linux, such as CI's log.
        command.stderr(Stdio::null());
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut output = child.stdout.take().unwrap();
        std::io::Read::read_exact(&mut output, &mut [0; 2]).unwrap();
        child.kill().unwrap();
        child.wait().unwrap();
        // The pipe closes only once the script has ended.
        let reader = std::thread::spawn(move || std::io::read_to_string(output));
        wait_until(|| reader.is_finished());
    }

    #[test]
    fn the_shims_follow_an_upgrade() {
        let (user, _server) = User::with_tools(&[]);
        user.run("exec python --version").ok();
        let shims = "~/.local/share/skillpkg/shims";
        let folder = format!("{shims}/{}", user.ls(shims));
        user.write(&format!("{folder}/python.exe"), "an older version");
        user.run("exec python --version").ok().prints("Python 3");
        assert_eq!(user.ls(&folder), ".skillpkg-aliases python.exe python3.exe");
    }
}
