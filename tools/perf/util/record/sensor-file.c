// SPDX-License-Identifier: GPL-2.0
/*
 * One number in sysfs: a hwmon, powercap or power_supply file.
 */
#include "util/record/sensor-file.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/debug.h"
#include "util/time-utils.h"

#define LINE_SIZE	128
#define MAX_WATTS	5000
/* A counter may lag by this much. */
#define UPDATE_US	10000

/* Joules per span need many readings.  Most other sensors are slow to change and to read. */
#define OFTEN_MS	10
#define SELDOM_MS	100

/* From Documentation/ABI/testing/sysfs-class-{hwmon,powercap,power}.  The first match wins. */
static const struct sensor_kind kinds[] = {
	{ "energy_uj",			"J",	6, true,  OFTEN_MS },
	{ "energy[0-9]*_input",		"J",	6, true,  OFTEN_MS },
	{ "power_uw",			"W",	6, false, OFTEN_MS },
	{ "power[0-9]*_input",		"W",	6, false, OFTEN_MS },
	{ "power[0-9]*_average",	"W",	6, false, OFTEN_MS },
	{ "temp[0-9]*_input",		"°C",	3, false, SELDOM_MS },
	{ "in[0-9]*_input",		"V",	3, false, SELDOM_MS },
	{ "in[0-9]*_average",		"V",	3, false, SELDOM_MS },
	{ "curr[0-9]*_input",		"A",	3, false, SELDOM_MS },
	{ "curr[0-9]*_average",		"A",	3, false, SELDOM_MS },
	{ "fan[0-9]*_input",		"RPM",	0, false, SELDOM_MS },
	{ "humidity[0-9]*_input",	"%",	3, false, SELDOM_MS },
	{ "freq[0-9]*_input",		"Hz",	0, false, SELDOM_MS },
	{ "power_now",			"W",	6, false, SELDOM_MS },
	{ "voltage_now",		"V",	6, false, SELDOM_MS },
	{ "current_now",		"A",	6, false, SELDOM_MS },
	{ "*",				"",	0, false, SELDOM_MS },
};

const struct sensor_kind *sensor_kind__find(const char *file_name)
{
	const struct sensor_kind *kind = kinds;

	while (kind < &kinds[ARRAY_SIZE(kinds) - 1] && fnmatch(kind->glob, file_name, 0))
		kind++;
	return kind;
}

/* A counter may also be reset. Taken for a wrap, that would need more power than any zone draws. */
static bool has_wrapped(const struct sensor_total *total, u64 reading, u64 now_ns)
{
	const u64 elapsed_us = max_t(u64, (now_ns - total->last_ns) / NSEC_PER_USEC, UPDATE_US);

	return total->last <= total->range &&
	       total->range - total->last + reading <= elapsed_us * MAX_WATTS;
}

u64 sensor_total__add(struct sensor_total *total, u64 reading, u64 now_ns)
{
	if (!total->started)
		total->started = true;
	else if (reading >= total->last)
		total->sum += reading - total->last;
	else if (has_wrapped(total, reading, now_ns))
		total->sum += total->range - total->last + reading;
	else
		total->resets++;

	total->last = reading;
	total->last_ns = now_ns;
	return total->sum;
}

void sensor__format(const struct sensor_kind *kind, s64 value, char buf[SENSOR_VALUE_SIZE])
{
	const u64 magnitude = value < 0 ? -(u64)value : (u64)value;
	u64 one = 1;

	for (int i = 0; i < kind->decimals; i++)
		one *= 10;

	/* At a precision of 0, the fraction of 0 prints as nothing. */
	scnprintf(buf, SENSOR_VALUE_SIZE, "%s%" PRIu64 "%s%.*" PRIu64 "%s%s",
		  value < 0 ? "-" : "", magnitude / one, kind->decimals ? "." : "",
		  kind->decimals, magnitude % one, *kind->unit ? " " : "", kind->unit);
}

/* Opened each time, so that a device may go away and come back. */
static int read_line(const char *path, char line[LINE_SIZE])
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	ssize_t len;

	if (fd < 0)
		return -errno;

	len = read(fd, line, LINE_SIZE - 1);
	if (len < 0)
		len = -errno;
	close(fd);
	if (len < 0)
		return len;

	line[len] = '\0';
	line[strcspn(line, "\r\n")] = '\0';
	return 0;
}

static int parse_number(const char *line, s64 *value)
{
	char *end;

	errno = 0;
	*value = strtoll(line, &end, 10);
	return errno || end == line || *skip_spaces(end) ? -EBADMSG : 0;
}

static int read_number(const char *path, s64 *value)
{
	char line[LINE_SIZE];
	const int err = read_line(path, line);

	return err ?: parse_number(line, value);
}

int sensor__read(struct sensor *sensor, s64 *value)
{
	const int err = read_number(sensor->path, value);

	if (err || !sensor->kind->cumulative)
		return err;
	if (*value < 0)
		return -ERANGE;

	*value = sensor_total__add(&sensor->total, *value, rdclock());
	return 0;
}

static const char *file_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* Read the file @name in the directory of @path.  False if it is missing or empty. */
static bool read_sibling(const char *path, const char *name, char line[LINE_SIZE])
{
	char sibling[PATH_MAX];

	scnprintf(sibling, sizeof(sibling), "%.*s%s", (int)(file_name(path) - path), path, name);
	return !read_line(sibling, line) && *line;
}

/* "zone" for powercap, "chip/label" or "chip/temp1" for hwmon, else the path. */
static char *make_name(const char *path, const struct sensor_kind *kind)
{
	const char *file = file_name(path);
	const int channel_len = strcspn(file, "_");
	char device[LINE_SIZE], label[LINE_SIZE], label_file[NAME_MAX + 1], *name;

	if (!*kind->unit || !read_sibling(path, "name", device))
		return strdup(path);
	if (!strpbrk(file, "0123456789"))
		return strdup(device);

	scnprintf(label_file, sizeof(label_file), "%.*s_label", channel_len, file);
	if (!read_sibling(path, label_file, label))
		scnprintf(label, sizeof(label), "%.*s", channel_len, file);
	return asprintf(&name, "%s/%s", device, label) < 0 ? NULL : name;
}

static u64 read_range(const char *path)
{
	char line[LINE_SIZE];
	s64 range;

	if (!read_sibling(path, "max_energy_range_uj", line) || parse_number(line, &range))
		return 0;
	return range > 0 ? range : 0;
}

static int try_file(const char *path)
{
	struct stat st;
	s64 value;
	int err;

	if (!stat(path, &st) && !S_ISREG(st.st_mode))
		err = -EISDIR;
	else
		err = read_number(path, &value);

	if (err == -EISDIR || err == -EBADMSG)
		pr_err("The sensor %s is not a file that holds an integer.\nName one such as energy_uj, power1_input or temp1_input.\n",
		       path);
	else if (err == -EACCES || err == -EPERM)
		pr_err("No permission to read the sensor %s.\nRecord as root, or have root make the file readable.\n",
		       path);
	else if (err)
		pr_err("Cannot read the sensor %s: %s.\nLook for sensors in /sys/class/hwmon and /sys/class/powercap.\n",
		       path, strerror(-err));
	return err;
}

int sensor__init(struct sensor *sensor, const char *path)
{
	const struct sensor_kind *kind = sensor_kind__find(file_name(path));
	const int err = try_file(path);

	if (err)
		return err;

	*sensor = (struct sensor){
		.path = strdup(path),
		.name = make_name(path, kind),
		.kind = kind,
		.total.range = kind->cumulative ? read_range(path) : 0,
	};
	if (sensor->path && sensor->name)
		return 0;

	sensor__exit(sensor);
	return -ENOMEM;
}

void sensor__exit(struct sensor *sensor)
{
	zfree(&sensor->path);
	zfree(&sensor->name);
}
