// SPDX-License-Identifier: GPL-2.0
#include "util/recording/json-export.h"

#include <errno.h>
#include <limits.h>

#include "util/debug.h"
#include "util/evsel.h"
#include "util/marker/event.h"
#include "util/recording/damage.h"
#include "util/recording/session-clocks.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/text/json.h"
#include "util/walltime/format.h"

#define TOP_DEPTH	1
#define SAMPLE_DEPTH	3

/* Goes on in an object that the converter has begun. */
static struct json_writer writer_at(FILE *out, int depth)
{
	return (struct json_writer) {
		.fp = out, .line_depth = INT_MAX, .indent = "\t",
		.depth = depth, .after_value = true,
	};
}

void json_export__runs(struct perf_session *session, FILE *out,
		       void (*headers)(struct perf_session *run, struct convert_json *c),
		       struct convert_json *c)
{
	struct perf_session *run;

	if (!recording__has_runs(session))
		return;

	/* The converter indents the headers for a member of the top level. */
	fputs(",\n\t\"runs\": [", out);
	recording__for_each_run(session, run) {
		fputs(run == session ? "\n\t{" : ",\n\t{", out);
		headers(run, c);
		fprintf(out, ",\n\t\t\"run\": %u\n\t}", run->data->run_index + 1);
	}
	fputs("\n\t]", out);
}

static int begin_run(struct run_observer *observer, struct perf_session *run)
{
	container_of(observer, struct json_export, observer)->run = run;
	return 0;
}

static int check_wall(struct run_observer *observer __maybe_unused, struct perf_session *run)
{
	if (clock_map__has_wall(perf_session__clocks(run)))
		return 0;
	pr_err(NO_WALL_TIME_MSG);
	return -EINVAL;
}

int json_export__read(struct json_export *export, struct perf_session *session, bool need_wall)
{
	export->observer.begin_run = begin_run;
	export->observer.end_run = need_wall ? check_wall : NULL;
	recording__observe(session, &export->observer);
	return recording__read(session);
}

static const char *utc_text(u64 wall_ns)
{
	static struct wall_format format;
	static bool ready;

	if (!ready)
		ready = !wall_format__init(&format, "%FT%T.%NZ", 9, /*utc=*/true);
	return wall_format__text(&format, wall_ns, NULL);
}

void json_export__sample(const struct json_export *export, const struct evsel *evsel,
			 const struct perf_sample *sample, FILE *out)
{
	struct json_writer json = writer_at(out, SAMPLE_DEPTH);
	u64 wall_ns;

	if (recording__has_runs(export->run))
		json__u64(&json, "run", export->run->data->run_index + 1);
	if ((evsel->core.attr.sample_type & PERF_SAMPLE_TIME) &&
	    perf_session__sample_wall(export->run, evsel, sample, &wall_ns))
		json__string(&json, "tod", utc_text(wall_ns));
	if (evsel__sample_clock(evsel) >= 0 && sample->clock_raw)
		json__u64(&json, "clock_raw", sample->clock_raw);

	if (evsel__is_marker(evsel)) {
		size_t len;
		const char *text = marker__text(sample, &len);

		json__text(&json, "marker", text, len);
	}
}

static void put_damage(struct json_writer *json, const struct perf_session *run)
{
	const struct damage_stretch *stretches;
	const size_t nr = damage__stretches(run, &stretches);

	json__begin_object(json, NULL);
	json__u64(json, "run", run->data->run_index + 1);
	json__string(json, "summary", damage__summary(run));
	json__begin_array(json, "stretches");
	for (size_t i = 0; i < nr; i++) {
		json__begin_object(json, NULL);
		json__u64(json, "start", stretches[i].start);
		if (stretches[i].end == DAMAGE_NO_END)
			json__null(json, "end");
		else
			json__u64(json, "end", stretches[i].end);
		json__end_object(json);
	}
	json__end_array(json);
	json__end_object(json);
}

void json_export__damage(struct perf_session *session, FILE *out)
{
	struct json_writer json = writer_at(out, TOP_DEPTH);
	struct perf_session *run;

	recording__for_each_run(session, run) {
		if (!damage__summary(run))
			continue;
		if (json.depth == TOP_DEPTH)
			json__begin_array(&json, "damage");
		put_damage(&json, run);
	}
	if (json.depth != TOP_DEPTH)
		json__end_array(&json);
}

int json_export__flush(FILE *out, const char *path)
{
	if (!fflush(out) && !ferror(out))
		return 0;
	pr_err("Cannot write %s: %m\n", path);
	return -EIO;
}
