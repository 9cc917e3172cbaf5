perf tools: Add statistics, profiles and energy of spans

Group spans by name, or by name with the ids taken out, since programs
write "request 4711" and no two such names are alike. Give percentiles,
the mean profile of the ordinary members of a group, and the function that
makes one span slower than those. Integrate a meter's power or energy
readings over an interval, without guessing across gaps in them.

All of this takes values in and gives values out, and is tested that way.
---
tools/perf/tests/span-stats.c
tools/perf/util/span/energy.c
tools/perf/util/span/energy.h
tools/perf/util/span/profile.c
tools/perf/util/span/profile.h
tools/perf/util/span/stats.c
tools/perf/util/span/stats.h
