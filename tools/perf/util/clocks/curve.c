// SPDX-License-Identifier: GPL-2.0
/*
 * Interpolation between readings of a drifting clock.
 *
 * Segment i runs from pair i - 1 to pair i. Whether it holds a jump depends
 * only on the few segments around it, so pairs can be added while a stream is
 * being translated.
 */
#include "util/clocks/curve.h"

#include <errno.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include <math.h>

#include "util/text/array.h"

/* Segments consulted on each side of one that is being judged. */
#define NEIGHBOURS	3
/* No oscillator is off by this fraction: adjtimex() stops at a tenth. */
#define WILD_RATE	0.25
/* What a slew of the reference clock can do to a steady clock's rate. */
#define SLEW_RATE	0.125
/* Anything smaller is interpolated, and shows in the error bound. */
#define MIN_JUMP_NS	(10 * NSEC_PER_USEC)

static double length(const struct clock_curve *curve, size_t i)
{
	return curve->pairs[i].ref_ns - curve->pairs[i - 1].ref_ns;
}

static double rise(const struct clock_curve *curve, size_t i)
{
	return (s64)(curve->pairs[i].value - curve->pairs[i - 1].value);
}

static double rate(const struct clock_curve *curve, size_t i)
{
	return rise(curve, i) / length(curve, i);
}

static double reading_error(const struct clock_curve *curve, size_t i)
{
	return (double)curve->pairs[i].error_ns + curve->pairs[i - 1].error_ns;
}

static double usual_rate(const struct clock_curve *curve)
{
	return curve->cycles && curve->nr > 1 && rise(curve, 1) > 0 ? rate(curve, 1) : 1;
}

/* How much of a segment's rate may be due to the errors of its readings. */
static double rate_noise(const struct clock_curve *curve, size_t i)
{
	return usual_rate(curve) * reading_error(curve, i) / length(curve, i);
}

static bool is_segment(const struct clock_curve *curve, size_t i)
{
	return i >= 1 && i < curve->nr;
}

static bool is_wild(const struct clock_curve *curve, size_t i)
{
	double usual = usual_rate(curve);

	return fabs(rate(curve, i) - usual) > WILD_RATE * usual + rate_noise(curve, i);
}

/* 1 or -1 if segment @i is clearly faster or slower than @other, else 0. */
static int compare_rates(const struct clock_curve *curve, size_t i, size_t other)
{
	double slack = MIN_JUMP_NS / length(curve, i);
	double diff = rate(curve, i) - rate(curve, other);

	if (curve->steady && !curve->pairs[i].suspend_ns)
		slack += SLEW_RATE;
	slack = slack * usual_rate(curve) + rate_noise(curve, i) + rate_noise(curve, other);

	return (diff > slack) - (diff < -slack);
}

/*
 * 1 or -1 if segment @i differs that way from its nearest plausible neighbour
 * in direction @dir, and from most of those behind that one.
 */
static int compare_side(const struct clock_curve *curve, size_t i, int dir)
{
	int sign = 0, seen = 0, agree = 0;

	for (int n = 0; n < NEIGHBOURS; n++) {
		size_t other = i + dir * (n + 1);
		int cmp;

		if (!is_segment(curve, other))
			break;
		if (is_wild(curve, other))
			continue;
		cmp = compare_rates(curve, i, other);
		if (!seen++)
			sign = cmp;
		agree += cmp == sign;
	}
	return 2 * agree >= seen ? sign : 0;
}

/*
 * A change of rate leaves a segment's rate between its neighbours'. A jump
 * puts it beyond both.
 */
static bool holds_jump(const struct clock_curve *curve, size_t i)
{
	int before;

	if (!rise(curve, i))
		return false;
	if (is_wild(curve, i))
		return true;

	before = compare_side(curve, i, -1);
	return before && before == compare_side(curve, i, 1);
}

int clock_curve__add(struct clock_curve *curve, const struct clock_pair *pair)
{
	size_t last = curve->nr;

	if (last && pair->ref_ns <= curve->pairs[last - 1].ref_ns)
		return -EINVAL;
	if (array__make_room(curve->pairs, last, curve->alloc))
		return -ENOMEM;

	curve->pairs[last] = *pair;
	curve->pairs[last].jump = false;
	curve->nr++;

	if (last && rise(curve, last) < 0)
		curve->backward = true;
	for (size_t i = last; i >= 1 && last - i <= NEIGHBOURS; i--)
		curve->pairs[i].jump = holds_jump(curve, i);
	return 0;
}

void clock_curve__exit(struct clock_curve *curve)
{
	zfree(&curve->pairs);
	curve->nr = 0;
	curve->alloc = 0;
}

/*
 * The rate at which to go on beyond a pair: that of the nearest jump-free
 * segment from @first on in direction @dir, unless one close by is much longer
 * and so less noisy. Returns 0 when there is no such segment.
 */
static size_t best_segment(const struct clock_curve *curve, size_t first, int dir)
{
	size_t best = 0;

	for (int n = 0; n < NEIGHBOURS; n++) {
		size_t i = first + dir * n;

		if (!is_segment(curve, i))
			break;
		if (!curve->pairs[i].jump && (!best || length(curve, i) > 4 * length(curve, best)))
			best = i;
	}
	return best;
}

/* The rate of the clock just before (@dir -1) or after (@dir 1) a pair. */
static double rate_beside(const struct clock_curve *curve, size_t pair, int dir)
{
	size_t i = best_segment(curve, dir < 0 ? pair : pair + 1, dir);

	if (!i)
		i = best_segment(curve, dir < 0 ? pair + 1 : pair, -dir);
	return i ? rate(curve, i) : usual_rate(curve);
}

/* A stretch of the reference clock, ends included, on which the curve is straight. */
struct line {
	const struct clock_pair	*through;
	double			rate;
	u64			from_ns;
	u64			to_ns;
};

/* Damaged input can give any double, and converting one out of range is undefined. */
static s64 round_clamped(double x)
{
	return llrint(fmax(fmin(x, 0x1p62), -0x1p62));
}

static u64 line__value(const struct line *line, u64 ref_ns)
{
	return line->through->value +
	       round_clamped(line->rate * (s64)(ref_ns - line->through->ref_ns));
}

/*
 * The lines that lead up to pair @i: two where there is a jump, else one.
 * @i is 0 for the time before the first pair, and nr for that after the last.
 */
static int lines_before(const struct clock_curve *curve, size_t i, struct line lines[2])
{
	const struct clock_pair *prev, *next;
	u64 jump_ns;

	if (i == 0) {
		next = &curve->pairs[0];
		lines[0] = (struct line){ next, rate_beside(curve, 0, 1), 0, next->ref_ns };
		return 1;
	}

	prev = &curve->pairs[i - 1];
	if (i == curve->nr) {
		lines[0] = (struct line){ prev, rate_beside(curve, i - 1, -1),
					  prev->ref_ns, INT64_MAX };
		return 1;
	}

	next = &curve->pairs[i];
	if (!next->jump) {
		lines[0] = (struct line){ prev, rate(curve, i), prev->ref_ns, next->ref_ns };
		return 1;
	}

	jump_ns = next->suspend_ns ?: next->ref_ns - (next->ref_ns - prev->ref_ns) / 2;
	lines[0] = (struct line){ prev, rate_beside(curve, i - 1, -1), prev->ref_ns, jump_ns - 1 };
	lines[1] = (struct line){ next, rate_beside(curve, i, 1), jump_ns, next->ref_ns };
	return 2;
}

/* The number of pairs whose ref_ns, or value, is at most @key. */
static size_t pairs_up_to(const struct clock_curve *curve, u64 key, bool by_value)
{
	size_t low = 0, high = curve->nr;

	while (low < high) {
		size_t mid = low + (high - low) / 2;
		const struct clock_pair *pair = &curve->pairs[mid];

		if ((by_value ? pair->value : pair->ref_ns) <= key)
			low = mid + 1;
		else
			high = mid;
	}
	return low;
}

u64 clock_curve__value(const struct clock_curve *curve, u64 ref_ns)
{
	struct line lines[2];
	int nr = lines_before(curve, pairs_up_to(curve, ref_ns, false), lines);

	return line__value(&lines[nr == 2 && ref_ns >= lines[1].from_ns], ref_ns);
}

static void solve_before(const struct clock_curve *curve, size_t i, u64 value,
			 clock_match_fn fn, void *ctx)
{
	struct line lines[2];
	int nr = lines_before(curve, i, lines);

	for (int n = 0; n < nr; n++) {
		const struct line *line = &lines[n];
		s64 ahead = value - line->through->value;
		u64 ref_ns = line->through->ref_ns;

		if (ahead && line->rate <= 0)
			continue;
		if (ahead)
			ref_ns += round_clamped(ahead / line->rate);
		if (ref_ns >= line->from_ns && ref_ns <= line->to_ns)
			fn(ctx, ref_ns, true);
	}

	if (nr == 2 && value > line__value(&lines[0], lines[0].to_ns) &&
	    value < line__value(&lines[1], lines[1].from_ns))
		fn(ctx, lines[1].from_ns, false);
}

/* Calls @fn for each time at which the clock read @value, perhaps twice for one. */
void clock_curve__solve(const struct clock_curve *curve, u64 value, clock_match_fn fn, void *ctx)
{
	size_t first = 0, last = curve->nr;

	if (!curve->backward) {
		/* A small backward jump can reach into the neighbouring segments. */
		size_t i = pairs_up_to(curve, value, true);

		first = i ? i - 1 : 0;
		last = min(i + 1, curve->nr);
	}

	for (size_t i = first; i <= last; i++)
		solve_before(curve, i, value, fn, ctx);
}

/* Start with *@pos at 0. */
bool clock_curve__next_jump(const struct clock_curve *curve, size_t *pos, struct clock_jump *jump)
{
	while (++*pos < curve->nr) {
		struct line lines[2];
		u64 at_ns;

		if (lines_before(curve, *pos, lines) != 2)
			continue;

		at_ns = lines[1].from_ns;
		jump->from_ns = lines[0].from_ns;
		jump->to_ns = lines[1].to_ns;
		jump->size = line__value(&lines[1], at_ns) - line__value(&lines[0], at_ns);
		return true;
	}
	return false;
}

/*
 * If the rate changed inside a segment, the straight line misses the truth by
 * less than the segment's length times its difference in rate from a neighbour.
 */
static double segment_error(const struct clock_curve *curve, size_t i)
{
	double bend = 0;

	for (int dir = -1; dir <= 1; dir += 2) {
		size_t other = i + dir;

		if (is_segment(curve, other) && !curve->pairs[other].jump)
			bend = fmax(bend, fabs(rate(curve, i) - rate(curve, other)) -
					  rate_noise(curve, other));
	}
	return reading_error(curve, i) + bend * length(curve, i) / usual_rate(curve);
}

void clock_curve__stats(const struct clock_curve *curve, struct clock_curve_stats *stats)
{
	double total_rise = 0, total_length = 0, error = curve->pairs[0].error_ns;

	stats->stopped_ns = 0;
	for (size_t i = 1; i < curve->nr; i++) {
		if (curve->pairs[i].jump)
			continue;
		if (!rise(curve, i)) {
			stats->stopped_ns += curve->pairs[i].ref_ns - curve->pairs[i - 1].ref_ns;
			continue;
		}
		total_rise += rise(curve, i);
		total_length += length(curve, i);
		error = fmax(error, segment_error(curve, i));
	}

	stats->rate = total_length ? total_rise / total_length : usual_rate(curve);
	stats->error_ns = round_clamped(ceil(error));
}
