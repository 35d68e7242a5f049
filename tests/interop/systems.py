"""Checks that Linux and Windows share one project, with the Windows build under Wine.

Usage, on Debian as root: python3 tests/interop/systems.py
Build for Windows first, with `.ci/cross windows build`, or name another in SKILLPKG_WINDOWS_BINARY.
"""

import atexit
import base64
import hashlib
import io
import json
import os
import shlex
import shutil
import subprocess
import tarfile
import zipfile

from harness import (
    CHECKOUT,
    ISOLATED,
    TOOLS,
    Nginx,
    User,
    apt,
    certificates,
    commit,
    conda,
    isolate,
    skill,
    write,
)

WINE = [CHECKOUT / ".ci/cross", "wine"]
BUILD = TOOLS / "cross/target/x86_64-pc-windows-gnu/debug/skillpkg.exe"
WINDOWS_BINARY = os.path.abspath(os.environ.get("SKILLPKG_WINDOWS_BINARY", BUILD))
PROJECT = "我的 项目"
# Under Wine, Node cannot write to a pipe of Linux's, so this gives it pipes of Windows's.
RELAY = """
import subprocess, sys
done = subprocess.run(sys.argv[1:], input=b"", capture_output=True)
sys.stdout.buffer.write(done.stdout)
sys.stderr.buffer.write(done.stderr)
sys.exit(done.returncode)
"""


class WindowsUser(User):
    """Wine's user, whose profile is emptied first. Its own `run` starts Linux programs."""

    def __init__(self, scratch, **variables):
        prefix = scratch / "wine"
        super().__init__(scratch, SKILLPKG_TOOLS=TOOLS, SKILLPKG_WINE_PREFIX=prefix, **variables)
        for folder in prefix.glob("drive_c/users/*/AppData/*/skillpkg"):
            shutil.rmtree(folder)

    def skillpkg(self, line, **expected):
        words = [word if "://" in word else word.replace("/", "\\") for word in shlex.split(line)]
        return self.run(*WINE, "python", "-c", RELAY, WINDOWS_BINARY, *words, **expected)


def start_wine(scratch):
    """Wine's own processes would keep the pipes of the first command open."""
    variables = {**os.environ, **WindowsUser(scratch).variables, "WINEPREFIX": scratch / "wine"}
    quiet = {"env": variables, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run([*WINE, "cmd", "/c", "exit"], check=True, **quiet)
    subprocess.run(["wineserver", "-w"], check=True, **quiet)
    subprocess.run(["wineserver", "-p"], check=True, **quiet)
    atexit.register(subprocess.run, ["wineserver", "-k"], **quiet)
    subprocess.run([*WINE, "cmd", "/c", "exit"], check=True, **quiet)


def wheel(name, requires=""):
    info, output = f"{name}-1.0.dist-info", io.BytesIO()
    files = {
        f"{name}.py": f"NAME = '{name}'\n",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n{requires}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }
    with zipfile.ZipFile(output, "w") as archive:
        for path, text in files.items():
            archive.writestr(zipfile.ZipInfo(path), text)
    return output.getvalue()


def tarball(name):
    files = {
        "package.json": json.dumps({"name": name, "version": "1.0.0"}),
        "index.js": f"module.exports = '{name}'",
    }
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w:gz") as archive:
        for path, text in files.items():
            entry = tarfile.TarInfo(f"package/{path}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return output.getvalue()


def offer_packages(nginx):
    """`alpha` needs `colours` on Windows alone."""
    only_there = "Requires-Dist: colours; sys_platform == 'win32'\n"
    for name, requires in (("alpha", only_there), ("colours", "")):
        file = f"{name}-1.0-py3-none-any.whl"
        write(nginx.www / f"simple/{name}/{file}", wheel(name, requires))
        write(nginx.www / f"simple/{name}/index.html", f'<a href="{file}">{file}</a>')
    packed = write(nginx.www / "npm/beta/-/beta-1.0.0.tgz", tarball("beta")).read_bytes()
    dist = {
        "tarball": f"{nginx.http}/npm/beta/-/beta-1.0.0.tgz",
        "integrity": "sha512-" + base64.b64encode(hashlib.sha512(packed).digest()).decode(),
    }
    versions = {"1.0.0": {"name": "beta", "version": "1.0.0", "dist": dist}}
    listing = {"name": "beta", "dist-tags": {"latest": "1.0.0"}, "versions": versions}
    write(nginx.www / "npm/beta/index.html", json.dumps(listing))
    return {"PIP_INDEX_URL": f"{nginx.http}/simple", "npm_config_registry": f"{nginx.http}/npm"}


def report_skill(folder, vendored):
    skill(folder, "report", extra="version: 1.0.0\n")
    write(folder / "requirements.txt", "alpha\n./vendor/own-1.0-py3-none-any.whl\n")
    write(folder / "vendor/own-1.0-py3-none-any.whl", wheel("own"))
    packages = {"beta": "1", "gamma": "file:../vendor/gamma.tgz"}
    write(folder / "scripts/package.json", json.dumps({"dependencies": packages}))
    write(folder / "vendor/gamma.tgz", vendored)
    write(folder / "scripts/s.js", "console.log(require('beta'), require('gamma'))\n")
    write(folder / "scripts/s.py", "#!/usr/bin/env python3\nimport alpha, own\nprint(own.NAME)\n")
    write(
        folder / "scripts/块.py", "# /// script\n# dependencies = ['alpha']\n# ///\nimport alpha\n"
    )


def make_project(user, repository, vendored):
    """A project with a registry, each kind of source, and package locks."""
    top = user.project
    user.project = top / PROJECT
    report_skill(top / "草稿/report", vendored)
    skill(top / "草稿/zipped", "zipped", extra="version: 1.0.0\n")
    write(skill(user.project / "skills/own", "own") / "go.sh", "#!/bin/sh\necho own\n")
    write(user.project / ".gitignore", ".claude\n")
    for line in (
        "registry init ../team.git",
        "registry add team ../team.git",
        "publish ../草稿/report",
        "pack ../草稿/zipped",
        f"install report ./skills/own ./zipped-1.0.0.zip {repository} -a claude-code",
        "setup --lock",
    ):
        user.skillpkg(line)
    commit(user, user.project)
    return user.project


def restore(user, project, autocrlf):
    clone = project.with_name("clone of it")
    user.run("git", "clone", "-q", "-c", f"core.autocrlf={autocrlf}", project, clone)
    user.project = clone
    user.skillpkg("install --locked --setup")
    user.skillpkg("verify")
    assert user.skillpkg("run report scripts/s.py") == "own\n"
    assert user.skillpkg("run report scripts/s.js") == "beta gamma\n"
    user.skillpkg("run report scripts/块.py")
    for line in ("install", "update", "setup --lock"):
        user.skillpkg(line)
        assert user.run("git", "status", "--short") == "", user.run("git", "diff")


def files_of(project, *names):
    found = [path for name in names for path in (project / name, *(project / name).rglob("*"))]
    return {str(path.relative_to(project)): path.read_bytes() for path in found if path.is_file()}


def one_project(scratch, nginx, ca):
    variables = {**offer_packages(nginx), "SSL_CERT_FILE": ca}
    skill(nginx.git / "upstream/remote", "remote")
    commit(User(scratch), nginx.git / "upstream")
    repository, vendored = f"{nginx.https}/git/upstream/.git", tarball("gamma")

    of_windows = make_project(WindowsUser(scratch, **variables), repository, vendored)
    of_linux = make_project(User(scratch, **variables), repository, vendored)
    shared = ("skillpkg.toml", "skillpkg.lock", "skillpkg-locks", "zipped-1.0.0.zip")
    windows, linux = files_of(of_windows, *shared), files_of(of_linux, *shared)
    assert len(linux) > len(shared) and windows.keys() == linux.keys(), (windows, linux)
    for name in linux:
        assert windows[name] == linux[name], (name, windows[name], linux[name])
    restore(User(scratch, **variables), of_windows, "false")
    restore(WindowsUser(scratch, **variables), of_linux, "true")


def certificates_and_proxy(scratch, nginx, ca):
    owner = User(scratch)
    skill(owner.project / "pdf", "pdf", extra="version: 1.0.0\n")
    for line in ("registry init team.git", "publish pdf --registry team.git"):
        owner.skillpkg(line)
    owner.skillpkg(f"registry export team.git {nginx.www}/site")
    install = f"install pdf --registry sparse+{nginx.https}/site"
    WindowsUser(scratch).skillpkg(install, code=1, says="SSL_CERT_FILE")
    WindowsUser(scratch, SSL_CERT_FILE=ca).skillpkg(install)

    # nginx answers for any host, and only the proxy that Windows names can lead there.
    user = WindowsUser(scratch)
    key = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Internet Settings"
    for name, kind, value in (
        ("ProxyServer", "REG_SZ", nginx.http.removeprefix("http://")),
        ("ProxyEnable", "REG_DWORD", "1"),
    ):
        user.run(*WINE, "reg", "add", key, "/f", "/v", name, "/t", kind, "/d", value)
    user.skillpkg("install pdf --registry sparse+http://skills.test/site")


def main():
    if not ISOLATED:
        apt("nginx-light", "fcgiwrap", "iproute2", "openssl")
        subprocess.run([*WINE, "cmd", "/c", "exit"], check=True)
    uv = conda("uv", "uv")
    scratch = isolate()
    os.environ["PATH"] = f"{uv}:{os.environ['PATH']}"
    start_wine(scratch)
    ca, certificate, key = certificates(scratch)
    nginx = Nginx(scratch, certificate, key)
    for check in (one_project, certificates_and_proxy):
        check(scratch, nginx, ca)
        print(f"{check.__name__}: passed", flush=True)


if __name__ == "__main__":
    main()
