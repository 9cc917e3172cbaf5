/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BUILTIN_SCRIPT_GLUE_H
#define __PERF_BUILTIN_SCRIPT_GLUE_H

/*
 * Translates between script-view.h and the private state of builtin-script.c.
 * Only that file includes it, below its table of output fields.
 */

static int perf_session__check_output_opt(struct perf_session *session);
static int perf_script__setup_per_event_dump(struct perf_script *script);
static void perf_script__exit_per_event_dump_stats(struct perf_script *script);
static void perf_script__exit(struct perf_script *script);
static void script__setup_sample_type(struct perf_script *script);

/* The output fields before any run has dropped those that it lacks */
static typeof(output) wanted_output;

/* -F TYPE:FIELD. Upstream notes only the fields that are named for all types. */
static void script__name_field(int type, u64 field)
{
	output[type].user_set_fields |= field & (PERF_OUTPUT_IP | PERF_OUTPUT_MARKER);
}

static struct perf_session *script__open(struct perf_script *script, struct perf_data *data)
{
	memcpy(wanted_output, output, sizeof(output));
	return recording__open(data, &script->tool);
}

static int script__setup_run(struct perf_session *run)
{
	struct perf_script *script = container_of(run->tool, struct perf_script, tool);

	script->session = run;
	memcpy(output, wanted_output, sizeof(output));
	symbol_conf.use_callchain = !no_callchain;
	script__setup_sample_type(script);

	if (perf_session__check_output_opt(run))
		return -1;
	return evswitch__init(&script->evswitch, run->evlist, stderr);
}

static int script__next_run(struct perf_session *run)
{
	struct perf_script *script = container_of(run->tool, struct perf_script, tool);

	if (script->per_event_dump)
		perf_script__exit_per_event_dump_stats(script);
	perf_script__exit(script);
	script->threads = NULL;
	script->cpus = NULL;
	script->allocated = false;
	script->name_width = 0;
	if (dlfilter)
		dlfilter->session = run;

	if (script__setup_run(run))
		return -1;
	return perf_script__setup_per_event_dump(script);
}

static int script__open_view(struct perf_script *script, bool scripted)
{
	const u64 fields = wanted_output[PERF_TYPE_SOFTWARE].fields;
	const u64 named = wanted_output[PERF_TYPE_SOFTWARE].user_set_fields;
	u64 of_any_type = 0;

	for (int j = 0; j < OUTPUT_TYPE_MAX; j++)
		of_any_type |= wanted_output[j].fields;

	return script_view__open(&script->view, &(struct script_view_args){
		.session	= script->session,
		.time		= {
			.str		= script->time_str,
			.reltime	= reltime,
			.ranges		= &script->ptime_range,
			.nr_ranges	= &script->range_num,
		},
		.fields		= {
			.tod		= of_any_type & PERF_OUTPUT_TOD,
			.clock_raw	= of_any_type & PERF_OUTPUT_CLOCK_RAW,
			.event		= fields & PERF_OUTPUT_EVNAME,
			.ip		= fields & PERF_OUTPUT_IP,
			.marker		= fields & PERF_OUTPUT_MARKER,
			.named_ip	= named & PERF_OUTPUT_IP,
			.named_marker	= named & PERF_OUTPUT_MARKER,
		},
		.deltatime	= deltatime,
		.scripted	= scripted,
		.apart		= script->per_event_dump,
		.setup_run	= script__setup_run,
		.next_run	= script__next_run,
	});
}

/* Returns false, having printed nothing, if the command's own code is right for these fields. */
static bool script__fprintf_times(struct perf_script *script, struct evsel *evsel, u32 type,
				  const struct perf_sample *sample, FILE *fp, int *printed)
{
	const struct perf_event_attr *attr = &evsel->core.attr;
	int len;

	if (!script || !script->view.clock.prints)
		return false;

	len = script_clock__fprintf(&script->view.clock, (struct time_fields){
		PRINT_FIELD(TOD), PRINT_FIELD(TIME), PRINT_FIELD(CLOCK_RAW)
	}, type == PERF_RECORD_SAMPLE ? evsel : NULL, sample, fp);
	*printed += len;
	return len;
}

#endif /* __PERF_BUILTIN_SCRIPT_GLUE_H */
