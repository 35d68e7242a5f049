"""Checks that the real agents load what `skillpkg list --agent` says that they will.

Usage: python3 tests/interop/loaders.py [AGENT...]
"""

import json
import re
import shutil
import sys
from pathlib import Path

from harness import AGENT_PACKAGES, RUNTIMES, User, isolate, npm, pypi, skill, write

PLYNGENT = """
from pathlib import Path
from plyngent.config import load
from plyngent.config.path import get_default_path
from plyngent.skills import SkillStore, build_roots
folders = dict(workspace=Path.cwd(), user_config_dir=get_default_path().parent, home=Path.home())
for found in SkillStore(build_roots(load().skills_config, **folders)).skills:
    print(found.description)
"""

# Version 1.0.5 reads the project's root and 2.x the user's, so its loader is given both.
AGENT_CODE = """
from pathlib import Path
from agent_code.loader import load_skills
for root in (Path.home() / ".local/share/agent-code/skills", Path("skills")):
    print(load_skills(root, [])[2])
"""


def codex(user):
    """Its prompt names each skill's file, by a table of roots."""
    prompt = user.run("codex", "debug", "prompt-input")
    roots = dict(re.findall(r"`(r\d+)` = `([^`]+)`", prompt))
    files = re.findall(r"\(file: (r\d+)/([^)]+)\)", prompt)
    return "".join(Path(roots[root], file).read_text() for root, file in files)


def gemini(user):
    trusted = json.dumps({str(user.project): "TRUST_FOLDER"})
    write(user.home / ".gemini/trustedFolders.json", trusted)
    write(user.home / ".gemini/settings.json", '{"privacy": {"usageStatisticsEnabled": false}}')
    return user.run("gemini", "skills", "list")


def claude(user):
    request = {"type": "control_request", "request_id": "1", "request": {"subtype": "initialize"}}
    formats = ["--input-format", "stream-json", "--output-format", "stream-json"]
    return user.run("claude", "-p", *formats, "--verbose", stdin=json.dumps(request) + "\n")


# For each agent: how to install it, how to ask it, and its roots, in no particular order.
AGENTS = {
    "plyngent": (
        lambda: pypi("plyngent==0.14.2"),
        lambda user: user.run(RUNTIMES / "python", "-c", PLYNGENT),
        [".claude/skills", "~/.claude/skills", "~/.config/plyngent/skills", "~/configured"],
    ),
    "agent-code": (
        lambda: pypi("agent-code==1.0.5", "--no-deps"),
        lambda user: user.run(RUNTIMES / "python", "-c", AGENT_CODE),
        ["skills", "~/.local/share/agent-code/skills"],
    ),
    "codex": (
        lambda: npm(AGENT_PACKAGES["codex"]),
        codex,
        [".agents/skills", ".codex/skills", "~/.agents/skills", "~/.codex/skills"],
    ),
    "gemini-cli": (
        lambda: npm(AGENT_PACKAGES["gemini-cli"]),
        gemini,
        [".agents/skills", ".gemini/skills", "~/.agents/skills", "~/.gemini/skills"],
    ),
    "github-copilot": (
        lambda: npm(AGENT_PACKAGES["github-copilot"]),
        lambda user: user.run("copilot", "skill", "list", "--json"),
        [
            ".agents/skills",
            ".claude/skills",
            ".github/skills",
            "~/.agents/skills",
            "~/.copilot/skills",
        ],
    ),
    "claude-code": (
        lambda: npm(AGENT_PACKAGES["claude-code"]),
        claude,
        [".claude/skills", "~/.claude/skills"],
    ),
    "openclaw": (
        lambda: npm(AGENT_PACKAGES["openclaw"]),
        lambda user: user.run("openclaw", "skills", "list", "--json"),
        ["skills", ".agents/skills", "~/.agents/skills", "~/.openclaw/skills"],
    ),
}


def plant(folder, name, mark, python=True):
    """A skill that can be told from its other copies by its description."""
    skill(folder, name, f"mark-{mark}-end")
    if python:
        write(
            folder / "skill.py", f"SKILL = {{'name': '{name}', 'description': 'mark-{mark}-end'}}\n"
        )


def marks(text):
    return set(re.findall(r"mark-([\w-]+?)-end", text))


def predicted(user, agent):
    listed = user.json(f"list --agent {agent}")["skills"]
    copies = [copy for found in listed for copy in (found, *found["shadows"]) if copy["loaded"]]
    return {
        Path(copy["path"]): marks(Path(copy["path"], "SKILL.md").read_text()) for copy in copies
    }


def check(scratch, agent, ask, roots):
    user = User(scratch)
    user.run("git", "init", "-q")
    write(user.home / ".config/plyngent/plyngent.toml", '[skills]\npaths = ["~/configured"]\n')
    workspace = {"agents": {"defaults": {"workspace": str(user.project)}}}
    write(user.home / ".openclaw/openclaw.json", json.dumps(workspace))
    plant(user.home / "source/twin", "twin", "installed")
    plant(user.home / "source/alone", "alone", "alone", python=False)
    user.skillpkg("registry init ../registry.git")
    user.skillpkg("publish ~/source --version 1.0.0 --registry ../registry.git")
    user.skillpkg(f"install twin alone --agent {agent} --registry ../registry.git")
    for index, root in enumerate(roots):
        root = user.home / root[2:] if root.startswith("~") else user.project / root
        if not (root / "twin").exists():
            plant(root / "twin", "twin", f"planted-{index}")
    # Taking the winner away each time checks the whole order.
    for _ in roots:
        expected = predicted(user, agent)
        said, loaded = set().union(*expected.values()), marks(ask(user))
        assert said == loaded and loaded - {"alone"}, f"{agent} loads {loaded}, not {said}"
        shutil.rmtree(next(path for path in expected if path.name == "twin"))
    print(f"{agent}: agrees on all {len(roots)} roots", flush=True)


def main():
    chosen = sys.argv[1:] or list(AGENTS)
    for agent in chosen:
        AGENTS[agent][0]()
    scratch = isolate()
    for agent in chosen:
        check(scratch, agent, *AGENTS[agent][1:])


if __name__ == "__main__":
    main()
