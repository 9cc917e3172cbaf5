# SPDX-License-Identifier: GPL-2.0
"""perf latency: its options, its outputs and its recordings."""
import json
import os
import re
import shutil
import struct
from xml.etree import ElementTree

import harness
import latency
from harness import perf
from latency import LENIENT, SECOND, US

FIRMWARE = "v2 <b>&\"\x1b[2J"
# Whatever goes wrong, nothing may take one of the host's CPUs.
NO_REALTIME = ("prlimit", "--rtprio=0", "setpriv", "--inh-caps=-all", "--ambient-caps=-all",
               *(("--bounding-set=-sys_nice",) if os.geteuid() == 0 else ()))
SVG = "{http://www.w3.org/2000/svg}"


class Host(harness.Case):
    def test_nonsense_starts_nothing(self):
        for argv, message in (
                ("recrod", "unexpected 'recrod'"),
                ("--json report", "come first"),
                ("record now", "unexpected 'now'"),
                ("record --duration=0", "out of range"),
                ("record --duration=5x", "not a time"),
                ("record --threshold=-3", "not a time"),
                ("record --width=2s --window=1s", "longer than --window"),
                ("record -C 0-99999999", "not a list of CPUs"),
                ("record --frequency=9", "unknown option"),
                ("record --duration", "requires a value"),
                ("record -o -", "not a pipe"),
                ("report --duration=1", "unknown option"),
                ("report", "perf.data"),
                ("diff one", "two recordings")):
            with self.subTest(argv):
                result = harness.run(*NO_REALTIME, harness.PERF, "latency", *argv.split(),
                                     cwd=self.dir, status=1)
                self.assertIn(message, result.stderr)
                self.assertEqual((result.stdout, list(self.dir.iterdir())), ("", []))

    def test_a_breach_never_reads_as_if_it_were_within_the_limit(self):
        fixture = harness.FIXTURES / "latency-v1.data"
        data = bytearray(fixture.read_bytes())
        for window in latency.samples(fixture, "hwlat_result"):
            at = data.index(struct.pack("<QQ", window["loops"], window["max"]))
            struct.pack_into("<Q", data, at + 8, 10400)
        (path := harness.scratch() / "perf.data").write_bytes(data)
        for limit, status, line in (("10", 2, "11us\n.*\nFAIL: a gap of 10.4 us"),
                                    ("10399ns", 2, "11us\n.*\nFAIL: a gap of 10400 ns"),
                                    ("10.4", 0, "10us\n.*\nPASS")):
            with self.subTest(limit):
                report = perf("latency", "report", path, f"--hardlimit={limit}", status=status)
                self.assertRegex(report.stdout, f"Max Latency: {line}")

    def test_what_is_made_of_a_private_recording_is_private(self):
        directory = harness.scratch()
        shutil.copy(harness.FIXTURES / "latency-v1.data", directory / "perf.data")
        (directory / "perf.data").chmod(0o600)
        perf("latency", "report", "--svg=svg", "--report=txt", "--hardlimit=1h", cwd=directory)
        self.assertEqual([path.stat().st_mode & 0o777 for path in directory.iterdir()], [0o600] * 3)

    def test_a_recording_with_a_hole_does_not_pass(self):
        data = bytearray((harness.FIXTURES / "latency-v1.data").read_bytes())
        start, size = struct.unpack_from("<QQ", data, 40)
        data[start + size // 2:start + size // 2 + 512] = bytes(512)
        (path := harness.scratch() / "perf.data").write_bytes(data)
        self.assertRegex(perf("latency", "report", path, "--hardlimit=1h", status=3).stdout,
                         "INCONCLUSIVE: .*damaged")


class Tool(latency.Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        smbios = "--qemu-arg", "-smbios", "--qemu-arg", f"type=0,vendor=Acme,version={FIRMWARE}"
        harness.guest(latency.script(cls.dir, f"""
            try bare script -qec 'perf latency' /dev/null
            try flags perf latency --duration=1s --window=10s --width=950ms --threshold=20 \\
                --hardlimit=60s --cpu-list=1 --debug
            try silent perf latency --duration=0.1 --quiet
            try watch perf latency --duration=0.3 --threshold=1 --watch --quiet --report=watch.txt

            date +%s%N >json.began
            try json unshare -T --monotonic 5000 -f perf latency record -o json.data \\
                --duration=0.5 --threshold=2 --json --watch --svg=json.svg
            date +%s%N >json.ended
            try text perf latency record -o text.data --duration=0.5 --threshold=2 -C 0,5

            begin step --duration=1h --threshold=2 -C 0 --width=5ms --window=50ms
            sleep 0.5
            date -s '-2 hours' >/dev/null
            sleep 0.5
            finish step INT
            perf record -q -o other.data true

            try stop perf latency --duration=1h --threshold=1 --stop
            try os perf latency --duration=0.2 -C 0 --os --json {LENIENT}
            uname -r >release
            echo 950000 >/proc/sys/kernel/sched_rt_runtime_us
            try tuned unshare -m sh -ec '
                cd /sys/devices/system/cpu
                mount -t tmpfs none cpu0
                mkdir -p cpu0/cpuidle/state0 cpu0/cpuidle/state1 cpu0/cpufreq cpu0/topology
                for state in 0 1; do
                    echo C$state >cpu0/cpuidle/state$state/name
                    echo 133 >cpu0/cpuidle/state$state/latency
                    echo $state >cpu0/cpuidle/state$state/disable
                done
                echo powersave >cpu0/cpufreq/scaling_governor
                echo 0,4 >cpu0/topology/thread_siblings_list
                exec perf latency --duration=1ms -C 0'

            try nodir perf latency --duration=1h --svg=/no/such/dir.svg
            try full perf latency --duration=0.1 --svg=/dev/full
            mount -t tmpfs -o size=16k small /mnt
            try nospace perf latency record -o /mnt/x.data --duration=1h --threshold=1

            as_user="setpriv --reuid=65534 --regid=65534 --clear-groups"
            with() {{ echo "$as_user --inh-caps=$1 --ambient-caps=$1"; }}
            try user $as_user perf latency
            echo -1 >/proc/sys/kernel/perf_event_paranoid
            try relaxed $as_user perf latency
            try perfmon $(with +perfmon) perf latency
            try capable $(with +perfmon,+sys_nice) perf latency --duration=0.1 {LENIENT}
            """), "--parallel", *smbios, cwd=cls.dir)

    def latency(self, *argv, **options):
        return perf("latency", *argv, cwd=self.dir, **options)

    def edited(self, name, *replacements):
        """A copy of json.data with some bytes replaced by as many others."""
        data = (self.dir / "json.data").read_bytes()
        for old, new in replacements:
            self.assertIn(old, data)
            data = data.replace(old, new)
        (self.dir / f"{name}.data").write_bytes(data)

    def test_the_bare_command_is_short_and_shows_progress(self):
        self.assert_status("bare", 0, 2)
        self.assertRegex(self.text("bare.out"), r"(?s)\d+% of 5 s: \d+ gaps.*\n(PASS|FAIL): ")

    def test_hwlatdetects_command_line_works(self):
        self.assert_status("flags", 0)
        for line in ("CPUs +1$", "Watching +950 ms of every 10 s, for 1 s", "Threshold +20 us",
                     "chopped into windows of at most 95 ms", "Hard limit +1 min",
                     r"^Max Latency: (\d+us|Below threshold)$", r"^Samples exceeding threshold"):
            self.assertRegex(self.text("flags.out"), "(?m)" + line)

    def test_the_ioctl_is_the_default_and_os_traces(self):
        self.assertEqual(self.printed("json")["method"], "irqs-off")
        report = self.printed("os")
        self.assertEqual(report["method"], "traced")
        self.assertIn(("irq", "local_timer"),
                      [(row["kind"], row["name"]) for row in report["sources"]])

    def test_stop_ends_the_run_at_the_first_breach(self):
        self.assert_status("stop", 2)
        self.assertRegex(self.text("stop.out"), "(?s)until the first breach.*Loops.*FAIL")

    def test_the_report_lists_the_tuning(self):
        for line in (r"Idle states +held off while measuring: C0 \(133 us\)",
                     "Frequency governor +powersave", "SMT siblings +CPUs 0,4 share cores",
                     "Isolation +none", "NMI watchdog +(on|off)",
                     "Real-time throttling +after 950 ms of every 1 s"):
            self.assertRegex(self.text("tuned.out"), f"(?m)^  {line}$")

    def test_quiet_prints_nothing(self):
        self.assert_status("silent", 0, 2)
        self.assertEqual(self.text("silent.out") + self.text("silent.err"), "")

    def test_watch_and_the_report_file_give_every_gap(self):
        self.assert_status("watch", 2)
        watched = [(latency.wall_ns(line), *line.split()[3:5])
                   for line in self.text("watch.out").splitlines()]
        filed = re.findall(r"(?m)^ts: (\d+)\.(\d{9}), inner:(\d+), outer:0, cpu:(\d+), "
                           r"duration_ns:(\d+), cause:unknown$", self.text("watch.txt"))
        self.assertTrue(watched)
        self.assertEqual([(int(s + ns), cpu, length) for s, ns, _, cpu, length in filed], watched)
        self.assertEqual([int(gap[2]) for gap in filed], [int(gap[4]) // US for gap in filed])

    def test_json_has_the_promised_keys_and_adds_up(self):
        report = self.printed("json")
        self.assertEqual(report["verdict"], "fail")
        self.assertEqual(len(report["gaps"]) + report["gaps_unlisted"],
                         sum(cpu["gaps"] for cpu in report["cpus"]))
        for cpu in report["cpus"]:
            self.assertLessEqual({"cpu", "loops", "measured_ns", "min_ns", "max_ns", "sum_ns",
                                  "gaps", "nmi", "smi", "steal_ns"}, set(cpu))
            self.assertEqual(sum(bin["count"] for bin in cpu["histogram"]),
                             cpu["gaps"] - cpu["gaps_overflowed"])
        for gap in report["gaps"]:
            self.assertRegex(gap["tod"], r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{9}Z$")
            self.assertTrue(int(self.text("json.began")) < latency.wall_ns(gap["tod"])
                            < int(self.text("json.ended")))

    def test_percentiles_are_those_of_the_gaps(self):
        gaps = latency.samples(self.dir / "json.data", "hwlat_gap")
        cpu = max(self.printed("json")["cpus"], key=lambda cpu: cpu["gaps"])
        lengths = sorted(gap["duration_ns"] for gap in gaps if gap["cpu"] == cpu["cpu"])
        for key, permille in ("p50_ns", 500), ("p90_ns", 900), ("p99_ns", 990), ("p999_ns", 999):
            exact = lengths[(len(lengths) * permille - 1) // 1000]
            self.assertTrue(exact <= cpu["percentiles"][key] <= exact * 1.01, key)

    def test_every_json_key_is_documented(self):
        diff = self.latency("diff", "--json", "json.data", "text.data", status=2)
        self.assertEqual(latency.undocumented(json.loads(diff.stdout)), set())

    def test_the_report_says_which_machine_and_its_text_stays_text(self):
        machine = self.printed("json")["machine"]
        self.assertIn('Acme v2 <b>&"\\x1b[2J', machine["firmware"])
        self.assertEqual(machine["hypervisor"], "QEMU TCG")
        self.assertEqual(machine["kernel"].split()[0], self.text("release").strip())
        self.assertIn("QEMU", machine["cpu"])
        self.assertIn(machine["firmware"], self.text("text.out"))
        self.assertIn(machine["firmware"],
                      "".join(ElementTree.parse(self.dir / "json.svg").getroot().itertext()))

    def test_the_picture_has_each_gap_and_bin_inside_it(self):
        report, svg = self.printed("json"), ElementTree.parse(self.dir / "json.svg").getroot()
        marks = svg.findall(f"{SVG}g/{SVG}path")
        self.assertEqual(len(marks), len(report["gaps"]))
        points = [tuple(map(float, re.match(r"M([\d.]+) ([\d.]+)", mark.get("d")).groups()))
                  for mark in marks]
        self.assertTrue(all(x < int(svg.get("width")) and y < int(svg.get("height"))
                            for x, y in points))
        highest = min(y for _, y in points)
        self.assertIn(f" {report['max_ns']} ns", "".join(
            mark[0].text for mark, (_, y) in zip(marks, points) if y == highest))
        bins = {bin["from_ns"] for cpu in report["cpus"] for bin in cpu["histogram"]}
        self.assertEqual(len(svg.findall(f"{SVG}rect[@class='bin']")), len(bins))

    def test_report_gives_the_same_result_on_another_machine(self):
        self.assertEqual(self.latency("report", "-i", "text.data", status=2).stdout,
                         self.text("text.out"))
        again = self.latency("report", "json.data", "--json", "--svg=again.svg", status=2)
        self.assertEqual(again.stdout, self.text("json.out"))
        self.assertEqual(self.text("again.svg"), self.text("json.svg"))

    def test_report_judges_against_another_limit(self):
        longest = self.printed("json")["max_ns"]
        self.report("json", f"--hardlimit={longest}ns", status=0)
        self.report("json", f"--hardlimit={longest - 1}ns", status=2)
        self.report("text", "--hardlimit=1h", status=3)

    def test_script_shows_each_gap_at_its_wall_time(self):
        for name in "json", "step":
            with self.subTest(name):
                gaps = latency.samples(self.dir / f"{name}.data", "hwlat_gap")
                self.assertGreater(len(gaps), 2)
                # The step may fall inside a gap, which then has a time on either side.
                self.assertLessEqual(sum(gap["tod"] != gap["real_ns"] for gap in gaps),
                                     name == "step")
                self.assertLessEqual({latency.wall_ns(gap["tod"])
                                      for gap in self.report(name)["gaps"]},
                                     {gap["real_ns"] for gap in gaps})

    def test_a_clock_step_is_no_gap(self):
        report = self.report("step")
        self.assertLess(report["max_ns"], 60 * SECOND)
        self.assertLess(latency.wall_ns(report["gaps"][-1]["tod"]),
                        latency.wall_ns(report["start"]) - 7000 * SECOND)

    def test_unpatched_perf_reads_a_recording(self):
        ours, stock = (harness.run(program, "script", "-i", self.dir / "json.data").stdout
                       for program in (harness.PERF, harness.STOCK_PERF))
        self.assertIn("hwlat:hwlat_gap: cpu=", stock)
        self.assertEqual(stock.split(), ours.split())

    def test_steal_time_is_named_from_recorded_values(self):
        gap = max(latency.samples(self.dir / "json.data", "hwlat_gap"),
                  key=lambda gap: gap["duration_ns"])

        def raw(steal_ns, known):
            return struct.pack("<QQ4I", gap["duration_ns"], steal_ns, gap["cpu"], 0, 0, known)

        self.edited("steal", (raw(0, gap["known"]), raw(gap["duration_ns"], gap["known"] | 4)))
        self.assertEqual([gap["duration_ns"] for gap in self.report("steal")["gaps"]
                          if gap["cause"] == "steal"], [gap["duration_ns"]])

    def test_diff_shows_a_firmware_change_and_its_effect(self):
        window = max(self.windows("json"), key=lambda window: window["max"])
        self.edited("old", (b"Acme v2", b"Acme v1"),
                    (struct.pack("<QQ", window["loops"], window["max"]),
                     struct.pack("<QQ", window["loops"], 2 * window["max"])))
        text = self.latency("diff", "old.data", "json.data", status=2).stdout
        self.assertRegex(text, "Firmware +Acme v1.* -> Acme v2")
        self.assertRegex(text, r"Max .* -50\.0%")
        self.assertNotIn("Kernel", text)

        diff = json.loads(self.latency("diff", "--json", "old.data", "json.data", status=2).stdout)
        self.assertEqual((diff["machine_changed"], diff["comparable"]), (["firmware"], True))
        self.assertEqual(diff["cpus"][window["cpu"]]["max_ns"],
                         {"before": 2 * window["max"], "after": window["max"]})

    def test_diff_warns_of_different_thresholds(self):
        self.edited("coarse", (b'"threshold_ns":2000', b'"threshold_ns":1999'))
        self.assertIn("thresholds differ",
                      self.latency("diff", "coarse.data", "json.data", status=2).stdout)

    def test_other_files_get_a_reason_and_no_verdict(self):
        self.edited("later", (b'"version":1', b'"version":3'))
        self.edited("garbled", (b'"settings":{', b'"settings":['))
        for name, message in (("other.data", "not made by 'perf latency record'"),
                              ("later.data", "later perf"),
                              ("garbled.data", "damaged"), ("json.svg", "must be a file from")):
            with self.subTest(name):
                result = self.latency("report", "-i", name, status=1)
                self.assertIn(message, result.stderr)
                self.assertEqual(result.stdout, "")

    def test_damaged_samples_never_crash_the_report(self):
        self.assert_survives_damage("text")

    def test_an_output_never_replaces_the_recording(self):
        shutil.copy(self.dir / "json.data", self.dir / "keep.data")
        self.latency("report", "-i", "keep.data", "--svg=./keep.data", status=1)
        self.report("keep", status=2)

    def test_a_file_that_cannot_be_written_is_an_error(self):
        for name, message in (("nodir", "No such file"), ("full", "No space"),
                              ("nospace", "No space")):
            with self.subTest(name):
                self.assert_status(name, 1)
                self.assertIn(message, self.text(f"{name}.err"))
        self.assertRegex(self.text("nospace.out"), "(?s)until interrupted.*Loops")

    def test_a_user_is_told_which_privilege_is_needed(self):
        for name in "user", "relaxed", "perfmon":
            with self.subTest(name):
                self.assert_status(name, 1)
                self.assertRegex(self.text(f"{name}.err"), "(?s)CAP_PERFMON.*CAP_SYS_NICE.*root")
                self.assertEqual(self.text(f"{name}.out"), "")

    def test_those_privileges_are_enough(self):
        self.assert_status("capable", 0)
