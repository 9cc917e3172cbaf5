// SPDX-License-Identifier: GPL-2.0
#include "util/span/energy.h"

#include <math.h>
#include <linux/time64.h>

#include "util/text/array.h"

/**
 * struct energy_point - the end of a stretch that begins at the previous point
 * @time_ns: when it ends
 * @joules:  the known energy up to then
 * @ramp:    by how many watts the power rose, evenly, during the stretch
 * @nr_gaps: the stretches up to then whose energy is not known
 */
struct energy_point {
	s64	time_ns;
	double	joules;
	double	ramp;
	size_t	nr_gaps;
};

static double seconds_since_last(const struct energy_curve *curve, s64 time_ns)
{
	if (!curve->nr)
		return 0;
	return (double)(time_ns - curve->points[curve->nr - 1].time_ns) / NSEC_PER_SEC;
}

static int energy_curve__extend(struct energy_curve *curve, s64 time_ns, double joules, double ramp)
{
	struct energy_point point = { .time_ns = time_ns };

	if (curve->nr) {
		const struct energy_point *last = &curve->points[curve->nr - 1];
		bool known = isfinite(joules);

		if (time_ns < last->time_ns)
			point.time_ns = last->time_ns;
		point.joules = last->joules + (known ? joules : 0);
		point.ramp = known ? ramp : 0;
		point.nr_gaps = last->nr_gaps + !known;
	}

	if (array__make_room(curve->points, curve->nr, curve->alloc))
		return -ENOMEM;
	curve->points[curve->nr++] = point;
	return 0;
}

int energy_curve__add_power(struct energy_curve *curve, s64 time_ns, double watts)
{
	double seconds = fmax(seconds_since_last(curve, time_ns), 0);
	double before = curve->last_reading;

	curve->last_reading = watts;
	return energy_curve__extend(curve, time_ns, (before + watts) / 2 * seconds, watts - before);
}

int energy_curve__add_total(struct energy_curve *curve, s64 time_ns, double joules)
{
	double used = joules - curve->last_reading;

	/* The next total makes up for one that is missing. */
	if (isnan(joules))
		return 0;

	curve->last_reading = joules;
	return energy_curve__extend(curve, time_ns, used >= 0 ? used : NAN, 0);
}

int energy_curve__add_interval(struct energy_curve *curve, s64 start_ns, s64 end_ns, double joules)
{
	if (!curve->nr || seconds_since_last(curve, start_ns) > 0) {
		int err = energy_curve__extend(curve, start_ns, NAN, 0);

		if (err)
			return err;
	}
	return end_ns > start_ns ? energy_curve__extend(curve, end_ns, joules, 0) : 0;
}

/* The first point after @time_ns or, if @inclusive, at it; but neither 0 nor past the last. */
static const struct energy_point *stretch_at(const struct energy_curve *curve, s64 time_ns,
					     bool inclusive)
{
	size_t low = 1, high = curve->nr - 1;

	while (low < high) {
		size_t mid = low + (high - low) / 2;

		if (curve->points[mid].time_ns + inclusive > time_ns)
			high = mid;
		else
			low = mid + 1;
	}
	return &curve->points[low];
}

/* The energy from the beginning of the stretch that ends at @end, up to @time_ns */
static double joules_into(const struct energy_point *end, s64 time_ns)
{
	const struct energy_point *start = end - 1;
	double length_ns = end->time_ns - start->time_ns;
	double part = length_ns > 0 ? (time_ns - start->time_ns) / length_ns : 0;

	return (end->joules - start->joules) * part -
	       end->ramp * length_ns / NSEC_PER_SEC * part * (1 - part) / 2;
}

double energy_curve__joules(const struct energy_curve *curve, s64 begin_ns, s64 end_ns)
{
	const struct energy_point *first, *last;

	if (curve->nr < 2 || begin_ns < curve->points[0].time_ns ||
	    end_ns > curve->points[curve->nr - 1].time_ns)
		return NAN;
	if (end_ns <= begin_ns)
		return 0;

	first = stretch_at(curve, begin_ns, false);
	last = stretch_at(curve, end_ns, true);
	if (last->nr_gaps != first[-1].nr_gaps)
		return NAN;
	return last[-1].joules - first[-1].joules + joules_into(last, end_ns) -
	       joules_into(first, begin_ns);
}

u64 energy_curve__step_ns(const struct energy_curve *curve)
{
	if (curve->nr < 2)
		return 0;
	return (curve->points[curve->nr - 1].time_ns - curve->points[0].time_ns) / (curve->nr - 1);
}

void energy_curve__exit(struct energy_curve *curve)
{
	free(curve->points);
	*curve = (struct energy_curve){};
}
