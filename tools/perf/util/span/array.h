/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SPAN_ARRAY_H
#define __PERF_SPAN_ARRAY_H

#include <errno.h>
#include <stdlib.h>

static inline int __array__make_room(void **items, size_t nr, size_t *alloc, size_t item_size)
{
	size_t wanted;
	void *grown;

	if (nr < *alloc)
		return 0;

	wanted = nr * 2 + 4;
	grown = reallocarray(*items, wanted, item_size);
	if (!grown)
		return -ENOMEM;
	*items = grown;
	*alloc = wanted;
	return 0;
}

/*
 * Makes @items[@nr] exist, uninitialized; returns 0 or -ENOMEM. Unlike
 * realloc_array_as_needed(), this does not keep the old array.
 */
#define array__make_room(items, nr, alloc) \
	__array__make_room((void **)&(items), (nr), &(alloc), sizeof(*(items)))

#endif /* __PERF_SPAN_ARRAY_H */
