// SPDX-License-Identifier: GPL-2.0
/*
 * The memory is another program's, which may change any of it at any time, and
 * we may be root. Only the control block is mapped, and each word of it is loaded
 * once. The rings are copied with pread(), which also allocates nothing for a
 * hole, however large the writer says that its memory is.
 */
#include "util/marker/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/build_bug.h>
#include <linux/kernel.h>
#include <linux/magic.h>
#include <linux/time64.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "util/text/array.h"

/* What a system call takes from a budget, beside its bytes */
#define COPY_COST		256

#define load(word)		__atomic_load_n(&(word), __ATOMIC_SEQ_CST)
#define store(word, value)	__atomic_store_n(&(word), value, __ATOMIC_SEQ_CST)

/**
 * struct ring_cursor - our place in a ring
 * @serial:    of a segment
 * @used:      how much of that has been read
 * @count:     of the markers before that place
 * @lost:      of those, how many are yet to be reported
 * @takeovers: the ring's, no later than the last marker that was read
 */
struct ring_cursor {
	u32	serial;
	u32	used;
	u64	count;
	u64	lost;
	u32	takeovers;
};

/* One reading of one ring */
struct reading {
	struct marker_memory	*memory;
	struct marker_sink	*sink;
	struct ring_cursor	*cursor;
	off_t			offset;
	bool			same_thread;
};

/* For a lock of our own, and not before we know that opening it has no side effect. */
static int reopen(int fd)
{
	char path[32], target[sizeof(MARKER_MEMORY_PATH)];
	struct statfs fs;
	struct stat st;

	scnprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (readlink(path, target, sizeof(target)) != sizeof(target) - 1 ||
	    memcmp(target, MARKER_MEMORY_PATH, sizeof(target) - 1) ||
	    fstatfs(fd, &fs) || fs.f_type != TMPFS_MAGIC || fstat(fd, &st) || !S_ISREG(st.st_mode))
		return -EPROTO;

	fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
	return fd < 0 ? -errno : fd;
}

static int map_control(struct marker_memory *memory)
{
	const int seals = fcntl(memory->fd, F_GET_SEALS);
	struct stat st;

	BUILD_BUG_ON(sizeof(*memory->control) != PERF_MARKER__CONTROL_SIZE);

	/* If it could shrink, touching it could raise SIGBUS. */
	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(memory->fd, &st) ||
	    st.st_size < PERF_MARKER__CONTROL_SIZE)
		return -EPROTO;

	memory->control = mmap(NULL, PERF_MARKER__CONTROL_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
			       memory->fd, 0);
	if (memory->control == MAP_FAILED)
		return -errno;
	if (load(memory->control->magic) != PERF_MARKER__MAGIC) {
		munmap(memory->control, PERF_MARKER__CONTROL_SIZE);
		return -EPROTO;
	}

	memory->inode = st.st_ino;
	memory->uid = st.st_uid;
	memory->pid = load(memory->control->pid);
	memory->unheard = load(memory->control->searched) && !load(memory->control->listening);
	return 0;
}

int marker_memory__open(struct marker_memory *memory, int fd)
{
	int err;

	*memory = (struct marker_memory){ .fd = reopen(fd) };
	if (memory->fd < 0)
		return memory->fd;

	err = map_control(memory);
	if (err)
		close(memory->fd);
	return err;
}

void marker_memory__listen(struct marker_memory *memory, pid_t pid)
{
	struct flock lock = { .l_type = F_RDLCK };

	fcntl(memory->fd, F_OFD_SETLK, &lock);
	if (memory->pid != (u32)pid)
		store(memory->control->foreign, 1);
	store(memory->control->listening, 1);
}

void marker_memory__answer(struct marker_memory *memory)
{
	u32 offers = load(memory->control->offers);

	/* A failure leaves one unanswered, which the writer sees to. */
	for (int tries = 8; tries && offers; tries--) {
		if (__atomic_compare_exchange_n(&memory->control->offers, &offers, offers - 1,
						false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
			break;
	}
}

/* A recorder takes its lock before it answers an offer, hence the order. */
static bool has_other_reader(const struct marker_memory *memory)
{
	struct flock lock = { .l_type = F_WRLCK };

	return load(memory->control->offers) || fcntl(memory->fd, F_OFD_GETLK, &lock) ||
	       lock.l_type != F_UNLCK;
}

void marker_memory__close(struct marker_memory *memory)
{
	struct flock lock = { .l_type = F_UNLCK };

	fcntl(memory->fd, F_OFD_SETLK, &lock);
	if (!has_other_reader(memory)) {
		store(memory->control->listening, 0);
		if (has_other_reader(memory))
			store(memory->control->listening, 1);
	}
	munmap(memory->control, PERF_MARKER__CONTROL_SIZE);
	close(memory->fd);
	free(memory->cursors);
}

bool marker_memory__abandoned(const struct marker_memory *memory)
{
	return !flock(memory->fd, LOCK_EX | LOCK_NB) && !flock(memory->fd, LOCK_UN);
}

s64 marker_memory__time_offset(const struct marker_memory *memory, pid_t pid)
{
	char path[48], text[sizeof(memory->control->time_offsets) + 1] = "";
	long long sec, nsec;
	int fd;

	memcpy(text, memory->control->time_offsets, sizeof(text) - 1);
	scnprintf(path, sizeof(path), "/proc/%d/timens_offsets", pid);
	fd = *text ? -1 : open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		text[max_t(ssize_t, read(fd, text, sizeof(text) - 1), 0)] = '\0';
		close(fd);
	}

	if (sscanf(text, "monotonic %18lld %9lld", &sec, &nsec) != 2)
		return 0;
	return (u64)sec * NSEC_PER_SEC + nsec;
}

static int deliver(struct reading *r, const struct perf_marker__entry *entry)
{
	struct ring_cursor *cursor = r->cursor;
	const u64 lost = cursor->lost;
	int err;

	if (entry->len == PERF_MARKER__HELLO)
		return r->sink->entry(r->sink, entry);

	cursor->count++;
	cursor->lost = 0;
	err = lost ? r->sink->lost(r->sink, lost, entry, r->same_thread) : 0;
	return err ?: r->sink->entry(r->sink, entry);
}

static int parse_entries(struct reading *r, const void *at, size_t size)
{
	const struct perf_marker__entry *entry;
	int err = 0;

	while (!err && size >= sizeof(*entry)) {
		size_t len;

		entry = at;
		len = entry->len == PERF_MARKER__HELLO ? 0 : entry->len;
		if (len > PERF_MARKER_MAX_LEN || PERF_MARKER__ENTRY_SIZE(len) > size || !entry->tid)
			break;

		err = deliver(r, entry);
		at += PERF_MARKER__ENTRY_SIZE(len);
		size -= PERF_MARKER__ENTRY_SIZE(len);
	}
	r->memory->malformed |= !err && size;
	return err;
}

static bool copy(const struct reading *r, void *to, size_t size, size_t from)
{
	r->sink->budget -= size + COPY_COST;
	/* The copy must not be made before the loads that precede it. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return pread(r->memory->fd, to, size, r->offset + from) == (ssize_t)size;
}

/* What is passed over here is counted by the next segment that is read. */
static int read_segment(struct reading *r, const struct perf_marker__segment *row, u32 index)
{
	struct ring_cursor *cursor = r->cursor;
	const u32 from = row->serial == cursor->serial ? cursor->used : 0;
	u64 buf[PERF_MARKER__SEGMENT_SIZE / sizeof(u64)];
	u32 serial;

	if (row->used > sizeof(buf) || row->used < from ||
	    !copy(r, buf, row->used - from, PERF_MARKER__SEGMENT_AT(index) + from)) {
		r->memory->malformed = true;
		return 0;
	}
	if (!copy(r, &serial, sizeof(serial), index * sizeof(*row)) || serial != row->serial)
		return 0;

	if (!from) {
		/* There has not been time to write more than that. */
		if (row->first - cursor->count < 1ULL << 40)
			cursor->lost += row->first - cursor->count;
		else
			r->memory->malformed = true;
		cursor->count = row->first;
	}
	cursor->serial = row->serial;
	cursor->used = row->used;
	return parse_entries(r, buf, row->used - from);
}

/* From the cursor up to @head, oldest first */
static int read_segments(struct reading *r, u64 head)
{
	const u32 newest = PERF_MARKER__SERIAL(head), behind = newest - r->cursor->serial;
	const u32 nr_rows = min(newest, PERF_MARKER__SEGMENTS);
	struct perf_marker__segment table[PERF_MARKER__SEGMENTS];
	/* 1 + the index of the segment that is so many older than the newest */
	u16 by_age[PERF_MARKER__SEGMENTS] = {};
	int err = 0;

	if (!copy(r, table, nr_rows * sizeof(*table), 0)) {
		r->memory->malformed = true;
		return 0;
	}

	for (u32 i = 0; i < nr_rows; i++) {
		const u32 age = newest - table[i].serial;

		if (table[i].serial && age < PERF_MARKER__SEGMENTS && age <= behind)
			by_age[age] = i + 1;
	}
	if (by_age[0])
		table[by_age[0] - 1].used = PERF_MARKER__USED(head);

	for (int age = PERF_MARKER__SEGMENTS - 1; !err && age >= 0; age--) {
		if (by_age[age] && (r->sink->budget > 0 || age < 2))
			err = read_segment(r, &table[by_age[age] - 1], by_age[age] - 1);
	}
	return err;
}

static int read_ring(struct marker_memory *memory, struct marker_sink *sink, u32 ring)
{
	struct perf_marker__slot *slot = &memory->control->slots[ring];
	struct ring_cursor *cursor = &memory->cursors[ring];
	const u32 takeovers = load(slot->takeovers);
	const u64 head = load(slot->head);
	const struct perf_marker__segment newest = {
		.serial	= PERF_MARKER__SERIAL(head),
		.used	= PERF_MARKER__USED(head),
	};
	struct reading r = {
		.memory		= memory,
		.sink		= sink,
		.cursor		= cursor,
		.offset		= PERF_MARKER__RING_AT(ring),
		.same_thread	= load(slot->takeovers) == cursor->takeovers,
	};
	int err;

	if (newest.serial == cursor->serial && newest.used == cursor->used)
		return 0;
	/* The usual case needs no table, which is far larger than a quiet thread's markers. */
	if (newest.serial == cursor->serial && cursor->used)
		err = read_segment(&r, &newest, PERF_MARKER__INDEX(head));
	else
		err = read_segments(&r, head);

	/* The thread that took over last may not have written yet, but the others have. */
	if (cursor->serial == newest.serial && !cursor->lost)
		cursor->takeovers = takeovers;
	return err;
}

/* Let the writer fill again what has been read, unless someone else has yet to. */
static void release(struct marker_memory *memory, u32 nr_rings)
{
	int others = -1;

	for (u32 ring = 0; ring < nr_rings; ring++) {
		struct perf_marker__slot *slot = &memory->control->slots[ring];
		const u32 serial = memory->cursors[ring].serial, reached = load(slot->reached);

		if (reached == serial)
			continue;
		if (others < 0)
			others = has_other_reader(memory);
		if (!others || reached)
			store(slot->reached, others ? 0 : serial);
	}
}

int marker_memory__read(struct marker_memory *memory, struct marker_sink *sink)
{
	struct perf_marker__control *control = memory->control;
	const u32 nr_rings = min_t(u32, load(control->nr_rings), PERF_MARKER__RINGS);
	const u32 dropped = load(control->dropped) - memory->dropped;
	int err = array__make_room(memory->cursors, nr_rings, memory->alloc);
	u32 left = nr_rings;

	sink->budget -= nr_rings * sizeof(*control->slots);
	__atomic_fetch_add(&control->beat, 1, __ATOMIC_RELAXED);
	/* A recorder that left may not have seen us come. */
	if (!load(control->listening))
		store(control->listening, 1);

	/* Those that were left over come first, or the last rings might never be read. */
	for (; !err && left && sink->budget >= -(s64)PERF_MARKER__RING_SIZE; left--) {
		const u32 ring = memory->next_ring % nr_rings;

		memory->next_ring = ring + 1;
		err = read_ring(memory, sink, ring);
	}
	if (err)
		return err;

	release(memory, nr_rings);
	memory->dropped += dropped;
	err = dropped ? sink->lost(sink, dropped, NULL, false) : 0;
	return err ?: !!left;
}
