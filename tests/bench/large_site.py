"""The size of an exported site, the time to write it, and how soon its page answers a key."""

import json
import sys
from pathlib import Path

import catalogue
import workload
from harness import BINARY, skill, write
from timing import Case, empty, race


def publish(user, count):
    """Skills of three files and 12 KB, one in four with a script and a dependency."""
    top = user.home / "skills"
    names = [f"{workload.RANDOM.choice(workload.WORDS)}-{index}" for index in range(count)]
    for index, name in enumerate(names):
        head = "version: 1.0.0\n"
        if index % 4 == 0 and index > 0:
            head += f"metadata: {{skillpkg: {{dependencies: {{{names[index - 4]}: ^1}}}}}}\n"
        # Real descriptions have words that no other skill has.
        rare = "".join(workload.RANDOM.choices("abcdefghijklmnopqrstuvwxyz", k=8))
        folder = skill(top / name, name, f"{workload.text(300).strip()} {rare}", head)
        with open(folder / "SKILL.md", "a") as entry:
            entry.write(workload.text(4000))
        write(folder / "references/a.md", workload.text(4000))
        if index % 4:
            write(folder / "references/b.md", workload.text(4000))
        else:
            write(folder / "scripts/b.py", f'import yaml\n\nprint("{workload.text(4000)}")\n')
    user.skillpkg(f"registry init {user.home}/team.git")
    user.skillpkg(f"registry add team {user.home}/team.git")
    user.skillpkg("publish ~/skills -q")


def megabytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def exports(user, site, count, runs):
    export = (BINARY, "registry", "export", "team", site)
    race(f"{count} skills: first export", 2, Case(user, *export, before=lambda: empty(site)))
    size, archives = megabytes(site), megabytes(site / "archives")
    listed = (site / "catalog.jsonl").stat().st_size / 1e6
    print(f"{count} skills: {size:.0f} MB, of which archives {archives:.0f}, list {listed:.1f}")
    race(f"{count} skills: export with no change", runs, Case(user, *export))
    numbers = iter(range(1000))

    def release():
        skill(user.home / "new", "new", f"Number {next(numbers)}.")
        user.skillpkg("publish ~/new --bump patch")

    race(f"{count} skills: export after one release", runs, Case(user, *export, before=release))


def measure(new_user, scratch, nginx, runs):
    words = workload.WORDS
    rare = max(words[500:600], key=len)
    queries = [words[0], rare, f"{rare[:3]}z{rare[4:]}", f"how do I {' '.join(words[3:400:50])}"]
    script = Path(__file__).with_name("typing.mjs")
    nginx.www.mkdir(exist_ok=True)
    for count in (2000, 20_000):
        user = new_user()
        publish(user, count)
        exports(user, nginx.www / f"site-{count}", count, runs)
        browser = catalogue.browser_user(scratch)
        printed = browser.run("node", script, f"{nginx.http}/site-{count}/", json.dumps(queries))
        for line in printed.splitlines():
            print(f"{count} skills: {line}")
        sys.stdout.flush()
