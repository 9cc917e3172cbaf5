// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/kernel.h>
#include "tests/tests.h"
#include "util/debug.h"
#include "util/logs/sorter.h"

#define NR_RECORDS	3000
#define LARGE		(300 << 10)

/* A record starts with its number. A few are larger than any of the sorter's buffers. */
static size_t record_len(u32 nr)
{
	return sizeof(nr) + (nr % 1000 == 500 ? LARGE : nr % 37);
}

static int check_order(struct sorter *sorter, const s64 *keys)
{
	s64 key, last_key = -100;
	u32 nr, last_nr = 0, seen = 0;
	const void *data;
	size_t len;
	int ret;

	TEST_ASSERT_EQUAL("rewind", sorter__rewind(sorter), 0);
	while ((ret = sorter__next(sorter, &key, &data, &len)) > 0) {
		memcpy(&nr, data, sizeof(nr));
		TEST_ASSERT_VAL("its own key", nr < NR_RECORDS && key == keys[nr]);
		TEST_ASSERT_VAL("stable order",
				key > last_key || (key == last_key && nr > last_nr));
		TEST_ASSERT_VAL("its length", len == record_len(nr));
		TEST_ASSERT_VAL("its last byte",
				len == sizeof(nr) || ((const u8 *)data)[len - 1] == (u8)nr);
		last_key = key;
		last_nr = nr;
		seen++;
	}
	TEST_ASSERT_EQUAL("end", ret, 0);
	TEST_ASSERT_EQUAL("all records", seen, NR_RECORDS);
	return TEST_OK;
}

static int test__source_sorter(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const size_t budgets[] = { SORTER_MEMORY, 64 << 10, 500 };
	static s64 keys[NR_RECORDS];
	unsigned int seed = 1;
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(budgets); i++) {
		struct sorter *sorter = sorter__new(budgets[i]);

		TEST_ASSERT_VAL("new", sorter);
		for (u32 nr = 0; !err && nr < NR_RECORDS; nr++) {
			void *data;

			keys[nr] = rand_r(&seed) % 100 - 50;
			err = sorter__reserve(sorter, keys[nr], record_len(nr), &data);
			if (!err)
				memcpy(memset(data, nr, record_len(nr)), &nr, sizeof(nr));
		}
		err = err ?: check_order(sorter, keys) ?: check_order(sorter, keys);
		sorter__delete(sorter);
	}
	return err ? TEST_FAIL : TEST_OK;
}

DEFINE_SUITE("Source readers: sorting in bounded memory", source_sorter);
