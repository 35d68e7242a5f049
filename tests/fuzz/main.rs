//! libFuzzer's way into the targets of `cli/src/fuzz/`. Start it with `run`, beside this file.
//!
//! | variable | effect |
//! |---|---|
//! | `FUZZ_TARGET` | names the target to run |
//! | `FUZZ_WRITE_SEEDS` | it writes each target's seeds under this folder, prints its name, and exits |

#![no_main]

use std::path::Path;
use std::sync::OnceLock;
use std::{env, fs, io, process};

use skillpkg::fuzz::{TARGETS, Target};

static TARGET: OnceLock<&Target> = OnceLock::new();

libfuzzer_sys::fuzz_target!(init: start(), |input: &[u8]| {
    let target = TARGET.get().expect("`start` has run");
    (target.run)(input);
});

fn start() {
    if let Some(corpus) = env::var_os("FUZZ_WRITE_SEEDS") {
        write_seeds(Path::new(&corpus)).expect("the seeds could not be written");
        process::exit(0);
    }
    let name = env::var("FUZZ_TARGET").expect("FUZZ_TARGET is not set");
    let Some(target) = TARGETS.iter().find(|target| target.name == name) else {
        eprintln!("no target is named `{name}`");
        process::exit(2);
    };
    TARGET.get_or_init(|| target);
}

fn write_seeds(corpus: &Path) -> io::Result<()> {
    for target in TARGETS {
        let folder = corpus.join(target.name);
        fs::create_dir_all(&folder)?;
        for (index, seed) in (target.seeds)().iter().enumerate() {
            fs::write(folder.join(format!("seed-{index}")), seed)?;
        }
        println!("{}", target.name);
    }
    Ok(())
}
