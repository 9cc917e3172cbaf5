perf timeline: Add the SVG printer

Draw one self-contained picture that can go into a bug report.  Whatever
is too narrow to be seen alone is summed up by pixel, and the height is
capped, so the size of the file does not depend on that of the input.
The picture says what it had no room for.
---
tools/perf/util/timeline/svg.c
tools/perf/util/timeline/svg-canvas.c
tools/perf/util/timeline/svg-canvas.h
tools/perf/util/timeline/svg-plot.c
tools/perf/util/timeline/svg-plot.h
tools/perf/util/timeline/svg-rows.c
tools/perf/util/timeline/svg-rows.h
