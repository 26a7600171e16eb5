# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Builds the checkout, in the cache."""

import os
import shutil
from pathlib import Path

from . import images, toolchain
from .host import CHECKOUT, call_bare, entry_name, locked, say

MODULE_SOURCES = ("driver/**/*.[ch]", "driver/Kbuild", "kernel-abi/*.h")


def build(*targets: str, install_to: Path | None = None) -> Path:
    """Builds the provider and `targets`, and returns the build folder."""
    with locked(entry_name("build", str(CHECKOUT))) as folder:
        if not (folder / "Makefile").exists():
            say(f"building in {folder}")
        call_bare("cmake", "-S", CHECKOUT, "-B", folder, "-DROVE_TESTS=ON")
        call_bare("cmake", "--build", folder, "--parallel", "4", "--target",
                  "rove", *targets)
        if install_to:
            call_bare(f"DESTDIR={install_to}", "cmake", "--install", folder)
        return folder


def build_transport_tests(*, only_configure: bool = False) -> Path:
    """Builds the simulator and the fuzzers, and returns their folder."""
    with locked(entry_name("transport", str(CHECKOUT))) as folder:
        call_bare("cmake", "-S", CHECKOUT / "tests/transport", "-B", folder)
        if not only_configure:
            call_bare("cmake", "--build", folder, "--parallel", "4")
        return folder


def _mirror_sources(folder: Path) -> bool:
    """Copies what has changed, and returns whether anything has."""
    changed = False
    for pattern in MODULE_SOURCES:
        for source in CHECKOUT.glob(pattern):
            copy = folder / source.relative_to(CHECKOUT)
            # The last two are left by a build inside the checkout.
            if (copy.exists() and copy.read_bytes() == source.read_bytes()
                    or source.name in ("probed.h", "rdma_rove.mod.c")):
                continue
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
            changed = True
    return changed


def build_module(kernel: str, *options: str,
                 copy_to: Path | None = None) -> Path:
    """Builds rdma_rove.ko for a kernel, and returns the build folder."""
    headers = images.kernel(kernel) / "headers"
    # The debug kernel is the work of the host's compiler.
    settings = ([] if kernel == "debug"
                else toolchain.environment(images.KERNELS[kernel]))
    name = entry_name(f"module-{kernel}", (str(CHECKOUT), str(headers)))
    with locked(name) as folder:
        module, done = folder / "driver/rdma_rove.ko", folder / "done"
        if _mirror_sources(folder) or options or not done.exists():
            done.unlink(missing_ok=True)
            if not module.exists():
                say(f"building the driver in {folder}")
            call_bare(*settings, "make", "-C", headers, f"M={module.parent}",
                      f"-j{os.cpu_count()}", "KCFLAGS=-Werror", *options,
                      "modules")
            done.touch()
        if copy_to:
            shutil.copy(module, copy_to)
        return module.parent
