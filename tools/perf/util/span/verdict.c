// SPDX-License-Identifier: GPL-2.0
/* Finds the spans that one span should be compared with, and what made it slower than they. */
#include "util/span/verdict.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/text/array.h"

/* With fewer of the same name, a wider likeness is tried: they might all be slow. */
#define ENOUGH_PEERS	10

/* A span with more than this part of it unrecorded would pass for one that did less. */
#define UNRECORDED_PART	10

/* Waiting for a CPU that is over this many times some work is not put down to that work. */
#define MAX_SLOWDOWN	30

/* Over the typical members of a group, which keeps it. None is longer than @longest_ns. */
struct typical {
	u64			longest_ns;
	struct span_sum		sum;
	struct span_profile	profile;
	struct intern_table	sites;
};

/* The blocked time of one kind in one function, and the stack of its longest wait */
struct site {
	u64			ns;
	u64			longest_ns;
	enum span_time		kind;
	const struct span_frame	*stack;
};

static int add_sites(struct intern_table *sites, const struct wait_parts *waits)
{
	for (size_t i = 0; i < waits->nr; i++) {
		const struct wait_part *part = &waits->parts[i];
		const struct span_function *function = wait_part__function(part);
		u64 ns = part->until_ns - part->from_ns;
		struct site *site;

		if (!function)
			continue;
		site = intern__findnew_pair(sites, function, part->stretch->kind);
		if (!site)
			return -ENOMEM;

		site->ns += ns;
		if (ns > site->longest_ns) {
			site->longest_ns = ns;
			site->kind = part->stretch->kind;
			site->stack = part->stretch->stack;
		}
	}
	return 0;
}

static bool is_among_peers(const struct span_instance *instance)
{
	return !instance->at_least && !instance->caught;
}

static int span_judge__peers(struct span_judge *judge, const struct span_instance *instance,
			     struct span_group **peers)
{
	*peers = NULL;
	for (int naming = 0; naming < SPAN_NR_NAMINGS; naming++) {
		struct span_groups *groups = &judge->groups[naming];
		struct span_group *group;
		size_t nr;

		if (!groups->members && span_groups__init(groups, judge->set, naming, false))
			return -ENOMEM;

		group = span_groups__find(groups, instance->name);
		if (group && (!*peers || group->sum.nr > (*peers)->sum.nr))
			*peers = group;

		/* A first word is a weak likeness, for spans that have no other. */
		nr = group ? group->sum.nr + !is_among_peers(instance) : 0;
		if (nr >= (naming == SPAN_BY_NAME ? ENOUGH_PEERS : 2))
			break;
	}
	return 0;
}

static int sites__init(struct intern_table *sites, const struct span_instance * const *members,
		       size_t nr)
{
	struct wait_parts waits = {};
	int err = 0;

	intern__init(sites, sizeof(struct site));
	for (size_t i = 0; i < nr && !err; i++) {
		err = span_instance__waits(members[i], &waits);
		if (!err)
			err = add_sites(sites, &waits);
	}
	free(waits.parts);
	return err;
}

static bool is_recorded(const struct span_instance *instance)
{
	return span_instance__unrecorded_ns(instance) <= instance->length_ns / UNRECORDED_PART;
}

/* Of those that were recorded among the first @nr of @group */
static int typical__init(struct typical *typical, const struct span_group *group, size_t nr)
{
	const struct span_instance **members = calloc(nr + 1, sizeof(*members));
	int err;

	if (!members)
		return -ENOMEM;

	for (size_t i = 0; i < nr; i++) {
		if (!is_recorded(group->members[i]))
			continue;
		members[typical->sum.nr] = group->members[i];
		span_sum__add(&typical->sum, group->members[i]);
		typical->longest_ns = group->members[i]->length_ns;
	}
	err = sites__init(&typical->sites, members, typical->sum.nr) ?:
	      span_profile__init(&typical->profile, members, typical->sum.nr);
	free(members);
	return err;
}

static int span_judge__add_typical(struct span_judge *judge, struct span_group *peers)
{
	peers->priv = zalloc(sizeof(struct typical));
	if (!peers->priv)
		return -ENOMEM;
	return typical__init(peers->priv, peers, span_group__nr_typical(peers, judge->period_ns));
}

void span_judge__exit(struct span_judge *judge)
{
	for (int naming = 0; naming < SPAN_NR_NAMINGS; naming++) {
		struct span_groups *groups = &judge->groups[naming];

		for (size_t i = 0; i < groups->nr; i++) {
			struct typical *typical = groups->groups[i].priv;

			if (!typical)
				continue;
			span_profile__exit(&typical->profile);
			intern__clear(&typical->sites);
			free(typical);
		}
		span_groups__exit(groups);
	}
}

static bool is_typical(const struct span_group *peers, const struct span_instance *instance)
{
	const struct typical *typical = peers->priv;

	return is_among_peers(instance) && typical->sum.nr && is_recorded(instance) &&
	       instance->length_ns <= typical->longest_ns;
}

/*
 * The typical span without this one. Working it out anew for each would be quadratic.
 * The sites are borrowed, and still have this one's.
 */
static int span_verdict__others(struct span_verdict *v, struct span_judge *judge,
				struct typical *others)
{
	const struct typical *typical;
	struct span_group *peers;
	bool among;

	if (span_judge__peers(judge, v->instance, &peers))
		return -ENOMEM;
	if (!peers)
		return 0;
	if (!peers->priv && span_judge__add_typical(judge, peers))
		return -ENOMEM;

	typical = peers->priv;
	among = is_typical(peers, v->instance);
	v->nr_typical = typical->sum.nr - among;
	if (peers->sum.nr > is_among_peers(v->instance))
		v->peers = peers;
	if (!v->nr_typical)
		return 0;

	v->among = among;
	others->sum = typical->sum;
	others->sites = typical->sites;
	if (among)
		span_sum__remove(&others->sum, v->instance);
	return span_profile__without(&others->profile, &typical->profile, typical->sum.nr,
				     among ? &v->profile : NULL);
}

/* Interrupts were off, the event leaves the kernel out, or a hypervisor took the CPU away. */
static double unsampled_ns(const struct span_sum *sum, const struct span_basis *basis)
{
	if (!basis->switches || !basis->weights_are_ns || !sum->nr)
		return 0;
	return fmax((double)sum->ns[SPAN_TIME_RUNNING] - sum->weight, 0) / sum->nr;
}

static void span_verdict__split(struct span_verdict *v, const struct span_basis *basis,
				const struct span_sum *others)
{
	u64 others_ns[SPAN_NR_TIMES];
	struct span_sum sum = {};

	for (size_t i = 0; i < v->nr_members; i++)
		span_sum__add(&sum, v->members[i]);
	span_sum__split(&sum, basis, v->ns);
	for (int time = 0; time < SPAN_NR_TIMES; time++)
		v->ns[time] /= v->nr_members;
	span_sum__split(others, basis, others_ns);
	for (int time = 0; time < SPAN_NR_TIMES && others->nr; time++)
		v->typical_ns[time] = (double)others_ns[time] / others->nr;
	v->unsampled_ns[0] = unsampled_ns(&sum, basis);
	v->unsampled_ns[1] = unsampled_ns(others, basis);
}

/* The most that may belong to other requests, which shared its threads or ran next to it */
static double foreign_weight(const struct span_instance *instance, const struct span_basis *basis)
{
	double stray = fmax((double)instance->window_ns - instance->length_ns, 0);

	if (stray > 0 && !basis->weights_are_ns)
		stray *= (double)instance->usage.weight / instance->window_ns;
	return instance->usage.shared_weight + stray;
}

static double span_verdict__extra_ns(const struct span_verdict *v, enum span_time time)
{
	return fmax(v->ns[time] - v->typical_ns[time], 0);
}

/*
 * More work means more waiting for a busy CPU, which must not hide the work.
 * Without switches, any unexplained time may be such waiting.
 */
static bool span_verdict__is_multiplied(const struct span_verdict *v,
					const struct span_cause *cause, double extra_ns)
{
	const bool sampled = cause->time == SPAN_TIME_SAMPLED;
	const enum span_time queued = sampled ? SPAN_TIME_UNEXPLAINED : SPAN_TIME_PREEMPTED;
	const double queued_ns = span_verdict__extra_ns(v, queued);
	double typical_ns = 0;

	for (int time = 0; time < SPAN_NR_TIMES; time++)
		typical_ns += time == (int)queued ? 0 : v->typical_ns[time];
	return cause->function && (sampled || cause->time == SPAN_TIME_RUNNING) &&
	       cause->extra > typical_ns &&
	       cause->extra * SPAN_MAX_CAUSES >= extra_ns - queued_ns &&
	       cause->extra * MAX_SLOWDOWN >= queued_ns;
}

/* Returns the time that it accounts for. */
static double span_verdict__add_cause(struct span_verdict *v, const struct span_cause *cause)
{
	const double kind_ns = span_verdict__extra_ns(v, cause->time);
	/* A function that has most of its kind of time is as notable as that kind. */
	const double worth_ns = cause->function && cause->extra * 2 > kind_ns ?
				fmax(kind_ns, cause->extra) : cause->extra;
	double extra_ns = 0;
	size_t at;

	for (int time = 0; time < SPAN_NR_TIMES; time++)
		extra_ns += span_verdict__extra_ns(v, time);
	if (cause->extra <= 0 || v->nr_causes == SPAN_MAX_CAUSES)
		return 0;
	if (worth_ns * SPAN_MAX_CAUSES < extra_ns &&
	    !span_verdict__is_multiplied(v, cause, extra_ns))
		return 0;

	for (at = v->nr_causes++; at && v->causes[at - 1].extra < cause->extra; at--)
		v->causes[at] = v->causes[at - 1];
	v->causes[at] = *cause;
	return cause->extra;
}

/* Adds the notable places of waiting, and takes their time from @rest_ns. */
static int span_verdict__add_sites(struct span_verdict *v, const struct typical *others,
				   double rest_ns[SPAN_NR_TIMES])
{
	struct intern_table sites;
	int err = sites__init(&sites, v->members, v->nr_members);

	for (size_t i = 0; i < sites.nr; i++) {
		const struct site *site = sites.items[i], *usual = NULL;
		struct span_cause cause = {
			.time = site->kind, .extra = (double)site->ns / v->nr_members,
			.stack = site->stack, .function = wait_stack__site(site->stack)->function,
		};

		if (v->nr_typical)
			usual = intern__find_pair(&others->sites, cause.function, cause.time);
		if (usual && v->among)
			cause.extra += (double)site->ns / v->nr_typical;
		if (usual)
			cause.extra -= (double)usual->ns / v->nr_typical;
		cause.extra = fmin(cause.extra, rest_ns[cause.time]);
		rest_ns[cause.time] -= span_verdict__add_cause(v, &cause);
	}
	intern__clear(&sites);
	return err;
}

/* The cause that names its place, or else the one for the rest of its kind, or NULL */
static const struct span_cause *span_verdict__cause_of(const struct span_verdict *v,
						       const struct wait_part *part)
{
	const struct span_function *function = wait_part__function(part);
	const struct span_cause *found = NULL;

	for (const struct span_cause *c = v->causes; c < v->causes + v->nr_causes; c++) {
		if (c->time == part->stretch->kind &&
		    (c->function ? c->function == function : !found))
			found = c;
	}
	return found;
}

static int span_verdict__tell_stories(struct span_verdict *v, const struct wait_parts *waits)
{
	struct wait_parts own = {};
	int err = 0;

	for (struct span_cause *c = v->causes; c < v->causes + v->nr_causes && !err; c++) {
		own.nr = 0;
		for (size_t i = 0; i < waits->nr && !err; i++) {
			if (span_verdict__cause_of(v, &waits->parts[i]) == c)
				err = array__append(own.parts, own.nr, own.alloc, waits->parts[i]);
		}
		if (!err)
			err = wait_story__init(&c->story, v->instance->history, &own);
	}
	free(own.parts);
	return err;
}

static int span_verdict__rank(struct span_verdict *v, const struct span_basis *basis,
			      const struct typical *others, struct span_cause *code)
{
	double rest_ns[SPAN_NR_TIMES];
	struct wait_parts waits = {};
	int err = basis->waits ? span_instance__waits(v->instance, &waits) : 0;

	for (int time = 0; time < SPAN_NR_TIMES; time++)
		rest_ns[time] = span_verdict__extra_ns(v, time);

	code->extra = fmin(code->extra, rest_ns[code->time]);
	rest_ns[code->time] -= span_verdict__add_cause(v, code);
	if (!err && basis->waits)
		err = span_verdict__add_sites(v, others, rest_ns);
	for (int time = 0; time < SPAN_NR_TIMES; time++) {
		const struct span_cause rest = { .time = time, .extra = rest_ns[time] };

		span_verdict__add_cause(v, &rest);
	}

	if (!err)
		err = span_verdict__tell_stories(v, &waits);
	free(waits.parts);
	return err;
}

static int span_verdict__find_causes(struct span_verdict *v, const struct span_judge *judge,
				     const struct typical *others)
{
	double foreign = 0;
	struct span_cause code = {
		.time = judge->basis.switches ? SPAN_TIME_RUNNING : SPAN_TIME_SAMPLED,
	};
	struct span_blame blame;

	for (size_t i = 0; i < v->nr_members; i++)
		foreign += foreign_weight(v->members[i], &judge->basis) / v->nr_members;
	if (span_profile__blame(&v->profile, &others->profile, &blame))
		return -ENOMEM;

	/* A function is named only if it would stand out without all that may be foreign. */
	v->mixed = foreign > v->profile.weight / SPAN_MAX_CAUSES;
	if (blame.function && blame.extra > 2 * foreign) {
		code.extra = blame.extra - foreign;
		code.function = blame.function;
		code.stack = blame.stack;
	}

	if (!judge->basis.switches && !judge->basis.weights_are_ns) {
		v->causes[0] = code;
		v->nr_causes = !!code.function;
		return 0;
	}
	if (!judge->basis.weights_are_ns && code.function)
		code.extra *= v->ns[code.time] / v->profile.weight;
	return span_verdict__rank(v, &judge->basis, others, &code);
}

static int function_row_cmp(const void *a, const void *b)
{
	const struct span_function_row *left = a, *right = b;
	double l = fmax(left->weight, left->typical), r = fmax(right->weight, right->typical);

	return (l < r) - (l > r) ?: strcmp(left->function->name, right->function->name);
}

static int span_verdict__list_functions(struct span_verdict *v, const struct span_profile *typical)
{
	struct span_function_row *rows;

	rows = calloc(v->profile.nr_rows + typical->nr_rows + 1, sizeof(*rows));
	if (!rows)
		return -ENOMEM;

	v->functions = rows;
	for (size_t i = 0; i < v->profile.nr_rows; i++) {
		const struct span_profile_row *row = &v->profile.rows[i];

		if (row->self > 0)
			*rows++ = (struct span_function_row){
				row->function, row->self,
				span_profile__row(typical, row->function).self
			};
	}
	for (size_t i = 0; i < typical->nr_rows; i++) {
		const struct span_profile_row *row = &typical->rows[i];

		if (row->self > 0 && span_profile__row(&v->profile, row->function).self <= 0)
			*rows++ = (struct span_function_row){ row->function, 0, row->self };
	}
	v->nr_functions = rows - v->functions;
	qsort(v->functions, v->nr_functions, sizeof(*rows), function_row_cmp);
	return 0;
}

int span_verdict__init(struct span_verdict *v, struct span_judge *judge,
		       const struct span_instance *instance)
{
	struct typical others = {};
	int err;

	*v = (struct span_verdict){
		.instance = instance, .members = &v->instance, .nr_members = 1
	};
	err = span_profile__init(&v->profile, &instance, 1);
	if (!err)
		err = span_verdict__others(v, judge, &others);
	if (!err) {
		span_verdict__split(v, &judge->basis, &others.sum);
		err = span_verdict__find_causes(v, judge, &others);
	}
	if (!err)
		err = span_verdict__list_functions(v, &others.profile);
	if (!err && instance->turns && instance->usage.suspended_ns)
		err = span_meanwhile__find(&v->meanwhile, instance);
	span_profile__exit(&others.profile);
	return err;
}

int span_verdict__compare(struct span_verdict *v, const struct span_basis *basis,
			  const struct span_group *slow, const struct span_group *fast)
{
	const struct span_judge judge = { .basis = *basis };
	struct typical others = {};
	int err = typical__init(&others, fast, fast->sum.nr);

	*v = (struct span_verdict){
		.instance	= slow->members[slow->sum.nr / 2],
		.members	= slow->members,
		.nr_members	= slow->sum.nr,
		.nr_typical	= others.sum.nr,
	};
	if (!err)
		err = span_profile__init(&v->profile, v->members, v->nr_members);
	if (!err) {
		span_verdict__split(v, basis, &others.sum);
		err = span_verdict__find_causes(v, &judge, &others);
	}
	span_profile__exit(&others.profile);
	intern__clear(&others.sites);
	return err;
}

void span_verdict__exit(struct span_verdict *v)
{
	span_profile__exit(&v->profile);
	zfree(&v->functions);
}
