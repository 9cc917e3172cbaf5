// SPDX-License-Identifier: GPL-2.0
/*
 * Put sensor readings into a recording, as counter markers.
 *
 * A read can block for many milliseconds on a slow bus, so each sensor has a
 * thread of its own, which neither delays the others nor lets the ring buffers
 * fill.  The threads queue their readings for the main thread, which writes
 * them as samples of a dummy event: that takes no help from the kernel.
 */
#include <errno.h>
#include <limits.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/perf_marker.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <subcmd/parse-options.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "util/debug.h"
#include "util/event.h"
#include "util/mutex.h"
#include "util/record/hooks.h"
#include "util/record/sensor-file.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/walltime/duration.h"

/* How long a reading may wait for the main thread to wake by itself */
#define MAX_QUEUED_NS	NSEC_PER_SEC

struct poller {
	struct list_head	node;
	struct sensor_recorder	*rec;
	const char		*path;
	struct sensor		sensor;
	int			timer_fd;
	pthread_t		thread;
	bool			running;
	/* The thread's own while it runs */
	unsigned long		tried;
	unsigned long		failed;
	int			last_error;
};

struct reading {
	struct list_head	node;
	const struct sensor	*sensor;
	u64			time_ns;
	s64			value;
	int			cpu;
};

struct sensor_recorder {
	struct list_head	pollers;
	/* 0 leaves it to each kind of sensor */
	u64			interval_ns;
	struct evsel		*evsel;
	struct record_hooks	*hooks;
	/* Eventfds: for the main thread to flush, and for the others to end */
	int			wake_fd;
	int			stop_fd;
	struct mutex		lock;	/* protects the queue */
	struct list_head	queue;
};

static int parse_path(const struct option *opt, const char *path, int unset)
{
	struct sensor_recorder *rec = opt->value;
	struct poller *poller;

	if (unset)
		return -1;

	list_for_each_entry(poller, &rec->pollers, node) {
		if (!strcmp(poller->path, path))
			return 0;
	}

	poller = malloc(sizeof(*poller));
	if (!poller)
		return -1;

	*poller = (struct poller){ .rec = rec, .path = path, .timer_fd = -1 };
	list_add_tail(&poller->node, &rec->pollers);
	return 0;
}

static int parse_interval(const struct option *opt, const char *str, int unset)
{
	static const struct duration_option interval = {
		.name		= "--sensor-interval",
		.bare_unit_ns	= NSEC_PER_MSEC,
		.min_ns		= NSEC_PER_MSEC,
		.max_ns		= 25 * NSEC_PER_DAY,
	};
	struct sensor_recorder *rec = opt->value;

	return unset ? -1 : duration_option__parse(&interval, str, &rec->interval_ns);
}

/* Two sockets each have a "dram", and a reader would take them for one counter. */
static int make_name_unique(struct sensor_recorder *rec, struct poller *poller)
{
	const struct poller *other;

	list_for_each_entry(other, &rec->pollers, node) {
		if (other == poller)
			break;
		if (strcmp(other->sensor.name, poller->sensor.name))
			continue;

		free(poller->sensor.name);
		poller->sensor.name = strdup(poller->path);
		return poller->sensor.name ? 0 : -ENOMEM;
	}
	return 0;
}

static int open_sensors(struct sensor_recorder *rec)
{
	struct poller *poller;

	if (list_empty(&rec->pollers)) {
		pr_err("--sensor-interval needs a --sensor to poll.\n");
		return -EINVAL;
	}

	list_for_each_entry(poller, &rec->pollers, node) {
		int err = sensor__init(&poller->sensor, poller->path);

		if (!err)
			err = make_name_unique(rec, poller);
		if (err)
			return err;
		if (!*poller->sensor.kind->unit)
			pr_warning("The unit of %s is not known: recording its plain number.\n",
				   poller->path);
	}
	return 0;
}

static int sensors__init(struct record_hooks *hooks, void *priv)
{
	struct sensor_recorder *rec = priv;
	const struct option options[] = {
		OPT_CALLBACK(0, "sensor", rec, "path",
			     "poll a hwmon or powercap file into the recording", parse_path),
		OPT_CALLBACK(0, "sensor-interval", rec, "time",
			     "time between sensor readings, such as 5ms", parse_interval),
		OPT_END()
	};

	INIT_LIST_HEAD(&rec->pollers);
	INIT_LIST_HEAD(&rec->queue);
	mutex_init(&rec->lock);
	rec->hooks = hooks;
	rec->wake_fd = -1;
	rec->stop_fd = -1;
	return record_hooks__add_options(hooks, options);
}

static bool sensors__wanted(struct record_hooks *hooks __maybe_unused, void *priv)
{
	const struct sensor_recorder *rec = priv;

	return !list_empty(&rec->pollers) || rec->interval_ns;
}

static int sensors__prepare(struct record_hooks *hooks, void *priv)
{
	struct sensor_recorder *rec = priv;
	int err = open_sensors(rec);

	if (err)
		return err;
	err = record_hooks__use_clock(hooks, "--sensor");
	if (err)
		return err;

	rec->evsel = record_hooks__add_marker_event(hooks, "sensor");
	if (!rec->evsel)
		return -ENOMEM;

	rec->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	rec->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (rec->wake_fd < 0 || rec->stop_fd < 0) {
		pr_err("Cannot poll sensors: %m\n");
		return -EMFILE;
	}
	return record_hooks__wake_on(hooks, rec->wake_fd);
}

static void queue_reading(struct sensor_recorder *rec, struct reading *reading)
{
	const struct reading *oldest;

	/* Stamped under the lock, it cannot be older than a flush that missed it. */
	mutex_lock(&rec->lock);
	reading->time_ns = record_hooks__now(rec->hooks);
	list_add_tail(&reading->node, &rec->queue);
	oldest = list_first_entry(&rec->queue, struct reading, node);
	if (reading->time_ns - oldest->time_ns >= MAX_QUEUED_NS)
		eventfd_write(rec->wake_fd, 1);
	mutex_unlock(&rec->lock);
}

static void take_reading(struct poller *poller)
{
	struct reading *reading = zalloc(sizeof(*reading));
	const int err = reading ? sensor__read(&poller->sensor, &reading->value) : -ENOMEM;

	poller->tried++;
	if (err) {
		poller->failed++;
		poller->last_error = err;
		free(reading);
		return;
	}

	reading->sensor = &poller->sensor;
	reading->cpu = max(sched_getcpu(), 0);
	queue_reading(poller->rec, reading);
}

static void *poll_sensor(void *arg)
{
	struct poller *poller = arg;
	struct pollfd fds[] = {
		{ .fd = poller->rec->stop_fd, .events = POLLIN },
		{ .fd = poller->timer_fd, .events = POLLIN },
	};
	u64 expirations;

	while (poll(fds, ARRAY_SIZE(fds), -1) < 0 || !fds[0].revents) {
		if (read(poller->timer_fd, &expirations, sizeof(expirations)) > 0)
			take_reading(poller);
	}
	return NULL;
}

static int start_poller(struct poller *poller)
{
	const u64 ns = poller->rec->interval_ns ?:
		       (u64)poller->sensor.kind->default_interval_ms * NSEC_PER_MSEC;
	const struct timespec interval = { ns / NSEC_PER_SEC, ns % NSEC_PER_SEC };
	const struct itimerspec timer = { .it_interval = interval, .it_value = interval };
	int err;

	take_reading(poller);

	poller->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (poller->timer_fd < 0 || timerfd_settime(poller->timer_fd, 0, &timer, NULL))
		return -errno;

	err = record_hooks__start_thread(&poller->thread, poll_sensor, poller);
	poller->running = !err;
	return err;
}

static void stop_pollers(struct sensor_recorder *rec)
{
	struct poller *poller;

	if (rec->stop_fd >= 0)
		eventfd_write(rec->stop_fd, 1);

	list_for_each_entry(poller, &rec->pollers, node) {
		if (poller->running)
			pthread_join(poller->thread, NULL);
		poller->running = false;
	}
}

static int sensors__begin_file(struct record_hooks *hooks, void *priv)
{
	struct machine *machine = &hooks->session->machines.host;
	struct sensor_recorder *rec = priv;
	union perf_event *event;
	struct poller *poller;
	pid_t pid;

	list_for_each_entry(poller, &rec->pollers, node) {
		const int err = poller->running ? 0 : start_poller(poller);

		if (err) {
			pr_err("Cannot poll the sensor %s: %s\n", poller->path, strerror(-err));
			return err;
		}
	}

	/* Readings are perf's own, and readers want a name for its thread. */
	event = malloc(sizeof(event->comm) + machine->id_hdr_size);
	if (!event)
		return -ENOMEM;

	pid = perf_event__synthesize_comm(hooks->tool, event, getpid(), hooks->process, machine);
	free(event);
	return pid < 0 ? -EIO : 0;
}

static int write_reading(struct sensor_recorder *rec, const struct reading *reading)
{
	const int name_max = PERF_MARKER_MAX_SIZE - SENSOR_VALUE_SIZE - sizeof("C|0||");
	char value[SENSOR_VALUE_SIZE], text[PERF_MARKER_MAX_SIZE];
	const struct perf_sample from = {
		.pid	= getpid(),
		.tid	= getpid(),
		.time	= reading->time_ns,
		.cpu	= reading->cpu,
	};

	sensor__format(reading->sensor->kind, reading->value, value);
	scnprintf(text, sizeof(text), "C|0|%.*s|%s", name_max, reading->sensor->name, value);
	return record_hooks__write_marker(rec->hooks, rec->evsel, &from, text);
}

static int sensors__round(struct record_hooks *hooks __maybe_unused, void *priv)
{
	struct sensor_recorder *rec = priv;
	struct reading *reading, *next;
	LIST_HEAD(readings);
	eventfd_t wakeups;
	int err = 0;

	mutex_lock(&rec->lock);
	if (!list_empty(&rec->queue))
		eventfd_read(rec->wake_fd, &wakeups);
	list_splice_init(&rec->queue, &readings);
	mutex_unlock(&rec->lock);

	list_for_each_entry_safe(reading, next, &readings, node) {
		if (!err)
			err = write_reading(rec, reading);
		free(reading);
	}
	return err;
}

static void warn_missing(const struct poller *poller)
{
	if (poller->failed)
		pr_warning("%lu of %lu readings of %s failed and are left out: %s.\n",
			   poller->failed, poller->tried, poller->path,
			   poller->last_error == -EBADMSG ? "Not an integer" :
							    strerror(-poller->last_error));
	if (poller->sensor.total.resets)
		pr_warning("%s went down %lu time(s), further than a wrap at max_energy_range_uj explains: the energy of those intervals is left out.\n",
			   poller->path, poller->sensor.total.resets);
}

static int sensors__stop(struct record_hooks *hooks, void *priv)
{
	struct sensor_recorder *rec = priv;
	struct poller *poller;

	stop_pollers(rec);
	list_for_each_entry(poller, &rec->pollers, node) {
		take_reading(poller);
		warn_missing(poller);
	}
	return sensors__round(hooks, rec);
}

static void sensors__exit(struct record_hooks *hooks __maybe_unused, void *priv)
{
	struct sensor_recorder *rec = priv;
	struct reading *reading, *next_reading;
	struct poller *poller, *next_poller;

	stop_pollers(rec);
	list_for_each_entry_safe(reading, next_reading, &rec->queue, node)
		free(reading);
	list_for_each_entry_safe(poller, next_poller, &rec->pollers, node) {
		if (poller->timer_fd >= 0)
			close(poller->timer_fd);
		sensor__exit(&poller->sensor);
		free(poller);
	}

	if (rec->wake_fd >= 0)
		close(rec->wake_fd);
	if (rec->stop_fd >= 0)
		close(rec->stop_fd);
	mutex_destroy(&rec->lock);
}

const struct record_ops record_sensors_ops = {
	.priv_size	= sizeof(struct sensor_recorder),
	.init		= sensors__init,
	.wanted		= sensors__wanted,
	.prepare	= sensors__prepare,
	.begin_file	= sensors__begin_file,
	.round		= sensors__round,
	.stop		= sensors__stop,
	.exit		= sensors__exit,
};
