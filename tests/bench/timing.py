"""Timing commands beside each other."""

import os
import statistics
import subprocess
import time

from harness import BINARY

BASELINE = os.environ.get("SKILLPKG_BASELINE")


class Case:
    """One tool's way to do one thing: `before` is not timed, and `check` sees the result."""

    def __init__(self, user, *command, before=None, check=None, code=0):
        self.user, self.command, self.before, self.check = user, command, before, check
        self.code = code
        self.times = []

    def start(self, *wrapper):
        if self.before:
            self.before()
        words = list(map(str, (*wrapper, *self.command)))
        with open(self.user.home.parent / "output", "w+") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            start = time.perf_counter()
            done = subprocess.run(words, cwd=self.user.project, env=self.user.variables, **streams)
            elapsed = time.perf_counter() - start
            output.seek(0)
            printed = output.read()
        assert done.returncode == self.code, (words, printed)
        assert not self.check or self.check(printed), (words, printed)
        return elapsed, printed

    def with_baseline(self):
        """The same case, run by the build of skillpkg that this one is compared with."""
        command = [BASELINE if word == BINARY else word for word in self.command]
        return Case(self.user, *command, before=self.before, check=self.check, code=self.code)

    def memory(self):
        """The peak of one more run, in MB."""
        return int(self.start("/usr/bin/time", "-f", "\n%M")[1].split()[-1]) / 1000


def race(title, runs, ours, **others):
    """Run the cases in turn, and print their medians, and each other's ratio to ours."""
    cases = {"skillpkg": ours, **{name: case for name, case in others.items() if case}}
    if BASELINE and BINARY in ours.command:
        cases["baseline"] = ours.with_baseline()
    for run in range(runs + 1):
        for name, case in list(cases.items())[:: 1 if run % 2 else -1]:
            # `skills` takes a second or more, so three runs have to do.
            if name != "skills" or run < 4:
                case.times.append(case.start()[0])
    memory = ours.memory()
    medians = {name: statistics.median(case.times[1:]) * 1000 for name, case in cases.items()}
    base = medians.pop("skillpkg")
    rest = "".join(f"; {name} {ms:.1f} ms ({ms / base:.2f}x)" for name, ms in medians.items())
    spread = f"{min(ours.times[1:]) * 1000:.0f} to {max(ours.times[1:]) * 1000:.0f}"
    print(f"{title}: {base:.1f} ms ({spread}), {memory:.0f} MB{rest}", flush=True)


def empty(*folders):
    """Set folders aside: deleting them now would keep the file system busy during the next run."""
    for folder in folders:
        if folder.exists():
            folder.rename(folder.with_name(f"{folder.name}-{time.time_ns()}"))
        folder.mkdir()
