// SPDX-License-Identifier: GPL-2.0
#include "util/text/intern.h"

#include <string.h>
#include <linux/compiler.h>
#include <linux/types.h>
#include <linux/zalloc.h>

#include "util/text/array.h"

/* In the table, the key's bytes follow the item. */
struct entry {
	const char	*key;
	size_t		len;
	u64		item[];
};

static struct entry *entry_of(const void *item)
{
	return (void *)item - offsetof(struct entry, item);
}

static size_t entry__hash(long key, void *ctx __maybe_unused)
{
	const struct entry *entry = (const struct entry *)key;
	size_t hash = 0, word, i;

	for (i = 0; i + sizeof(word) <= entry->len; i += sizeof(word)) {
		memcpy(&word, entry->key + i, sizeof(word));
		/* A product alone would lose the last bytes of a word. */
		hash = (hash ^ word ^ word >> 29) * 1000003;
	}
	for (; i < entry->len; i++)
		hash = hash * 131 + entry->key[i];
	return hash;
}

static bool entry__equal(long key1, long key2, void *ctx __maybe_unused)
{
	const struct entry *a = (const struct entry *)key1, *b = (const struct entry *)key2;

	return a->len == b->len && !memcmp(a->key, b->key, a->len);
}

void intern__init(struct intern_table *table, size_t item_size)
{
	*table = (struct intern_table) { .item_size = item_size };
}

void intern__clear(struct intern_table *table)
{
	for (size_t i = 0; i < table->nr; i++)
		free(entry_of(table->items[i]));
	free(table->items);
	hashmap__clear(&table->hash);
	intern__init(table, table->item_size);
}

void intern__remove_if(struct intern_table *table, bool (*doomed)(void *item))
{
	size_t nr = 0;

	for (size_t i = 0; i < table->nr; i++) {
		struct entry *entry = entry_of(table->items[i]);

		if (!doomed(entry->item)) {
			table->items[nr++] = entry->item;
			continue;
		}
		hashmap__delete(&table->hash, entry, NULL, NULL);
		free(entry);
	}
	table->nr = nr;
}

void *intern__find(const struct intern_table *table, const void *key, size_t len)
{
	const struct entry wanted = { .key = key, .len = len };
	struct entry *entry;

	return table->nr && hashmap__find(&table->hash, &wanted, &entry) ? entry->item : NULL;
}

void *intern__findnew(struct intern_table *table, const void *key, size_t len)
{
	void *item = intern__find(table, key, len);
	struct entry *entry;

	if (item)
		return item;

	if (!table->hash.hash_fn)
		hashmap__init(&table->hash, entry__hash, entry__equal, NULL);
	if (array__make_room(table->items, table->nr, table->alloc))
		return NULL;
	entry = zalloc(sizeof(*entry) + table->item_size + len + 1);
	if (!entry)
		return NULL;
	entry->key = memcpy((char *)entry->item + table->item_size, key, len);
	entry->len = len;
	if (hashmap__add(&table->hash, entry, entry)) {
		free(entry);
		return NULL;
	}
	table->items[table->nr++] = entry->item;
	return entry->item;
}

const char *intern__key(const void *item)
{
	return entry_of(item)->key;
}

const char *intern__text(struct intern_table *table, const char *text, size_t len)
{
	void *item = intern__findnew(table, text, len);

	return item ? intern__key(item) : NULL;
}

const char *intern__string(struct intern_table *table, const char *str)
{
	return intern__text(table, str, strlen(str));
}
