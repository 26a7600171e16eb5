# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""`rove-lab bench`: runs cost.c with both providers, in one guest."""

import collections
import dataclasses
import io
import statistics

from rove_lab.build import build
from rove_lab.host import LabError
from rove_lab.machine import run

RUNS = 5
SCRIPT = f"""
set -e
measure() {{
    for provider in rove rxe; do
        # A device that has given out more numbers looks them up more slowly.
        rdma link delete rove0
        rdma link add rove0 type rxe netdev lab0
        echo "== $1 $provider"
        RDMAV_DRIVERS=$provider "$0" "$1"
    done
}}
# Or a session would compete with kernel workers, whatever its priority.
echo 0 >/proc/sys/kernel/sched_autogroup_enabled
uname -r
measure calls
for run in $(seq {RUNS}); do measure messages; done
"""
TITLES = {"calls": "User-space instructions per call",
          "messages": "All instructions per message"}


def parse(lines):
    tables = {mode: collections.defaultdict(lambda: {"rove": [], "rxe": []})
              for mode in TITLES}
    for line in lines:
        if line.startswith("== "):
            _, mode, provider = line.split()
        else:
            name, count = line.split("\t")
            tables[mode][name][provider].append(int(count))
    return tables


def show(title, table):
    print(f"\n{title:<34}{'rove':>8}{'stock':>8}{'ratio':>8}")
    for name, counts in sorted(table.items()):
        ours, stock = (statistics.median(runs) for runs in counts.values())
        spread = max(max(runs) - min(runs) for runs in counts.values())
        note = f"   runs differ by up to {spread}" if spread else ""
        print(f"  {name:<32}{ours:>8}{stock:>8}{ours / stock:>8.3f}{note}")


def main(machine):
    # Only an unpacked userland is sure to have the stock provider.
    userland = "bookworm" if machine.userland == "host" else machine.userland
    machine = dataclasses.replace(machine, userland=userland, driver="rxe",
                                  count_instructions=True)
    output = io.BytesIO()
    if run(machine, ["sh", "-c", SCRIPT, str(build("cost") / "tests/cost")],
           stdout=output):
        raise LabError(f"the benchmark failed:\n{output.getvalue().decode()}")

    release, *lines = output.getvalue().decode().splitlines()
    print(f"Linux {release}, stock rxe driver, {userland}'s rdma-core")
    for mode, table in parse(lines).items():
        show(TITLES[mode], table)
    print("\nInstruction counts show neither cache misses nor contention.")
    return 0
