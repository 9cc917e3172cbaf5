// SPDX-License-Identifier: GPL-2.0
/*
 * The marker event: text that a program puts into its own profile.
 */
#include "util/marker/event.h"

#include <string.h>

#include "util/text/escape.h"
#include "util/marker/grammar.h"
#include "util/perf_regs.h"
#include "util/record.h"
#include "util/sample.h"

const char marker__unsupported[] =
	"This kernel has no marker event.\n"
	"Use perf record --markers, which needs none.\n"
	"Or boot a kernel with the perf-time patches and CONFIG_PERF_MARKER=y.";

size_t marker__fprintf(const struct perf_sample *sample, FILE *fp)
{
	size_t len;
	const char *text = marker__text(sample, &len);

	return escape__fprintf(fp, text, marker__chomp(text, len), ESCAPE_LINE);
}

void marker__config(struct evsel *evsel, const struct record_opts *opts)
{
	struct perf_event_attr *attr = &evsel->core.attr;

	/* -F and -c are meant for the events that markers are recorded beside. */
	attr->freq = 0;
	attr->sample_period = opts->no_samples ? 0 : 1;
	if (!opts->period)
		evsel__reset_sample_bit(evsel, PERIOD);

	/* So is --all-kernel, and every marker comes from user space. */
	if (opts->all_kernel) {
		attr->exclude_user = 0;
		attr->exclude_kernel = 1;
	}

	/* And so are -b and LBR call graphs, with which a software event does not open. */
	evsel__reset_sample_bit(evsel, BRANCH_STACK);
	attr->branch_sample_type = 0;

	/* Nor does it with the registers that only a hardware PMU can sample. */
	attr->sample_regs_intr &= arch__user_reg_mask();
	if (!attr->sample_regs_intr)
		evsel__reset_sample_bit(evsel, REGS_INTR);

	evsel__set_sample_bit(evsel, RAW);
}
