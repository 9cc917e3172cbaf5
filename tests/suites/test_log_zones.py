# SPDX-License-Identifier: GPL-2.0
"""The zone and the year of a log that gives neither."""
import datetime
import os
import re
import time
import zoneinfo

from harness import Case, perf
from span_recording import MS, SEC, START_WALL_NS
from test_spans import SpanCase

MATCH = r"tid=(?<tid>\d+) req=(?<name>\S+) took=(?<took>\S+)"
START = START_WALL_NS // SEC
HOURS = 3 * 3600


class SixHours(SpanCase):
    """So long that it meets the recording even when it is read in the wrong zone"""

    def write_log(self, zone, mtime):
        """A request ends each second. Number 1 is the one that was recorded."""
        path = self.dir / "app.log"
        with open(path, "w") as log:
            for n in range(-HOURS, HOURS):
                when = datetime.datetime.fromtimestamp(START + n, zoneinfo.ZoneInfo(zone))
                took = 300 if n % 900 == 1 else 5
                log.write(f"{when:%F %T}.000 tid=101 req=r{n} took={took}ms\n")
        os.utime(path, (mtime, mtime))
        return path

    def slowest(self, log, zone, **options):
        r = self.recording(markers=False)
        r.work(0, 700 * MS, 101, "idle")
        r.work(700 * MS, SEC, 101, "rebuild")
        r.work(SEC, 2 * SEC, 101, "idle")
        return self.report(r, "--log", log, "--match", MATCH, "--slowest", "1",
                           env={"TZ": zone}, **options)

    def check_refusal(self, log, zone, remedy):
        """The refusal names the zone, with which the right request is found."""
        result = self.slowest(log, zone, status=None)
        self.assertGreater(result.returncode, 0)
        self.assertNotRegex(result.stdout, r"1\. r")
        setting = re.search(r"--log (\S+,zone=([-+:\w]+))", result.stderr)
        self.assertEqual(setting[2], remedy)
        self.assertRegex(self.slowest(setting[1], zone).stdout, r"1\. r1\n")

    def test_a_log_in_utc_under_another_zone(self):
        dates = {"as written": START + HOURS, "a copy": START + 99999, "misdated": START + 1}
        for name, mtime in dates.items():
            log = self.write_log("UTC", mtime)
            for zone in "Europe/Berlin", "America/New_York":
                with self.subTest(f"{name} in {zone}"):
                    self.check_refusal(log, zone, "UTC")

    def test_a_local_log_under_utc(self):
        self.check_refusal(self.write_log("Europe/Berlin", START + HOURS), "UTC", "+01:00")

    def test_the_files_date_confirms_the_readers_zone(self):
        log = self.write_log("Europe/Berlin", START + HOURS)
        self.assertRegex(self.slowest(log, "Europe/Berlin").stdout, r"1\. r1\n")

    def test_a_copy_of_a_local_log_under_utc(self):
        """Only the recording knows the zone."""
        data, log, now = self.dir / "real.data", self.dir / "copy.log", int(time.time())
        perf("record", "-e", "cpu-clock", "--tod", "-o", data, "true", env={"TZ": "Etc/GMT+2"})
        log.write_text("".join(time.strftime("%F %T x\n", time.gmtime(now + n - 7200))
                               for n in range(-HOURS, HOURS, 60)))
        os.utime(log, (now + 99999, now + 99999))
        result = perf("timeline", "-i", data, "--log", log, env={"TZ": "UTC"}, status=None)
        self.assertGreater(result.returncode, 0)
        self.assertIn("zone=-02:00 (the recorder's)", result.stderr)


class UnsetClock(Case):
    def test_new_year_moves_no_other_entry(self):
        log, written = self.dir / "messages", 1795348800  # 2026-11-22 12:00 UTC
        for days, dates in (
                ("Jan  1,Nov 21,Nov 22", "2026-01-01 2026-11-21 2026-11-22"),
                ("Dec 31,Nov 21,Nov 22", "2025-12-31 2026-11-21 2026-11-22"),
                ("Nov 21,Jan  1,Nov 22", "2026-01-01 2026-11-21 2026-11-22"),
                ("Jan  1,Jun 21,Nov 22", "2026-01-01 2026-06-21 2026-11-22"),
                ("Dec 20,Dec 31,Jan  1", "2025-12-20 2025-12-31 2026-01-01"),
                ("Jan  1,Dec 31,Dec 20", "2025-12-20 2025-12-31 2026-01-01")):
            with self.subTest(days):
                log.write_text("".join(f"{day} 00:00:05 host a: b\n" for day in days.split(",")))
                os.utime(log, (written, written))
                out = perf("timeline", "--log", log, env={"TZ": "UTC"}).stdout
                self.assertEqual(re.findall(r"^\d{4}-\S+", out, re.M), dates.split())


class StatedElsewhere(SpanCase):
    """The recording is of DAY, and so is each file unless a test says otherwise."""

    DAY = datetime.datetime.fromtimestamp(START, datetime.timezone.utc)

    def timeline(self, name, text, *argv, settings="", mtime=START + 60, **options):
        path = self.dir / name
        path.write_text(text)
        os.utime(path, (mtime, mtime))
        return perf("timeline", "--log", f"{path}{settings}", *argv, **options)

    def test_db2_gives_its_offset_in_minutes(self):
        for offset, utc in ("+060", "09:00"), ("-300", "15:00"), ("+330", "04:30"):
            text = "".join(f"2026-03-04-10.00.0{n}.123456{offset} I{n}A5 LEVEL: Event\n"
                           for n in range(3))
            found = self.timeline("db2diag.log", text, env={"TZ": "UTC"}).stdout
            self.assertEqual(re.findall(r"(?m)^2026-03-04 (\d\d:\d\d):0\d\.123456", found),
                             [utc] * 3)

    def test_a_name_with_another_date_is_refused(self):
        recording = self.recording(markers=False)
        recording.work(0, SEC, 101, "idle")
        data = recording.save(self.dir / "perf.data")
        for days, name, stamp in ((1, "app-%F.log", "%T"), (40, "app.log.%Y%m%d", "%T"),
                                  (2, "app-%Y%m%d%H%M%S.log", "%T"),
                                  (365, "messages-%Y_%m_%d", "%b %d %T")):
            day = self.DAY - datetime.timedelta(days)
            name, text = day.strftime(name), day.strftime(f"{stamp} host app: begun\n")
            for argv in (), ("-i", data):
                with self.subTest(name=name, argv=argv):
                    result = self.timeline(name, text, *argv, status=None)
                    self.assertGreater(result.returncode, 0)
                    self.assertRegex(result.stderr, f"its name says {day:%F}.*date=")
            self.assertIn(f"{day:%F %T}", self.timeline(name, text,
                                                        settings=f",date={day:%F}").stdout)

    def test_a_name_may_have_the_day_of_rotation_or_other_numbers(self):
        rotated = [f"app.log-{self.DAY + datetime.timedelta(days):%Y%m%d}" for days in (0, 1, 30)]
        for name in *rotated, "idea-2024.1.2.log", "run-3fa20240101bc9.log":
            self.assertIn(f"{self.DAY:%F %T}",
                          self.timeline(name, f"{self.DAY:%T} begun\n").stdout)
