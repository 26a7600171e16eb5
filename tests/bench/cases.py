# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What the benchmark measures. docs/performance.md has the method."""

import itertools
from dataclasses import dataclass

KIB, MIB = 1 << 10, 1 << 20
BULK = "size=65536 depth=8"
PEER = "ROVE_TEST_PEER=rove1 "
DRIVERS = ("rove", "rxe")
# The prefix of a command, and the link's MTU.
WAYS = {"one device": ("", 9000), "veth": (PEER, 9000),
        "veth, MTU 1500": (PEER, 1500)}


@dataclass(frozen=True, order=True)
class Setting:
    driver: str = "rove"
    mtu: int = 9000
    trains: int = 1
    qdisc: str = ""


@dataclass(frozen=True)
class Case:
    row: str
    column: str
    setting: Setting
    # It prints one number. $B- begins the name of a program of ours.
    command: str


def round_of(size):
    return max(8, min(256, 2 * MIB // size))


def over_tcp(row, size, mtu):
    return Case(row, "TCP", Setting(mtu=mtu),
                f"$B-tcp size={size} count={round_of(size)}")


def messages(kernel):
    """Instructions per message"""
    kinds = {
        "SEND 64 B, one at a time": "op=send",
        "UD SEND 64 B, one at a time": "op=datagram",
        "WRITE 64 B, 64 outstanding": "op=write depth=64 count=1024",
        "WRITE 64 KiB": f"op=write {BULK} count=32",
        "READ 64 KiB": f"op=read {BULK} count=32",
        "WRITE 64 KiB, mapped ODP": f"op=write {BULK} count=32 memory=mapped",
        "WRITE 64 KiB, untouched ODP":
            f"op=write {BULK} count=256 rounds=3 memory=untouched",
    }
    for (way, (peer, mtu)), (kind, options) in itertools.product(
            WAYS.items(), kinds.items()):
        row = f"{kind}: {way}"
        # Only the newest rxe has paging, and it needs packets of whole pages.
        has_rxe = "ODP" not in kind or (kernel, mtu) == ("newest", 9000)
        for driver in DRIVERS:
            if driver == "rove" or has_rxe:
                yield Case(row, driver, Setting(driver, mtu),
                           f"{peer}$B-stream {options}")
        if peer and kind in ("SEND 64 B, one at a time", "WRITE 64 KiB"):
            yield over_tcp(row, 64 * KIB if "KiB" in kind else 64, mtu)


def sizes(kernel):
    """Instructions per WRITE, 8 outstanding, by its bytes"""
    for size in (64 << 2 * step for step in range(8)):
        for way, driver in itertools.product(("one device", "veth"), DRIVERS):
            yield Case(str(size), f"{driver}, {way}", Setting(driver),
                       f"{WAYS[way][0]}$B-stream op=write depth=8 rounds=3 "
                       f"size={size} count={round_of(size)}")
        yield over_tcp(str(size), size, 9000)


def link(kernel):
    """Nanoseconds per 64 KiB on a bad link, MTU 1500, 16 outstanding"""
    links = ("", "loss 1%", "loss 5%", "delay 1ms", "delay 1ms reorder 5%")
    columns = {"rove": ("rove", 1, 1500), "rove, no trains": ("rove", 0, 400),
               "rxe": ("rxe", 1, 100)}
    for op, netem in itertools.product(("write", "send", "read"), links):
        qdisc = netem and f"netem {netem}"
        for column, (driver, trains, count) in columns.items():
            yield Case(f"{op.upper()}: {netem or 'clean'}", column,
                       Setting(driver, 1500, trains, qdisc),
                       f"{PEER}$B-stream op={op} size=65536 depth=16 rounds=1 "
                       f"count={count} nap=20")


def rate(kernel):
    """Nanoseconds per READ at 100 Mbit/s, MTU 1500, one outstanding"""
    shapers = {"tbf": "tbf rate 100mbit burst 16k latency 2ms",
               "netem": "netem rate 100mbit limit 30"}
    for (shaper, qdisc), size in itertools.product(
            shapers.items(), (64 * KIB, MIB, 64 * MIB)):
        row = f"{size // KIB} KiB: {shaper}"
        # Ethernet, IP, UDP, the BTH and the ICRC add 58 bytes to a packet.
        yield Case(row, "the link", Setting(mtu=1500, qdisc=qdisc),
                   f"echo {size // KIB * (KIB + 58) * 80}")
        yield Case(row, "rove", Setting(mtu=1500, qdisc=qdisc),
                   f"{PEER}$B-stream op=read size={size} rounds=1 nap=100 "
                   f"count={max(1, 8 * MIB // size)}")


def scale(kernel):
    """Instructions per SEND of 64 B, one at a time"""
    for way in ("one device", "veth"):
        for column, options in {"1": "", "10,000 QPs": "qps=10000",
                                "100,000 regions": "regions=100000"}.items():
            yield Case(way, column, Setting(),
                       f"{WAYS[way][0]}$B-stream op=send count=10000 "
                       f"rounds=3 {options}")


def perftest(kernel):
    """perftest by the wall clock, on two CPUs: MiB/s, or microseconds"""
    programs = ("ib_write_bw -s 65536 -n 500", "ib_read_bw -s 65536 -n 500",
                "ib_write_bw -s 64 -n 5000", "ib_send_lat -s 64 -n 200")
    for way, program, driver in itertools.product(
            ("one device", "veth"), programs, DRIVERS):
        yield Case(f"{program.partition(' -n')[0]}: {way}", driver,
                   Setting(driver),
                   f"{WAYS[way][0]}tests/bench/perftest {program}")


def calls(kernel):
    """User-space instructions per call, with either provider on rxe"""
    for provider in DRIVERS:
        # It prints a row's name before each number.
        yield Case("", provider, Setting("rxe"),
                   f"RDMAV_DRIVERS={provider} $B-calls")


SECTIONS = {section.__name__: section for section in
            (messages, sizes, link, rate, scale, perftest, calls)}
