# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Adding and deleting rove devices, in a guest that starts with none."""

import os
from pathlib import Path

from .programs import Conversations, End, listens_on_tcp
from .shell import DEVICES, ShellTest, devices, run

NEAR = End("near", "10.0.0.1")
FAR = End("far", "10.0.0.2", namespace="far")


class Links(Conversations, ShellTest):
    server, client = FAR, NEAR

    def setUp(self):
        self.sh("""modprobe -a ib_uverbs rdma_ucm
            echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6
            ip netns add far
            ip netns exec far sh -c \\
                'echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6'
            ip link add v0 up type veth peer name v1 netns far
            ip -n far link set v1 up
            dmesg -C""")

    def tearDown(self):
        self.sh("ip link delete v0; ip netns delete far")
        self.wait_until(lambda: not devices())

    def connect(self, near="v0", far="v1", addressed=""):
        self.sh(f"""rdma link add near type rove netdev {near}
            ip netns exec far rdma link add far type rove netdev {far}
            ip address add 10.0.0.1/24 dev {near}{addressed}
            ip -n far address add 10.0.0.2/24 dev {far}{addressed}""")
        for name in ("near", "far"):
            gid = DEVICES / name / "ports/1/gids/1"
            self.wait_until(lambda: ":ffff:" in run(f"cat {gid}").stdout)

    def assert_refused(self, script, error, logged):
        result = run(script)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn(error, result.stdout)
        self.assertIn(logged, self.sh("dmesg"))

    def test_module_loads_on_demand_and_port_is_held_only_in_use(self):
        run("rmmod rdma_rove")
        for _ in range(2):
            self.sh("rdma link add near type rove netdev v0")
            self.assertEqual(self.sh("ss -Hlun").count(":4791"), 2)
            self.assertIn("netdev v0", self.sh("rdma link"))
            self.sh("rdma link delete near")
            self.assertEqual(devices(), [])
            self.assertNotIn(":4791", self.sh("ss -Hlun"))

    def test_any_name_works_and_can_change(self):
        self.connect()
        self.sh("rdma dev set near name mlx5_0")
        self.client = End("mlx5_0")
        self.pingpong("rc")

    def test_interface_must_be_ethernet_and_free(self):
        self.assert_refused("rdma link add near type rove netdev lo",
                            "Invalid argument", "lo is no Ethernet interface")
        self.sh("rdma link add near type rove netdev v0")
        self.assert_refused("rdma link add other type rove netdev v0",
                            "File exists", "v0 is already served by near")
        self.assertNotEqual(run(
            "ip netns exec far rdma link add near type rove netdev v1"
        ).returncode, 0)
        self.assertNotIn(":4791", self.sh("ip netns exec far ss -Hlun"))

    def test_beside_rxe(self):
        self.sh("modprobe rdma_rxe; rdma link add stock type rxe netdev v0")
        self.assert_refused("rdma link add near type rove netdev v0",
                            "Address already in use", "UDP port 4791 is taken")
        self.sh("""ip netns exec far rdma link add far type rove netdev v1
            rdma link delete stock
            rmmod rdma_rxe""")
        self.assertEqual(devices(), ["far"])
        self.sh("rdma link add near type rove netdev v0")

    def add_vlans(self):
        self.sh("""ip link add v0.7 link v0 up type vlan id 7
            ip -n far link add v1.7 link v1 up type vlan id 7""")

    def check_tagged_traffic(self):
        sent = Path("/sys/class/net/v0.7/statistics/tx_bytes")
        self.pingpong("rc", "-s 10000")
        self.assertGreater(int(sent.read_text()), 20 * 10000)
        self.pingpong("ud")
        self.rping(FAR.address)

    def test_vlans_of_the_interface(self):
        self.add_vlans()
        self.connect(addressed=".7")
        self.check_tagged_traffic()

    def test_on_a_vlan(self):
        self.add_vlans()
        self.connect("v0.7", "v1.7")
        self.check_tagged_traffic()
        self.sh("ip link delete v0.7")
        self.wait_until(lambda: devices() == ["far"])

    def test_on_a_bridge_and_a_macvlan(self):
        self.sh("""ip link add br0 up type bridge
            ip link set v0 master br0
            ip -n far link add mv1 link v1 up type macvlan
            # Or v1 would answer ARP for the macvlan's address too.
            ip netns exec far sh -c \\
                'echo 1 >/proc/sys/net/ipv4/conf/v1/arp_ignore'""")
        try:
            self.connect("br0", "mv1")
            self.pingpong("rc")
            self.rping(FAR.address)
        finally:
            self.sh("ip link delete br0")

    def test_unloading_under_traffic(self):
        self.connect()
        command = "ib_write_bw -d {device} -x 1 -F --run_infinitely"
        ends = [FAR.start(command)]
        self.addCleanup(lambda: [(end.kill(), end.wait()) for end in ends])
        self.wait_until(lambda: listens_on_tcp(ends[0].pid))
        ends.append(NEAR.start(f"{command} {FAR.address}"))
        sent = DEVICES / "near/ports/1/hw_counters/sent_packets"
        self.wait_until(lambda: int(sent.read_text()) > 2000)
        self.assertIn("state RTS", self.sh("rdma res show qp"))

        # Open doorbells keep the module, but not its devices.
        self.assertIn("is in use", self.sh("rmmod rdma_rove", 1))
        self.sh("rdma link delete near")
        self.assertEqual(devices(), ["far"])
        for end in ends:
            end.kill()
            end.wait()
        self.sh("rmmod rdma_rove")
        self.assertEqual(devices(), [])

    def test_only_root_can_turn_the_direct_path_off(self):
        self.sh("rdma link add near type rove netdev v0")
        switch = DEVICES / "near/direct"
        self.assertEqual(os.stat(switch).st_mode & 0o777, 0o644)
        with self.assertRaises(OSError):
            switch.write_text("sometimes")
        self.assertEqual(switch.read_text(), "1\n")
