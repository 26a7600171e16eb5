# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""rove and stock rxe in two guests, with virtio cards and default settings."""

import concurrent.futures
import io
import re
import socket
import tempfile
import unittest
from pathlib import Path

from rove_lab.machine import Cable, Machine, run
from scapy.contrib.roce import BTH
from scapy.layers.inet import IP
from scapy.utils import rdpcap

from ..jobs import MODULE, WORKLOAD_PACKAGES


class TwoGuests(unittest.TestCase):
    def run_in_both(self, script, **options):
        """The script gets its driver. Returns rove's output and capture."""
        def serve(driver, cable):
            output = io.BytesIO()
            machine = Machine(driver=driver, devices=0, cpus=1, cable=cable,
                              **options)
            status = run(machine, ["sh", "-c", script, "sh", driver],
                         stdout=output, stderr=output)
            return status, output.getvalue().decode()

        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        cables = [Cable(self.enterContext(end).fileno(),
                        f"02:00:00:00:00:0{n}", folder / str(n))
                  for n, end in enumerate(socket.socketpair(), 1)]
        with concurrent.futures.ThreadPoolExecutor() as pool:
            ours, stock = pool.map(serve, ("rove", "rxe"), cables)
        self.assertEqual((ours[0], stock[0]), (0, 0), ours[1] + stock[1])
        return ours[1], cables[0].capture


class Storage(TwoGuests):
    """The kernel's NVMe knows one namespace, and that has one port 4791."""

    def test_nvme_with_rxe_in_both_roles(self):
        for kernel in ("6.1", "newest"):
            output, _ = self.run_in_both(
                f"ROVE_TEST_DRIVER=$1 {MODULE} "
                "tests.guest.test_storage.OnCard", kernel=kernel,
                userland="trixie", more_packages=WORKLOAD_PACKAGES)
            self.assertIn("PASS storage.OnCard.in_both_roles", output)


class Card(TwoGuests):
    def test_trains_leave_as_packets_with_right_icrcs(self):
        output, capture = self.run_in_both("tests/guest/on-card $1",
                                           userland="bookworm")
        ipv4, both = map(int, re.findall(r"sent_trains (\d+)", output))
        self.assertTrue(0 < ipv4 < both, output)
        sent = [frame for frame in rdpcap(str(capture))
                if BTH in frame and IP in frame
                and frame[IP].src == "192.0.2.1"]
        self.assertGreater(max(frame[IP].id for frame in sent), 50)
        for frame in sent:
            self.assertEqual(frame[BTH].compute_icrc(None), bytes(frame)[-4:])
