"""Times skillpkg beside other installers and beside the bare cost of its work."""

import argparse
import hashlib
import os
import shlex
import shutil
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "interop"))

import catalogue
import growth
import harness
import large_repository
import large_site
import many_projects
import workload
from harness import BINARY, TOOLS, User, skill, write
from timing import Case, empty, race

SKILLCASK = TOOLS / "skillcask/bin/skillcask"
GITEA = ("servers", "gitea", "seaweedfs")
FLOOR = harness.CHECKOUT / "target/release/examples/floor"


def contents(folder):
    """The path and digest of each file of a skill, leaving out installers' own dotfiles."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.name[0] != ".")
    return [
        (path.relative_to(folder), hashlib.sha256(path.read_bytes()).digest()) for path in files
    ]


def installed(folders):
    return sorted(file for folder in folders for file in contents(folder))


def delayed(url):
    """A proxy that holds back all that a client sends by 50 ms, TLS handshakes included."""
    host, _, port = url.rpartition(":")
    listener = socket.create_server(("127.0.0.1", 0), backlog=128)

    def pump(source, sink, delay):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            while source.recv(1, socket.MSG_PEEK):
                time.sleep(delay)
                sink.sendall(source.recv(1 << 20))
        except OSError:
            sink.close()

    def accept():
        while True:
            near, far = listener.accept()[0], socket.create_connection(("127.0.0.1", int(port)))
            for arguments in ((near, far, 0.05), (far, near, 0)):
                threading.Thread(target=pump, args=arguments, daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    return f"{host}:{listener.getsockname()[1]}"


class Bench:
    def __init__(self, scratch, options):
        self.scratch, self.runs, self.peers = scratch, options.runs, options.peers
        self.tls = harness.certificates(scratch)
        self.ca = self.tls[0]
        self.nginx = harness.Nginx(scratch, *self.tls[1:])
        copy = options.skills and workload.versioned(options.skills, scratch / "skills")
        self.source = copy or workload.skills(scratch / "skills", 50)

    def user(self):
        return User(
            self.scratch,
            **dict.fromkeys(("SSL_CERT_FILE", "GIT_SSL_CAINFO", "SKILLCASK_CA_FILE"), self.ca),
        )

    def host(self, name, source, filler=0):
        """Publish a folder to a packed registry, and export it."""
        user, repository = self.user(), self.nginx.git / f"{name}.git"
        user.skillpkg(f"registry init {repository}")
        user.skillpkg(f"publish {source} --version 1.0.0 --registry {repository} --allow-secrets")
        user.skillpkg(f"registry export {repository} {self.nginx.www}/{name}")
        if filler:
            workload.fill(repository, filler)
        for line in ("gc -q", "config http.receivepack true"):
            user.run("git", "-C", repository, *line.split())
        return sorted(path.name for path in source.iterdir())

    def case(self, command, source, names, root, files=None, fresh=True):
        """An install into an empty project and home, or with `fresh` false into an emptied root."""
        user = self.user()
        expected = installed(source / name for name in names)

        def before():
            empty(
                *(
                    (user.home, user.project)
                    if fresh or not (user.project / root).exists()
                    else (user.project / root,)
                )
            )
            for path, text in (files or {}).items():
                write(user.project / path, text)

        return Case(
            user,
            *command,
            before=before,
            check=lambda _: installed((user.project / root).iterdir()) == expected,
        )

    def ours(self, url, names, source=None, fresh=True):
        entries = "".join(f'{name} = "1"\n' for name in names)
        manifest = (
            f'agents = ["codex"]\n[[registry]]\nname = "r"\nurl = "{url}"\n[skills]\n{entries}'
        )
        return self.case(
            [BINARY, "install"],
            source or self.source,
            names,
            ".agents/skills",
            {"skillpkg.toml": manifest},
            fresh,
        )

    def cask(self, names, entries=None, fresh=True, site=None):
        entries = entries or "".join(f'"acme/{name}" = "^1.0"\n' for name in names)
        site = site or f"{self.nginx.https}/cask"
        manifest = (
            f'[repositories]\nacme = {{ url = "{site}/packages.json" }}\n'
            'packagist = false\ngithub = false\n[policy]\nmin-release-age = "0"\n'
            f"[agents]\ntargets = []\n[skills]\n{entries}"
        )
        files = {"skills.toml": manifest}
        return self.peers and self.case(
            [SKILLCASK, "install"], self.source, names, ".agents/skills", files, fresh
        )

    def npx(self, url, names):
        command = ["skills", "add", url, "--agent", "codex", "-y", "--skill", *names]
        return self.peers and self.case(command, self.source, names, ".agents/skills")

    def plain_server(self):
        port, script = harness.free_port(), Path(__file__).with_name("plain_server.py")
        command = [sys.executable, script, port, self.nginx.www, *self.tls[1:]]
        harness.serve(port, *command, log=self.scratch / "plain.log")
        return f"https://127.0.0.1:{port}"

    def host_for_peers(self, plain):
        """Publish the skills as skillcask does, once for each server, and as a repository."""
        nginx, user = self.nginx, self.user()
        shutil.copytree(self.source, user.project / "skills")
        for server, folder in ((nginx.https, "cask"), (plain, "plain-cask")):
            options = f"--vendor acme --base-url {server}/{folder} --out {nginx.www}/{folder}"
            user.run(SKILLCASK, "publish", *options.split(), "skills")
        git = "git -c user.name=b -c user.email=b@example.com"
        for line in (
            "init -qb main",
            "add -A",
            "commit -qm skills",
            "tag v1.0.0",
            f"clone -q --bare . {nginx.git}/sources.git",
            f"-C {nginx.git}/sources.git gc -q",
        ):
            user.run(*shlex.split(f"{git} {line}"))

    def installs(self):
        nginx, names, plain = self.nginx, self.host("team", self.source), self.plain_server()
        site, repository = f"sparse+{nginx.https}/team", f"{nginx.https}/git/sources.git"
        if self.peers:
            self.host_for_peers(plain)
        for chosen in (names, names[-1:]):
            peers = {
                "skillcask": self.cask(chosen),
                "skills": self.npx(f"{nginx.http}/team", chosen),
            }
            race(
                f"first install of {len(chosen)}, static",
                self.runs,
                self.ours(site, chosen),
                **peers,
            )
        nginx.requests()
        self.ours(site, names[-1:]).start()
        beyond = sum(size for _, size, path in nginx.requests() if not path.endswith(".zip"))
        print(f"first install of 1, static: {beyond} bytes beyond the archive")
        race(
            f"first install of {len(names)}, static, from Python's server",
            self.runs,
            self.ours(f"sparse+{plain}/team", names),
            skillcask=self.cask(names, site=f"{plain}/plain-cask"),
        )
        entry = f'"acme/sources" = {{ git = "{repository}", version = "^1.0" }}\n'
        peers = {"skillcask": self.cask(names, entry), "skills": self.npx(repository, names)}
        race(
            f"first install of {len(names)}, git",
            self.runs,
            self.ours(f"{nginx.https}/git/team.git", names),
            **peers,
        )

        ours, cask = self.ours(site, names, fresh=False), self.cask(names, fresh=False)
        floor = self.case([FLOOR, nginx.www / "team/archives", "out"], self.source, names, "out")
        race("restore, cache warm", self.runs, ours, skillcask=cask, floor=floor)
        nginx.requests()
        race(
            "nothing to do",
            self.runs * 3,
            Case(ours.user, BINARY, "install"),
            skillcask=cask and Case(cask.user, SKILLCASK, "install"),
        )
        assert not any(path.startswith("/team") for _, _, path in nginx.requests())
        listed = Case(ours.user, BINARY, "list", check=lambda printed: names[-1] in printed)
        peers = {
            "skillcask": cask and Case(cask.user, SKILLCASK, "status", check=listed.check),
            "skills": cask and Case(ours.user, "skills", "list", check=listed.check),
        }
        race("list", self.runs * 3, listed, **peers)
        race(
            "--version",
            self.runs * 21,
            Case(ours.user, BINARY, "--version"),
            skillcask=cask and Case(cask.user, SKILLCASK, "--version"),
        )
        write(ours.user.project / ".agents/skills" / names[0] / "SKILL.md", "edited")
        ours.user.skillpkg("install", says="is modified")
        slow, slow_http = delayed(nginx.https), delayed(nginx.http)
        for kind, url in (
            ("static", f"sparse+{slow}/team"),
            ("static, HTTP/1.1 without TLS", f"sparse+{slow_http}/team"),
            ("git", f"{slow}/git/team.git"),
        ):
            race(f"first install of {len(names)}, {kind}, 50 ms away", 3, self.ours(url, names))

    def sizes(self):
        """Time should grow no faster than the work."""
        folders = {"500 skills": workload.skills(self.scratch / "many", 500)}
        for count in (1000, 10_000):
            top = skill(self.scratch / f"files-{count}/wide", "wide")
            for number in range(count - 1):
                write(top / f"{number % 100}/{number}.md", workload.text(1000))
            folders[f"a skill of {count} files"] = top.parent
        top = skill(self.scratch / "large/large", "large")
        write(top / "noise", workload.RANDOM.randbytes(49 << 20))
        write(top / "zeros", bytes(200 << 20))
        folders["the largest archive"] = top.parent
        for title, folder in folders.items():
            names = self.host(folder.name, folder)
            for kind, url in (
                ("static", f"sparse+{self.nginx.https}/{folder.name}"),
                ("git", f"{self.nginx.https}/git/{folder.name}.git"),
            ):
                race(f"first install of {title}, {kind}", 2, self.ours(url, names, folder))

        user, repository = self.user(), self.nginx.git / "thousand.git"
        source, url = (
            workload.skills(self.scratch / "thousand", 1000),
            f"{self.nginx.https}/git/thousand.git",
        )

        def new_registry():
            empty(repository, user.home)
            user.skillpkg(f"registry init {repository}")
            user.run("git", "-C", repository, "config", "http.receivepack", "true")

        publish = Case(user, BINARY, "publish", source, "--registry", url, before=new_registry)
        zipping = Case(user, "zip", "-qr", "all.zip", source, before=lambda: empty(user.project))
        race("publish 1,000 skills", 2, publish, zip=zipping)
        assert user.json(f"registry check {url}")["releases"] == 1000
        assert user.run("git", "-C", repository, "rev-list", "--count", "skillpkg/index") == "2\n"

        for index in range(5000):
            top = skill(user.project / f"root/s{index}", f"s{index}", workload.text(200).strip())
            write(top / "SKILL.md", (top / "SKILL.md").read_text() + workload.text(8000))
        cat = Case(user, "sh", "-c", "cat root/*/SKILL.md >/dev/null")
        race("list 5,000 skills", self.runs, Case(user, BINARY, "list", "--root", "root"), cat=cat)

    def scale(self):
        one = skill(self.scratch / "one/one", "one").parent
        for count in (100, 100_000):
            self.host(f"index-{count}", one, count)
            user, numbers = self.user(), iter(range(1, 10_000))
            user.skillpkg(f"registry add -g r {self.nginx.https}/git/index-{count}.git")
            race(
                f"{count} skills: first fetch",
                5,
                Case(
                    user,
                    BINARY,
                    "search",
                    "one",
                    before=lambda u=user: empty(u.home / ".cache", u.home / ".local"),
                ),
            )
            race(
                f"{count} skills: install one",
                self.runs,
                Case(
                    user,
                    BINARY,
                    "install",
                    "one",
                    before=lambda u=user: empty(u.project, u.home / ".cache/skillpkg/archives"),
                ),
            )

            def change(user=user, numbers=numbers):
                skill(user.home / "new", "new", f"Number {next(numbers)}.")

            race(
                f"{count} skills: publish one",
                self.runs,
                Case(user, BINARY, "publish", "~/new", "--bump", "patch", before=change),
            )
            common, rare = workload.WORDS[0], max(workload.WORDS[500:600], key=len)
            for kind, word in (
                ("a word", rare),
                ("the commonest word", common),
                ("a typo", f"{rare[:3]}z{rare[4:]}"),
            ):
                race(
                    f"{count} skills: search for {kind}",
                    self.runs,
                    Case(user, BINARY, "search", word),
                )

    def environments(self):
        user = self.user()
        user.variables |= {"PIP_NO_INDEX": "1", "UV_FIND_LINKS": str(user.home)}
        for name in ("alpha", "beta"):
            workload.wheel(user.home, name)
        top = skill(user.project / ".agents/skills/x", "x")
        write(top / "requirements.txt", "alpha\nbeta\n")
        write(top / "s.py", "import alpha\n")
        bare = "uv venv -q --clear v && uv pip install -q --no-index --python v alpha beta"
        race(
            "first setup",
            self.runs,
            Case(user, BINARY, "setup", "x", before=lambda: empty(user.project / ".skillpkg")),
            uv=Case(user, "sh", "-c", bare),
        )
        race(
            "setup with nothing to do",
            self.runs,
            Case(user, BINARY, "setup"),
            list=Case(user, BINARY, "list"),
        )
        race(
            "run",
            self.runs * 3,
            Case(user, BINARY, "run", "x", "s.py"),
            python=Case(user, "v/bin/python", top / "s.py"),
        )
        self.shims(user, top)

    def shims(self, user, top):
        """`env` finds `python3` on the PATH, with and without the shims before it."""
        user.run(BINARY, "exec", "true")
        (shims,) = (user.home / ".local/share/skillpkg/shims").iterdir()
        own = f"{user.project}/v/bin"
        for title, script in [("outside a skill", "-cpass"), ("in a skill", top / "s.py")]:
            race(
                f"python under exec, {title}",
                self.runs * 21,
                Case(user, "env", f"PATH={shims}:{own}", "python3", script),
                python=Case(user, "env", f"PATH={own}", "python3", script),
            )

    def repository(self):
        gitea = harness.Gitea(self.scratch, harness.conda(*GITEA), self.tls)
        large_repository.measure(self.user, self.nginx, gitea, self.runs)

    def audit(self):
        many_projects.measure(self.user, self.nginx, self.runs)

    def catalogue(self):
        large_site.measure(self.user, self.scratch, self.nginx, self.runs)

    def growth(self):
        growth.Growth(self.user, self.runs).measure()

    def stalls(self):
        growth.stalls(self.user)


def main():
    parts = [
        "installs",
        "sizes",
        "scale",
        "repository",
        "environments",
        "audit",
        "catalogue",
        "growth",
        "stalls",
    ]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument(
        "--peers", action="store_true", help="install and time skillcask and skills"
    )
    parser.add_argument(
        "--skills", type=Path, help="a folder of skills, each in a folder of its name"
    )
    parser.add_argument("--runs", type=int, default=9)
    options = parser.parse_args()
    harness.apt("nginx-light", "fcgiwrap", "iproute2", "openssl", "openssh-client", "time", "zip")
    os.environ["PATH"] = f"{harness.conda('uv', 'uv')}:{os.environ['PATH']}"
    harness.conda(*GITEA)
    catalogue.install_tools()
    if options.peers:
        harness.npm("skills@1.7.4")
        harness.once(
            "skillcask",
            "cargo",
            "install",
            "--locked",
            "skillcask@0.10.2",
            "--root",
            TOOLS / "skillcask",
        )
    if not harness.ISOLATED and "SKILLPKG_BINARY" not in os.environ:
        subprocess.run(
            ["cargo", "build", "--release", "-p", "skillpkg-tests", "--example", "floor"],
            cwd=harness.CHECKOUT,
            check=True,
        )
    bench = Bench(harness.isolate(), options)
    for part in options.only or parts:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
