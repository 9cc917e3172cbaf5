perf tools: Read tables of sensor readings

Read what sadf, vmstat, iostat, nvidia-smi, perf stat -I, power meters and
spreadsheets write as named series with units. The separator, the decimal
mark, the headers, the time column and the key columns that split a table
into series are found from the file; where they cannot be, the message
names the setting to give.

A value that is not available stays so, and a row that describes the
interval before it carries that interval, so that energy can be summed.
---
tools/perf/util/source/table.h
tools/perf/util/source/cell.c
tools/perf/util/source/cell.h
tools/perf/util/source/cells.c
tools/perf/util/source/cells.h
tools/perf/util/source/table-account.c
tools/perf/util/source/table-keys.c
tools/perf/util/source/table-layout.c
tools/perf/util/source/table-layout.h
tools/perf/util/source/table-perf-stat.c
tools/perf/util/source/table-private.h
tools/perf/util/source/table-rows.c
tools/perf/util/source/table-rows.h
tools/perf/util/source/table-series.c
tools/perf/util/source/table-series.h
tools/perf/util/source/table-study.c
tools/perf/util/source/table.c
