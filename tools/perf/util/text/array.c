// SPDX-License-Identifier: GPL-2.0
#include "util/text/array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int __array__grow(void *items_ptr, size_t index, size_t *alloc, size_t item_size)
{
	size_t wanted = index + index / 2 + 4;
	char *items;

	if (index > SIZE_MAX / 2)
		return -ENOMEM;

	/* The pointer is of the caller's type. */
	memcpy(&items, items_ptr, sizeof(items));
	items = reallocarray(items, wanted, item_size);
	if (!items)
		return -ENOMEM;

	memset(items + *alloc * item_size, 0, (wanted - *alloc) * item_size);
	memcpy(items_ptr, &items, sizeof(items));
	*alloc = wanted;
	return 0;
}
