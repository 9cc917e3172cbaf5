# SPDX-License-Identifier: GPL-2.0
"""Recordings that a release wrote, against what that release printed. Never make them again."""
import csv
import json

from harness import FIXTURES, Case, perf

SCRIPT_FIELDS = {
    "markers-v1": "comm,pid,tid,tod,marker",
    "sensors-v1": "tid,tod,event,marker",
    "sample-clock-v1": "tid,time,clock_raw,tod",
}


def read(command, name, *options):
    result = perf(*command.split(), "-f", "-i", FIXTURES / f"{name}.data", *options)
    assert "damaged" not in result.stderr, result.stderr
    return result.stdout


def printed(name):
    return (FIXTURES / name).read_text()


class Version1(Case):
    def test_every_sample_is_printed_as_it_was(self):
        for name, fields in SCRIPT_FIELDS.items():
            with self.subTest(name):
                self.assertEqual(read("script", name, "--ns", "-F", fields), printed(f"{name}.txt"))

    def test_spans_keep_their_columns_and_lengths(self):
        now, then = (list(csv.reader(text.splitlines())) for text in
                     (read("report", "markers-v1", "--spans", "-t,"), printed("markers-v1.csv")))
        self.assertEqual(now[0][:len(then[0])], then[0])
        self.assertEqual([row[:7] for row in now], [row[:7] for row in then])

    def test_a_latency_run_keeps_every_key_and_value(self):
        def kept(now, then):
            if isinstance(then, dict):
                return {key: kept(now[key], value) for key, value in then.items()}
            if isinstance(then, list) and len(now) == len(then):
                return [kept(*pair) for pair in zip(now, then)]
            return now

        now = json.loads(read("latency report", "latency-v1", "--json"))
        then = json.loads(printed("latency-v1.json"))
        self.assertEqual(kept(now, then), then)
