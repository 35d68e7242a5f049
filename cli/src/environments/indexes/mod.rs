//! Making the user's choice of package index count, whichever tool does the installing.
//!
//! uv does not read pip's settings, nor pip uv's. They are passed on as variables, because an
//! index's address often holds a credential.

mod files;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use self::files::PipSettings;
use crate::project::manifest::Mirrors;
use crate::skill::packages::file_url;
use crate::system::{Error, Machine};

/// A setting that both tools have.
struct SharedSetting {
    /// In pip's files.
    key: &'static str,
    pip_variable: &'static str,
    uv_variable: &'static str,
}

const SHARED_SETTINGS: [SharedSetting; 2] = [
    SharedSetting {
        key: "extra-index-url",
        pip_variable: "PIP_EXTRA_INDEX_URL",
        uv_variable: "UV_EXTRA_INDEX_URL",
    },
    SharedSetting {
        key: "trusted-host",
        pip_variable: "PIP_TRUSTED_HOST",
        uv_variable: "UV_INSECURE_HOST",
    },
];

/// Settings of pip's that would send packages elsewhere.
const REDIRECTING_SETTINGS: [&str; 3] = ["target", "prefix", "root"];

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
    /// These would affect npm too, so only uv gets them.
    pub(super) uv_variables: BTreeMap<&'static str, String>,
    /// Those of [`REDIRECTING_SETTINGS`] that the user has.
    redirecting: Vec<&'static str>,
    /// What pip trusts in place of the system's certificates. uv may have been given others.
    pub(super) pips_certificates: Option<PathBuf>,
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
        indexes.share_certificates(machine, &pip);
        indexes.make_uv_act_as_pip(machine, &pip);
        for variable in ["PIP_CONFIG_FILE", "UV_CONFIG_FILE"] {
            indexes.set_path(machine, variable, machine.var(variable));
        }
        for key in REDIRECTING_SETTINGS {
            if pip.get(key).is_some() {
                indexes.redirecting.push(key);
            }
        }
        indexes.choose_npm_registry(machine, typed, configured);
        indexes.no_index = typed.pypi.is_none() && pip.is_on("no-index");
        indexes
    }

    /// The options that keep `pip install` in `venv`. pip takes an empty variable for none, so a
    /// variable cannot.
    pub(super) fn pip_install_options(&self, venv: &Path) -> Vec<String> {
        let top = venv.ancestors().last().unwrap_or(venv);
        let undo = |key: &&str| match *key {
            "root" => format!("--root={}", top.display()),
            key => format!("--{key}="),
        };
        self.redirecting.iter().map(undo).collect()
    }

    fn set(&mut self, variable: &'static str, value: Option<&str>) {
        if let Some(value) = value {
            self.variables.insert(variable, value.to_owned());
        }
    }

    /// Tools start elsewhere, so a relative path has to be spelled out.
    fn set_path(&mut self, machine: &Machine, variable: &'static str, path: Option<&str>) {
        let path = path.map(|path| machine.expand(path, &machine.cwd));
        self.set(variable, path.as_deref().and_then(Path::to_str));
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
        let uv_file = files::uv_index(machine).unwrap_or_else(|error| {
            self.python_error = Some(error);
            None
        });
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
        for SharedSetting {
            key,
            pip_variable,
            uv_variable,
        } in SHARED_SETTINGS
        {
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

    /// pip goes by the variables of the library that it is built on, even before its own setting.
    fn share_certificates(&mut self, machine: &Machine, pip: &PipSettings) {
        let pips = machine
            .var("REQUESTS_CA_BUNDLE")
            .or(machine.var("CURL_CA_BUNDLE"))
            .or(pip.get("cert"));
        let uvs = machine.var("SSL_CERT_FILE");
        self.set_path(machine, "PIP_CERT", pips.or(uvs));
        self.pips_certificates = pips.map(|path| machine.expand(path, &machine.cwd));
        if self
            .pips_certificates
            .as_ref()
            .is_some_and(|it| it.is_dir())
        {
            self.set_path(machine, "SSL_CERT_DIR", pips);
        } else {
            self.set_path(machine, "SSL_CERT_FILE", uvs.or(pips));
        }
        let client = pip.get("client-cert").or(machine.var("SSL_CLIENT_CERT"));
        self.set_path(machine, "PIP_CLIENT_CERT", client);
        self.set_path(machine, "SSL_CLIENT_CERT", client);
    }

    fn make_uv_act_as_pip(&mut self, machine: &Machine, pip: &PipSettings) {
        // pip looks in all its indexes, and uv only in the first that has the package.
        if pip.get("extra-index-url").is_some() && machine.var("UV_INDEX_STRATEGY").is_none() {
            let strategy = "unsafe-best-match".to_owned();
            self.uv_variables.insert("UV_INDEX_STRATEGY", strategy);
        }
        if let Some(proxy) = pip.get("proxy").filter(|proxy| !proxy.is_empty()) {
            for variable in ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"] {
                self.uv_variables.insert(variable, proxy.to_owned());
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
            // Tools start elsewhere, so a relative folder has to be spelled out. As a URL, it has
            // no spaces.
            let path = machine.cwd.join(link);
            if path.exists() {
                links.push(file_url(&path));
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
