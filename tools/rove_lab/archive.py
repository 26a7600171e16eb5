# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Unpacks packages of any Debian suite, without root or installation."""

import contextlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from .host import CACHE, LabError, call

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"

# Proxies and the like still come from the host's configuration.
PRIVATE_STATE = """
Dir::State "{state}";
Dir::Cache "{state}";
Acquire::Languages "none";
APT::Sandbox::User "root";
#clear APT::Update;
#clear DPkg;
"""
ONE_SUITE = """
Dir::Etc::SourceList "{state}/sources.list";
Dir::Etc::SourceParts "{state}/empty";
Dir::Etc::Preferences "{state}/status";
Dir::Etc::PreferencesParts "{state}/empty";
Dir::State::status "{state}/status";
Dir::Cache::Archives "{state}/debs";
APT::Default-Release "";
APT::Architecture "amd64";
#clear APT::Architectures;
"""


def mirror(scratch: Path) -> str:
    """The host's source for Debian itself, as its release files tell."""
    def sources(*options: str) -> list[str]:
        return call("apt-get", *options, "indextargets", "--format",
                    "$(REPO_URI)", "Origin: Debian", "Label: Debian").split()

    if chosen := os.environ.get("ROVE_LAB_MIRROR"):
        return chosen
    if not (found := sources()):
        # Container images come without those files, and only root may update.
        (scratch / "host/lists/partial").mkdir(parents=True)
        conf = scratch / "host/apt.conf"
        conf.write_text(PRIVATE_STATE.format(state=conf.parent))
        call("apt-get", "-c", conf, "update", show=True)
        found = sources("-c", str(conf))
    if not found:
        raise LabError("apt names no Debian mirror; set ROVE_LAB_MIRROR")
    return found[0]


class Archive:
    """An apt that knows one suite and believes that nothing is installed."""

    def __init__(self, suite: str, state: Path) -> None:
        self.conf = state / "apt.conf"
        self.debs = state / "debs"
        for folder in ("empty", "lists/partial", "debs/partial"):
            (state / folder).mkdir(parents=True)
        (state / "status").touch()
        (state / "sources.list").write_text(
            f"deb [signed-by={KEYRING}] {mirror(state)} {suite} main\n")
        self.conf.write_text((PRIVATE_STATE + ONE_SUITE).format(state=state))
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
