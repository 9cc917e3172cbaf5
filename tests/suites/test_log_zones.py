# SPDX-License-Identifier: GPL-2.0
"""A log so long that it meets the recording even when it is read in the wrong zone."""
import datetime
import os
import re
import zoneinfo

from span_recording import MS, SEC, START_WALL_NS
from test_spans import SpanCase

MATCH = r"tid=(?<tid>\d+) req=(?<name>\S+) took=(?<took>\S+)"
START = START_WALL_NS // SEC
HOURS = 3 * 3600


class SixHours(SpanCase):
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
