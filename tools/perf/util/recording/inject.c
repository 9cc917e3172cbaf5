// SPDX-License-Identifier: GPL-2.0
/* Of several runs, each is copied to a file of its own, and those are then joined. */
#include "util/recording/inject.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/bitops.h>
#include <linux/kernel.h>

#include "util/copyfile.h"
#include "util/debug.h"
#include "util/header.h"
#include "util/recording/export.h"
#include "util/recording/run-file.h"
#include "util/recording/run-list.h"
#include "util/recording/run.h"
#include "util/recording/session-clocks.h"
#include "util/session.h"
#include "util/tool.h"

struct part_name {
	char path[PATH_MAX + 32];
};

static struct part_name part_name(const char *output, bool apart, unsigned int index)
{
	struct part_name name;

	if (apart)
		snprintf(name.path, sizeof(name.path), "%s.%u", output, index + 1);
	else
		snprintf(name.path, sizeof(name.path), "%s.part-%d-%u", output, getpid(),
			 index + 1);
	return name;
}

static int copy_run(const struct run_copies *copies, const char *run, const char *part)
{
	const char * const files[] = { "-i", run, "-o", part, NULL };
	const char **argv = calloc(1 + copies->nr_options + ARRAY_SIZE(files), sizeof(*argv));
	int err;

	if (!argv)
		return -ENOMEM;
	argv[0] = "inject";
	memcpy(argv + 1, copies->options, copies->nr_options * sizeof(*argv));
	memcpy(argv + 1 + copies->nr_options, files, sizeof(files));
	err = copies->command(copies->nr_options + ARRAY_SIZE(files), argv);
	free(argv);
	return err ? -EINVAL : 0;
}

/* Adds @by to the file offset that is stored at @at. */
static bool move_offset(int fd, u64 at, u64 by, u64 *moved)
{
	if (pread(fd, moved, sizeof(*moved), at) != sizeof(*moved))
		return false;
	*moved += by;
	return pwrite(fd, moved, sizeof(*moved), at) == sizeof(*moved);
}

static bool move_auxtrace_index(int fd, u64 at, u64 by)
{
	u64 nr, moved;

	if (pread(fd, &nr, sizeof(nr), at) != sizeof(nr))
		return false;
	for (at += sizeof(nr); nr; nr--, at += sizeof(struct perf_file_section)) {
		if (!move_offset(fd, at, by, &moved))
			return false;
	}
	return true;
}

/* Makes the offsets of a run that was put at @start count from the start of the file. */
static bool move_run(int fd, u64 start, struct perf_file_header *header)
{
	u64 at, moved;
	int feat;

	if (pread(fd, header, sizeof(*header), start) != sizeof(*header) || !header->attr_size)
		return false;
	header->attrs.offset += start;
	header->data.offset += start;

	for (at = header->attr_size; at <= header->attrs.size; at += header->attr_size) {
		if (!move_offset(fd, header->attrs.offset + at - sizeof(struct perf_file_section),
				 start, &moved))
			return false;
	}

	at = header->data.offset + header->data.size;
	for_each_set_bit(feat, header->adds_features, HEADER_FEAT_BITS) {
		if (!move_offset(fd, at, start, &moved) ||
		    (feat == HEADER_AUXTRACE && !move_auxtrace_index(fd, moved, start)))
			return false;
		at += sizeof(struct perf_file_section);
	}
	return true;
}

/* Returns the offset at which the run ends, or 0. */
static u64 put_part(int fd, u64 start, const char *part)
{
	const int part_fd = open(part, O_RDONLY | O_CLOEXEC);
	off_t size;
	bool done;

	if (part_fd < 0)
		return 0;
	size = lseek(part_fd, 0, SEEK_END);
	done = size > 0 && !copyfile_offset(part_fd, 0, fd, start, size);
	close(part_fd);
	return done ? start + size : 0;
}

static bool join_parts(const char *output, unsigned int nr, int fd)
{
	u64 start = 0;

	for (unsigned int i = 0; i < nr; i++) {
		const u64 end = put_part(fd, start, part_name(output, false, i).path);
		struct perf_file_header header;

		if (!end || !move_run(fd, start, &header))
			return false;
		if (i == 0) {
			header.magic = RUN_FILE_MAGIC;
			header.event_types.size = nr;
		}
		header.event_types.offset = i + 1 < nr ? end : 0;
		if (pwrite(fd, &header, sizeof(header), start) != sizeof(header))
			return false;
		start = PERF_ALIGN(end, RUN_FILE_ALIGN);
	}
	return true;
}

/* perf makes its files private, but writes into an empty one as it finds it. */
static void keep_private(struct perf_data *output, const char *input)
{
	if (strcmp(output->path, "-"))
		export__narrow(perf_data__fd(output), input);
}

static int join(const char *input, const char *path, unsigned int nr)
{
	struct perf_data output = { .path = path, .mode = PERF_DATA_MODE_WRITE };
	bool done;

	if (perf_data__open(&output))
		return -EIO;
	keep_private(&output, input);
	done = join_parts(path, nr, perf_data__fd(&output));
	if (!done)
		pr_err("Cannot write %s: %m\n", path);
	perf_data__close(&output);
	return done ? 0 : -EIO;
}

int run_copies__make(const struct run_copies *copies, const char *input, const char *output,
		     bool apart)
{
	struct run_list runs;
	int err;

	if (!strcmp(output, "-"))
		return 0;
	err = run_list__init(&runs, input);
	if (err)
		return err;
	if (!strcmp(runs.names[0], input)) {
		run_list__exit(&runs);
		return 0;
	}

	for (unsigned int i = 0; i < runs.nr && !err; i++)
		err = copy_run(copies, runs.names[i], part_name(output, apart, i).path);

	if (!apart) {
		err = err ?: join(input, output, runs.nr);
		for (unsigned int i = 0; i < runs.nr; i++)
			unlink(part_name(output, apart, i).path);
	} else if (!err) {
		pr_warning("An older perf reads one run at a time, so the runs of %s are in %s to %s.\n",
			   input, part_name(output, apart, 0).path,
			   part_name(output, apart, runs.nr - 1).path);
	}
	run_list__exit(&runs);
	return err ?: 1;
}

int inject__prepare(struct perf_session *session, struct perf_tool *tool, struct perf_data *output,
		    int (*write)(struct perf_session *session, union perf_event *event),
		    bool expand)
{
	struct perf_damage *damage = &session->run->damage;
	struct perf_header *header = &session->header;

	keep_private(output, session->data->path);

	/* Where a cut lies in time shows only in the records themselves. */
	if (expand || damage->cut_off) {
		struct perf_tool defaults;

		perf_tool__init(&defaults, /*ordered_events=*/false);
		tool->compressed = defaults.compressed;
		perf_header__clear_feat(header, HEADER_COMPRESSED);
		perf_header__clear_feat(header, HEADER_DIR_FORMAT);
	}

	/* A feature that cannot be copied would be written anew, of this machine. */
	for (int feat = 0; feat < HEADER_LAST_FEATURE && !damage->cut_off; feat++) {
		if ((damage->lost_features & (1ULL << feat)) && feat != HEADER_COMPRESSED)
			perf_header__clear_feat(header, feat);
	}

	damage->forward = write;
	return perf_session__forward_anchors(session, write);
}
