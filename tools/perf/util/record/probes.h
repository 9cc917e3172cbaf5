/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_PROBES_H
#define __PERF_RECORD_PROBES_H

#include <errno.h>
#include <stddef.h>
#include <linux/compiler.h>

struct target;

/**
 * struct probes - uprobes that last as long as this process does
 * @target:  its processes' files are searched
 * @command: and so are the programs that this argv names
 * @group:   private: theirs in tracefs, which is nobody else's; empty until there is one
 * @nr:      private: the events in it
 * @keeper:  private: a socket to the process that removes them
 *
 * Set the first two, and leave the rest zero.
 */
struct probes {
	struct target		*target;
	const char *const	*command;
	char			group[32];
	unsigned int		nr;
	int			keeper;
};

#if defined(HAVE_LIBELF_SUPPORT) && defined(HAVE_GELF_GETNOTE_SUPPORT)
/*
 * Probes @word, which is [PROVIDER:]USDT, FUNCTION or FUNCTION%return, and then
 * perhaps @FILE. @field is "argN" or NULL. Puts the tracepoint's name in @event.
 * Returns 0, -ENOENT in silence if no file has it, or an errno after a message.
 */
int probes__add(struct probes *probes, const char *word, const char *field, char *event,
		size_t size);

/* Call it once their events are closed. If it is never called, they go all the same. */
void probes__remove(struct probes *probes);
#else
static inline int probes__add(struct probes *probes __maybe_unused,
			      const char *word __maybe_unused, const char *field __maybe_unused,
			      char *event __maybe_unused, size_t size __maybe_unused)
{
	return -ENOENT;
}

static inline void probes__remove(struct probes *probes __maybe_unused)
{
}
#endif

#endif /* __PERF_RECORD_PROBES_H */
