# SPDX-License-Identifier: GPL-2.0
"""--tod in every way that perf records and reads, and beside unpatched perf and kernels."""
import re

import harness
from clock_checks import ClockCase, SECOND, ns, parse_times, step_sizes

MODES = {
    "all": "-a",
    "cpus": "-C 0,1",
    "dwarf": "--call-graph dwarf,1024",
    "zstd": "-z",
    "threads": "--threads",
    "aio": "--aio",
    "perthread": "--per-thread",
}
STEPS = [60 * SECOND, -90 * SECOND]


def profile(output):
    return [line for line in output.splitlines() if re.match(r"# (Samples|Event)|[^#]", line)]


class Modes(ClockCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.boot("""
            work='mark-ms=100 offset-ns=60000000000 mark-ms=100 offset-ns=-90000000000 mark-ms=100'
            """ + "".join(f"rec {name} '--clock-correlate {options}' $work\n"
                          for name, options in MODES.items()) + """
            rec delay '--clock-correlate -D 300' offset-ns=7 sleep-ms=2000 $work
            perf record -q --clock-correlate --markers -m 64 -o - -- \\
                ./clock_brackets pipe.txt $work mark=3000 >pipe.data

            mkfifo /tmp/go /tmp/control /tmp/ack
            sh -c "read x </tmp/go; exec ./clock_brackets pid.txt $work" &
            pid=$!
            perf record -q -B -N --clock-correlate --markers -p $pid -o pid.data \\
                --control fifo:/tmp/control,/tmp/ack &
            echo ping >/tmp/control
            read x </tmp/ack
            echo >/tmp/go
            wait

            switching='mark-ms=100 offset-ns=60000000000 mark-ms=100 switch mark-ms=200
                       offset-ns=-90000000000 mark-ms=100 switch mark-ms=200'
            rec switch '--clock-correlate --switch-output' $switching
            rec snapshot '--clock-correlate --switch-output --overwrite' $switching
            refused tail --tod --overwrite -o -

            spin='i=0; while [ $i -lt 3000 ]; do i=$((i + 1)); done'
            perf record -q -e cpu-clock --clock-correlate -o profile.data -- \\
                sh -c "$spin; ./clock_brackets /dev/null offset-ns=5; $spin"
            for clock in monotonic monotonic_raw realtime; do
                """ + str(harness.STOCK_PERF) + """ record -q -B -N -e cpu-clock -k $clock \\
                    -o stock-$clock.data -- sh -c "$spin"
            done
        """)

    def assert_translated(self, name):
        self.assert_exact(name)
        self.assert_inside(self.times(name, "raw"), self.brackets(name), "monotonic_raw",
                           self.error_bound(name, "monotonic_raw"))

    def stock(self, command, name, *options):
        return harness.run(harness.STOCK_PERF, command, "-f", "-i", self.dir / f"{name}.data",
                           *options)

    def through_pipe(self, name, *argv):
        return harness.perf(*argv, "-i", "-", text=False,
                            input=(self.dir / f"{name}.data").read_bytes()).stdout

    def test_modes(self):
        for name in (*MODES, "pid", "pipe"):
            with self.subTest(name):
                self.assert_translated(name)
                self.assertEqual(step_sizes(self.header(name)), STEPS)

    def test_delay(self):
        self.assert_translated("delay")
        self.assertEqual(step_sizes(self.header("delay")), [7] + STEPS)

    def test_reading_from_a_pipe(self):
        output = self.through_pipe("pipe", "script", "--ns", "-F", "tod,marker").decode()
        self.assert_inside(parse_times(output), self.brackets("pipe"), "realtime")
        output = self.through_pipe("pipe", "script", "--ns", "--clock=raw", "-F", "time,marker")
        self.assert_inside(parse_times(output.decode()), self.brackets("pipe"), "monotonic_raw",
                           SECOND // 1000)
        output = self.through_pipe("pipe", "report", "--tod").decode()
        self.assertEqual(step_sizes(output), STEPS)
        self.assertIn("# wall time : ", output)

    def test_each_output_file_stands_alone(self):
        for name in ("switch", "snapshot"):
            brackets, seen = self.brackets(name), set()
            paths = sorted(self.dir.glob(f"{name}.data.*"))
            self.assertGreaterEqual(len(paths), 3)
            for number, path in enumerate(paths):
                part = f"{name}{number}"
                path.rename(self.dir / f"{part}.data")
                tod = self.times(part, "tod")
                own = {key: brackets[key] for key in tod}
                with self.subTest(part):
                    self.assert_inside(tod, own, "realtime")
                    self.assert_inside(self.times(part, "raw"), own, "monotonic_raw",
                                       self.error_bound(part, "monotonic_raw"))
                seen |= set(tod)
            # A snapshot pauses its events while it is taken.
            self.assertGreaterEqual(len(seen), len(brackets) * (1 if name == "switch" else 0.5))

    def test_snapshot_to_a_pipe_is_refused(self):
        self.assert_refused("tail", "--tod cannot write to a pipe")

    def test_inject(self):
        for source, options in (("all", []), ("all", ["-b"]), ("zstd", []), ("pipe", [])):
            with self.subTest(source=source, options=options):
                self.perf("inject", source, *options, "-o", self.dir / "injected.data")
                (self.dir / "injected.txt").write_text(self.text(f"{source}.txt"))
                self.assert_translated("injected")

    def test_inject_to_a_pipe(self):
        (self.dir / "repiped.data").write_bytes(
            self.perf("inject", "cpus", "-b", "-o", "-", text=False).stdout)
        output = self.through_pipe("repiped", "script", "--ns", "-F", "tod,marker").decode()
        self.assert_inside(parse_times(output), self.brackets("cpus"), "realtime")

    def test_stock_perf_reads_the_same_profile(self):
        options = ("--stdio", "-n", "--sort", "comm,dso,sym")
        stock = self.stock("report", "profile", *options)
        self.assertGreater(len(profile(stock.stdout)), 5)
        self.assertEqual(stock.stdout.count("# Samples"), 1)
        self.assertNotRegex(stock.stderr, "out of order|unknown|not present")
        self.assertEqual(profile(stock.stdout),
                         profile(self.perf("report", "profile", *options).stdout))
        self.assertEqual(profile(self.stock("script", "profile").stdout),
                         profile(self.perf("script", "profile").stdout))

    def test_stock_perf_reads_every_mode(self):
        for name in (*MODES, "pid", "pipe"):
            with self.subTest(name):
                options = ("--ns", "-F", "tid,time")
                self.assertEqual(self.stock("script", name, *options).stdout.split(),
                                 self.perf("script", name, *options).stdout.split())

    def test_stock_inject_loses_the_steps_audibly(self):
        self.stock("inject", "profile", "-o", self.dir / "stripped.data")
        self.assertIn("lost its log of clock steps",
                      self.perf("script", "stripped", "--tod").stderr)

    def test_stock_recordings_keep_their_wall_times(self):
        for clock in ("monotonic", "monotonic_raw", "realtime"):
            for options in (("-F", "tod,time"), ("-F", "+tod", "--ns")):
                with self.subTest(clock=clock, options=options):
                    stock = self.stock("script", f"stock-{clock}", *options).stdout
                    self.assertTrue(stock)
                    self.assertEqual(self.perf("script", f"stock-{clock}", *options).stdout, stock)
        self.assertRegex(self.perf("report", "stock-monotonic", "--tod", "--stdio").stdout,
                         r"# wall time : .*\n# wall time is approximate : recorded without --tod")


class UnpatchedKernel(ClockCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.boot("""
            faults='perf record -B -N -e page-faults -c 1 -d'
            $faults --clock-correlate -o steps.data -- ./clock_brackets steps.txt \\
                mark-ms=500 set-s=3600 mark-ms=500 tai-s=37 mark-ms=500 2>steps.err
            unshare -T --monotonic 5000 --boottime 70000 -f $faults --tod -o namespace.data -- \\
                ./clock_brackets namespace.txt mark=100
            $faults --tod -k perf -o perf.data -- ./clock_brackets perf.txt mark-ms=300
            refused sample --sample-clock
        """, "--kernel", "stock")
        # Without a stable TSC, an event's first page does not say how to read perf's clock.
        cls.boot("""
            perf record -B -N --clock-correlate -o unstable.data true 2>unstable.err
            refused unreadable --clock-correlate=perf
        """, "--kernel", "stock", "--append", "tsc=unstable")

    def test_says_how_approximate(self):
        self.assertRegex(self.text("steps.err"), r"approximate: .* by up to 200 ms")
        self.assertRegex(self.header("steps"), r"approximate : .* up to 200 ms late")

    def test_right_outside_the_stated_stretches(self):
        header = self.header("steps")
        unsure = [(ns(start), ns(end)) for end, start in
                  re.findall(r"# clock step : .* at (\S+), .* unsure from (\S+)", header)]
        self.assertEqual(len(unsure), 2)

        monotonic = self.times("steps", "time", key="addr")
        sure = {key: bracket for key, bracket in self.brackets("steps").items()
                if not any(start <= monotonic[key] <= end for start, end in unsure)}
        self.assertEqual(len({bracket["offset"] for bracket in sure.values()}), 2)
        for clock in ("realtime", "tai", "boottime"):
            self.assert_inside(self.times("steps", clock, key="addr"), sure, clock,
                               self.error_bound("steps", clock))

    def test_time_namespace(self):
        for clock in ("realtime", "boottime"):
            self.assert_inside(self.times("namespace", clock, key="addr"),
                               self.brackets("namespace"), clock,
                               self.error_bound("namespace", clock))

    def test_perfs_own_clock_is_read_through_the_tsc(self):
        self.assert_inside(self.times("perf", "realtime", key="addr"), self.brackets("perf"),
                           "realtime", self.error_bound("perf", "perf"))

    def test_what_needs_the_patches_says_so(self):
        self.assertIn("Leaving out the clock 'perf'", self.text("unstable.err"))
        self.assert_refused("unreadable", r"/dev/perf-clock.*\n.*CONFIG_PERF_CLOCK")
        self.assert_refused("sample", "CONFIG_PERF_SAMPLE_CLOCK")
