// SPDX-License-Identifier: GPL-2.0
#include "util/record/keep/output.h"

#include <errno.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/build-id.h"
#include "util/debug.h"
#include "util/dso.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/map.h"
#include "util/record/hooks.h"
#include "util/recording/run-file.h"
#include "util/sample.h"
#include "util/session.h"

/* Has the header list, and the cache keep, the files that the records name. */
static void mark_files(struct perf_session *session, const struct keep_job *job)
{
	struct machine *machine = &session->machines.host;
	union perf_event *event;

	if (machine__kernel_map(machine) && !evlist__exclude_kernel(session->evlist))
		dso__set_hit(map__dso(machine__kernel_map(machine)));

	for (size_t at = 0; at < job->size; at += event->header.size) {
		struct perf_sample sample = { .cpumode = PERF_RECORD_MISC_USER };

		event = (void *)job->records + at;
		if (event->header.type != PERF_RECORD_MMAP2 ||
		    (event->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != sample.cpumode)
			continue;

		sample.pid = event->mmap2.pid;
		sample.tid = event->mmap2.tid;
		sample.ip = event->mmap2.start;
		machine__process_mmap2_event(machine, event, &sample);
		build_id__mark_dso_hit(NULL, event, &sample, NULL, machine);
	}
}

/*
 * perf passes over a feature that it cannot write, so all but the records go
 * into memory first, at the offsets that they will have. Returns the end of the
 * run, or 0.
 */
static u64 draft_run(struct keep_output *out, const struct keep_job *job, int fd, u64 offset)
{
	struct perf_session *session = out->session;
	struct perf_header *header = &session->header;
	int err;

	memcpy(header->adds_features, out->features, sizeof(out->features));
	session->data->run.offset = offset;
	header->data_offset = 0;
	header->data_size = job->size;
	session->evlist->first_sample_time = job->from_ns;
	session->evlist->last_sample_time = job->until_ns;

	if (perf_header__has_feat(header, HEADER_BUILD_ID))
		mark_files(session, job);
	err = perf_session__write_header(session, session->evlist, fd, /*at_exit=*/true);
	machine__delete_threads(&session->machines.host);
	return err ? 0 : max_t(u64, lseek(fd, 0, SEEK_END), header->feat_offset);
}

static bool write_at(int fd, const void *bytes, size_t size, u64 offset)
{
	return lseek(fd, offset, SEEK_SET) >= 0 && writen(fd, bytes, size) == (ssize_t)size;
}

static bool copy_range(int from, int to, u64 offset, u64 end)
{
	char buf[64 << 10];

	for (ssize_t len; offset < end; offset += len) {
		len = pread(from, buf, min_t(u64, sizeof(buf), end - offset), offset);
		if (len <= 0 || !write_at(to, buf, len, offset))
			return false;
	}
	return true;
}

/* Returns false with errno set. A header that takes another's place leaves that run unused. */
static bool write_run(struct keep_output *out, const struct keep_job *job, int draft, bool replace)
{
	const struct perf_header *header = &out->session->header;
	struct run_append *file = &out->file;
	const u64 offset = run_append__offset(file), end = draft_run(out, job, draft, offset);
	const u64 header_at = replace ? file->last_offset : offset;
	struct perf_file_header top;

	if (!end || pread(draft, &top, sizeof(top), offset) != sizeof(top))
		return false;
	errno = EFBIG;
	if (end > out->max_size || (!replace && file->nr_runs == RUN_FILE_MAX_RUNS))
		return false;

	/* With no run to protect, the header comes first: --append refuses a file without one. */
	if (!copy_range(draft, file->fd, file->nr_runs ? offset + sizeof(top) : 0,
			header->data_offset) ||
	    !write_at(file->fd, job->records, job->size, header->data_offset) ||
	    !copy_range(draft, file->fd, header->feat_offset, end) || fdatasync(file->fd) ||
	    !write_at(file->fd, &top, sizeof(top), header_at))
		return false;

	if (replace || !file->nr_runs)
		fdatasync(file->fd);
	else if (!run_append__link(file))
		return false;
	run_append__advance(file, header_at, end);
	return true;
}

static void do_job(struct keep_output *out, const struct keep_job *job, struct keep_totals *totals)
{
	const bool again = out->has_last && out->last_number == job->number;
	const bool replace = again || (out->has_last && !out->last_number);
	const int draft = memfd_create("perf-run", MFD_CLOEXEC);
	const bool written = draft >= 0 && write_run(out, job, draft, replace);
	const int err = errno;

	if (draft >= 0)
		close(draft);
	if (!written) {
		run_append__take_back(&out->file);
		pr_err("Cannot write %s to %s: %s.  Earlier catches are intact.\n",
		       *job->text ? job->text : "anything", out->file.path,
		       err == EFBIG ? "it would exceed --keep-max, or what a file may hold" :
				      strerror(err));
		totals->nr_failed++;
		return;
	}

	totals->size = out->file.old_size;
	totals->nr_runs = out->file.nr_runs;
	totals->nr_catches += job->number && !again;
	totals->nr_slow += job->nr_slow - (again ? out->last_nr_slow : 0);
	out->has_last = true;
	out->last_number = job->number;
	out->last_nr_slow = job->nr_slow;
	if (*job->text && !quiet)
		fprintf(stderr, "[ perf record: %s %s in %s@%u ]\n", again ? "Updated" : "Kept",
			job->text, out->file.path, out->file.nr_runs);
}

static void *write_jobs(void *arg)
{
	struct keep_output *out = arg;

	/* To read a container's files, perf enters its mount namespace. */
	unshare(CLONE_FS);

	mutex_lock(&out->lock);
	while (!out->closing || !list_empty(&out->jobs)) {
		struct keep_job *job = list_first_entry_or_null(&out->jobs, struct keep_job, node);
		struct keep_totals totals = out->totals;

		if (!job) {
			cond_wait(&out->changed, &out->lock);
			continue;
		}

		mutex_unlock(&out->lock);
		do_job(out, job, &totals);
		free(job->records);
		mutex_lock(&out->lock);

		out->totals = totals;
		out->queued -= job->size;
		list_del(&job->node);
		free(job);
		cond_broadcast(&out->changed);
	}
	mutex_unlock(&out->lock);
	return NULL;
}

void keep_output__submit(struct keep_output *out, struct keep_job *job, size_t max_queued)
{
	mutex_lock(&out->lock);
	while (out->queued > max_queued)
		cond_wait(&out->changed, &out->lock);
	list_add_tail(&job->node, &out->jobs);
	out->queued += job->size;
	cond_broadcast(&out->changed);
	mutex_unlock(&out->lock);
}

void keep_output__drain(struct keep_output *out)
{
	mutex_lock(&out->lock);
	while (!list_empty(&out->jobs))
		cond_wait(&out->changed, &out->lock);
	mutex_unlock(&out->lock);
}

struct keep_totals keep_output__totals(struct keep_output *out)
{
	struct keep_totals totals;

	mutex_lock(&out->lock);
	totals = out->totals;
	totals.size += out->queued;
	mutex_unlock(&out->lock);
	return totals;
}

int keep_output__open(struct keep_output *out, struct perf_session *session, const char *path,
		      bool append, u64 max_size)
{
	struct perf_data fresh = { .path = path, .mode = PERF_DATA_MODE_WRITE };
	int err;

	*out = (struct keep_output){ .session = session, .max_size = max_size };
	mutex_init(&out->lock);
	cond_init(&out->changed);
	INIT_LIST_HEAD(&out->jobs);

	/* As in any recording, an earlier file becomes FILE.old. */
	if (!append) {
		if (perf_data__open(&fresh))
			return -EIO;
		perf_data__close(&fresh);
	}
	err = run_append__open(&out->file, path, /*tod=*/true);
	if (err)
		return err;
	if (out->file.old_size >= max_size) {
		pr_err("%s is as large as --keep-max allows.  Raise that, or move the file away.\n",
		       path);
		return -EFBIG;
	}

	memcpy(out->features, session->header.adds_features, sizeof(out->features));
	out->totals.size = out->file.old_size;
	out->totals.nr_runs = out->file.nr_runs;
	err = record_hooks__start_thread(&out->thread, write_jobs, out);
	if (err)
		pr_err("Cannot start a thread for --keep-slow: %s\n", strerror(-err));
	out->running = !err;
	return err;
}

void keep_output__exit(struct keep_output *out)
{
	if (out->running) {
		mutex_lock(&out->lock);
		out->closing = true;
		cond_broadcast(&out->changed);
		mutex_unlock(&out->lock);
		pthread_join(out->thread, NULL);
	}
	run_append__close(&out->file);
	cond_destroy(&out->changed);
	mutex_destroy(&out->lock);
}
