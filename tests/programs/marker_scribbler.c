// SPDX-License-Identifier: GPL-2.0
/*
 * marker_scribbler SEED: spoil our own markers' memory while the recorder that
 * launched us reads it, claim to be our parent, and offer it a file that is none.
 */
#define _GNU_SOURCE
#include <err.h>
#include <perf/perf_marker.h>

#define ROUNDS		30

static void scribble(void *memory, size_t size)
{
	const uint32_t values[] = { 0, 1, -1, 0x8000, 4096, random() % 600, random() };

	((uint32_t *)memory)[random() % (size / sizeof(*values))] = values[random() % 7];
}

static void offer_junk(void)
{
	struct perf_marker__control *junk = calloc(1, sizeof(*junk));
	const char *name = getenv(PERF_MARKER__ENV);
	int ends[2], fd;

	if (pipe(ends))
		err(1, "pipe");
	perf_marker__offer_to(junk, ends[0], name, 0);

	/* It is not sealed, so it can shrink under a mapping. */
	fd = memfd_create(PERF_MARKER__NAME, 0);
	junk->magic = PERF_MARKER__MAGIC;
	if (write(fd, junk, sizeof(*junk)) < 0 || !perf_marker__offer_to(junk, fd, name, 0))
		errx(1, "cannot make an offer");
	usleep(100000);
	if (ftruncate(fd, 0))
		err(1, "ftruncate");
}

int main(int argc, char **argv)
{
	struct perf_marker__process *process = perf_marker__active();
	struct perf_marker__control *control = &process->control;
	struct perf_marker__slot *slot = control->slots;
	struct perf_marker__ring *ring = process->own.rings;

	if (argc != 2 || !process)
		errx(2, "usage: perf record --markers marker_scribbler SEED");
	srandom(atoi(argv[1]));
	perf_marker("first");

	ring->tid = getppid();
	perf_marker("forged");
	ring->tid = getpid();
	offer_junk();

	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < 2000; i++)
			perf_markerf("%*d", (int)(random() % 40), i);

		for (int i = 0; i < 20; i++) {
			scribble(ring->memory,
				 ring->nr_segments * sizeof(struct perf_marker__segment));
			scribble(ring->memory + PERF_MARKER__SEGMENT_SIZE,
				 ring->nr_segments * PERF_MARKER__SEGMENT_SIZE);
			if (round % 3 == 2) {
				scribble(slot, offsetof(typeof(*slot), padding));
				scribble(&control->nr_rings, 2 * sizeof(uint32_t));
				scribble(slot + 1, 4 * sizeof(*slot));
			}
			usleep(500);
		}
	}
	return 0;
}
