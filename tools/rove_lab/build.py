# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Builds rove's sources, in the cache."""

import contextlib
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from . import images, toolchain
from .host import IS_CHECKOUT, TREE, call_bare, entry_name, locked, say


@contextlib.contextmanager
def _built(*targets: str) -> Iterator[Path]:
    with locked(entry_name("build", str(TREE))) as folder:
        if not (folder / "Makefile").exists():
            say(f"building in {folder}")
        call_bare("cmake", "-S", TREE, "-B", folder, "-DROVE_TESTS=ON")
        call_bare("cmake", "--build", folder, "--parallel", "4", "--target",
                  "rove", "rovectl", "tsc", *targets)
        yield folder


def build(*targets: str) -> Path:
    """Builds the product and `targets`, and returns the build folder."""
    with _built(*targets) as folder:
        return folder


def programs() -> contextlib.AbstractContextManager[Path]:
    """A folder with rovectl, tsc and libibverbs/librove*, safe to copy."""
    return _built() if IS_CHECKOUT else contextlib.nullcontext(TREE / "built")


def build_transport_tests(*, only_configure: bool = False) -> Path:
    """Builds the simulator and the fuzzers, and returns their folder."""
    with locked(entry_name("transport", str(TREE))) as folder:
        call_bare("cmake", "-S", TREE / "tests/transport", "-B", folder)
        if not only_configure:
            call_bare("cmake", "--build", folder, "--parallel", "4")
        return folder


def _mirror(sources: Iterable[Path], folder: Path) -> bool:
    """Copies what has changed, and returns whether anything has."""
    changed = False
    for source in sources:
        copy = folder / source.relative_to(TREE)
        if not copy.exists() or copy.read_bytes() != source.read_bytes():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
            changed = True
    return changed


def _sources(module: Path) -> list[Path]:
    """Without the files that a build inside the checkout leaves."""
    found = [*module.parent.rglob("*.[ch]"), module.with_name("Kbuild"),
             *TREE.glob("kernel-abi/*.h")]
    return [path for path in found
            if not path.name.endswith((".mod.c", "probed.h"))]


def build_module(kernel: str, module: str = "driver/rdma_rove.ko",
                 copy_to: Path | None = None) -> Path:
    """Builds a module for a kernel, and returns it."""
    headers = images.kernel(kernel) / "headers"
    # The debug kernel is the work of the host's compiler.
    settings = ([] if kernel == "debug"
                else toolchain.environment(images.KERNELS[kernel]))
    recipe = (str(TREE), module, str(headers))
    with locked(entry_name(f"module-{kernel}", recipe)) as folder:
        built, done = folder / module, folder / "done"
        if _mirror(_sources(TREE / module), folder) or not done.exists():
            done.unlink(missing_ok=True)
            if not built.exists():
                say(f"building {built}")
            call_bare(*settings, "make", "-C", headers, f"M={built.parent}",
                      f"-j{os.cpu_count()}", "KCFLAGS=-Werror", "modules")
            done.touch()
        if copy_to:
            shutil.copy(built, copy_to)
        return built
