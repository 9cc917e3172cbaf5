// SPDX-License-Identifier: GPL-2.0
/*
 * Decides which begin an end belongs to.
 *
 * Once markers of a thread may be hidden, its open spans and its process's async
 * ones are in doubt: each may have ended unseen, and the next end may be another
 * request's. Such a span keeps the account that it had then, and ends with that
 * unless its end proves to be its own.
 */
#include "util/span/matcher.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/marker/grammar.h"
#include "util/span/tasks.h"

/* Entries whose text is up to this long are all of one size, and are reused. */
#define SHORT_TEXT	64
/* How far an end looks for its begin: down the stack by name, or up the writer's ancestors */
#define MAX_SEARCH	32
/* What a return pops: the address, on x86 */
#define MAX_POPPED	8

struct async_key {
	struct process	*owner;
	const char	*track;
	size_t		track_len;
	u64		cookie;
};

/* How far a nested span's place in its thread's own count is known */
enum serial_state {
	SERIAL_OPEN,
	SERIAL_LIKELY,
	SERIAL_SURE,
};

/**
 * struct entry - an open span
 * @span:	  what the caller sees
 * @home:	  the scope of its thread or process, or of all tasks
 * @node:	  in the spans of @home, or in its process's entered ones
 * @before:	  the totals at its begin
 * @extra:	  its family once a child is forked inside it, or the scope that threads enter
 * @extra_node:	  in the spans of @extra
 * @stack_node:	  in its thread's stack, if it is nested; or among the spare entries
 * @nr_seen:	  its number among the begins that were seen of its thread
 * @serial:	  its number among those that the thread wrote
 * @serial_state: whether that is known
 * @key:	  of an async span; else the owner is NULL
 * @nr_akin:	  if it is one of a request's spans, how many of those are open in @home
 * @kind:	  of a span between two events, which is on no stack; else 0
 * @frame:	  the stack pointer at its begin, or 0
 * @written_pid:  the pid in an async begin, which is in its writer's namespace
 * @nr_missing:	  its thread's or process's total before it began
 * @adopted:	  its writer has exited and left it to an ancestor
 * @doubted:	  it may have ended unseen
 * @has_twin:	  a span of the same name, but for digits, began directly inside it
 * @wants:	  it counts in its scopes' nr_selected
 * @long_text:	  @text is not of the usual size
 * @text:	  its name, and then any track
 */
struct entry {
	struct span		span;
	struct scope		*home;
	struct list_head	node;
	struct span_usage	before;
	struct scope		*extra;
	struct list_head	extra_node;
	struct list_head	stack_node;
	u32			nr_seen;
	u32			serial;
	enum serial_state	serial_state;
	struct async_key	key;
	unsigned int		*nr_akin;
	u32			kind;
	u64			frame;
	pid_t			written_pid;
	u64			nr_missing;
	bool			adopted;
	bool			doubted;
	bool			has_twin;
	bool			wants;
	bool			long_text;
	char			text[];
};

struct span_matcher {
	struct tasks		tasks;
	struct hashmap		async_by_key;
	struct list_head	spare;
	struct intern_table	names;
	struct intern_table	requests;
	const struct gap_edge	*edge;
	const struct gap_edge	*edges_end;
	bool			had_gap;
	u64			last_id;
	struct span_counts	counts;
};

static struct entry *entry__new(struct span_matcher *m, const struct span_stamp *at,
				const char *name, size_t len, size_t more)
{
	const struct span_ops *ops = &m->tasks.ops;
	const size_t size = len + 1 + more;
	struct entry *e = list_first_entry_or_null(&m->spare, struct entry, stack_node);

	if (e && size <= SHORT_TEXT)
		list_del(&e->stack_node);
	else
		e = malloc(sizeof(*e) + max_t(size_t, size, SHORT_TEXT));
	if (!e)
		return NULL;

	*e = (struct entry){
		.span.name	= e->text,
		.span.pid	= at->pid,
		.span.tid	= at->tid,
		.span.begin_ns	= at->time_ns,
		.long_text	= size > SHORT_TEXT,
	};
	INIT_LIST_HEAD(&e->stack_node);
	memcpy(e->text, name, len);
	e->text[len] = '\0';
	e->span.selected = !ops->select || ops->select(m->tasks.ctx, e->text);
	return e;
}

static bool entry__is_nested(const struct entry *e)
{
	return e->span.marked && e->span.scope == SPAN_SCOPE_THREAD;
}

static void entry__want_samples(struct entry *e, bool wants)
{
	if (!e->span.turns)
		e->home->nr_selected += wants - e->wants;
	if (e->extra)
		e->extra->nr_selected += wants - e->wants;
	e->wants = wants;
}

static void entry__attach(struct entry *e, struct scope *home, u64 time_ns)
{
	scope__advance(home, time_ns);
	if (!entry__is_nested(e) && (!e->nr_akin || !(*e->nr_akin)++))
		scope__add_rivals(home, time_ns, 1);
	e->home = home;
	e->before = home->usage;
	e->span.own = (struct span_slice){ &home->track, home->track.nr, home->track.nr };
	list_add_tail(&e->node, &home->open);
	entry__want_samples(e, e->span.selected);
}

static void entry__set_extra(struct entry *e, struct scope *extra)
{
	const bool wants = e->wants;

	entry__want_samples(e, false);
	if (e->extra)
		list_del(&e->extra_node);
	e->extra = extra;
	if (extra)
		list_add_tail(&e->extra_node, &extra->open);
	if (extra && extra->process)
		e->span.turns = &extra->process->turns;
	entry__want_samples(e, wants);
}

static void entry__detach(struct entry *e, u64 time_ns)
{
	entry__want_samples(e, false);
	if (e->extra)
		scope__advance(e->extra, time_ns);
	entry__set_extra(e, NULL);
	list_del(&e->node);
	if (!entry__is_nested(e) && (!e->nr_akin || !--*e->nr_akin))
		scope__add_rivals(e->home, time_ns, -1);
}

/* Fills in the span as it would be if it ended at @time_ns. */
static void entry__account(struct entry *e, u64 time_ns)
{
	struct scope *times = e->extra ?: e->home, *own = e->span.turns ? times : e->home;
	const struct span_usage *before = &e->before, *now = &times->usage;
	struct span *span = &e->span;
	struct span_usage *usage = &span->usage;
	u64 left_ns;

	span->end_ns = max(time_ns, span->begin_ns);
	scope__advance(times, span->end_ns);

	/* The limits matter only if events came out of order. */
	left_ns = span->end_ns - span->begin_ns;
	usage->running_ns = min(now->running_ns - before->running_ns, left_ns);
	left_ns -= usage->running_ns;
	usage->preempted_ns = min(now->preempted_ns - before->preempted_ns, left_ns);
	left_ns -= usage->preempted_ns;
	usage->unknown_ns = min(now->unknown_ns - before->unknown_ns, left_ns);
	left_ns -= usage->unknown_ns;
	usage->suspended_ns = min(now->suspended_ns - before->suspended_ns, left_ns);
	usage->shared_ns = min(now->shared_ns - before->shared_ns,
			       usage->running_ns + usage->preempted_ns);
	span->gaps = usage->unknown_ns ? scope__causes_since(times, span->begin_ns) : 0;

	usage->weight = own->usage.weight - before->weight;
	usage->shared_weight = own->usage.shared_weight - before->shared_weight;
	usage->nr_samples = own->usage.nr_samples - before->nr_samples;
	span->own.end = own->track.nr;
	if (own != times) {
		usage->weight += now->weight;
		usage->shared_weight += now->shared_weight;
		usage->nr_samples += now->nr_samples;
		span->children = (struct span_slice){ &times->track, 0, times->track.nr };
	}
}

static void entry__doubt(struct entry *e, struct span_matcher *m, u64 time_ns,
			 unsigned int causes)
{
	entry__account(e, time_ns);
	e->span.gaps |= causes;
	e->doubted = true;
	if (m->tasks.ops.select)
		entry__want_samples(e, false);
}

/* The marked ones that are older than one in doubt are in doubt already. */
static void doubt_spans(struct span_matcher *m, struct list_head *spans, u64 time_ns,
			unsigned int causes)
{
	struct entry *e;

	list_for_each_entry_reverse(e, spans, node) {
		if (e->doubted || !e->span.marked)
			break;
		entry__doubt(e, m, time_ns, causes);
	}
}

/* @fate is what seems to have happened, which the span's past may overrule. */
static int entry__close(struct entry *e, struct span_matcher *m, u64 time_ns, enum span_fate fate)
{
	const struct span_ops *ops = &m->tasks.ops;
	int err = 0;

	if (fate == SPAN_COMPLETE || !e->doubted)
		entry__account(e, time_ns);
	else
		fate = SPAN_RECORDS_LOST;
	if (fate != SPAN_COMPLETE && e->has_twin)
		fate = SPAN_NEVER_ENDED;
	e->span.fate = fate;

	entry__detach(e, time_ns);
	list_del(&e->stack_node);
	if (e->key.owner)
		hashmap__delete(&m->async_by_key, &e->key, NULL, NULL);

	if (e->span.marked)
		m->counts.fates[fate]++;
	if (ops->ended)
		err = ops->ended(m->tasks.ctx, &e->span);
	if (e->long_text)
		free(e);
	else
		list_add(&e->stack_node, &m->spare);
	return err;
}

static int close_spans(struct span_matcher *m, struct list_head *spans, u64 time_ns,
		       enum span_fate fate, bool only_marked)
{
	struct entry *e, *older;
	int err = 0;

	list_for_each_entry_safe_reverse(e, older, spans, node) {
		if (e->span.marked || !only_marked)
			err = entry__close(e, m, time_ns, fate) ?: err;
	}
	return err;
}

static int count_no_begin(struct span_matcher *m, const struct task *task)
{
	if (task->young || m->had_gap)
		m->counts.no_begin++;
	else
		m->counts.open_at_start++;
	return 0;
}

/* Begun inside a gap, it has no length that is sure. */
static int entry__open_marked(struct entry *e, struct span_matcher *m, struct scope *home,
			      const struct hidden_markers *hidden)
{
	e->span.marked = true;
	entry__attach(e, home, e->span.begin_ns);
	e->nr_missing = hidden->nr_missing - (hidden->depth > 0 ? 2 : 0);
	if (hidden->depth > 0)
		entry__doubt(e, m, e->span.begin_ns, hidden->causes);
	return m->tasks.ops.begun ? m->tasks.ops.begun(m->tasks.ctx, &e->span) : 0;
}

static struct entry *task__top(struct task *task)
{
	return list_empty(&task->stack) ? NULL :
					  list_last_entry(&task->stack, struct entry, stack_node);
}

static bool same_but_for_digits(const char *a, const char *b)
{
	for (;; a++, b++) {
		while (isdigit(*a))
			a++;
		while (isdigit(*b))
			b++;
		if (*a != *b || !*a)
			return *a == *b;
	}
}

static int nested_begin(struct span_matcher *m, struct task *task, const struct span_stamp *at,
			const struct marker *marker)
{
	struct entry *e = entry__new(m, at, marker->name, marker->name_len, 0);
	struct entry *outer = task__top(task);
	struct numbering *numbering = &task->numbering;

	if (!e)
		return -ENOMEM;

	if (outer && !outer->doubted && !outer->has_twin)
		outer->has_twin = same_but_for_digits(outer->text, e->text);
	e->nr_seen = ++numbering->nr_seen;
	e->serial = e->nr_seen + numbering->offset;
	e->serial_state = numbering->holds ? SERIAL_LIKELY : SERIAL_OPEN;
	e->span.scope = SPAN_SCOPE_THREAD;
	list_add_tail(&e->stack_node, &task->stack);
	return entry__open_marked(e, m, &task->scope, &task->hidden);
}

/*
 * An end has said that the thread's count is @offset ahead of the begins seen.
 * That numbers those begun since its last end, on either side of a gap, or
 * anywhere if none is missing. Any other can never be told from a lost one.
 */
static int task__settle_serials(struct task *task, struct span_matcher *m, u64 time_ns, u32 offset)
{
	struct numbering *numbering = &task->numbering;
	const bool none_missing = offset == numbering->offset;
	const bool unforeseen = !none_missing && numbering->has_ended && numbering->holds;
	struct entry *e, *outer;
	int err = 0;

	list_for_each_entry_safe_reverse(e, outer, &task->stack, stack_node) {
		if (unforeseen && !e->doubted)
			entry__doubt(e, m, e->span.begin_ns, GAP_LOST);
		else if (e->serial_state == SERIAL_SURE)
			break;

		if (e->serial_state == SERIAL_SURE)
			continue;
		if (none_missing || !e->doubted) {
			e->serial = e->nr_seen + offset;
		} else if (unforeseen || e->serial_state == SERIAL_OPEN) {
			err = entry__close(e, m, time_ns, SPAN_RECORDS_LOST) ?: err;
			continue;
		}
		e->serial_state = SERIAL_SURE;
	}
	numbering->offset = offset;
	numbering->has_ended = true;
	numbering->holds = task->hidden.depth <= 0;
	return err;
}

static int numbered_end(struct span_matcher *m, struct task *task, u64 time_ns,
			const struct marker *marker)
{
	int err = task__settle_serials(task, m, time_ns, marker->latest - task->numbering.nr_seen);
	struct entry *e;

	while (!err && (e = task__top(task)) && (s32)(e->serial - marker->closes) >= 0) {
		if (e->serial == marker->closes)
			return entry__close(e, m, time_ns, SPAN_COMPLETE);
		err = entry__close(e, m, time_ns, SPAN_NEVER_ENDED);
	}
	return err ?: count_no_begin(m, task);
}

/* The span that an end names, or else the innermost */
static struct entry *task__find_nested(struct task *task, const struct marker *marker)
{
	int left = marker->name_len ? MAX_SEARCH : 0;
	struct entry *e;

	list_for_each_entry_reverse(e, &task->stack, stack_node) {
		if (!left--)
			break;
		if (!strncmp(e->text, marker->name, marker->name_len) && !e->text[marker->name_len])
			return e;
	}
	return task__top(task);
}

static int nested_end(struct span_matcher *m, struct task *task, u64 time_ns,
		      const struct marker *marker)
{
	struct numbering *numbering = &task->numbering;
	struct entry *e;
	int err = 0;

	if (marker->numbered) {
		const s32 nr_missing = marker->latest - numbering->nr_seen - numbering->offset;

		numbering->mixed |= nr_missing < 0 &&
				    (numbering->has_ended || marker->latest < numbering->nr_seen);
		if (!numbering->mixed)
			return numbered_end(m, task, time_ns, marker);
	}

	e = task__find_nested(task, marker);
	if (e && !e->doubted) {
		while (!err && task__top(task) != e)
			err = entry__close(task__top(task), m, time_ns, SPAN_NEVER_ENDED);
		return err ?: entry__close(e, m, time_ns, SPAN_COMPLETE);
	}

	/* The thread's one lost record was not both this span's end and a begin. */
	if (e && list_is_singular(&task->stack) && task->hidden.nr_missing == 1 && !e->nr_missing) {
		entry__doubt(e, m, time_ns, task->hidden.causes);
		return entry__close(e, m, time_ns, SPAN_RECORDS_LOST);
	}
	while (!err && task__top(task))
		err = entry__close(task__top(task), m, time_ns, SPAN_RECORDS_LOST);
	return err ?: count_no_begin(m, task);
}

static size_t async_key__hash(long key, void *ctx __maybe_unused)
{
	const struct async_key *k = (void *)key;
	size_t hash = k->cookie * 1000003 + k->owner->pid;

	for (size_t i = 0; i < k->track_len; i++)
		hash = hash * 31 + k->track[i];
	return hash;
}

static bool async_key__equal(long left, long right, void *ctx __maybe_unused)
{
	const struct async_key *a = (void *)left, *b = (void *)right;

	return a->owner == b->owner && a->cookie == b->cookie && a->track_len == b->track_len &&
	       !memcmp(a->track, b->track, a->track_len);
}

static struct entry *find_async(struct span_matcher *m, struct process *owner,
				const struct marker *marker)
{
	const struct async_key key = { owner, marker->track, marker->track_len, marker->cookie };
	struct entry *e;

	return hashmap__find(&m->async_by_key, &key, &e) ? e : NULL;
}

/* Every pid namespace has a process 1, so that number names nobody. */
static bool process__is_named(const struct process *process, pid_t written_pid)
{
	return process && written_pid > 1 && process->pid == written_pid;
}

/*
 * A process ends its own spans. A script has a short-lived child do it, with the
 * script's pid in the text. In a pid namespace that number tells nothing, and
 * the child is known by writing just this one marker.
 */
static struct entry *find_async_to_end(struct span_matcher *m, struct process *writer,
				       const struct marker *marker)
{
	struct entry *e = find_async(m, writer, marker);
	struct process *owner = writer->parent;

	for (int i = 0; !e && owner && i < MAX_SEARCH; i++, owner = owner->parent) {
		struct entry *its = find_async(m, owner, marker);

		if (!its || its->written_pid != marker->pid)
			continue;
		if (process__is_named(owner, marker->pid) ||
		    (writer->nr_markers == 1 && (its->adopted || (!i && writer->execed))))
			e = its;
	}
	return e;
}

/* Left open, an earlier one would take this one's end, and so on for each use of the cookie. */
static int entry__claim_key(struct entry *e, struct span_matcher *m, u64 time_ns)
{
	struct entry *earlier;
	int err = 0;

	if (hashmap__find(&m->async_by_key, &e->key, &earlier))
		err = entry__close(earlier, m, time_ns, SPAN_BEGUN_AGAIN);
	e->span.pid = e->key.owner->pid;
	return err ?: hashmap__add(&m->async_by_key, &e->key, e);
}

/* From now on it has only what is done by the threads that enter it. */
static int entry__take_turns(struct entry *e, struct span_matcher *m, u64 time_ns)
{
	struct scope *scope = tasks__new_scope(&m->tasks);
	struct process *owner = e->key.owner;

	if (!scope)
		return -ENOMEM;
	if (m->tasks.ops.keep_turns) {
		scope->name = intern__string(&m->names, e->text);
		if (!scope->name)
			return -ENOMEM;
	}

	scope->id = ++m->last_id;
	scope->process = owner;
	scope->since_ns = e->span.begin_ns;
	scope->adrift_ns = process__adrift_ns(owner, time_ns);
	entry__set_extra(e, scope);
	list_move_tail(&e->node, &owner->entered);
	e->span.id = scope->id;
	e->span.own = (struct span_slice){ .track = &scope->track };
	e->span.children = (struct span_slice){};
	e->before = (struct span_usage){};
	if (e->doubted || owner->hidden.depth > 0)
		entry__doubt(e, m, e->span.begin_ns, owner->hidden.causes);
	return 0;
}

static int async_begin(struct span_matcher *m, struct process *owner, const struct span_stamp *at,
		       const struct marker *marker, bool will_enter)
{
	const size_t more = marker->track == marker->name ? 0 : marker->track_len;
	struct entry *e = entry__new(m, at, marker->name, marker->name_len, more);
	int err;

	if (!e)
		return -ENOMEM;
	if (process__is_named(owner->parent, marker->pid))
		owner = owner->parent;

	e->key = (struct async_key){ owner, e->text, marker->track_len, marker->cookie };
	if (more)
		e->key.track = memcpy(e->text + marker->name_len + 1, marker->track, more);
	e->written_pid = marker->pid;
	e->span.scope = SPAN_SCOPE_PROCESS;
	err = entry__claim_key(e, m, at->time_ns);
	if (err) {
		free(e);
		return err;
	}
	err = entry__open_marked(e, m, &owner->scope, &owner->hidden);
	return !err && will_enter ? entry__take_turns(e, m, at->time_ns) : err;
}

static int async_end(struct span_matcher *m, struct task *task, u64 time_ns,
		     const struct marker *marker)
{
	struct entry *e = find_async_to_end(m, task->process, marker);
	bool own;

	if (!e)
		return count_no_begin(m, task);

	/* To be another's, this end needs a lost end and a lost begin with the same cookie. */
	own = !e->doubted || marker->cookie >> 48 == MARKER_COOKIE_UNIQUE ||
	      e->key.owner->hidden.nr_missing - e->nr_missing == 1;
	return entry__close(e, m, time_ns, own ? SPAN_COMPLETE : SPAN_RECORDS_LOST);
}

static int enter_or_leave(struct span_matcher *m, struct task *task, u64 time_ns,
			  const struct marker *marker)
{
	struct entry *e = NULL;
	int err = 0;

	task->enters = true;
	if (marker->kind != MARKER_LEAVE)
		e = find_async(m, task->process, marker);
	if (e && !e->span.turns)
		err = entry__take_turns(e, m, time_ns);
	if (err || task->hidden.depth > 0)
		return err;

	if (marker->kind != MARKER_ENTER_ALSO) {
		task__set_adrift(task, time_ns, false);
		err = task__leave(task, time_ns);
	}
	return err || !e ? err : task__enter(task, (struct tie){ e->extra, time_ns, false });
}

/* The task of a record that only a running one can leave, or NULL with *@err set */
static struct task *running_task(struct span_matcher *m, const struct span_stamp *at, int *err)
{
	struct task *task = tasks__see(&m->tasks, at);

	*err = task ? 0 : -ENOMEM;
	if (!task || task->state == SPAN_TASK_RUNNING || task->blind)
		return task;

	*err = tasks__set_state(&m->tasks, task, at->time_ns, SPAN_TASK_RUNNING, 0);
	return *err ? NULL : task;
}

/*
 * Nested spans may be steps of their process's async ones. Once one of a thread's
 * lies outside those, and it has no hand in them, it serves requests of its own.
 */
static void task__update_rivalry(struct task *task, u64 time_ns)
{
	struct scope *process = &task->process->scope;
	struct entry *outer = list_first_entry_or_null(&task->stack, struct entry, stack_node);
	struct entry *async = list_first_entry_or_null(&process->open, struct entry, node);
	bool rival;

	task->apart |= outer && (!async || async->span.begin_ns > outer->span.begin_ns);
	rival = outer && task->apart && !task->writes_async;
	if (rival != task->rival)
		scope__add_rivals(process, time_ns, rival - task->rival);
	task->rival = rival;
}

static int task__marker(struct task *task, struct span_matcher *m, const struct span_stamp *at,
			const struct marker *marker, bool will_enter)
{
	switch (marker->kind) {
	case MARKER_BEGIN:
		return nested_begin(m, task, at, marker);
	case MARKER_END:
		return nested_end(m, task, at->time_ns, marker);
	case MARKER_ASYNC_BEGIN:
		return async_begin(m, task->process, at, marker, will_enter);
	case MARKER_ASYNC_END:
		return async_end(m, task, at->time_ns, marker);
	case MARKER_ENTER:
	case MARKER_ENTER_ALSO:
	case MARKER_LEAVE:
		return enter_or_leave(m, task, at->time_ns, marker);
	case MARKER_INSTANT:
	case MARKER_COUNTER:
	default:
		return 0;
	}
}

int span_matcher__marker(struct span_matcher *m, const struct span_stamp *at,
			 const struct marker *marker, bool will_enter)
{
	struct task *task;
	int err;

	if (marker->kind == MARKER_INSTANT || marker->kind == MARKER_COUNTER)
		return 0;
	task = running_task(m, at, &err);
	if (!task)
		return err;

	task->process->nr_markers++;
	task->writes_async |= marker->kind != MARKER_BEGIN && marker->kind != MARKER_END;
	task__update_rivalry(task, at->time_ns);
	err = task__marker(task, m, at, marker, will_enter);
	task__update_rivalry(task, at->time_ns);
	return err;
}

/* The innermost of @kinds. A return is that of the call with its @frame, if both have one. */
static struct entry *task__find_kind(struct task *task, u32 kinds, u64 frame)
{
	struct entry *e;
	u32 seen = 0;

	if (!(task->kinds & kinds))
		return NULL;

	list_for_each_entry_reverse(e, &task->scope.open, node) {
		if (e->kind & kinds && (!frame || !e->frame || frame - e->frame <= MAX_POPPED))
			return e;
		seen |= e->kind;
	}
	task->kinds = seen;
	return NULL;
}

/* Calls inside the one that returns were left by longjmp(), or lie too deep for the kernel. */
static int event_end(struct span_matcher *m, struct task *task, u64 time_ns,
		     const struct span_event *event)
{
	struct entry *inner, *e = task__find_kind(task, event->ends, event->frame);
	int err = 0;

	if (e && !e->doubted) {
		while (!err && (inner = task__find_kind(task, e->kind, 0)) != e)
			err = entry__close(inner, m, time_ns, SPAN_NEVER_ENDED);
		return err ?: entry__close(e, m, time_ns, SPAN_COMPLETE);
	}

	while (!err && e && (inner = task__find_kind(task, event->ends, 0)))
		err = entry__close(inner, m, time_ns, SPAN_RECORDS_LOST);
	return err || event->begins & event->ends ? err : count_no_begin(m, task);
}

int span_matcher__event(struct span_matcher *m, const struct span_stamp *at,
			const struct span_event *event)
{
	struct entry *e, *outer;
	int err;
	struct task *task = running_task(m, at, &err);

	if (task && event->ends)
		err = event_end(m, task, at->time_ns, event);
	if (err || !event->begins)
		return err;

	e = entry__new(m, at, event->name, event->name_len, 0);
	if (!e)
		return -ENOMEM;

	outer = task__find_kind(task, event->begins, 0);
	if (outer && !outer->doubted && event->frame >= outer->frame)
		outer->has_twin = true;
	e->kind = event->begins;
	e->frame = event->frame;
	e->span.scope = SPAN_SCOPE_THREAD;
	task->kinds |= e->kind;
	return entry__open_marked(e, m, &task->scope, &task->hidden);
}

/* Markers may be hidden for a while. Spans are known to have lasted until @sure_ns. */
static int task__hide_markers(struct task *task, struct span_matcher *m,
			      const struct gap_edge *edge, u64 sure_ns)
{
	struct process *process = task->process;
	struct hidden_markers *const both[] = { &task->hidden, &process->hidden };

	for (size_t i = 0; i < ARRAY_SIZE(both); i++) {
		both[i]->depth++;
		both[i]->nr_missing += edge->nr_missing;
		both[i]->causes = edge->causes;
	}
	doubt_spans(m, &task->scope.open, sure_ns, edge->causes);
	doubt_spans(m, &process->scope.open, sure_ns, edge->causes);
	doubt_spans(m, &process->entered, sure_ns, edge->causes);
	task->numbering.holds = false;
	task__set_adrift(task, edge->time_ns, true);
	m->had_gap = true;
	return task__leave(task, edge->time_ns);
}

/* What a thread that enters spans works for stays unknown until it says so again. */
static void task__show_markers(struct task *task, u64 time_ns)
{
	if (task->hidden.depth <= 0)
		return;
	task->process->hidden.depth--;
	if (!--task->hidden.depth && !task->enters)
		task__set_adrift(task, time_ns, false);
}

static int task__pass_edge(struct task *task, struct span_matcher *m, const struct gap_edge *edge)
{
	switch (edge->kind) {
	case GAP_MARKERS_HIDDEN:
		return task__hide_markers(task, m, edge, edge->time_ns);
	case GAP_MARKERS_KNOWN:
		task__show_markers(task, edge->time_ns);
		return 0;
	default:
		task->blind = edge->kind == GAP_TIME_HIDDEN;
		return tasks__set_state(&m->tasks, task, edge->time_ns,
					task->blind ? SPAN_TASK_UNKNOWN : edge->state,
					edge->causes);
	}
}

static bool task__is_live(const struct task *task)
{
	return task->process && !task->exited;
}

static int pass_edge(struct span_matcher *m, const struct gap_edge *edge)
{
	const struct span_stamp at = { edge->time_ns, edge->pid, edge->tid };
	struct task *task;
	int err = 0;

	if (edge->tid != -1) {
		task = tasks__see(&m->tasks, &at);
		return task ? task__pass_edge(task, m, edge) : -ENOMEM;
	}
	for (size_t i = 0; i < m->tasks.by_tid.nr && !err; i++) {
		task = m->tasks.by_tid.items[i];
		if (task__is_live(task))
			err = task__pass_edge(task, m, edge);
	}
	return err;
}

void span_matcher__foresee(struct span_matcher *m, const struct gap_edge *edges, size_t nr)
{
	m->edge = edges;
	m->edges_end = edges + nr;
}

int span_matcher__advance(struct span_matcher *m, u64 time_ns)
{
	int err = 0;

	while (!err && m->edge != m->edges_end &&
	       (m->edge->time_ns < time_ns ||
		(m->edge->time_ns == time_ns && m->edge->kind < GAP_TIME_HIDDEN)))
		err = pass_edge(m, m->edge++);
	return err;
}

int span_matcher__lost(struct span_matcher *m, u64 time_ns)
{
	const struct gap_edge edge = { .time_ns = time_ns, .causes = GAP_LOST, .nr_missing = 2 };
	int err = 0;

	for (size_t i = 0; i < m->tasks.by_tid.nr && !err; i++) {
		struct task *task = m->tasks.by_tid.items[i];

		if (!task__is_live(task))
			continue;
		err = task__hide_markers(task, m, &edge, 0);
		task__show_markers(task, time_ns);
		if (!err)
			err = tasks__set_state(&m->tasks, task, time_ns, SPAN_TASK_UNKNOWN,
					       GAP_LOST);
	}
	return err;
}

struct span *span_matcher__open(struct span_matcher *m, const struct span_stamp *at,
				const char *name, const void *request)
{
	enum span_scope kind = SPAN_SCOPE_ALL;
	unsigned int *nr_akin = NULL;
	struct scope *home = &m->tasks.all;
	struct entry *e;

	if (at->tid != -1) {
		struct task *task = tasks__findnew(&m->tasks, at->tid);

		kind = SPAN_SCOPE_THREAD;
		home = task ? &task->scope : NULL;
	} else if (at->pid != -1) {
		struct process *process = tasks__findnew_process(&m->tasks, at->pid);

		kind = SPAN_SCOPE_PROCESS;
		home = process ? &process->scope : NULL;
	}
	if (!home || span_matcher__advance(m, at->time_ns))
		return NULL;

	if (request) {
		nr_akin = intern__findnew_pair(&m->requests, home, request);
		if (!nr_akin)
			return NULL;
	}

	e = entry__new(m, at, name, strlen(name), 0);
	if (!e)
		return NULL;
	e->nr_akin = nr_akin;
	e->span.scope = kind;
	entry__attach(e, home, at->time_ns);
	return &e->span;
}

int span_matcher__close(struct span_matcher *m, struct span *span, u64 time_ns,
			enum span_fate fate)
{
	const struct task *task = span->tid != -1 ? tasks__find(&m->tasks, span->tid) : NULL;
	int err = span_matcher__advance(m, time_ns);

	if (task && task->process)
		span->pid = task->process->pid;
	return err ?: entry__close(container_of(span, struct entry, span), m, time_ns, fate);
}

/* It keeps its time so far, but not the samples of the process that only wrote it. */
static int entry__adopt(struct entry *e, struct span_matcher *m, u64 time_ns)
{
	struct process *heir = e->key.owner->parent, *named = heir;
	const struct span_usage *so_far = &e->span.usage;

	for (int i = 0; named && i < MAX_SEARCH && !process__is_named(named, e->written_pid); i++)
		named = named->parent;
	if (process__is_named(named, e->written_pid))
		heir = named;

	entry__account(e, time_ns);
	entry__detach(e, time_ns);
	hashmap__delete(&m->async_by_key, &e->key, NULL, NULL);
	entry__attach(e, &heir->scope, time_ns);
	e->before.running_ns -= so_far->running_ns;
	e->before.preempted_ns -= so_far->preempted_ns;
	e->before.unknown_ns -= so_far->unknown_ns;
	e->span.children = (struct span_slice){};
	e->key.owner = heir;
	e->nr_missing = heir->hidden.nr_missing - 2;
	e->adopted = true;
	if (heir->hidden.depth > 0)
		entry__doubt(e, m, time_ns, heir->hidden.causes);
	return entry__claim_key(e, m, time_ns);
}

/* A process that wrote one begin, under a pid that is not its own, wrote it for a script. */
static int process__bequeath(struct process *process, struct span_matcher *m, u64 time_ns)
{
	struct entry *e = list_first_entry_or_null(&process->scope.open, struct entry, node);

	if (!e || !e->key.owner || e->adopted || e->doubted || process->nr_markers != 1 ||
	    !process->parent || process->parent == process || e->written_pid == process->pid)
		return 0;
	return entry__adopt(e, m, time_ns);
}

static int task__exit(struct task *task, struct span_matcher *m, u64 time_ns)
{
	int err = close_spans(m, &task->scope.open, time_ns, SPAN_THREAD_EXITED,
			      /*only_marked=*/true);

	err = task__leave(task, time_ns) ?: err;
	err = tasks__set_state(&m->tasks, task, time_ns, SPAN_TASK_ABSENT, 0) ?: err;
	task__set_adrift(task, time_ns, false);
	task__update_rivalry(task, time_ns);
	task->exited = true;
	return err;
}

int span_matcher__exit(struct span_matcher *m, const struct span_stamp *at)
{
	struct task *task = tasks__see(&m->tasks, at);
	int err = task ? task__exit(task, m, at->time_ns) : -ENOMEM;

	return err || at->pid != at->tid ? err : process__bequeath(task->process, m, at->time_ns);
}

/* The spans that have seen the same forks share a family, so a switch need not visit each. */
static int process__inherit(struct process *child, struct span_matcher *m, struct scope *from)
{
	struct scope *family = NULL;
	struct entry *e, *first = NULL;

	list_for_each_entry_reverse(e, &from->open, node) {
		if (e->extra)
			break;
		first = e;
	}
	if (first) {
		family = tasks__new_family(&m->tasks, from);
		if (!family)
			return -ENOMEM;
		list_for_each_entry_from(first, &from->open, node)
			entry__set_extra(first, family);
	}

	for (size_t i = 0; i < from->nr_ties; i++) {
		if (!list_empty(&from->ties[i].scope->open) &&
		    scope__tie(&child->scope, from->ties[i]))
			return -ENOMEM;
	}
	return 0;
}

/* Nothing passes from the last holder of a pid to the next. */
static int process__start(struct process *child, struct span_matcher *m, struct task *parent,
			  u64 time_ns)
{
	int err = close_spans(m, &child->scope.open, time_ns, SPAN_THREAD_EXITED, true) ?:
		  close_spans(m, &child->entered, time_ns, SPAN_THREAD_EXITED, true);

	child->scope.nr_ties = 0;
	child->parent = parent->process;
	child->execed = false;
	child->nr_markers = 0;
	if (err || child == parent->process)
		return err;
	return process__inherit(child, m, &parent->process->scope) ?:
	       process__inherit(child, m, &parent->scope);
}

int span_matcher__fork(struct span_matcher *m, const struct span_stamp *child,
		       pid_t parent_pid, pid_t parent_tid)
{
	const struct span_stamp at = { child->time_ns, parent_pid, parent_tid };
	struct task *parent = tasks__see(&m->tasks, &at), *task = tasks__see(&m->tasks, child);
	int err = parent && task ? task__exit(task, m, at.time_ns) : -ENOMEM;

	if (err)
		return err;

	/* The tid may have been used before. */
	task->process->hidden.depth -= task->hidden.depth;
	if (!tasks__first_sight(&m->tasks, child))
		return -ENOMEM;
	task->process->hidden.depth += task->hidden.depth;
	task->numbering = (struct numbering){ .holds = task->hidden.depth <= 0 };
	task->exited = false;
	task->enters = false;
	task->writes_async = false;
	task->apart = false;
	task->young = true;

	if (child->pid != parent_pid)
		err = process__start(task->process, m, parent, at.time_ns);
	return err ?: tasks__set_state(&m->tasks, task, at.time_ns, SPAN_TASK_PREEMPTED, 0);
}

int span_matcher__exec(struct span_matcher *m, const struct span_stamp *at)
{
	struct task *task = tasks__see(&m->tasks, at);
	struct entry *e;
	int err;

	if (!task)
		return -ENOMEM;

	/* When a thread execs it takes over the tid of the leader, which has exited. */
	task->exited = false;
	if (!running_task(m, at, &err))
		return err;

	/* The new program counts from 1, and what the old one began comes before that. */
	list_for_each_entry(e, &task->stack, stack_node) {
		e->serial = 0;
		e->serial_state = SERIAL_SURE;
	}
	task->numbering = (struct numbering){ .holds = task->hidden.depth <= 0 };
	task->young = true;
	task->process->execed = true;
	return 0;
}

int span_matcher__switch(struct span_matcher *m, const struct span_stamp *at,
			 enum span_task_state state)
{
	struct task *task = tasks__see(&m->tasks, at);

	if (!task)
		return -ENOMEM;
	return task->blind ? 0 : tasks__set_state(&m->tasks, task, at->time_ns, state, 0);
}

int span_matcher__sample(struct span_matcher *m, const struct span_stamp *at,
			 u64 weight, void *what)
{
	const struct span_sample sample = { what, weight, at->time_ns, false };
	struct task *task = tasks__see(&m->tasks, at);
	int err = 0;

	if (!task)
		return -ENOMEM;

	/* A known state stands: an NMI can sample a task just after its switch out. */
	if (task->state >= SPAN_TASK_UNKNOWN && !task->blind)
		err = tasks__set_state(&m->tasks, task, at->time_ns, SPAN_TASK_RUNNING, 0);
	return err ?: tasks__add_sample(&m->tasks, task, sample);
}

/* The scopes of the thread, its process and all tasks, as far as they exist. Returns how many. */
static int find_scopes(struct span_matcher *m, pid_t pid, pid_t tid, struct scope *scopes[3])
{
	struct task *task = tasks__find(&m->tasks, tid);
	struct process *process = task ? task->process : NULL;
	int nr = 0;

	process = process ?: intern__find(&m->tasks.by_pid, &pid, sizeof(pid));
	if (task)
		scopes[nr++] = &task->scope;
	if (process)
		scopes[nr++] = &process->scope;
	scopes[nr++] = &m->tasks.all;
	return nr;
}

bool span_matcher__selected(struct span_matcher *m, pid_t pid, pid_t tid)
{
	struct scope *scopes[3];
	const int nr = find_scopes(m, pid, tid, scopes);

	for (int i = 0; i < nr; i++) {
		if (scopes[i]->nr_selected)
			return true;
		for (size_t j = 0; j < scopes[i]->nr_ties; j++) {
			if (scopes[i]->ties[j].scope->nr_selected)
				return true;
		}
	}
	return false;
}

static struct entry *later(struct entry *best, struct entry *e)
{
	return !e->doubted && (!best || e->span.begin_ns >= best->span.begin_ns) ? e : best;
}

struct span *span_matcher__innermost(struct span_matcher *m, pid_t pid, pid_t tid)
{
	struct scope *scopes[3];
	const int nr = find_scopes(m, pid, tid, scopes);
	struct entry *e = NULL;

	for (int i = 0; i < nr && !e; i++) {
		for (size_t j = 0; j < scopes[i]->nr_ties; j++) {
			struct list_head *open = &scopes[i]->ties[j].scope->open;

			if (!list_empty(open))
				e = later(e, list_last_entry(open, struct entry, extra_node));
		}
		if (!list_empty(&scopes[i]->open))
			e = later(e, list_last_entry(&scopes[i]->open, struct entry, node));
	}
	return e ? &e->span : NULL;
}

bool span_matcher__has_seen(struct span_matcher *m, pid_t pid, pid_t tid)
{
	const struct process *process = intern__find(&m->tasks.by_pid, &pid, sizeof(pid));
	const struct task *task = tasks__find(&m->tasks, tid);

	return tid == -1 ? process && process->seen : task && task->process;
}

const struct span_counts *span_matcher__counts(const struct span_matcher *m)
{
	return &m->counts;
}

struct span_matcher *span_matcher__new(const struct span_ops *ops, void *ctx)
{
	struct span_matcher *m = zalloc(sizeof(*m));

	if (!m)
		return NULL;

	tasks__init(&m->tasks, ops, ctx);
	hashmap__init(&m->async_by_key, async_key__hash, async_key__equal, NULL);
	INIT_LIST_HEAD(&m->spare);
	intern__init(&m->requests, sizeof(unsigned int));
	return m;
}

void span_matcher__sweep(struct span_matcher *m)
{
	tasks__sweep(&m->tasks);
}

int span_matcher__finish(struct span_matcher *m, u64 time_ns)
{
	const enum span_fate fate = SPAN_OPEN_AT_END;
	int err = span_matcher__advance(m, time_ns);

	span_matcher__foresee(m, NULL, 0);
	for (size_t i = 0; i < m->tasks.by_tid.nr; i++) {
		struct task *task = m->tasks.by_tid.items[i];

		err = close_spans(m, &task->scope.open, time_ns, fate, false) ?: err;
		err = task__leave(task, time_ns) ?: err;
	}
	for (size_t i = 0; i < m->tasks.by_pid.nr; i++) {
		struct process *process = m->tasks.by_pid.items[i];

		err = close_spans(m, &process->scope.open, time_ns, fate, false) ?: err;
		err = close_spans(m, &process->entered, time_ns, fate, false) ?: err;
	}
	return close_spans(m, &m->tasks.all.open, time_ns, fate, false) ?: err;
}

void span_matcher__delete(struct span_matcher *m)
{
	struct entry *e, *next;

	if (!m)
		return;

	m->tasks.ops = (struct span_ops){};
	span_matcher__foresee(m, NULL, 0);
	span_matcher__finish(m, 0);
	list_for_each_entry_safe(e, next, &m->spare, stack_node)
		free(e);
	hashmap__clear(&m->async_by_key);
	intern__clear(&m->names);
	intern__clear(&m->requests);
	tasks__exit(&m->tasks);
	free(m);
}
