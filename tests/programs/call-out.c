// SPDX-License-Identifier: GPL-2.0
/* A busy function with many calls whose targets perf annotate looks for outside its map. */
static void nothing(void)
{
}

static void (*target)(void);

static void __attribute__((noipa)) call_out(void)
{
#pragma GCC unroll 64
	for (int i = 0; i < 64 * 500000; i++)
		__atomic_load_n(&target, __ATOMIC_RELAXED)();
}

int main(void)
{
	__atomic_store_n(&target, nothing, __ATOMIC_RELAXED);
	call_out();
	return 0;
}
