# SPDX-License-Identifier: GPL-2.0
"""Run our kselftests in one guest, and present each of their cases as a test."""
import re

import harness

SOURCES = "tools/testing/selftests/perf_events"
PROGRAMS = sorted(path.stem for path in (harness.TOP / SOURCES).glob("*.c"))


def build(program, directory, *cflags, cc="gcc"):
    """Build a kselftest against the headers that the patched kernel exports."""
    harness.run(cc, "-O1", "-Wall", "-Werror", "-pthread", "-D_GNU_SOURCE=", *cflags,
                "-isystem", harness.BUILD / "uapi", "-idirafter", "/usr/include/x86_64-linux-gnu",
                harness.BUILD / "linux" / SOURCES / f"{program}.c", "-o", directory / program)


def cases(program):
    source = (harness.TOP / SOURCES / f"{program}.c").read_text()
    return re.findall(r"^TEST(?:_F)?\((?:\w+, )?(\w+)\)", source, re.MULTILINE)


class Suite(harness.Case):
    cc = "gcc"
    cflags = ()
    vm_options = ("--parallel",)

    def __init_subclass__(cls):
        for program in PROGRAMS:
            for case in cases(program):
                setattr(cls, f"test_{program}_{case}",
                        lambda self, program=program, case=case: self.check(program, case))

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        for program in PROGRAMS:
            build(program, cls.dir, *cls.cflags, cc=cls.cc)
        harness.guest("".join(f"PERF_TEST_SET_CLOCK=1 ./{name} >{name}.tap 2>&1 || true\n"
                              for name in PROGRAMS), *cls.vm_options, cwd=cls.dir)

    def check(self, program, case):
        tap = (self.dir / f"{program}.tap").read_text()
        found = re.search(rf"RUN +\w+\.{case} \.\.\..*?^(not )?ok \d+ ([^\n]*)", tap, re.S | re.M)
        self.assertTrue(found, tap)
        self.assertFalse(found[1], found[0])
        if "# SKIP" in found[2]:
            self.skipTest(found[2].split("# SKIP")[1].strip())
