//! Other programs' output and settings: git, pip, uv and npm, `pip.conf`, `uv.toml` and `.env`.

use super::{Scratch, Target, texts};
use crate::environments;
use crate::environments::indexes::Indexes;
use crate::project::manifest::Mirrors;

pub(super) const TARGET: Target = Target {
    name: "tools",
    seeds,
    run,
};

fn seeds() -> Vec<Vec<u8>> {
    texts(&[
        "fatal: unable to access 'https://h.example/': The requested URL returned error: 403\n",
        "error: RPC failed; curl 35 schannel: SEC_E (0x80090322) - x\rgit@h: Permission denied (k).",
        "remote: error: cannot lock ref 'a': 'b' exists; cannot create 'a'\nhint: x\n",
        "!\ta:b\t[remote rejected] (cannot lock ref 'a': is at 1)\n",
        "A B <a@b.example> 1 +0000\n",
        "  × No solution found when resolving\n  ╰─▶ hint: Wheels are required for `a`\n\nx",
        "ERROR: No matching distribution found for a>=1\nWARNING: Retrying (\n",
        "npm error code EINTEGRITY\nnpm ERR! syscall spawn git-needs-allow-scripts\n",
        "# c\nexport A=1 # c\nB=\"x\\n\ny\" # c\nC='$z'\n",
        "; c\n[global]\nindex_url = https://h.example\nfind-links =\n  a\n  b\n[install]\nproxy: p\n",
        "index-url = 'a'\n[[index]]\nurl = 'https://h.example'\ndefault = true\n",
    ])
}

fn run(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let scratch = Scratch::new();
    let file = scratch.write("settings", input);
    let variables = [("PIP_CONFIG_FILE", &*file), ("UV_CONFIG_FILE", &*file)];
    let machine = super::machine(scratch.path(), &variables);
    Indexes::choose(&machine, &Mirrors::default(), &Mirrors::default());
    let accepted = [
        skillpkg_registry::fuzz::git_output(&text),
        environments::fuzz::installer_output(&text),
        dotenv(&scratch, &text),
    ];
    accepted.contains(&true)
}

fn dotenv(scratch: &Scratch, text: &str) -> bool {
    let read = |text: &str| environments::fuzz::dotenv(&scratch.write(".env", text.as_bytes()));
    let values = read(text);
    // A process cannot be started with such a value.
    assert!(values.values().all(|value| !value.contains('\0')));
    if !text.contains('\r') {
        assert_eq!(read(&text.replace('\n', "\r\n")), values);
        assert_eq!(read(&text.replace('\n', "\r")), values);
    }
    !values.is_empty()
}
