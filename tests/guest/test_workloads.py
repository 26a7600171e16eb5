# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Middleware as Debian builds it, between the lab's two devices."""

import os
import re
from pathlib import Path

from .programs import Conversations, End, listens_on_rdma_cm, listens_on_tcp
from .shell import ShellTest

GROUP = "239.7.7.7"


class Across(Conversations, ShellTest):
    server, client = End("rove1", "192.0.2.2"), End()

    def setUp(self):
        self.enterContext(self.counting("received_packets", "rove1",
                                        at_least=5))


class Ucx(Across):
    opens_device_first = False

    def measure(self, transport, test):
        command = (f"env UCX_TLS={transport} UCX_NET_DEVICES={{device}}:1 "
                   "ucx_perftest -P 0")
        output = self.converse(
            command, f"{command} localhost -t {test} -s 65536 -n 20 -w 2",
            lambda pid: listens_on_tcp(pid, 13337))
        self.assertRegex(output, r"Final: +20 ")
        self.assertNotIn("ERROR", output)

    def test_perftest_over_rc(self):
        self.measure("rc_v", "tag_bw")

    def test_perftest_over_ud(self):
        self.measure("ud_v", "tag_bw")

    def test_checked_storage_demo(self):
        command = "env UCX_TLS=rc_v UCX_NET_DEVICES={device}:1 io_demo -q"
        options = "-d 1:200000 -o read,write"
        output = self.converse(
            f"{command} {options}",
            f"{command} {options} -i 20 -w 4 -I 192.0.2.1 192.0.2.2",
            listens_on_rdma_cm, server_ends=False)
        self.assertNotRegex(output, "ERROR|corrupt")


class Mpi(Across):
    def run_four_ranks(self, transport):
        rank = ("UCX_NET_DEVICES=rove$((OMPI_COMM_WORLD_RANK % 2)):1 "
                "exec python3 -B tests/guest/mpi_ranks.py")
        with self.counting("direct_transfers", "rove0", "rove1"):
            output = self.sh(
                "mpirun.openmpi --allow-run-as-root --oversubscribe -n 4 "
                "--mca pml ucx --mca osc ucx --mca btl self "
                "--mca pml_ucx_tls any "
                f"--mca pml_ucx_devices any -x UCX_TLS={transport},self "
                f"sh -c '{rank}'", timeout=600)
        self.assertEqual(output.count("is right"), 4, output)
        self.assertNotIn("ERROR", output)

    def test_over_rc(self):
        self.run_four_ranks("rc_v")

    def test_over_ud(self):
        self.run_four_ranks("ud_v")


class Fabric(Across):
    opens_device_first = False

    def pingpong(self, provider, endpoint, size, domain="{device}"):
        self.sh("dmesg -C")
        command = (f"fi_pingpong -p '{provider}' -e {endpoint} -d {domain} "
                   f"-c -I 10 -S {size}")
        # Both addresses are this host's, so the client must name its own.
        source = "" if endpoint == "dgram" else "-s 192.0.2.1"
        output = self.converse(command, f"{command} {source} localhost",
                               lambda pid: listens_on_tcp(pid, 47592))
        self.assertEqual(len(re.findall(r"(?m)^\S+ +10 +=10 ", output)), 2,
                         output)
        self.assertEqual(self.sh("dmesg --level warn,err"), "")

    def test_msg(self):
        self.pingpong("verbs", "msg", 100000)

    def test_dgram(self):
        self.pingpong("verbs", "dgram", 1000, "{device}-dgram")

    def test_rxm(self):
        self.pingpong("verbs;ofi_rxm", "rdm", 300000)


class Examples(Across):
    """librdmacm's. test_programs.py has rping and ucmatose."""

    def connect(self, program, options=""):
        return self.converse(
            f"{program} -b 192.0.2.2 {options}",
            f"{program} -s 192.0.2.2 -b 192.0.2.1 {options}",
            listens_on_rdma_cm)

    def test_udaddy(self):
        output = self.connect("udaddy", "-c 2 -C 5")
        self.assertEqual(output.count("data transfers complete"), 2, output)

    def test_rstream(self):
        output = self.connect("rstream", "-T v -S 70000 -C 4 -I 2")
        self.assertEqual(output.count("custom"), 2, output)
        self.assertNotIn("fail", output)

    def test_cmtime(self):
        self.assertIn("disconnect", self.connect("cmtime", "-c 5").lower())

    def test_mckey(self):
        """The sender waits three seconds after it has joined."""
        command = f"mckey -m {GROUP} -C 10 -S 1000"
        output = self.converse(
            f"{command} -b 192.0.2.2", f"{command} -b 192.0.2.1 -s",
            lambda _: GROUP in self.sh("ip maddress show dev lab1"))
        self.assertEqual(output.count("data transfers complete"), 2, output)


class OneDevice(Conversations, ShellTest):
    """These examples cannot choose their own address."""

    def setUp(self):
        self.enterContext(self.counting("direct_transfers", "rove0"))

    def test_rdma_client(self):
        output = self.converse("rdma_server -s 192.0.2.1",
                               "rdma_client -s 192.0.2.1", listens_on_rdma_cm)
        self.assertEqual(output.count("end 0"), 2, output)

    def test_rdma_xclient(self):
        output = self.converse("rdma_xserver", "rdma_xclient -s 192.0.2.1",
                               listens_on_rdma_cm)
        self.assertEqual(output.count("end 0"), 2, output)

    def test_riostream(self):
        command = "riostream -T v -S 70000 -C 4 -I 2"
        output = self.converse(command, f"{command} -s 192.0.2.1",
                               listens_on_rdma_cm)
        self.assertEqual(output.count("custom"), 2, output)
        self.assertNotIn("fail", output)

    def test_rcopy(self):
        data = os.urandom(300000)
        Path("/run/original").write_bytes(data)
        self.converse("rcopy", "rcopy /run/original 192.0.2.1:/run/copy",
                      listens_on_rdma_cm, server_ends=False)
        self.assertEqual(Path("/run/copy").read_bytes(), data)

    def test_tcpdump_sees_it_without_the_direct_path(self):
        switch = Path("/sys/class/infiniband/rove0/direct")
        dump = End().start("tcpdump -Z root -nl -i lo -c 40 udp port 4791")
        self.addCleanup(dump.kill)
        while "listening" not in (line := dump.stdout.readline()):
            self.assertTrue(line)
        self.pingpong("rc", "-s 100")
        self.assertIsNone(dump.poll())
        switch.write_text("0")
        self.addCleanup(switch.write_text, "1")
        self.pingpong("rc", "-s 100")
        self.assertEqual(dump.communicate(timeout=60)[0].count(
            "> 192.0.2.1.4791: UDP"), 40)


class NotForRoce(ShellTest):
    def test_udpong_is_told_why(self):
        """Datagram rsockets name a port by its LID alone."""
        self.assertIn("is_global is not set",
                      self.sh("ROVE_EXPLAIN=1 udpong -s 192.0.2.1", 255))


class Firewall(Across):
    def test_a_rule_stops_trains_too(self):
        self.sh("""nft -f - <<END
            table ip test { chain input {
                type filter hook input priority 0
                udp dport 4791 meta length > 9000 counter drop
            }; }\nEND""")
        self.addCleanup(self.sh, "nft delete table ip test")
        self.pingpong("rc", "-s 4000 -m 4096")
        with self.assertRaisesRegex(AssertionError, "retry counter exceeded"):
            self.pingpong("rc", "-s 12000 -m 4096")
        self.assertRegex(self.sh("nft list ruleset"), "packets [1-9]")
