# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The distribution's own programs, with our provider at one end or both."""

import os
import re
import subprocess
import time
import unittest
from pathlib import Path

PROVIDERS = Path("/usr/lib/x86_64-linux-gnu/libibverbs")
PATIENCE = 120


def start(provider, argv):
    environment = {**os.environ, "RDMAV_DRIVERS": provider}
    if not provider:
        del environment["RDMAV_DRIVERS"]
    return subprocess.Popen(argv.split(), env=environment, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def listens_on_tcp():
    return any(re.search(r":4853 \S+ 0A ", Path(table).read_text())
               for table in ("/proc/net/tcp", "/proc/net/tcp6"))


def listens_on_rdma_cm():
    return b"LISTEN" in subprocess.check_output(["rdma", "res", "show",
                                                 "cm_id"])


class Programs:
    def converse(self, server, client, listens=listens_on_tcp):
        """Runs both ends, which must succeed, and returns their output."""
        ends = [start(self.server_provider, server)]
        self.addCleanup(lambda: [end.kill() for end in ends])
        deadline = time.monotonic() + PATIENCE
        while not listens():
            if ends[0].poll() is not None or time.monotonic() > deadline:
                ends[0].kill()
                self.fail(f"no server: {ends[0].communicate()[0]}")
            time.sleep(0.05)
        self.assertIn(f"/lib{self.server_provider}",
                      Path(f"/proc/{ends[0].pid}/maps").read_text())

        ends.insert(0, start(self.client_provider, client))
        output = ""
        for end in ends:
            output += end.communicate(timeout=PATIENCE)[0]
            self.assertEqual(end.returncode, 0, output)
        return output

    def pingpong(self, kind, options=""):
        command = f"ibv_{kind}_pingpong -d rove0 -g 1 -n 20 -c {options}"
        output = self.converse(command, f"{command} localhost")
        self.assertEqual(output.count("20 iters in"), 2, output)
        self.assertNotIn("invalid data", output)

    def perftest(self, name, options="", listens=listens_on_tcp):
        size = 8 if "atomic" in name else 2048
        command = f"ib_{name} -d rove0 -x 1 -F -n 20 {options}"
        if "atomic" not in name:
            command += f" -s {size}"
        output = self.converse(command, f"{command} 192.0.2.1", listens)
        self.assertRegex(output, rf"(?m)^ *{size} +20 ")

    def test_rc_pingpong(self):
        self.pingpong("rc", "-s 16384")

    def test_rc_pingpong_with_events(self):
        self.pingpong("rc", "-e")

    def test_uc_pingpong(self):
        self.pingpong("uc")

    def test_ud_pingpong(self):
        self.pingpong("ud")

    def test_srq_pingpong(self):
        self.pingpong("srq", "-q 4")

    def test_rping(self):
        command = "rping -a 192.0.2.1 -C 5 -S 2000 -V -v"
        output = self.converse(f"{command} -s", f"{command} -c",
                               listens_on_rdma_cm)
        self.assertIn("\nping data: rdma-ping-4: ", output)

    def test_perftest_send(self):
        self.perftest("send_bw")

    def test_perftest_write(self):
        self.perftest("write_bw")

    def test_perftest_read(self):
        self.perftest("read_bw")

    def test_perftest_atomic(self):
        self.perftest("atomic_bw")


class StockAbsent(Programs, unittest.TestCase):
    server_provider = client_provider = "rove"

    @classmethod
    def setUpClass(cls):
        stock, = PROVIDERS.glob("librxe-rdmav*.so")
        hidden = stock.rename(stock.with_name("hidden"))
        cls.addClassCleanup(hidden.rename, stock)

    def test_rc_pingpong_with_builders(self):
        self.pingpong("rc", "-N")

    def test_perftest_latency(self):
        self.perftest("write_lat")

    def test_perftest_datagrams(self):
        self.perftest("send_lat", "-c UD")

    def test_perftest_over_rdma_cm(self):
        self.perftest("write_bw", "-R", listens_on_rdma_cm)


class StockServer(Programs, unittest.TestCase):
    server_provider, client_provider = "rxe", "rove"


class StockClient(Programs, unittest.TestCase):
    server_provider, client_provider = "rove", "rxe"


class Choice(unittest.TestCase):
    """Only our provider leaves path migration out of the capabilities."""

    def provider_under(self, setting):
        output = start(setting, "ibv_devinfo -v").communicate()[0]
        if "rove0" not in output:
            return None
        return "stock" if "AUTO_PATH_MIG" in output else "ours"

    def test_ours_only_on_request(self):
        self.assertIsNone(self.provider_under(None))

        listing = Path("/etc/libibverbs.d/rxe.driver")
        listing.write_text("driver rxe\n")
        self.addCleanup(listing.unlink)
        self.assertEqual(self.provider_under(None), "stock")
        self.assertEqual(self.provider_under("rove"), "ours")
        self.assertEqual(self.provider_under(f"{PROVIDERS}/librove"), "ours")
