"""What the interop scripts and the benchmark share: tools, isolation, users and servers."""

import atexit
import json
import os
import shlex
import shutil
import socket
import ssl
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
TOOLS = Path(os.environ.get("SKILLPKG_TOOLS", Path(tempfile.gettempdir()) / "skillpkg-tools"))
BINARY = Path(os.environ.get("SKILLPKG_BINARY", CHECKOUT / "target/release/skillpkg")).resolve()
RUNTIMES = TOOLS / "runtimes/bin"
AGENT_PACKAGES = {
    "claude-code": "@anthropic-ai/claude-code@2.1.358",
    "codex": "@openai/codex@0.177.3",
    "gemini-cli": "@google/gemini-cli@0.72.0",
    "github-copilot": "@github/copilot@1.0.102",
    "openclaw": "openclaw@2026.9.6",
    "opencode": "opencode-ai@1.19.5",
}
ISOLATED = "SKILLPKG_ISOLATED" in os.environ
GIVEN_PORTS = set()


def once(what, *command, **options):
    """Run an installer, unless it has succeeded before."""
    marker = TOOLS / "done" / what.replace("/", "+")
    if not marker.exists():
        print(f"installing {what}", flush=True)
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL, **options)
        write(marker, "")


def conda(folder, *packages):
    prefix = TOOLS / folder
    once(folder, "micromamba", "create", "-yq", "-p", prefix, "-c", "conda-forge", *packages)
    return prefix / "bin"


def pypi(requirement, *flags):
    conda("runtimes", "python=3.14", "nodejs=24")
    pip = [RUNTIMES / "python", "-m", "pip", "install", "-q", "--root-user-action=ignore"]
    once(requirement, *pip, *flags, requirement)


def npm(package):
    conda("runtimes", "python=3.14", "nodejs=24")
    variables = {**os.environ, "PATH": f"{RUNTIMES}:{os.environ['PATH']}"}
    once(package, "npm", "install", "--silent", "--prefix", TOOLS / "npm", package, env=variables)


def apt(*packages):
    variables = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    once(" ".join(packages), "apt-get", "install", "-y", "-qq", *packages, env=variables)


def isolate(python=sys.executable):
    """Start this script again with mounts of its own and no network but loopback.

    Gives it a scratch folder.
    """
    if not ISOLATED:
        if "SKILLPKG_BINARY" not in os.environ:
            subprocess.run(["cargo", "build", "--release", "--locked"], cwd=CHECKOUT, check=True)
        flags = "-nm" if os.geteuid() == 0 else "-rnm"
        shell = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", python, "-B"]
        os.environ["SKILLPKG_ISOLATED"] = "1"
        os.execvp("unshare", ["unshare", flags, *shell, *sys.argv])
    scratch = Path(tempfile.mkdtemp(prefix="skillpkg-")).resolve()
    scratch.chmod(0o755)
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    return scratch


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def skill(folder, name, description="A sample.", extra=""):
    text = f"---\nname: {name}\ndescription: {description}\n{extra}---\n\n# {name}\n"
    return write(folder / "SKILL.md", text).parent


class User:
    """An empty home and a project, with telemetry off."""

    def __init__(self, scratch, **variables):
        top = Path(tempfile.mkdtemp(dir=scratch))
        self.home, self.project = top / "home", top / "project"
        self.home.mkdir()
        self.project.mkdir()
        path = [TOOLS / "npm/node_modules/.bin", RUNTIMES, os.environ["PATH"]]
        self.variables = {
            "HOME": str(self.home),
            "PATH": ":".join(map(str, path)),
            "GIT_CONFIG_NOSYSTEM": "1",
            "DISABLE_TELEMETRY": "1",
            "DO_NOT_TRACK": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            **{name: str(value) for name, value in variables.items()},
        }

    def start(self, *command):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        words = list(map(str, command))
        return subprocess.Popen(words, cwd=self.project, env=self.variables, text=True, **pipes)

    def run(self, *command, code=0, says="", stdin=""):
        child = self.start(*command)
        out, err = child.communicate(stdin, timeout=600)
        assert child.returncode == code and says in err, (command, child.returncode, out, err)
        return out

    def skillpkg(self, line, **expected):
        return self.run(BINARY, *shlex.split(line), **expected)

    def json(self, line):
        return json.loads(self.skillpkg(f"{line} --json"))


def free_port():
    """A port that nothing listens on, and that was not given before: its server may start later."""
    while True:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        if port not in GIVEN_PORTS:
            GIVEN_PORTS.add(port)
            return port


def serve(port, *command, log, **options):
    """Start a server that ends with this script, and wait until it listens."""
    with open(log, "ab") as out:
        server = subprocess.Popen(list(map(str, command)), stdout=out, stderr=out, **options)

    def stop():
        server.terminate()
        try:
            server.wait(5)
        except subprocess.TimeoutExpired:
            server.kill()

    atexit.register(stop)
    for _ in range(1200):
        assert server.poll() is None, f"{command[0]} ended:\n{Path(log).read_text()[-3000:]}"
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise TimeoutError(command[0])


def certificates(folder):
    """Make a CA, and its certificate for 127.0.0.1. Gives the CA's, the server's, and its key."""
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for line in (
        f"{new} -subj /CN=test-ca -keyout ca.key -out ca.pem -addext keyUsage=keyCertSign",
        f"{new} -subj /CN=127.0.0.1 -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key "
        "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(line.split(), cwd=folder, check=True, capture_output=True)
    (folder / "key.pem").chmod(0o644)
    return folder / "ca.pem", folder / "cert.pem", folder / "key.pem"


class Nginx:
    """Serves `www` as files and `git` by git's own backend, under /git/, by HTTP and HTTPS."""

    def __init__(self, scratch, certificate, key):
        self.www, self.git, self.log = scratch / "www", scratch / "git", scratch / "access.log"
        self.git.mkdir()
        plain, self.port, cgi = free_port(), free_port(), free_port()
        self.http, self.https = f"http://127.0.0.1:{plain}", f"https://127.0.0.1:{self.port}"
        git = subprocess.check_output(["git", "--exec-path"], text=True).strip()
        kinds = ("client_body", "fastcgi", "proxy", "uwsgi", "scgi")
        config = f"""
            daemon off; master_process off; user root; pid {scratch}/nginx.pid; events {{}}
            http {{
                include /etc/nginx/mime.types; sendfile on; client_max_body_size 0;
                log_format sizes '$status $bytes_sent $uri'; access_log {self.log} sizes;
                {" ".join(f"{kind}_temp_path {scratch}/{kind};" for kind in kinds)}
                server {{
                    listen 127.0.0.1:{plain}; listen 127.0.0.1:{self.port} ssl http2;
                    ssl_certificate {certificate}; ssl_certificate_key {key};
                    ssl_protocols TLSv1.2 TLSv1.3; root {self.www};
                    location ~ ^/git(/.*) {{
                        fastcgi_pass 127.0.0.1:{cgi}; include /etc/nginx/fastcgi_params;
                        fastcgi_param SCRIPT_FILENAME {git}/git-http-backend;
                        fastcgi_param GIT_PROJECT_ROOT {self.git}; fastcgi_param PATH_INFO $1;
                        fastcgi_param GIT_HTTP_EXPORT_ALL 1;
                    }}
                }}
            }}"""
        log = scratch / "nginx.log"
        variables = {"PATH": os.environ["PATH"], "HOME": str(scratch)}
        serve(cgi, "fcgiwrap", "-s", f"tcp:127.0.0.1:{cgi}", log=log, env=variables)
        serve(plain, "nginx", "-e", log, "-c", write(scratch / "nginx.conf", config), log=log)

    def requests(self):
        """Status, bytes sent and path of each request since the last call."""
        lines = [line.split(" ", 2) for line in self.log.read_text().splitlines()]
        self.log.write_text("")
        return [(int(status), int(size), path) for status, size, path in lines]


class Gitea:
    """Gitea over HTTPS, with the user `team`. It will not run as root."""

    def __init__(self, scratch, programs, tls):
        self.ca, certificate, key = tls
        folder, self.port = scratch / "gitea", free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        config = write(
            folder / "app.ini",
            f"WORK_PATH = {folder}\nRUN_USER = nobody\n[database]\nDB_TYPE = sqlite3\n"
            "SQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 20000\n"
            f"[server]\nPROTOCOL = https\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {self.port}\n"
            f"ROOT_URL = {self.url}\nCERT_FILE = {certificate}\nKEY_FILE = {key}\n"
            "DISABLE_SSH = true\nOFFLINE_MODE = true\n"
            "[security]\nINSTALL_LOCK = true\n[cron.update_checker]\nENABLED = false\n",
        )
        for path in (folder, config):
            shutil.chown(path, "nobody")
        variables = {"HOME": str(folder), "USER": "nobody", "PATH": os.environ["PATH"]}
        options = {"user": "nobody", "cwd": folder, "env": variables}
        program = [programs / "gitea", "-c", config]
        for line in (
            "migrate",
            "admin user create --username team --random-password --must-change-password=false"
            " --email team@example.com",
            "admin user generate-access-token --username team --scopes all --raw",
        ):
            printed = subprocess.check_output([*program, *line.split()], text=True, **options)
        self.token = printed.split()[-1]
        serve(self.port, *program, "web", log=scratch / "gitea.log", **options)

    def api(self, path, body=None):
        headers = {"Authorization": f"token {self.token}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{self.url}/api/v1/{path}", data, headers)
        context = ssl.create_default_context(cafile=self.ca)
        with urllib.request.urlopen(request, context=context) as reply:
            return reply.read()

    def push(self, user, folder, name):
        """Make a public repository of a folder, as a user who trusts the certificate."""
        self.api("user/repos", {"name": name, "default_branch": "main"})
        commit(user, folder)
        url = self.url.replace("://", f"://team:{self.token}@")
        user.run("git", "-C", folder, "push", "-q", f"{url}/team/{name}.git", "main")
        # Gitea takes note of a push in the background, and until then serves no archive of it.
        for _ in range(1200):
            if not json.loads(self.api(f"repos/team/{name}"))["empty"]:
                return
            time.sleep(0.1)
        raise AssertionError(f"Gitea still takes {name} for empty")


def ssh_key(path):
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", path], check=True)
    return path


def sshd(scratch, settings=""):
    """Start OpenSSH for the key `client` in `scratch`. Gives its address, and a command for it."""
    Path("/run/sshd").mkdir(exist_ok=True)
    port = free_port()
    host = ssh_key(scratch / f"host-{port}")
    config = write(
        scratch / f"sshd-{port}",
        f"ListenAddress 127.0.0.1:{port}\nHostKey {host}\nPidFile none\nStrictModes no\n"
        f"AuthorizedKeysFile {scratch}/client.pub\nPasswordAuthentication no\nUsePAM yes\n"
        f"SetEnv HOME={scratch}\n{settings}\n",
    )
    serve(port, shutil.which("sshd"), "-De", "-f", config, log=scratch / "sshd.log")
    public = host.with_suffix(".pub").read_text()
    known = write(scratch / f"known-{port}", f"[127.0.0.1]:{port} {public}")
    options = f"-F none -o BatchMode=yes -o IdentitiesOnly=yes -o UserKnownHostsFile={known}"
    return f"ssh://root@127.0.0.1:{port}", f"{shutil.which('ssh')} {options}"


def commit(user, folder):
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for line in ("init -qb main", "add -A", "commit -q --allow-empty -m change"):
        user.run(*git, *line.split())
