// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The calls of <perf/perf_marker.h> as symbols, for languages that cannot include it.
 */
#include <perf/perf_marker.h>

/* The header's own functions are always inlined, so their names are free. */
#define EXPORT(name, parameters, ...)				\
	int exported_##name parameters __asm__(#name);		\
	int exported_##name parameters				\
	{							\
		return name(__VA_ARGS__);			\
	}

EXPORT(perf_marker_enabled, (void))
EXPORT(perf_marker, (const char *text), text)
EXPORT(perf_marker_begin, (const char *name), name)
EXPORT(perf_marker_end, (void))
EXPORT(perf_marker_async_begin, (const char *name, int64_t cookie), name, cookie)
EXPORT(perf_marker_async_end, (const char *name, int64_t cookie), name, cookie)
EXPORT(perf_marker_async_enter, (const char *name, int64_t cookie), name, cookie)
EXPORT(perf_marker_async_leave, (void))
EXPORT(perf_marker_counter, (const char *name, int64_t value), name, value)

int exported_perf_markerf(const char *format, ...) __asm__("perf_markerf");
int exported_perf_markerf(const char *format, ...)
{
	va_list args;
	int err;

	if (!perf_marker_enabled())
		return 0;

	va_start(args, format);
	err = perf_marker__vprintf(format, args);
	va_end(args);
	return err;
}
