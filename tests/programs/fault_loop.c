// SPDX-License-Identifier: GPL-2.0
/*
 * usage: fault_loop COUNT
 *
 * Takes COUNT page faults and prints the median time of one, in nanoseconds.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

static long long now(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1000000000LL + ts.tv_nsec;
}

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

int main(int argc, char **argv)
{
	int count = argc == 2 ? atoi(argv[1]) : 0;
	char *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int *took = count > 0 ? calloc(count, sizeof(*took)) : NULL;

	if (!took || page == MAP_FAILED)
		errx(1, "usage: fault_loop COUNT");

	for (int i = 0; i < count; i++) {
		long long start = now();

		__atomic_load_n(page, __ATOMIC_SEQ_CST);
		took[i] = now() - start;
		madvise(page, 4096, MADV_DONTNEED);
	}

	qsort(took, count, sizeof(*took), compare);
	printf("%d\n", took[count / 2]);
	return 0;
}
