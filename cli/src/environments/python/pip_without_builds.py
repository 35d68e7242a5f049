"""Runs pip, and exits with the first argument if it starts a build.

`--only-binary` does not stop pip from building what a wheel names by URL. Every build starts a
second interpreter, so that is what is refused.
"""

from __future__ import annotations

import runpy
import subprocess
import sys
from typing import Any

REFUSAL = sys.argv.pop(1)
PYTHON = subprocess.list2cmdline([sys.executable]) + " "
# This is how pip asks for the version of macOS. No build can run without `site`.
QUESTION = PYTHON + "-sS -c "


def refuse_builds(event: str, details: tuple[Any, ...]) -> None:
    if event != "subprocess.Popen":
        return
    # The command is one string on Windows, and a list of words elsewhere.
    command = details[1]
    line = command if isinstance(command, str) else subprocess.list2cmdline(command)
    if line.startswith(PYTHON) and not line.startswith(QUESTION):
        sys.exit(REFUSAL)


sys.addaudithook(refuse_builds)
runpy.run_module("pip", run_name="__main__", alter_sys=True)
