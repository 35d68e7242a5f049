#!/usr/bin/env python3
"""Greet someone."""

import argparse


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("who", nargs="?", default="world")
    print(f"Hello, {parser.parse_args().who}!")


if __name__ == "__main__":
    main()
