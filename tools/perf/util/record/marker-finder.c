// SPDX-License-Identifier: GPL-2.0
/*
 * A socket in /dev/shm is found without any environment, and systemd's
 * PrivateDevices, PrivateTmp and PrivateNetwork all leave it in sight. Its name
 * is random, so nobody can take it first. A launched command also learns of an
 * abstract one, in case it mounts a /dev/shm of its own.
 */
#include "util/record/marker-finder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "util/debug.h"
#include "util/marker/memory.h"
#include "util/record/hooks.h"
#include "util/record/marker-tasks.h"
#include "util/text/array.h"

#define BACKLOG			4096
#define CALLERS_PER_USER	128
/* The program's, and its libraries' */
#define MEMORIES_PER_PROCESS	256
/* In one message: the kernel's SCM_MAX_FD */
#define MAX_FDS			253

struct marker_caller {
	int	fd;
	uid_t	uid;
};

static void *close_all(void *pipe_fd)
{
	int fd;

	while (read((long)pipe_fd, &fd, sizeof(fd)) == sizeof(fd))
		close(fd);
	close((long)pipe_fd);
	return NULL;
}

/*
 * Whoever sends us a file can make closing it take for ever, and the same goes
 * for a socket in which one is queued. Leave those to a thread.
 */
static void close_aside(struct marker_finder *finder, int fd)
{
	pthread_t thread;
	int ends[2];

	if (finder->closer < 0 && !pipe2(ends, O_CLOEXEC)) {
		finder->closer = ends[1];
		fcntl(finder->closer, F_SETFL, O_NONBLOCK);
		if (!record_hooks__start_thread(&thread, close_all, (void *)(long)ends[0]))
			pthread_detach(thread);
	}
	if (write(finder->closer, &fd, sizeof(fd)) < 0)
		finder->crowded = true;
}

/* If that thread is stuck, take in no more. */
static bool is_clogged(struct marker_finder *finder)
{
	int bytes = 0;

	if (finder->closer < 0 || ioctl(finder->closer, FIONREAD, &bytes) ||
	    bytes / sizeof(int) <= MAX_FDS)
		return false;

	finder->crowded = true;
	return true;
}

static socklen_t address_of(struct sockaddr_un *address, const char *name, bool in_dir)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	return offsetof(struct sockaddr_un, sun_path) + !in_dir +
	       scnprintf(address->sun_path + !in_dir, sizeof(address->sun_path) - 1, "%s%s",
			 in_dir ? PERF_MARKER__DIR "/" : "", name);
}

static int new_socket(void)
{
	return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

/* The sockets of recorders that were killed */
static void remove_stale(void)
{
	DIR *dir = opendir(PERF_MARKER__DIR);
	struct sockaddr_un address;
	struct dirent *entry;

	while (dir && (entry = readdir(dir))) {
		int fd;

		if (entry->d_type != DT_SOCK || !strstarts(entry->d_name, PERF_MARKER__NAME "."))
			continue;
		fd = new_socket();
		if (fd < 0)
			break;
		if (connect(fd, (void *)&address, address_of(&address, entry->d_name, true)) &&
		    errno == ECONNREFUSED)
			unlinkat(dirfd(dir), entry->d_name, 0);
		close(fd);
	}
	if (dir)
		closedir(dir);
}

/* A file gets its name only once it listens, or remove_stale() might take it. */
static int listen_at(const char *name, bool in_dir, int epoll_fd)
{
	struct epoll_event wake = { .events = EPOLLIN | EPOLLET };
	struct sockaddr_un first, final;
	const socklen_t size = address_of(&first, in_dir ? name + 1 : name, in_dir);
	/* Only root is offered other users' memory. */
	const mode_t mask = umask(geteuid() ? 0177 : 0111);
	const int fd = new_socket(), on = 1;
	int err = 0;

	address_of(&final, name, in_dir);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &on, sizeof(on)) ||
	    bind(fd, (void *)&first, size) || listen(fd, BACKLOG) ||
	    (in_dir && rename(first.sun_path, final.sun_path)) ||
	    epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &wake))
		err = -errno;
	umask(mask);

	if (err && fd >= 0)
		close(fd);
	return err ?: fd;
}

int marker_finder__open(struct marker_finder *finder, int epoll_fd)
{
	u64 random;

	if (getrandom(&random, sizeof(random), GRND_NONBLOCK) != sizeof(random))
		random = (u64)getpid() << 32 ^ (uintptr_t)finder;
	scnprintf(finder->name, sizeof(finder->name), PERF_MARKER__NAME ".%016" PRIx64, random);

	finder->closer = -1;
	remove_stale();
	for (int in_dir = 0; in_dir < 2; in_dir++)
		finder->sockets[in_dir] = listen_at(finder->name, in_dir, epoll_fd);
	if (finder->sockets[1] < 0)
		pr_debug("Cannot make a socket in " PERF_MARKER__DIR ": %s\n",
			 strerror(-finder->sockets[1]));
	return setenv(PERF_MARKER__ENV, finder->name, 1) ? -ENOMEM : 0;
}

void marker_finder__close(struct marker_finder *finder)
{
	struct sockaddr_un address;

	if (!*finder->name)
		return;

	address_of(&address, finder->name, true);
	unlink(address.sun_path);
	for (size_t i = 0; i < ARRAY_SIZE(finder->sockets); i++) {
		if (finder->sockets[i] >= 0)
			close_aside(finder, finder->sockets[i]);
	}
	while (finder->nr_callers)
		close_aside(finder, finder->callers[--finder->nr_callers].fd);
	if (finder->closer >= 0)
		close(finder->closer);
	free(finder->callers);
	*finder->name = '\0';
}

static void take_memory(struct marker_finder *finder, int fd, pid_t pid, uid_t uid)
{
	struct marker_memory memory;
	const int err = marker_memory__open(&memory, fd);

	if (err)
		finder->failed(finder, pid, err);
	else if (memory.uid != uid)
		marker_memory__close(&memory);
	else
		finder->found(finder, &memory, pid, true);
}

/* With SO_PASSCRED, even an empty message that is still queued sets a flag. */
static void hang_up(struct marker_finder *finder, int fd)
{
	struct msghdr message = {};

	shutdown(fd, SHUT_RD);
	if (recvmsg(fd, &message, MSG_DONTWAIT | MSG_PEEK) >= 0 && message.msg_flags)
		close_aside(finder, fd);
	else
		close(fd);
}

/* Returns false if the caller has yet to speak, and else hangs up. */
static bool take_offer(struct marker_finder *finder, const struct marker_caller *caller)
{
	union {
		struct cmsghdr	align;
		char		bytes[CMSG_SPACE(sizeof(struct ucred)) +
				      CMSG_SPACE(MAX_FDS * sizeof(int))];
	} control;
	char byte;
	struct iovec data = { &byte, 1 };
	struct msghdr message = {
		.msg_iov = &data, .msg_iovlen = 1,
		.msg_control = &control, .msg_controllen = sizeof(control.bytes),
	};
	const ssize_t size = recvmsg(caller->fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	struct ucred sender = {};
	const int *fds = NULL;
	size_t nr_fds = 0;

	if (size < 0 && errno == EAGAIN)
		return false;
	hang_up(finder, caller->fd);

	for (struct cmsghdr *c = size < 0 ? NULL : CMSG_FIRSTHDR(&message); c;
	     c = CMSG_NXTHDR(&message, c)) {
		if (c->cmsg_type == SCM_CREDENTIALS)
			memcpy(&sender, CMSG_DATA(c), sizeof(sender));
		if (c->cmsg_type == SCM_RIGHTS) {
			fds = (void *)CMSG_DATA(c);
			nr_fds = (c->cmsg_len - CMSG_LEN(0)) / sizeof(*fds);
		}
	}

	if (nr_fds == 1 && fcntl(*fds, F_GET_SEALS) >= 0) {
		take_memory(finder, *fds, sender.pid, caller->uid);
		close(*fds);
		return true;
	}
	if (sender.pid)
		finder->failed(finder, sender.pid,
			       message.msg_flags & MSG_CTRUNC ? -EMFILE : -EPROTO);
	while (nr_fds)
		close_aside(finder, fds[--nr_fds]);
	return true;
}

static void take_call(struct marker_finder *finder, int fd)
{
	struct marker_caller caller = { .fd = fd };
	socklen_t size = sizeof(struct ucred);
	size_t waiting = 0;
	struct ucred peer;

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) ||
	    (geteuid() && peer.uid != geteuid())) {
		hang_up(finder, fd);
		return;
	}
	caller.uid = peer.uid;
	if (take_offer(finder, &caller))
		return;

	for (size_t i = 0; i < finder->nr_callers; i++)
		waiting += finder->callers[i].uid == caller.uid;
	if (waiting >= CALLERS_PER_USER ||
	    array__append(finder->callers, finder->nr_callers, finder->alloc, caller)) {
		finder->failed(finder, peer.pid, -EMFILE);
		hang_up(finder, fd);
	}
}

void marker_finder__take_offers(struct marker_finder *finder)
{
	for (size_t i = finder->nr_callers; i-- && !is_clogged(finder);) {
		if (take_offer(finder, &finder->callers[i]))
			finder->callers[i] = finder->callers[--finder->nr_callers];
	}

	for (size_t i = 0; i < ARRAY_SIZE(finder->sockets); i++) {
		for (int calls = 0; finder->sockets[i] >= 0 && calls <= BACKLOG; calls++) {
			const int fd = is_clogged(finder) ? -1 :
				       accept4(finder->sockets[i], NULL, NULL, SOCK_CLOEXEC);

			if (fd < 0)
				break;
			take_call(finder, fd);
			finder->crowded |= calls == BACKLOG;
		}
	}
}

static bool shares_namespace(pid_t pid, const char *kind)
{
	char path[48], ours[48] = "", theirs[48] = "";

	scnprintf(path, sizeof(path), "/proc/self/ns/%s", kind);
	if (readlink(path, ours, sizeof(ours) - 1) < 0)
		return true;
	scnprintf(path, sizeof(path), "/proc/%d/ns/%s", pid, kind);
	return readlink(path, theirs, sizeof(theirs) - 1) > 0 && !strcmp(ours, theirs);
}

/* A seccomp filter may deny it sockets, and so may Landlock, which goes with the other flag. */
static bool is_confined(pid_t pid)
{
	return marker_tasks__status(pid, "Seccomp:") || marker_tasks__status(pid, "NoNewPrivs:");
}

bool marker_finder__is_in_reach(const struct marker_finder *finder, pid_t pid)
{
	char path[48], root[2];

	/* Its files are not looked up: it may have mounted some that never answer. */
	scnprintf(path, sizeof(path), "/proc/%d/root", pid);
	return finder->sockets[1] >= 0 && !finder->crowded &&
	       readlink(path, root, sizeof(root)) == 1 &&
	       shares_namespace(pid, "mnt") && shares_namespace(pid, "user") &&
	       !is_confined(pid);
}

/* Opens with O_PATH the memfd that @pid has mapped from @start to @end. */
static int open_mapped(pid_t pid, u64 inode, u64 start, u64 end)
{
	char path[80], target[sizeof(MARKER_MEMORY_PATH)];
	struct dirent *entry;
	struct stat st;
	DIR *dir;
	int fd;

	/* This is for root only. */
	scnprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, start, end);
	fd = open(path, O_PATH | O_CLOEXEC);
	if (fd >= 0)
		return fd;

	scnprintf(path, sizeof(path), "/proc/%d/fd", pid);
	dir = opendir(path);
	if (!dir)
		return -errno;

	while (fd < 0 && (entry = readdir(dir))) {
		if (readlinkat(dirfd(dir), entry->d_name, target, sizeof(target)) ==
		    sizeof(target) - 1 && !memcmp(target, MARKER_MEMORY_PATH, sizeof(target) - 1) &&
		    !fstatat(dirfd(dir), entry->d_name, &st, 0) && st.st_ino == inode)
			fd = openat(dirfd(dir), entry->d_name, O_PATH | O_CLOEXEC);
	}
	closedir(dir);
	return fd < 0 ? -EBADF : fd;
}

/* Returns whether the line is that of a control block, and not of a ring. */
static bool search_mapping(struct marker_finder *finder, pid_t pid, const char *line)
{
	struct marker_memory memory;
	u64 start, end, offset, inode;
	int fd, err;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %" SCNu64,
		   &start, &end, &offset, &inode) != 4 || offset)
		return false;

	fd = open_mapped(pid, inode, start, end);
	err = fd < 0 ? fd : marker_memory__open(&memory, fd);
	if (fd >= 0)
		close(fd);

	/* After a bare clone(), a process has its parent's. */
	if (!err && memory.pid != (u32)marker_tasks__status(pid, "NStgid:"))
		marker_memory__close(&memory);
	else if (!err)
		finder->found(finder, &memory, pid, false);
	/* Or else it is being set up, or its process is ending. */
	else if (err != -EPROTO && err != -ENOENT)
		finder->failed(finder, pid, err);
	return true;
}

void marker_finder__search(struct marker_finder *finder, pid_t pid)
{
	char path[32], *line = NULL;
	size_t alloc = 0;
	FILE *maps;

	scnprintf(path, sizeof(path), "/proc/%d/maps", pid);
	maps = fopen(path, "re");
	if (!maps) {
		if (errno == EACCES)
			finder->failed(finder, pid, -EACCES);
		return;
	}

	for (int nr = 0; nr < MEMORIES_PER_PROCESS && getline(&line, &alloc, maps) > 0;) {
		if (strstr(line, " " MARKER_MEMORY_PATH "\n"))
			nr += search_mapping(finder, pid, line);
	}
	free(line);
	fclose(maps);
}
