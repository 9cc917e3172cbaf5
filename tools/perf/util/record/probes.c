// SPDX-License-Identifier: GPL-2.0
/*
 * Only a probe in tracefs can fetch an argument, and such a probe outlives its
 * maker. So these are in a group with a random name, and a process of their own
 * removes them when perf is gone, however it went.
 */
#include "util/record/probes.h"

#ifdef HAVE_GELF_GETNOTE_SUPPORT
#include <fcntl.h>
#include <elf.h>
#include <glob.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "util/debug.h"
#include "util/dso.h"
#include "util/map.h"
#include "util/probe-event.h"
#include "util/probe-file.h"
#include "util/probe-finder.h"
#include "util/recording/span-events.h"
#include "util/symbol.h"
#include "util/target.h"
#include "util/text/intern.h"

/* A killed perf's events may be closed a little after its socket. */
#define BUSY_WAIT_US	(10 * USEC_PER_MSEC)
#define BUSY_TRIES	1000

/* perf probe refuses a name that any group has, so the events' are as rare as the group's. */
#define EVENT_FORMAT	"%s%c%s_%u"

/* Where a function of this machine's ABI finds its integer arguments */
static const char *const arg_registers[] = {
#if defined(__x86_64__)
	"%di", "%si", "%dx", "%cx", "%r8", "%r9",
#elif defined(__aarch64__)
	"%x0", "%x1", "%x2", "%x3", "%x4", "%x5", "%x6", "%x7",
#endif
	NULL
};

/**
 * struct search - for one event
 * @probes:   the owner
 * @name:     as asked for, less the file and any "%return"
 * @field:    the argument to fetch, or NULL
 * @returns:  it was a function's return
 * @anywhere: the files are those of all processes, where only a USDT probe's name is telling
 * @event:    in tracefs
 * @fd:       uprobe_events
 * @nr_sites: the places probed so far
 * @seen:     the files that have been searched
 */
struct search {
	struct probes		*probes;
	char			*name;
	const char		*field;
	bool			returns;
	bool			anywhere;
	char			*event;
	int			fd;
	unsigned int		nr_sites;
	struct intern_table	seen;
};

static void __noreturn keep(const char *group, int socket)
{
	unsigned int nr = 0;
	char line[128];
	sigset_t all;
	int fd;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	dup2(socket, STDIN_FILENO);
	closefrom(STDOUT_FILENO);
	verbose = -1;

	while (read(STDIN_FILENO, line, 1) == 1)
		nr++;

	fd = open_trace_file("uprobe_events", /*readwrite=*/true);
	for (int tries = BUSY_TRIES; nr; nr--) {
		const int len = scnprintf(line, sizeof(line), "-:" EVENT_FORMAT, group, '/',
					  group, nr);

		while (write(fd, line, len) < 0 && errno == EBUSY && tries-- > 0)
			usleep(BUSY_WAIT_US);
	}
	_exit(0);
}

/* It is not perf's child, since perf record takes any child for the workload. */
static int probes__start_keeper(struct probes *probes)
{
	int sockets[2], status = -1;
	char group[sizeof(probes->group)];
	u32 random;
	pid_t pid;

	if (getrandom(&random, sizeof(random), 0) < 0 ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return -errno;
	scnprintf(group, sizeof(group), "perf_span_%08x", random);

	pid = fork();
	if (!pid) {
		pid = fork();
		if (!pid)
			keep(group, sockets[1]);
		_exit(pid < 0);
	}
	close(sockets[1]);
	if (pid < 0 || (waitpid(pid, &status, 0) == pid && status)) {
		close(sockets[0]);
		return -EAGAIN;
	}
	probes->keeper = sockets[0];
	memcpy(probes->group, group, sizeof(group));
	return 0;
}

void probes__remove(struct probes *probes)
{
	char byte;

	if (!*probes->group)
		return;

	shutdown(probes->keeper, SHUT_WR);
	while (read(probes->keeper, &byte, 1) < 0 && errno == EINTR)
		;
	close(probes->keeper);
	*probes->group = '\0';
}

/* The keeper hears of an event before the kernel does. */
static int search__claim_event(struct search *search)
{
	struct probes *probes = search->probes;
	int err;

	search->fd = probe_file__open(PF_FL_UPROBE | PF_FL_RW);
	if (search->fd < 0) {
		pr_err("--span-events: cannot set up a probe for '%s'. That takes root, and a kernel with uprobes.\n",
		       search->name);
		return -EACCES;
	}

	err = *probes->group ? 0 : probes__start_keeper(probes);
	if (!err && send(probes->keeper, "", 1, MSG_NOSIGNAL) != 1)
		err = -errno;
	if (err) {
		pr_err("--span-events: cannot start the process that removes the probes: %s\n",
		       strerror(-err));
		return err;
	}
	return asprintf(&search->event, "%s_%u", probes->group, ++probes->nr) < 0 ? -ENOMEM : 0;
}

/* @value is how to fetch the field, with its type, or NULL if the site has no such thing. */
static int search__add_site(struct search *search, const struct probe_trace_point *point,
			    const char *value, bool framed)
{
	struct probe_trace_arg args[3] = {};
	struct probe_trace_event tev = { .point = *point, .uprobes = true, .args = args };
	char text[128];
	int err;

	if (search->field && !value) {
		pr_err("--span-events: '%s' has no '%s' that can be read. Arguments are arg1, arg2 and so on.\n",
		       search->name, search->field);
		return -EINVAL;
	}
	err = search->event ? 0 : search__claim_event(search);
	if (err)
		return err;

	if (value) {
		scnprintf(text, sizeof(text), "+0(%.*s):string", (int)strcspn(value, ":"), value);
		args[tev.nargs++] = (struct probe_trace_arg){ (char *)SPAN_FIELD_TEXT, text, 0, 0 };
		args[tev.nargs++] = (struct probe_trace_arg){ (char *)SPAN_FIELD_NUMBER,
							      (char *)value, 0, 0 };
	}
	if (framed)
		args[tev.nargs++] = (struct probe_trace_arg){ (char *)SPAN_FIELD_FRAME,
							      (char *)"$stack", 0, 0 };
	tev.group = search->probes->group;
	tev.event = search->event;
	search->nr_sites++;
	if (!probe_file__add_event(search->fd, &tev))
		return 0;

	pr_err("--span-events: the kernel refused a probe for '%s' in %s. error_log in tracefs may say why.\n",
	       search->name, point->module);
	return -EINVAL;
}

static const char *usdt_argument(const struct probe_trace_event *tev, const char *field)
{
	for (int i = 0; field && i < tev->nargs; i++) {
		if (!strcmp(tev->args[i].name, field))
			return tev->args[i].value;
	}
	return NULL;
}

static bool usdt_is_named(const struct perf_probe_event *pev, const char *name)
{
	const char *colon = strchr(name, ':');
	const char *group = pev->group + (strstarts(name, "sdt_") ? 0 : strlen("sdt_"));

	/* It is pasted into a definition, where a second word would name the file to probe. */
	for (const char *c = pev->group; *c; c++) {
		if (!isgraph(*c))
			return false;
	}
	if (!colon)
		return !strcmp(pev->event, name);
	return !strncmp(group, name, colon - name) && !group[colon - name] &&
	       !strcmp(pev->event, colon + 1);
}

/* The cache is not the one on disk, which may be of another file with this path. */
static int search__usdt(struct search *search, const char *path)
{
	struct probe_cache cache = { .entries = LIST_HEAD_INIT(cache.entries) };
	struct probe_cache_entry *entry;
	int err = 0;

	probe_conf.max_probes = probe_conf.max_probes ?: MAX_PROBES;
	probe_cache__scan_sdt(&cache, path);
	list_for_each_entry(entry, &cache.entries, node) {
		struct probe_trace_event *tevs = NULL;
		int nr = 0;

		if (!err && usdt_is_named(&entry->pev, search->name))
			nr = probe_cache_entry__get_event(entry, &tevs);
		if (nr < 0) {
			pr_err("--span-events: cannot read the places of '%s' in %s: %s\n",
			       search->name, path, strerror(-nr));
			err = -EINVAL;
		}
		for (int i = 0; i < nr; i++) {
			if (!err)
				err = search__add_site(search, &tevs[i].point,
						       usdt_argument(&tevs[i], search->field),
						       /*framed=*/false);
			clear_probe_trace_event(&tevs[i]);
		}
		free(tevs);
	}
	probe_cache__purge(&cache);
	return err;
}

static const char *function_argument(const char *field, char *buf, size_t size)
{
	for (int i = 0; field && arg_registers[i]; i++) {
		scnprintf(buf, size, "arg%d", i + 1);
		if (!strcmp(buf, field)) {
			scnprintf(buf, size, "%s:s64", arg_registers[i]);
			return buf;
		}
	}
	return NULL;
}

/* Go moves its stacks, and dies when it finds a return address that the kernel has replaced. */
static int check_not_go(const struct search *search, const char *path)
{
	const bool is_go = filename__has_section(path, ".go.buildinfo");

	if (is_go)
		pr_err("--span-events: a probe on the return of '%s' could crash this Go program. Use its log or its traces.\n",
		       search->name);
	return is_go ? -EOPNOTSUPP : 0;
}

static bool symbol_is_named(const struct symbol *sym, const char *name)
{
	const size_t len = strlen(name);

	return sym->type == STT_FUNC && !strncmp(sym->name, name, len) &&
	       (!sym->name[len] || (sym->name[len] == '@' && strcmp(sym->name + len, "@plt")));
}

static int search__function(struct search *search, const char *path)
{
	struct map *map = get_target_map(path, NULL, /*user=*/true);
	struct perf_probe_event pev = { .uprobes = true, .point.retprobe = search->returns };
	struct probe_trace_event tev = {
		.point = { .module = (char *)path, .retprobe = search->returns },
	};
	char buf[16];
	const char *value = function_argument(search->field, buf, sizeof(buf));
	const int level = verbose;
	struct rb_node *node;
	struct symbol *sym;
	u64 last = 0;
	int err = 0;

	if (!map)
		return -ENOMEM;

	/* Most of the files that are searched are not the one, and may well be stripped. */
	verbose = level ?: -1;
	map__load(map);
	verbose = level;

	map__for_each_symbol(map, sym, node) {
		if (err || sym->start == last || !symbol_is_named(sym, search->name))
			continue;
		last = sym->start;
		tev.point.address = map__unmap_ip(map, sym->start);
		arch__fix_tev_from_maps(&pev, &tev, map, sym);
		err = search->returns ? check_not_go(search, path) : 0;
		if (!err)
			err = search__add_site(search, &tev.point, value, /*framed=*/true);
	}
	map__put(map);
	return err;
}

static int search__file(struct search *search, const char *path)
{
	const unsigned int nr_before = search->nr_sites;
	char magic[SELFMAG], plain[PATH_MAX];
	struct stat st;
	int fd, err = 0;

	if (stat(path, &st) || !S_ISREG(st.st_mode) ||
	    intern__find_pair(&search->seen, st.st_dev, st.st_ino))
		return 0;
	if (!intern__findnew_pair(&search->seen, st.st_dev, st.st_ino))
		return -ENOMEM;

	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return 0;

	/* A definition has no way to quote. A link in /proc may lead into a container. */
	if (strstarts(path, "/proc/") || !realpath(path, plain) || strpbrk(plain, " \t\n:#("))
		scnprintf(plain, sizeof(plain), "/proc/self/fd/%d", fd);

	if (read(fd, magic, SELFMAG) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG)) {
		if (!search->returns)
			err = search__usdt(search, plain);
		if (!err && search->nr_sites == nr_before && !search->anywhere)
			err = search__function(search, plain);
	}
	close(fd);
	return err;
}

static int __printf(2, 3) search__glob(struct search *search, const char *format, ...)
{
	char pattern[64];
	va_list args;
	glob_t found;
	int err = 0;

	va_start(args, format);
	vsnprintf(pattern, sizeof(pattern), format, args);
	va_end(args);
	if (glob(pattern, 0, NULL, &found))
		return 0;

	for (size_t i = 0; i < found.gl_pathc && !err; i++)
		err = search__file(search, found.gl_pathv[i]);
	globfree(&found);
	return err;
}

static int search__processes(struct search *search, const char *list, const char *files)
{
	int err = 0;

	for (const char *id = list; id && !err; id = strchr(id + 1, ','))
		err = search__glob(search, "/proc/%d/%s", atoi(id + (*id == ',')), files);
	return err;
}

static int search__program(struct search *search, const char *word)
{
	char path[PATH_MAX];

	if (strchr(word, '/'))
		return search__file(search, word);

	for (const char *dir = getenv("PATH"); dir; dir = strchr(dir, ':')) {
		dir += *dir == ':';
		scnprintf(path, sizeof(path), "%.*s/%s", (int)strcspn(dir, ":"), dir, word);
		if (!access(path, X_OK))
			return search__file(search, path);
	}
	return 0;
}

/* The command may be a wrapper, such as env or taskset, so each of its words is tried. */
static int search__target(struct search *search)
{
	struct target *target = search->probes->target;
	const char *list = target->pid ?: target->tid;
	int err = search__processes(search, list, "exe");

	if (!err && !search->nr_sites)
		err = search__processes(search, list, "map_files/*");
	for (const char *const *word = search->probes->command; !list && *word && !err; word++)
		err = search__program(search, *word);

	search->anywhere = true;
	if (!err && !list && (target__has_cpu(target) || target->uid_str))
		err = search__glob(search, "/proc/[0-9]*/exe");
	return err;
}

int probes__add(struct probes *probes, const char *word, const char *field, char *event,
		size_t size)
{
	struct search search = { .probes = probes, .field = field, .fd = -1 };
	const char *file = strchr(word, '@');
	char *suffix;
	int err;

	word += *word == '%';
	search.name = strndup(word, strcspn(word, "@"));
	if (!search.name)
		return -ENOMEM;
	suffix = strchr(search.name, '%');
	search.returns = suffix && !strcmp(suffix, "%return");
	if (search.returns)
		*suffix = '\0';

	if (file && !access(file + 1, F_OK))
		err = search__file(&search, file + 1);
	else
		err = file ? search__program(&search, file + 1) : search__target(&search);
	scnprintf(event, size, EVENT_FORMAT, probes->group, ':', probes->group, probes->nr);

	if (search.fd >= 0)
		close(search.fd);
	intern__clear(&search.seen);
	free(search.event);
	free(search.name);
	return err || search.nr_sites ? err : -ENOENT;
}
#endif /* HAVE_GELF_GETNOTE_SUPPORT */
