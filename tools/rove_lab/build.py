# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Builds the checkout, in the cache."""

import zlib
from collections.abc import Sequence
from pathlib import Path

from .host import CHECKOUT, call, locked, say


def _cmake(*args: str | Path, settings: Sequence[str] = ()) -> None:
    # CMake would keep the caller's CC and CFLAGS for every later run.
    call("env", "-i", "PATH=/usr/bin:/bin", *settings, "cmake", *args)


def build(*targets: str, install_to: Path | None = None) -> Path:
    """Builds the provider and `targets`, and returns the build folder."""
    with locked(f"build-{zlib.crc32(bytes(CHECKOUT)):08x}") as folder:
        if not (folder / "Makefile").exists():
            say(f"building in {folder}")
        _cmake("-S", CHECKOUT, "-B", folder, "-DROVE_TESTS=ON")
        _cmake("--build", folder, "--parallel", "4", "--target", "rove",
               *targets)
        if install_to:
            _cmake("--install", folder, settings=[f"DESTDIR={install_to}"])
        return folder
