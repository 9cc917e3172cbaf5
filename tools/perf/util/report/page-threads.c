// SPDX-License-Identifier: GPL-2.0
/* A span's threads over time. A pixel shows the moment in its middle, which bounds the size. */
#include <stdlib.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "util/report/page.h"
#include "util/report/span-format.h"
#include "util/report/span-results.h"
#include "util/report/wait-print.h"
#include "util/text/svg.h"

#define LEFT		220
#define COLUMNS		(PAGE_WIDTH - LEFT)
#define LANE		(PAGE_BOX + 10)
#define MAX_OWN		12
#define MAX_LANES	32

/* A lane has a @thread, or else only @samples. @shown is when it worked for the span. */
struct lane {
	const struct history_thread	*thread;
	struct span_slice		samples;
	bool				shown[COLUMNS];
};

/* @kinds is a mask of those that were drawn. */
struct chart {
	const struct span_instance	*instance;
	struct lane			lanes[MAX_LANES];
	int				nr;
	unsigned int			kinds;
};

/* @kind is -1 where there is nothing to show. */
struct pixel {
	int				kind;
	const struct span_function	*function;
	const struct history_stretch	*stretch;
};

static u64 time_at(const struct chart *chart, int x)
{
	return chart->instance->begin_ns + (u64)(chart->instance->window_ns * (x + 0.5) / COLUMNS);
}

static int find_lane(const struct chart *chart, const struct history_thread *thread)
{
	int i = 0;

	while (i < chart->nr && chart->lanes[i].thread != thread)
		i++;
	return i;
}

/* Returns whether there was room. */
static bool add_lane(struct chart *chart, const struct history_thread *thread, u64 from_ns,
		     u64 until_ns, int max)
{
	int i = find_lane(chart, thread);

	if (!thread || !thread->nr || (i == chart->nr && i >= max))
		return false;

	chart->nr += i == chart->nr;
	chart->lanes[i].thread = thread;
	chart->lanes[i].samples = (struct span_slice){ &thread->samples, 0, thread->samples.nr };
	for (int x = 0; x < COLUMNS; x++)
		chart->lanes[i].shown[x] |= time_at(chart, x) >= from_ns &&
					    time_at(chart, x) < until_ns;
	return true;
}

/* The function of the first sample after @ns, if that is within a period or the pixel */
static const struct span_function *function_at(const struct page *page, const struct chart *chart,
					       const struct span_slice *slice, u64 ns)
{
	const struct span_sample *s;
	size_t i, nr = slice->end - slice->first;

	if (!nr)
		return NULL;

	s = slice->track->samples + slice->first;
	i = history__first_after(&s->time_ns, nr, sizeof(*s), ns);
	if (i == nr || (page->results->basis.weights_are_ns ? s[i].weight * 3 / 2 : 0) +
		       chart->instance->window_ns / COLUMNS < s[i].time_ns - ns)
		return NULL;
	return (wait_stack__site(s[i].what) ?: (const struct span_frame *)s[i].what)->function;
}

static struct pixel pixel_at(const struct page *page, const struct chart *chart,
			     const struct lane *lane, int x)
{
	const struct history_thread *thread = lane->thread;
	u64 ns = time_at(chart, x);
	size_t i = thread ? history__search(thread->stretches, thread->nr, ns) : 0;
	const struct history_stretch *s = i ? &thread->stretches[i - 1] : NULL;
	const struct span_function *function = function_at(page, chart, &lane->samples, ns);

	if (x < COLUMNS && !thread && function)
		return (struct pixel){ SPAN_TIME_SAMPLED, function, NULL };
	if (x == COLUMNS || !s || !lane->shown[x] || s->state == SPAN_TASK_ABSENT)
		return (struct pixel){ -1, NULL, NULL };
	if (s->kind != SPAN_TIME_RUNNING)
		function = wait_part__function(&(struct wait_part){ .stretch = s });
	return (struct pixel){ s->kind, function, s };
}

/* With @arrows it draws only the wake-ups, which go on top of all lanes. */
static void print_lane(struct page *page, struct chart *chart, int index, bool arrows)
{
	struct pixel last = { -1, NULL, NULL };
	int y = (index + 1) * LANE;

	for (int x = 0, from = 0; x <= COLUMNS; x++) {
		struct pixel now = pixel_at(page, chart, &chart->lanes[index], x);
		const struct history_thread *waker = last.stretch ? last.stretch->waker : NULL;
		int other = find_lane(chart, waker), down = other < index ? 1 : -1;

		if (now.kind == last.kind && now.function == last.function &&
		    waker == (now.stretch ? now.stretch->waker : NULL)) {
			last = now;
			continue;
		}
		if (!arrows && last.kind >= 0) {
			page__print_box(page, LEFT + from, y, x - from, last.kind, last.function,
					false);
			chart->kinds |= BIT(last.kind);
		}
		if (arrows && waker && other < chart->nr && x - from > 3 &&
		    history__stretch_end(chart->instance->history, chart->lanes[index].thread,
					 last.stretch) <= time_at(chart, x))
			fprintf(page->fp,
				"<path class=\"wake\" d=\"M%d %dV%dm-4 %dl4 %dl4 %d\"/>\n",
				LEFT + x, (other + 1) * LANE + PAGE_BOX / 2, y + PAGE_BOX / 2,
				-6 * down, 6 * down, -6 * down);
		last = now;
		from = x;
	}
}

static void print_chart(struct page *page, struct chart *chart)
{
	u64 window_ns = chart->instance->window_ns;
	u64 step_ns = svg__tick_step_ns(window_ns, 10, false);
	int height = (chart->nr + 1) * LANE;

	fprintf(page->fp,
		"<svg class=\"threads\" width=\"%d\" height=\"%d\" overflow=\"visible\">\n",
		PAGE_WIDTH, height);
	for (u64 ns = 0; ns < window_ns; ns += step_ns) {
		double x = LEFT + (double)ns * COLUMNS / window_ns;

		fprintf(page->fp, "<path class=\"grid\" d=\"M%.1f 6V%d\"/>", x, height);
		if (x < PAGE_WIDTH - 10 * PAGE_CELL)
			fprintf(page->fp, "<text x=\"%.1f\" y=\"16\">%s</text>\n", x + 3,
				figure__ns(ns).s);
	}
	for (int i = 0; i < chart->nr; i++) {
		fprintf(page->fp, "<g><text x=\"%d\" y=\"%d\" text-anchor=\"end\">", LEFT - 8,
			(i + 1) * LANE + PAGE_BOX - 5);
		if (chart->lanes[i].thread)
			fprintf_thread(page->words, chart->lanes[i].thread);
		else
			fputs(i ? "its children's samples" : "its samples", page->words);
		page__print_words(page);
		fputs("</text>\n", page->fp);
		print_lane(page, chart, i, false);
		fputs("</g>\n", page->fp);
	}
	for (int i = 0; i < chart->nr; i++)
		print_lane(page, chart, i, true);
	fputs("</svg>\n", page->fp);
}

int page__print_threads(struct page *page, const struct span_verdict *v)
{
	const struct span_instance *instance = v->instance;
	struct chart chart = { .instance = instance };
	struct wait_parts own = {};
	int err = instance->history ? span_instance__threads(instance, &own) : 0;
	bool all = true;

	for (size_t i = 0; i < own.nr; i++)
		all &= add_lane(&chart, own.parts[i].thread, own.parts[i].from_ns,
				own.parts[i].until_ns, MAX_OWN) || chart.nr < MAX_OWN;
	free(own.parts);

	for (const struct span_cause *c = v->causes; c < v->causes + v->nr_causes; c++) {
		for (size_t i = 0; i < c->story.nr_links; i++)
			add_lane(&chart, c->story.links[i].thread, 0, UINT64_MAX, MAX_LANES);
		for (size_t i = 0; i < c->story.nr_holders; i++)
			add_lane(&chart, c->story.holders[i].thread, 0, UINT64_MAX, MAX_LANES);
	}
	if (!instance->history) {
		chart.lanes[0].samples = instance->own;
		chart.lanes[1].samples = instance->children;
		chart.nr = instance->children.track ? 2 : 1;
	}

	fputs("<h3>Threads over time</h3>\n", page->fp);
	print_chart(page, &chart);
	fputs("<p>", page->fp);
	for (int kind = 0; kind < SPAN_NR_TIMES && instance->history; kind++) {
		const struct span_time_words *words = span_time__words(kind, &page->results->basis);

		if (words && chart.kinds & BIT(kind))
			fprintf(page->fp,
				"<svg width=\"14\" height=\"10\"><rect class=\"%s\" width=\"10\" height=\"10\"/></svg>%s&emsp;",
				words->key, words->row);
	}
	fprintf(page->fp, "%s%s</p>\n",
		instance->history ? "&uarr; wake-up" :
		"Record with --waits to see each thread, its waits and who ended them.",
		all ? "" : "&emsp;(The span covers more threads than these.)");
	return err;
}
