/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a timeline is made of. Every input is turned into entries, which are
 * merged, filtered and given to a printer. All strings are as their authors
 * wrote them: it is the printer that escapes them.
 */
#ifndef __PERF_TIMELINE_ENTRY_H
#define __PERF_TIMELINE_ENTRY_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>
#include <linux/bits.h>
#include <linux/types.h>

struct table_value;

/* A log, a table, or one run of a recording. */
struct timeline_source {
	const char	*name;
	unsigned int	index;
};

/* An id is -1 when unknown. The names are the last seen, and may be NULL. */
struct timeline_thread {
	const struct timeline_source	*source;
	pid_t				pid;
	pid_t				tid;
	const char			*comm;
	const char			*process_comm;
};

/* Equal functions, and equal stacks, are the same object. */
struct timeline_function {
	const char	*name;
	const char	*dso;
};

struct timeline_frame {
	const struct timeline_frame	*caller;
	const struct timeline_function	*function;
	unsigned int			depth;		/* 1 without a caller */
};

enum timeline_kind {
	TIMELINE_LOG,		/* text; it happened between start and end */
	TIMELINE_VALUES,	/* values, which describe the time from start to end */
	TIMELINE_SAMPLE,	/* event and stack; it stands for the time until end */
	TIMELINE_EVENT,		/* a tracepoint: event, stack, and its fields as text */
	TIMELINE_MARKER,	/* text */
	TIMELINE_BEGIN,		/* of a span named text, which took amount nanoseconds */
	TIMELINE_END,		/* of the same span */
	TIMELINE_GAP,		/* cpu, and the cause as text */
	TIMELINE_STEP,		/* the wall clock jumped by amount nanoseconds */
	TIMELINE_LOST,		/* amount records are missing, or the text says what is */
	TIMELINE_STATE,		/* amount is the thread's state, event its name, text any more */
};

enum timeline_state {
	TIMELINE_RUNNING,
	TIMELINE_RUNNABLE,
	TIMELINE_BLOCKED,
	TIMELINE_UNKNOWN,
	TIMELINE_NR_STATES,
};

extern const char * const timeline_state_names[TIMELINE_NR_STATES];

/* The span is not nested in its thread's others, and may overlap them. */
#define TIMELINE_ASYNC		BIT(0)
/* The span comes from a log line. */
#define TIMELINE_LOGGED		BIT(1)
/* The span's end was not recorded: it lasted at least this long. */
#define TIMELINE_UNFINISHED	BIT(2)
/* The span or gap began before the time shown, so that time_ns > start_ns. */
#define TIMELINE_UNDER_WAY	BIT(3)
/* A span that the user chose covers the entry. */
#define TIMELINE_SELECTED	BIT(4)
/* The values are averages since boot. */
#define TIMELINE_SINCE_BOOT	BIT(5)

/**
 * struct timeline_entry - one thing that happened
 * @time_ns:   where it is on the timeline; wall time, like the next two
 * @start_ns:  start of the time that it covers
 * @end_ns:    end of that time
 * @kind:      says which of the other members have a meaning
 * @flags:     TIMELINE_ASYNC and so on
 * @source:    where it comes from
 * @thread:    who did it, or NULL
 * @comm:      that thread's name at the time, or NULL
 * @waker:     the thread that made it runnable, or NULL
 * @event:     name of the perf event; equal names are the same pointer
 * @stack:     the innermost frame
 * @amount:    a size or a count
 * @cpu:       or -1
 * @nr_values: length of @values
 * @values:    readings
 * @text:      any bytes, with no NUL after them. A log's lines are joined by '\n'.
 * @len:       length of @text
 * @stamp_end: where in @text the timestamp ends, if it heads a log line
 *
 * @values and @text last until the next entry is asked for. All else that is
 * pointed to lasts as long as the timeline.
 */
struct timeline_entry {
	s64				time_ns;
	s64				start_ns;
	s64				end_ns;
	enum timeline_kind		kind;
	unsigned int			flags;
	const struct timeline_source	*source;
	const struct timeline_thread	*thread;
	const char			*comm;
	const struct timeline_thread	*waker;
	const char			*event;
	const struct timeline_frame	*stack;
	s64				amount;
	int				cpu;
	unsigned int			nr_values;
	const struct table_value	*values;
	const char			*text;
	size_t				len;
	size_t				stamp_end;
};

static inline void timeline_entry__init(struct timeline_entry *entry, enum timeline_kind kind,
					const struct timeline_source *source, s64 time_ns)
{
	*entry = (struct timeline_entry) {
		.time_ns  = time_ns,
		.start_ns = time_ns,
		.end_ns	  = time_ns,
		.kind	  = kind,
		.source	  = source,
		.cpu	  = -1,
		.text	  = "",
	};
}

static inline u64 timeline_entry__length_ns(const struct timeline_entry *entry)
{
	return (u64)entry->end_ns - entry->start_ns;
}

/* Entries in time order. */
struct timeline_stream {
	/* Fills in @entry and returns 1; 0 at the end, or a negative errno. */
	int			(*next)(struct timeline_stream *stream);
	struct timeline_entry	entry;
};

#endif /* __PERF_TIMELINE_ENTRY_H */
