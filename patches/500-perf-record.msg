perf record: Add --tod, --markers, --sensor, --append and --keep-slow

--tod stamps samples with MONOTONIC, unless the user chose a clock, and
writes the log of clock steps as anchors. --clock-correlate adds pairs for
clocks that drift. Each output file gets all that it needs to stand alone.
HEADER_CLOCK_DATA is still written, for older readers.

A log from a container has the IDs of its pid namespace, which no record
gives. With --tod, read them from /proc as tasks are forked.

--sample-clock sets PERF_SAMPLE_CLOCK_RAW.

"-e marker" replaces the default event, but markers are nearly always
wanted beside a profile.  Add --markers, which records them wherever the
other events are, including the cgroups given with -G.

One lost marker can cost a span its end, so say at once how many were
lost, rather than leave that to perf report.

The marker event has ring buffers of its own, so that heavy samples do not
crowd it out.  On whole CPUs, where any user can flood it, a thread on each
CPU holds every process and user to a share.

Power and temperature explain a profile only if they are on its time
axis.  Poll the given sysfs files while recording, and store each
reading as a counter marker with a unit, so that whatever reads markers
reads sensors too.

The readings are synthesized samples of a dummy event.  That needs no
new record type and nothing from the kernel, and an older perf still
reads the file.

--waits adds the events that say where a thread sleeps, who wakes it and
who holds its CPU. Only the sleeper pays for a user call chain.

--span-events records two events that bound a span, and sets up USDT probes
and uprobes for them if need be. Those are in a group of their own, and a
second process removes them, so that not even SIGKILL leaves one behind.

A problem that shows once in several boots needs one recording of them all.
The old --append went because it mixed the records of different runs under
one header. This one adds a whole run to the end of the file.

The earlier runs are not rewritten: three words of their headers lead to
the new one, and are set once its own header is on disk. So a full disk or
a SIGKILL costs at most the tail of the new run, and a run that never
starts is taken back. Every recorder now holds a lock on its output, so
that nobody appends to a file that is still growing.

The request that is slow once a day cannot be found by recording
everything. --keep-slow diverts the records into memory, pairs spans as
they happen, and appends a run for each one that outlasts a limit. Names
and maps of live tasks are carried along, so that each run stands alone.
---
tools/perf/Documentation/record-time-options.txt
tools/perf/Documentation/record-append.txt
tools/perf/Documentation/record-keep.txt
tools/perf/Documentation/record-markers.txt
tools/perf/Documentation/record-sensor.txt
tools/perf/Documentation/record-span-events.txt
tools/perf/Documentation/record-waits.txt
tools/perf/tests/shell/record-tod.sh
tools/perf/util/record/
