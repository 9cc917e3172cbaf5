// SPDX-License-Identifier: GPL-2.0
/* What a report on spans leaves out, and where the time went that its samples do not show. */
#include <inttypes.h>

#include "util/report/span-format.h"
#include "util/report/log-spans.h"
#include "util/report/span-results.h"

static void fprintf_count(FILE *fp, const char *what, u64 count)
{
	if (count)
		fprintf(fp, "%s: %" PRIu64 "\n", what, count);
}

static void fprintf_open_at_end(const struct span_results *results, FILE *fp)
{
	u64 count = results->counts.fates[SPAN_OPEN_AT_END];

	if (!count)
		return;

	fprintf(fp, "Spans open at the end of the recording: %" PRIu64, count);
	if (results->longest_open) {
		fputs(" (the longest is '", fp);
		fprintf_name(fp, results->longest_open);
		fprintf(fp, "', %s so far)", figure__ns(results->longest_open_ns).s);
	}
	fputc('\n', fp);
}

void span_results__fprintf_anomalies(const struct span_results *results, FILE *fp)
{
	const struct span_counts *counts = &results->counts;

	fprintf_count(fp, "Spans open at the start of the recording (an end with no begin)",
		      counts->open_at_start);
	fprintf_count(fp, "Ends with no begin", counts->no_begin);
	fprintf_open_at_end(results, fp);
	fprintf_count(fp, "Spans whose thread exited inside them",
		      counts->fates[SPAN_THREAD_EXITED]);
	fprintf_count(fp, "Async spans begun again before their end",
		      counts->fates[SPAN_BEGUN_AGAIN]);
	if (counts->too_deep)
		fprintf(fp, "Spans nested deeper than %d: %" PRIu64 "\n", SPAN_MAX_DEPTH,
			counts->too_deep);
	if (results->nr_lost)
		fprintf(fp, "Lost records: %" PRIu64 " (record with a larger buffer: -m 16M)\n",
			results->nr_lost);
	fprintf_count(fp, "Spans left out because records were lost during them",
		      counts->fates[SPAN_RECORDS_LOST]);
	if (results->logs)
		log_spans__fprintf_notes(results->logs, fp);
}

static double percent_of(u64 part, u64 whole)
{
	return whole ? 100.0 * part / whole : 0;
}

static void fprintf_part(FILE *fp, const char *what, u64 ns, const struct span_sum *sum)
{
	fprintf(fp, "%s %s (%.1f%%)", what, figure__ns(ns).s, percent_of(ns, sum->window_ns));
}

bool span_results__fprintf_time(const struct span_results *results, FILE *fp)
{
	struct span_sum sum = {};
	u64 unseen_ns = 0;

	for (size_t i = 0; i < results->set.nr; i++) {
		if (results->set.instances[i].chosen)
			span_sum__add(&sum, &results->set.instances[i]);
	}
	if (!sum.nr)
		return false;

	fprintf(fp, "Complete spans: %zu, lasting %s", sum.nr, figure__ns(sum.length_ns).s);
	if (sum.window_ns != sum.length_ns)
		fprintf(fp, ", in windows of %s", figure__ns(sum.window_ns).s);

	if (results->has_switches) {
		unseen_ns = sum.window_ns - sum.usage.running_ns;
		fprintf_part(fp, ": running", sum.usage.running_ns, &sum);
		fprintf_part(fp, ", preempted", sum.usage.preempted_ns, &sum);
		fprintf_part(fp, ", blocked", span_sum__blocked_ns(&sum), &sum);
		fputc('\n', fp);
	} else {
		if (results->weights_are_ns) {
			unseen_ns = span_sum__unexplained_ns(&sum);
			fprintf_part(fp, ": sampled", sum.usage.weight, &sum);
			fprintf_part(fp, ", unexplained", unseen_ns, &sum);
		} else {
			fputs("; no event samples CPU time, so all of it is unexplained", fp);
		}
		fprintf(fp,
			"\nSamples miss the time spent %s. Record with --switch-events to see running, preempted and blocked.\n",
			results->user_only ? "waiting or in the kernel" : "waiting");
	}
	return unseen_ns > sum.window_ns / 5;
}
