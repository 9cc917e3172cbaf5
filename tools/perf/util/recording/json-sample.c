// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "util/recording/session-clocks.h"
#include "util/walltime/format.h"
#include "util/text/escape.h"
#include "util/recording/json-sample.h"
#include "util/recording/recording.h"
#include "util/marker/event.h"
#include "util/sample.h"
#include "util/session.h"

#define MEMBER(name)	",\n\t\t\t\"" name "\": "

static const char *utc_text(u64 wall_ns)
{
	static struct wall_format format;
	static bool ready;

	if (!ready)
		ready = !wall_format__init(&format, "%FT%T.%NZ", 9, /*utc=*/true);
	return wall_format__text(&format, wall_ns, NULL);
}

void json_sample__fprintf(struct perf_session *session, const struct evsel *evsel,
			  const struct perf_sample *sample, FILE *out)
{
	u64 wall_ns;

	if (recording__has_runs(session))
		fprintf(out, MEMBER("run") "%u", session->data->run_index + 1);
	if ((evsel->core.attr.sample_type & PERF_SAMPLE_TIME) &&
	    perf_session__sample_wall(session, evsel, sample, &wall_ns))
		fprintf(out, MEMBER("tod") "\"%s\"", utc_text(wall_ns));
	if (evsel__sample_clock(evsel) >= 0 && sample->clock_raw)
		fprintf(out, MEMBER("clock_raw") "%" PRIu64, sample->clock_raw);

	if (evsel__is_marker(evsel)) {
		size_t len;
		const char *text = marker__text(sample, &len);

		fputs(MEMBER("marker") "\"", out);
		escape__fprintf(out, text, len, ESCAPE_JSON);
		fputc('"', out);
	}
}
