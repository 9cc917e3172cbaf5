perf tools: Read hwmon and powercap sensors

Add a reader for the one-number files of hwmon, powercap and
power_supply.  The file's name gives its unit and scale, and its
neighbours give the sensor a name.

An energy counter becomes a total that only grows: RAPL wraps within
minutes on a busy server, at max_energy_range_uj.  A fall that no known
range explains is counted, and adds no energy.
---
tools/perf/util/sensor.c
tools/perf/util/sensor.h
tools/perf/tests/sensor.c
