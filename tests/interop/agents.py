"""How to start each real agent, read its list of skills, and use its plugins and switches."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from harness import BINARY, User, skill, write
from model import texts


def update_json(path, **values):
    settings = json.loads(path.read_text()) if path.exists() else {}
    write(path, json.dumps({**settings, **values}, indent=2))


def append(path, text):
    write(path, (path.read_text() if path.exists() else "") + text)


def plant(root, path, extra="", name=None, length=0):
    """A skill whose description says where it is."""
    folder = root / path
    description = f"At {folder} end".ljust(length, ".")
    return skill(folder, name or folder.name.lstrip("."), description, extra)


def place_in(description):
    found = re.match(r"At (\S+) end", description or "")
    return found and found[1]


@dataclass
class Sent:
    """A skill in an agent's list. `line` is its whole entry, where that counts against a budget."""

    name: str
    path: str | None = None
    description: str | None = None
    line: str | None = None


class Agent:
    """One real agent, with a user of its own."""

    has_marketplaces = False
    has_hook = False

    def __init__(self, scratch, model):
        self.model = model
        self.user = User(
            scratch,
            ANTHROPIC_BASE_URL=model.url,
            ANTHROPIC_API_KEY="none",
            GOOGLE_GEMINI_BASE_URL=model.url,
            GEMINI_API_KEY="none",
        )
        self.home, self.top = self.user.home, self.user.project
        self.user.run("git", "init", "-q")
        self.log_in()

    def log_in(self):
        pass

    def session(self):
        """The skills in the first request of a new session."""
        self.model.requests.clear()
        self.user.run(*self.command)
        return self.parse("\n".join(texts(self.model.requests[0])))

    def listing(self):
        return self.user.json(f"list --agent {self.id}")

    def budget_warnings(self):
        printed, _ = self.user.start(BINARY, "doctor", "--agent", self.id, "--json").communicate()
        (examined,) = json.loads(printed)["agents"]
        return [it["message"] for it in examined["findings"] if "budget" in it["message"]]


class ClaudeCode(Agent):
    id = "claude-code"
    command = ("claude", "-p", "hello", "--allowedTools", "Bash")
    has_marketplaces = has_hook = True

    def parse(self, request):
        listing = request.split("The following skills are available")[1].split("\n\n")[1]
        lines = re.finditer(r"^- (\S+?)(?: \(\S+\))?(?:: (.*))?$", listing, re.MULTILINE)
        return [Sent(it[1], place_in(it[2]), it[2], it[0]) for it in lines]

    def add_marketplace(self, source, branch=None):
        source = f"{source}#{branch}" if branch else source
        self.user.run("claude", "plugin", "marketplace", "add", source)

    def add_plugin(self, name):
        self.user.run("claude", "plugin", "install", f"{name}@team")

    def update_plugin(self, name):
        self.user.run("claude", "plugin", "marketplace", "update", "team")
        self.user.run("claude", "plugin", "update", f"{name}@team")

    def switch_off(self):
        self.user.run("claude", "plugin", "disable", "unused@team")
        overrides = {"unwanted": "off", "terse": "name-only", "top": "off"}
        update_json(self.home / ".claude/settings.json", skillOverrides=overrides)
        overrides = {"top": "on", "manual": "user-invocable-only"}
        update_json(self.top / ".claude/settings.local.json", skillOverrides=overrides)
        plant(Path("/etc/claude-code/.claude/skills"), "twin")


class Codex(Agent):
    id = "codex"
    command = ("codex", "exec", "--dangerously-bypass-hook-trust", "hello")
    has_marketplaces = has_hook = True

    def log_in(self):
        write(
            self.home / ".codex/config.toml",
            'model_provider = "mock"\n[features]\nomit_skill_descriptions = true\n'
            f'[model_providers.mock]\nname = "mock"\nbase_url = "{self.model.url}/v1"\n',
        )
        # Its first start unpacks its built-in skills.
        self.session()

    def parse(self, request):
        roots = dict(re.findall(r"`(r\d+)` = `([^`]+)`", request))
        sent = []
        for it in re.finditer(r"^- (\S+): (.*?) ?\(file: (\S+)/SKILL.md\)$", request, re.MULTILINE):
            first, _, rest = it[3].partition("/")
            path = Path(roots[first], rest) if first in roots else it[3]
            sent.append(Sent(it[1], str(path), it[2]))
        return sent

    def add_marketplace(self, source, branch=None):
        options = ["--ref", branch] if branch else []
        self.user.run("codex", "plugin", "marketplace", "add", source, *options)

    def add_plugin(self, name):
        self.user.run("codex", "plugin", "add", f"{name}@team")

    def update_plugin(self, name):
        self.user.run("codex", "plugin", "marketplace", "upgrade", "team")
        self.add_plugin(name)

    def switch_off(self):
        config = self.home / ".codex/config.toml"
        entry = '[plugins."unused@team"]\nenabled = '
        write(config, config.read_text().replace(f"{entry}true", f"{entry}false"))
        twin = self.top / ".agents/skills/twin/SKILL.md"
        for selector in ('name = "unwanted"', f'path = "{twin}"'):
            append(config, f"[[skills.config]]\n{selector}\nenabled = false\n")
        plant(Path("/etc/codex/skills"), "twin")


class GeminiCli(Agent):
    id = "gemini-cli"
    command = ("gemini", "--model", "gemini-2.5-pro", "--prompt", "hello")
    has_hook = True

    def log_in(self):
        update_json(self.home / ".gemini/trustedFolders.json", **{str(self.top): "TRUST_FOLDER"})
        update_json(
            self.home / ".gemini/settings.json",
            privacy={"usageStatisticsEnabled": False},
            security={"auth": {"selectedType": "gemini-api-key"}},
        )

    def parse(self, request):
        return parse_xml(request)

    def switch_off(self):
        update_json(self.home / ".gemini/settings.json", skills={"disabled": ["Unwanted"]})
        for name in ("tools", "unused"):
            extension = self.home.parent / name
            update_json(extension / "gemini-extension.json", name=name, version="1.0.0")
            plant(extension / "skills", f"of-{name}")
            plant(extension / "skills", "twin")
            update_json(
                self.home / ".gemini/trustedFolders.json", **{str(extension): "TRUST_FOLDER"}
            )
            self.user.run("gemini", "extensions", "link", extension, "--consent")
        self.user.run("gemini", "extensions", "disable", "unused")


class OpenCode(Agent):
    id = "opencode"
    command = ("opencode", "run", "--pure", "--model", "anthropic/claude-sonnet-4-5", "hello")

    def log_in(self):
        provider = {"anthropic": {"options": {"baseURL": f"{self.model.url}/v1"}}}
        update_json(self.home / ".config/opencode/opencode.json", provider=provider)

    def parse(self, request):
        return parse_xml(request)

    def switch_off(self):
        plant(self.top / "extra", "extra")
        plant(self.top / ".opencode/skill", "singular")
        update_json(
            self.top / "opencode.json",
            skills={"paths": [str(self.top / "extra")]},
            permission={"skill": {"unw*": "deny", "t*": "deny", "twin": "allow"}},
            agent={"build": {"permission": {"skill": {"manual": "deny"}}}},
        )


def parse_xml(request):
    entry = r"<name>(.*?)</name>\s*<description>(.*?)</description>\s*<location>(.*?)</location>"
    sent = []
    for name, description, file in dict.fromkeys(re.findall(entry, request, re.DOTALL)):
        sent.append(Sent(name, file.removeprefix("file://").removesuffix("/SKILL.md"), description))
    return sent


class OpenClaw(Agent):
    """It is asked which skills the model sees, since a session needs its gateway."""

    id = "openclaw"

    def session(self):
        skills = json.loads(self.user.run("openclaw", "skills", "list", "--json"))["skills"]
        visible = [it for it in skills if it["modelVisible"]]
        return [Sent(it["name"], place_in(it["description"]), it["description"]) for it in visible]

    def switch_off(self):
        plant(self.top / "extra", "extra")
        needs = "metadata:\n  openclaw:\n    requires:\n      bins: [no-such-program]\n"
        plant(self.top / "skills", "needy", needs)
        settings = {
            "agents": {"defaults": {"workspace": str(self.top)}},
            "skills": {
                "entries": {"unwanted": {"enabled": False}},
                "load": {"extraDirs": [str(self.top / "extra")]},
            },
        }
        write(self.home / ".openclaw/openclaw.json", f"// A comment.\n{json.dumps(settings)}")


class Copilot(Agent):
    """It is asked for its list, since a session needs a login."""

    id = "github-copilot"

    def session(self):
        skills = json.loads(self.user.run("copilot", "skill", "list", "--json"))
        return [Sent(it["name"], it["path"], it["description"]) for it in skills if it["enabled"]]

    def switch_off(self):
        update_json(self.home / ".copilot/settings.json", disabledSkills=["unwanted"])


AGENTS = {it.id: it for it in (ClaudeCode, Codex, GeminiCli, OpenCode, OpenClaw, Copilot)}
