"""Starts the real agents against a stand-in model, and checks what they send it.

Usage: python3 tests/interop/sessions.py [AGENT...]
"""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from agents import AGENTS, place_in, plant, update_json
from harness import (
    AGENT_PACKAGES,
    Nginx,
    apt,
    certificates,
    commit,
    isolate,
    npm,
    skill,
    write,
)
from model import Model, texts

PROJECT_ROOTS = [".claude/skills", ".agents/skills", ".codex/skills", ".opencode/skills"]


def compare(agent, built_in):
    """Asserts that the agent sends exactly what `list --agent` says. Gives both."""
    sent = [it for it in agent.session() if it.name not in built_in]
    listing = agent.listing()
    said, possible = [], set()
    for found in listing["skills"]:
        if found["name"] in built_in:
            continue
        for copy in (found, *found["shadows"]):
            said += [found["name"]] * (copy["loaded"] is True)
            if copy["loaded"] is not False:
                possible |= {copy["path"], place_in(found["description"])}
    names = sorted(it.name for it in sent)
    assert names == sorted(said), (agent.id, set(names) ^ set(said), names, said)
    wrong = [it for it in sent if it.path and it.path not in possible]
    assert not wrong, (agent.id, wrong)
    costs = {found["name"]: found["cost"] for found in listing["skills"]}
    for it in sent:
        if it.line and it.description:
            assert costs[it.name] == len(it.line) + 1, (it, costs[it.name])
    return sent, listing


def publish(user, registry, name, version, metadata=""):
    extra = f"metadata:\n  skillpkg: {{{metadata}}}\n" if metadata else ""
    folder = skill(user.home / "source" / name, name, f"Release {version} of {name}.", extra)
    user.skillpkg(f"publish {folder} --version {version} --registry {registry}")


def make_monorepo(agent):
    top, package = agent.top, agent.top / "packages/web"
    for root in PROJECT_ROOTS:
        word = root[1:4]
        plant(top.parent / root, f"{word}-outside")
        plant(package / "src" / root, f"{word}-below")
        for folder in (top, package.parent, package, agent.home):
            plant(folder / root, f"{word}-in-{folder.name}")
            plant(folder / root, "twin")
        for folder in (top, package):
            word += "x"
            for path in ("group/{}-grouped", "1/2/3/4/5/{}-six", "1/2/3/4/5/6/{}-seven"):
                plant(folder / root, path.format(word))
            for path in (".{}-dotted", "twin/examples/{}-inner", "twin/node_modules/{}-packaged"):
                plant(folder / root, path.format(word))
            plant(folder / root, f"{word}-folder", name=f"{word}-named")
    for root in (top / ".claude/skills", top / ".agents/skills"):
        for name in ("top", "unwanted", "terse", "manual"):
            plant(root, name)
        plant(root, "hands-off", "disable-model-invocation: true\n")
        plant(root, "by-path", "paths: '*.py'\n")
        plant(root, "with-when", "when_to_use: On Mondays.\n")
        policy = "policy:\n  allow_implicit_invocation: false\n"
        write(plant(root, "explicit") / "agents/openai.yaml", policy)
    return package


def check_listing(agent):
    user = agent.user
    # Those of Codex are in a folder, and are listed. The others' are in the program.
    built_in = {it.name for it in agent.session()} - {
        it["name"] for it in agent.listing()["skills"]
    }
    package = make_monorepo(agent)
    if agent.has_marketplaces:
        registry = agent.top.parent / "team.git"
        user.skillpkg(f"registry init {registry}")
        for name in ("twin", "unused"):
            publish(user, registry, name, "1.0.0")
        user.skillpkg(f"registry export {registry} ../market --format marketplace")
        agent.add_marketplace(agent.top.parent / "market")
        agent.add_plugin("twin")
        agent.add_plugin("unused")
    agent.switch_off()
    for user.project in (package, agent.top):
        sent, _ = compare(agent, built_in)
        assert "unwanted" not in [it.name for it in sent] and len(sent) > 5
    assert not agent.budget_warnings()
    print(f"{agent.id}: agrees on {len(sent)} skills of a monorepo", flush=True)
    check_budget(agent, built_in)


def check_budget(agent, built_in):
    """Adds skills by tens, and expects the warning from the step at which descriptions are cut."""
    if agent.id == "codex":
        config = agent.home / ".codex/config.toml"
        write(config, config.read_text().replace("descriptions = true", "descriptions = false"))
    steps = range(30, 101, 10) if agent.listing()["budget"]["limit"] else [100]
    warned = []
    for count in steps:
        for index in range(count):
            for root in (".claude/skills", ".agents/skills"):
                plant(agent.top / root, f"many-{index}", length=300)
        sent, listing = compare(agent, built_in)
        full = {it["name"]: it["description"] for it in listing["skills"]}
        cut = [it for it in sent if len(it.description or "") < min(len(full[it.name]), 1024)]
        cut = [it for it in cut if it.name not in ("terse", "twin")]
        budget = listing["budget"]
        warned.append(bool(agent.budget_warnings()))
        # The size is an estimate, which may be off by a line.
        if budget["known"] and abs(budget["used"] - (budget["limit"] or 0)) > 300:
            assert bool(cut) == warned[-1], (agent.id, count, cut, budget)
    assert len(warned) == 1 or (warned[-1] and not warned[0]), warned
    print(f"{agent.id}: cuts {len(cut)} of {len(sent)} descriptions; {budget}", flush=True)


def check_marketplace(agent, server):
    user, registry = agent.user, server.git / f"{agent.id}.git"
    user.skillpkg(f"registry init {registry}")
    user.skillpkg(f"registry marketplace {registry} --title team")
    for version in ("1.0.0", "1.1.0"):
        publish(user, registry, "pdf_tools", version)
    publish(user, registry, "report", "2.0.0", "dependencies: {pdf_tools: ^1}")
    publish(user, registry, "office", "1.0.0", "bundle: true, dependencies: {report: ^2}")
    if agent.id == "claude-code":
        user.skillpkg(f"registry export {registry} ../market --format marketplace --title team")
        for folder in ("../market", "../market/plugins/office"):
            user.run("claude", "plugin", "validate", "--strict", folder)

    def versions():
        sent = [it.name for it in agent.session() if ":" in it.name]
        listed = [it for it in agent.listing()["skills"] if it["plugin"]]
        assert sorted(sent) == [it["name"] for it in listed if it["loaded"]]
        return {it["name"]: it["description"].split()[1] for it in listed if it["loaded"]}

    agent.add_marketplace(f"{server.http}/git/{registry.name}", "skillpkg/marketplace")
    agent.add_plugin("office")
    agent.add_plugin("pdf-tools")
    expected = {
        "office:report": "2.0.0",
        "office:pdf_tools": "1.1.0",
        "pdf-tools:pdf_tools": "1.1.0",
    }
    assert versions() == expected, versions()
    user.skillpkg(f"revoke pdf_tools@1.1.0 --reason test --registry {registry}")
    agent.update_plugin("office")
    agent.update_plugin("pdf-tools")
    assert versions() == {name: it.replace("1.1.0", "1.0.0") for name, it in expected.items()}
    user.skillpkg(f"registry check {registry}")
    user.skillpkg(f"revoke office@1.0.0 --reason test --registry {registry}")
    agent.update_plugin("pdf-tools")
    # Only Claude Code stops loading a plugin that has left its marketplace.
    assert ("office:report" in versions()) == (agent.id == "codex")
    print(f"{agent.id}: installs from the marketplace, and follows a revocation", flush=True)


def make_wheel(folder):
    folder.mkdir()
    with zipfile.ZipFile(folder / "greeting-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("greeting.py", "TEXT = 'from the venv'\n")
        info = "greeting-1.dist-info"
        wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: greeting\nVersion: 1\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")
    return str(folder)


def check_hook(agent):
    user, registry = agent.user, agent.top.parent / "team.git"
    write(user.home / "source/greeter/requirements.txt", "greeting\n")
    write(user.home / "source/greeter/scripts/x.py", "import greeting\nprint(greeting.TEXT)\n")
    user.skillpkg(f"registry init {registry}")
    publish(user, registry, "greeter", "1.0.0")
    installed = user.json(f"install greeter --agent {agent.id} --registry {registry}")
    folder = Path(installed["changes"][0]["paths"][0])
    wheels = make_wheel(agent.top.parent / "wheels")
    user.variables |= {"PIP_FIND_LINKS": wheels, "UV_FIND_LINKS": wheels}
    user.variables |= {"PIP_NO_INDEX": "1", "UV_OFFLINE": "1"}
    user.skillpkg("setup")
    shutil.rmtree(folder.parent)
    write(agent.top / ".gitignore", ".claude\n.agents\n")
    commit(user, agent.top)
    user.skillpkg(f"hook install --agent {agent.id}")

    if agent.id == "claude-code":
        agent.model.commands.append(f"cd {folder} && python scripts/x.py")
        assert "greeter" in [it.name for it in agent.session()]
        assert "from the venv" in texts(agent.model.requests[1]), agent.model.requests[1][
            "messages"
        ]
    else:
        agent.session()
        assert "greeter" in [it.name for it in agent.session()]
    user.run("git", "worktree", "add", "-q", "../worktree")
    user.project = agent.top.parent / "worktree"
    update_json(agent.home / ".gemini/trustedFolders.json", **{str(user.project): "TRUST_FOLDER"})
    agent.session()
    assert (user.project / folder.relative_to(agent.top)).is_dir()

    user.project = agent.top
    user.skillpkg("hook remove")
    shutil.rmtree(folder)
    agent.session()
    assert not folder.exists()
    print(f"{agent.id}: runs the hook, also in a worktree, until it is removed", flush=True)


def cover_etc(scratch):
    """From here on, what is written to /etc is seen only by this script and its children."""
    layers = scratch / "etc"
    layers.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", layers], check=True)
    for name in ("upper", "work"):
        (layers / name).mkdir()
    options = f"lowerdir=/etc,upperdir={layers}/upper,workdir={layers}/work"
    subprocess.run(["mount", "-t", "overlay", "overlay", "-o", options, "/etc"], check=True)
    subprocess.run(["umount", "--lazy", layers], check=True)


def main():
    chosen = sys.argv[1:] or list(AGENTS)
    for name in chosen:
        npm(AGENT_PACKAGES[name])
    apt("nginx-light", "fcgiwrap", "iproute2", "openssl")
    scratch = isolate()
    cover_etc(scratch)
    model = Model()
    server = Nginx(scratch, *certificates(scratch)[1:])
    for kind in (AGENTS[name] for name in chosen):
        if kind.has_marketplaces:
            check_marketplace(kind(scratch, model), server)
        if kind.has_hook:
            check_hook(kind(scratch, model))
        check_listing(kind(scratch, model))


if __name__ == "__main__":
    main()
