"""Runs skillpkg against Gitea, OpenSSH, SeaweedFS, nginx and the `skills` installer.

Usage, on Debian as root: python3 tests/interop/hosts.py
"""

import json
import shutil
import time

from harness import (
    BINARY,
    Gitea,
    Nginx,
    User,
    apt,
    certificates,
    conda,
    isolate,
    npm,
    serve,
    skill,
    ssh_key,
    sshd,
    write,
)


def round_trip(user, url, flags=""):
    """Make a registry, publish to it and install from it."""
    skill(user.home / "skills/pdf", "pdf", "Reads tables from documents.", "tags: docs\n")
    skill(user.home / "skills/zhoubao", "zhoubao", "生成周报")
    user.skillpkg(f"registry init {url} {flags}")
    user.skillpkg(f"registry add team {url}")
    user.skillpkg("publish ~/skills --version 1.0.0")
    user.skillpkg("install pdf zhoubao")
    user.skillpkg("registry check")


def teammate(scratch, user, **variables):
    other = User(scratch, **variables)
    for file in ("skillpkg.toml", "skillpkg.lock"):
        shutil.copy(user.project / file, other.project)
    return other


def gitea(scratch, programs, tls):
    ca, server = tls[0], Gitea(scratch, programs, tls)
    port, base, token, api = server.port, server.url, server.token, server.api

    def member(user, helper=""):
        write(user.home / ".gitconfig", f"[http]\nsslCAInfo = {ca}\n{helper}")
        binding = f'[credentials]\n"127.0.0.1:{port}" = "TOKEN"\n'
        write(user.home / ".config/skillpkg/skillpkg.toml", binding)
        return user

    api("user/repos", {"name": "skills", "private": True, "auto_init": True})
    owner = member(User(scratch, TOKEN=token))
    round_trip(owner, f"{base}/team/skills.git")
    helper = f'[credential]\nhelper = "!f() {{ echo username=team; echo password={token}; }}; f"\n'
    member(teammate(scratch, owner), helper).skillpkg("install --locked")
    teammate(scratch, owner).skillpkg("install", code=1, says="certificate or host key")
    wrong = member(teammate(scratch, owner, TOKEN="wrong"))
    wrong.skillpkg("install", code=1, says="did not accept your credentials")

    source = skill(owner.home / "source/skills/notes", "notes").parents[1]
    server.push(member(owner), source, "source")
    for link in ("src/branch/main/skills/notes", "raw/branch/main/skills/notes/SKILL.md"):
        reader = User(scratch, SSL_CERT_FILE=ca)
        reader.skillpkg(f"add {base}/team/source/{link}")
        assert 'path = "skills/notes"' in (reader.project / "skillpkg.toml").read_text()
    for archive in ("main.tar.gz", "main.zip"):
        reader = User(scratch, SSL_CERT_FILE=ca)
        assert reader.json(f"info {base}/team/source/archive/{archive}")["name"] == "notes"

    publishers = [member(teammate(scratch, owner, TOKEN=token)) for _ in range(16)]
    children = [
        user.start(
            BINARY,
            "publish",
            skill(user.home / "race", "race", f"Number {n}."),
            "--version",
            f"1.{n}",
        )
        for n, user in enumerate(publishers)
    ]
    for child in children:
        complaint = child.communicate()[1]
        assert child.returncode == 0, complaint
    assert owner.json("registry check")["releases"] == 18
    api("repos/team/skills/branch_protections", {"rule_name": "skillpkg/*", "enable_push": False})
    owner.skillpkg("publish ~/skills --version 2.0.0", code=1, says="refused the push")


def openssh(scratch):
    for name in ("client", "stranger"):
        ssh_key(scratch / name)
    for version_2 in (True, False):
        address, ssh = sshd(scratch, "AcceptEnv GIT_PROTOCOL" * version_2)
        ssh += f" -i {scratch}"
        user = User(scratch, GIT_SSH_COMMAND=f"{ssh}/client")
        user.run("git", "init", "-q", "--bare", user.home / "team.git")
        round_trip(user, f"{address}{user.home}/team.git")
        restored = teammate(scratch, user, GIT_SSH_COMMAND=f"{ssh}/client").json("install --locked")
        assert ("would not serve single archives" in str(restored["messages"])) != version_2
        stranger = teammate(scratch, user, GIT_SSH_COMMAND=f"{ssh}/stranger")
        stranger.skillpkg("install", code=1, says="did not accept your credentials")


def seaweedfs(scratch, programs):
    folder, port = scratch / "weed", 18333
    keys = [{"accessKey": "key", "secretKey": "secret"}]
    identities = [
        {"name": "team", "credentials": keys, "actions": ["Admin", "Read", "Write"]},
        {"name": "anonymous", "actions": ["Read:public"]},
    ]
    config = write(folder / "s3.json", json.dumps({"identities": identities}))
    flags = f"-ip=127.0.0.1 -ip.bind=127.0.0.1 -dir={folder}"
    flags += " -volume.max=50 -master.volumeSizeLimitMB=16"
    command = [
        programs / "weed",
        "server",
        *flags.split(),
        "-s3",
        f"-s3.port={port}",
        f"-s3.config={config}",
    ]
    serve(port, *command, log=scratch / "weed.log", cwd=folder, env={"HOME": str(folder)})
    endpoint = f"http://127.0.0.1:{port}"
    aws = {
        "AWS_ACCESS_KEY_ID": "key",
        "AWS_SECRET_ACCESS_KEY": "secret",
        "AWS_ENDPOINT_URL": endpoint,
    }
    owner = User(scratch, **aws)
    buckets = "s3.bucket.create -name private\ns3.bucket.create -name public\n"
    for _ in range(30):
        if "created" in owner.run(
            programs / "weed", "shell", "-master=127.0.0.1:9333", stdin=buckets
        ):
            break
        time.sleep(1)

    round_trip(owner, owner.home / "team.git", "--archives s3://private/skills")
    assert "blob" not in owner.json("info pdf")
    teammate(scratch, owner, **aws).skillpkg("install --locked")
    teammate(scratch, owner).skillpkg("install", code=1, says="AWS_ACCESS_KEY_ID")
    wrong = teammate(scratch, owner, **{**aws, "AWS_SECRET_ACCESS_KEY": "wrong"})
    wrong.skillpkg("install", code=1, says="403")

    mover = User(scratch, **aws)
    round_trip(mover, mover.home / "team.git")
    mover.skillpkg(f"registry move-archives team s3://public/a --public-url {endpoint}/public/a")
    for line in ("branch -D skillpkg/archives", "gc -q --prune=now"):
        mover.run("git", "-C", mover.home / "team.git", *line.split())
    teammate(scratch, mover).skillpkg("install --locked")
    mover.skillpkg("registry check")


def static_site(scratch, tls):
    nginx, owner = Nginx(scratch, *tls[1:]), User(scratch)
    round_trip(owner, owner.home / "team.git")
    owner.skillpkg(f"registry export team {nginx.www}/sub/path")
    site = f"sparse+{nginx.https}/sub/path"
    User(scratch).skillpkg(f"install pdf --registry {site}", code=1, says="SSL_CERT_FILE")
    reader = User(scratch, SSL_CERT_FILE=tls[0])
    reader.skillpkg(f"install pdf --registry {site}")
    assert reader.json("search 周报")["skills"][0]["name"] == "zhoubao"
    reader.skillpkg("update")
    assert [status for status, _, path in nginx.requests() if "pdf.jsonl" in path] == [200, 304]
    # A yank and its undoing leave the length of the file as it was, within one second.
    for line in ("yank pdf@1.0.0", "yank pdf@1.0.0 --undo"):
        owner.skillpkg(line)
        owner.skillpkg(f"registry export team {nginx.www}/sub/path")
        assert reader.json("info pdf")["status"] == owner.json("info pdf")["status"]

    other = User(scratch)
    other.run("skills", "add", f"{nginx.http}/sub/path", "--skill", "pdf", "--agent", "codex", "-y")
    installed = other.project / ".agents/skills/pdf"
    assert (installed / "SKILL.md").read_text() == (owner.home / "skills/pdf/SKILL.md").read_text()
    assert other.json("import")["adopted"] == [str(installed)]


def main():
    apt("nginx-light", "fcgiwrap", "openssh-server", "iproute2", "openssl")
    programs = conda("servers", "gitea", "seaweedfs")
    npm("skills@1.7.4")
    scratch = isolate()
    tls = certificates(scratch)
    for check, *arguments in (
        (static_site, tls),
        (openssh,),
        (seaweedfs, programs),
        (gitea, programs, tls),
    ):
        check(scratch, *arguments)
        print(f"{check.__name__}: passed", flush=True)


if __name__ == "__main__":
    main()
