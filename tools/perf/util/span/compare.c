// SPDX-License-Identifier: GPL-2.0
/* Finds the spans that one span should be compared with, and compares them. */
#include "util/span/compare.h"

#include <errno.h>
#include <stdlib.h>
#include <linux/zalloc.h>

/* With fewer of the same name, a wider likeness is tried: they might all be slow. */
#define ENOUGH_PEERS	10

static int span_comparer__peers(struct span_comparer *comparer, const char *name,
				struct span_group **peers)
{
	*peers = NULL;
	for (int naming = 0; naming < SPAN_NR_NAMINGS; naming++) {
		struct span_groups *groups = &comparer->groups[naming];
		struct span_group *group;

		if (!groups->members && span_groups__init(groups, comparer->set, naming, false))
			return -ENOMEM;

		group = span_groups__find(groups, name);
		if (!group)
			return -ENOMEM;
		if (!*peers || group->sum.nr > (*peers)->sum.nr)
			*peers = group;

		/* A first word is a weak likeness, for spans that have no other. */
		if (group->sum.nr >= (naming == SPAN_BY_NAME ? ENOUGH_PEERS : 2))
			break;
	}
	return 0;
}

static int span_comparer__typical(struct span_comparer *comparer, const char *name,
				  const struct span_typical **found)
{
	struct span_typical *typical;
	struct span_group *peers;
	size_t nr;

	if (span_comparer__peers(comparer, name, &peers))
		return -ENOMEM;

	*found = peers->priv;
	if (*found || peers->sum.nr < 2)
		return 0;

	typical = zalloc(sizeof(*typical));
	if (!typical)
		return -ENOMEM;

	peers->priv = typical;
	*found = typical;
	typical->group = peers;
	nr = span_group__nr_typical(peers, comparer->period_ns);
	for (size_t i = 0; i < nr; i++)
		span_sum__add(&typical->sum, peers->members[i]);
	return span_profile__init(&typical->profile, peers->members, nr);
}

void span_comparer__exit(struct span_comparer *comparer)
{
	for (int naming = 0; naming < SPAN_NR_NAMINGS; naming++) {
		struct span_groups *groups = &comparer->groups[naming];

		for (size_t i = 0; i < groups->nr; i++) {
			struct span_typical *typical = groups->groups[i].priv;

			if (typical)
				span_profile__exit(&typical->profile);
			free(typical);
		}
		span_groups__exit(groups);
	}
}

int span_comparison__init(struct span_comparison *c, struct span_comparer *comparer,
			  const struct span_instance *instance)
{
	const struct span_profile none = {};

	*c = (struct span_comparison){ .instance = instance };
	span_sum__add(&c->sum, instance);

	return span_comparer__typical(comparer, instance->name, &c->typical) ?:
	       span_profile__init(&c->profile, &instance, 1) ?:
	       span_profile__blame(&c->profile, c->typical ? &c->typical->profile : &none,
				   &c->blame);
}

void span_comparison__exit(struct span_comparison *c)
{
	span_profile__exit(&c->profile);
}
