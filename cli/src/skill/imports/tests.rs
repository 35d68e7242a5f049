use super::offers::Group;
use super::*;
use crate::skill::packages::{NodePackage, PythonPackage};
use crate::skill::{Files, Skill};

const HEAD: &str = "---\nname: x\ndescription: A skill.\n---\n";

fn with_skill<T>(files: &[(&str, &str)], read: impl FnOnce(&Imports, &Declared) -> T) -> T {
    let temp = tempfile::tempdir().unwrap();
    let top = temp.path().join("x");
    let mut names = std::collections::BTreeSet::new();
    for (path, text) in [("SKILL.md", HEAD)].iter().chain(files) {
        std::fs::create_dir_all(top.join(path).parent().unwrap()).unwrap();
        std::fs::write(top.join(path), text).unwrap();
        names.insert(path.split('/').next().unwrap().to_owned());
    }
    let skill = Skill::describe(&Files {
        folder: "x",
        markdown: Some(HEAD.as_bytes()),
        python: None,
        meta: None,
    });
    let folder = SkillFolder {
        path: &top,
        name: "x",
        skill: &skill,
        files: &Vec::from_iter(names),
    };
    let imports = Imports::read(folder, Some(temp.path()));
    read(&imports, &imports.declared(&Added::default()))
}

/// Each as `import=package`, with `?` after an optional one.
fn undeclared(files: &[(&str, &str)]) -> String {
    let found = with_skill(files, |imports, declared| {
        imports.undeclared(declared, &NotInstalled)
    });
    let describe = |it: &Undeclared| {
        let package = it.package.as_deref().unwrap_or_default();
        format!(
            "{}={package}{}",
            it.import,
            if it.optional { "?" } else { "" }
        )
    };
    Vec::from_iter(found.iter().map(describe)).join(" ")
}

fn offers(files: &[(&str, &str)], group: Group) -> String {
    let mut found = with_skill(files, |imports, declared| {
        imports.offers(declared, &[], &NotInstalled).offers
    });
    found.retain(|offer| offer.group == group);
    let texts = found
        .iter()
        .map(|offer| offer.add.as_deref().unwrap_or("?"));
    Vec::from_iter(texts).join(" ")
}

#[test]
fn python_imports_come_from_the_syntax_tree() {
    for (code, expected) in [
        (
            "from __future__ import annotations\nimport os.path, tomllib, winreg, imp",
            "",
        ),
        (
            "'''\nimport yaml\n'''\n# import numpy\nx = 'import pandas'",
            "",
        ),
        (
            "import os, yaml as y; from PIL.Image import open",
            "PIL=pillow yaml=pyyaml",
        ),
        (
            "def f():\n    from bs4 import (\n  Tag)",
            "bs4=beautifulsoup4",
        ),
        ("from . import yaml\nfrom .docx import x", ""),
        (
            "\u{feff}import fitz\r\nprint 'two'\r\nimport cv2",
            "cv2=opencv-python fitz=pymupdf",
        ),
        (
            "import importlib\nimportlib.import_module('sklearn.svm')",
            "sklearn=scikit-learn",
        ),
        (
            "from google.cloud import storage",
            "google.cloud.storage=google-cloud-storage",
        ),
        ("if TYPE_CHECKING:\n    import numpy", ""),
        (
            "if sys.platform == 'win32':\n    import win32com.client",
            "win32com=pywin32?",
        ),
        ("if not TYPE_CHECKING:\n    import numpy", "numpy=numpy"),
        ("if platform == 'x':\n    import numpy", "numpy=numpy"),
        ("import a", "a="),
        ("import acme_internal", "acme_internal="),
    ] {
        assert_eq!(undeclared(&[("scripts/a.py", code)]), expected, "{code}");
    }
}

#[test]
fn an_import_in_try_is_optional_unless_its_handler_gives_up() {
    for (handler, expected) in [
        ("except ImportError:\n    yaml = None", "yaml=pyyaml?"),
        ("except Exception:\n    pass", "yaml=pyyaml?"),
        (
            "except ImportError:\n    import json as yaml",
            "yaml=pyyaml?",
        ),
        (
            "except ImportError:\n    print('no')\n    sys.exit(1)",
            "yaml=pyyaml",
        ),
        (
            "except (OSError, ImportError) as e:\n    raise SystemExit(e)",
            "yaml=pyyaml",
        ),
        (
            "except ImportError:\n    subprocess.check_call(PIP)",
            "yaml=pyyaml",
        ),
        ("except KeyError:\n    pass", "yaml=pyyaml"),
        ("finally:\n    pass", "yaml=pyyaml"),
    ] {
        let code = format!("try:\n    import yaml\n{handler}\n");
        assert_eq!(undeclared(&[("a.py", &code)]), expected, "{code}");
    }
}

#[test]
fn javascript_imports_come_from_the_syntax_tree() {
    for (code, expected) in [
        (
            "import fs from 'fs/promises'; import 'node:sqlite'; require('./own')",
            "",
        ),
        ("// require('docx')\nconst s = \"import 'sharp'\";", ""),
        (
            "const { Packer } = require('docx'); import fp from 'lodash/fp'",
            "docx=docx lodash=lodash",
        ),
        (
            "export * from '@acme/tool/deep'; await import(`sharp`)",
            "@acme/tool= sharp=sharp",
        ),
        ("import type { A } from 'zod'; require(name)", ""),
        ("try { require('sharp') } catch {}", "sharp=sharp?"),
        (
            "try { require('sharp') } catch { process.exit(1) }",
            "sharp=sharp",
        ),
    ] {
        assert_eq!(undeclared(&[("scripts/a.ts", code)]), expected, "{code}");
    }
}

#[test]
fn a_skills_own_modules_tests_and_templates_do_not_count() {
    let files = [
        ("scripts/a.py", "import helpers, core.gif, yaml"),
        ("scripts/yaml.py", ""),
        ("lib/deep/helpers.py", ""),
        ("core/gif.py", ""),
        ("scripts/test_a.py", "import pytest, numpy"),
        ("tests/b.py", "import pandas"),
        ("templates/app.py", "import flask"),
    ];
    assert_eq!(undeclared(&files), "");
    assert_eq!(undeclared(&[("a.py", "import x")]), "x=");
    assert_eq!(undeclared(&[("a.py", "import x"), ("__init__.py", "")]), "");
    assert_eq!(
        undeclared(&[("a.py", "import acme"), ("tests/acme.py", "")]),
        "acme="
    );
    let namesake = [
        ("scripts/a.py", "import docx"),
        ("scripts/validators/docx.py", ""),
    ];
    assert_eq!(undeclared(&namesake), "docx=python-docx");
}

#[test]
fn a_declared_package_provides_its_modules_only_to_the_scripts_that_it_serves() {
    let block = "# /// script\n# dependencies = ['numpy']\n# ///\nimport numpy, shared, PIL";
    let files = [
        ("requirements.txt", "Pillow>=9\nopencv-python-headless"),
        ("a.py", "import PIL, cv2"),
        ("tools/deep/b.py", block),
        ("tools/deep/shared.py", "import numpy"),
        ("scripts/package.json", r#"{"dependencies": {"docx": "9"}}"#),
        ("scripts/c.js", "require('docx')"),
        ("d.js", "require('docx')"),
    ];
    assert_eq!(undeclared(&files), "PIL=pillow docx=docx");
}

#[test]
fn a_package_is_named_by_the_table_or_an_install_line_and_never_by_its_import() {
    for (text, code, expected) in [
        ("", "import acme", "?"),
        (
            "Run `pip install python-acme>=2` first.",
            "import acme",
            "python-acme>=2",
        ),
        ("`uv run --with acme-sdk x.py`", "import acme", "acme-sdk"),
        (
            "`pip install -i https://x.example acme`",
            "import acme",
            "?",
        ),
        (
            "`pip install opencv-python-headless`",
            "import cv2",
            "opencv-python-headless",
        ),
        ("`pip install docx`", "import docx", "python-docx"),
        (
            "```sh\npip install -U widgets\n```",
            "import acme",
            "widgets",
        ),
        ("Then pip install takes long.", "import acme", "?"),
        (
            "`pip install --upgrade-strategy eager -r x.txt`",
            "import acme",
            "?",
        ),
        ("Never run `pip install acme`.", "import acme", "?"),
        (
            "`PIP_INDEX_URL=https://x.example pip install acme`",
            "import acme",
            "?",
        ),
        ("", "import acme\nprint('pip install failed')", "?"),
        ("`pip install one two`", "import acme", "?"),
    ] {
        let entry = format!("{HEAD}{text}");
        let files = [("SKILL.md", entry.as_str()), ("a.py", code)];
        assert_eq!(offers(&files, Group::Needed), expected, "{text}");
    }
}

#[test]
fn examples_programs_and_named_requirements_are_offered_and_never_warned_of() {
    let entry = format!(
        "{HEAD}Install assets/requirements.txt.\n```python\nimport pandas, my_app\n```\n\
         ```sh\nqpdf --check a.pdf\n```"
    );
    let files = [
        ("SKILL.md", entry.as_str()),
        ("assets/requirements.txt", "tabulate==0.9.0"),
        (
            "a.py",
            "import subprocess\nsubprocess.run(['soffice', f])\nsubprocess.run(['ls'])",
        ),
    ];
    assert_eq!(undeclared(&files), "");
    assert_eq!(offers(&files, Group::Needed), "tabulate==0.9.0 soffice");
    assert_eq!(offers(&files, Group::Example), "pandas qpdf");
}

#[test]
fn a_program_that_a_script_can_do_without_is_optional() {
    let code = "cmd = ['convertor']\nif sys.platform == 'darwin':\n    cmd = ['caffeinate'] + cmd\n\
                subprocess.run(cmd)\ntry:\n    subprocess.run(['faster'])\n    \
                subprocess.run(['ffmpeg'])\nexcept FileNotFoundError:\n    pass\n";
    assert_eq!(offers(&[("a.py", code)], Group::Needed), "convertor ffmpeg");
    assert_eq!(
        offers(&[("a.py", code)], Group::Optional),
        "caffeinate faster"
    );
}

#[test]
fn a_script_that_cannot_be_parsed_is_reported() {
    let long = "#".repeat(3 << 20);
    let nested = format!("x = {}", "[".repeat(100_000));
    let chained = format!("x = 1{}", "+1".repeat(100_000));
    let negated = format!("x = {}1", "-".repeat(100_000));
    let files = [
        ("a.py", &*long),
        ("b.py", &nested),
        ("c.py", &chained),
        ("d.py", &negated),
    ];
    assert_eq!(
        with_skill(&files, |imports, _| imports.not_checked.len()),
        4
    );
}

#[test]
fn every_row_of_the_tables_names_valid_packages() {
    for row in known::rows(include_str!("python-packages.txt")) {
        let module = known::Module::of(Ecosystem::Python, row.split(' ').next().unwrap());
        assert!(!python::is_standard(&module.name), "{row}");
        assert!(!module.providers().is_empty(), "{row}");
        for package in module.providers() {
            package.parse::<PythonPackage>().unwrap();
        }
    }
    for row in known::rows(include_str!("node-packages.txt")) {
        assert_eq!(row.parse::<NodePackage>().unwrap().name, row);
    }
}
