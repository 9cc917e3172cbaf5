# SPDX-License-Identifier: GPL-2.0
"""Logs that make spans with no --match. Each has one request, from 12:00:01.3 for 200 ms."""
import json
import struct

from span_recording import COMM, MS, SEC, START_WALL_NS, padded
from test_spans import SpanCase, rows

BEGIN, END = START_WALL_NS + 1300 * MS, START_WALL_NS + 1500 * MS
NAMESPACES, NOTE_MAGIC = 16, 0x6e737069
PG = "2026-03-14 12:00:01.500 UTC"
CLF = ('10.0.0.1 - - [14/Mar/2026:12:00:01 +0000] "GET /a?rt=9.000 HTTP/1.1" 200 5 "-" '
       '"x 1.234 pid=7"')
HAPROXY = "10.0.0.1:4000 [14/Mar/2026:12:00:01.300] web app/a1"
ENVOY = '[2026-03-14T12:00:01.300Z] "GET /a?b HTTP/1.1" 200 -'

# The format as stderr names it, the span's name, whom it covers, and the log
FORMATS = [
    ("PostgreSQL", "select 1", 100,
     f"{PG} [100] me@db LOG:  duration: 200.000 ms  statement: select\n\t1"),
    ("PostgreSQL", "select $1", 100,
     f"{PG} [100]: [3-1] LOG:  00000: duration: 200.000 ms  execute <unnamed>: select $1"),
    ("PostgreSQL", "bind S: select $1", 100,
     f"{PG} [100] LOG:  duration: 200.000 ms  bind S: select $1"),
    ("PostgreSQL", "app.log", None, f"{PG} LOG:  duration: 200.000 ms"),
    ("auto_explain", "select 1", 100,
     f"{PG} [100] LOG:  duration: 200.000 ms  plan:\n\tQuery Text: select 1\n\tResult"),
    ("csvlog", 'select "a"', 100,
     f'{PG},"me","db",100,"[local]",69b5.64,1,"SELECT",{PG},3/2,0,LOG,00000,'
     '"duration: 200.000 ms  statement: select\n ""a""\n",,,,,,,,,"psql","client backend",,0'),
    ("jsonlog", 'select "a"', 100,
     f'{{"timestamp":"{PG}","user":"me","pid":100,"error_severity":"LOG",'
     '"message":"duration: 200.000 ms  statement: select \\"a\\"","backend_type":"client"}'),
    ("MySQL", "SELECT 1", None,
     "# Time: 2026-03-14T12:00:01.500000Z\n# User@Host: a[a] @ localhost []  Id:    11\n"
     "# Query_time: 0.200000  Lock_time: 0.000100 Rows_sent: 4  Rows_examined: 9\n"
     "use shop;\nSET timestamp=1773489601;\nSELECT 1;"),
    ("nginx", "GET /a", 100, f"{CLF} rt=0.200 urt=0.100 pid=100 msec=1773489601.500"),
    ("nginx", "GET /a", None, f"{CLF} 1773489601.500 77 0.200 0.100"),
    ("nginx", "GET /a", 100, '1773489601.500 pid=100 "GET /a HTTP/1.1" 200 rt=0.200'),
    ("Envoy", "GET /a", None, f'{ENVOY} 0 90 200 198 "-" "curl" "id" "host" "10.0.0.2:80"'),
    ("Envoy", "GET /a", None, f'{ENVOY} via_upstream - "-" 0 90 200 198 "-" "curl" "id" "host"'),
    ("HAProxy", "GET /a", 100,
     f'Mar 14 12:00:01 lb haproxy[100]: {HAPROXY} 0/0/1/9/200 200 5 - - ---- 1/1/0/0/0 0/0 '
     '"GET /a HTTP/1.1"'),
    ("HAProxy", "app/a1", None, f"{HAPROXY} 1/0/200 212 -- 1/1/0/0/0 0/0"),
    ("JVM's pauses", "Pause Young (Normal) (G1 Evacuation Pause)", None,
     "[2026-03-14T12:00:01.300+0000][info][gc,start] GC(1) "
     "Pause Young (Normal) (G1 Evacuation Pause)\n"
     "[2026-03-14T12:00:01.500+0000][info][gc] GC(1) "
     "Pause Young (Normal) (G1 Evacuation Pause) 4M->1M(15M) 200.000ms\n"
     "[2026-03-14T12:00:01.900+0000][info][gc] GC(2) Concurrent Mark Cycle 300.000ms"),
    ("JVM's safepoints", "Cleanup", None,
     '[2026-03-14T12:00:01.500+0000][info][safepoint] Safepoint "Cleanup", Time since last: 9 ns, '
     "Reaching safepoint: 100 ns, At safepoint: 199999900 ns, Total: 200000000 ns"),
    ("Java 8", "Full GC (System.gc())", None,
     "2026-03-14T12:00:01.300+0000: 61.104: [Full GC (System.gc()) "
     "[Tenured: 9K->2K(40K), 0.1000000 secs] "
     "9K->2K(40K), 0.2000000 secs] [Times: user=0.20 sys=0.00, real=0.20 secs]"),
    ("JSON", "/a", 100, '{"time":1773489601500,"pid":100,"name":"app",'
     '"req":{"url":"/a"},"responseTime":200,"msg":"done"}'),
    ("JSON", "done", 101,
     '{"ts":1773489601.5001,"tid":101,"db":{"duration":"1ms"},"duration":"200ms","msg":"done"}'),
    ("JSON", "done", None,
     '{"@timestamp":"2026-03-14T12:00:01.500Z","message":"done","event":{"duration":200000000}}'),
    ("JSON", "done", None, '{"time":"2026-03-14T12:00:01.500Z","elapsedUs":200000,"msg":"done"}'),
    ("JSON", "/a", None,
     '{"start_time":"2026-03-14T12:00:01.300Z","response_flags":"-","duration":200,"path":"/a"}'),
]
# As Docker keeps them
FORMATS += [(known, name, whom, json.dumps(
    {"log": text + "\n", "stream": "stdout", "time": "2026-03-14T12:00:01.500100Z"},
    separators=(",", ":"))) for known, name, whom, text in FORMATS
    if "\n" not in text and known in ("PostgreSQL", "nginx", "Envoy", "HAProxy")]


def otlp(*resources):
    """Each is a pid and its spans; a span is a name, a trace, a begin, an end and attributes."""
    def attributes(values):
        return [{"key": key, "value": {"intValue" if isinstance(value, int) else "stringValue":
                                       str(value)}} for key, value in values.items() if value]

    return json.dumps({"resourceSpans": [
        {"resource": {"attributes": attributes({"process.pid": pid})},
         "scopeSpans": [{"scope": {"name": "lib"}, "spans": [
             {"traceId": trace * 32, "name": name, "startTimeUnixNano": str(begin),
              "endTimeUnixNano": str(end), "attributes": attributes(more),
              "events": [{"timeUnixNano": str(begin), "name": "event"}]}
             for name, trace, begin, end, more in spans]}]} for pid, spans in resources]})


class Formats(SpanCase):
    def setUp(self):
        self.r = self.recording(markers=False)
        self.r.work(0, 3 * SEC, 201, "idle")
        self.r.work(0, 3 * SEC, 102, "other")
        self.r.task(100)
        for begin, function in (1000, "parse"), (1300, "rebuild"), (1500, "parse"):
            self.r.work(begin * MS, (begin + (300 if begin == 1000 else 200)) * MS, 101, function)
        self.log = self.dir / "app.log"

    def rename(self, tid, name):
        self.r.side_band(MS, tid, COMM, 0, (tid // 100 * 100 | tid << 32).to_bytes(8, "little")
                         + padded(name.encode()))

    def found(self, text, *argv, settings=""):
        self.log.write_text(text + "\n")
        return self.samples(self.r, "sym", "--log", f"{self.log}{settings}", *argv)

    def assert_request(self, found, whom):
        """Within a sample, as half a step of the stamps may be added."""
        want = {"rebuild": 200, "other": 200 * (whom != 101), "idle": 200 * (whom is None),
                "parse": 0}
        for name, count in want.items():
            self.assertAlmostEqual(found.get(name, 0), count, delta=1, msg=found)

    def test_each_format(self):
        for known, name, whom, text in FORMATS:
            for ending in "", "\r":
                with self.subTest(text, ending=ending):
                    found = self.found(text.replace("\n", ending + "\n") + ending)
                    self.assert_request(found, whom)
                    result = self.report(self.r, "--log", self.log, "--spans", "-t,")
                    self.assertRegex(result.stderr, f"app.log: read as .*{known}")
                    self.assertEqual({key: row["total_ns"] for key, row in
                                      rows(result.stdout).items()}, {name: "200000000"})

    def test_mariadb_stamps_several_queries_once(self):
        query = ("# User@Host: a[a] @ localhost []\n# Thread_id: 3  Schema: shop  QC_hit: No\n"
                 "# Query_time: {}  Lock_time: 0.000000  Rows_sent: 1  Rows_examined: 0\n"
                 "# Rows_affected: 0  Bytes_sent: 65\nSET timestamp=1773489601;\n{};\n")
        self.log.write_text("# Time: 260314 12:00:01\n" + query.format("0.100000", "SELECT 1")
                            + query.format("0.200000", "SELECT\n2"))
        table = rows(self.report(self.r, "--log", self.log, "--spans", "-t,").stdout)
        self.assertEqual({name: row["total_ns"] for name, row in table.items()},
                         {"SELECT 1": "100000000", "SELECT 2": "200000000"})

    def test_mariadb_stamps_the_start(self):
        self.r.work(3 * SEC, 6 * SEC, 101, "rebuild")
        text = ("# Time: 260314 12:00:03\n# User@Host: a[a] @ localhost []\n"
                "# Thread_id: 3  Schema: shop  QC_hit: No\n# Query_time: 2.500000  Lock_time: 0\n"
                "SET timestamp=1773489603;\nSELECT 1;")
        self.assertEqual(self.found(text), {"rebuild": 2500})
        self.assertEqual(self.found(text, settings=",stamp=end")["rebuild"], 700)

    def test_a_proxys_threads_all_work_for_its_requests(self):
        r = self.recording(markers=False)
        r.work(1300 * MS, 1480 * MS, 101, "rebuild")
        r.work(1480 * MS, 1500 * MS, 102, "other")
        r.work(0, 3 * SEC, 201, "idle")
        line = "Mar 14 12:00:01 lb haproxy[100]: {} 1/0/200 212 -- 1/1/0/0/0 0/0\n".format
        self.log.write_text(line(HAPROXY))
        self.assertRegex(self.report(r, "--log", self.log, "--slowest", "1").stdout,
                         r"To blame: +rebuild")

        self.log.write_text(line(HAPROXY) + line(HAPROXY).replace("/200", "/190"))
        out = self.report(r, "--log", self.log, "--slowest", "1").stdout
        self.assertIn("as it shares its threads", out)
        self.assertNotRegex(out, r"To blame: +rebuild")
        self.assertNotIn("perf_marker", out)

    def test_a_known_program_is_found_by_its_name(self):
        self.rename(100, "envoy")
        self.assert_request(self.found(f'{ENVOY} 0 90 200 198 "-"'), 100)

    def test_refusals(self):
        for text, message in (
                (CLF, "no line has a duration in a format that perf knows"),
                ('{"time":"2026-03-14T12:00:01.500Z","duration":200}', "took=ms")):
            self.log.write_text(text + "\n")
            result = self.report(self.r, "--log", self.log, "--spans", status=234)
            self.assertIn(message, result.stderr)
        self.assert_request(self.found(text, settings=",took=ms"), None)

    def test_begin_and_end(self):
        now = "2026-03-14 13:00:02.900"
        for text, regex, settings in (
                ("2026-03-14 13:00:01.300 0.2s", r" (?<took>\S+s)", ",stamp=start"),
                ("2026-03-14 13:00:01.500 since 13:00:01.300", r"since (?<begin>\S+)", ""),
                ("2026-03-14 13:00:01.300 to 13:00:01.500", r"to (?<end>\S+)", ",stamp=start"),
                (f"{now} {BEGIN} {END // MS}", r" (?<begin>\d{19}) (?<end>\d+)", ""),
                (f"{now} 2026-03-14T12:00:01.300Z 0.2s", r"(?<begin>\S+Z) (?<took>\S+)", ""),
                (f"{now} 2026-03-14T13:00:01.500 0.2s", r"(?<end>\S+T\S+) (?<took>\S+)", ""),
                (f"2026-03-14 13:00:04.900 {BEGIN + 2 * SEC} 0.2s",
                 r" (?<begin>\d{19}) (?<took>\S+)", ",offset=-2s")):
            with self.subTest(text):
                self.assert_request(self.found(text, "--match", regex,
                                               settings=",column=1,zone=+01:00" + settings), None)

    def test_comm(self):
        self.rename(101, "a-long-name-of-")
        regex = r"\[(?<comm>.*)\] (?<took>\S+)"
        self.assert_request(self.found(f"{PG} [a-long-name-of-1] 0.2s", "--match", regex), 101)
        self.rename(102, "a-long-name-of-")
        self.assert_request(self.found(f"{PG} [a-long-name-of-1] 0.2s", "--match", regex), 100)
        self.assertIn("fits no recorded thread, or several: 1",
                      self.report(self.r, "--log", self.log, "--match", regex, "--spans").stdout)

    def test_traces(self):
        mine = {"thread.id": 101}
        text = otlp((200, [("poll", "b", BEGIN - SEC, END - SEC, {})]),
                    (100, [("GET /a", "a", BEGIN, END, mine),
                           ("load", "a", BEGIN + 10 * MS, END - 10 * MS, mine)]))
        self.assert_request(self.found(text, "--span", "A" * 32), 101)
        self.assertEqual(self.found(text, "--span", "b" * 32), {"idle": 200})
        self.assertEqual(self.found(text, "--span", "*a*"), {"rebuild": 200})
        self.assertRegex(self.report(self.r, "--log", self.log, "--slowest", "1", "--span",
                                     "load").stdout, r"rebuild \(app\)")

    def test_a_runtimes_own_thread_numbers(self):
        self.rename(101, "worker")
        for more, whom in (({"thread.id": 201}, 100), ({"thread.id": 139637976727552}, 100),
                           ({"thread.id": 102, "thread.name": "worker"}, 101)):
            self.assert_request(self.found(otlp((100, [("a", "a", BEGIN, END, more)]))), whom)

    def test_thread_numbers_in_a_container(self):
        """Java's thread 2 is not the container's."""
        for inner, tid in enumerate((100, 101, 102), 1):
            self.r.side_band(None, tid, NAMESPACES, 0, struct.pack(
                "<IIQ14QQQ", 100, tid, 7, *[4026532000] * 14, NOTE_MAGIC << 32 | inner, 0))
        text = otlp((1, [("a", "a", BEGIN, END, {"thread.id": 2})]))
        self.assert_request(self.found(text), 101)
        self.rename(100, "java")
        self.assert_request(self.found(text), 100)
