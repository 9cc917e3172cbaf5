/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CLOCKS_GROW_H
#define __PERF_CLOCKS_GROW_H

#include <stdlib.h>

/*
 * Returns @array, which holds @nr elements of @size, with room for one more; or
 * NULL, leaving it as it was. realloc_array_as_needed() would leak the old one.
 */
static inline void *grow_array(void *array, size_t nr, size_t *alloc, size_t size)
{
	size_t room = 2 * nr + 8;

	if (nr < *alloc)
		return array;

	array = realloc(array, room * size);
	if (array)
		*alloc = room;
	return array;
}

#endif /* __PERF_CLOCKS_GROW_H */
