#!/usr/bin/env python3
"""Print a Markdown report of a git repository's recent history."""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from tabulate import tabulate

SECTIONS = {
    "New": ("feat", "add", "introduce", "implement", "support"),
    "Fixed": ("fix", "mend", "correct", "repair", "revert"),
    "Documentation": ("docs", "doc", "document"),
    "Tests and upkeep": ("test", "tests", "chore", "ci", "build", "refactor", "bump"),
}
OTHER = "Changed"


@dataclass
class Commit:
    """One commit, with the lines that it added and removed in each file."""

    id: str
    author: str
    day: str
    subject: str
    files: dict[str, tuple[int, int]]

    @property
    def section(self) -> str:
        word = re.split(r"\W", self.subject.lower(), maxsplit=1)[0]
        return next((name for name, words in SECTIONS.items() if word in words), OTHER)


def git(repo: str, *arguments: str) -> str:
    try:
        done = subprocess.run(["git", "-C", repo, *arguments], capture_output=True, check=False)
    except OSError as error:
        sys.exit(f"error: git did not start: {error}")
    if done.returncode != 0:
        sys.exit(f"error: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode(errors="replace")


def history(options: argparse.Namespace) -> list[Commit]:
    arguments = ["log", "--no-merges", "--no-renames", "--numstat", "-z", "--reverse"]
    arguments += ["--format=%x1e%h%x1f%aN%x1f%cs%x1f%s%x1f", f"--since={options.since}"]
    arguments += [f"--until={options.until}"] if options.until else []
    arguments += [f"--author={options.author}"] if options.author else []
    arguments += ["--all"] if options.all else []
    commits = []
    for record in git(options.repo, *arguments).split("\x1e")[1:]:
        fields = record.split("\x1f", 4)
        if len(fields) < 5:
            continue
        # A binary file has "-" for both counts.
        stats = re.findall(r"(\d+|-)\t(\d+|-)\t([^\0]+)", fields[4])
        files = {path: (int(a.strip("-") or 0), int(r.strip("-") or 0)) for a, r, path in stats}
        commits.append(Commit(fields[0], fields[1], fields[2], fields[3], files))
    return commits


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def table(heading: str, commits: Iterable[Commit], key: Callable[[Commit, str], str]) -> str:
    """Sum commits and lines by `key`, busiest first."""
    ids: defaultdict[str, set[str]] = defaultdict(set)
    added: Counter[str] = Counter()
    removed: Counter[str] = Counter()
    for commit in commits:
        for path, (plus, minus) in commit.files.items():
            name = key(commit, path).replace("|", "\\|")
            ids[name].add(commit.id)
            added[name] += plus
            removed[name] += minus
    names = sorted(ids, key=lambda name: (-added[name] - removed[name], name))[:10]
    rows = [(name, len(ids[name]), added[name], removed[name]) for name in names]
    return str(tabulate(rows, headers=(heading, "Commits", "Added", "Removed"), tablefmt="pipe"))


def area(path: str) -> str:
    folders = path.split("/")[:-1]
    return f"`{'/'.join(folders[:2])}/`" if folders else "top level"


def report(project: str, since: str, commits: list[Commit]) -> str:
    parts = [f"# Weekly report: {project}"]
    if not commits:
        return f"{parts[0]}\n\nNo commits since {since}."
    days = sorted(commit.day for commit in commits)
    authors = {commit.author for commit in commits}
    files = {path for commit in commits for path in commit.files}
    parts.append(
        f"{days[0]} to {days[-1]}: {count(len(commits), 'commit')} by "
        f"{count(len(authors), 'author')}, touching {count(len(files), 'file')}."
    )
    for section in ("New", OTHER, "Fixed", "Documentation", "Tests and upkeep"):
        lines = [
            f"- {commit.subject} (`{commit.id}`{f', {commit.author}' if len(authors) > 1 else ''})"
            for commit in commits
            if commit.section == section
        ]
        if lines:
            parts += [f"## {section}", "\n".join(lines)]
    parts += ["## Where the work went", table("Area", commits, lambda _, path: area(path))]
    parts += ["## Who", table("Author", commits, lambda commit, _: commit.author)]
    return "\n\n".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--since", default="7 days ago", metavar="WHEN")
    parser.add_argument("--until", metavar="WHEN")
    parser.add_argument("--author", metavar="TEXT")
    parser.add_argument("--all", action="store_true", help="read every branch")
    parser.add_argument("--repo", default=".", metavar="PATH")
    options = parser.parse_args()
    project = Path(git(options.repo, "rev-parse", "--show-toplevel").strip()).name
    sys.stdout.buffer.write(f"{report(project, options.since, history(options))}\n".encode())


if __name__ == "__main__":
    main()
