# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Usage: capture.py INTERFACE COMMAND...

Runs the command, then prints each frame that crossed the interface, in hex.
"""

import contextlib
import socket
import subprocess
import sys

ETH_P_ALL = 3
SO_RCVBUFFORCE = 33

tap = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
tap.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 1 << 28)
tap.bind((sys.argv[1], ETH_P_ALL))
subprocess.run(sys.argv[2:], stdout=sys.stderr, check=True)

tap.setblocking(False)
with contextlib.suppress(BlockingIOError):
    while True:
        print(tap.recv(65536).hex())
