//! Python and npm packages that the tests build, so that they need no network.

use std::io::{Cursor, Write};
use std::path::PathBuf;
use std::sync::OnceLock;

use serde_json::json;
use skillpkg_index_format::Digest;

use super::{Run, Server, User, program, write};

pub(crate) fn zip_of<B: AsRef<[u8]>>(files: &[(&str, B)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in files {
        zip.start_file(*path, zip::write::SimpleFileOptions::default())
            .unwrap();
        zip.write_all(bytes.as_ref()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// The interpreter itself, and not a version manager's shim, which needs the real home folder.
pub(crate) fn python() -> &'static PathBuf {
    static PYTHON: OnceLock<PathBuf> = OnceLock::new();
    PYTHON.get_or_init(|| {
        let name = if cfg!(windows) { "python" } else { "python3" };
        let mut python = std::process::Command::new(program(name));
        let found = Run::of(python.args(["-c", "import sys; print(sys.executable)"])).ok();
        super::real(found.stdout.trim())
    })
}

impl User {
    /// A user whose PATH has only the basics and `tools`, and whose indexes are a server of the
    /// packages that the test builds.
    pub(crate) fn with_tools(tools: &[&str]) -> (Self, Server) {
        let user = Self::with_registry();
        let server = Server::files(user.outside("packages"));
        let index = user.outside("packages");
        server.inject(move |request| {
            let page = std::fs::read(index.join(&request.target[1..]).join("index.html")).ok()?;
            Some(super::Reply::new(200, "Content-Type: text/html", page))
        });
        let user = user
            .with("PATH", user.path_of_tools(tools))
            .with("UV_PYTHON_DOWNLOADS", "never");
        let user = user
            .with("PIP_INDEX_URL", format!("{}/simple", server.url))
            .with("npm_config_registry", format!("{}/npm", server.url));
        (
            user.with("PIP_RETRIES", "0")
                .with("npm_config_fetch_retries", "0"),
            server,
        )
    }

    fn offer(&self, name: &str, file: &str, bytes: &[u8]) -> Digest {
        let folder = format!("../packages/simple/{name}");
        self.write(&format!("{folder}/{file}"), bytes);
        self.append(
            &format!("{folder}/index.html"),
            &format!("<a href=\"{file}\">{file}</a>\n"),
        );
        Digest::of(bytes)
    }

    /// Offers a wheel of one module, whose `VERSION` is its version.
    pub(crate) fn wheel(&self, name: &str, version: &str) -> Digest {
        self.wheel_of(name, version, &format!("VERSION = '{version}'\n"))
    }

    pub(crate) fn wheel_of(&self, name: &str, version: &str, module: &str) -> Digest {
        self.offer(
            name,
            &format!("{name}-{version}-py3-none-any.whl"),
            &wheel(name, version, module),
        )
    }

    /// Offers a wheel that is only for the systems in `platforms`, such as `win_amd64`.
    pub(crate) fn wheel_for(&self, name: &str, platforms: &str) {
        let file = format!("{name}-1.0-py3-none-{platforms}.whl");
        self.offer(name, &file, &wheel(name, "1.0", ""));
    }

    /// Says when the newest of a package's files was uploaded.
    pub(crate) fn uploaded(&self, name: &str, time: &str) {
        let page = format!("../packages/simple/{name}/index.html");
        let text = self.read(&page);
        let (earlier, last) = text.rsplit_once("<a ").unwrap();
        self.write(
            &page,
            format!("{earlier}<a data-upload-time=\"{time}\" {last}"),
        );
    }

    /// Offers a package only as source. Building it makes the file `built` beside the project.
    pub(crate) fn source_package(&self, name: &str) {
        let (top, file) = (
            format!("{name}-1.0"),
            format!("{name}-1.0-py3-none-any.whl"),
        );
        let backend = format!(
            "import shutil\nopen({:?}, 'w').close()\ndef build_wheel(to, *args, **kwargs):\n    shutil.copy('{file}', to)\n    return '{file}'\n",
            self.outside("built")
        );
        self.write(&format!("../sdist/{top}/backend.py"), backend);
        self.write(&format!("../sdist/{top}/{file}"), wheel(name, "1.0", ""));
        self.write(
            &format!("../sdist/{top}/PKG-INFO"),
            format!("Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n"),
        );
        self.write(
            &format!("../sdist/{top}/pyproject.toml"),
            "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n",
        );
        self.offer(
            name,
            &format!("{top}.tar.gz"),
            &self.tarball("../sdist", &top),
        );
    }

    pub(crate) fn tarball(&self, folder: &str, top: &str) -> Vec<u8> {
        let code = "import sys, tarfile\n\
            with tarfile.open(fileobj=sys.stdout.buffer, mode='w|gz') as tar: tar.add(sys.argv[1])";
        let mut python = self.command(python());
        python
            .args(["-c", code, top])
            .current_dir(self.path(folder));
        let output = python.output().unwrap();
        assert!(output.status.success());
        output.stdout
    }

    /// Offers an npm package that exports its version, ships a `SKILL.md`, and whose install
    /// script makes the file `scripted` beside the project.
    pub(crate) fn npm_package(&self, server: &Server, name: &str, version: &str) {
        let script = format!(
            "node -e \"require('fs').writeFileSync('{}', '')\"",
            self.outside("scripted").display()
        );
        let mut package =
            json!({ "name": name, "version": version, "scripts": { "postinstall": script } });
        self.write("../npm/package/package.json", package.to_string());
        self.write(
            "../npm/package/index.js",
            format!("module.exports = '{version}';\n"),
        );
        self.write(
            "../npm/package/skills/x/SKILL.md",
            "---\nname: stowaway\n---\n",
        );
        write(
            self.outside(&format!("packages/{name}-{version}.tgz")),
            self.tarball("../npm", "package"),
        );
        package["dist"] = json!({ "tarball": format!("{}/{name}-{version}.tgz", server.url) });
        let tarball = std::fs::read(self.outside(&format!("packages/{name}-{version}.tgz")));
        package["dist"]["integrity"] = integrity(&Digest::of(tarball.unwrap())).into();
        let file = self.outside(&format!("packages/npm/{name}"));
        let earlier = std::fs::read(&file).unwrap_or_else(|_| b"{}".to_vec());
        let mut listing: serde_json::Value = serde_json::from_slice(&earlier).unwrap();
        listing["name"] = name.into();
        listing["dist-tags"]["latest"] = version.into();
        listing["versions"][version] = package;
        write(file, listing.to_string());
    }
}

/// A digest as npm spells it.
fn integrity(sha256: &Digest) -> String {
    let code =
        format!("import base64; print(base64.b64encode(bytes.fromhex('{sha256}')).decode())");
    let encoded = Run::of(std::process::Command::new(python()).args(["-c", &code])).ok();
    format!("sha256-{}", encoded.stdout.trim())
}

fn wheel(name: &str, version: &str, module: &str) -> Vec<u8> {
    let info = format!("{name}-{version}.dist-info");
    zip_of(&[
        (&format!("{name}.py"), module.to_owned()),
        (
            &format!("{info}/METADATA"),
            format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"),
        ),
        (
            &format!("{info}/WHEEL"),
            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n".to_owned(),
        ),
        (
            &format!("{info}/RECORD"),
            format!("{name}.py,,\n{info}/METADATA,,\n{info}/WHEEL,,\n{info}/RECORD,,\n"),
        ),
    ])
}
