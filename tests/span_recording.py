# SPDX-License-Identifier: GPL-2.0
"""Writes a perf.data file from a list of events, so that every time in it is known exactly."""
import struct

import harness

SOFTWARE, CPU_CLOCK, MARKER = 1, 0, 0x4d4b
IP, TID, TIME, CALLCHAIN, PERIOD, RAW, IDENTIFIER = 1, 2, 4, 0x20, 0x100, 0x400, 0x10000
MMAP, LOST, COMM, EXIT, FORK, SAMPLE, LOST_SAMPLES, SWITCH = 1, 2, 3, 4, 7, 9, 13, 14
HEADER_ATTR, FINISHED_ROUND, ID_INDEX = 64, 68, 69
USER, SWITCH_OUT, PREEMPT = 2, 1 << 13, 1 << 14
EXCLUDE_KERNEL, SAMPLE_ID_ALL, USE_CLOCKID, CONTEXT_SWITCH = 1 << 5, 1 << 18, 1 << 25, 1 << 26
CONTEXT_USER = 2**64 - 512
CLOCK_DATA = 29

US, MS, SEC = 10**3, 10**6, 10**9
PERIOD_NS = MS
NR_CPUS = 2
# Times are given from the start of the recording, which is 2026-03-14 12:00:00 UTC.
START_NS = 1000 * SEC
START_WALL_NS = 1773489600 * SEC
LOAD_ADDRESS = 0x400000


def padded(data, offset=0):
    """With a NUL, and as many more as end it on an 8-byte boundary."""
    return data + bytes(8 - (len(data) + offset) % 8)


class Program:
    """A file that has the given functions, for samples to lie in."""

    def __init__(self, directory, *functions):
        self.path = directory / "app"
        source = "".join(f"void {name}(void) {{}}\n" for name in functions)
        harness.run("gcc", "-shared", "-o", self.path, "-xc", "-", input=source)
        rows = [line.split() for line in harness.run("nm", self.path).stdout.splitlines()]
        self.address = {row[2]: LOAD_ADDRESS + int(row[0], 16) for row in rows if len(row) == 3}


class Recording:
    """Thread 102 belongs to process 100. Events may be added in any order."""

    def __init__(self, program, switches=False, callchains=False, markers=True, wall=True):
        self.program = program
        self.switches, self.callchains, self.markers, self.wall = \
            switches, callchains, markers, wall
        self.records = []
        self.known = set()

    def add(self, time, kind, misc, body):
        self.records.append((time, struct.pack("<IHH", kind, misc, 8 + len(body)) + body))

    def side_band(self, time, tid, kind, misc, body, cpu=0, event=0):
        """A time of None is that of what perf record finds when it starts."""
        stamp = 0 if time is None else START_NS + time
        ids = struct.pack("<IIQQ", tid // 100 * 100, tid, stamp, 1 + event * NR_CPUS + cpu)
        self.add(-1 if time is None else time, kind, misc, body + ids)

    def map(self, tid, path, start):
        self.side_band(None, tid, MMAP, USER,
                       struct.pack("<IIQQQ", tid // 100 * 100, tid, start, 1 << 20, 0)
                       + padded(str(path).encode()))

    def task(self, tid):
        pid = tid // 100 * 100
        if tid not in self.known:
            self.known.add(tid)
            self.side_band(None, tid, COMM, 0, struct.pack("<II", pid, tid) + padded(b"app"))
            self.map(tid, self.program.path, LOAD_ADDRESS)
        return pid

    def marker(self, time, tid, text, cpu=0):
        raw = padded(text if isinstance(text, bytes) else text.encode(), 4)
        self.add(time, SAMPLE, USER,
                 struct.pack("<QQIIQI", 1 + NR_CPUS + cpu, LOAD_ADDRESS, self.task(tid), tid,
                             START_NS + time, len(raw)) + raw)

    def sample(self, time, tid, stack, cpu=0):
        """`stack` is as in "serve;parse"."""
        chain = [self.program.address[name] for name in reversed(stack.split(";"))]
        body = struct.pack("<QQIIQQ", 1 + cpu, chain[0], self.task(tid), tid, START_NS + time,
                           PERIOD_NS)
        if self.callchains:
            body += struct.pack(f"<{len(chain) + 2}Q", len(chain) + 1, CONTEXT_USER, *chain)
        self.add(time, SAMPLE, USER, body)

    def work(self, begin, end, tid, stack):
        """A sample in the middle of each period."""
        for time in range(begin + PERIOD_NS // 2, end, PERIOD_NS):
            self.sample(time, tid, stack)

    def span(self, begin, end, tid, name, stack=None):
        prefix = f"B|{tid // 100 * 100}|".encode()
        self.marker(begin, tid, prefix + (name if isinstance(name, bytes) else name.encode()))
        if stack:
            self.work(begin, end, tid, stack)
        self.marker(end, tid, "E")

    def away(self, begin, end, tid, preempted=False):
        self.side_band(begin, tid, SWITCH, SWITCH_OUT | (PREEMPT if preempted else 0), b"")
        self.side_band(end, tid, SWITCH, 0, b"")

    def life(self, kind, time, tid, parent):
        self.side_band(time, parent if kind == FORK else tid, kind, 0,
                       struct.pack("<IIIIQ", tid // 100 * 100, self.task(parent), tid, parent,
                                   START_NS + time))

    def fork(self, time, tid, parent):
        self.known.add(tid)
        self.life(FORK, time, tid, parent)

    def exit(self, time, tid):
        self.life(EXIT, time, tid, tid)

    def lost(self, time, tid, count, cpu=0):
        self.side_band(time, tid, LOST, 0, struct.pack("<QQ", 1 + cpu, count), cpu)

    def lost_markers_in_all(self, count, cpu=0):
        """What perf record reads from the event at the end."""
        self.side_band(None, 0, LOST_SAMPLES, 0, struct.pack("<Q", count), cpu, event=1)

    def attrs(self):
        flags = EXCLUDE_KERNEL | SAMPLE_ID_ALL | USE_CLOCKID
        common = IP | TID | TIME | IDENTIFIER
        events = [(CPU_CLOCK, PERIOD_NS, common | PERIOD | (CALLCHAIN if self.callchains else 0),
                   flags | (CONTEXT_SWITCH if self.switches else 0)),
                  (MARKER, 1, common | RAW, flags)]
        return [(struct.pack("<IIQQQQQ", SOFTWARE, 128, config, period, sample_type, 0, bits)
                 .ljust(92, b"\0") + struct.pack("<I", 1)).ljust(128, b"\0")
                for config, period, sample_type, bits in events[:1 + self.markers]]

    def ids(self, event):
        return struct.pack(f"<{NR_CPUS}Q", *range(1 + event * NR_CPUS, 1 + (event + 1) * NR_CPUS))

    def data(self):
        nr_ids = len(self.attrs()) * NR_CPUS
        index = b"".join(struct.pack("<QQQq", 1 + i, i % NR_CPUS, i % NR_CPUS, -1)
                         for i in range(nr_ids))
        parts = [struct.pack("<IHHQ", ID_INDEX, 0, 16 + len(index), nr_ids), index]
        self.records.sort(key=lambda record: record[0])
        for start in range(0, len(self.records), 4000):
            parts += [record for _, record in self.records[start:start + 4000]]
            parts.append(struct.pack("<IHH", FINISHED_ROUND, 0, 8))
        return b"".join(parts)

    def pipe(self):
        """As `perf record -o -` writes it."""
        attrs = [struct.pack("<IHH", HEADER_ATTR, 0, 8 + 128 + 8 * NR_CPUS) + attr + self.ids(i)
                 for i, attr in enumerate(self.attrs())]
        return b"PERFILE2" + struct.pack("<Q", 16) + b"".join(attrs) + self.data()

    def save(self, path):
        attrs, data, id_size = self.attrs(), self.data(), 8 * NR_CPUS
        ids = b"".join(self.ids(i) for i in range(len(attrs)))
        table = b"".join(attr + struct.pack("<QQ", 104 + i * id_size, id_size)
                         for i, attr in enumerate(attrs))
        data_at = 104 + len(ids) + len(table)
        features = struct.pack("<QQIIQQ", data_at + len(data) + 16, 24, 1, 1, START_WALL_NS,
                               START_NS) if self.wall else b""
        header = b"PERFILE2" + struct.pack("<12Q", 104, 144, 104 + len(ids), len(table), data_at,
                                           len(data), 0, 0, self.wall << CLOCK_DATA, 0, 0, 0)
        path.write_bytes(header + ids + table + data + features)
        return path
