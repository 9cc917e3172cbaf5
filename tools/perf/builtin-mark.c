// SPDX-License-Identifier: GPL-2.0
/*
 * perf mark: write markers from a shell.
 */
#include <errno.h>
#include <linux/kernel.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <subcmd/parse-options.h>
#include <sys/wait.h>
#include <unistd.h>

#include "builtin.h"
#include "include/perf/perf_marker.h"
#include "util/debug.h"
#include "util/marker/grammar.h"
#include "util/strbuf.h"

/* As a shell reports them */
#define STATUS_CANNOT_RUN	126
#define STATUS_NOT_FOUND	127
#define STATUS_SIGNAL_BASE	128

static const char * const mark_usage[] = {
	"perf mark [--] <text>...",
	"perf mark --span <name> [--] <command> [<args>]",
	"perf mark --counter <name> <value> [<unit>]",
	NULL
};

static int check_length(const struct strbuf *text)
{
	if (text->len <= PERF_MARKER_MAX_LEN)
		return 0;

	pr_err("The marker would be %zu bytes long, and the limit is %d.  Shorten it.\n",
	       text->len, PERF_MARKER_MAX_LEN);
	return -EMSGSIZE;
}

static int check_written(int err)
{
	if (err)
		pr_err("Cannot write the marker: %s\n", strerror(-err));
	return err;
}

static int add_words(struct strbuf *text, const char **words)
{
	int err = 0;

	for (int i = 0; !err && words[i]; i++)
		err = strbuf_addf(text, "%s%s", i ? " " : "", words[i]);
	return err;
}

static int mark_once(const struct strbuf *text)
{
	const int err = check_length(text);

	return err ?: check_written(perf_marker(text->buf));
}

static int mark_text(struct strbuf *text, const char **argv)
{
	return add_words(text, argv) ?: mark_once(text);
}

static int mark_counter(struct strbuf *text, const char **argv)
{
	struct marker marker;
	int err = strbuf_addf(text, "C|%d|%s|", getpid(), argv[0]) ?: add_words(text, argv + 1);

	if (err)
		return err;

	marker__parse(&marker, text->buf, text->len);
	if (marker.kind != MARKER_COUNTER || marker.name_len != strlen(argv[0])) {
		pr_err("A counter needs a decimal value, such as 42, -0.5 or 1e6.  A unit may follow as a separate word, without '|'.\n");
		return -EINVAL;
	}
	return mark_once(text);
}

static void __noreturn exec_command(const char **argv, const sigset_t *mask)
{
	int err;

	sigprocmask(SIG_SETMASK, mask, NULL);
	execvp(argv[0], (char **)argv);

	err = errno;
	pr_err("Cannot run %s: %m\n", argv[0]);
	_exit(err == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

/* Outlive the command, so that the span gets its end.  Returns the exit status. */
static int wait_for_command(pid_t pid, const sigset_t *signals)
{
	siginfo_t info;
	int status = 0;

	while (!waitpid(pid, &status, WNOHANG)) {
		/* What the terminal sends has reached the command already. */
		if (sigwaitinfo(signals, &info) > 0 && info.si_signo != SIGCHLD &&
		    info.si_code != SI_KERNEL)
			kill(pid, info.si_signo);
	}
	return WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

static int run_command(const char **argv)
{
	static const int awaited[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	sigset_t signals, old;
	pid_t pid;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(awaited); i++)
		sigaddset(&signals, awaited[i]);
	sigprocmask(SIG_BLOCK, &signals, &old);
	/* It was perf that blocked this one. */
	sigdelset(&old, SIGWINCH);
	/* Ignored, as it may be inherited, it would discard the status. */
	signal(SIGCHLD, SIG_DFL);

	pid = fork();
	if (pid < 0) {
		pr_err("Cannot run %s: %m\n", argv[0]);
		return STATUS_CANNOT_RUN;
	}
	if (!pid)
		exec_command(argv, &old);
	return wait_for_command(pid, &signals);
}

/* The command matters more than its span. */
static int mark_span(struct strbuf *text, const char *name, const char **argv)
{
	int status;

	if (strbuf_addf(text, "B|%d|%s", getpid(), name) || check_length(text))
		return EXIT_FAILURE;

	check_written(perf_marker_begin(name));
	status = run_command(argv);
	check_written(perf_marker_end());
	return status;
}

int cmd_mark(int argc, const char **argv)
{
	const char *span = NULL;
	bool counter = false;
	const struct option options[] = {
		OPT_STRING(0, "span", &span, "name", "run a command inside a span"),
		OPT_BOOLEAN(0, "counter", &counter, "record the value of a counter"),
		OPT_END()
	};
	struct strbuf text = STRBUF_INIT;
	int status;

	argc = parse_options(argc, argv, options, mark_usage, PARSE_OPT_STOP_AT_NON_OPTION);
	if (span && counter)
		usage_with_options_msg(mark_usage, options, "Give --span or --counter, not both.");
	if (counter && (argc < 2 || argc > 3))
		usage_with_options_msg(mark_usage, options, "--counter needs a name and a value.");
	if (!argc)
		usage_with_options_msg(mark_usage, options, "%s",
				       span ? "--span needs a command to run." : "No text given.");

	if (span)
		status = mark_span(&text, span, argv);
	else if (counter)
		status = mark_counter(&text, argv) ? EXIT_FAILURE : EXIT_SUCCESS;
	else
		status = mark_text(&text, argv) ? EXIT_FAILURE : EXIT_SUCCESS;

	strbuf_release(&text);
	return status;
}
