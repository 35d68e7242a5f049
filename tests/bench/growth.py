"""How time and memory grow with ten times the input, and how soon a command that is stuck ends."""

import signal
import socket
import statistics
import time

import workload
from harness import BINARY, skill, write
from timing import Case, empty, race
from workload import release


def add_registry(user):
    user.skillpkg("registry init ../team.git")
    user.skillpkg("registry add team ../team.git")
    return user.project.parent / "team.git"


def saying(text):
    return lambda printed: text in printed


class Growth:
    def __init__(self, new_user, runs):
        self.new_user, self.runs = new_user, runs

    def measure(self):
        for case, usual in (
            (self.versions, 500),
            (self.folders, 100),
            (self.lines, 5000),
            (self.publish, 200),
        ):
            case(usual)
            case(usual * 10)
        self.puzzle(18)

    def versions(self, count):
        user = self.new_user()
        repository = add_registry(user)
        versions = [f"1.0.{number}" for number in range(count)]
        lines = (release("many", it, dependencies={"base": "^1"}) for it in versions)
        files = {"many": "".join(lines), "base": release("base") + release("base", "2.0.0")}
        workload.add_to_index(repository, files)
        install = (user, BINARY, "install", "--dry-run", "many")
        race(f"{count} versions: resolve", self.runs, Case(*install, check=saying(versions[-1])))
        conflict = Case(*install, "base@2", code=1, check=saying("satisfies every requirement"))
        race(f"{count} versions: all conflict", self.runs, conflict)

    def puzzle(self, count):
        """Each pigeon needs a hole to itself, and there is one hole too few."""
        user, files = self.new_user(), {}
        pigeons, holes = range(1, count + 1), range(1, count)
        for hole in holes:
            files[f"hole{hole}"] = "".join(release(f"hole{hole}", f"{it}.0.0") for it in pigeons)
        for pigeon in pigeons:
            name = f"pigeon{pigeon}"
            files[name] = "".join(
                release(name, f"{hole}.0.0", dependencies={f"hole{hole}": f"={pigeon}.0.0"})
                for hole in holes
            )
        workload.add_to_index(add_registry(user), files)
        names = [f"pigeon{pigeon}" for pigeon in pigeons]
        refused = Case(user, BINARY, "install", *names, code=1, check=saying("at the limit"))
        race(f"a pigeonhole conflict among {count} skills", self.runs, refused)

    def folders(self, count):
        user = self.new_user()
        manifest = "[skills]\n"
        for number in range(count):
            skill(user.project / f"sources/s{number}", f"s{number}")
            manifest += f's{number} = {{ dir = "sources/s{number}" }}\n'
        write(user.project / "skillpkg.toml", manifest)

        def forget():
            empty(user.home, user.project / ".skillpkg")
            (user.project / "skillpkg.lock").unlink(missing_ok=True)

        first = Case(user, BINARY, "install", before=forget)
        race(f"{count} dir sources: first install", self.runs, first)
        assert len(user.json("list")["skills"]) == count
        for command in ("install", "verify"):
            race(f"{count} dir sources: {command} again", self.runs, Case(user, BINARY, command))

    def lines(self, count):
        """The user has changed every line of a file, and the next release adds one more."""
        user = self.new_user()
        add_registry(user)
        old, new = ("".join(f"{word} {it}\n" for it in range(count)) for word in ("old", "new"))
        texts = {"base": f"{old}end\n", "ours": f"{new}end\n", "theirs": f"{old}end\nmore\n"}
        for name, text in texts.items():
            write(user.project / name, text)
        source = skill(user.home / "long", "long")
        for version, side in (("1.0.0", "base"), ("1.1.0", "theirs")):
            write(source / "long.md", texts[side])
            user.skillpkg(f"publish {source} --version {version}")
        file = user.project / ".claude/skills/long/long.md"

        def edit():
            user.skillpkg("install long@=1.0.0 -a claude-code --force")
            write(file, texts["ours"])

        edit()
        shows_all = saying(f"+new {count - 1}\n")
        race(
            f"{count} changed lines: diff",
            self.runs,
            Case(user, BINARY, "diff", check=shows_all),
            git=Case(user, "git", "diff", "--no-index", "base", "ours", code=1, check=shows_all),
        )
        merged = f"{new}end\nmore\n"
        update = (user, BINARY, "update", "--latest")
        race(
            f"{count} changed lines: merge",
            self.runs,
            Case(*update, before=edit, check=lambda _: file.read_text() == merged),
            git=Case(
                user, "git", "merge-file", "-p", "ours", "base", "theirs", check=merged.__eq__
            ),
        )

    def publish(self, count):
        user = self.new_user()
        repository = add_registry(user)
        for number in range(count):
            top = skill(user.project / f"skills/s{number}", f"s{number}", extra="version: 1.0.0\n")
            write(top / "notes.md", workload.text(2000))

        def new_registry():
            empty(repository, user.home)
            user.skillpkg(f"registry init {repository}")

        case = Case(user, BINARY, "publish", "skills", before=new_registry)
        race(f"publish {count} small skills", self.runs, case)
        assert user.json("registry check")["releases"] == count
        peaks = [case.memory() for _ in range(20)]
        print(f"publish {count} small skills: {min(peaks):.0f} to {max(peaks):.0f} MB in 20 runs")


def stalls(new_user):
    """The registry is a static site whose server has since stopped answering."""
    user = new_user()
    add_registry(user)
    user.skillpkg(f"publish {skill(user.home / 'one', 'one')} --version 1.0.0")
    user.skillpkg("registry export team site")
    server = user.start("python3", "-um", "http.server", "0", "-b", "127.0.0.1", "-d", "site")
    try:
        port = int(server.stdout.readline().split()[5])
        reader = new_user()
        reader.skillpkg(f"registry add team sparse+http://127.0.0.1:{port}")
        reader.skillpkg("install one")
    finally:
        server.kill()
        server.wait()
    with socket.create_server(("127.0.0.1", port), backlog=128):
        (state,) = reader.home.glob(".local/share/skillpkg/indexes/*/state.json")
        write(state, state.read_text().replace('":"20', '":"19'))
        marker = state.with_name("silent")
        install = (reader, BINARY, "install")
        first = Case(*install, before=lambda: marker.unlink(True), check=saying("within 2.5 s"))
        race("nothing to do, silent registry", 3, first)
        race("the same again", 9, Case(*install, check=saying("was skipped")))
        for title, line in (
            ("skillpkg's own request", "update"),
            ("git", f"install git://127.0.0.1:{port}/skills.git"),
        ):
            times = [time_to_stop(reader, line) * 1000 for _ in range(9)]
            median = statistics.median(times)
            print(f"Ctrl-C in a stall of {title}: {median:.0f} ms (at most {max(times):.0f})")


def time_to_stop(user, line):
    child = user.start(BINARY, *line.split())
    time.sleep(0.5)
    start = time.perf_counter()
    child.send_signal(signal.SIGINT)
    # This also waits for any process that has inherited the pipes.
    child.communicate()
    assert child.returncode == 130
    return time.perf_counter() - start
