/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a log, as its program wrote it, as entries in time order. */
#ifndef __PERF_LOGS_LOG_H
#define __PERF_LOGS_LOG_H

#include "util/logs/source.h"

struct log_reader;

struct log_entry {
	s64 time_ns;		/* wall time, if source_info.on_wall */
	u64 line;		/* where it starts in the file, from 1 */
	/*
	 * The whole entry: its lines joined by '\n', with none at the end. Any
	 * bytes may be in it, and no NUL follows. Valid until the next call.
	 */
	const char *text;
	size_t len;
	size_t first_len;	/* of the first line; less than @len if more follow */
	size_t stamp_at, stamp_len;	/* the timestamp within @text */
	pid_t pid;		/* process.pid of the OTLP resource around it, or 0 */
};

/*
 * Reads the file through once and prints the account of what was found and
 * assumed, so a file that cannot be used is refused before any output. On
 * failure the cause and the remedy have been printed, and the result is a
 * negative errno. @spec and @ctx (NULL for no recording) must outlive the reader.
 */
int log_reader__open(struct log_reader **reader, const struct source_spec *spec,
		     struct source_context *ctx);
const struct source_info *log_reader__info(const struct log_reader *reader);

/*
 * Returns 1 and the next entry, 0 at the end, or a negative errno after
 * printing why. Entries of equal time come in the order of the file.
 */
int log_reader__next(struct log_reader *reader, struct log_entry *entry);
/* Places another stamp in @entry, @text, relative to its own. Returns false if it is none. */
bool log_reader__time_of(struct log_reader *reader, const struct log_entry *entry,
			 struct text text, s64 *after_ns, s64 *resolution_ns);
int log_reader__rewind(struct log_reader *reader);
void log_reader__close(struct log_reader *reader);

#endif /* __PERF_LOGS_LOG_H */
