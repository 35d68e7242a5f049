"""Seeded skills of the shape that real ones have, and registries of any size."""

import hashlib
import json
import random
import re
import shutil
import subprocess
import zipfile

from harness import skill, write

RANDOM = random.Random(1)
WORDS = ["".join(RANDOM.choices("etaoinshrdlucmfw", k=RANDOM.randint(2, 9))) for _ in range(3000)]
WEIGHTS = [1 / rank for rank in range(1, len(WORDS) + 1)]
TEXT = " ".join(RANDOM.choices(WORDS, WEIGHTS, k=400_000))


def text(size):
    start = RANDOM.randrange(len(TEXT) - size)
    return TEXT[start : start + size]


def skills(folder, count):
    """Each fifty have 560 files and 12 MB: most are small, and a few hold most of the bytes."""
    for index in range(count):
        files = {0: 98, 1: 80, 2: 60, 3: 60}.get(index % 50, 11 if index % 50 < 20 else 2)
        files += 26 * (index % 50 == 4)
        name = f"skill-{index:04}"
        top = skill(folder / name, name, text(200).strip(), "version: 1.0.0\n")
        with open(top / "SKILL.md", "a") as entry:
            entry.write(text(8000))
        for number in range(files - 1):
            size = RANDOM.randint(2000, 42_500)
            write(top / "references" / f"{number % 4}" / f"{number}.md", text(size))
    return folder


def versioned(source, folder):
    """A copy of real skills, all at version 1.0.0, since skillcask publishes none without one."""
    shutil.copytree(source, folder)
    for entry in folder.glob("*/SKILL.md"):
        rest = re.sub(r"(?m)^version:.*\n", "", entry.read_text())
        entry.write_text(rest.replace("---\n", "---\nversion: 1.0.0\n", 1))
    return folder


def release(name, version="1.0.0", **fields):
    """A line of an index, for which there is no archive."""
    digest = hashlib.sha256(f"{name} {version}".encode()).hexdigest()
    line = {"v": 1, "name": name, "version": version, "sha256": digest, "size": 9}
    line |= {"tree": digest[::-1], "published": "2026-01-01T00:00:00Z", "blob": digest[:40]}
    return json.dumps(line | fields) + "\n"


def add_to_index(repository, files):
    """Commit the text of each skill's file, by the skill's name."""
    lines = ["commit refs/heads/skillpkg/index", "committer b <b@example.com> 0 +0000", "data 0"]
    lines.append("from refs/heads/skillpkg/index^0")
    for name, content in files.items():
        shard = hashlib.sha256(name.encode()).hexdigest()[:2]
        lines += [f"M 644 inline skills/{shard}/{name}.jsonl", f"data {len(content)}", content]
    stream = "\n".join(lines).encode() + b"\n"
    subprocess.run(["git", "-C", repository, "fast-import", "--quiet"], input=stream, check=True)


def fill(repository, count):
    """Add `count` skills to a registry's index."""
    files = {}
    for index in range(count):
        name = f"{RANDOM.choice(WORDS)}-{index}"
        files[name] = release(name, description=text(240), tags=RANDOM.sample(WORDS, 2))
    add_to_index(repository, files)


def wheel(folder, name):
    info = f"{name}-1.0.dist-info"
    with zipfile.ZipFile(folder / f"{name}-1.0-py3-none-any.whl", "w") as archive:
        archive.writestr(f"{name}.py", "")
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/RECORD", "")
