"""One small skill of a 200 MB repository, beside git's own sparse clone."""

import shutil
from pathlib import Path

import workload
from harness import BINARY, skill, write
from timing import Case, empty, race

SPARSE_CLONE = (
    "git clone -q --depth 1 --filter=blob:none --sparse {} clone"
    " && git -C clone sparse-checkout set skills/small"
)


def make(top):
    """300 skills, 3,000 source files, and 200 MB that does not compress."""
    for number in range(300):
        folder = skill(top / f"skills/s{number}", f"s{number}")
        write(folder / "SKILL.md", (folder / "SKILL.md").read_text() + workload.text(8000))
    for number in range(3000):
        write(top / f"src/{number % 100}/{number}.js", workload.text(1000))
    for number in range(200):
        write(top / f"assets/{number}.bin", workload.RANDOM.randbytes(1_000_000))
    write(skill(top / "skills/small", "small") / "scripts/run.py", workload.text(4000))
    return top


def loopback_bytes():
    """All that has crossed the loopback, in both directions and with TLS and TCP's own bytes."""
    lines = Path("/proc/net/dev").read_text().splitlines()
    return next(int(line.split(":")[1].split()[0]) for line in lines if "lo:" in line)


def traffic(case):
    before = loopback_bytes()
    case.start()
    return f"{(loopback_bytes() - before) / 1000:.1f} KB"


def measure(new_user, nginx, gitea, runs):
    owner = new_user()
    top = make(owner.home / "large")
    gitea.push(owner, top, "large")
    bare = nginx.git / "large.git"
    owner.run("git", "clone", "-q", "--bare", top, bare)
    for line in ("repack -adq --window=0", "config uploadpack.allowFilter true"):
        owner.run("git", "-C", bare, *line.split())
    shutil.rmtree(top)
    for server, url in (
        ("git http-backend", f"{nginx.https}/git/large.git"),
        ("Gitea", f"{gitea.url}/team/large.git"),
    ):
        compare(new_user, server, url, runs)


def compare(new_user, server, url, runs):
    def case(*command, result, **variables):
        user = new_user()
        user.variables |= variables
        return Case(
            user,
            *command,
            before=lambda: empty(user.home, user.project),
            check=lambda _: (user.project / result / "scripts/run.py").exists(),
        )

    add = (BINARY, "add", url, "--skill", "small", "--agent", "codex")
    cases = {
        "own": case(*add, result=".agents/skills/small"),
        "through_git": case(*add, result=".agents/skills/small", SKILLPKG_ALWAYS_USE_GIT="1"),
        "sparse_clone": case("sh", "-c", SPARSE_CLONE.format(url), result="clone/skills/small"),
    }
    others = {name: other for name, other in cases.items() if name != "own"}
    race(f"one skill of 200 MB, {server}", runs, cases["own"], **others)
    print("  traffic:", ", ".join(f"{name} {traffic(it)}" for name, it in cases.items()))
    news = {name: Case(cases[name].user, BINARY, "outdated") for name in ("own", "through_git")}
    race(f"outdated, {server}", runs, news["own"], through_git=news["through_git"])
    print("  traffic:", ", ".join(f"{name} {traffic(it)}" for name, it in news.items()), flush=True)
