// SPDX-License-Identifier: GPL-2.0
/* A busy function with many calls whose targets perf annotate looks for outside its map. */
static void nothing(void)
{
}

static void (*volatile target)(void) = nothing;

#define FOUR(call)	({ call; call; call; call; })

void call_out(void);

void __attribute__((noinline)) call_out(void)
{
	for (int i = 0; i < 500000; i++)
		FOUR(FOUR(FOUR(target())));
}

int main(void)
{
	call_out();
	return 0;
}
