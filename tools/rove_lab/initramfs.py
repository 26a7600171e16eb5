# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Packs the guest's scripts, rove itself and the job to run."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import images
from .build import build_module, programs
from .host import TREE, call

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
SYSTEM_FOLDERS = re.compile(
    r"bin|boot|dev|etc|lib.*|lost\+found|proc|run|sbin|sys|usr|var")


def user_folders() -> list[Path]:
    """What another userland borrows from the host: all but the system."""
    folders = [path for path in sorted(Path("/").iterdir())
               if os.access(path, os.R_OK | os.X_OK) and path.is_dir()
               and not path.is_symlink()
               and not SYSTEM_FOLDERS.fullmatch(path.name)]
    here = Path.cwd()
    if len(here.parts) > 2 and SYSTEM_FOLDERS.fullmatch(here.parts[1]):
        folders.append(here)
    return folders


def command_script(command: Sequence[str], userland: str) -> str:
    environment = {"RDMAV_DRIVERS": "rove", **os.environ}
    if userland == "host":
        environment["PATH"] = ":".join([*os.get_exec_path(), SYSTEM_PATH])
    else:
        environment["PATH"] = SYSTEM_PATH
        environment["LC_ALL"] = "C.UTF-8"
    settings = [f"{name}={value}" for name, value in environment.items()]
    # The inner shell keeps env from taking a command with "=" for a setting.
    return shlex.join(["exec", "env", "-i", *settings, "/bin/sh", "-c",
                       'exec "$@"', "rove-lab", *command]) + "\n"


def pack(work: Path, kernel: str, job: Mapping[str, object],
         script: str) -> Path:
    """`job` becomes shell variables; `script` runs in the ready guest."""
    tree = work / "initramfs"
    shutil.copytree(Path(__file__).with_name("guest"), tree / "lab")
    shutil.copytree(images.kernel(kernel) / "boot-modules", tree / "modules")
    shutil.copy(images.tools() / "bin/busybox", tree / "lab/busybox")
    shutil.copy(TREE / "providers/rove/rove.driver", tree)
    with programs() as built:
        shutil.copy(built / "rovectl", tree)
        for path in built.glob("libibverbs/librove*"):
            shutil.copy(path, tree, follow_symlinks=False)
    if job["driver"] == "rove":
        build_module(kernel, copy_to=tree / "lab")
    (tree / "init").symlink_to("lab/init")
    (tree / "lab/command").write_bytes(os.fsencode(script))
    (tree / "lab/job").write_bytes(os.fsencode("".join(
        f"{name}={shlex.quote(str(value))}\n" for name, value in job.items())))
    call("sh", "-c", "find . | lab/busybox cpio -o -H newc -R 0:0 >../initrd",
         cwd=tree)
    return work / "initrd"
