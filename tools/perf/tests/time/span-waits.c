// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "tests/tests.h"
#include "util/debug.h"
#include "util/span/profile.h"
#include "util/span/stats.h"
#include "util/span/waits.h"

#define MAX_DEPTH	12

struct stack {
	struct span_function	functions[MAX_DEPTH];
	struct span_frame	frames[MAX_DEPTH];
	char			text[256];
};

/* @names are kernel functions, from the innermost on. */
static const struct span_frame *stack__init(struct stack *stack, const char *names)
{
	char *rest = stack->text;

	*stack = (struct stack){};
	scnprintf(stack->text, sizeof(stack->text), "%s", names);
	for (int i = 0; rest; i++) {
		stack->functions[i].name = strsep(&rest, " ");
		stack->functions[i].kernel = true;
		stack->frames[i].function = &stack->functions[i];
		stack->frames[i].caller = rest ? &stack->frames[i + 1] : NULL;
	}
	return stack->frames;
}

static int test__kinds(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		const char	*stack;
		enum span_time	kind;
	} sleeps[] = {
		{ "schedule __futex_wait do_futex", SPAN_TIME_LOCK },
		{ "schedule __mutex_lock.constprop.0 pipe_read", SPAN_TIME_LOCK },
		{ "schedule jbd2_log_wait_commit ext4_sync_file", SPAN_TIME_DISK },
		{ "schedule io_schedule filemap_fault handle_mm_fault", SPAN_TIME_FAULT },
		{ "schedule schedule_timeout sk_wait_data", SPAN_TIME_NETWORK },
		{ "schedule do_wait", SPAN_TIME_PIPE },
		{ "schedule do_nanosleep", SPAN_TIME_SLEEP },
		{ "schedule ep_poll", SPAN_TIME_BLOCKED },
	};
	/* All in interrupts, most of which find a thread that is busy with something alike */
	static const struct {
		const char		*stack;
		struct wait_wakeup	want;
	} wakeups[] = {
		{ "hrtimer_wakeup hrtimer_interrupt sysvec_apic_timer_interrupt futex_wake",
		  { WAIT_ENDER_TIMEOUT, SPAN_TIME_SLEEP } },
		{ "kill_pid_info it_real_fn __hrtimer_run_queues",
		  { WAIT_ENDER_TIMER, SPAN_TIME_SLEEP } },
		{ "blk_update_request handle_softirqs do_softirq __dev_queue_xmit tcp_sendmsg",
		  { WAIT_ENDER_DEVICE, SPAN_TIME_DISK } },
		{ "sock_def_readable process_backlog handle_softirqs __dev_queue_xmit",
		  { WAIT_ENDER_THREAD, SPAN_TIME_NETWORK } },
		{ "sock_def_readable process_backlog handle_softirqs irq_exit_rcu __dev_queue_xmit",
		  { WAIT_ENDER_DEVICE, SPAN_TIME_NETWORK } },
		{ "sock_def_readable virtnet_poll handle_softirqs __dev_queue_xmit",
		  { WAIT_ENDER_DEVICE, SPAN_TIME_NETWORK } },
		{ "complete common_interrupt hrtimer_start",
		  { WAIT_ENDER_DEVICE, SPAN_TIME_BLOCKED } },
	};
	struct stack stack;

	for (size_t i = 0; i < ARRAY_SIZE(sleeps); i++)
		TEST_ASSERT_EQUAL(sleeps[i].stack,
				  wait_kind__of_sleep(stack__init(&stack, sleeps[i].stack)),
				  sleeps[i].kind);
	for (size_t i = 0; i < ARRAY_SIZE(wakeups); i++) {
		struct wait_wakeup got = wait_kind__of_wakeup(stack__init(&stack, wakeups[i].stack),
							      true);

		TEST_ASSERT_VAL(wakeups[i].stack, got.ender == wakeups[i].want.ender &&
				got.kind == wakeups[i].want.kind);
	}
	return TEST_OK;
}

/* Threads 1 to @nr of process 1 wait from 1 ms on. Each wakes the one before it. */
static int tell_chain(int nr, struct wait_story *story, pid_t *root)
{
	const struct wait_wakeup wakeup = { WAIT_ENDER_THREAD, SPAN_TIME_BLOCKED };
	struct history *h = history__new();
	struct wait_parts waits = {};
	u64 now_ns = 100000000;
	int err = 0;

	for (int tid = nr + 1; tid; tid--, now_ns++) {
		struct history_thread *thread = history__thread(h, 1, tid);

		thread->recorded = true;
		err |= history__set_state(h, thread, 0, SPAN_TASK_RUNNING);
		if (tid > nr)
			continue;
		history_thread__leave(thread, NULL, SPAN_TIME_LOCK, false);
		err |= history__set_state(h, thread, 1000000, SPAN_TASK_BLOCKED);
		err |= history_thread__wake(thread, now_ns, wakeup, history__thread(h, 1, tid + 1));
		err |= history__set_state(h, thread, now_ns, SPAN_TASK_RUNNING);
	}
	history__finish(h, now_ns);

	err |= span_instance__waits(&(struct span_instance){
		.history = h, .tid = 1, .window_ns = now_ns
	}, &waits);
	err |= wait_story__init(story, h, &waits);
	*root = story->links[story->nr_links - 1].thread->tid;
	free(waits.parts);
	history__delete(h);
	return err;
}

static int test__chain(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	for (int nr = 1; nr <= WAIT_MAX_DEPTH + 1; nr++) {
		bool whole = nr <= WAIT_MAX_DEPTH;
		struct wait_story story;
		pid_t root;

		TEST_ASSERT_VAL("no memory", !tell_chain(nr, &story, &root));
		TEST_ASSERT_EQUAL("root", root, whole + nr);
		TEST_ASSERT_VAL("length", (int)(story.nr_links + story.nr_omitted) == nr - !whole);
		TEST_ASSERT_VAL("its end", story.goes_on == !whole &&
				story.links[story.nr_links - 1].doing ==
				(whole ? SPAN_TIME_RUNNING : SPAN_TIME_LOCK));
	}
	return TEST_OK;
}

/* The waits of a span of three threads are just the times at which none ran or was unknown. */
static int test__threads(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	for (unsigned int round = 0, seed = 1; round < 200; round++) {
		struct span_instance span = {
			.history = history__new(), .scope = SPAN_SCOPE_PROCESS, .pid = 1,
			.begin_ns = 10, .window_ns = 80,
		};
		u64 want[SPAN_TASK_ABSENT] = {}, got[SPAN_TASK_ABSENT] = {};
		enum span_task_state states[3];
		struct wait_parts waits = {};

		for (u64 now = 0; now < 100; now++) {
			enum span_task_state most = SPAN_TASK_BLOCKED;

			for (int i = 0; i < 3; i++) {
				struct history_thread *t = history__thread(span.history, 1, i + 1);

				t->recorded = true;
				if (!now || !(rand_r(&seed) % 6))
					states[i] = max(rand_r(&seed) % 9 - 5, 0);
				history__set_state(span.history, t, now, states[i]);
				most = max(most, states[i]);
			}
			want[most] += now >= 10 && now < 90 && most <= SPAN_TASK_PREEMPTED;
		}
		history__finish(span.history, 100);

		TEST_ASSERT_VAL("no memory", !span_instance__waits(&span, &waits));
		for (struct wait_part *part = waits.parts; part < waits.parts + waits.nr; part++)
			got[part->stretch->state] += part->until_ns - part->from_ns;
		free(waits.parts);
		history__delete(span.history);
		TEST_ASSERT_VAL("times", !memcmp(got, want, sizeof(got)));
	}
	return TEST_OK;
}

static struct test_case tests__span_waits[] = {
	TEST_CASE("Span waits: kinds, and what ends them", kinds),
	TEST_CASE("Span waits: a chain of wakers", chain),
	TEST_CASE("Span waits: several threads", threads),
	{ .name = NULL, }
};

struct test_suite suite__span_waits = {
	.desc = "Span waits",
	.test_cases = tests__span_waits,
};
