// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <linux/compiler.h>
#include <linux/types.h>
#include <linux/zalloc.h>
#include "util/text/array.h"
#include "util/timeline/pair-map.h"

struct pair {
	long	a;
	long	b;
	u64	item[];
};

static size_t pair__hash(long key, void *ctx __maybe_unused)
{
	const struct pair *pair = (const struct pair *)key;

	return (size_t)pair->a * 1000003 + pair->b;
}

static bool pair__equal(long key1, long key2, void *ctx __maybe_unused)
{
	const struct pair *x = (const struct pair *)key1, *y = (const struct pair *)key2;

	return x->a == y->a && x->b == y->b;
}

void pair_map__init(struct pair_map *map, size_t item_size)
{
	*map = (struct pair_map) { .item_size = item_size };
	hashmap__init(&map->hash, pair__hash, pair__equal, NULL);
}

void pair_map__clear(struct pair_map *map)
{
	for (size_t i = 0; i < map->nr; i++)
		free(map->items[i] - offsetof(struct pair, item));
	zfree(&map->items);
	map->nr = 0;
	map->alloc = 0;
	hashmap__clear(&map->hash);
}

void *__pair_map__find(const struct pair_map *map, long a, long b)
{
	const struct pair key = { .a = a, .b = b };
	struct pair *pair;

	return hashmap__find(&map->hash, &key, &pair) ? pair->item : NULL;
}

void *__pair_map__findnew(struct pair_map *map, long a, long b)
{
	void *item = __pair_map__find(map, a, b);
	struct pair *pair;

	if (item)
		return item;

	if (array__make_room(map->items, map->nr, map->alloc))
		return NULL;
	pair = zalloc(sizeof(*pair) + map->item_size);
	if (!pair)
		return NULL;
	pair->a = a;
	pair->b = b;
	if (hashmap__add(&map->hash, pair, pair)) {
		free(pair);
		return NULL;
	}
	map->items[map->nr++] = pair->item;
	return pair->item;
}
