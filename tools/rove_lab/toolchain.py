# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Lets a suite's compiler and kernel headers work where they are unpacked."""

import os
import shutil
from pathlib import Path

from .archive import open_archive
from .host import cached, entry_name

# The kernel's build tools link to libelf.
PACKAGES = ("gcc", "libelf-dev")

# They may need a newer C library than the host's. GCC finds its parts by $0.
LAUNCHER = """#!/bin/sh
libraries=$ROVE_LAB_TOOLCHAIN/usr/lib/x86_64-linux-gnu
exec "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" \\
\t--argv0 "$0" "$(readlink -f "$0").elf" "$@"
"""


def _wrap_programs(*folders: Path) -> None:
    for path in [path for folder in folders for path in folder.rglob("*")]:
        if (path.is_symlink() or not path.is_file() or ".so" in path.name
                or not os.access(path, os.X_OK)):
            continue
        with open(path, "rb") as program:
            if program.read(4) != b"\x7fELF":
                continue
        path.rename(f"{path}.elf")
        path.write_text(LAUNCHER)
        path.chmod(0o755)


def environment(suite: str) -> list[str]:
    """The settings under which make uses that suite's compiler."""
    def fill(root: Path) -> None:
        with open_archive(suite) as archive:
            archive.download_with_dependencies(PACKAGES)
            archive.unpack(root)
        _wrap_programs(root / "usr/bin", root / "usr/lib/gcc",
                       root / "usr/libexec/gcc")

    suite = suite.removesuffix("-backports")
    root = cached(entry_name(f"gcc-{suite}", (PACKAGES, LAUNCHER)), fill)
    return [f"ROVE_LAB_TOOLCHAIN={root}", f"PATH={root}/usr/bin:/usr/bin:/bin"]


def join_headers(root: Path, release: str) -> None:
    """Makes root/headers one tree, of three packages that link to /usr."""
    headers = root / "headers"
    common, = root.glob("usr/src/linux-headers-*-common")
    kbuild, = root.glob("usr/lib/linux-kbuild-*")
    specific = root / f"usr/src/linux-headers-{release}"
    # Without vmlinux, the build makes no BTF and so needs no pahole.
    for name in ("Makefile", "vmlinux"):
        (specific / name).unlink(missing_ok=True)
    for part in (common, specific):
        for link in ("scripts", "tools"):
            (part / link).unlink(missing_ok=True)
    for part in (common, specific, kbuild):
        shutil.copytree(part, headers, dirs_exist_ok=True,
                        ignore_dangling_symlinks=True)
    for part in (common, specific, kbuild):
        shutil.rmtree(part)
    _wrap_programs(headers / "scripts", headers / "tools")
