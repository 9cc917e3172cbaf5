// SPDX-License-Identifier: GPL-2.0
/* The profile of a few spans, and how two profiles differ. */
#include "util/span/profile.h"

#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "util/text/array.h"
#include "util/span/stats.h"

/* Where a slice begins or ends. Sweeping these visits a sample once, however many share it. */
struct edge {
	const struct span_track	*track;
	size_t			index;
	int			step;
};

struct builder {
	struct span_profile	*profile;
	size_t			alloc_stacks;
	size_t			alloc_rows;
};

static int edge_cmp(const void *a, const void *b)
{
	const struct edge *left = a, *right = b;

	if (left->track != right->track)
		return left->track < right->track ? -1 : 1;
	return (left->index > right->index) - (left->index < right->index);
}

static size_t add_edges(struct edge *edges, const struct span_slice *slice)
{
	if (slice->first == slice->end)
		return 0;

	edges[0] = (struct edge){ slice->track, slice->first, 1 };
	edges[1] = (struct edge){ slice->track, slice->end, -1 };
	return 2;
}

/* An index left in a frame or function by another profile does not point back at it. */
static int builder__add_stack(struct builder *b, struct span_frame *frame, double weight)
{
	struct span_profile *p = b->profile;

	if (frame->stack >= p->nr_stacks || p->stacks[frame->stack].frame != frame) {
		if (array__make_room(p->stacks, p->nr_stacks, b->alloc_stacks))
			return -ENOMEM;
		frame->stack = p->nr_stacks++;
		p->stacks[frame->stack] = (struct span_stack_weight){ frame, 0 };
	}
	p->stacks[frame->stack].weight += weight;
	p->weight += weight;
	return 0;
}

static struct span_profile_row *builder__row(struct builder *b, struct span_function *function)
{
	struct span_profile *p = b->profile;

	if (function->row >= p->nr_rows || p->rows[function->row].function != function) {
		if (array__make_room(p->rows, p->nr_rows, b->alloc_rows))
			return NULL;
		function->row = p->nr_rows++;
		function->seen = NULL;
		p->rows[function->row] = (struct span_profile_row){ function, 0, 0 };
	}
	return &p->rows[function->row];
}

static int builder__add_rows(struct builder *b, const struct span_stack_weight *stack)
{
	for (const struct span_frame *frame = stack->frame; frame; frame = frame->caller) {
		struct span_profile_row *row = builder__row(b, frame->function);

		if (!row)
			return -ENOMEM;
		if (frame == stack->frame)
			row->self += stack->weight;

		/* Recursion counts once. */
		if (frame->function->seen != stack)
			row->total += stack->weight;
		frame->function->seen = stack;
	}
	return 0;
}

static int builder__sweep(struct builder *b, const struct edge *edges, size_t nr_edges, size_t nr)
{
	long covering = 0;
	int err = 0;

	for (size_t i = 0; i + 1 < nr_edges && !err; i++) {
		const struct span_sample *samples = edges[i].track->samples;

		covering += edges[i].step;
		if (covering <= 0 || edges[i + 1].track != edges[i].track)
			continue;

		for (size_t s = edges[i].index; s < edges[i + 1].index && !err; s++)
			err = builder__add_stack(b, samples[s].what,
						 (double)samples[s].weight * covering / nr);
	}
	return err;
}

static int row_cmp(const void *a, const void *b)
{
	const struct span_profile_row *left = a, *right = b;

	return (left->function > right->function) - (left->function < right->function);
}

int span_profile__of_slices(struct span_profile *profile, const struct span_slice *slices,
			    size_t nr_slices, size_t nr)
{
	struct edge *edges = calloc(2 * nr_slices + 1, sizeof(*edges));
	struct builder b = { .profile = profile };
	size_t nr_edges = 0;
	int err;

	*profile = (struct span_profile){};
	if (!edges)
		return -ENOMEM;

	for (size_t i = 0; i < nr_slices; i++)
		nr_edges += add_edges(edges + nr_edges, &slices[i]);
	qsort(edges, nr_edges, sizeof(*edges), edge_cmp);
	err = builder__sweep(&b, edges, nr_edges, nr);
	free(edges);

	for (size_t i = 0; i < profile->nr_stacks && !err; i++)
		err = builder__add_rows(&b, &profile->stacks[i]);
	if (profile->nr_rows)
		qsort(profile->rows, profile->nr_rows, sizeof(*profile->rows), row_cmp);
	return err;
}

int span_profile__init(struct span_profile *profile, const struct span_instance * const *instances,
		       size_t nr)
{
	struct span_slice *slices = calloc(2 * nr + 1, sizeof(*slices));
	int err;

	*profile = (struct span_profile){};
	if (!slices)
		return -ENOMEM;

	for (size_t i = 0; i < nr; i++) {
		slices[2 * i] = instances[i]->own;
		slices[2 * i + 1] = instances[i]->children;
	}
	err = span_profile__of_slices(profile, slices, 2 * nr, nr);
	free(slices);
	return err;
}

void span_profile__exit(struct span_profile *profile)
{
	free(profile->stacks);
	free(profile->rows);
	*profile = (struct span_profile){};
}

static const struct span_profile_row *span_profile__find(const struct span_profile *profile,
							 const struct span_function *function)
{
	const struct span_profile_row key = { .function = (struct span_function *)function };

	if (!profile->nr_rows)
		return NULL;
	return bsearch(&key, profile->rows, profile->nr_rows, sizeof(key), row_cmp);
}

struct span_profile_row span_profile__row(const struct span_profile *profile,
					  const struct span_function *function)
{
	const struct span_profile_row *row = span_profile__find(profile, function);

	return row ? *row : (struct span_profile_row){};
}

static double mean_without(double mean, size_t nr, double one)
{
	double rest = mean * nr - one;

	/* Weights are whole numbers, so anything less is a rounding error. */
	return rest < 0.5 ? 0 : rest / (nr - 1);
}

int span_profile__without(struct span_profile *profile, const struct span_profile *mean, size_t nr,
			  const struct span_profile *one)
{
	*profile = (struct span_profile){
		.weight	= one ? mean_without(mean->weight, nr, one->weight) : mean->weight,
		.rows	= calloc(mean->nr_rows + 1, sizeof(*profile->rows)),
	};
	if (!profile->rows)
		return -ENOMEM;

	for (; profile->nr_rows < mean->nr_rows; profile->nr_rows++) {
		struct span_profile_row row = mean->rows[profile->nr_rows];

		if (one) {
			struct span_profile_row own = span_profile__row(one, row.function);

			row.self = mean_without(row.self, nr, own.self);
			row.total = mean_without(row.total, nr, own.total);
		}
		profile->rows[profile->nr_rows] = row;
	}
	return 0;
}

static double extra_total(const struct span_profile *slow, const struct span_profile *typical,
			  const struct span_function *function)
{
	return span_profile__row(slow, function).total - span_profile__row(typical, function).total;
}

/*
 * The function that this stack would blame, or NULL. All of a file's code that has no
 * symbol is one "function", so a named caller in that file says more.
 */
static const struct span_function *stack_suspect(const struct span_frame *frame,
						 const struct span_profile *slow,
						 const struct span_profile *typical)
{
	double enough = (slow->weight - typical->weight) / 2;
	const struct span_function *system = NULL, *unnamed = NULL;

	for (; frame; frame = frame->caller) {
		const struct span_function *function = frame->function;
		double extra = extra_total(slow, typical, function);

		if (extra <= 0 || extra < enough)
			continue;
		if (function->system)
			system = system ?: function;
		else if (unnamed && unnamed->dso != function->dso)
			break;
		else if (function->name[0] == '[')
			unnamed = function;
		else
			return function;
	}
	return unnamed ?: system;
}

static const struct span_frame *heaviest_stack_with(const struct span_profile *profile,
						    const struct span_function *function)
{
	const struct span_stack_weight *best = NULL;

	for (size_t i = 0; i < profile->nr_stacks; i++) {
		const struct span_stack_weight *stack = &profile->stacks[i];
		const struct span_frame *frame = stack->frame;

		while (frame && frame->function != function)
			frame = frame->caller;
		if (frame && (!best || stack->weight > best->weight))
			best = stack;
	}
	return best ? best->frame : NULL;
}

static const struct span_function *most_voted(const struct span_profile *profile,
					      const double *votes)
{
	const struct span_function *best = NULL;
	double most = 0;

	for (size_t i = 0; i < profile->nr_rows; i++) {
		if (votes[i] > most) {
			most = votes[i];
			best = profile->rows[i].function;
		}
	}
	return best;
}

int span_profile__blame(const struct span_profile *slow, const struct span_profile *typical,
			struct span_blame *blame)
{
	double *votes = calloc(slow->nr_rows + 1, sizeof(*votes));
	const struct span_function *function;

	if (!votes)
		return -ENOMEM;

	/* Each stack votes with the part of its weight that is not typical. */
	for (size_t i = 0; i < slow->nr_stacks; i++) {
		const struct span_frame *frame = slow->stacks[i].frame;
		double self = span_profile__row(slow, frame->function).self;
		double usual = span_profile__row(typical, frame->function).self;

		function = stack_suspect(frame, slow, typical);
		if (function && self > usual)
			votes[span_profile__find(slow, function) - slow->rows] +=
				slow->stacks[i].weight * (self - usual) / self;
	}
	function = most_voted(slow, votes);

	/* Without call chains, no one function need have that much. */
	if (!function) {
		for (size_t i = 0; i < slow->nr_rows; i++)
			votes[i] = slow->rows[i].self -
				   span_profile__row(typical, slow->rows[i].function).self;
		function = most_voted(slow, votes);
	}
	free(votes);

	*blame = (struct span_blame){
		.function	= function,
		.extra		= extra_total(slow, typical, function),
		.stack		= heaviest_stack_with(slow, function),
	};
	return 0;
}
