"""Tries each import that one JSON file lists, and writes their errors to another."""

from __future__ import annotations

import json
import os
import sys


def error_of(module: str, names: list[str]) -> str | None:
    statement = f"import {module}"
    if names:
        statement = f"from {module} import {', '.join(names)}"
    try:
        exec(statement, {})
    except (Exception, SystemExit) as error:
        return f"{type(error).__name__}: {error}"
    return None


def main() -> None:
    source, target = sys.argv[1:]
    with open(source, encoding="utf-8") as file:
        attempts = json.load(file)
    errors = []
    for attempt in attempts:
        error = error_of(attempt["module"], attempt["names"])
        if error and any(not error_of(other, []) for other in attempt["fallbacks"]):
            error = None
        errors.append(error)
    with open(target, "w", encoding="utf-8") as file:
        json.dump(errors, file)
    # A package may have started threads that would keep the process alive.
    os._exit(0)


main()
