# SPDX-License-Identifier: GPL-2.0
"""Readers know when a damaged recording lacks records, and what is made from it says so."""
import json
import random
import stat
import struct

from harness import STOCK_PERF
from recordings import RecordingCase

ROUND = struct.pack("<IHH", 68, 0, 8)
SAMPLE_SIZE, RECORDS_AT = 32, 256
IP, TID, TIME, SAMPLE_ID_ALL = 1, 2, 4, 1 << 18


def recording(rounds):
    """A file with a sample for each time in each round, and the offset of each time."""
    records, offsets = b"", {}
    for times in rounds:
        for time in times:
            offsets[time] = RECORDS_AT + len(records)
            records += struct.pack("<IHHQIIQ", 9, 2, SAMPLE_SIZE, 0x1000, 7, 7, time)
        records += ROUND
    attr = struct.pack("<IIQQQQQ", 1, 128, 0, 1000, IP | TID | TIME, 0, SAMPLE_ID_ALL)
    header = b"PERFILE2" + struct.pack("<12Q", 104, 144, 112, 144, RECORDS_AT, len(records),
                                       *[0] * 6)
    return (bytearray(header + bytes(8) + attr.ljust(128, b"\0") + struct.pack("<QQ", 104, 8)
                      + records), offsets)


def drained(rng, cpus):
    """Rounds as perf record makes them: each CPU's buffer in turn, while all go on filling."""
    buffers, rounds, time = [[] for _ in range(cpus)], [], 1000
    for _ in range(12):
        rounds.append([])
        for buffer in buffers:
            for _ in range(rng.randrange(1, 20)):
                time += 10
                rng.choice(buffers).append(time)
            rounds[-1] += buffer
            buffer.clear()
    return rounds


class Stretches(RecordingCase):
    def export(self, name, *options):
        self.tool("data", "convert", "-f", "-i", name, "--to-json", "out.json", *options)
        return json.loads((self.dir / "out.json").read_text())

    def stretches(self, name):
        return [(each["start"], each["end"])
                for each in self.export(name)["damage"][0]["stretches"]]

    def write(self, data):
        (self.dir / "bad.data").write_bytes(data)
        return "bad.data"

    def in_order(self):
        return recording([range(start, start + 500, 10) for start in range(1000, 4000, 500)])

    def test_a_sound_recording_and_its_copy_have_none(self):
        self.tool("inject", "-i", self.write(self.in_order()[0]), "-o", "copy.data")
        for name in ("bad.data", "copy.data"):
            self.assertNotIn("damage", self.export(name))

    def test_neighbours_bound_a_hole_in_a_file_that_is_in_order(self):
        data, at = self.in_order()
        for first, after in ((1200, 1300), (2950, 3100)):
            data[at[first]:at[after]] = bytes(at[after] - at[first])
        self.assertEqual(self.stretches(self.write(data)), [(1190, 1300), (2940, 3100)])

    def test_a_record_in_which_zeros_begin_is_left_out(self):
        for whole in 8, 16, 24:
            data, at = self.in_order()
            data[at[1200] + whole:at[1300]] = bytes(at[1300] - at[1200] - whole)
            with self.subTest(whole=whole):
                samples = self.export(self.write(data))["samples"]
                self.assertEqual([each["timestamp"] for each in samples],
                                 [time for time in at if not 1200 <= time < 1300])
                self.assertEqual(self.stretches("bad.data"), [(1190, 1300)])

    def test_a_cut_has_no_end(self):
        data, at = self.in_order()
        for cut in (at[2000], at[2000] + 4, at[2000] + 20):
            with self.subTest(cut=cut):
                self.assertEqual(self.stretches(self.write(data[:cut])), [(1990, None)])
                self.assertIn("cut off", self.export("bad.data")["damage"][0]["summary"])

    def test_every_lost_sample_lies_in_a_stretch(self):
        for seed in range(12):
            rng = random.Random(seed)
            data, at = recording(drained(rng, rng.choice((2, 4))))
            times = list(at)
            first = rng.randrange(len(times) // 2, len(times) - 25)
            start, end = at[times[first]], at[times[first + rng.randrange(1, 20)]]
            if seed % 3:
                data[start:end] = bytes(end - start)
            else:
                del data[start:]
            with self.subTest(seed=seed):
                stretches = self.stretches(self.write(data))
                lost = set(times) - {each["timestamp"]
                                     for each in self.export("bad.data")["samples"]}
                self.assertTrue(lost)
                for time in lost:
                    self.assertTrue(any(low <= time <= (high or time) for low, high in stretches))
                self.assertGreater(stretches[0][0], min(times))

    def test_a_copy_knows_what_its_original_lacked(self):
        data, at = recording(drained(random.Random(1), 3))
        middle = list(at.values())[len(at) // 3]
        data[middle:middle + 3 * SAMPLE_SIZE] = bytes(3 * SAMPLE_SIZE)
        name = self.write(data[:-100])
        expected = self.stretches(name)
        self.assertEqual(len(expected), 2)
        for options in ([], ["-b"], ["--jit"], ["--compat"]):
            with self.subTest(options=options):
                self.tool("inject", *options, "-i", name, "-o", "copy.data")
                self.tool("inject", "-i", "copy.data", "-o", "again.data")
                for copy in ("copy.data", "again.data"):
                    self.assertEqual(self.stretches(copy), expected)
                    self.assertIn(f"{copy} is a copy of a damaged or cut-off recording",
                                  self.tool("script", "-i", copy).stderr)
                self.assertEqual(self.lines("copy.data", "time", perf=STOCK_PERF),
                                 self.lines(name, "time"))

    def test_what_is_made_is_no_more_readable(self):
        name = self.write(self.in_order()[0])
        out = self.dir / "made"
        for command in (["inject", "-o"], ["data", "convert", "-f", "--to-json"]):
            for was_there in (False, True):
                with self.subTest(command=command, was_there=was_there):
                    (self.dir / name).chmod(0o600)
                    out.unlink(missing_ok=True)
                    if was_there:
                        out.touch(0o644)
                    self.tool(*command, out, "-i", name, umask=0o022)
                    self.assertEqual(stat.S_IMODE(out.stat().st_mode), 0o600)
        (self.dir / name).chmod(0o644)
        out.unlink()
        self.tool("data", "convert", "-i", name, "--to-json", out, umask=0o022)
        self.assertEqual(stat.S_IMODE(out.stat().st_mode), 0o644)
