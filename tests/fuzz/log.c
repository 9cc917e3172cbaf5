// SPDX-License-Identifier: GPL-2.0
/* Any file is refused, or read as the entries that were announced, in order, and alike twice. */
#include <string.h>
#include "util/logs/log.h"
#include "fuzz.h"

static u64 read_all(struct log_reader *reader)
{
	const struct source_info *info = log_reader__info(reader);
	s64 time_ns = info->first_ns;
	u64 nr = 0, hash = 0, line = 0;
	struct log_entry entry;
	int ret;

	while ((ret = log_reader__next(reader, &entry)) > 0) {
		require(entry.time_ns > time_ns || (entry.time_ns == time_ns && entry.line >= line),
			"entries are in order");
		require(entry.first_len <= entry.len &&
			entry.stamp_at + entry.stamp_len <= entry.len,
			"the stamp is in the text");
		require(!memchr(entry.text, '\n', entry.first_len), "the first line is one");
		time_ns = entry.time_ns;
		line = entry.line;
		for (size_t i = 0; i < entry.len; i++)
			hash = hash * 31 + entry.text[i] + time_ns;
		nr++;
	}
	require(!ret, "a file that was accepted can be read");
	require(nr == info->nr_entries && time_ns == info->last_ns, "all entries come");
	return hash;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct source_list list = {};
	struct source_context *ctx;
	struct log_reader *reader;

	if (fuzz_source(&list, SOURCE_LOG, &ctx, data, size) &&
	    !log_reader__open(&reader, list.specs, ctx)) {
		u64 hash = read_all(reader);

		require(!log_reader__rewind(reader) && read_all(reader) == hash, "it rewinds");
		log_reader__close(reader);
	}
	source_list__exit(&list);
	return 0;
}
