// SPDX-License-Identifier: GPL-2.0
/* Finding the runs in a file, and the one that a name such as perf.data@2 means. */
#include <byteswap.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "util/header.h"
#include "util/memswap.h"
#include "util/recording/run-file.h"

#define PLAIN_MAGIC	0x32454c4946524550ULL	/* "PERFILE2" */
#define VERSION_SHIFT	56

struct run_file {
	int	fd;
	u64	size;
	bool	needs_swap;
};

static bool is_any_version(u64 magic)
{
	return magic << (64 - VERSION_SHIFT) == RUN_FILE_MAGIC << (64 - VERSION_SHIFT);
}

u64 run_file__plain_magic(u64 magic)
{
	if (magic == RUN_FILE_MAGIC)
		return PLAIN_MAGIC;
	return magic == bswap_64(RUN_FILE_MAGIC) ? bswap_64(PLAIN_MAGIC) : magic;
}

static bool read_header(const struct run_file *file, u64 offset, struct perf_file_header *header)
{
	if (pread(file->fd, header, sizeof(*header), offset) != sizeof(*header))
		return false;
	if (file->needs_swap)
		mem_bswap_64(header, offsetof(struct perf_file_header, adds_features));
	return true;
}

/* A run's offsets count from the start of the file, which tells it from a stray copy. */
static bool read_later_run(const struct run_file *file, u64 offset, struct perf_file_header *header)
{
	return read_header(file, offset, header) && header->magic == PLAIN_MAGIC &&
	       header->size == sizeof(*header) &&
	       header->attrs.offset > offset && header->data.offset > offset;
}

/*
 * Moves @header on from that of @run to that of the next run, and returns the
 * offset of that, or 0. With @search, a broken link does not end the chain.
 */
static u64 next_run(const struct run_file *file, struct perf_data_run *run,
		    struct perf_file_header *header, bool search)
{
	const u64 link = header->event_types.offset;
	const bool linked = link > run->offset && link <= file->size;
	u64 offset = PERF_ALIGN(link, RUN_FILE_ALIGN);

	run->end = file->size;
	if (linked && read_later_run(file, offset, header)) {
		run->end = link;
		return offset;
	}
	if (!search)
		return 0;

	for (offset = run->offset + RUN_FILE_ALIGN; offset < file->size; offset += RUN_FILE_ALIGN) {
		if (read_later_run(file, offset, header)) {
			run->end = offset;
			return offset;
		}
	}
	return 0;
}

int run_table__read(struct run_table *table, int fd, const char *path)
{
	struct run_file file = { .fd = fd };
	struct perf_file_header header;
	u64 offset = 0, expected;
	bool damaged;
	struct stat st;

	if (fstat(fd, &st)) {
		pr_err("Cannot examine %s: %m\n", path);
		return -EIO;
	}
	file.size = st.st_size;
	table->nr = 1;
	table->missing = 0;
	table->runs[0] = (struct perf_data_run) { .end = file.size };
	if (!S_ISREG(st.st_mode) || !read_header(&file, 0, &header))
		return 0;

	file.needs_swap = is_any_version(bswap_64(header.magic));
	if (file.needs_swap)
		read_header(&file, 0, &header);
	if (is_any_version(header.magic) && header.magic != RUN_FILE_MAGIC) {
		pr_err("%s holds runs in an unknown format. Use a newer perf.\n", path);
		return -EPROTONOSUPPORT;
	}
	damaged = header.magic != RUN_FILE_MAGIC;
	if (damaged && is_perf_magic(header.magic))
		return 0;

	/* Without the first header there is no count, but later runs can still be found. */
	expected = damaged ? 0 : min_t(u64, header.event_types.size, RUN_FILE_MAX_RUNS);
	table->nr = 0;
	do {
		struct perf_data_run *run = &table->runs[table->nr++];

		*run = (struct perf_data_run) { .offset = offset };
		offset = next_run(&file, run, &header, !expected || table->nr < expected);
	} while (offset && table->nr < RUN_FILE_MAX_RUNS);

	if (expected > table->nr)
		table->missing = expected - table->nr;
	return 0;
}

/* The '@' of FILE@N. A file that really has such a name comes first. */
static const char *run_suffix(const char *path)
{
	const char *at = strrchr(path, '@');

	if (!at || !at[1] || at[1 + strspn(at + 1, "0123456789")] || !access(path, F_OK))
		return NULL;
	return at;
}

int run_file__open(const char *path, int flags)
{
	const char *at = run_suffix(path);
	char *file;
	int fd;

	if (!at)
		return open(path, flags);

	file = strndup(path, at - path);
	if (!file)
		return -1;
	fd = open(file, flags);
	free(file);
	return fd;
}

int run_file__create(const struct perf_data *data)
{
	int fd;

	if (data->run.offset)
		return open(data->file.path, O_RDWR | O_CLOEXEC);

	/* The lock keeps 'perf record --append' away while the file grows. */
	fd = open(data->file.path, O_CREAT | O_RDWR | O_TRUNC | O_CLOEXEC, 0600);
	if (fd >= 0)
		flock(fd, LOCK_EX | LOCK_NB);
	return fd;
}

int run_file__select(struct perf_data *data, int fd)
{
	const char *path = data->file.path;
	const char *at = run_suffix(path);
	const unsigned long number = at ? strtoul(at + 1, NULL, 10) : 1;
	struct run_table table;
	int err;

	err = run_table__read(&table, fd, path);
	if (err)
		return err;

	if (!at && table.nr + table.missing > 1) {
		pr_err("%s holds %u runs, and this command reads one at a time.\n"
		       "Name one: %s@1 to %s@%u.\n",
		       path, table.nr + table.missing, path, path, table.nr);
		return -EINVAL;
	}
	if (number < 1 || number > table.nr) {
		pr_err("There is no %s: the runs of that file are numbered 1 to %u.\n",
		       path, table.nr);
		return -ENOENT;
	}

	data->run = table.runs[number - 1];
	data->run.lost_others = table.missing && number == table.nr;
	return 0;
}
