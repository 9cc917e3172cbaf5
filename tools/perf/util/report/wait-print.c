// SPDX-License-Identifier: GPL-2.0
#include "util/report/wait-print.h"

#include <stdlib.h>

#include "util/report/span-format.h"
#include "util/span/profile.h"

/* A share of the time that is under this part of it is not worth a mention. */
#define SLIGHT	20

void fprintf_thread(FILE *fp, const struct history_thread *thread)
{
	fprintf_name(fp, thread->comm[0] ? thread->comm : "thread");
	fprintf(fp, " %d", abs(thread->tid));
	if (thread->pid > 0 && thread->pid != thread->tid)
		fprintf(fp, " of process %d", thread->pid);
}

static void fprintf_activity(const struct wait_link *link, FILE *fp)
{
	static const struct span_basis basis = { .switches = true, .waits = true };

	if (link->doing == SPAN_TIME_RUNNING)
		fputs(link->function ? ", running " : ", running", fp);
	else
		fprintf(fp, ", itself %s%s", span_time__words(link->doing, &basis)->cause,
			link->function ? " in " : "");
	if (link->function)
		fprintf_function(fp, link->function);
	fprintf(fp, " for %s", figure__ns(link->doing_ns).s);
	if (link->cpu_ns > link->ns / SLIGHT)
		fprintf(fp, " and waiting for a CPU for %s", figure__ns(link->cpu_ns).s);
}

void wait_story__fprintf_link(const struct wait_story *story, size_t index, FILE *fp)
{
	const struct wait_link *link = &story->links[index];
	u64 all_ns = link->all_ns;

	if (index)
		fputs(link->ender ? "woken by " : "its waker was ", fp);
	if (link->thread)
		fprintf_thread(fp, link->thread);
	else
		fputs(wait_ender__text(link->ender, link->kind), fp);
	if (all_ns - link->ns > all_ns / SLIGHT)
		fprintf(fp, " (%s of the %s)", figure__ns(link->ns).s, figure__ns(all_ns).s);
	if (link->span) {
		fputs(link->partly ? ", partly in span '" : ", in span '", fp);
		fprintf_name(fp, link->span);
		fputc('\'', fp);
	}
	if (link->doing != SPAN_TIME_UNKNOWN)
		fprintf_activity(link, fp);
	else if (link->thread)
		fputs("; what it did was not recorded", fp);
	else if (!link->ender)
		fputs(", so a wait for a CPU may be part of it", fp);
	if (story->goes_on && index + 1 == story->nr_links)
		fprintf(fp, "; a chain is followed through %d threads", WAIT_MAX_DEPTH);
}

void wait_story__fprintf_holders(const struct wait_story *story, FILE *fp)
{
	for (size_t i = 0; i < story->nr_holders; i++) {
		const struct wait_holder *holder = &story->holders[i];

		fputs(i ? ", " : "", fp);
		if (!holder->thread)
			fprintf(fp, "tasks that were not recorded%s",
				holder->woken ? " (or the CPU was slow to wake)" : "");
		else if (!holder->thread->tid)
			fputs("nothing (the CPU was idle: waking up, or the task throttled)", fp);
		else
			fprintf_thread(fp, holder->thread);
		fprintf(fp, "%s for %s",
			holder->thread && !holder->sure ? " (or tasks after it)" : "",
			figure__ns(holder->ns).s);
	}
}

const char *wait_story__remedy(const struct wait_story *story, const struct history *h)
{
	const struct wait_link *root = story->nr_links ? &story->links[story->nr_links - 1] : NULL;
	bool unseen = root ? !root->ender : story->nr_holders && !story->holders->sure;

	if (unseen && !h->has_wakeups)
		return "To see other tasks, record with --waits as root.";
	if (unseen && !h->system_wide)
		return "To see other tasks and all interrupts, record with --waits=all.";
	for (const struct wait_link *link = story->links; root && link <= root; link++) {
		if (link->thread && !link->thread->recorded)
			return "For a waker's functions, add it to -p, or record with -a.";
	}
	return NULL;
}
