/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An array that grows is a pointer, a size_t that counts its items and a size_t
 * that counts those allocated. All start as zero, and free() ends it.
 * realloc_array_as_needed() is not used, as it leaks the array that it replaces.
 */
#ifndef __PERF_TEXT_ARRAY_H
#define __PERF_TEXT_ARRAY_H

#include <errno.h>
#include <stdlib.h>

int __array__grow(void *items_ptr, size_t index, size_t *alloc, size_t item_size);

/*
 * Makes @items[@index] exist. Items that are allocated for it are zeroed.
 * Returns 0, or -ENOMEM with the array as it was.
 */
#define array__make_room(items, index, alloc)					\
	((size_t)(index) < (alloc) ? 0 :					\
	 __array__grow(&(items), (index), &(alloc), sizeof(*(items))))

/* Appends @item and counts it in @nr. Returns as array__make_room() does. */
#define array__append(items, nr, alloc, item)					\
	(array__make_room(items, nr, alloc) ? -ENOMEM : ((items)[(nr)++] = (item), 0))

#endif /* __PERF_TEXT_ARRAY_H */
