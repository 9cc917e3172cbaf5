// SPDX-License-Identifier: GPL-2.0
/*
 * usage: clock_brackets OUTPUT ACTION[=NUMBER]...
 *
 * Writes markers between readings of every clock, and disturbs the clocks in
 * between. OUTPUT gets a line for each marker: its text, and NAME:BEFORE:AFTER
 * for each clock. "offset" is REALTIME minus MONOTONIC. A marker's text is the
 * address of a page that is first touched with it, so a recording of page
 * faults does as well on a kernel without markers.
 *
 * Run the actions that set clocks only in a guest.
 */
#define _GNU_SOURCE
#include <err.h>
#include <glob.h>
#include <linux/perf_event.h>
#include <perf/perf_marker.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/timex.h>
#include <time.h>

#define SECOND		1000000000LL
#define DAY		86400
#define MAX_MARKS	20000
#define PAGE		4096
#define FD_CLOCK(fd)	((clockid_t)(~(unsigned int)(fd) << 3 | 3))

enum { OFFSET = 100, TSC };

static struct {
	const char	*name;
	clockid_t	id;
} clocks[16] = {
	{ "offset", OFFSET },
	{ "tai", CLOCK_TAI },
	{ "boottime", CLOCK_BOOTTIME },
	{ "monotonic_raw", CLOCK_MONOTONIC_RAW },
	{ "monotonic", CLOCK_MONOTONIC },
	{ "realtime", CLOCK_REALTIME },
};

static int nr_clocks = 6;
static clockid_t phc;
static FILE *output;

static long long now(clockid_t id)
{
	struct timespec ts;

	if (id == OFFSET) {
		long long real, mono;

		do {
			real = now(CLOCK_REALTIME_COARSE);
			mono = now(CLOCK_MONOTONIC_COARSE);
		} while (real != now(CLOCK_REALTIME_COARSE));
		return real - mono;
	}
#ifdef __x86_64__
	if (id == TSC) {
		__builtin_ia32_lfence();
		return __builtin_ia32_rdtsc();
	}
#endif
	if (clock_gettime(id, &ts))
		err(1, "clock_gettime");
	return ts.tv_sec * SECOND + ts.tv_nsec;
}

static void add_clock(const char *name, clockid_t id)
{
	clocks[nr_clocks].name = name;
	clocks[nr_clocks++].id = id;
}

static void mark_once(void)
{
	static char *pages;
	static int marks;
	long long before[16], after[16];
	char text[32], *page;

	if (!pages)
		pages = mmap(NULL, (size_t)MAX_MARKS * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS,
			     -1, 0);
	if (pages == MAP_FAILED || marks == MAX_MARKS)
		errx(1, "out of pages");
	page = pages + (size_t)marks++ * PAGE;
	snprintf(text, sizeof(text), "%lx", (unsigned long)page);

	for (int i = 0; i < nr_clocks; i++)
		before[i] = now(clocks[i].id);
	if (perf_marker_enabled())
		perf_marker(text);
	else
		__atomic_load_n(page, __ATOMIC_SEQ_CST);
	for (int i = nr_clocks; i--;)
		after[i] = now(clocks[i].id);

	fputs(text, output);
	for (int i = 0; i < nr_clocks; i++)
		fprintf(output, " %s:%lld:%lld", clocks[i].name, before[i], after[i]);
	fputc('\n', output);
}

static void mark(long long count)
{
	while (count--)
		mark_once();
}

static void mark_for(long long ms)
{
	long long end = now(CLOCK_MONOTONIC) + ms * 1000000;

	while (now(CLOCK_MONOTONIC) < end) {
		mark_once();
		usleep(2000);
	}
}

static void set_clock(long long ns)
{
	struct timespec ts = { ns / SECOND, ns % SECOND };

	if (clock_settime(CLOCK_REALTIME, &ts))
		err(1, "clock_settime");
}

static void adjust(clockid_t id, struct timex tx)
{
	if (clock_adjtime(id, &tx) < 0)
		err(1, "clock_adjtime");
}

static void shift(clockid_t id, long long ns)
{
	long long rest = (ns % SECOND + SECOND) % SECOND;
	struct timeval time = { (ns - rest) / SECOND, rest };

	adjust(id, (struct timex){ .modes = ADJ_SETOFFSET | ADJ_NANO, .time = time });
}

static void set_by(long long seconds)
{
	set_clock(now(CLOCK_REALTIME) + seconds * SECOND);
}

static void set_offset(long long ns)
{
	shift(CLOCK_REALTIME, ns);
}

static void storm(long long count)
{
	while (count--)
		set_offset(1000000);
}

static void set_tick(long long us)
{
	adjust(CLOCK_REALTIME, (struct timex){ .modes = ADJ_TICK, .tick = us });
}

static void set_frequency(long long ppm)
{
	adjust(CLOCK_REALTIME, (struct timex){ .modes = ADJ_FREQUENCY, .freq = ppm * 65536 });
}

static void set_tai(long long seconds)
{
	adjust(CLOCK_REALTIME, (struct timex){ .modes = ADJ_TAI, .constant = seconds });
}

/* The kernel arms a leap second on the next full second, and needs one more. */
static void leap_second(long long unused)
{
	set_clock((now(CLOCK_REALTIME) / SECOND / DAY + 1) * DAY * SECOND - 5 * SECOND / 2);
	adjust(CLOCK_REALTIME, (struct timex){ .modes = ADJ_STATUS, .status = STA_INS });
	mark_for(3000);
	adjust(CLOCK_REALTIME, (struct timex){ .modes = ADJ_STATUS });
}

static void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		err(1, "%s", path);
	close(fd);
}

static void suspend(long long seconds)
{
	char text[32];

	snprintf(text, sizeof(text), "+%lld", seconds);
	write_file("/sys/class/rtc/rtc0/wakealarm", text);
	write_file("/sys/power/state", "mem");
}

static void sleep_ms(long long ms)
{
	usleep(ms * 1000);
}

static void signal_recorder(long long signal)
{
	kill(getppid(), signal);
}

static size_t count_outputs(void)
{
	glob_t found = {};
	size_t count = glob("*.data.[0-9]*", 0, NULL, &found) ? 0 : found.gl_pathc;

	globfree(&found);
	return count;
}

/* Marks until the recorder has begun a new file. It ignores a signal that comes too early. */
static void switch_output(long long unused)
{
	size_t before = count_outputs();

	for (int round = 0; count_outputs() == before; round++) {
		if (round % 100 == 0)
			signal_recorder(SIGUSR2);
		mark_for(50);
	}
}

static clockid_t fd_clock(int fd, const char *what)
{
	if (fd < 0)
		err(1, "%s", what);
	return FD_CLOCK(fd);
}

static void use_perf_clocks(long long unused)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
	};

	add_clock("perf", fd_clock(open("/dev/perf-clock", O_RDONLY), "/dev/perf-clock"));
	add_clock("event", fd_clock(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0), "event"));
}

static void use_tsc(long long unused)
{
	add_clock("tsc", TSC);
}

static void use_phc(long long number)
{
	char path[32];

	snprintf(path, sizeof(path), "/dev/ptp%lld", number);
	phc = fd_clock(open(path, O_RDWR), path);
	add_clock("phc", phc);
}

static void phc_drift(long long ppm)
{
	adjust(phc, (struct timex){ .modes = ADJ_FREQUENCY, .freq = ppm * 65536 });
}

static void phc_jump(long long ns)
{
	shift(phc, ns);
}

static const struct {
	const char *name;
	void (*run)(long long number);
} actions[] = {
	{ "mark", mark },
	{ "mark-ms", mark_for },
	{ "sleep-ms", sleep_ms },
	{ "set-s", set_by },
	{ "offset-ns", set_offset },
	{ "storm", storm },
	{ "tick-us", set_tick },
	{ "freq-ppm", set_frequency },
	{ "tai-s", set_tai },
	{ "leap", leap_second },
	{ "suspend-s", suspend },
	{ "signal", signal_recorder },
	{ "switch", switch_output },
	{ "perf", use_perf_clocks },
	{ "tsc", use_tsc },
	{ "phc", use_phc },
	{ "phc-ppm", phc_drift },
	{ "phc-jump-ns", phc_jump },
	{ NULL, NULL },
};

int main(int argc, char **argv)
{
	output = argc > 1 ? fopen(argv[1], "w") : NULL;
	if (!output)
		errx(1, "usage: clock_brackets OUTPUT ACTION[=NUMBER]...");

	for (int i = 2; i < argc; i++) {
		char *number = argv[i], *name = strsep(&number, "=");
		int n = 0;

		while (actions[n].name && strcmp(actions[n].name, name))
			n++;
		if (!actions[n].name)
			errx(1, "unknown action %s", name);
		actions[n].run(number ? atoll(number) : 0);
	}
	return fclose(output) ? 1 : 0;
}
