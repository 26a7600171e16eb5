# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Unpacks packages of any Debian suite, without root or installation."""

import contextlib
import os
import platform
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from .host import CACHE, LabError, call

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"

# Proxies and the like still come from the host's configuration.
APT_CONF = """
Dir::Etc::SourceList "{state}/sources.list";
Dir::Etc::SourceParts "{state}/empty";
Dir::Etc::Preferences "{state}/status";
Dir::Etc::PreferencesParts "{state}/empty";
Dir::State "{state}";
Dir::State::status "{state}/status";
Dir::Cache "{state}";
Dir::Cache::Archives "{state}/debs";
Acquire::Languages "none";
APT::Sandbox::User "root";
#clear APT::Architectures;
#clear APT::Update;
#clear DPkg;
"""


def mirror() -> str:
    if chosen := os.environ.get("ROVE_LAB_MIRROR"):
        return chosen
    release = platform.freedesktop_os_release()
    suites = (release.get("VERSION_CODENAME"), "stable", "testing",
              "unstable", "sid")
    sources = call("apt-get", "indextargets", "--no-release-info", "--format",
                   "$(RELEASE) $(COMPONENT) $(REPO_URI)")
    for line in sources.splitlines():
        suite, component, uri = line.split(" ", 2)
        if (release["ID"] == "debian" and suite in suites
                and component == "main" and "debian" in uri
                and not uri.startswith("cdrom:")):
            return uri
    raise LabError("apt names no Debian mirror; set ROVE_LAB_MIRROR to one")


class Archive:
    """An apt that knows one suite and believes that nothing is installed."""

    def __init__(self, suite: str, state: Path) -> None:
        self.conf = state / "apt.conf"
        self.debs = state / "debs"
        for folder in ("empty", "lists/partial", "debs/partial"):
            (state / folder).mkdir(parents=True)
        (state / "status").touch()
        (state / "sources.list").write_text(
            f"deb [signed-by={KEYRING}] {mirror()} {suite} main\n")
        self.conf.write_text(APT_CONF.format(state=state))
        self._apt_get("update", "--error-on=any")

    def _apt_get(self, *args: str) -> None:
        call("apt-get", "-c", self.conf, *args, cwd=self.debs, show=True)

    def dependencies(self, package: str) -> list[str]:
        lines = call("env", "LC_ALL=C", "apt-cache", "-c", self.conf,
                     "depends", package).splitlines()
        return [line.split()[1] for line in lines if " Depends:" in line]

    def download(self, packages: Sequence[str]) -> None:
        self._apt_get("download", *packages)

    def download_with_dependencies(self, packages: Sequence[str]) -> None:
        self._apt_get("install", "--download-only", "--yes",
                      "--no-install-recommends", *packages)

    def unpack(self, root: Path, exclude: Sequence[str] = ()) -> None:
        """Unpacks the downloads into a root with a merged /usr."""
        for name in ("bin", "lib", "lib64", "sbin"):
            (root / "usr" / name).mkdir(parents=True)
            (root / name).symlink_to(f"usr/{name}")
        for deb in sorted(self.debs.glob("*.deb")):
            call("bash", "-o", "pipefail", "-c",
                 'dpkg-deb --fsys-tarfile "$0" | tar -x "$@"', deb,
                 "--keep-directory-symlink", "--no-same-owner",
                 "--no-same-permissions",
                 *(f"--exclude={pattern}" for pattern in exclude), cwd=root)


@contextlib.contextmanager
def open_archive(suite: str) -> Iterator[Archive]:
    with tempfile.TemporaryDirectory(dir=CACHE, prefix="apt.") as state:
        yield Archive(suite, Path(state))
