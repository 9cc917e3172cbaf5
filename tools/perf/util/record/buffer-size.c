// SPDX-License-Identifier: GPL-2.0
/*
 * A lost record can cost a span its explanation, so recordings with --tod or
 * --markers get ring buffers that suit their samples and that can be mapped.
 */
#include <api/fs/fs.h>
#include <internal/lib.h>
#include <limits.h>
#include <linux/capability.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/callchain.h"
#include "util/cap.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/record.h"
#include "util/record/hooks.h"

/* With copies of the stack, the usual 512 KiB hold 15 ms of samples. */
#define DWARF_BYTES		(4 << 20)
#define DWARF_BYTES_IN_ALL	(128 << 20)

static unsigned int nr_buffers(const struct evlist *evlist)
{
	const unsigned int nr_cpus = perf_cpu_map__nr(evlist->core.all_cpus);

	if (!perf_cpu_map__has_any_cpu_or_is_empty(evlist->core.all_cpus))
		return nr_cpus;
	return nr_cpus - 1 + perf_thread_map__nr(evlist->core.threads);
}

/* As perf_mmap() counts, if this user has no other recording going. */
u64 record_hooks__lockable_pages(const struct record_hooks *hooks)
{
	struct rlimit limit;
	bool used_root;
	int kb;

	if (perf_event_paranoid() < 0 || perf_cap__capable(CAP_IPC_LOCK, &used_root) ||
	    getrlimit(RLIMIT_MEMLOCK, &limit) ||
	    sysctl__read_int("kernel/perf_event_mlock_kb", &kb))
		return UINT_MAX;

	/* One page may go to reading the clock, twice. */
	return ((u64)kb * 1024 / page_size * sysconf(_SC_NPROCESSORS_ONLN) +
		limit.rlim_cur / page_size - 2) / nr_buffers(hooks->evlist);
}

static bool buffer_size__wanted(struct record_hooks *hooks, void *priv __maybe_unused)
{
	return hooks->tod || hooks->markers;
}

static int buffer_size__prepare(struct record_hooks *hooks, void *priv __maybe_unused)
{
	const u64 lockable = min_t(u64, record_hooks__lockable_pages(hooks), UINT_MAX);
	const unsigned int usual = evlist__mmap_size(UINT_MAX) / page_size - 1;
	struct record_opts *opts = hooks->opts;

	if (opts->mmap_pages != UINT_MAX) {
		if (opts->mmap_pages < lockable || lockable <= usual)
			return 0;

		opts->mmap_pages = rounddown_pow_of_two(lockable - 1);
		pr_warning("Using -m %luK, the most that fits into this user's locked memory.  'ulimit -l' raises that.\n",
			   (unsigned long)opts->mmap_pages * page_size / 1024);
	} else if (callchain_param.record_mode == CALLCHAIN_DWARF && !opts->overwrite &&
		   !opts->full_auxtrace) {
		u64 pages = min(DWARF_BYTES_IN_ALL / nr_buffers(hooks->evlist), DWARF_BYTES + 0U) /
			    page_size;

		/* Half is left for the markers' buffers, and for other recordings. */
		pages = min(pages, lockable / 2);
		if (pages > usual)
			opts->mmap_pages = rounddown_pow_of_two(pages);
	}
	return 0;
}

const struct record_ops record_buffer_size_ops = {
	.wanted		= buffer_size__wanted,
	.prepare	= buffer_size__prepare,
};
