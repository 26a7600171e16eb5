# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The build and installation that the README gives."""

import re
import subprocess
import tempfile
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]


def output_of(*argv):
    return subprocess.check_output(argv, text=True)


class Install(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.work = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.build = cls.work / "build"
        output_of("cmake", "-S", CHECKOUT, "-B", cls.build)
        output_of("cmake", "--build", cls.build)
        cls.provider = cls.build / "libibverbs/librove.so"

    def install(self, name, *options):
        root = self.work / name
        output_of("env", f"DESTDIR={root}", "cmake", "--install", self.build,
                  *options)
        return root

    def test_goes_where_libibverbs_looks(self):
        root = self.install("default")
        self.assertEqual((root / "etc/libibverbs.d/rove.driver").read_text(),
                         "driver rove\n")
        folder = root / "usr/lib/x86_64-linux-gnu/libibverbs"
        for abi in (33, 34, 57, 59, 64, 65):
            self.assertEqual((folder / f"librove-rdmav{abi}.so").resolve(True),
                             folder / "librove.so")

    def test_stays_under_another_prefix(self):
        root = self.install("prefixed", "--prefix", "/home/me")
        self.assertEqual([path.name for path in root.iterdir()], ["home"])
        self.assertTrue(
            (root / "home/me/etc/libibverbs.d/rove.driver").exists())

    def test_exports_nothing(self):
        self.assertEqual(output_of("nm", "-D", "--defined-only",
                                   self.provider), "")

    def test_needs_no_more_than_debian_11_has(self):
        needs = output_of("nm", "-D", "--undefined-only", self.provider)
        self.assertNotIn("IBVERBS_PRIVATE", needs)
        minors = [int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", needs)]
        self.assertLessEqual(max(minors), 31)
