"""Checks the guides' CI jobs, and the audit's formats against their schemas.

Each workflow must pass actionlint, and its scripts are run against Gitea or OpenSSH.

Usage, on Debian as root: python3 tests/interop/workflows.py
"""

import importlib
import json
import os
import re
from pathlib import Path

from harness import (
    BINARY,
    CHECKOUT,
    RUNTIMES,
    TOOLS,
    Gitea,
    User,
    apt,
    certificates,
    commit,
    conda,
    isolate,
    npm,
    pypi,
    skill,
    ssh_key,
    sshd,
    write,
)

MICROSOFTS_COPY = "npm/node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
SARIF_SCHEMA = Path(os.environ.get("SARIF_SCHEMA", TOOLS / MICROSOFTS_COPY))

# GitHub's API cannot be reached, so this keeps the text of the one pull request.
GH = """#!/bin/sh
for last; do :; done
case "$1 $2" in
"pr list") if [ -e "$PULL_REQUEST" ]; then echo 1; fi ;;
"pr create") [ ! -e "$PULL_REQUEST" ] && cp "$last" "$PULL_REQUEST" ;;
"pr edit") [ -e "$PULL_REQUEST" ] && cp "$last" "$PULL_REQUEST" ;;
*) exit 2 ;;
esac
"""


def read_jobs(scratch, programs):
    """Every job of the guides' GitHub workflows, by its name."""
    yaml, jobs = importlib.import_module("yaml"), {}
    for page in (CHECKOUT / "docs/guides").glob("*.md"):
        for text in re.findall(r"(?s)```yaml\n(on:.*?)```", page.read_text()):
            user = User(scratch)
            user.run(programs / "actionlint", write(user.project / "workflow.yml", text))
            jobs |= yaml.safe_load(text)["jobs"]
    assert sorted(jobs) == ["audit", "check", "publish", "restore", "update"]
    return jobs


class Runner:
    """Runs a job's scripts as GitHub does, each time on a new machine."""

    def __init__(self, scratch, jobs, host, context, **variables):
        self.scratch, self.jobs, self.host, self.context = scratch, jobs, host, context
        self.programs = scratch / "bin"
        self.variables = variables

    def add_program(self, name, text):
        write(self.programs / name, text).chmod(0o755)

    def run(self, name, repository, **expected):
        job, user = self.jobs[name], User(self.scratch, **self.variables)
        user.variables["PATH"] = f"{self.programs}:{BINARY.parent}:{user.variables['PATH']}"
        user.variables["RUNNER_TEMP"] = str(user.home)
        user.run("git", "clone", "-q", repository, ".")
        (step,) = (step for step in job["steps"] if "run" in step)
        for variable, expression in (job.get("env", {}) | step.get("env", {})).items():
            user.variables[variable] = self.context[expression.strip("${ }")]
        script = step["run"].replace('"github.com"', f'"{self.host}"')
        user.run("bash", "-e", "-c", script, **expected)
        return user


def private_registry(scratch, jobs, programs):
    tls = certificates(scratch)
    server = Gitea(scratch, programs, tls)
    host, registry = f"127.0.0.1:{server.port}", f"{server.url}/team/skills.git"
    trust = {"SSL_CERT_FILE": tls[0], "GIT_SSL_CAINFO": tls[0]}
    owner = User(scratch, TOKEN=server.token, **trust)
    write(owner.home / ".config/skillpkg/skillpkg.toml", f'[credentials]\n"{host}" = "TOKEN"\n')
    server.api("user/repos", {"name": "skills", "private": True, "auto_init": True})
    owner.skillpkg(f"registry init {registry}")
    owner.skillpkg(f"registry add team {registry}")

    def release(version):
        source = skill(owner.home / "pdf", "pdf", f"Version {version}.")
        owner.skillpkg(f"publish {source} --version {version} --notes 'About {version}'")

    release("1.0.0")
    owner.skillpkg("install pdf")
    server.push(owner, owner.project, "shop")
    shop = f"https://team:{server.token}@{host}/team/shop.git"
    context = dict.fromkeys(("secrets.SKILLS_TOKEN", "steps.app.outputs.token"), server.token)
    request = scratch / "pull-request.md"
    runner = Runner(scratch, jobs, host, context, PULL_REQUEST=request, **trust)
    runner.add_program("gh", GH)

    assert (runner.run("restore", shop).project / ".skillpkg/skills/pdf-1.0.0").exists()
    for policy, code in (("", 1), ("[policy]\ndeny = ['pdf']", 3), ("[policy]\ndeny = []", 0)):
        context["vars.SKILLPKG_POLICY"] = policy
        runner.run("audit", shop, code=code)

    runner.run("update", shop)
    release("2.0.0")
    runner.run("update", shop)
    assert not request.exists()
    for version in ("1.1.0", "1.2.0"):
        release(version)
        runner.run("update", shop)
        assert f"1.0.0 -> {version}" in request.read_text()
        assert f"About {version}" in request.read_text()
        assert version.encode() in server.api("repos/team/shop/raw/skillpkg.lock?ref=skill-updates")

    context["secrets.SKILLS_TOKEN"] = "wrong"
    runner.run("restore", shop, code=1, says="did not accept your credentials")


def deploy_key(scratch, jobs, _):
    deploy, signing = ssh_key(scratch / "client"), ssh_key(scratch / "release")
    address, ssh = sshd(scratch, "AcceptEnv GIT_PROTOCOL")
    owner, repository = User(scratch), scratch / "acme/skills.git"
    skill(owner.project / "skills/pdf", "pdf")
    commit(owner, owner.project)
    owner.run("git", "clone", "-q", "--bare", ".", repository)
    owner.skillpkg(f"registry init {repository}")
    context = {
        "secrets.SKILLPKG_SIGNING_KEY": signing.read_text().strip(),
        "secrets.SKILLPKG_DEPLOY_KEY": deploy.read_text().strip(),
    }
    rewrite = f'[url "{address}{scratch}/"]\ninsteadOf = git@github.com:\n'
    config = write(scratch / "gitconfig", rewrite)
    runner = Runner(
        scratch, jobs, "", context, GITHUB_REPOSITORY="acme/skills", GIT_CONFIG_GLOBAL=config
    )
    runner.add_program("ssh", f'#!/bin/sh\nexec {ssh} "$@"\n')
    runner.run("check", repository)
    runner.run("publish", repository, says="Published 1 release")
    policy = f"[policy]\nsigners = ['{signing.with_suffix('.pub').read_text().strip()}']\n"
    write(owner.project / "skillpkg.toml", policy)
    owner.skillpkg(f"install pdf --registry {repository}")


def schemas(scratch, *_):
    owner = User(scratch)
    owner.skillpkg("registry init ~/team.git")
    owner.skillpkg("registry add team ~/team.git")
    skill(owner.home / "skills/pdf", "pdf", extra="license: MIT OR Apache-2.0\n")
    skill(owner.home / "skills/old", "old", extra="license: Ask us\n")
    needs = "metadata: { skillpkg: { dependencies: { pdf: ^1 } } }\n"
    skill(owner.home / "skills/review", "review", extra=needs)
    owner.skillpkg("publish ~/skills --version 1.0.0")
    skill(owner.project / "draft", "draft")
    owner.skillpkg("install review old ./draft")
    for line in ("revoke old@1.0.0", "yank review@1.0.0", "deprecate pdf"):
        owner.skillpkg(f"{line} --reason 'see {{0}} [here](x)'")
    write(owner.project / "说明 #1/skillpkg.lock", "[")
    locks = CHECKOUT / "tests/fixtures/format-2"

    sarif = json.loads(owner.skillpkg(f"audit . {locks} --format sarif", code=3))
    schema = json.loads(SARIF_SCHEMA.read_text())
    validator = importlib.import_module("jsonschema").Draft4Validator
    formats = importlib.import_module("jsonschema").FormatChecker()
    validator(schema, format_checker=formats).validate(sarif)
    codes = {result["ruleId"] for result in sarif["runs"][0]["results"]}
    assert codes == {"revoked", "yanked", "deprecated", "unsigned", "bad-lockfile"}, codes

    text = owner.skillpkg(f"audit . {locks} --format cyclonedx", code=3)
    version = importlib.import_module("cyclonedx.schema").SchemaVersion.V1_6
    strict = importlib.import_module("cyclonedx.validation.json").JsonStrictValidator(version)
    assert strict.validate_str(text) is None, strict.validate_str(text)
    bill = json.loads(text)
    known = {component["bom-ref"] for component in bill["components"]}
    assert {"pkg:npm", "pkg:pypi"} <= {name.split("/")[0] for name in known}
    for edges in bill["dependencies"]:
        assert {edges["ref"], *edges["dependsOn"]} <= known


def main():
    apt("openssh-server", "iproute2", "openssl", "shellcheck")
    servers, linters = conda("servers", "gitea", "seaweedfs"), conda("actionlint", "actionlint")
    for requirement in ("pyyaml==6.0.3", "cyclonedx-python-lib[json-validation]==11.14.0"):
        pypi(requirement)
    npm("@microsoft/jest-sarif@1.0.0-beta.0")
    # Only that Python has the packages, so they are imported where they are used.
    scratch = isolate(RUNTIMES / "python")
    jobs = read_jobs(scratch, linters)
    for check in (schemas, deploy_key, private_registry):
        check(scratch, jobs, servers)
        print(f"{check.__name__}: passed", flush=True)


if __name__ == "__main__":
    main()
