// SPDX-License-Identifier: GPL-2.0
/*
 * The readers of header features trust each count and length that they meet.
 * This walks a section first, to see that those stay inside it.
 */
#include <byteswap.h>
#include <limits.h>
#include <string.h>
#include <linux/kernel.h>
#include <perf/event.h>

#include "util/header.h"
#include "util/recording/salvage.h"

/* Far above any machine, yet small enough to allocate for. */
#define MAX_CPUS	65536

struct walk {
	const char	*pos;
	size_t		left;
	bool		needs_swap;
	bool		failed;
};

static const char *take(struct walk *w, u64 size)
{
	const char *start = w->pos;

	w->failed |= size > w->left;
	if (w->failed)
		return NULL;
	w->pos += size;
	w->left -= size;
	return start;
}

static u32 take_u32(struct walk *w)
{
	const char *bytes = take(w, sizeof(u32));
	u32 value = 0;

	if (bytes)
		memcpy(&value, bytes, sizeof(value));
	return w->needs_swap ? bswap_32(value) : value;
}

static u64 take_u64(struct walk *w)
{
	const char *bytes = take(w, sizeof(u64));
	u64 value = 0;

	if (bytes)
		memcpy(&value, bytes, sizeof(value));
	return w->needs_swap ? bswap_64(value) : value;
}

static void take_string(struct walk *w)
{
	const u32 size = take_u32(w);
	const char *str = take(w, size);

	w->failed |= !str || !memchr(str, '\0', size);
}

static const char *closing_bracket(const char *layout)
{
	for (int depth = 0; ; layout++) {
		depth += (*layout == '[') - (*layout == ']');
		if (!depth)
			return layout;
	}
}

/* '4' and '8' are numbers, 's' is a string, and [...] follows a u32 that counts it. */
static void walk_layout(struct walk *w, const char *layout)
{
	for (; *layout && *layout != ']'; layout++) {
		if (*layout == 's') {
			take_string(w);
		} else if (*layout == '[') {
			for (u32 nr = take_u32(w); nr && !w->failed; nr--)
				walk_layout(w, layout + 1);
			layout = closing_bracket(layout);
		} else {
			take(w, *layout - '0');
		}
	}
}

static void walk_nrcpus(struct walk *w)
{
	const u32 available = take_u32(w);
	const u32 online = take_u32(w);

	w->failed |= available > MAX_CPUS || online > MAX_CPUS || !available;
}

static void walk_event_desc(struct walk *w)
{
	u32 nr = take_u32(w);
	const u32 attr_size = take_u32(w);

	w->failed |= attr_size < PERF_ATTR_SIZE_VER0;
	for (; nr && !w->failed; nr--) {
		u32 nr_ids;

		take(w, attr_size);
		nr_ids = take_u32(w);
		take_string(w);
		take(w, (u64)nr_ids * sizeof(u64));
	}
}

static void walk_build_ids(struct walk *w)
{
	while (w->left && !w->failed) {
		struct perf_record_header_build_id bev;
		const char *bytes = take(w, sizeof(bev));
		size_t name_size;

		if (!bytes)
			return;
		memcpy(&bev, bytes, sizeof(bev));
		if (w->needs_swap) {
			bev.header.size = bswap_16(bev.header.size);
			bev.header.misc = bswap_16(bev.header.misc);
		}

		name_size = bev.header.size - sizeof(bev);
		bytes = take(w, name_size);
		w->failed |= !bytes || name_size > PATH_MAX || !memchr(bytes, '\0', name_size) ||
			     ((bev.header.misc & PERF_RECORD_MISC_BUILD_ID_SIZE) &&
			      bev.size > sizeof(bev.data));
	}
}

static void walk_mem_topology(struct walk *w)
{
	walk_layout(w, "88");
	for (u64 nr = take_u64(w); nr && !w->failed; nr--) {
		u64 bits;

		walk_layout(w, "88");
		bits = take_u64(w);
		take(w, (bits / 64 + !!(bits % 64)) * sizeof(u64));
	}
}

static const struct {
	const char	*layout;
	void		(*walk)(struct walk *w);
} features[HEADER_LAST_FEATURE] = {
	[HEADER_BUILD_ID]	 = { .walk = walk_build_ids },
	[HEADER_HOSTNAME]	 = { .layout = "s" },
	[HEADER_OSRELEASE]	 = { .layout = "s" },
	[HEADER_VERSION]	 = { .layout = "s" },
	[HEADER_ARCH]		 = { .layout = "s" },
	[HEADER_NRCPUS]		 = { .walk = walk_nrcpus },
	[HEADER_CPUDESC]	 = { .layout = "s" },
	[HEADER_CPUID]		 = { .layout = "s" },
	[HEADER_TOTAL_MEM]	 = { .layout = "8" },
	[HEADER_CMDLINE]	 = { .layout = "[s]" },
	[HEADER_EVENT_DESC]	 = { .walk = walk_event_desc },
	[HEADER_CPU_TOPOLOGY]	 = { .layout = "[s][s]" },
	[HEADER_NUMA_TOPOLOGY]	 = { .layout = "[488s]" },
	[HEADER_PMU_MAPPINGS]	 = { .layout = "[4s]" },
	[HEADER_GROUP_DESC]	 = { .layout = "[s44]" },
	[HEADER_CACHE]		 = { .layout = "4[4444sss]" },
	[HEADER_SAMPLE_TIME]	 = { .layout = "88" },
	[HEADER_MEM_TOPOLOGY]	 = { .walk = walk_mem_topology },
	[HEADER_CLOCKID]	 = { .layout = "8" },
	[HEADER_DIR_FORMAT]	 = { .layout = "8" },
	[HEADER_COMPRESSED]	 = { .layout = "44444" },
	[HEADER_CPU_PMU_CAPS]	 = { .layout = "[ss]" },
	[HEADER_CLOCK_DATA]	 = { .layout = "4488" },
	[HEADER_HYBRID_TOPOLOGY] = { .layout = "[ss]" },
	[HEADER_PMU_CAPS]	 = { .layout = "[[ss]s]" },
};

bool salvage__feature_is_sound(int feat, const void *data, size_t size, bool needs_swap)
{
	struct walk w = { .pos = data, .left = size, .needs_swap = needs_swap };

	if (features[feat].walk)
		features[feat].walk(&w);
	else if (features[feat].layout)
		walk_layout(&w, features[feat].layout);
	return !w.failed;
}
