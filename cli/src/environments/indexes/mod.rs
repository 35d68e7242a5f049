//! Making the user's choice of package index count, whichever tool does the installing.
//!
//! uv does not read pip's settings, nor pip uv's. They are passed on as variables, because an
//! index's address often holds a credential.

mod files;

use std::collections::BTreeMap;

use self::files::PipSettings;
use crate::project::manifest::Mirrors;
use crate::system::{Error, Machine};

/// Settings that both tools have: pip's key, pip's variable and uv's variable.
const SHARED_SETTINGS: [(&str, &str, &str); 3] = [
    (
        "extra-index-url",
        "PIP_EXTRA_INDEX_URL",
        "UV_EXTRA_INDEX_URL",
    ),
    ("trusted-host", "PIP_TRUSTED_HOST", "UV_INSECURE_HOST"),
    ("cert", "PIP_CERT", "SSL_CERT_FILE"),
];

/// The mirrors of `--mirror china`.
pub(crate) fn china() -> Mirrors {
    Mirrors {
        pypi: Some("https://pypi.tuna.tsinghua.edu.cn/simple".to_owned()),
        npm: Some("https://registry.npmmirror.com".to_owned()),
    }
}

#[derive(Default)]
pub(crate) struct Indexes {
    pub(super) variables: BTreeMap<&'static str, String>,
    /// uv has no variable for this.
    pub(super) no_index: bool,
    /// Why the user's Python index is not known. Node packages can do without it.
    pub(super) python_error: Option<Error>,
}

impl Indexes {
    /// `typed` comes first, then variables, then `configured` from the user's manifest, and last
    /// the tools' own files.
    pub(crate) fn choose(machine: &Machine, typed: &Mirrors, configured: &Mirrors) -> Self {
        let mut indexes = Self::default();
        let pip = PipSettings::read(machine).unwrap_or_else(|error| {
            indexes.python_error = Some(error);
            PipSettings::without_files(machine)
        });
        indexes.choose_python_index(machine, &pip, typed, configured);
        indexes.share_settings(machine, &pip);
        indexes.share_find_links(machine, &pip);
        indexes.choose_npm_registry(machine, typed, configured);
        indexes.no_index = typed.pypi.is_none() && pip.is_on("no-index");
        indexes
    }

    fn set(&mut self, variable: &'static str, value: Option<&str>) {
        if let Some(value) = value {
            self.variables.insert(variable, value.to_owned());
        }
    }

    /// Each tool's own variable counts before the other's. The other's file counts only if its own
    /// names no index.
    fn choose_python_index(
        &mut self,
        machine: &Machine,
        pip: &PipSettings,
        typed: &Mirrors,
        configured: &Mirrors,
    ) {
        let (typed, configured) = (typed.pypi.as_deref(), configured.pypi.as_deref());
        let uv_variable = machine
            .var("UV_DEFAULT_INDEX")
            .or(machine.var("UV_INDEX_URL"));
        let pip_variable = machine.var("PIP_INDEX_URL");
        let mut for_uv = typed.or(uv_variable).or(pip_variable).or(configured);
        let mut for_pip = typed.or(pip_variable).or(uv_variable).or(configured);
        let uv_file = files::uv_index(machine);
        match (pip.in_files("index-url"), uv_file.as_deref()) {
            (Some(pips), None) => for_uv = for_uv.or(Some(pips)),
            (None, Some(uvs)) => for_pip = for_pip.or(Some(uvs)),
            _ => {}
        }
        self.set("UV_DEFAULT_INDEX", for_uv);
        self.set("PIP_INDEX_URL", for_pip);
    }

    /// Gives each tool the settings that only the other has.
    fn share_settings(&mut self, machine: &Machine, pip: &PipSettings) {
        for (key, pip_variable, uv_variable) in SHARED_SETTINGS {
            match (pip.get(key), machine.var(uv_variable)) {
                (Some(value), None) => {
                    let words: Vec<&str> = value.split_whitespace().collect();
                    self.set(uv_variable, Some(&words.join(" ")));
                }
                (None, Some(value)) => self.set(pip_variable, Some(value)),
                _ => {}
            }
        }
    }

    /// pip separates these with spaces, and uv with commas.
    fn share_find_links(&mut self, machine: &Machine, pip: &PipSettings) {
        let uvs = machine.var("UV_FIND_LINKS");
        let Some(pips) = pip.get("find-links") else {
            let links = uvs.map(|links| links.replace(',', " "));
            return self.set("PIP_FIND_LINKS", links.as_deref());
        };
        let mut links = Vec::new();
        for link in pips.split_whitespace() {
            // Tools start elsewhere, so a relative folder has to be spelled out.
            let path = machine.cwd.join(link);
            if path.exists() {
                links.push(path.display().to_string());
            } else {
                links.push(link.to_owned());
            }
        }
        if !links.is_empty() {
            self.set("PIP_FIND_LINKS", Some(&links.join(" ")));
            self.set("UV_FIND_LINKS", uvs.or(Some(&links.join(","))));
        }
    }

    fn choose_npm_registry(&mut self, machine: &Machine, typed: &Mirrors, configured: &Mirrors) {
        let variables = ["npm_config_registry", "NPM_CONFIG_REGISTRY", "NPM_REGISTRY"];
        let variable = variables.iter().find_map(|name| machine.var(name));
        let registry = typed
            .npm
            .as_deref()
            .or(variable)
            .or(configured.npm.as_deref());
        self.set("npm_config_registry", registry);
        self.set("NPM_CONFIG_REGISTRY", registry);
    }
}
