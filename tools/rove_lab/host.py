# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The lab's footing on the host: messages, programs and the cache."""

import contextlib
import fcntl
import os
import shutil
import subprocess
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

# A checkout, or the part of one that was installed with the lab.
TREE = Path(__file__).resolve().parents[2]
IS_CHECKOUT = (TREE / "CMakeLists.txt").exists()
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache",
             "rove-lab").resolve()


class LabError(Exception):
    """The lab or its guest failed, as opposed to the user's command."""


def say(message: str) -> None:
    print(f"rove-lab: {message}", file=sys.stderr, flush=True)


def call(*argv: str | Path, cwd: Path | None = None,
         show: bool = False) -> str:
    """Returns a program's output, or with `show` streams it to stderr."""
    result = subprocess.run(
        argv, cwd=cwd, text=True, stdin=subprocess.DEVNULL,
        stdout=sys.stderr if show else subprocess.PIPE,
        stderr=None if show else subprocess.PIPE)
    if result.returncode:
        raise LabError(f"this failed: {' '.join(map(str, argv))}\n"
                       f"{result.stdout or ''}{result.stderr or ''}".rstrip())
    return result.stdout or ""


def call_bare(*argv: str | Path, cwd: Path | None = None) -> str:
    """Keeps the caller's CC, CFLAGS and the like out of a cached build."""
    return call("env", "-i", "PATH=/usr/bin:/bin", *argv, cwd=cwd)


@contextlib.contextmanager
def locked(name: str) -> Iterator[Path]:
    """Gives a cache entry to one lab at a time."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield CACHE / name


def entry_name(name: str, recipe: object) -> str:
    """Names a cache entry so that a changed recipe builds a new one."""
    return f"{name}-{zlib.crc32(repr(recipe).encode()):08x}"


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """Returns a cache entry, which is either complete or absent."""
    with locked(name) as entry:
        if not entry.exists():
            say(f"preparing {entry}")
            partial = CACHE / f"{name}.partial"
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            fill(partial)
            partial.rename(entry)
        return entry
