# SPDX-License-Identifier: GPL-2.0
"""Wall times in --time."""
import datetime

from harness import STOCK_PERF, compile_c, guest
from recordings import TRY, RecordingCase

BERLIN = {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}

SCRIPT = TRY + """
at() { date -us "$1" >/dev/null; }
at '2030-05-06 07:00:00'; uncached --tod -o tod.data -- ./run-work 300
uncached --tod -o - -- ./run-work 200 >pipe.data
uncached -k mono -o stock.data -- ./run-work 200
uncached -k mono -o - -- ./run-work 200 >stock-pipe.data
uncached --tod -k raw -z -o raw.data -- ./run-work 200
uncached --sample-clock=realtime -o sampled.data -- ./run-work 200
uncached -o plain.data -- ./run-work 100
uncached --tod -o back.data -- ./run-work 300 back
at '2030-05-06 00:30:00'; uncached --tod -o forward.data -- ./run-work 100 3000
at '2030-10-27 01:29:00'; uncached --tod -o second.data -- ./run-work 100
"""


class Selection(RecordingCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        compile_c("run-work", cls.dir)
        guest(SCRIPT, cwd=cls.dir)

    def select(self, name, text, **options):
        return self.lines(name, "tod", "--time", text, **options)

    def thirds(self, name):
        tods = self.lines(name, "tod")
        return tods[len(tods) // 3:2 * len(tods) // 3]

    def said(self, *argv, **options):
        return self.tool(*argv, "-f", status=None, **options)

    def test_ends_are_exact_to_the_nanosecond(self):
        for name in ("tod.data", "pipe.data", "stock.data", "stock-pipe.data", "raw.data"):
            with self.subTest(name=name):
                part = self.thirds(name)
                self.assertEqual(self.select(name, f"{part[0]},{part[-1]}"), part)
                inner = [f"{tod[:20]}{int(tod[20:]) + step:09}"
                         for tod, step in ((part[0], 1), (part[-1], -1))]
                self.assertEqual(self.select(name, ",".join(inner)), part[1:-1])

    def test_wall_time_from_the_samples_alone(self):
        part = self.thirds("sampled.data")
        found = self.select("sampled.data", f"{part[0]},{part[-1]}")
        self.assertLessEqual(len(set(found) ^ set(part)), len(part) // 4)

    def test_spellings(self):
        tods, part = self.lines("tod.data", "tod"), self.thirds("tod.data")
        start, end = part[0], part[-1]
        for text, expected in (
                (f"{start.replace(' ', 'T')}Z,{end.replace(' 07', 'T09')}+02:00", part),
                (f"{start},{end}".replace(".", ","), part),
                (f"{start[11:]},{end[11:]}", part),
                (f"{start[:-3]},{end[:-3]}", part),
                (f"{start},", tods[tods.index(start):]),
                (f",{end}", tods[:tods.index(end) + 1])):
            with self.subTest(text=text):
                self.assertEqual(self.select("tod.data", text), expected)

    def test_an_end_relative_to_the_start(self):
        tods, start = self.lines("tod.data", "tod"), self.thirds("tod.data")[0]
        end = datetime.datetime.fromisoformat(start[:26]) + datetime.timedelta(milliseconds=50)
        end = end.isoformat(" ", "microseconds") + start[26:]
        expected = [tod for tod in tods if start <= tod <= end]
        self.assertEqual(self.select("tod.data", f"{start},+50ms"), expected)
        seconds = self.lines("tod.data", "time")[tods.index(start)].rstrip(":")
        self.assertEqual(self.select("tod.data", f"{seconds},+50ms"), expected)

    def test_a_time_without_a_zone_is_local(self):
        part = self.thirds("tod.data")
        local = [tod.replace(" 07:", " 09:") for tod in part]
        self.assertEqual(self.select("tod.data", f"{local[0]},{local[-1]}", env=BERLIN), local)

    def test_report(self):
        part = self.thirds("tod.data")
        rows = self.profile("tod.data", "comm", "--time", f"{part[0]},{part[-1]}")
        self.assertEqual(sum(count for _, count in rows), len(part))

    def test_a_pipe(self):
        def piped(text):
            return self.tool("script", "-i", "-", "--ns", "-F", "tod", "--time", text, text=False,
                             input=(self.dir / "pipe.data").read_bytes(), status=None)

        part = self.thirds("pipe.data")
        out = piped(f"{part[0][11:]},{part[-1][11:]}").stdout.decode()
        self.assertEqual([line.strip() for line in out.splitlines()], part)
        self.assertIn(b"lies outside the recording", piped("12:00,13:00").stderr)
        self.assertNotEqual(piped("12:61,").returncode, 0)

    def test_stock_forms_select_what_stock_selects(self):
        times = [time.rstrip(":") for time in self.lines("stock.data", "time")]
        for text in (f"{times[5]},{times[20]}", f",{times[9]}", f"{times[9]},", "10%/2",
                     f"{times[1]},{times[4]} {times[8]},{times[12]}", "0%-10%,30%-40%"):
            with self.subTest(text=text):
                self.assertEqual(self.lines("stock.data", "time", "--time", text),
                                 self.lines("stock.data", "time", "--time", text, perf=STOCK_PERF))

    def test_outside(self):
        for command in ("script", "report"):
            result = self.said(command, "-i", "tod.data", "--time", "2030-05-06 08:00,+1s")
            self.assertNotEqual(result.returncode, 0)
            self.assertRegex(result.stderr, r"(?s)outside the recording.*"
                                            r"2030-05-06 07:00:\S+ \+0000 to 2030-05-06 07:0")

    def test_partly_outside(self):
        result = self.said("script", "-i", "tod.data", "-F", "tod", "--time", "06:00,08:00")
        self.assertEqual(len(result.stdout.splitlines()), len(self.lines("tod.data", "tod")))
        self.assertIn("06:00:00 +0000 lies outside", result.stderr)

    def test_no_wall_time(self):
        result = self.said("script", "-i", "plain.data", "--time", "07:00,08:00")
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("perf record --tod", result.stderr)

    def test_a_backward_step(self):
        tods = self.lines("back.data", "tod")
        step = next(i for i in range(1, len(tods)) if tods[i] < tods[i - 1])
        start, end = tods[step + 2], min(tods[step - 2], tods[-2])
        expected = [tod for tod in tods if start <= tod <= end]
        self.assertNotEqual(expected, sorted(expected))
        self.assertEqual(self.select("back.data", f"{start},{end}"), expected)
        self.assertRegex(self.said("script", "-i", "back.data", "--time", f"{start},{end}").stderr,
                         r"(?s)occurred twice.*range of the recording is 2030")

    def test_the_end_of_summer_time(self):
        whole = self.lines("second.data", "tod", env=BERLIN)
        self.assertEqual(self.select("second.data", "02:28,02:35", env=BERLIN), whole)
        said = self.said("script", "-i", "second.data", "--time", "02:28,", env=BERLIN).stderr
        self.assertRegex(said, r"(?s)occurred twice.*Taking the second.*range of the recording")

    def test_a_gap_left_by_a_step(self):
        result = self.said("script", "-i", "forward.data", "--time", "00:50,01:00")
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("in a gap", result.stderr)
