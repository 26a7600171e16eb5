# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Boots a guest, runs one command in it and judges how that went."""

import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import images, initramfs
from .build import programs
from .host import LabError, call
from .ports import Descriptor, Ports, Sink

KERNEL_TROUBLE = re.compile(
    r"\] (WARNING: |BUG: |UBSAN: |Call Trace:|Kernel panic|INFO: task "
    r"|rcu: INFO: |unregister_netdevice: waiting)")
# The last three spare an emulated machine tests that it is too slow for.
KERNEL_OPTIONS = ("console=ttyS0 quiet panic=-1 mitigations=off nokaslr "
                  "no_timer_check tsc=reliable cryptomgr.notests")


@dataclass(frozen=True)
class Cable:
    """A virtio card, joined to another guest's by a pair of sockets."""

    descriptor: int
    mac: str
    # Gets each frame that leaves or reaches the card, in pcap's format.
    capture: Path


@dataclass(frozen=True)
class Machine:
    kernel: str = "6.1"
    userland: str = "host"
    # Unpacked into any userland but the host's.
    more_packages: Sequence[str] = ()
    # By default rove, where the kernel can have it.
    driver: str | None = None
    devices: int = 1
    cpus: int = 2
    memory: int = 1024
    timeout: int = 600
    shares: Sequence[Path] = ()
    # One guest nanosecond is then one instruction. Takes a single CPU.
    count_instructions: bool = False
    cable: Cable | None = None


def kvm_is_offered() -> bool:
    """Some hosts have a /dev/kvm that opens but cannot run a stock kernel."""
    flags = set(Path("/proc/cpuinfo").read_text().split())
    return (bool(flags & {"vmx", "svm"})
            and os.access("/dev/kvm", os.R_OK | os.W_OK))


def _processor(machine: Machine) -> list[str]:
    if machine.count_instructions:
        # A string instruction would count once for each byte.
        return ["-accel", "tcg", "-icount", "shift=0,sleep=off",
                "-cpu", "max,-erms,-fsrm,-fsrs,-fsrc,-fzrm"]
    # QEMU takes the first accelerator that starts.
    kvm = ["-accel", "kvm"] if kvm_is_offered() else []
    return [*kvm, "-accel", "tcg", "-cpu", "max", "-smp", str(machine.cpus)]


def _kernel_options(machine: Machine) -> str:
    """A guest that is stalled while it times its TSC gets a clock that races.

    The TSC is the host's, unless it counts instructions.
    """
    if machine.count_instructions:
        return KERNEL_OPTIONS
    with programs() as built:
        return f"{KERNEL_OPTIONS} tsc_early_khz={int(call(built / 'tsc'))}"


def _export(folder: Path, tag: str, options: str = "") -> list[str]:
    path = str(folder).replace(",", ",,")
    return ["-virtfs", f"local,path={path},mount_tag={tag},"
            f"security_model=none,multidevs=remap{options}"]


def _driver(machine: Machine) -> str:
    if machine.kernel not in images.WITHOUT_DRIVER:
        return machine.driver or "rove"
    if machine.driver == "rove":
        raise LabError("the rove driver needs Linux 6.1 or later")
    return "rxe"


def _qemu(machine: Machine, work: Path, script: str,
          interactive: bool) -> list[str]:
    driver = _driver(machine)
    tools = images.tools()
    kernel = images.kernel(machine.kernel)
    borrowed = [] if machine.userland == "host" else initramfs.user_folders()
    initrd = initramfs.pack(work, machine.kernel, {
        "root": images.userland(machine.userland, machine.more_packages),
        "modules": kernel / "usr/lib/modules",
        "borrowed": shlex.join(map(str, borrowed)),
        "shares": shlex.join(map(str, machine.shares)),
        "workdir": Path.cwd(),
        "driver": driver,
        "devices": machine.devices,
        "terminal": ("cols {} rows {}".format(*shutil.get_terminal_size())
                     if interactive else ""),
    }, script)
    argv = ["setpriv", "--pdeathsig", "KILL",
            *images.program(tools, "qemu-system-x86_64"),
            "-L", f"{tools}/usr/share/qemu",
            "-L", f"{tools}/usr/share/seabios",
            "-nodefaults", "-no-user-config", "-display", "none",
            "-nic", "none", "-no-reboot", *_processor(machine),
            "-m", str(machine.memory), "-kernel", str(kernel / "vmlinuz"),
            "-initrd", str(initrd), "-append", _kernel_options(machine),
            "-serial", f"file:{work}/kernel.log", "-device", "virtio-serial",
            *_export(Path("/"), "host", ",readonly=on")]
    for number, share in enumerate(machine.shares):
        argv += _export(share, f"share{number}")
    if cable := machine.cable:
        argv += ["-netdev", f"socket,id=cable,fd={cable.descriptor}",
                 "-device",
                 f"virtio-net,netdev=cable,mac={cable.mac},romfile=",
                 "-object", "filter-dump,id=dump,netdev=cable,"
                 f"file={str(cable.capture).replace(',', ',,')}"]
    if interactive:
        argv += ["-chardev", "stdio,id=terminal,signal=off",
                 "-device", "virtconsole,chardev=terminal"]
    return argv


def _judge(work: Path, status: int | None, problem: str | None) -> int:
    log = "".join(path.read_text(errors="replace")
                  for path in sorted(work.glob("*.log")))
    if "Kernel panic" in log:
        problem = "the guest's kernel panicked"
    elif not problem and KERNEL_TROUBLE.search(log):
        problem = "the guest's kernel logged a warning"
    if problem or status is None:
        raise LabError(f"{problem or 'the guest stopped early'}; its log:\n"
                       f"{log.rstrip()}")
    return status


def run(machine: Machine, command: Sequence[str], *,
        stdin: Descriptor | None = None, stdout: Sink = Descriptor(1),
        stderr: Sink = Descriptor(2), interactive: bool = False) -> int:
    """Returns the command's status, or raises LabError with the guest's log.

    An interactive command gets the terminal instead of the three streams.
    """
    script = initramfs.command_script(command, machine.userland)
    status = problem = None
    with (tempfile.TemporaryDirectory(prefix="rove-lab.") as folder,
          contextlib.closing(Ports()) as ports):
        work = Path(folder)
        argv = _qemu(machine, work, script, interactive) + ports.qemu_options()
        cable = [machine.cable.descriptor] if machine.cable else []
        with open(work / "qemu.log", "w") as log:
            qemu = subprocess.Popen(
                argv, pass_fds=ports.qemu_descriptors() + cable, stderr=log,
                stdin=None if interactive else subprocess.DEVNULL)
        deadline = (time.monotonic() + machine.timeout if machine.timeout
                    else None)
        try:
            status = ports.relay(stdin, stdout, stderr, deadline)
        except TimeoutError:
            problem = f"the guest did not finish in {machine.timeout} s"
        finally:
            # Killed outright, QEMU would leave the terminal raw.
            qemu.send_signal(signal.SIGTERM if interactive else signal.SIGKILL)
            qemu.wait()
        return _judge(work, status, problem)
