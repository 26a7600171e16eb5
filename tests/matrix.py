# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""`rove-lab test`: which tests run where, and the verdict on their output.

A job prints "PASS name", "FAIL name" or "SKIP name: reason" for each test. It
also fails if it reports none, or ends badly.
"""

import collections
import concurrent.futures
import fnmatch
import io
import itertools
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

from rove_lab import images
from rove_lab.build import build
from rove_lab.host import LabError
from rove_lab.machine import Machine, run

VERDICT = re.compile(r"(PASS|FAIL|SKIP) ([^:]+)(?:: (.*))?")
CMOCKA = re.compile(r"^\[ +(OK|FAILED) +\] (\w+)$", re.MULTILINE)
MODULE = "/usr/bin/python3 -B -m tests.run_module"

# Each kernel with the rdma-core of its own time.
USUAL_PAIRS = [("newest", "sid"), ("6.1", "bookworm"), ("5.10", "bullseye"),
               ("6.12", "trixie")]
# What passes of rdma-core's suite with the stock provider.
UPSTREAM_PASSES = {("newest", "sid"): 135, ("6.1", "bookworm"): 86}


def on_host(script):
    def job():
        result = subprocess.run(script, shell=True, text=True,
                                stdin=subprocess.DEVNULL,
                                stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT)
        return result.returncode, CMOCKA.sub(
            lambda m: f"{'PASS' if m[1] == 'OK' else 'FAIL'} {m[2]}",
            result.stdout)
    return job


def in_guest(kernel, userland, script, devices=1):
    def job():
        machine = Machine(kernel, userland, devices=devices, timeout=1800)
        output = io.BytesIO()
        try:
            status = run(machine, ["sh", "-c", script], stdout=output,
                         stderr=output)
        except LabError as error:
            status = 1
            output.write(f"\n{error}".encode())
        return status, output.getvalue().decode(errors="replace")
    return job


def all_jobs(everything, programs):
    """The longest come first."""
    pairs = USUAL_PAIRS
    if everything:
        pairs = list(itertools.product(images.KERNELS, images.USERLANDS[1:]))
    jobs = {}

    for (kernel, userland), passes in UPSTREAM_PASSES.items():
        jobs[f"upstream/{kernel}/{userland}"] = in_guest(
            kernel, userland, f"python3 -B tests/guest/upstream.py {passes}")
    jobs["lab"] = on_host(f"{MODULE} tests.host.test_lab.Commands "
                          "tests.host.test_lab.Failures")
    if everything:
        jobs["lab/new-user"] = on_host(f"{MODULE} tests.host.test_lab.NewUser")

    for kernel, userland in pairs:
        jobs[f"programs/{kernel}/{userland}"] = in_guest(
            kernel, userland,
            f"{MODULE} tests.guest.test_programs tests.guest.test_pyverbs")

    verbs = f"{programs}/verbs-tests"
    for kernel, userland in pairs:
        # Programs built on Debian 12 need a newer C library than Debian 11's.
        userland = userland.replace("bullseye", "bookworm")
        jobs[f"verbs/{kernel}/{userland}"] = in_guest(kernel, userland, verbs)
        jobs[f"veth/{kernel}/{userland}"] = in_guest(
            kernel, userland, f"ROVE_TEST_PEER=rove1 {verbs}", devices=2)

    jobs["install"] = on_host(f"{MODULE} tests.host.test_install")
    for name in ("fast-path", "failures", "layout"):
        jobs[f"unit/{name}"] = on_host(
            f"timeout 120 {programs}/unit/test-{name}")
    return jobs


def skip_is_expected(job, test, reason):
    for line in Path("tests/expected-skips").read_text().splitlines():
        if line and not line.startswith("#"):
            jobs, tests, expected = line.split(None, 2)
            if (re.fullmatch(jobs, job) and fnmatch.fnmatch(test, tests)
                    and reason == expected):
                return True
    return False


def judge(name, status, output):
    """Returns the counts, and the lines that explain any failure."""
    counts = collections.Counter()
    notable = []
    for line in output.splitlines():
        verdict = None
        if match := VERDICT.fullmatch(line):
            verdict, test, reason = match.groups()
            if verdict == "SKIP" and not skip_is_expected(name, test, reason):
                verdict, line = "FAIL", f"not expected: {line}"
            counts[verdict] += 1
        if verdict in (None, "FAIL"):
            notable.append(line)
    if not counts["FAIL"] and (status or not counts["PASS"]):
        counts["FAIL"] += 1
        notable.append(f"ended with status {status}")
    return counts, notable if counts["FAIL"] else []


def tally(counts):
    return (f"{counts['PASS']} passed, {counts['FAIL']} failed, "
            f"{counts['SKIP']} skipped")


def perform(name, job):
    start = time.monotonic()
    counts, notable = judge(name, *job())
    seconds = time.monotonic() - start
    sys.stdout.write("".join(f"    {line}\n" for line in notable)
                     + f"{name:<26}{seconds:4.0f} s   {tally(counts)}\n")
    sys.stdout.flush()
    return counts


def main(everything, wanted):
    programs = build("verbs-tests", "unit-tests", "cost") / "tests"
    jobs = all_jobs(everything, shlex.quote(str(programs)))
    if wanted:
        names = ", ".join(jobs)
        jobs = {name: job for name, job in jobs.items()
                if any(part in name for part in wanted)}
        if not jobs:
            raise LabError(f"no such job; there are: {names}")

    # The tests set what they need; the caller's choice must not leak in.
    for name in ("RDMAV_DRIVERS", "ROVE_TRUST_RXE", "ROVE_TEST_PEER"):
        os.environ.pop(name, None)

    at_once = min(len(os.sched_getaffinity(0)), 4)
    print(f"{len(jobs)} jobs, {at_once} at a time", flush=True)
    pool = concurrent.futures.ThreadPoolExecutor(at_once)
    try:
        total = sum(pool.map(perform, jobs, jobs.values()),
                    collections.Counter())
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    print(tally(total))
    return 1 if total["FAIL"] else 0
