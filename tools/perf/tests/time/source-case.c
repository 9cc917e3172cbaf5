// SPDX-License-Identifier: GPL-2.0
/* Runs the cases of the log and table readers. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "source-case.h"
#include "tests/tests.h"
#include "util/debug.h"
#include "util/walltime/zone.h"

#define SECONDS(n)	((s64)(n) * NSEC_PER_SEC)

struct recording {
	struct source_context ctx;
	s64 start_ns;
};

static s64 start_of(struct source_context *ctx)
{
	return container_of(ctx, struct recording, ctx)->start_ns;
}

static int range(struct source_context *ctx, s64 *first_ns, s64 *last_ns)
{
	*first_ns = start_of(ctx);
	*last_ns = *first_ns + SECONDS(10);
	return 0;
}

static int to_wall(struct source_context *ctx, enum source_clock clock, s64 ns, s64 *wall_ns)
{
	*wall_ns = start_of(ctx) + ns - SECONDS(clock == SOURCE_CLOCK_BOOTTIME ? 100 : 60);
	return clock == SOURCE_CLOCK_BOOTTIME || clock == SOURCE_CLOCK_MONOTONIC ? 0 : -ENODATA;
}

static int process_start(struct source_context *ctx, pid_t *pid, const char *comm __maybe_unused,
			 s64 *wall_ns)
{
	if (*pid)
		return -ESRCH;
	*pid = 42;
	*wall_ns = start_of(ctx) + SECONDS(1);
	return 0;
}

static int marker(struct source_context *ctx, const char *name, bool last __maybe_unused,
		  s64 *wall_ns)
{
	*wall_ns = start_of(ctx) + SECONDS(strcmp(name, "on") ? 8 : 2);
	return strcmp(name, "on") && strcmp(name, "off") ? -ENOENT : 0;
}

static const char *release(struct source_context *ctx __maybe_unused)
{
	return "6.12.1";
}

static time_t utc(const char *text)
{
	struct tm tm = {};

	strptime(text, "%Y-%m-%d %H:%M:%S", &tm);
	return timegm(&tm);
}

void source_case__print_time(FILE *out, const struct source_info *info, s64 ns)
{
	time_t seconds = llabs(ns) / NSEC_PER_SEC;
	char text[64];
	struct tm tm;
	int len;

	if (info->on_wall)
		len = strftime(text, sizeof(text), "%F %T", gmtime_r(&seconds, &tm));
	else
		len = scnprintf(text, sizeof(text), "%s%lld", ns < 0 ? "-" : "",
				(long long)seconds);
	len += scnprintf(text + len, sizeof(text) - len, ".%09lld", llabs(ns) % NSEC_PER_SEC);
	while (text[len - 1] == '0')
		len--;
	fprintf(out, "%.*s", len - (text[len - 1] == '.'), text);
}

static int read_case(const struct source_case *c, enum source_kind kind, source_case_fn read,
		     FILE *out)
{
	struct recording recording = { .ctx = { range, to_wall, process_start, marker, release } };
	struct timespec times[2] = { [0 ... 1] = { .tv_sec = utc("2026-03-14 12:00:00") } };
	char path[] = "/tmp/perf-test-source-XXXXXX", arg[256];
	struct source_list list = {};
	int fd = mkstemp(path), err = -EIO;

	if (c->recording)
		recording.start_ns = SECONDS(utc(c->recording));
	scnprintf(arg, sizeof(arg), "%s%s%s", path, c->settings ? "," : "", c->settings ?: "");
	if (fd >= 0 && dprintf(fd, "%s", c->text) >= 0 && !futimens(fd, times))
		err = source_list__add(&list, kind, arg) ?:
		      read(out, list.specs, c->recording ? &recording.ctx : NULL);
	source_list__exit(&list);
	close(fd);
	unlink(path);
	return err;
}

static bool run_case(const struct source_case *c, enum source_kind kind, source_case_fn read)
{
	FILE *debug = debug_file(), *out, *messages;
	char *output = NULL, *said = NULL;
	size_t output_len, said_len;
	int was_verbose = verbose;
	bool ok;
	int err;

	out = open_memstream(&output, &output_len);
	messages = open_memstream(&said, &said_len);
	if (!out || !messages)
		return false;
	verbose = 0;
	debug_set_file(messages);
	err = read_case(c, kind, read, out);
	debug_set_file(debug);
	verbose = was_verbose;
	fclose(out);
	fclose(messages);

	if (output_len)
		output[output_len - 1] = '\0';
	ok = (c->expected ? !err && !strcmp(output, c->expected) : err == -EINVAL) &&
	     strstr(said, c->message ?: "");
	if (!ok)
		pr_debug("--- file (%s)\n%s\n--- expected\n%s\n%s\n--- read\n%s\n%s\n",
			 c->settings ?: "", c->text, c->expected ?: "a refusal", c->message ?: "",
			 output, said);
	free(output);
	free(said);
	return ok;
}

int source_cases__run(const struct source_case *cases, size_t nr, enum source_kind kind,
		      source_case_fn read)
{
	const struct zone zone = { .tz = "UTC" };
	char *saved = zone__enter(&zone);
	bool ok = true;

	for (size_t i = 0; i < nr; i++)
		ok &= run_case(&cases[i], kind, read);
	zone__leave(&zone, saved);
	return ok ? TEST_OK : TEST_FAIL;
}
