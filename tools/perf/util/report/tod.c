// SPDX-License-Identifier: GPL-2.0
#include "util/report/tod.h"

#include <errno.h>
#include <string.h>

#include "util/recording/clock-print.h"
#include "util/recording/session-clocks.h"
#include "util/walltime/format.h"
#include "util/debug.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/symbol_conf.h"

bool clock_report__tod;

static u64 current_wall_ns;

static int no_wall_time(void)
{
	ui__error(NO_WALL_TIME_MSG);
	return -EINVAL;
}

int clock_report__check(struct perf_session *session)
{
	if (!clock_report__tod || perf_data__is_pipe(session->data) ||
	    clock_map__has_wall(perf_session__clocks(session)))
		return 0;
	return no_wall_time();
}

int clock_report__sample(struct perf_session *session, const struct evsel *evsel,
			 const struct perf_sample *sample)
{
	if (!clock_report__tod ||
	    perf_session__sample_wall(session, evsel, sample, &current_wall_ns))
		return 0;
	return no_wall_time();
}

void clock_report__fprintf(struct perf_session *session, bool header_shown, FILE *fp)
{
	if (!clock_report__tod)
		return;
	if (header_shown && perf_session__clocks(session)->anchored &&
	    !perf_session__clocks_streamed(session))
		return;

	perf_session__fprintf_wall_range(session, fp);
	perf_session__fprintf_clock_steps(session, /*full=*/false, fp);
}

u64 clock_report__sort_time(const struct perf_sample *sample)
{
	return clock_report__tod ? current_wall_ns : sample->time;
}

static struct wall_format *time_format(void)
{
	static struct wall_format format;
	static bool ready;

	if (!ready)
		wall_format__init(&format, NULL, symbol_conf.nanosecs ? 9 : 6, /*utc=*/false);
	ready = true;
	return &format;
}

const char *clock_report__time_text(u64 wall_ns)
{
	return wall_format__text(time_format(), wall_ns, NULL);
}

int clock_report__time_width(void)
{
	return clock_report__tod ? strlen(clock_report__time_text(0)) : 0;
}
