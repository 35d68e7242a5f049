//! Making the user's choice of package index count, whichever tool does the installing.
//!
//! uv does not read pip's settings, nor pip uv's. They are passed on as variables, because an
//! index's address often holds a credential.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::project::manifest::Mirrors;
use crate::skill::packages::read_text;
use crate::{Machine, Workspace};

const UV_INDEX: [&str; 2] = ["UV_DEFAULT_INDEX", "UV_INDEX_URL"];

/// What LemonClaw uses by default.
pub(crate) fn china() -> Mirrors {
    Mirrors {
        pypi: Some("https://pypi.tuna.tsinghua.edu.cn/simple".to_owned()),
        npm: Some("https://registry.npmmirror.com".to_owned()),
    }
}

#[derive(Default)]
pub(super) struct Indexes {
    pub variables: Vec<(&'static str, String)>,
    /// uv has no variable for this.
    pub no_index: bool,
}

impl Indexes {
    /// A mirror on the command line comes first, then variables, the user manifest, and last the
    /// tools' own files.
    pub(super) fn choose(workspace: &Workspace, typed: &Mirrors) -> Self {
        let machine = workspace.machine;
        let any = |names: &[&str]| {
            names
                .iter()
                .find_map(|name| machine.var(name))
                .map(str::to_owned)
        };
        let (pip_files, uv_file) = (pip_settings(machine), uv_index(machine));
        let pip = |key: &str| {
            any(&[&format!("PIP_{}", key.to_uppercase().replace('-', "_"))])
                .or(pip_files.get(key).cloned())
        };
        let mut this = Self::default();
        let mut set = |names: &[&'static str], value: Option<String>| {
            this.variables.extend(
                value
                    .iter()
                    .flat_map(|value| names.iter().map(|name| (*name, value.clone()))),
            );
        };
        let (for_uv, for_pip) = (any(&UV_INDEX), any(&["PIP_INDEX_URL"]));
        let (mirror, in_pip_file) = (
            &workspace.user.mirrors.pypi,
            pip_files.get("index-url").cloned(),
        );
        let first = |choices: [&Option<String>; 4]| choices.into_iter().find_map(Clone::clone);
        let uv = first([&typed.pypi, &for_uv, &for_pip, mirror])
            .or(in_pip_file.clone().filter(|_| uv_file.is_none()));
        set(&UV_INDEX[..1], uv);
        set(
            &["PIP_INDEX_URL"],
            first([&typed.pypi, &for_pip, &for_uv, mirror])
                .or(uv_file.filter(|_| in_pip_file.is_none())),
        );
        let words = |text: String| text.split_whitespace().collect::<Vec<_>>().join(" ");
        for (key, uv, pip_name) in [
            (
                "extra-index-url",
                "UV_EXTRA_INDEX_URL",
                "PIP_EXTRA_INDEX_URL",
            ),
            ("trusted-host", "UV_INSECURE_HOST", "PIP_TRUSTED_HOST"),
            ("cert", "SSL_CERT_FILE", "PIP_CERT"),
        ] {
            match (any(&[uv]), pip(key)) {
                (None, Some(value)) => set(&[uv], Some(words(value))),
                (Some(value), None) => set(&[pip_name], Some(value)),
                _ => {}
            }
        }
        // Tools start elsewhere, so a relative folder has to be spelled out.
        let absolute = |link: &str| {
            Some(machine.cwd.join(link))
                .filter(|path| path.exists())
                .map_or(link.to_owned(), |path| path.display().to_string())
        };
        match pip("find-links") {
            Some(links) => {
                let links: Vec<String> = links.split_whitespace().map(absolute).collect();
                set(
                    &["PIP_FIND_LINKS"],
                    Some(links.join(" ")).filter(|links| !links.is_empty()),
                );
                set(
                    &["UV_FIND_LINKS"],
                    any(&["UV_FIND_LINKS"]).or(Some(links.join(","))),
                );
            }
            None => set(
                &["PIP_FIND_LINKS"],
                any(&["UV_FIND_LINKS"]).map(|links| links.replace(',', " ")),
            ),
        }
        let in_variables = any(&["npm_config_registry", "NPM_CONFIG_REGISTRY", "NPM_REGISTRY"]);
        let npm = first([
            &typed.npm,
            &in_variables,
            &workspace.user.mirrors.npm,
            &None,
        ]);
        set(&["npm_config_registry", "NPM_CONFIG_REGISTRY"], npm);
        let yes =
            |value: String| ["1", "true", "yes", "on"].contains(&value.to_lowercase().as_str());
        this.no_index = typed.pypi.is_none() && pip("no-index").is_some_and(yes);
        this
    }
}

fn config_home(machine: &Machine) -> PathBuf {
    let chosen = machine.var(if cfg!(windows) {
        "APPDATA"
    } else {
        "XDG_CONFIG_HOME"
    });
    machine.expand(chosen.unwrap_or("~/.config"), &machine.home)
}

/// The `[global]` and `[install]` settings of pip's files.
fn pip_settings(machine: &Machine) -> BTreeMap<String, String> {
    let name = if cfg!(windows) {
        "pip/pip.ini"
    } else {
        "pip/pip.conf"
    };
    let mut files = vec![
        PathBuf::from("/etc/xdg/pip/pip.conf"),
        PathBuf::from("/etc/pip.conf"),
    ];
    match machine
        .var("PIP_CONFIG_FILE")
        .map(|file| machine.cwd.join(file))
    {
        Some(file) if file.ends_with("dev/null") => files.clear(),
        Some(file) if file.exists() => files.push(file),
        _ => files.extend([
            machine.home.join(".pip/pip.conf"),
            machine.home.join("Library/Application Support").join(name),
            config_home(machine).join(name),
        ]),
    }
    let mut sections: BTreeMap<String, BTreeMap<String, String>> = BTreeMap::new();
    for text in files.iter().filter_map(|file| read_text(file, 1 << 20)) {
        let (mut section, mut key) = (String::new(), String::new());
        for line in text
            .lines()
            .filter(|line| !line.trim_start().starts_with(['#', ';']))
        {
            if let Some(name) = line.strip_prefix('[') {
                section = name.trim_end().trim_end_matches(']').to_owned();
            } else if line.starts_with([' ', '\t']) {
                sections
                    .entry(section.clone())
                    .or_default()
                    .entry(key.clone())
                    .or_default()
                    .push_str(line);
            } else if let Some((name, value)) = line.split_once(['=', ':']) {
                key = name.trim().to_lowercase().replace('_', "-");
                sections
                    .entry(section.clone())
                    .or_default()
                    .insert(key.clone(), value.to_owned());
            }
        }
    }
    let settings = ["global", "install"]
        .into_iter()
        .filter_map(|section| sections.remove(section))
        .flatten();
    settings
        .map(|(key, value)| (key, value.trim().to_owned()))
        .collect()
}

/// The default index in the user's `uv.toml`.
fn uv_index(machine: &Machine) -> Option<String> {
    let chosen = machine
        .var("UV_CONFIG_FILE")
        .map(|file| machine.cwd.join(file));
    let text = read_text(
        &chosen.unwrap_or_else(|| config_home(machine).join("uv/uv.toml")),
        1 << 20,
    )?;
    let config: toml::Table = text.parse().ok()?;
    let indexes = config
        .get("index")
        .and_then(toml::Value::as_array)
        .into_iter()
        .flatten();
    let default =
        indexes.filter(|index| index.get("default").and_then(toml::Value::as_bool) == Some(true));
    let mut urls = default.filter_map(|index| index.get("url"));
    let url = urls
        .next()
        .or(config.get("index-url"))
        .or(config.get("pip").and_then(|pip| pip.get("index-url")));
    Some(url?.as_str()?.to_owned())
}
