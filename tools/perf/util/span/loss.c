// SPDX-License-Identifier: GPL-2.0
#include "util/span/loss.h"

#include <string.h>
#include <linux/compiler.h>
#include <linux/kernel.h>

#include "util/text/array.h"

/* Far above any number of CPUs; the index comes from the file. */
#define MAX_BUFFERS	65536

/*
 * A buffer takes records again once perf record has emptied it, which it does
 * in the round that reads its last record. A record is delivered no earlier
 * than it is read. What is first delivered three rounds after that was read at
 * least two rounds after, and so was written once that round was over.
 */
#define ROUNDS_TO_RECOVER	3

struct loss_buffer {
	u64	last_ns;
	size_t	last_round;
	u64	nr_reported;
	u64	nr_total;
	bool	lost_markers;
};

static struct loss_buffer *span_losses__buffer(struct span_losses *losses, size_t index)
{
	struct loss_buffer *grown;

	index %= MAX_BUFFERS;
	if (index < losses->nr_buffers)
		return &losses->buffers[index];

	grown = reallocarray(losses->buffers, index + 1, sizeof(*grown));
	if (!grown)
		return NULL;
	memset(grown + losses->nr_buffers, 0, (index + 1 - losses->nr_buffers) * sizeof(*grown));
	losses->buffers = grown;
	losses->nr_buffers = index + 1;
	return &grown[index];
}

static int span_losses__note(struct span_losses *losses, struct loss_buffer *buffer, u64 time_ns,
			     size_t round)
{
	buffer->last_ns = time_ns;
	buffer->last_round = round;
	losses->now_ns = time_ns;
	return 0;
}

/* The first record of a buffer or of a round */
static noinline int span_losses__first_record(struct span_losses *losses, size_t index,
					      u64 time_ns, size_t round)
{
	struct loss_buffer *buffer = span_losses__buffer(losses, index);

	if (!buffer)
		return -ENOMEM;

	while (losses->nr_rounds <= round) {
		if (array__make_room(losses->round_ns, losses->nr_rounds, losses->alloc_rounds))
			return -ENOMEM;
		losses->round_ns[losses->nr_rounds++] = time_ns;
	}
	return span_losses__note(losses, buffer, time_ns, round);
}

int span_losses__record(struct span_losses *losses, size_t index, u64 time_ns, size_t round)
{
	if (index >= losses->nr_buffers || round >= losses->nr_rounds)
		return span_losses__first_record(losses, index, time_ns, round);
	return span_losses__note(losses, &losses->buffers[index], time_ns, round);
}

static int span_losses__add_window(struct span_losses *losses, const struct loss_buffer *buffer,
				   u64 time_ns, u64 *until_ns)
{
	size_t recovered = buffer->last_round + ROUNDS_TO_RECOVER;

	if (array__make_room(losses->windows, losses->nr_windows, losses->alloc_windows))
		return -ENOMEM;

	*until_ns = recovered < losses->nr_rounds ? losses->round_ns[recovered] : time_ns;
	losses->windows[losses->nr_windows++] = (struct loss_window){ buffer->last_ns, *until_ns };
	return 0;
}

int span_losses__lost(struct span_losses *losses, size_t index, u64 time_ns, u64 nr,
		      u64 *until_ns)
{
	struct loss_buffer *buffer = span_losses__buffer(losses, index);

	if (!buffer)
		return -ENOMEM;

	buffer->nr_reported += nr;
	losses->nr_lost += nr;
	return span_losses__add_window(losses, buffer, time_ns, until_ns);
}

int span_losses__total(struct span_losses *losses, size_t index, u64 nr, bool markers)
{
	struct loss_buffer *buffer = span_losses__buffer(losses, index);

	if (!buffer)
		return -ENOMEM;

	buffer->nr_total += nr;
	buffer->lost_markers |= markers;
	return 0;
}

static int window_cmp(const void *a, const void *b)
{
	const struct loss_window *left = a, *right = b;

	return (left->from_ns > right->from_ns) - (left->from_ns < right->from_ns);
}

static void span_losses__merge_windows(struct span_losses *losses)
{
	struct loss_window *windows = losses->windows;
	size_t last = 0;

	if (!losses->nr_windows)
		return;

	qsort(windows, losses->nr_windows, sizeof(*windows), window_cmp);
	for (size_t i = 1; i < losses->nr_windows; i++) {
		if (windows[i].from_ns > windows[last].until_ns)
			windows[++last] = windows[i];
		else
			windows[last].until_ns = max(windows[last].until_ns, windows[i].until_ns);
	}
	losses->nr_windows = last + 1;
}

int span_losses__finish(struct span_losses *losses, u64 *until_ns)
{
	*until_ns = 0;
	for (size_t i = 0; i < losses->nr_buffers; i++) {
		const struct loss_buffer *buffer = &losses->buffers[i];
		u64 until;

		if (!buffer->lost_markers || buffer->nr_total <= buffer->nr_reported)
			continue;

		if (span_losses__add_window(losses, buffer, losses->now_ns, &until))
			return -ENOMEM;
		losses->nr_lost += buffer->nr_total - buffer->nr_reported;
		*until_ns = max(*until_ns, until);
	}
	span_losses__merge_windows(losses);
	return 0;
}

bool span_losses__overlap(const struct span_losses *losses, u64 begin_ns, u64 end_ns)
{
	size_t low = 0, high = losses->nr_windows;

	/* The first window that ends after @begin_ns */
	while (low < high) {
		size_t mid = low + (high - low) / 2;

		if (losses->windows[mid].until_ns > begin_ns)
			high = mid;
		else
			low = mid + 1;
	}
	return low < losses->nr_windows && losses->windows[low].from_ns < end_ns;
}

void span_losses__exit(struct span_losses *losses)
{
	free(losses->buffers);
	free(losses->round_ns);
	free(losses->windows);
	*losses = (struct span_losses){};
}
