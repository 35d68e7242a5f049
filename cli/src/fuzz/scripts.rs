//! What is read of code: Python's and JavaScript's imports, shell commands, install lines, and the
//! examples in instructions.

use super::{Scratch, Target, texts};
use crate::skill::imports::{Imports, NotInstalled, is_commonjs};
use crate::skill::packages::Added;
use crate::skill::scripts::Shebang;
use crate::skill::{Files, Skill, SkillFolder};

pub(super) const TARGET: Target = Target {
    name: "scripts",
    seeds,
    run,
};

/// Each of these holds the input.
const FILES: [&str; 5] = ["SKILL.md", "a.js", "a.py", "a.sh", "requirements-dev.txt"];

const PYTHON: &str = r#"#!/usr/bin/env -S python3 -u
import yaml, a.b as c
from google.cloud import storage
try:
    import ujson
except ImportError:
    import simplejson
    sys.exit(f"pip install simplejson {x!r:>{y}}")
if sys.platform == "win32":
    importlib.import_module("win32api")
with suppress(ImportError):
    command = ["ffmpeg", "-i"] + more
subprocess.run(command)
"#;

const JAVASCRIPT: &str = r#"import a, { type B } from "@scope/a/b";
try { require(`docx`); } catch (e) { process.exit(1); }
export * from "node:test";
child.execSync("pandoc x"); module.exports = <a b={await import("c")} />;
"#;

const INSTRUCTIONS: &str = r#"Run `pip install -U "a[x]>=1" b` first, and never `npm i c@2`.
See requirements-dev.txt.
```python
import a
```
```bash
uv run --with d,e \
  x.py | jq . && python -m markitdown
```
"#;

fn seeds() -> Vec<Vec<u8>> {
    texts(&[PYTHON, JAVASCRIPT, INSTRUCTIONS])
}

fn run(input: &[u8]) -> bool {
    let scratch = Scratch::new();
    for file in FILES {
        scratch.write(file, input);
    }
    Shebang::of(&scratch.path().join("a.py"));
    is_commonjs(&scratch.path().join("a.js"));

    let folder = SkillFolder {
        path: scratch.path(),
        name: "a",
        skill: &Skill::describe(&Files::default()),
        files: &FILES.map(str::to_owned),
    };
    let imports = Imports::read(folder, None);
    let declared = imports.declared(&Added::default());
    let lines = 1 + input.iter().filter(|byte| b"\r\n".contains(byte)).count();
    for undeclared in imports.undeclared(&declared, &NotInstalled) {
        assert!((1..=lines).contains(&undeclared.place.line));
        assert_eq!(undeclared.optional, undeclared.needed_by.is_empty());
    }
    assert!(imports.reached_from("a.py").contains("a.py"));

    // What is offered can be accepted.
    let offers = imports.offers(&declared, &[], &NotInstalled).offers;
    for offer in &offers {
        if let Some(text) = &offer.add {
            offer.kind.parse(text).unwrap();
        }
    }
    !offers.is_empty()
}
