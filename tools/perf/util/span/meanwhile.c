// SPDX-License-Identifier: GPL-2.0
#include "util/span/meanwhile.h"

#include <linux/kernel.h>

#include "util/span/stats.h"
#include "util/text/array.h"
#include "util/text/intern.h"

static int turn_cmp(const void *a, const void *b)
{
	const struct span_turn *left = a, *right = b;

	return (left->from_ns > right->from_ns) - (left->from_ns < right->from_ns);
}

/* Fills @waits with the times before the span's turns, in order, each with the turn's thread. */
static int find_waits(struct span_turns *waits, const struct span_instance *instance)
{
	const u64 end_ns = instance->begin_ns + instance->window_ns;
	const struct span_turns *all = instance->turns;
	u64 from_ns = instance->begin_ns;

	for (size_t i = 0; i < all->nr; i++) {
		if (all->turns[i].id == instance->id &&
		    array__append(waits->turns, waits->nr, waits->alloc, all->turns[i]))
			return -ENOMEM;
	}
	if (!waits->nr)
		return 0;

	/* After its last turn, it waits for the same thread. */
	qsort(waits->turns, waits->nr, sizeof(*waits->turns), turn_cmp);
	if (array__make_room(waits->turns, waits->nr, waits->alloc))
		return -ENOMEM;
	waits->turns[waits->nr] = waits->turns[waits->nr - 1];
	waits->turns[waits->nr++].from_ns = end_ns;

	for (struct span_turn *turn = waits->turns; turn < waits->turns + waits->nr; turn++) {
		const u64 left_ns = turn->until_ns;

		turn->until_ns = max(from_ns, min(turn->from_ns, end_ns));
		turn->from_ns = from_ns;
		from_ns = max(turn->until_ns, min(left_ns, end_ns));
	}
	return 0;
}

/* How much of @turn took a thread that one of @waits was for */
static u64 held_ns(const struct span_turns *waits, const struct span_turn *turn)
{
	size_t low = 0, high = waits->nr;
	u64 ns = 0;

	while (low < high) {
		const size_t mid = low + (high - low) / 2;

		if (waits->turns[mid].until_ns > turn->from_ns)
			high = mid;
		else
			low = mid + 1;
	}
	for (; low < waits->nr && waits->turns[low].from_ns < turn->until_ns; low++) {
		const struct span_turn *wait = &waits->turns[low];

		if (wait->tid == turn->tid)
			ns += min(wait->until_ns, turn->until_ns) -
			      max(wait->from_ns, turn->from_ns);
	}
	return ns;
}

int span_meanwhile__find(struct span_meanwhile *result, const struct span_instance *instance)
{
	const struct span_turns *all = instance->turns;
	struct span_turns waits = {};
	struct intern_table ns_by_id;
	u64 all_ns = 0;
	int err = find_waits(&waits, instance);

	*result = (struct span_meanwhile){};
	intern__init(&ns_by_id, sizeof(u64));
	for (size_t i = 0; i < all->nr && !err; i++) {
		const struct span_turn *turn = &all->turns[i];
		u64 ns = turn->also || turn->until_ns < turn->from_ns ? 0 : held_ns(&waits, turn);
		u64 *sum_ns = ns ? intern__findnew(&ns_by_id, &turn->id, sizeof(turn->id)) : NULL;

		if (!sum_ns) {
			err = ns ? -ENOMEM : 0;
			continue;
		}
		all_ns += ns;
		*sum_ns += ns;
		if (*sum_ns > result->ns)
			*result = (struct span_meanwhile){ turn->name, turn->tid, *sum_ns, 0 };
	}
	result->others_ns = all_ns - result->ns;
	intern__clear(&ns_by_id);
	free(waits.turns);
	return err;
}
