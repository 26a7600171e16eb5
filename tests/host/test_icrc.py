# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""scapy, which shares no code with us, decodes what two devices exchange."""

import subprocess
import unittest

from scapy.contrib.roce import BTH
from scapy.layers.l2 import Ether

ENDING_A_PAYLOAD = [
    0x02, 0x03, 0x04, 0x05, 0x08, 0x09, 0x0a, 0x0b, 0x0f, 0x10, 0x16, 0x17,
    0x22, 0x23, 0x24, 0x25, 0x28, 0x29, 0x2a, 0x2b, 0x64, 0x65]
NEVER_PADDED = [0x00, 0x01, 0x06, 0x07, 0x0c, 0x0d, 0x0e, 0x11, 0x12, 0x13,
                0x14, 0x20, 0x21, 0x26, 0x27]
WITH_EITHER_CODE = """for vector in 1 0; do
    echo $vector >/sys/module/rdma_rove/parameters/vector
    "$VERBS_TESTS" opcodes
done"""


class Icrc(unittest.TestCase):
    def test_every_opcode_with_every_padding(self):
        capture = subprocess.run(
            ["tools/rove-lab", "run", "--devices", "2", "--userland",
             "bookworm", "--", "env", "ROVE_TEST_PEER=rove1", "python3", "-B",
             "tests/guest/capture.py", "lab0", "sh", "-ec", WITH_EITHER_CODE],
            stdin=subprocess.DEVNULL, capture_output=True, text=True)
        self.assertEqual(capture.returncode, 0, capture.stderr)

        seen = set()
        for frame in map(bytes.fromhex, capture.stdout.split()):
            packet = Ether(frame)
            if BTH not in packet:
                continue
            bth = packet[BTH]
            seen.add((bth.opcode, bth.padcount))
            self.assertEqual(len(bth) % 4, 0)
            self.assertEqual(bth.compute_icrc(None), frame[-4:], repr(bth))

        self.assertEqual(seen, {(opcode, pad) for opcode in ENDING_A_PAYLOAD
                                for pad in range(4)}
                         | {(opcode, 0) for opcode in NEVER_PADDED})
