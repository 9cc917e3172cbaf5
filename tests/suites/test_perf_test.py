# SPDX-License-Identifier: GPL-2.0
"""The tests that ship in tools/perf/tests: each one that is found there is a test here."""
import re

import harness

SHIPPED = harness.TOP / "tools/perf/tests"
SUITE_NAME = r'(?:DEFINE_SUITE\(|struct test_suite suite__\w+ = \{\s*\.desc = )"(.*?)"'


def add_test(case, path, check):
    setattr(case, "test_" + path.stem.replace("-", "_"), lambda self: check(self, path))


class Units(harness.Case):
    def check(self, source):
        for name in re.findall(SUITE_NAME, source.read_text()):
            # A pattern also selects upstream's suites that have it in their names.
            number = re.search(rf"^ *(\d+): {re.escape(name)}$", self.listed, re.M)
            self.assertTrue(number, f"'{name}' is missing from suites.h")
            result = harness.perf("test", "-v", number[1], status=None)
            output = result.stdout + result.stderr
            verdicts = re.findall(r"^ *[\d.]+: .*: (Ok|FAILED!|Skip)", output, re.M)
            self.assertEqual(set(verdicts), {"Ok"}, output[-6000:])

    @classmethod
    def setUpClass(cls):
        result = harness.perf("test", "list")
        cls.listed = result.stdout + result.stderr

    def test_every_listed_suite_is_found(self):
        found = sum(len(re.findall(SUITE_NAME, source.read_text()))
                    for source in SHIPPED.glob("time/*.c"))
        self.assertEqual(found, (SHIPPED / "time/suites.h").read_text().count("&suite__"))

    def test_the_version_names_the_release(self):
        self.assertRegex(harness.perf("--version").stdout,
                         r"\Aperf version \d+\.\d+\.\d+\+perf-time\.\S+\n\Z")


class Shell(harness.Case):
    """In the guest, where none of them has a reason to skip."""

    scripts = sorted(SHIPPED.glob("shell/*.sh"))

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        installed = harness.BUILD / "linux/tools/perf/tests/shell"
        harness.guest("export PERF_TEST_REALTIME=1\n" +
                      "".join(f"status=0; {installed / path.name} >{path.stem}.out 2>&1 ||"
                              f" status=$?; echo $status >{path.stem}.status\n"
                              for path in cls.scripts), cwd=cls.dir)

    def check(self, script):
        self.assertEqual((self.dir / f"{script.stem}.status").read_text(), "0\n",
                         (self.dir / f"{script.stem}.out").read_text())


for source in sorted(SHIPPED.glob("time/*.c")):
    if re.search(SUITE_NAME, source.read_text()):
        add_test(Units, source, Units.check)
for script in Shell.scripts:
    add_test(Shell, script, Shell.check)
