# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""`rove-lab lint`: linters on all code, and type checkers on the product."""

import concurrent.futures
import os
import subprocess
from pathlib import Path

from rove_lab.build import build
from rove_lab.host import call

SPARSE = ["sparse", "-Wsparse-error", "-I.", "-D_GNU_SOURCE",
          "-DGLUE_PRIVATE_ABIS=0"]
PYTHON = ["/usr/bin/python3", "-m"]


def commands():
    listed = call("git", "ls-files", "-z", "--cached", "--others",
                  "--exclude-standard").split("\0")
    files = [name for name in listed if Path(name).is_file()]

    def named(*endings):
        return [name for name in files if name.endswith(endings)]

    scripts = [name for name in files if name not in named(".py")
               and Path(name).read_bytes().startswith(b"#!")]
    folder = build()
    yield ["clang-format", "--dry-run", "--Werror", *named(".c", ".h")]
    yield ["shellcheck", *scripts]
    yield [*PYTHON, "flake8", *named(".py")]
    yield [*PYTHON, "mypy", "--strict", f"--cache-dir={folder}/mypy",
           "tools/rove_lab"]
    for name in named(".c"):
        yield ["clang-tidy", "--quiet", "-p", str(folder), name]
        if not name.startswith("tests/"):
            yield [*SPARSE, name]


def passes(command):
    result = subprocess.run(command, text=True, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT)
    if result.returncode:
        print(f"$ {' '.join(command)}\n{result.stdout}", flush=True)
    return not result.returncode


def main():
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(passes, commands()))
    print(f"{results.count(True)} of {len(results)} checks are clean")
    return 0 if all(results) else 1
