"""An audit of 500 projects, which share two signed registries, under a policy."""

import random
import re

from harness import BINARY, skill, ssh_key, write
from timing import Case, empty, race

PROJECTS, SKILLS, PINS, RELEASES = 500, 50, 20, 5


def make_registry(owner, nginx, name, key):
    """Gives the lockfile's block for each of its releases, by skill."""
    repository = nginx.git / f"{name}.git"
    owner.skillpkg(f"registry init {repository}")
    blocks = {f"{name}-{number}": [] for number in range(SKILLS)}
    for release in range(RELEASES):
        for each in blocks:
            skill(owner.home / name / each, each, f"Release {release}.", "license: MIT\n")
        owner.skillpkg(f"publish ~/{name} --bump patch --sign {key} --registry {repository}")
        empty(owner.project)
        owner.skillpkg(f"registry add {name} {repository}")
        owner.skillpkg(f"install {' '.join(blocks)}")
        for block in (owner.project / "skillpkg.lock").read_text().split("[[skill]]")[1:]:
            blocks[re.search('name = "(.*)"', block)[1]].append(f"[[skill]]{block}")
    return blocks


def measure(new_user, nginx, runs):
    owner, auditor = new_user(), new_user()
    key = ssh_key(owner.home / "release")
    blocks = make_registry(owner, nginx, "core", key) | make_registry(owner, nginx, "labs", key)
    owner.skillpkg(f"revoke core-0@0.1.0 --reason leaks --registry {nginx.git}/core.git")
    registries = "".join(
        f'[[registry]]\nname = "{name}"\nurl = "{nginx.https}/git/{name}.git"\n'
        for name in ("core", "labs")
    )
    chooser, affected = random.Random(1), 0
    for number in range(PROJECTS):
        top, names = auditor.project / f"p{number}", sorted(chooser.sample(list(blocks), PINS))
        pins = [chooser.choice(blocks[name]) for name in names]
        affected += blocks["core-0"][0] in pins
        entries = "".join(f'{name} = "0.1"\n' for name in names)
        write(top / "skillpkg.toml", f"{registries}[skills]\n{entries}")
        write(top / "skillpkg.lock", "version = 1\n\n" + "".join(pins))
        for file in range(100):
            write(top / f"src/{file % 20}/{file}.py", "")
    signer = key.with_suffix(".pub").read_text().strip()
    policy = write(
        owner.home / "policy.toml",
        f'[policy]\nsources = ["{nginx.https}/git"]\nlicenses = ["MIT"]\n'
        f'deny = ["scratch-*"]\nsigners = ["{signer}"]\n',
    )

    def case(*flags, before=None):
        def check(printed):
            return "Audited 500" in printed and f"is revoked in {affected} projects" in printed

        command = (BINARY, "audit", "--policy", policy, *flags)
        return Case(auditor, *command, before=before, check=check, code=3)

    race("audit 500 projects, nothing cached", runs, case(before=lambda: empty(auditor.home)))
    race("audit 500 projects, again", runs, case())
    race("audit 500 projects, as CycloneDX", runs, case("--format", "cyclonedx"))
    nginx.requests()
    case().start()
    refreshes = sorted(path for _, _, path in nginx.requests() if path.endswith("/info/refs"))
    assert refreshes == ["/git/core.git/info/refs", "/git/labs.git/info/refs"], refreshes
    print("audit 500 projects: one refresh for each registry")
