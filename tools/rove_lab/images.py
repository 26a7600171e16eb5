# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The kernels, userlands and emulator that a guest is made of."""

import lzma
import shutil
import zlib
from pathlib import Path

from .archive import open_archive
from .host import cached, call

KERNELS = {
    "5.10": "bullseye",
    "6.1": "bookworm",
    "6.12": "trixie",
    "newest": "trixie-backports",
}
USERLANDS = ("host", "bullseye", "bookworm", "trixie", "sid")

BOOT_MODULES = ("virtio_pci", "virtio_console", "9pnet_virtio", "9p",
                "overlay")
UNUSED_MODULES = ("sound", "drivers/gpu", "drivers/media", "drivers/iio",
                  "drivers/net/ethernet", "drivers/net/wireless",
                  "drivers/staging", "drivers/usb")
TOOL_PACKAGES = ("qemu-system-x86", "busybox-static")
USERLAND_PACKAGES = ("?essential", "mawk", "mount", "kmod", "iproute2",
                     "procps", "ibverbs-utils", "ibverbs-providers",
                     "rdmacm-utils", "perftest", "python3-pyverbs")


def _entry(name: str, recipe: object) -> str:
    """Names a cache entry so that a changed recipe builds a new one."""
    return f"{name}-{zlib.crc32(repr(recipe).encode()):08x}"


def kernel(name: str) -> Path:
    """Returns a folder with vmlinuz, lib/modules and boot-modules."""
    def fill(root: Path) -> None:
        with open_archive(KERNELS[name]) as archive:
            image = next(package for package
                         in archive.dependencies("linux-image-amd64")
                         if package.startswith("linux-image-"))
            release = image.removeprefix("linux-image-")
            parts = [package for package in archive.dependencies(image)
                     if package.endswith(release)]
            archive.download([image, *parts])
            archive.unpack(root, [f"kernel/{path}" for path in UNUSED_MODULES])
        next(path for path in root.rglob("vmlinuz*")
             if not path.is_symlink()).rename(root / "vmlinuz")
        call("/sbin/depmod", "-b", root, release)
        _gather_boot_modules(root, release)

    recipe = (KERNELS[name], BOOT_MODULES, UNUSED_MODULES)
    return cached(_entry(f"kernel-{name}", recipe), fill)


def _gather_boot_modules(root: Path, release: str) -> None:
    """Numbers the modules in load order, for an insmod that knows no more."""
    steps = call("/sbin/modprobe", "-C", "/dev/null", "-d", root, "-S",
                 release, "--show-depends", "-a", *BOOT_MODULES).splitlines()
    modules = dict.fromkeys(Path(step.removeprefix("insmod ").strip())
                            for step in steps if step.startswith("insmod "))
    (root / "boot-modules").mkdir()
    for number, module in enumerate(modules):
        code = module.read_bytes()
        if module.suffix == ".xz":
            code = lzma.decompress(code)
        (root / "boot-modules" / f"{number:02}.ko").write_bytes(code)


def userland(name: str) -> Path:
    """Returns the folder that the guest sees as its root."""
    def fill(root: Path) -> None:
        with open_archive(name) as archive:
            archive.download_with_dependencies(USERLAND_PACKAGES)
            archive.unpack(root)
        _configure(root)

    if name == "host":
        return Path("/")
    return cached(_entry(f"userland-{name}", USERLAND_PACKAGES), fill)


def _configure(root: Path) -> None:
    """Does the little that a guest needs of the packages' own scripts."""
    for table in ("passwd", "group"):
        shutil.copy(root / f"usr/share/base-passwd/{table}.master",
                    root / "etc" / table)
    (root / "usr/bin/awk").symlink_to("mawk")
    # Otherwise every guest would compile the standard library, emulated.
    call("env", "-i", f"PYTHONHOME={root}/usr", *program(root, "python3"),
         "-m", "compileall", "-q", *root.glob("usr/lib/python3*"))


def program(root: Path, name: str) -> list[str]:
    """The command that runs an unpacked program with its own libraries."""
    libraries = f"{root}/usr/lib/x86_64-linux-gnu"
    return [f"{libraries}/ld-linux-x86-64.so.2", "--library-path", libraries,
            f"{root}/usr/bin/{name}"]


def tools() -> Path:
    """Returns a root with QEMU and a static BusyBox.

    Debian 12's own QEMU will not do. With two emulated CPUs it can keep a
    stale translation of code that the kernel patches, and the guest hangs.
    """
    def fill(root: Path) -> None:
        with open_archive("trixie") as archive:
            archive.download_with_dependencies(TOOL_PACKAGES)
            archive.unpack(root)

    return cached(_entry("tools", TOOL_PACKAGES), fill)
