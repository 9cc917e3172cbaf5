// SPDX-License-Identifier: GPL-2.0
/*
 * A new run goes past the end of the file, and three words in the earlier
 * headers are changed to lead to it. Whenever the recorder stops, the file
 * holds the earlier runs as they were.
 */
#include "util/record/append.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <subcmd/parse-options.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/stringify.h>

#include "util/debug.h"
#include "util/record/hooks.h"
#include "util/recording/anchors.h"
#include "util/recording/recording.h"
#include "util/recording/run-file.h"
#include "util/session.h"

#define MAGIC_AT	offsetof(struct perf_file_header, magic)
#define LINK_AT		offsetof(struct perf_file_header, event_types.offset)
#define COUNT_AT	offsetof(struct perf_file_header, event_types.size)

static int refuse(const char *path, const char *cause, const char *remedy)
{
	ui__error("Cannot append to %s: %s.\n%s.\n", path, cause, remedy);
	return -EINVAL;
}

static const char use_another_file[] = "Record to another file with -o";

static int check_options(const struct perf_data *data, const char *path, bool renames)
{
	if (!strcmp(path, "-"))
		return refuse("a pipe", "only a file keeps its earlier runs",
			      "Name a file with -o");
	if (data->is_dir)
		return refuse(path, "--threads and --kcore write a directory",
			      "Leave them out, or leave out --append");
	if (renames)
		return refuse(path, "--switch-output and --timestamp-filename rename their output",
			      "Leave them out, or leave out --append");
	return 0;
}

static int check_run(const char *path, struct perf_session *run, bool tod)
{
	if (perf_data__is_pipe(run->data))
		return refuse(path, "it was recorded through a pipe",
			      "'perf inject -i FILE -o NEW' makes an ordinary file of it");
	if (run->header.needs_swap)
		return refuse(path, "it has another byte order", use_another_file);
	if (perf_header__has_feat(&run->header, HEADER_STAT))
		return refuse(path, "it was written by 'perf stat record'", use_another_file);
	if (tod && !evlist__has_clock_anchor(run->evlist))
		return refuse(path, "it was recorded without --tod, and this run has it",
			      "Leave out --tod and --clock-correlate, or record to another file with -o");
	if (!tod && evlist__has_clock_anchor(run->evlist))
		return refuse(path, "it was recorded with --tod, and this run lacks it",
			      "Add --tod, or record to another file with -o");
	return 0;
}

/* The runs all passed this check in their turn, so the first that can be read speaks for them. */
static int check_earlier_runs(const struct run_append *append, bool tod)
{
	for (unsigned int number = 1; number <= append->nr_runs; number++) {
		char name[PATH_MAX + 16];
		struct perf_session *run;
		int err;

		snprintf(name, sizeof(name), "%s@%u", append->path, number);
		run = recording__peek(name);
		if (!run)
			continue;

		err = check_run(append->path, run, tod);
		perf_session__delete(run);
		return err;
	}
	return refuse(append->path, "it is not a recording that can be read", use_another_file);
}

static bool get_word(const struct run_append *append, u64 offset, u64 *word)
{
	return pread(append->fd, word, sizeof(*word), offset) == sizeof(*word);
}

static bool put_word(const struct run_append *append, u64 offset, u64 word)
{
	return pwrite(append->fd, &word, sizeof(word), offset) == sizeof(word);
}

static int examine(struct run_append *append, bool tod)
{
	struct run_table table;
	int err;

	err = run_table__read(&table, append->fd, append->path);
	if (err)
		return err;
	if (table.nr == RUN_FILE_MAX_RUNS)
		return refuse(append->path,
			      "it has " __stringify(RUN_FILE_MAX_RUNS) " runs, the limit",
			      use_another_file);
	if (table.missing)
		return refuse(append->path, "it is cut off or damaged, and has lost runs",
			      use_another_file);

	append->nr_runs = table.nr;
	append->last_offset = table.runs[table.nr - 1].offset;
	append->old_size = table.runs[table.nr - 1].end;
	err = check_earlier_runs(append, tod);
	if (err)
		return err;

	if (!get_word(append, MAGIC_AT, &append->old_magic) ||
	    !get_word(append, COUNT_AT, &append->old_count) ||
	    !get_word(append, append->last_offset + LINK_AT, &append->old_link) ||
	    run_file__plain_magic(append->old_magic) != run_file__plain_magic(RUN_FILE_MAGIC))
		return refuse(append->path, "its header is damaged or too old", use_another_file);
	return 0;
}

static bool is_same_file(int fd, const struct stat *other)
{
	struct stat st;

	return !fstat(fd, &st) && st.st_dev == other->st_dev && st.st_ino == other->st_ino;
}

/* A file that does not exist yet is created, or two appenders would both start it. */
static int open_and_lock(struct run_append *append, struct stat *st)
{
	const char *path = append->path;

	append->created = stat(path, st);
	if (!append->created && !S_ISREG(st->st_mode))
		return refuse(path, "it is not a regular file", use_another_file);

	append->fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (append->fd < 0)
		return refuse(path, strerror(errno), use_another_file);

	/* Some file systems have no locks; that is no reason to refuse. */
	if ((flock(append->fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) ||
	    stat(path, st) || !is_same_file(append->fd, st)) {
		append->created = false;
		return refuse(path, "another perf is writing it",
			      "Wait for that to end, or record to another file with -o");
	}
	return 0;
}

int run_append__open(struct run_append *append, const char *path, bool tod)
{
	struct stat st;
	int err;

	*append = (struct run_append){ .path = path, .fd = -1 };
	err = open_and_lock(append, &st);
	return err || !st.st_size ? err : examine(append, tod);
}

void run_append__close(struct run_append *append)
{
	if (!append->path || append->fd < 0)
		return;
	if (append->created && !lseek(append->fd, 0, SEEK_END))
		unlink(append->path);
	close(append->fd);
}

u64 run_append__offset(const struct run_append *append)
{
	return PERF_ALIGN(append->old_size, RUN_FILE_ALIGN);
}

/* A reader follows a link even if the count lags, so any of these may be the last. */
bool run_append__link(struct run_append *append)
{
	append->linked = true;
	return !fdatasync(append->fd) &&
	       put_word(append, append->last_offset + LINK_AT, append->old_size) &&
	       put_word(append, MAGIC_AT, RUN_FILE_MAGIC) &&
	       put_word(append, COUNT_AT, append->nr_runs + 1) && !fdatasync(append->fd);
}

bool run_append__take_back(struct run_append *append)
{
	if (append->linked &&
	    !(put_word(append, COUNT_AT, append->old_count) &&
	      put_word(append, MAGIC_AT, append->old_magic) &&
	      put_word(append, append->last_offset + LINK_AT, append->old_link)))
		return false;
	append->linked = false;
	return !ftruncate(append->fd, append->old_size);
}

void run_append__advance(struct run_append *append, u64 header_offset, u64 end)
{
	append->nr_runs += !append->nr_runs || append->linked;
	append->linked = false;
	append->last_offset = header_offset;
	append->old_size = end;
	append->old_link = 0;
	get_word(append, MAGIC_AT, &append->old_magic);
	get_word(append, COUNT_AT, &append->old_count);
}

static int append__init(struct record_hooks *hooks, void *priv __maybe_unused)
{
	const struct option options[] = {
		OPT_BOOLEAN('A', "append", &hooks->append,
			    "append this run to the output file, across reboots too"),
		OPT_END()
	};

	return record_hooks__add_options(hooks, options);
}

/* Whoever diverts the records does the appending too. */
static bool append__wanted(struct record_hooks *hooks, void *priv __maybe_unused)
{
	return hooks->append && !hooks->divert;
}

/* Refuses what cannot be appended, or else points the output past the earlier runs. */
static int append__prepare(struct record_hooks *hooks, void *priv)
{
	struct perf_data *data = hooks->data;
	int err;

	/* Left unset, the path would mean standard output if that is a pipe. */
	data->path = data->path ?: "perf.data";
	err = check_options(data, data->path, *hooks->renames);
	if (!err)
		err = run_append__open(priv, data->path, hooks->tod);
	if (!err)
		data->run.offset = run_append__offset(priv);
	return err;
}

/* A recorder without --append may have put a new file there since this one was locked. */
static int append__config(struct record_hooks *hooks, void *priv)
{
	struct run_append *append = priv;
	struct stat st;

	if (!fstat(perf_data__fd(hooks->data), &st) && is_same_file(append->fd, &st))
		return 0;
	return refuse(append->path, "another perf has replaced it", use_another_file);
}

/* Lets readers find the run, should the recorder die. */
static int append__begin_file(struct record_hooks *hooks __maybe_unused, void *priv)
{
	struct run_append *append = priv;

	if (!append->nr_runs || run_append__link(append))
		return 0;
	return refuse(append->path, strerror(errno), use_another_file);
}

/* The size of the records is the last thing that a recorder writes. */
static bool is_complete(const struct run_append *append)
{
	const u64 size_at =
		run_append__offset(append) + offsetof(struct perf_file_header, data.size);
	u64 size;

	return get_word(append, size_at, &size) && size && !fdatasync(append->fd);
}

/* Ends the run, or takes it back if sampling or the workload never started. */
static int append__finish(struct record_hooks *hooks, void *priv, int status)
{
	struct run_append *append = priv;
	const unsigned int number = append->nr_runs + 1;

	if (!hooks->data->run.offset)
		return status;

	if (!hooks->started && run_append__take_back(append)) {
		pr_err("Nothing was appended: %s is as it was.\n", append->path);
		status = status ?: -EIO;
	} else if (!is_complete(append)) {
		pr_err("Run %u of %s is incomplete. What was written can be read, and the earlier runs are intact.\n",
		       number, append->path);
		status = status ?: -EIO;
	} else if (!quiet) {
		fprintf(stderr, "[ perf record: Appended run %u to %s ]\n", number, append->path);
	}
	return status;
}

static void append__exit(struct record_hooks *hooks __maybe_unused, void *priv)
{
	run_append__close(priv);
}

const struct record_ops record_append_ops = {
	.priv_size	= sizeof(struct run_append),
	.init		= append__init,
	.wanted		= append__wanted,
	.prepare	= append__prepare,
	.config		= append__config,
	.begin_file	= append__begin_file,
	.finish		= append__finish,
	.exit		= append__exit,
};
