/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TEXT_INTERN_H
#define __PERF_TEXT_INTERN_H

#include <stddef.h>
#include "util/hashmap.h"

/*
 * Keeps one object for each key, which is any bytes and is copied. Objects start
 * out zeroed and never move. @items lists them in the order of their creation,
 * and the user may reorder it. All zeroes is an empty table of objects of no
 * size, which is all that intern__string() needs.
 */
struct intern_table {
	struct hashmap	hash;
	size_t		item_size;
	void		**items;
	size_t		nr;
	size_t		alloc;
};

void intern__init(struct intern_table *table, size_t item_size);
/* Frees the objects. The table is then empty and can be used again. */
void intern__clear(struct intern_table *table);

/* Frees the objects for which @doomed is true. */
void intern__remove_if(struct intern_table *table, bool (*doomed)(void *item));

void *intern__find(const struct intern_table *table, const void *key, size_t len);
/* Returns NULL when out of memory, as do the next two. */
void *intern__findnew(struct intern_table *table, const void *key, size_t len);

/* The table's one copy of a text, ending in NUL, so that texts can be compared by address */
const char *intern__text(struct intern_table *table, const char *text, size_t len);
const char *intern__string(struct intern_table *table, const char *str);

/* The table's copy of the key of @item, followed by a NUL */
const char *intern__key(const void *item);

/* For a key of two pointers or numbers */
#define intern__find_pair(table, a, b) \
	intern__find(table, (const long[]){ (long)(a), (long)(b) }, 2 * sizeof(long))
#define intern__findnew_pair(table, a, b) \
	intern__findnew(table, (const long[]){ (long)(a), (long)(b) }, 2 * sizeof(long))

#endif /* __PERF_TEXT_INTERN_H */
