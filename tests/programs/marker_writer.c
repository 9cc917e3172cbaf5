// SPDX-License-Identifier: GPL-2.0
/*
 * marker_writer SCENE [ARG]: use <perf/perf_marker.h> in one of the ways that
 * programs do.  Fails if a call returns the wrong thing or changes errno.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <linux/filter.h>
#include <perf/perf_marker.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#define THREADS		4

/* The tools' copy of <linux/seccomp.h> builds only with perf. */
#define SECCOMP_MODE_FILTER	2
#define SECCOMP_RET_ERRNO	0x00050000U
#define SECCOMP_RET_ALLOW	0x7fff0000U

#define EXPECT(call, want) do {							\
	int got;								\
										\
	errno = EDOM;								\
	got = (call);								\
	if (got != (want) || errno != EDOM)					\
		errx(1, "line %d: returned %d, errno %d", __LINE__, got, errno);\
} while (0)

static const char *arg;

static void each_call(void)
{
	int evaluated = 0;

	printf("%d %d\n", getpid(), perf_marker_enabled());
	EXPECT(perf_marker("plain"), 0);
	EXPECT(perf_marker(""), 0);
	EXPECT(perf_markerf("%s %d", "formatted", ++evaluated), 0);
	EXPECT(perf_marker_begin("a|b"), 0);
	EXPECT(perf_marker_counter("low", INT64_MIN), 0);
	EXPECT(perf_marker_counter("zero", 0), 0);
	EXPECT(perf_marker_async_begin("job", INT64_MAX), 0);
	EXPECT(perf_marker_async_enter("job", INT64_MAX), 0);
	EXPECT(perf_marker_async_leave(), 0);
	EXPECT(perf_marker_async_end("job", INT64_MAX), 0);
	EXPECT(perf_marker_end(), 0);
	EXPECT(evaluated, 1);
}

static void long_text(void)
{
	static char text[PERF_MARKER_MAX_LEN + 2];

	memset(text, 'x', PERF_MARKER_MAX_LEN);
	EXPECT(perf_marker(text), 0);
	EXPECT(perf_markerf("%s", text), 0);
	EXPECT(perf_marker_begin(text), -EMSGSIZE);
	EXPECT(perf_marker_counter(text, 42), -EMSGSIZE);
	text[PERF_MARKER_MAX_LEN] = 'x';
	EXPECT(perf_marker(text), -EMSGSIZE);
	EXPECT(perf_markerf("%s", text), -EMSGSIZE);
}

/* Prints how many system calls a child makes for five markers after its first. */
static void count_system_calls(void)
{
	const pid_t child = fork();
	int status, stops = 0;

	if (!child) {
		perf_marker("first");
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			err(1, "ptrace");
		kill(getpid(), SIGSTOP);
		perf_marker("a");
		perf_markerf("%d", 1);
		perf_marker_begin("b");
		perf_marker_counter("c", 1);
		perf_marker_end();
		_exit(0);
	}

	for (; waitpid(child, &status, 0) == child && WIFSTOPPED(status); stops++)
		ptrace(PTRACE_SYSCALL, child, NULL, NULL);
	if (status)
		errx(1, "the child failed");

	/* One stop for the signal, one for _exit(), and two for each other call */
	printf("%d\n", (stops - 2) / 2);
}

static void count_up(void)
{
	for (int i = 0, n = atoi(arg); i < n; i++)
		EXPECT(perf_markerf("%d", i), 0);
}

static pthread_barrier_t barrier;

static void *count_up_together(void *unused)
{
	pthread_barrier_wait(&barrier);
	count_up();
	return unused;
}

static int count_descriptors(void)
{
	int n = 0;

	for (int fd = 0; fd < 256; fd++)
		n += fcntl(fd, F_GETFD) >= 0;
	return n;
}

/* They all race to be first, and between them keep the memfd, and the device if there is one. */
static void threads(void)
{
	const int before = count_descriptors();
	pthread_t ids[THREADS];

	pthread_barrier_init(&barrier, NULL, THREADS);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&ids[i], NULL, count_up_together, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(ids[i], NULL);

	if (count_descriptors() != before + 1 + !access("/dev/perf-marker", F_OK))
		errx(1, "descriptors leaked");
}

/* Forks behind the C library's back, so no atfork handler could help. */
static void forked(void)
{
	int status;

	EXPECT(perf_marker_begin("parent"), 0);
	if (!syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0))
		_exit(perf_marker_begin("child"));
	if (wait(&status) < 0 || status)
		errx(1, "the child failed");
	EXPECT(perf_marker_begin("parent"), 0);
}

static volatile sig_atomic_t handled;

static void on_alarm(int sig)
{
	(void)sig;
	if (!perf_marker("handler"))
		handled++;
}

static void signals(void)
{
	const struct itimerval once = { .it_value.tv_usec = 100 };
	/* They fit into one buffer, so none is lost however late the recorder wakes. */
	const int most = 7000;
	int written = 0;

	signal(SIGALRM, on_alarm);
	for (int i = 0; i < 50 && written < most; i++) {
		setitimer(ITIMER_REAL, &once, NULL);
		while (handled == i) {
			if (written < most)
				EXPECT(perf_marker_counter("main", written++), 0);
		}
	}
	printf("%d %d\n", written, handled);
}

/* As a daemon does; ARG then gets the number that the device had. */
static void descriptors(void)
{
	closefrom(3);
	EXPECT(perf_marker("first"), 0);
	closefrom(3);
	EXPECT(perf_marker("closed"), 0);
	closefrom(3);
	if (open(arg, O_WRONLY | O_CREAT | O_TRUNC, 0644) != 3)
		err(1, "%s", arg);
	EXPECT(perf_marker("reused"), 0);
	if (write(3, "mine", 4) != 4)
		err(1, "%s", arg);

	closefrom(0);
	EXPECT(perf_marker("no stdio"), 0);
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) >= 0)
			exit(1);
	}
}

static void *one_marker(void *unused)
{
	EXPECT(perf_markerf("%d", gettid()), 0);
	return unused;
}

/* ARG threads, four at a time, each of which writes its id and ends */
static void short_threads(void)
{
	pthread_t ids[THREADS];

	for (int n = atoi(arg); n > 0; n -= THREADS) {
		for (int i = 0; i < THREADS; i++)
			pthread_create(&ids[i], NULL, one_marker, NULL);
		for (int i = 0; i < THREADS; i++)
			pthread_join(ids[i], NULL);
	}
}

static void *name_after_marker(void *unused)
{
	one_marker(NULL);
	prctl(PR_SET_NAME, "worker");
	return unused;
}

static void renamed(void)
{
	pthread_t id;

	pthread_create(&id, NULL, name_after_marker, NULL);
	pthread_join(id, NULL);
}

/* Only the header orders what these threads do. */
static void detached(void)
{
	pthread_t id;

	for (int i = 0; i < 20; i++) {
		pthread_create(&id, NULL, one_marker, NULL);
		pthread_detach(id);
		usleep(2000);
	}
}

static void *write_and_stay(void *rounds)
{
	for (long i = 0; i < (long)rounds; i++) {
		perf_markerf("%4000ld", i);
		pthread_barrier_wait(&barrier);
	}
	pause();
	return NULL;
}

/* Each of @nr threads writes @rounds markers, in step with the others, and stays. */
static void start_pool(int nr, long rounds)
{
	pthread_attr_t small;
	pthread_t id;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 128 << 10);
	pthread_barrier_init(&barrier, NULL, nr + 1);
	while (nr--) {
		if (pthread_create(&id, &small, write_and_stay, (void *)rounds))
			errx(1, "cannot start a thread");
	}
	while (rounds--)
		pthread_barrier_wait(&barrier);
}

static void crowd(void)
{
	start_pool(atoi(arg), 3);
}

/* More than a recorder takes from one process in two rounds */
static void backlog(void)
{
	start_pool(2000, 16);
}

/* Prints how many rings it takes for 40 threads that stay, and ARG that come and go. */
static void pool_and_short_threads(void)
{
	start_pool(40, 1);
	short_threads();
	if (system("grep -c memfd:perf-marker /proc/$PPID/maps"))
		exit(1);
}

/* Whoever may read the memory can write to it too. */
static void spoiled(void)
{
	static const uint32_t values[] = { 1, 600, 5000, 0x1ff7000, INT32_MAX, UINT32_MAX };
	static uint32_t junk[PERF_MARKER__CONTROL_SIZE / sizeof(uint32_t)];
	const int fd = 3 + !access("/dev/perf-marker", F_OK);

	alarm(60);
	closefrom(3);
	EXPECT(perf_marker("first"), 0);
	arg = "8";
	for (size_t n = 0; n < sizeof(values) / sizeof(*values); n++) {
		for (size_t i = 0; i < sizeof(junk) / sizeof(*junk); i++)
			junk[i] = values[n];
		if (pwrite(fd, junk, sizeof(junk), 0) < 0 ||
		    pwrite(fd, junk, sizeof(junk), PERF_MARKER__RING_AT(0)) < 0)
			err(1, "pwrite");
		for (int i = 0; i < 40; i++)
			EXPECT(perf_markerf("%1000d", i), 0);
		short_threads();
	}
}

/* Loads and unloads the library ARG, which writes a marker each time. */
static void reload(void)
{
	const int before = count_descriptors();

	for (int i = 0; i < 20; i++) {
		void *library = dlopen(arg, RTLD_NOW);

		if (!library)
			errx(1, "%s", dlerror());
		EXPECT(((int (*)(int))dlsym(library, "plugin"))(i), 0);
		dlclose(library);
	}
	if (count_descriptors() != before)
		errx(1, "descriptors leaked");
}

static void new_thread_after_closing(void)
{
	EXPECT(perf_marker("before"), 0);
	closefrom(3);
	arg = "4";
	short_threads();
	EXPECT(perf_marker("after"), 0);
}

/* The child of a proper fork() keeps no way into its parent's memory. */
static void fork_and_exec(void)
{
	const int before = count_descriptors() + !access("/dev/perf-marker", F_OK);
	int status;

	EXPECT(perf_marker("parent"), 0);
	if (!fork()) {
		if (count_descriptors() != before ||
		    !system("grep -q memfd:perf-marker /proc/$PPID/maps"))
			errx(1, "the child has its parent's memory");
		EXPECT(perf_marker("child"), 0);
		execl("/proc/self/exe", "marker_writer", "count", "1", NULL);
	}
	if (wait(&status) < 0 || status)
		errx(1, "the child failed");
	EXPECT(perf_marker("parent"), 0);
}

static void crash(void)
{
	count_up();
	raise(SIGKILL);
}

static void nest(int depth)
{
	EXPECT(perf_marker_begin("level"), 0);
	if (depth > 1)
		nest(depth - 1);
	EXPECT(perf_marker_end(), 0);
}

static void nested(void)
{
	nest(atoi(arg));
	EXPECT(perf_marker_end(), 0);
}

/* Each marker is followed by the time, so it lies between two that are printed. */
static void timed(void)
{
	for (int i = 0; i <= 50; i++) {
		struct timespec now;

		if (i)
			EXPECT(perf_marker("tick"), 0);
		clock_gettime(atoi(arg), &now);
		printf("%lld%09ld\n", (long long)now.tv_sec, now.tv_nsec);
	}
}

static void *quiet_thread(void *unused)
{
	for (int i = 0; i < 1000; i++)
		EXPECT(perf_marker("quiet"), 0);
	return unused;
}

/* ARG markers, with a quiet thread's among the first */
static void write_flood(void)
{
	pthread_t id;

	EXPECT(perf_marker("flood"), 0);
	pthread_create(&id, NULL, quiet_thread, NULL);
	pthread_join(id, NULL);
	for (int i = 1, n = atoi(arg); i < n; i++)
		EXPECT(perf_markerf("flood%1000d", i), 0);
}

/* Prints whether markers are enabled, and ends when they no longer are. */
static void outlive(void)
{
	printf("%d\n", perf_marker_enabled());
	fflush(stdout);
	for (; perf_marker_enabled(); usleep(10000))
		EXPECT(perf_marker("alive"), 0);
	puts("disabled");
}

static void no_room(void)
{
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 1 << 20, 1 << 20 });
	for (int i = 0; i < 3; i++)
		EXPECT(perf_marker("no room"), -ENOBUFS);
}

static void shortage(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, limit.rlim_max });
	EXPECT(perf_marker("during"), 0);
	/* There is room for the memfd, but not for the socket. */
	closefrom(3);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 4, limit.rlim_max });
	perf_marker_enabled();
	setrlimit(RLIMIT_NOFILE, &limit);
	EXPECT(perf_marker("after"), 0);
}

static __attribute__((noinline)) void inner(void)
{
	EXPECT(perf_marker("deep"), 0);
	EXPECT(perf_marker_begin("deep"), 0);
}

static __attribute__((noinline)) void outer(void)
{
	inner();
	__asm__ __volatile__("");
}

static void *second_thread(void *unused)
{
	for (;;) {
		pthread_barrier_wait(&barrier);
		EXPECT(perf_marker("second thread"), 0);
		pthread_barrier_wait(&barrier);
	}
	return unused;
}

/* For each line of input both threads write a marker; then it answers. */
static void serve(void)
{
	char line[16];
	pthread_t id;

	pthread_barrier_init(&barrier, NULL, 2);
	pthread_create(&id, NULL, second_thread, NULL);
	while (fgets(line, sizeof(line), stdin)) {
		EXPECT(perf_marker("main thread"), 0);
		pthread_barrier_wait(&barrier);
		pthread_barrier_wait(&barrier);
		printf("%d\n", perf_marker_enabled());
		fflush(stdout);
	}
}

/* As under systemd's RestrictAddressFamilies. Ends once it is recorded. */
static void no_sockets(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),	/* the call's number */
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EAFNOSUPPORT),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, code }))
		err(1, "prctl");
	for (int i = 0; i < 2000 && !perf_marker_enabled(); i++)
		usleep(10000);
	EXPECT(perf_marker("found"), 0);
}

/* Until killed: numbered markers, returning to CPU ARG whenever it is online. */
static void forever(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(atoi(arg), &cpus);
	for (long n = 0; ; ) {
		sched_setaffinity(0, sizeof(cpus), &cpus);
		for (int i = 0; i < 20; i++, n++)
			EXPECT(perf_markerf("%ld %ld", n, -n), 0);
		usleep(1000);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		{ "each", each_call },
		{ "long", long_text },
		{ "syscalls", count_system_calls },
		{ "count", count_up },
		{ "threads", threads },
		{ "fork", forked },
		{ "signals", signals },
		{ "descriptors", descriptors },
		{ "short", short_threads },
		{ "renamed", renamed },
		{ "detached", detached },
		{ "crowd", crowd },
		{ "backlog", backlog },
		{ "pool", pool_and_short_threads },
		{ "spoiled", spoiled },
		{ "reload", reload },
		{ "no-sockets", no_sockets },
		{ "closing", new_thread_after_closing },
		{ "exec", fork_and_exec },
		{ "crash", crash },
		{ "nested", nested },
		{ "timed", timed },
		{ "flood", write_flood },
		{ "outlive", outlive },
		{ "no-room", no_room },
		{ "shortage", shortage },
		{ "chain", outer },
		{ "serve", serve },
		{ "forever", forever },
	};

	for (size_t i = 0; argc > 1 && i < sizeof(scenes) / sizeof(scenes[0]); i++) {
		if (!strcmp(argv[1], scenes[i].name)) {
			arg = argv[2];
			scenes[i].play();
			return 0;
		}
	}
	errx(2, "usage: marker_writer SCENE [ARG]");
}
