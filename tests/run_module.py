# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Runs unittest modules, and prints a line for each test as matrix.py reads.

Usage: python3 -m tests.run_module MODULE...
"""

import re
import sys
import unittest


class Lines(unittest.TestResult):
    def report(self, verdict, test, detail=""):
        name = re.sub(r"\btest_", "", test.id().split(".", 2)[-1])
        print(f"{verdict} {name}{detail}", flush=True)

    def addSuccess(self, test):
        self.report("PASS", test)

    def addSkip(self, test, reason):
        self.report("SKIP", test, f": {reason}")

    def addError(self, test, error):
        super().addError(test, error)
        print(self.errors[-1][1])
        self.report("FAIL", test)

    addFailure = addError

    def addSubTest(self, test, subtest, error):
        if error:
            self.addError(subtest, error)


result = Lines()
unittest.defaultTestLoader.loadTestsFromNames(sys.argv[1:]).run(result)
sys.exit(not result.wasSuccessful())
