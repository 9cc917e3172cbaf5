// SPDX-License-Identifier: GPL-2.0
#include "util/span/stats.h"

#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "util/text/array.h"
#include "util/span/name.h"

struct sort_item {
	const char			*key;
	u64				length_ns;
	const struct span_instance	*instance;
};

static const char *group_key(const char *name, enum span_naming naming)
{
	const char *key;
	char *glob;

	if (naming == SPAN_BY_NAME)
		return name;

	glob = span_name__fold(name);
	if (glob && naming == SPAN_BY_FIRST_WORD) {
		char *folded = glob;

		glob = span_name__first_word(folded);
		free(folded);
	}
	key = glob ? span_name__intern(glob) : NULL;
	free(glob);
	return key;
}

static int sort_item_cmp(const void *a, const void *b)
{
	const struct sort_item *left = a, *right = b;

	if (left->key != right->key)
		return left->key < right->key ? -1 : 1;
	if (left->length_ns != right->length_ns)
		return left->length_ns < right->length_ns ? -1 : 1;
	return (left->instance > right->instance) - (left->instance < right->instance);
}

static int span_groups__fill(struct span_groups *groups, const struct sort_item *items, size_t nr)
{
	size_t alloc = 0;

	for (size_t i = 0; i < nr; i++) {
		if (!i || items[i].key != items[i - 1].key) {
			if (array__make_room(groups->groups, groups->nr, alloc))
				return -ENOMEM;
			groups->groups[groups->nr++] = (struct span_group){
				.name		= items[i].key,
				.members	= &groups->members[i],
			};
		}
		groups->members[i] = items[i].instance;
		span_sum__add(&groups->groups[groups->nr - 1].sum, items[i].instance);
	}
	return 0;
}

int span_groups__init(struct span_groups *groups, const struct span_set *set,
		      enum span_naming naming, bool only_chosen)
{
	struct sort_item *items = calloc(set->nr + 1, sizeof(*items));
	int err = -ENOMEM;
	size_t nr = 0;

	*groups = (struct span_groups){
		.naming		= naming,
		.members	= calloc(set->nr + 1, sizeof(*groups->members)),
	};
	if (!items || !groups->members)
		goto out;

	for (size_t i = 0; i < set->nr; i++) {
		const struct span_instance *instance = &set->instances[i];

		if (instance->at_least || (only_chosen ? !instance->chosen : instance->caught))
			continue;

		items[nr] = (struct sort_item){
			group_key(instance->name, naming), instance->length_ns, instance
		};
		if (!items[nr++].key)
			goto out;
	}
	qsort(items, nr, sizeof(*items), sort_item_cmp);
	err = span_groups__fill(groups, items, nr);
out:
	free(items);
	return err;
}

void span_groups__exit(struct span_groups *groups)
{
	free(groups->groups);
	free(groups->members);
	*groups = (struct span_groups){};
}

static int group_key_cmp(const void *key, const void *group)
{
	const char *left = key, *right = ((const struct span_group *)group)->name;

	return (left > right) - (left < right);
}

struct span_group *span_groups__find(const struct span_groups *groups, const char *name)
{
	const char *key = group_key(name, groups->naming);

	if (!key || !groups->nr)
		return NULL;
	return bsearch(key, groups->groups, groups->nr, sizeof(*groups->groups), group_key_cmp);
}

static int longest_first_cmp(const void *a, const void *b)
{
	const struct span_instance *left = *(const struct span_instance * const *)a;
	const struct span_instance *right = *(const struct span_instance * const *)b;

	if (left->length_ns != right->length_ns)
		return left->length_ns > right->length_ns ? -1 : 1;
	return (left > right) - (left < right);
}

const struct span_instance **span_set__longest(const struct span_set *set, size_t *nr)
{
	const struct span_instance **chosen = calloc(set->nr + 1, sizeof(*chosen));
	size_t nr_chosen = 0;

	if (!chosen)
		return NULL;

	for (size_t i = 0; i < set->nr; i++) {
		if (set->instances[i].chosen)
			chosen[nr_chosen++] = &set->instances[i];
	}
	qsort(chosen, nr_chosen, sizeof(*chosen), longest_first_cmp);
	*nr = min(*nr, nr_chosen);
	return chosen;
}

u64 span_group__percentile_ns(const struct span_group *group, unsigned int percent)
{
	size_t rank = DIV_ROUND_UP((u64)group->sum.nr * percent, 100);

	return group->members[rank ? rank - 1 : 0]->length_ns;
}

size_t span_group__nr_typical(const struct span_group *group, u64 period_ns)
{
	u64 limit_ns = 2 * span_group__percentile_ns(group, 50) + period_ns;
	size_t nr = group->sum.nr;

	while (nr > 1 && group->members[nr - 1]->length_ns > limit_ns)
		nr--;
	return nr;
}
