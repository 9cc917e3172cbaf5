# SPDX-License-Identifier: GPL-2.0
"""The kernel and the tool on arm64, and their recordings on the host."""
import json

import harness
import kselftest

ARM64 = ("--kernel", "default", "--arch", "arm64")


class Selftests(kselftest.Suite):
    cc = "aarch64-linux-gnu-gcc"
    cflags = ("-static",)
    vm_options = ARM64


class Tool(harness.Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        harness.guest("""
            perf record --tod --markers --sample-clock -e cpu-clock -g -o perf.data -- \\
                perf mark --span count -- sh -c 'i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done'
            perf script --ns -F tod,marker,clock_raw -G >script
            perf report --spans -t, >spans
            perf latency record -o latency.data --duration 1s --hardlimit 10s --json >latency.json
            perf latency report -i latency.data >latency.txt
        """, *ARM64, cwd=cls.dir)

    def test_the_host_reads_what_the_guest_reads(self):
        for name, argv in (("script", ("script", "--ns", "-F", "tod,marker,clock_raw", "-G")),
                           ("spans", ("report", "--spans", "-t,"))):
            guest = (self.dir / name).read_text()
            self.assertIn("count", guest)
            self.assertEqual(harness.perf(*argv, "-f", cwd=self.dir).stdout, guest)

    def test_latency_states_the_counter_and_what_it_cannot_count(self):
        report = json.loads((self.dir / "latency.json").read_text())
        self.assertEqual([(cpu["nmi"], cpu["smi"]) for cpu in report["cpus"]], [(None, None)] * 2)
        # QEMU's counter runs at 62.5 MHz.
        self.assertRegex((self.dir / "latency.txt").read_text(), r"\b16 ?ns")
