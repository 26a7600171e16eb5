# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""For tests that change the guest with shell commands."""

import subprocess
import time
import unittest
from pathlib import Path

from .programs import PATIENCE

DEVICES = Path("/sys/class/infiniband")


def run(script, **options):
    return subprocess.run(["sh", "-ec", script], text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT,
                          **{"timeout": PATIENCE, **options})


def devices():
    return sorted(path.name for path in DEVICES.glob("*"))


class ShellTest(unittest.TestCase):
    def sh(self, script, status=0, **options):
        result = run(script, **options)
        self.assertEqual(result.returncode, status, result.stdout)
        return result.stdout

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)

    def assert_pasted_line_works(self, advice, shell):
        """Its one second is too short for a server under emulation."""
        line, = (line for line in advice.splitlines() if "ibv_rc_" in line)
        output = shell("sleep() { until grep -q ':4853 .* 0A ' /proc/net/tcp*;"
                       f" do command sleep 0.1; done; }}\n{line}\nwait $!")
        self.assertEqual(output.count("1000 iters in"), 2, output)
        self.assertNotIn("invalid data", output)
