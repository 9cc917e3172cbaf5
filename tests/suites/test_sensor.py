# SPDX-License-Identifier: GPL-2.0
"""perf record --sensor, on mock sysfs directories."""
import os
import re

from harness import STOCK_PERF, Case, guest, perf, run

MOCK_FILES = {
    "rapl0/name": "package-0",
    "rapl0/energy_uj": 900_000,
    "rapl0/max_energy_range_uj": 1_000_000,
    "rapl1/name": "package-0",
    "rapl1/energy_uj": 5,
    "hwmon0/name": "chip",
    "hwmon0/temp1_input": -1500,
    "hwmon0/temp1_label": "Core 0",
    "hwmon0/power1_input": 3_500_000,
    "hwmon0/in0_input": 1200,
    "hwmon0/energy1_input": 7_000_000,
    "plain": 42,
}

# The workload moves the sensors. "put FILE VALUE" returns once perf has read the value:
# perf opens the file for each reading, which sets its access time.
WORKLOAD = """
put() {
    echo $2 >new
    touch -a -d @1 new
    mv new $1
    while [ "$(stat -c %X $1)" = 1 ]; do sleep 0.01; done
}
perf mark begins 2>/dev/null
put rapl0/energy_uj 950000
put rapl0/energy_uj 100000
put rapl0/energy_uj 50000
put hwmon0/energy1_input 1000000
put hwmon0/energy1_input 3000000
put hwmon0/in0_input garbage
put hwmon0/in0_input 1300
"""

SENSORS = " ".join(f"--sensor {path}" for path in MOCK_FILES
                   if re.search(r"(_input|/energy_uj|plain)$", path))

SCRIPT = f"""
    results=$PWD
    mkdir /run/mock
    mount -t tmpfs -o strictatime tmpfs /run/mock
    cp -r . /run/mock
    cd /run/mock
    rec() {{ name=$1; shift; perf record -N -B -o $name.data "$@" 2>$name.err; }}
    rec all $MARKERS {SENSORS} --sensor plain --sensor-interval 20ms sh workload.sh
    rec idle --sensor plain --sensor-interval 1s sleep 2.2
    rec machine -a -g --tod --sensor plain sleep 0.3
    rec threads --threads -z --sensor plain sleep 0.3
    unshare -T --monotonic 5000 -f \\
        perf record -q -N -B -o timens.data -k mono -e faults -c 1 --sensor plain true
    perf record -q -o - --sensor plain true >pipe.data
    perf record -q -N -B -o split.data --switch-output=signal --sensor plain \\
        sh -c 'sleep 0.2; kill -USR2 $PPID; sleep 0.5'
    cp -r ./*.data* ./*.err "$results"
"""


def make_mock(directory):
    for name, value in MOCK_FILES.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_text(f"{value}\n")


class OnStockKernel(Case):
    VM_OPTIONS = ("--kernel", "stock")
    MARKERS = ""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        make_mock(cls.dir)
        (cls.dir / "workload.sh").write_text(WORKLOAD)
        guest(f"MARKERS={cls.MARKERS}\n{SCRIPT}", *cls.VM_OPTIONS, cwd=cls.dir)

    def samples(self, name):
        """(command, time, event, text), in order."""
        result = perf("script", "-f", "-i", self.dir / name, "--ns", "-F", "comm,time,event,marker")
        self.assertNotIn("out of order", result.stderr)
        return [(comm, float(time), event, text) for comm, time, event, text
                in re.findall(r"(?m)^ *(.*?) +([\d.]+): +(\S+): (.*)$", result.stdout)]

    def readings(self, name):
        """For each sensor, the values that it went through."""
        series = {}
        for _, _, event, text in self.samples(name):
            if event == "sensor":
                sensor, value = re.fullmatch(r"C\|0\|(.*)\|(.*)", text).groups()
                if series.setdefault(sensor, [])[-1:] != [value]:
                    series[sensor].append(value)
        return series

    def test_names_units_and_wraps(self):
        self.assertEqual(self.readings("all.data"), {
            "package-0": ["0.000000 J", "0.050000 J", "0.200000 J", "1.150000 J"],
            "rapl1/energy_uj": ["0.000000 J"],
            "chip/Core 0": ["-1.500 °C"],
            "chip/power1": ["3.500000 W"],
            "chip/in0": ["1.200 V", "1.300 V"],
            "chip/energy1": ["0.000000 J", "2.000000 J"],
            "plain": ["42"],
        })

    def test_what_is_missing_is_counted(self):
        errors = (self.dir / "all.err").read_text()
        self.assertRegex(errors, r"\d+ of \d+ readings of hwmon0/in0_input failed")
        self.assertIn("hwmon0/energy1_input went down 1 time", errors)
        self.assertEqual(errors.count("The unit of plain is not known"), 1)
        self.assertNotIn("rapl0", errors)

    def test_readings_enclose_the_samples(self):
        for name in "all.data", "timens.data":
            with self.subTest(name):
                samples = self.samples(name)
                self.assertGreater(len({event for _, _, event, _ in samples}), 1)
                self.assertEqual((samples[0][2], samples[-1][2]), ("sensor", "sensor"))

    def test_interval_while_nothing_runs(self):
        times = [time for _, time, event, _ in self.samples("idle.data") if event == "sensor"]
        # The first, one for each second and the last; a stalled guest misses some.
        self.assertGreaterEqual(len(times), 3)
        self.assertLessEqual(len(times), 2 + times[-1] - times[0])

    def test_other_ways_to_record(self):
        parts = [path.name for path in self.dir.glob("split.data.*")]
        self.assertEqual(len(parts), 2)
        for name in ["machine.data", "threads.data", "pipe.data"] + parts:
            with self.subTest(name):
                self.assertEqual(self.readings(name), {"plain": ["42"]})
                self.assertEqual({comm for comm, _, event, _ in self.samples(name)
                                  if event == "sensor"}, {"perf"})

    def test_report_shows_only_the_profile(self):
        report = perf("report", "-f", "--stdio", "-i", self.dir / "all.data").stdout
        self.assertEqual(len(re.findall("of event '", report)), 1)

    def test_unpatched_perf_reads_the_same_profile(self):
        options = ("script", "-f", "-i", self.dir / "machine.data", "-F", "event,time")
        self.assertEqual(run(STOCK_PERF, *options).stdout, perf(*options).stdout)


class OnOurKernel(OnStockKernel):
    VM_OPTIONS = ()
    MARKERS = "--markers"

    def test_beside_markers(self):
        self.assertIn(("marker", "begins"), [sample[2:] for sample in self.samples("all.data")])

    def test_alone_it_keeps_the_default_clock(self):
        attributes = perf("evlist", "-f", "-v", "-i", self.dir / "idle.data").stdout
        self.assertIn("sensor", attributes)
        self.assertNotIn("use_clockid", attributes)


class WithoutAGuest(Case):
    def test_refusals_leave_the_old_recording(self):
        make_mock(self.dir)
        os.mkfifo(self.dir / "fifo")
        (self.dir / "perf.data").write_text("precious")
        for options, message in [
            ("--sensor missing", "Cannot read the sensor missing: No such file"),
            ("--sensor rapl0", "Name one such as energy_uj"),
            ("--sensor rapl0/name", "not a file that holds an integer"),
            ("--sensor fifo", "not a file that holds an integer"),
            ("--sensor-interval 5", "needs a --sensor"),
            ("--sensor plain --sensor-interval 0", "is out of range"),
            ("--sensor plain --sensor-interval soon", "is not a time"),
            ("--sensor plain --sensor-interval 9999999999s", "is out of range"),
        ]:
            with self.subTest(options):
                result = perf("record", *options.split(), "true", cwd=self.dir, status=None)
                self.assertNotEqual(result.returncode, 0)
                self.assertIn(message, result.stderr)
                self.assertEqual((self.dir / "perf.data").read_text(), "precious")
