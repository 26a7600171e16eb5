# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The kernels, userlands and emulator that a guest is made of."""

import lzma
import shutil
from collections.abc import Sequence
from pathlib import Path

from . import debug_kernel, toolchain
from .archive import Archive, open_archive
from .host import cached, call, entry_name

KERNELS = {
    "5.10": "bullseye",
    "6.1": "bookworm",
    "6.12": "trixie",
    "newest": "trixie-backports",
    "debug": debug_kernel.SUITE,
}
# Too old for rdma_rove.
WITHOUT_DRIVER = ("5.10",)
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


def _packages(archive: Archive, kind: str) -> list[str]:
    """What a meta-package stands for: the main package, and its parts."""
    main = next(package for package
                in archive.dependencies(f"linux-{kind}-amd64")
                if package.startswith(f"linux-{kind}-"))
    version = main.removeprefix(f"linux-{kind}-").partition("-")[0]
    # Only the numbers are the same in the name of every part.
    series = ".".join(version.split(".")[:2])
    return [main, *(package for package in archive.dependencies(main)
                    if package.startswith("linux-") and series in package
                    and not package.endswith("-unsigned"))]


def _unpack_kernel(name: str, root: Path) -> str:
    with open_archive(KERNELS[name]) as archive:
        packages = _packages(archive, "image")
        if name not in WITHOUT_DRIVER:
            packages += _packages(archive, "headers")
        archive.download(packages)
        archive.unpack(root, [f"kernel/{path}" for path in UNUSED_MODULES])
    release = packages[0].removeprefix("linux-image-")
    next(path for path in root.rglob("vmlinuz*")
         if not path.is_symlink()).rename(root / "vmlinuz")
    if name not in WITHOUT_DRIVER:
        toolchain.join_headers(root, release)
    return release


def kernel(name: str) -> Path:
    """Returns a folder with vmlinuz, lib/modules, boot-modules and headers."""
    def fill(root: Path) -> None:
        release = (debug_kernel.build(root) if name == "debug"
                   else _unpack_kernel(name, root))
        call("/sbin/depmod", "-b", root, release)
        _gather_boot_modules(root, release)

    recipe = (debug_kernel.CONFIG.read_text() if name == "debug" else
              (KERNELS[name], BOOT_MODULES, UNUSED_MODULES,
               toolchain.LAUNCHER))
    return cached(entry_name(f"kernel-{name}", recipe), fill)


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


def userland(name: str, more_packages: Sequence[str] = ()) -> Path:
    """Returns the folder that the guest sees as its root."""
    packages = (*USERLAND_PACKAGES, *more_packages)

    def fill(root: Path) -> None:
        with open_archive(name) as archive:
            archive.download_with_dependencies(packages)
            archive.unpack(root)
        _configure(root)

    if name == "host":
        return Path("/")
    return cached(entry_name(f"userland-{name}", packages), fill)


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

    return cached(entry_name("tools", TOOL_PACKAGES), fill)
