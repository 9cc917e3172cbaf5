/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Put text, spans and counters into the profile that "perf record --markers"
 * is taking.  C99 or C++, and nothing to link.  See perf-mark(1).
 *
 *	perf_marker_begin("request");
 *	perf_markerf("cache miss: %s", key);
 *	perf_marker_counter("queue", depth);
 *	perf_marker_end();
 *
 * Each call returns 0, also when nobody listens or the kernel has no markers,
 * or else a negative error number.  None changes errno.  Text of more than
 * PERF_MARKER_MAX_LEN bytes is recorded cut, ending in "...", so that a span
 * still has both its ends, and gives -EMSGSIZE.
 *
 * All may be called from any thread and after fork(), and all but
 * perf_markerf() from a signal handler.
 *
 * The first call opens /dev/perf-marker, close-on-exec, once for the program
 * and once for each shared library.  Call perf_marker_enabled() before entering
 * a chroot or a sandbox.  The program may close or reuse the descriptor.
 *
 * Names with a double underscore are private to this file.
 */
#ifndef PERF_PERF_MARKER_H
#define PERF_PERF_MARKER_H

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PERF_MARKER_MAX_LEN	4095

/* PERF_EVENT_IOC_INJECT, which the installed kernel headers may not have */
#define PERF_MARKER__INJECT	_IO('$', 0xE0)

/* Under -std=c99 the C library hides the names below. */
#ifdef O_CLOEXEC
#define PERF_MARKER__CLOEXEC	O_CLOEXEC
#else
#define PERF_MARKER__CLOEXEC	__O_CLOEXEC
#endif

#if defined(MAP_ANONYMOUS)
#define PERF_MARKER__ANONYMOUS	MAP_ANONYMOUS
#elif defined(__MAP_ANONYMOUS)
#define PERF_MARKER__ANONYMOUS	__MAP_ANONYMOUS
#else
#define PERF_MARKER__ANONYMOUS	0x20
#endif

#define PERF_MARKER__WIPEONFORK	18
int perf_marker__madvise(void *addr, size_t len, int advice) __asm__("madvise");

#define PERF_MARKER__INLINE	static inline __attribute__((__always_inline__, __unused__))
#define PERF_MARKER__OUTLINE	static __attribute__((__noinline__, __unused__))

/* "1234|", in a page that fork() zeroes: getpid() is a system call. */
struct perf_marker__pid {
	uint64_t text;
	size_t len;
};

struct perf_marker__state {
	/* Into the kernel's page, or at one of the two constants below */
	const uint32_t *listening;
	struct perf_marker__pid *pid;
	int fd;
	/* 1, which sends the first call down the slow path */
	uint32_t unopened;
	/* 0, for a kernel without markers */
	uint32_t never;
};

/* Weak, so that all source files share one. */
extern struct perf_marker__state perf_marker__v1;
__attribute__((__weak__, __visibility__("hidden")))
struct perf_marker__state perf_marker__v1 = { &perf_marker__v1.unopened, NULL, -1, 1, 0 };

#define PERF_MARKER__LOAD(p)	__atomic_load_n(p, __ATOMIC_ACQUIRE)

/* There are no locks: threads and signal handlers race, and the loser tidies up. */
#define PERF_MARKER__PUBLISH(p, old, value) \
	__sync_bool_compare_and_swap(p, old, value)

/* All that a marker costs while nobody listens. */
PERF_MARKER__INLINE int perf_marker__idle(void)
{
	const uint32_t *listening = PERF_MARKER__LOAD(&perf_marker__v1.listening);

	return __builtin_expect(!__atomic_load_n(listening, __ATOMIC_RELAXED), 1) != 0;
}

/*
 * An ioctl and not a write, which would put the text into whatever file the
 * program has since opened under this number.  Made in line where possible: the
 * C library's wrapper has no frame, and would hide the caller from call chains.
 */
PERF_MARKER__INLINE int perf_marker__inject(int fd, const char *text)
{
#if defined(__x86_64__) && defined(__LP64__)
	long ret = 16;	/* __NR_ioctl */

	__asm__ __volatile__("syscall"
			     : "+a" (ret) : "D" (fd), "S" (PERF_MARKER__INJECT), "d" (text)
			     : "rcx", "r11", "memory");
	return (int)ret;
#elif defined(__aarch64__) && defined(__LP64__)
	long ret;

	__asm__ __volatile__("mov w0, %w1; mov x1, %2; mov x2, %3; mov x8, #29; svc #0; mov %0, x0"
			     : "=r" (ret) : "r" (fd), "r" ((long)PERF_MARKER__INJECT), "r" (text)
			     : "x0", "x1", "x2", "x8", "memory");
	return (int)ret;
#else
	const int saved_errno = errno;
	const int ret = ioctl(fd, PERF_MARKER__INJECT, text) < 0 ? -errno : 0;

	errno = saved_errno;
	return ret;
#endif
}

/* Stays off 0, 1 and 2, or a program started without stdout would print markers. */
PERF_MARKER__OUTLINE int perf_marker__open(void)
{
	const int low = open("/dev/perf-marker", O_RDWR | PERF_MARKER__CLOEXEC);
	int fd;

	if (low < 0 || low > STDERR_FILENO)
		return low < 0 ? -errno : low;

	fd = perf_marker__open();
	close(low);
	return fd;
}

PERF_MARKER__OUTLINE void perf_marker__map_pid(void)
{
	const size_t size = sizeof(struct perf_marker__pid);
	void *page = mmap(NULL, size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | PERF_MARKER__ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		return;
	if (perf_marker__madvise(page, size, PERF_MARKER__WIPEONFORK) ||
	    !PERF_MARKER__PUBLISH(&perf_marker__v1.pid, NULL, (struct perf_marker__pid *)page))
		munmap(page, size);
}

PERF_MARKER__OUTLINE void perf_marker__map(int fd)
{
	struct perf_marker__state *const state = &perf_marker__v1;
	void *page = mmap(NULL, sizeof(uint32_t), PROT_READ, MAP_SHARED, fd, 0);

	if (page == MAP_FAILED) {
		if (errno != ENOMEM && errno != EAGAIN)
			PERF_MARKER__PUBLISH(&state->listening, &state->unopened, &state->never);
		close(fd);
		return;
	}

	perf_marker__map_pid();
	if (!PERF_MARKER__PUBLISH(&state->fd, -1, fd))
		close(fd);
	if (!PERF_MARKER__PUBLISH(&state->listening, &state->unopened, (uint32_t *)page))
		munmap(page, sizeof(uint32_t));
}

PERF_MARKER__INLINE int perf_marker__is_unopened(void)
{
	return PERF_MARKER__LOAD(&perf_marker__v1.listening) == &perf_marker__v1.unopened;
}

/* A shortage may pass, so the next call tries again.  Other failures are final. */
PERF_MARKER__OUTLINE int perf_marker__set_up(void)
{
	struct perf_marker__state *const state = &perf_marker__v1;
	const int saved_errno = errno;
	const int fd = perf_marker__open();

	if (fd >= 0)
		perf_marker__map(fd);
	else if (fd != -EMFILE && fd != -ENFILE && fd != -ENOMEM && fd != -EINTR)
		PERF_MARKER__PUBLISH(&state->listening, &state->unopened, &state->never);

	errno = saved_errno;
	return !perf_marker__is_unopened() && !perf_marker__idle();
}

/**
 * perf_marker_enabled - whether anyone on this machine is recording markers
 *
 * For skipping the work of preparing one.  The other calls check for themselves.
 */
PERF_MARKER__INLINE int perf_marker_enabled(void)
{
	return !perf_marker__idle() && (!perf_marker__is_unopened() || perf_marker__set_up());
}

/* Did the ioctl reach our device, whatever became of the text? */
PERF_MARKER__INLINE int perf_marker__reached(int err)
{
	return !err || err == -EMSGSIZE || err == -EFAULT;
}

/* The descriptor is new or no longer ours.  In that case it is not ours to close. */
PERF_MARKER__OUTLINE int perf_marker__retry(const char *text)
{
	const int stale = PERF_MARKER__LOAD(&perf_marker__v1.fd);
	const int saved_errno = errno;
	int fd, err = perf_marker__inject(stale, text);

	if (perf_marker__reached(err))
		return err;

	fd = perf_marker__open();
	err = fd < 0 ? fd : perf_marker__inject(fd, text);
	if (fd >= 0 && !(perf_marker__reached(err) &&
			 PERF_MARKER__PUBLISH(&perf_marker__v1.fd, stale, fd)))
		close(fd);

	errno = saved_errno;
	return err;
}

PERF_MARKER__INLINE int perf_marker__send(const char *text)
{
	const int err = perf_marker__inject(PERF_MARKER__LOAD(&perf_marker__v1.fd), text);

	return __builtin_expect(err, 0) ? perf_marker__retry(text) : 0;
}

/* Copy as much of @text as fits in @room bytes.  Returns the end of the copy. */
PERF_MARKER__INLINE char *perf_marker__copy(char *to, size_t room, const char *text, int *err)
{
	const size_t len = strlen(text);

	if (__builtin_expect(len <= room, 1)) {
		memcpy(to, text, len);
		return to + len;
	}

	memcpy(to, text, room - 3);
	memset(to + room - 3, '.', 3);
	*err = -EMSGSIZE;
	return to + room;
}

PERF_MARKER__OUTLINE int perf_marker__send_cut(const char *text)
{
	char buf[PERF_MARKER_MAX_LEN + 1];
	int cut = 0, err;

	*perf_marker__copy(buf, PERF_MARKER_MAX_LEN, text, &cut) = '\0';
	err = perf_marker__send(buf);
	return err ? err : cut;
}

/**
 * perf_marker - record an instant, or any text in the atrace grammar
 * @text: a string
 */
PERF_MARKER__INLINE int perf_marker(const char *text)
{
	int err;

	if (!perf_marker_enabled())
		return 0;

	err = perf_marker__send(text);
	return err == -EMSGSIZE && text ? perf_marker__send_cut(text) : err;
}

/* Write @value so that it ends at @end.  Returns its start. */
PERF_MARKER__INLINE char *perf_marker__decimal(char *end, int64_t value)
{
	uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;

	do {
		*--end = (char)('0' + rest % 10);
		rest /= 10;
	} while (rest);

	if (value < 0)
		*--end = '-';
	return end;
}

/* No pid has more than seven digits. */
PERF_MARKER__OUTLINE size_t perf_marker__format_pid(char *to, struct perf_marker__pid *cache)
{
	char buf[24] = { 0 };
	const char *start = perf_marker__decimal(buf + 12, getpid());
	const size_t len = (size_t)(buf + 13 - start);
	uint64_t text;

	buf[12] = '|';
	memcpy(&text, start, sizeof(text));
	memcpy(to, start, sizeof(text));
	if (cache) {
		__atomic_store_n(&cache->text, text, __ATOMIC_RELAXED);
		__atomic_store_n(&cache->len, len, __ATOMIC_RELEASE);
	}
	return len;
}

/* Write "pid|" at @to, which has room for 8 bytes.  Returns its length. */
PERF_MARKER__INLINE size_t perf_marker__put_pid(char *to)
{
	struct perf_marker__pid *const cache = PERF_MARKER__LOAD(&perf_marker__v1.pid);
	const size_t len = cache ? PERF_MARKER__LOAD(&cache->len) : 0;
	uint64_t text;

	if (__builtin_expect(!len, 0))
		return perf_marker__format_pid(to, cache);

	text = __atomic_load_n(&cache->text, __ATOMIC_RELAXED);
	memcpy(to, &text, sizeof(text));
	return len;
}

/* Record "KIND|pid|name" and then @tail, which is never cut. */
PERF_MARKER__INLINE int perf_marker__send_named(char kind, const char *name,
						const char *tail, size_t tail_len)
{
	char buf[PERF_MARKER_MAX_LEN + 1], *end;
	size_t used = 2;
	int cut = 0, err;

	buf[0] = kind;
	buf[1] = '|';
	used += perf_marker__put_pid(buf + used);
	end = perf_marker__copy(buf + used, PERF_MARKER_MAX_LEN - used - tail_len,
				name ? name : "", &cut);
	memcpy(end, tail, tail_len);
	end[tail_len] = '\0';

	err = perf_marker__send(buf);
	return err ? err : cut;
}

PERF_MARKER__OUTLINE int perf_marker__begin(const char *name)
{
	return perf_marker__send_named('B', name, "", 0);
}

PERF_MARKER__OUTLINE int perf_marker__numbered(char kind, const char *name, int64_t number)
{
	char buf[sizeof("|-9223372036854775808")];
	char *const end = buf + sizeof(buf);
	char *tail = perf_marker__decimal(end, number);

	*--tail = '|';
	return perf_marker__send_named(kind, name, tail, (size_t)(end - tail));
}

/**
 * perf_marker_begin - open a span on this thread, inside any that is open
 * @name: a string
 */
PERF_MARKER__INLINE int perf_marker_begin(const char *name)
{
	return perf_marker_enabled() ? perf_marker__begin(name) : 0;
}

/**
 * perf_marker_end - close this thread's innermost span
 */
PERF_MARKER__INLINE int perf_marker_end(void)
{
	return perf_marker_enabled() ? perf_marker__send("E") : 0;
}

/**
 * perf_marker_async_begin - open a span that any thread of the process may close
 * @name: a string
 * @cookie: tells apart the spans of this name that are open at once
 */
PERF_MARKER__INLINE int perf_marker_async_begin(const char *name, int64_t cookie)
{
	return perf_marker_enabled() ? perf_marker__numbered('S', name, cookie) : 0;
}

/**
 * perf_marker_async_end - close a span that perf_marker_async_begin() opened
 * @name: as given there
 * @cookie: as given there
 */
PERF_MARKER__INLINE int perf_marker_async_end(const char *name, int64_t cookie)
{
	return perf_marker_enabled() ? perf_marker__numbered('F', name, cookie) : 0;
}

/**
 * perf_marker_counter - record the value that a counter now has
 * @name: a string
 * @value: the value
 */
PERF_MARKER__INLINE int perf_marker_counter(const char *name, int64_t value)
{
	return perf_marker_enabled() ? perf_marker__numbered('C', name, value) : 0;
}

__attribute__((__format__(__printf__, 1, 2)))
PERF_MARKER__OUTLINE int perf_marker__printf(const char *format, ...)
{
	char buf[PERF_MARKER_MAX_LEN + 1];
	const int saved_errno = errno;
	va_list args;
	int len, err;

	va_start(args, format);
	len = vsnprintf(buf, sizeof(buf), format, args);
	va_end(args);
	errno = saved_errno;
	if (len < 0)
		return -EINVAL;
	if (len <= PERF_MARKER_MAX_LEN)
		return perf_marker__send(buf);

	memset(buf + PERF_MARKER_MAX_LEN - 3, '.', 3);
	err = perf_marker__send(buf);
	return err ? err : -EMSGSIZE;
}

static inline int perf_marker__ignore(const char *format, ...)
{
	(void)format;
	return 0;
}

/*
 * perf_markerf(format, ...) - perf_marker() with the formatting of printf()
 *
 * A macro, since compilers do not inline a function that reads "...".  Each
 * argument is evaluated once, whether or not anyone listens.
 */
#define perf_markerf(...) \
	(perf_marker_enabled() ? perf_marker__printf(__VA_ARGS__) : \
				 perf_marker__ignore(__VA_ARGS__))

#ifdef __cplusplus
}
#endif

#endif /* PERF_PERF_MARKER_H */
