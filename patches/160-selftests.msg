selftests/perf_events: Test clocks, markers and the latency window

One case for each promise of the new interfaces, and for each refusal.
The cases that set the system's clock run only when PERF_TEST_SET_CLOCK is
in the environment, and put it back afterwards.
---
tools/testing/selftests/perf_events/clock.c
tools/testing/selftests/perf_events/event_helpers.h
tools/testing/selftests/perf_events/hwlat.c
tools/testing/selftests/perf_events/marker.c
tools/testing/selftests/perf_events/sample_clock.c
