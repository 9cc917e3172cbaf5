# SPDX-License-Identifier: GPL-2.0
"""A sound recording is read whole, as unpatched perf reads it, whichever perf wrote it."""
import struct

from harness import SHARED, STOCK_PERF, compile_c, lengthy
from recordings import RecordingCase, layouts, record_offsets

ATTR, FEATURE, COMPRESSED, COMPRESSED2 = 64, 80, 81, 83
ATTR_SIZE, LAST_FEATURE = 136, 32
FIELDS = "tid,time,event"
OPTIONS = (
    "", "-g", "--tod -g --switch-events", "--call-graph dwarf,1024", "-z", "--aio",
    "-z --aio --call-graph dwarf", "-z -m 4 -g", "--threads", "--threads -z", "--overwrite",
    "--per-thread", "--no-timestamp", "-s -d --sample-cpu -R", "-k raw --sample-identifier",
    "--namespaces --all-cgroups --buildid-mmap", "--user-regs -I -W --code-page-size",
    "-e {page-faults,minor-faults}", "--tail-synthesize", "-o -", "-o - -z -g --tod")


def record(kind, body):
    return struct.pack("<IHH", kind, 0, 8 + len(body)) + body


def longer(attr):
    return attr[:4] + struct.pack("<I", ATTR_SIZE + 8) + attr[8:ATTR_SIZE] + bytes(8)


def newer_record(old):
    """As a later perf writes it. It numbers two more features, and has another record type."""
    kind, body = old[0], old[8:]
    if kind == ATTR:
        return record(ATTR, longer(body) + body[ATTR_SIZE:])
    if kind == COMPRESSED:
        return record(COMPRESSED2, struct.pack("<Q", len(body)) + body + bytes(-len(body) % 8))
    if kind == FEATURE and body == struct.pack("<Q", LAST_FEATURE):
        return b"".join(record(FEATURE, struct.pack("<Q", LAST_FEATURE + i) + bytes(size))
                        for i, size in enumerate((16, 8, 0)))
    return old


def newer_records(data, start, end):
    layout = layouts(bytes(64))[0]._replace(records=start, features=end)
    records = [newer_record(data[at:at + size]) for at, _, size in record_offsets(data, layout)]
    return b"".join(records[:-1]) + record(90, bytes(24)) + records[-1]


def newer_file(data):
    """The old parts stay, and new attributes, records and a table of features follow them."""
    head = list(struct.unpack_from("<13Q", data))
    entry, attrs_at, attrs_size, records_at, records_size = head[2:7]
    attrs = b"".join(longer(data[at:]) + data[at + ATTR_SIZE:at + entry]
                     for at in range(attrs_at, attrs_at + attrs_size, entry))
    table_at = records_at + records_size
    records = newer_records(data, records_at, table_at)
    sections = [struct.unpack_from("<QQ", data, table_at + 16 * i)
                for i in range(bin(head[9]).count("1"))] + [(0, 8)] * 2
    copy_at = len(data) + len(attrs) + len(records) + 16 * len(sections)
    table = b"".join(struct.pack("<QQ", copy_at + at, size) for at, size in sections)
    head[2:7] = entry + 8, len(data), len(attrs), len(data) + len(attrs), len(records)
    head[9] |= 3 << LAST_FEATURE
    return struct.pack("<13Q", *head) + data[104:] + attrs + records + table + data


@lengthy
class Sound(RecordingCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        compile_c("run-work", cls.dir)

    def record(self, name, options, work=("./run-work", "30")):
        result = self.tool("record", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-o", name,
                           *options.split(), "--", *work, text=False, status=None)
        if b"perf_event_paranoid" in result.stderr:
            self.skipTest("this user may not record here")
        self.assertEqual(result.returncode, 0, result.stderr)
        if "-o -" in options:
            (self.dir / name).write_bytes(result.stdout)
        return name

    def check_as_stock(self, path, stock_path=None):
        argv = "script", "-f", "-G", "-F", "comm,tid,event,ip", "--show-task-events", "-i"
        ours = self.tool(*argv, path)
        theirs = self.tool(*argv, stock_path or path, perf=STOCK_PERF)
        self.assertTrue(theirs.stdout)
        self.assertEqual(ours.stdout, theirs.stdout)
        self.assertNotRegex(ours.stderr, "damaged|cut off|newer")

    def test_other_peoples_recordings(self):
        paths = [path for path in SHARED.glob("recordings/*") if ".data" in path.name]
        if not paths:
            self.skipTest(f"there is no {SHARED}/recordings")
        for path in paths:
            with self.subTest(name=path.name):
                self.check_as_stock(path)

    def test_record_options(self):
        for number, options in enumerate(OPTIONS):
            with self.subTest(options=options):
                self.check_as_stock(self.record(f"{number}.data", options))

    def test_a_compressed_block_may_span_records(self):
        name = self.record("split.data", "-o - -z")
        data = (self.dir / name).read_bytes()
        layout = layouts(bytes(64))[0]._replace(records=16, features=len(data))
        at, _, size = max((r for r in record_offsets(data, layout) if r[1] == COMPRESSED),
                          key=lambda r: r[2])
        halves = record(COMPRESSED, data[at + 8:at + 28]) + record(COMPRESSED,
                                                                   data[at + 28:at + size])
        (self.dir / "halves.data").write_bytes(data[:at] + halves + data[at + size:])
        self.check_as_stock("halves.data", name)

    def test_a_newer_perf(self):
        for options in ("-g", "-z", "-o -", "-o - -z"):
            with self.subTest(options=options):
                data = (self.dir / self.record("old.data", options)).read_bytes()
                (self.dir / "new.data").write_bytes(
                    data[:16] + newer_records(data, 16, len(data)) if "-o -" in options
                    else newer_file(data))
                lines = self.lines("old.data", FIELDS)
                self.assertTrue(lines)
                self.assertEqual(self.lines("new.data", FIELDS), lines)
                for command in ("script", "report"):
                    said = self.tool(command, "-i", "new.data").stderr.splitlines()
                    self.assertEqual(
                        [line for line in said if line != "Warning:"],
                        ["new.data is from a newer perf. Skipped as unknown: 8 bytes of each "
                         "event's attributes, 2 header features, 1 records."])

                self.tool("inject", "-i", "new.data", "-o", "copy.data")
                self.assertEqual(self.lines("copy.data", "tid,time"),
                                 self.lines("old.data", "tid,time"))
                piped = self.tool("inject", "-i", "new.data", text=False).stdout
                (self.dir / "piped.data").write_bytes(piped)
                self.assertEqual(self.lines("piped.data", "tid,time", perf=STOCK_PERF),
                                 self.lines("old.data", "tid,time"))

    def test_inject_copies_the_formats_in_a_pipe(self):
        if "sched:sched_process_exec" not in self.tool("list", "tracepoint").stdout:
            self.skipTest("this user cannot see tracepoints here")
        name = self.record("formats.data", "-o - -e sched:sched_process_exec")
        (self.dir / "piped.data").write_bytes(self.tool("inject", "-i", name, text=False).stdout)
        self.check_as_stock("piped.data", name)

    def test_annotate_a_function_that_calls_out_of_its_map(self):
        compile_c("call-out", self.dir)
        name = self.record("annotate.data", "", work=["./call-out"])
        out = self.tool("annotate", "--stdio", "-i", name, "call_out").stdout
        self.assertRegex(out, r"call|blr")

    def test_unwinding_after_a_wrapper(self):
        """The wrapper's C library is still on record, at a random address."""
        compile_c("two-builds", self.dir, "-DREGRESSED")
        name = self.record("exec.data", "--call-graph dwarf,1024 -e context-switches/period=1/",
                           work=["sh", "-c", "env ./two-builds & " * 6 + "wait"])
        out = self.tool("script", "-i", name, "--no-inline", "-F", "tid,ip,sym").stdout
        self.assertEqual(len({stack.split()[0] for stack in out.split("\n\n")
                              if "back_off" in stack}), 6)
