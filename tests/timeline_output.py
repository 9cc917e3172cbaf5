# SPDX-License-Identifier: GPL-2.0
"""Reads what perf timeline prints, checking on the way what must hold of any output."""
import calendar
import collections
import decimal
import json
import re
import time
import xml.etree.ElementTree as ElementTree

from harness import perf

Line = collections.namedtuple("Line", "ns source text")
Slice = collections.namedtuple("Slice", "process row name start end parents")
SVG = "{http://www.w3.org/2000/svg}"


def wall_ns(stamp):
    """Of a UTC time with nine digits, in either of the spellings that perf has."""
    seconds = calendar.timegm(time.strptime(stamp[:19].replace("T", " "), "%Y-%m-%d %H:%M:%S"))
    return seconds * 10**9 + int(stamp[20:29])


def iso(ns):
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(ns // 10**9)) + f".{ns % 10**9:09}Z"


def lines(*argv, **options):
    """The text format, with continuation lines joined to their entries."""
    output = perf("timeline", *argv, text=False, **options).stdout.decode("utf-8")
    assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e]", output), "not safe to print"
    entries = []
    for line in output.split("\n")[:-1]:
        if line.startswith(" "):
            entries[-1] = entries[-1]._replace(text=f"{entries[-1].text}\n{line.strip()}")
            continue
        stamp, source, text = re.fullmatch(r"(\S+ \S+\.\d{9}) (\S+) +(.*)", line).groups()
        entries.append(Line(wall_ns(stamp), source, text))
    assert [entry.ns for entry in entries] == sorted(entry.ns for entry in entries), "out of order"
    return entries


class Trace:
    """The trace-json format. Each event gains "ns", its exact wall time."""

    def __init__(self, *argv, **options):
        output = perf("timeline", "--format", "trace-json", *argv, text=False, **options).stdout
        self.root = json.loads(output.decode("utf-8"), parse_float=decimal.Decimal,
                               parse_constant=lambda name: 1 / 0)
        events = self.root["traceEvents"]
        self.events = [event for event in events if event["ph"] != "M"]
        for event in self.events:
            assert event["ts"] >= 0
            event["ns"] = int(self.root["otherData"]["origin_ns"]) + int(event["ts"] * 1000)
        self.processes = {event["pid"]: event["args"]["name"] for event in events
                          if event["ph"] == "M" and event["name"] == "process_name"}
        self.rows = {event["tid"]: event["args"]["name"] for event in events
                     if event["ph"] == "M" and event["name"] == "thread_name"}
        self.slices = self._nest()

    def of(self, phase):
        return [event for event in self.events if event["ph"] == phase]

    def _nest(self):
        """The slices, which on each row must nest as a viewer that sorts them would need."""
        edges = collections.defaultdict(list)
        for event in self.events:
            row = edges[event["pid"], event["tid"]]
            if event["ph"] == "X":
                row.append((event["ns"], "B", event["name"]))
                row.append((event["ns"] + int(event["dur"] * 1000), "E", event["name"]))
            elif event["ph"] in "BE":
                row.append((event["ns"], event["ph"], event["name"]))
        slices = []
        for (pid, tid), row in edges.items():
            stack = []
            for ns, phase, name in sorted(row, key=lambda edge: edge[0]):
                if phase == "B":
                    stack.append((name, ns))
                    continue
                begun, start = stack.pop()
                assert begun == name, f"{name} ends inside {begun}"
                slices.append(Slice(self.processes[pid], self.rows[tid], name, start, ns,
                                    [parent for parent, _ in stack]))
            assert not stack, f"{stack} never end"
        return slices


class Picture:
    """The svg format, which must be well formed and hold nothing active or external."""

    def __init__(self, *argv, **options):
        self.bytes = perf("timeline", "--format", "svg", *argv, text=False, **options).stdout
        self.root = ElementTree.fromstring(self.bytes)
        for element in self.root.iter():
            assert element.tag[len(SVG):] in ("svg", "title", "style", "rect", "path", "text")
            assert not [name for name in element.attrib if "href" in name or name[:2] == "on"]
        self.texts = [element.text for element in self.root.iter(SVG + "text")]

    def styled(self, tag, style):
        return [element for element in self.root.iter(SVG + tag) if element.get("class") == style]
