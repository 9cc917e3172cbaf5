perf record: Add --sensor

Power and temperature explain a profile only if they are on its time
axis.  Poll the given sysfs files while recording, and store each
reading as a counter marker with a unit, so that whatever reads markers
reads sensors too.

The readings are synthesized samples of a dummy event.  That needs no
new record type and nothing from the kernel, and an older perf still
reads the file.
---
tools/perf/util/sensor-record.c
tools/perf/util/sensor-record.h
tools/perf/Documentation/record-sensor.txt
