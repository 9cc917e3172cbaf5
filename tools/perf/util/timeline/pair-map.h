/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMELINE_PAIR_MAP_H
#define __PERF_TIMELINE_PAIR_MAP_H

#include <stddef.h>
#include "util/hashmap.h"

/*
 * Keeps one object for each pair of pointers or numbers. Objects start out
 * zeroed and never move. @items lists them in the order of their creation, and
 * the user may reorder it.
 */
struct pair_map {
	struct hashmap	hash;
	size_t		item_size;
	void		**items;
	size_t		nr;
	size_t		alloc;
};

void pair_map__init(struct pair_map *map, size_t item_size);
/* Frees the objects. The map is then empty and can be used again. */
void pair_map__clear(struct pair_map *map);

void *__pair_map__find(const struct pair_map *map, long a, long b);
void *__pair_map__findnew(struct pair_map *map, long a, long b);

#define pair_map__find(map, a, b)	__pair_map__find(map, (long)(a), (long)(b))
/* Returns NULL when out of memory. */
#define pair_map__findnew(map, a, b)	__pair_map__findnew(map, (long)(a), (long)(b))

#endif /* __PERF_TIMELINE_PAIR_MAP_H */
