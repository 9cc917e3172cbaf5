# SPDX-License-Identifier: GPL-2.0
"""Each mail of the series passes checkpatch, and builds on the ones before it."""
import os
import re

import harness

BASE = harness.BUILD / "base"
JOBS = f"-j{os.cpu_count()}"


class Series(harness.Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        harness.run(harness.TOP / "scripts/series")
        cls.mails = sorted((harness.BUILD / "series").glob("*.patch"))

    def test_checkpatch(self):
        # The sign-off is the sender's. New files are covered by the MAINTAINERS patch.
        for mail in self.mails:
            with self.subTest(mail.name):
                harness.run(harness.TOP / "scripts/checkpatch", "--no-signoff",
                            "--ignore=FILE_PATH_CHANGES", mail)

    def build_kernel(self, tree):
        """Compile the directories that the series touches, with the options that exist so far."""
        out = self.dir / "kernel"
        out.mkdir(exist_ok=True)
        (out / ".config").write_bytes((harness.BUILD / "kernel/default/.config").read_bytes())
        harness.run("make", "-s", JOBS, "ARCH=x86_64", f"O={out}", "olddefconfig", cwd=tree)
        harness.run("make", "-s", JOBS, "ARCH=x86_64", f"O={out}", "KCFLAGS=-Werror",
                    "kernel/events/", "kernel/time/", cwd=tree, timeout=3600)

    def build_perf(self, tree):
        """Unoptimised, because each change to a common header compiles everything again."""
        harness.run(harness.TOP / "scripts/build-perf", tree, self.dir / "perf", "DEBUG=1",
                    self.dir / "perf/perf", timeout=3600)

    def test_each_patch_builds(self):
        tree = self.dir / "linux"
        harness.run("cp", "-al", f"{BASE}/.", tree)
        for mail in self.mails:
            harness.run("patch", "-p1", "-F0", "-i", mail, cwd=tree)
            code = re.findall(r"^diff --git a/(\S+\.[chly]) ", mail.read_text(), re.M)
            with self.subTest(mail.name):
                if any(name.startswith(("tools/perf/", "tools/lib/")) for name in code):
                    self.build_perf(tree)
                elif any(name.startswith("kernel/") for name in code):
                    self.build_kernel(tree)
