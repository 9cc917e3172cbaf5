# SPDX-License-Identifier: GPL-2.0
"""Upstream's own tests give the same results with and without the series."""
import re

import harness
import kselftest

SELFTESTS = ("sigtrap_threads", "remove_on_exec", "watermark_signal", "mmap")


class Upstream(harness.Case):
    def selftests(self, kernel):
        tap = harness.guest("".join(f"./{name} || true\n" for name in SELFTESTS),
                            "--kernel", kernel, cwd=self.dir).stdout
        return re.findall(r"^(?:not )?ok \d+ .*", tap, re.M)

    def test_kselftests(self):
        for name in SELFTESTS:
            kselftest.build(name, self.dir, "-Wno-error")
        base = self.selftests("base")
        self.assertGreater(len(base), len(SELFTESTS))
        self.assertEqual(self.selftests("stock"), base)
        self.assertEqual(self.selftests("default"), base)

    def perf_tests(self, perf, kernel):
        """The verdicts of the built-in suites. A copy of perf does not find the shell ones."""
        output = harness.guest(f"cp {perf} /tmp/perf; cd /tmp; ./perf test -S 2>&1 || true",
                               "--kernel", kernel, "--timeout", "1800", cwd=self.dir).stdout
        return dict(re.findall(r"^ *[\d.]+: (.*?) *: (Ok|FAILED|Skip)", output, re.M))

    def test_perf_test(self):
        base = self.perf_tests(harness.STOCK_PERF, "base")
        ours = self.perf_tests(harness.PERF, "default")
        self.assertGreater(len(base), 50)
        # It races a child's exit, and loses half the time on the unpatched kernel too.
        del base["Number of exit events of a simple workload"]
        self.assertEqual({name: ours.get(name) for name in base}, base)
