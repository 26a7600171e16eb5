# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Which tests run where. A job returns its exit status and its output."""

import io
import itertools
import os
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

from rove_lab import images
from rove_lab.build import build, build_module, build_transport_tests
from rove_lab.host import LabError
from rove_lab.machine import Machine, run

from .host import packages

CMOCKA = re.compile(r"^\[ +(OK|FAILED) +\] (\w+)$", re.MULTILINE)
MODULE = "env PYTHONPATH=tools /usr/bin/python3 -B -m tests.run_module"
ACROSS = "tests/guest/across"

# Each kernel with the rdma-core of its own time.
ROVE_PAIRS = [("newest", "sid"), ("6.1", "bookworm"), ("6.12", "trixie")]
RXE_PAIRS = [("newest", "sid"), ("5.10", "bullseye")]
# Without --all, the kernels share the longer jobs.
USUAL_JOBS = {"newest": ("driver", "upstream", "programs", "memory-wire",
                         "rxe-verbs"),
              "5.10": ("rxe-programs",),
              "6.1": ("interop", "programs", "memory", "rovectl"),
              "6.12": ("verbs", "memory-from-rxe", "mishaps", "workloads",
                       "mpi")}
WORKLOAD_PACKAGES = ("ucx-utils", "libfabric-bin", "openmpi-bin", "nvme-cli",
                     "fio", "tcpdump", "nftables", "python3-mpi4py")
DEBUG_PAIR = ("debug", "trixie")
# What passes of rdma-core's suite; on rxe, as with the stock provider.
UPSTREAM_PASSES = {("rove", "sid"): 181, ("rove", "bookworm"): 135,
                   ("rove", "trixie"): 156,
                   ("rxe", "sid"): 135, ("rxe", "bookworm"): 86}

# The files of tests/verbs, by what they need.
TRAFFIC = "transfer datagram multicast memory srq cq"
PROVIDER = "device process refusal state domain"
PROTOCOL = "reliable status opcodes"
OWN_DRIVER = "machine isolation"
BOTH_OURS = f"{TRAFFIC} {PROVIDER} {PROTOCOL} {OWN_DRIVER}"
OWN_LINKS = ("direct outage packets recovery trains doorbell idle kernel "
             "self diagnosis greed starved headers")
# These need the rove driver only at the far end.
MEMORY = "paging remap fault stall advice window grant"
PLACEMENT = "placement"
BEYOND_RXE = f"xrc {PLACEMENT} time rereg dm import purge"
RACE = "race"
ONLY_RXE = "trust vector"
LIMITS = "limits"
MISHAPS = "mishap"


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


def in_turn(*commands):
    """Names each command in the output, and runs all even if one fails."""
    return "".join(f"echo == {shlex.quote(command[:100])}; "
                   f"{command} || failed=1; "
                   for command in commands) + "exit ${failed-0}"


def in_guest(kernel, userland, *commands, **options):
    if kernel == "debug":
        commands += ("tests/guest/check-leaks",)

    def job():
        machine = Machine(kernel, userland, timeout=3600,
                          **{"memory": 2048, **options})
        output = io.BytesIO()
        try:
            status = run(machine, ["sh", "-c", in_turn(*commands)],
                         stdout=output, stderr=output)
        except LabError as error:
            status = 1
            output.write(f"\n{error}".encode())
        return status, output.getvalue().decode(errors="replace")
    return job


def upstream(driver, userland):
    return ("python3 -B tests/guest/upstream.py "
            f"{UPSTREAM_PASSES[driver, userland]}")


def programs(*classes):
    return " ".join([MODULE, *(f"tests.guest.test_{name}"
                               for name in classes)])


def programs_job(kernel, userland):
    tests = programs("programs.Direct", "programs.Wire", "pyverbs")
    return in_guest(kernel, userland, f"{ACROSS} rove {tests}", devices=0)


def rovectl_job(kernel, userland):
    roots = ":".join(str(images.userland(suite))
                     for suite in ("bullseye", "sid"))
    # The first needs a guest without modules, and the last leaves it locked.
    tests = programs("rovectl.Commands", "containers", "doctor.Device",
                     "doctor.NoDevice", "doctor.Kernel", "doctor.SecureBoot")
    return in_guest(kernel, userland,
                    f"ROVE_TEST_ROOTS={shlex.quote(roots)} {tests}", devices=0)


def mishap_jobs(kernel, userland, verbs):
    if kernel != "debug":
        yield "mishaps", in_guest(kernel, userland,
                                  "modprobe -a rdma_rove ib_uverbs",
                                  f"{verbs} {MISHAPS}", devices=0)
        return
    # Each part names some of the tests, and takes about as long.
    for part, names in enumerate(("killed link_goes link_stays mtu_changes "
                                  "mtu_stays allocations_fail cq_overflows",
                                  "address_goes address_changes _is_deleted "
                                  "module_is")):
        yield f"mishaps-{part}", in_guest(
            kernel, userland, "modprobe -a rdma_rove ib_uverbs",
            f"ROVE_TEST_ROUNDS=20 {verbs} {names}", devices=0)


def workload_jobs(kernel):
    def guest(*classes, rounds=0):
        return in_guest(kernel, "trixie",
                        f"ROVE_TEST_ROUNDS={rounds} {programs(*classes)}",
                        devices=2, more_packages=WORKLOAD_PACKAGES)

    if kernel != "debug":
        yield "workloads", guest(
            *(f"workloads.{name}" for name in (
                "Ucx", "Fabric", "Examples", "OneDevice", "NotForRoce",
                "Firewall")),
            "storage.Quick")
        yield "mpi", guest("workloads.Mpi")
    yield "storage", guest("storage.Outages", "storage.Unloading",
                           rounds=3 if kernel == "debug" else 50)


def beyond_rxe_job(kernel, userland, verbs):
    return in_guest(
        kernel, userland,
        *(f"ROVE_TEST_PEER={peer} {paging} {verbs} {BEYOND_RXE}"
          for peer in ("rove0", "rove1")
          for paging in ("", "ROVE_TEST_ON_DEMAND=1")), devices=2)


def rove_jobs(kernel, userland, verbs, everything):
    def guest(*commands, devices):
        return in_guest(kernel, userland, *commands, devices=devices)

    both_ours = f"{verbs} {BOTH_OURS}"
    on_wire = f"ROVE_TEST_PEER=rove1 {both_ours}"
    narrow = ["ip link set lab0 mtu 1500 && ip link set lab1 mtu 1500",
              on_wire] * everything
    yield "verbs", guest(both_ours, on_wire, *narrow, devices=2)

    one_stock = f"{verbs} {TRAFFIC} {PROTOCOL}"
    with_rxe = [f"ROVE_TEST_DEVICE=rove1 ROVE_TEST_PEER=rxe0 {one_stock}",
                f"ROVE_TEST_DEVICE=rxe0 ROVE_TEST_PEER=rove1 {one_stock}",
                programs("programs.RxeServer", "programs.RxeClient")]
    yield "interop", guest(
        f"{ACROSS} rxe sh -c {shlex.quote(in_turn(*with_rxe))}", devices=0)

    yield "programs", programs_job(kernel, userland)

    memory = f"{verbs} {MEMORY} {RACE}"
    yield "memory", guest(memory, programs("examples"), devices=1)
    yield "memory-wire", guest(
        f"ROVE_TEST_PEER=rove1 {ACROSS} rove {memory}", devices=0)
    with_rxe = [
        f"ROVE_TEST_DEVICE=rxe0 ROVE_TEST_PEER=rove1 {verbs} {MEMORY} "
        f"{PLACEMENT}",
        f"ROVE_TEST_DEVICE=rove1 ROVE_TEST_PEER=rxe0 {verbs} {PLACEMENT}"]
    yield "memory-from-rxe", guest(
        f"{ACROSS} rxe sh -c {shlex.quote(in_turn(*with_rxe))}", devices=0)

    on_demand = f"ROVE_TEST_ON_DEMAND=1 {verbs} {TRAFFIC} {PROTOCOL} machine"
    yield "on-demand", guest(on_demand, f"ROVE_TEST_PEER=rove1 {on_demand}",
                             devices=2)

    yield "beyond-rxe", beyond_rxe_job(kernel, userland, verbs)

    if kernel == "debug":
        race = f"env ROVE_TEST_SECONDS=600 {verbs} {RACE}"
        yield "race", guest(race, devices=1)
        yield "race-wire", guest(f"ROVE_TEST_PEER=rove1 {ACROSS} rove {race}",
                                 devices=0)

    def driver():
        client = shlex.quote(str(build_module(kernel,
                                              "tests/kernel/client.ko")))
        # The debug kernel would take too long, emulated.
        limits = LIMITS if everything and kernel != "debug" else ""
        return guest(f"ROVE_TEST_CLIENT={client} {verbs} {OWN_LINKS} {limits}",
                     "ip link delete lab0", programs("links"), devices=1)()
    yield "driver", driver

    if kernel != "debug":
        yield "rovectl", lambda: rovectl_job(kernel, userland)()

    yield from mishap_jobs(kernel, userland, verbs)

    yield "upstream", guest(upstream("rove", userland), devices=1)
    yield "upstream-packets", guest(
        "echo 0 >/sys/class/infiniband/rove0/direct",
        upstream("rove", userland), devices=1)


def rxe_jobs(kernel, userland, verbs, everything):
    """Our provider on the stock driver."""
    yield "rxe-programs", in_guest(kernel, userland,
                                   programs("on_rxe", "pyverbs"), driver="rxe")

    # Programs built on Debian 12 need a newer C library than Debian 11's.
    verbs += f" {TRAFFIC} {PROVIDER} {ONLY_RXE} window"
    doctor = [programs("doctor.OldKernel")] * (kernel in images.WITHOUT_DRIVER)
    yield "rxe-verbs", in_guest(
        kernel, userland.replace("bullseye", "bookworm"), verbs,
        f"ROVE_TEST_PEER=rove1 {verbs}", *doctor, driver="rxe", devices=2)

    if everything and (kernel, userland) in ROVE_PAIRS[:2]:
        yield "rxe-upstream", in_guest(kernel, userland,
                                       upstream("rxe", userland), driver="rxe")


def package_job(kernel, build_packages, test):
    def job():
        with tempfile.TemporaryDirectory() as name:
            try:
                build_packages(Path(name))
                packages.prepare_system(Path(name), kernel)
            except AssertionError as error:
                return 1, str(error)
            # With rxe as its driver, the lab brings no rdma_rove of its own.
            return in_guest(
                kernel, "host", f"ROVE_TEST_PACKAGES={shlex.quote(name)} "
                f"ROVE_TEST_FILES='{BOTH_OURS}' {programs(test)}",
                driver="rxe", devices=0, memory=4096)()
    return job


def installation_jobs(everything):
    if everything:
        for kernel in ("6.1", "6.12"):
            yield f"packages/deb/{kernel}", package_job(
                kernel, packages.build_debs, "packages.Debian")
        yield "packages/rpm/6.1", package_job("6.1", packages.build_rpms,
                                              "packages.Rpm")
        yield "packages/lab", on_host(
            f"{MODULE} tests.host.test_packages.InstalledLab")
    yield "packages/build", on_host(f"{MODULE} tests.host.test_packages.Build")


def transport_jobs(everything):
    folder = shlex.quote(str(build_transport_tests()))
    seeds = 100000 if everything else 5000
    yield "clmul", on_host(f"{folder}/test-clmul")
    yield "simulator", on_host(f"{folder}/simulate 0 {seeds}")

    # The short run is the same each time.
    length = "-max_total_time=600" if everything else "-seed=1 -runs=100000"
    for name in ("parser", "requester", "responder"):
        yield f"fuzz/{name}", on_host(
            f"{folder}/fuzz-{name} {length} -verbosity=0 -timeout=20 "
            f"-artifact_prefix={folder}/ && echo PASS fuzz.{name}")


def host_jobs(tests, everything):
    yield "lab", on_host(f"{MODULE} tests.host.test_lab.Commands "
                         "tests.host.test_lab.Failures")
    if everything:
        yield "lab/new-user", on_host(f"{MODULE} tests.host.test_lab.NewUser")
    yield "icrc", on_host(
        f"VERBS_TESTS={tests}/verbs-tests {MODULE} tests.host.test_icrc")
    yield "card", on_host(f"{MODULE} tests.host.test_card.Card")
    if everything:
        yield "storage/with-rxe", on_host(
            f"{MODULE} tests.host.test_card.Storage")
    yield "install", on_host(f"{MODULE} tests.host.test_install")
    for name in ("fast-path", "failures", "layout"):
        yield f"unit/{name}", on_host(f"timeout 120 {tests}/unit/test-{name}")


def check_every_file_runs():
    named = " ".join([TRAFFIC, PROVIDER, PROTOCOL, OWN_DRIVER, OWN_LINKS,
                      MEMORY, BEYOND_RXE, RACE, ONLY_RXE, LIMITS,
                      MISHAPS]).split()
    for path in Path("tests/verbs").glob("test-*.c"):
        if path.stem.removeprefix("test-") not in named:
            raise LabError(f"no job runs {path}; add it to {__file__}")


def all_jobs(everything):
    check_every_file_runs()
    folder = build("verbs-tests", "unit-tests", "benchmarks", "await-listener",
                   "sparse-region", "window")
    os.environ["ROVE_TEST_BUILD"] = str(folder)
    tests = shlex.quote(str(folder / "tests"))
    verbs = f"{tests}/verbs-tests"
    # The lab's own tests take longest, and so must not come last.
    jobs = dict(host_jobs(tests, everything))

    for kernel, userland in [DEBUG_PAIR] * everything + ROVE_PAIRS:
        for name, job in rove_jobs(kernel, userland, verbs, everything):
            if everything or name in USUAL_JOBS[kernel]:
                jobs[f"{name}/{kernel}/{userland}"] = job
        for name, job in workload_jobs(kernel):
            if everything or name in USUAL_JOBS[kernel]:
                jobs[f"{name}/{kernel}/trixie"] = job
    # A library that has FLUSH, on an RDMA core that has not.
    jobs["beyond-rxe/6.1/trixie"] = beyond_rxe_job("6.1", "trixie", verbs)
    if everything:
        jobs["programs/6.1/bullseye"] = programs_job("6.1", "bullseye")

    every_pair = itertools.product(
        (name for name in images.KERNELS if name != "debug"),
        images.USERLANDS[1:])
    for kernel, userland in every_pair if everything else RXE_PAIRS:
        for name, job in rxe_jobs(kernel, userland, verbs, everything):
            if everything or name in USUAL_JOBS[kernel]:
                jobs[f"{name}/{kernel}/{userland}"] = job

    jobs.update(installation_jobs(everything))
    jobs.update(transport_jobs(everything))
    return jobs
