/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SPAN_PROFILE_H
#define __PERF_SPAN_PROFILE_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

struct span_instance;
struct span_slice;

/**
 * struct span_function - exists once for each function
 * @name:   its symbol
 * @dso:    the short name of its file
 * @system: it is in the kernel or the C library, so it is only doing as asked
 * @kernel: it is in the kernel
 * @row:    private
 * @seen:   private
 */
struct span_function {
	const char	*name;
	const char	*dso;
	bool		system;
	bool		kernel;
	size_t		row;
	const void	*seen;
};

/* Exists once for each call stack. This is the "what" of a kept sample. */
struct span_frame {
	struct span_function	*function;
	struct span_frame	*caller;
	/* Private */
	size_t			stack;
};

struct span_stack_weight {
	struct span_frame	*frame;
	double			weight;
};

/* The weight of the samples in a function, and of those with it on the stack */
struct span_profile_row {
	struct span_function	*function;
	double			self;
	double			total;
};

struct span_profile {
	double				weight;
	struct span_stack_weight	*stacks;
	size_t				nr_stacks;
	struct span_profile_row		*rows;
	size_t				nr_rows;
};

/* The mean over @instances. Returns 0 or -ENOMEM; call span_profile__exit() either way. */
int span_profile__init(struct span_profile *profile, const struct span_instance * const *instances,
		       size_t nr);
/* Likewise, the sum over @slices divided by @nr */
int span_profile__of_slices(struct span_profile *profile, const struct span_slice *slices,
			    size_t nr_slices, size_t nr);
void span_profile__exit(struct span_profile *profile);

/* The rows of @mean, which is over @nr spans, without those of @one. That may be NULL. */
int span_profile__without(struct span_profile *profile, const struct span_profile *mean, size_t nr,
			  const struct span_profile *one);

/* All zeroes for a function that is not in the profile. */
struct span_profile_row span_profile__row(const struct span_profile *profile,
					  const struct span_function *function);

/**
 * struct span_blame - what makes one profile heavier than another
 * @function: NULL if no function is
 * @extra:    by how much, with what it calls
 * @stack:    its heaviest stack, from the innermost function on
 */
struct span_blame {
	const struct span_function	*function;
	double				extra;
	const struct span_frame		*stack;
};

/*
 * Picks the innermost function that, with what it calls, has at least half of
 * the extra weight. System code is passed over for its caller if that is known.
 * Returns 0 or -ENOMEM.
 */
int span_profile__blame(const struct span_profile *slow, const struct span_profile *typical,
			struct span_blame *blame);

#endif /* __PERF_SPAN_PROFILE_H */
