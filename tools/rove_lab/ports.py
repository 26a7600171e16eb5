# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Carries the command's streams and status over virtio serial ports.

When the command ends, the guest sends "STATUS STDOUT_BYTES STDERR_BYTES" on
the control port. It powers off only after our answer, which comes once all
those bytes have arrived, so a slow reader loses nothing.
"""

import contextlib
import os
import select
import socket
import threading
import time
from typing import Protocol

# guest/run finds the ports by their position here.
NAMES = ("stdin", "stdout", "stderr", "control")


class Sink(Protocol):
    def write(self, data: bytes, /) -> object:
        """Takes all of the data."""


class Descriptor:
    """One of our standard streams, which may have been left non-blocking."""

    def __init__(self, number: int) -> None:
        self.number = number

    def read(self) -> bytes:
        select.select([self.number], [], [])
        return os.read(self.number, 65536)

    def write(self, data: bytes) -> None:
        while data:
            select.select([], [self.number], [])
            with contextlib.suppress(BlockingIOError):
                data = data[os.write(self.number, data):]


class Ports:
    def __init__(self) -> None:
        self.ours: dict[str, socket.socket] = {}
        self.theirs: dict[str, socket.socket] = {}
        for name in NAMES:
            self.ours[name], self.theirs[name] = socket.socketpair()

    def close(self) -> None:
        for end in (*self.ours.values(), *self.theirs.values()):
            end.close()

    def qemu_descriptors(self) -> list[int]:
        return [end.fileno() for end in self.theirs.values()]

    def qemu_options(self) -> list[str]:
        options = []
        for number, (name, end) in enumerate(self.theirs.items(), 1):
            options += ["-chardev", f"socket,id={name},fd={end.fileno()}",
                        "-device",
                        f"virtserialport,chardev={name},nr={number}"]
        return options

    def _feed(self, source: Descriptor | None) -> None:
        port = self.ours["stdin"]
        # The guest may well end without having read it all.
        with contextlib.suppress(OSError):
            while source and (data := source.read()):
                port.sendall(data)
        with contextlib.suppress(OSError):
            port.shutdown(socket.SHUT_WR)

    def relay(self, stdin: Descriptor | None, stdout: Sink, stderr: Sink,
              deadline: float | None) -> int | None:
        """Runs until QEMU exits; returns the status, if the guest sent one."""
        for end in self.theirs.values():
            end.close()
        threading.Thread(target=self._feed, args=(stdin,), daemon=True).start()
        control = self.ours["control"]
        sinks = {self.ours["stdout"]: stdout, self.ours["stderr"]: stderr}
        received = dict.fromkeys(sinks, 0)
        open_ports = [*sinks, control]
        report = b""
        status = None
        while open_ports:
            wait = None if deadline is None else deadline - time.monotonic()
            if wait is not None and wait <= 0:
                raise TimeoutError
            for port in select.select(open_ports, [], [], wait)[0]:
                if not (data := port.recv(65536)):
                    open_ports.remove(port)
                elif port is control:
                    report += data
                else:
                    sinks[port].write(data)
                    received[port] += len(data)
            if status is None and report.endswith(b"\n"):
                reported, *sent = map(int, report.split())
                if sent == list(received.values()):
                    status = reported
                    control.sendall(b"\n")
        return status
