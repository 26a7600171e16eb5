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


def serve(driver, cable):
    output = io.BytesIO()
    machine = Machine(userland="bookworm", driver=driver, devices=0, cpus=1,
                      cable=cable)
    status = run(machine, ["tests/guest/on-card", driver], stdout=output,
                 stderr=output)
    return status, output.getvalue().decode()


class Card(unittest.TestCase):
    def test_trains_leave_as_packets_with_right_icrcs(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        cables = [Cable(self.enterContext(end).fileno(),
                        f"02:00:00:00:00:0{n}", folder / str(n))
                  for n, end in enumerate(socket.socketpair(), 1)]
        with concurrent.futures.ThreadPoolExecutor() as pool:
            ours, stock = pool.map(serve, ("rove", "rxe"), cables)
        self.assertEqual((ours[0], stock[0]), (0, 0), ours[1] + stock[1])

        ipv4, both = map(int, re.findall(r"sent_trains (\d+)", ours[1]))
        self.assertTrue(0 < ipv4 < both, ours[1])
        sent = [frame for frame in rdpcap(str(cables[0].capture))
                if BTH in frame and IP in frame
                and frame[IP].src == "192.0.2.1"]
        self.assertGreater(max(frame[IP].id for frame in sent), 50)
        for frame in sent:
            self.assertEqual(frame[BTH].compute_icrc(None), bytes(frame)[-4:])
