# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Programs on the rove driver. All but Direct need `across`."""

import unittest

from .programs import (Conversations, End, Programs, Variants,
                       listens_on_rdma_cm)

FAR = End("rove1", "192.0.2.2", "2001:db8::2", namespace="far")
STOCK = End("rxe0", provider="rxe")


class Connections(Programs, Variants):
    def test_pingpong_on_link_local_addresses(self):
        self.pingpong("rc", gid=0)

    def test_rping_over_ipv6(self):
        self.rping(self.server.ipv6_address)

    def test_ucmatose(self):
        options = f"{self.server.address} -c 3 -C 10 -S 2000"
        output = self.converse(f"ucmatose -b {options}",
                               f"ucmatose -s {options}", listens_on_rdma_cm)
        self.assertEqual(output.count("data transfers complete"), 2, output)
        self.assertEqual(output.count("return status 0"), 2, output)

    def test_perftest_send_over_rdma_cm(self):
        self.perftest("send_bw", "-R")

    def test_perftest_read_over_rdma_cm(self):
        self.perftest("read_bw", "-R")

    def test_perftest_atomic_over_rdma_cm(self):
        self.perftest("atomic_bw", "-R")


class Paging(Conversations):
    def test_pingpong_on_demand_with_prefetch(self):
        self.pingpong("rc", "-o -P")

    def test_pingpong_on_an_implicit_region(self):
        self.pingpong("rc", "-o -O")

    def test_perftest_write_on_demand(self):
        self.perftest("write_bw", "--odp")


class BeyondRxe(Conversations):
    def test_pingpong_with_timestamps(self):
        self.assertIn("Average receive completion clock cycles",
                      self.pingpong("rc", "-t"))

    def test_pingpong_in_device_memory(self):
        self.pingpong("rc", "-j")

    def test_xsrq_pingpong(self):
        command = "ibv_xsrq_pingpong -d {device} -g 1 -n 20"
        output = self.converse(command, f"{command} {self.server.address}")
        self.assertEqual(output.count("success"), 2, output)

    def test_xrc_over_rdma_cm(self):
        self.opens_device_first = False
        output = self.converse(
            "rdma_xserver -c x", f"rdma_xclient -c x -s {self.server.address}",
            listens_on_rdma_cm)
        self.assertEqual(output.count(": end 0"), 2, output)

    def test_perftest_xrc(self):
        for name in ("send_bw", "write_lat", "read_bw", "atomic_bw"):
            self.perftest(name, "-c XRC")


class Direct(Connections, Paging, BeyondRxe, unittest.TestCase):
    pass


class Wire(Connections, Paging, BeyondRxe, unittest.TestCase):
    server = FAR


class RxeServer(Connections, unittest.TestCase):
    server, client = STOCK, FAR


class RxeClient(Connections, unittest.TestCase):
    server, client = FAR, STOCK
