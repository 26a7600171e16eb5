# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Builds the checkout, in the cache."""

import zlib
from pathlib import Path

from .host import CHECKOUT, call, locked, say


def build(*targets: str) -> Path:
    """Returns the build folder, with the provider installed under `stage`."""
    with locked(f"build-{zlib.crc32(bytes(CHECKOUT)):08x}") as folder:
        if not (folder / "Makefile").exists():
            say(f"building in {folder}")
            call("cmake", "-S", CHECKOUT, "-B", folder, "-G", "Unix Makefiles",
                 "-DROVE_TESTS=ON")
        call("cmake", "--build", folder, "--parallel", "4", "--target", "rove",
             *targets)
        call("env", f"DESTDIR={folder}/stage", "cmake", "--install", folder)
        return folder
