// SPDX-License-Identifier: GPL-2.0
#include "util/report/tod.h"

#include <errno.h>
#include <linux/string.h>

#include "util/debug.h"
#include "util/hist.h"
#include "util/recording/clock-print.h"
#include "util/recording/recording.h"
#include "util/recording/session-clocks.h"
#include "util/session.h"
#include "util/sort.h"
#include "util/symbol_conf.h"
#include "util/walltime/format.h"

static int no_wall_time(void)
{
	ui__error(NO_WALL_TIME_MSG);
	return -EINVAL;
}

static int fraction_digits(void)
{
	return symbol_conf.nanosecs ? 9 : 6;
}

static int hist_entry__wall_snprintf(struct hist_entry *he, char *bf, size_t size,
				     unsigned int width)
{
	struct wall_format format;
	int len;

	wall_format__init(&format, NULL, fraction_digits(), /*utc=*/false);
	len = scnprintf(bf, size, "%-.*s", width, wall_format__text(&format, he->time, NULL));
	if (symbol_conf.field_sep && *symbol_conf.field_sep)
		strreplace(bf, *symbol_conf.field_sep, '.');
	return len;
}

int report_tod__setup(struct perf_session *session)
{
	struct perf_session *run;

	recording__for_each_run(session, run) {
		if (!perf_data__is_pipe(run->data) &&
		    !clock_map__has_wall(perf_session__clocks(run)))
			return no_wall_time();
	}
	sort_time.se_snprintf = hist_entry__wall_snprintf;
	return 0;
}

int report_tod__set_key(const struct run_sample *s, struct hist_keys *keys)
{
	if (!perf_session__sample_wall(s->run, s->evsel, s->sample, &keys->wall_ns))
		return no_wall_time();

	keys->time_width = strlen("2026-12-25 11:15:18.") + fraction_digits();
	return 0;
}

void report_tod__fprintf(struct perf_session *session, bool header_shown, FILE *fp)
{
	struct perf_session *run;

	recording__for_each_run(session, run) {
		if (!header_shown)
			recording__fprintf_run(run, fp);
		else if (perf_session__clocks(run)->anchored && !perf_session__clocks_streamed(run))
			continue;

		perf_session__fprintf_wall_range(run, fp);
		perf_session__fprintf_clock_steps(run, /*full=*/false, fp);
	}
}
