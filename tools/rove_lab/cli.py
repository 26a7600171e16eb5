# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The command line."""

import argparse
import dataclasses
import importlib
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from . import images
from .host import IS_CHECKOUT, TREE, LabError, say
from .machine import Machine, run
from .ports import Descriptor

LAB_FAILED = 125


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Keeps argparse's status 2 from passing for the command's."""
        self.print_usage(sys.stderr)
        raise LabError(message)


def _between(lowest: int, highest: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not lowest <= int(text) <= highest:
            raise argparse.ArgumentTypeError(
                f"{text} is not from {lowest} to {highest}")
        return int(text)
    return number


def _folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text).resolve()


def _new_file(text: str) -> Path:
    return _folder(str(Path(text).parent)) / Path(text).name


def _parser() -> Parser:
    system = Parser(add_help=False)
    system.add_argument("--kernel", choices=images.KERNELS,
                        help=f"default: {Machine.kernel}")
    system.add_argument("--userland", choices=images.USERLANDS,
                        help=f"default: {Machine.userland}")

    guest = Parser(add_help=False, parents=[system])
    guest.add_argument("--driver", choices=["rove", "rxe"],
                       help="the kernel driver; default: rove, but on 5.10")
    guest.add_argument("--devices", type=int, choices=[0, 1, 2],
                       help="two are joined by veth; default: 1")
    guest.add_argument("--share", dest="shares", metavar="FOLDER",
                       type=_folder, action="append",
                       help="keep what the guest writes there")
    guest.add_argument("--cpus", metavar="N", type=_between(1, 255),
                       help=f"default: {Machine.cpus}")
    guest.add_argument("--memory", metavar="MIB", type=_between(256, 1 << 20),
                       help=f"default: {Machine.memory}")

    parser = Parser(prog="rove-lab", description="Runs verbs programs on a "
                    "real kernel, in a throw-away QEMU guest.")
    add = parser.add_subparsers(dest="action", required=True).add_parser
    add("demo", parents=[system], help="show a device and a checked transfer")
    runner = add("run", parents=[guest], help="run a command in a guest")
    runner.add_argument("--timeout", metavar="SECONDS",
                        type=_between(0, 1 << 30),
                        help=f"0 for none; default: {Machine.timeout}")
    runner.add_argument("command", metavar="COMMAND", nargs="+",
                        help="the program and its arguments, after --")
    add("shell", parents=[guest], help="open a shell in a guest")
    if not IS_CHECKOUT:
        return parser

    tester = add("test", help="run rove's tests")
    tester.add_argument("--all", action="store_true",
                        help="add the slow jobs, on every kernel")
    tester.add_argument("jobs", metavar="JOB", nargs="*",
                        help="run only the jobs whose names hold this")
    bench = add("bench", parents=[system], help="compare with rxe and TCP")
    bench.add_argument("--json", metavar="FILE", type=_new_file,
                       help="also write the figures there")
    bench.add_argument("--plot", metavar="FILE", type=_new_file,
                       help="draw cost over message size, as SVG")
    bench.add_argument("sections", metavar="SECTION", nargs="*",
                       help="run only these; default: all")
    add("lint", help="run the linters and type checkers on rove")
    return parser


def _act(args: argparse.Namespace) -> int:
    machine = Machine(**{
        field.name: value for field in dataclasses.fields(Machine)
        if (value := getattr(args, field.name, None)) is not None})
    on_terminal = os.isatty(0)
    stdin = None if on_terminal else Descriptor(0)
    if args.action == "demo":
        return run(machine, ["/run/lab/demo"])
    if args.action == "run":
        return run(machine, args.command, stdin=stdin)
    if args.action == "shell":
        # A start-up file would take long, and may expect the host's services.
        shell = ["env", r"PS1=rove-lab:$PWD\$ ", "bash", "--norc"]
        return run(dataclasses.replace(machine, timeout=0), shell,
                   stdin=stdin, interactive=on_terminal)
    # The rest is for rove's developers, and lives with the tests.
    sys.path.insert(0, str(TREE))
    os.chdir(TREE)
    if args.action == "test":
        matrix = importlib.import_module("tests.matrix")
        return int(matrix.main(args.all, args.jobs))
    if args.action == "bench":
        report = importlib.import_module("tests.bench.report")
        return int(report.main(machine, args.sections, args.json, args.plot))
    return int(importlib.import_module("tests.lint").main())


def main() -> int:
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    try:
        return _act(_parser().parse_args())
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except (LabError, OSError) as error:
        say(str(error))
        return LAB_FAILED
