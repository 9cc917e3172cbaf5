// SPDX-License-Identifier: GPL-2.0
/* Telling the user what was left out. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "util/debug.h"
#include "util/recording/run.h"
#include "util/recording/salvage.h"
#include "util/session.h"
#include "util/strlist.h"

/* Sessions that read ahead count differently, so the figures are no part of the key. */
static bool was_said(const char *path, const char *fmt)
{
	static struct strlist *said;
	char key[PATH_MAX];

	if (!said)
		said = strlist__new(NULL, NULL);
	snprintf(key, sizeof(key), "%.60s%s", fmt, path);
	if (said && strlist__has_entry(said, key))
		return true;
	if (said)
		strlist__add(said, key);
	return false;
}

void salvage__warn(const char *path, const char *fmt, ...)
{
	char text[1024];
	va_list args;

	if (verbose < 0 || was_said(path, fmt))
		return;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	ui__warning("%s %s", path, text);
}

void salvage__note(struct perf_session *session, u64 offset, u64 size)
{
	struct perf_damage *damage = &session->run->damage;

	pr_debug("%#" PRIx64 ": leaving out %" PRIu64 " damaged bytes\n", offset, size);
	if (!damage->skipped_bytes || offset < damage->first_offset)
		damage->first_offset = offset;
	damage->skipped_bytes += size;
}

void salvage__report(const struct perf_session *session)
{
	const struct perf_damage *damage = &session->run->damage;

	if (damage->skipped_bytes)
		salvage__warn(session->data->path ?: "-",
			      "is damaged or cut off: %llu bytes of records were left out, the first at offset %#llx.\n",
			      (unsigned long long)damage->skipped_bytes,
			      (unsigned long long)damage->first_offset);
}
