/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_MARKER_FINDER_H
#define __PERF_RECORD_MARKER_FINDER_H

/* The two ways to a writer's memory: it is offered on a socket, or found in /proc. */

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct marker_caller;
struct marker_memory;

/**
 * struct marker_finder - the sockets
 * @found:	takes over @memory, of process @pid as the kernel has it
 * @failed:	@pid has memory, or with -EACCES may have, that cannot be had
 * @crowded:	offers may have been turned away
 * @name:	the rest is private
 * @sockets:	abstract, and in PERF_MARKER__DIR; or -1
 * @closer:	takes descriptors for a thread to close; or -1
 * @callers:	connected, and yet to make their offers
 * @nr_callers:	how many
 * @alloc:	for how many there is room
 */
struct marker_finder {
	void			(*found)(struct marker_finder *finder, struct marker_memory *memory,
					 pid_t pid, bool offered);
	void			(*failed)(struct marker_finder *finder, pid_t pid, int err);
	bool			crowded;

	char			name[48];
	int			sockets[2];
	int			closer;
	struct marker_caller	*callers;
	size_t			nr_callers;
	size_t			alloc;
};

/* Before the workload is forked: this puts a socket's name into the environment. */
int marker_finder__open(struct marker_finder *finder, int epoll_fd);
/* Also of a finder that is all zeroes. */
void marker_finder__close(struct marker_finder *finder);

void marker_finder__take_offers(struct marker_finder *finder);
/* Would @pid find our socket? */
bool marker_finder__is_in_reach(const struct marker_finder *finder, pid_t pid);
void marker_finder__search(struct marker_finder *finder, pid_t pid);

#endif /* __PERF_RECORD_MARKER_FINDER_H */
