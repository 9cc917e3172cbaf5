// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>
#include "util/debug.h"
#include "util/header.h"
#include "util/recording/export.h"
#include "util/recording/run-file.h"
#include "util/recording/export-file.h"

static char temp_path[PATH_MAX];
static char buffer[16 << 10];

static bool is_dash(const char *path)
{
	return !strcmp(path, "-");
}

static int stat_path(const char *path, int dash_fd, struct stat *st)
{
	return is_dash(path) ? fstat(dash_fd, st) : stat(path, st);
}

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static const char *shown(const char *path)
{
	return is_dash(path) ? "standard output" : path;
}

static int write_failed(const char *path, int err)
{
	char buf[STRERR_BUFSIZE];

	pr_err("Cannot write %s: %s\n", shown(path), str_error_r(err, buf, sizeof(buf)));
	return -err;
}

void export_file__init(struct export_file *output, const char *path)
{
	*output = (struct export_file) { .path = path, .max_mode = 0777 };
}

int export_file__add_input(struct export_file *output, const char *input)
{
	const char *path = output->path;
	char real[PATH_MAX];
	struct stat in, out;

	output->max_mode = export__mode(output->max_mode, input);
	if (stat_path(input, STDIN_FILENO, &in) || stat_path(path, STDOUT_FILENO, &out) ||
	    !S_ISREG(out.st_mode))
		return 0;

	if (S_ISDIR(in.st_mode) && !is_dash(path) && realpath(path, real) &&
	    stat(dirname(real), &out))
		return 0;
	if (!same_file(&in, &out))
		return 0;

	pr_err("The output, %s, is also an input. Name another file with -o.\n", shown(path));
	return -EINVAL;
}

static void remove_temp_and_die(int sig)
{
	if (temp_path[0])
		unlink(temp_path);
	signal(sig, SIG_DFL);
	raise(sig);
}

static void catch_signals(void)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM };

	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++) {
		if (signal(fatal[i], remove_temp_and_die) == SIG_IGN)
			signal(fatal[i], SIG_IGN);
	}
	/* Let a file size limit fail the write, not end the process. */
	signal(SIGXFSZ, SIG_IGN);
}

static bool is_recording(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	u64 magic;
	bool known;

	if (fd < 0)
		return false;
	known = read(fd, &magic, sizeof(magic)) == sizeof(magic) &&
		(is_perf_magic(magic) || magic == RUN_FILE_MAGIC);
	close(fd);
	return known;
}

static mode_t new_file_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

/* @old is the file that is there now, or NULL. Returns NULL and sets errno on failure. */
static FILE *open_temp(struct export_file *output, const struct stat *old)
{
	const char *slash;
	FILE *fp = NULL;
	int fd;

	if (old && access(output->path, W_OK))
		return NULL;

	/* Replace the file that a symbolic link leads to, not the link. */
	output->target = old ? realpath(output->path, NULL) : strdup(output->path);
	if (!output->target)
		return NULL;

	catch_signals();
	slash = strrchr(output->target, '/');
	snprintf(temp_path, sizeof(temp_path), "%.*s.perf-export-XXXXXX",
		 slash ? (int)(slash + 1 - output->target) : 0, output->target);
	fd = mkostemp(temp_path, O_CLOEXEC);
	if (fd >= 0) {
		/* Neither of these is possible everywhere, and the content matters more. */
		if (old && fchown(fd, old->st_uid, old->st_gid))
			pr_debug("Cannot keep the owner of %s\n", output->path);
		if (fchmod(fd, (old ? old->st_mode : new_file_mode()) & output->max_mode))
			pr_debug("Cannot set the mode of %s\n", output->path);
		fp = fdopen(fd, "w");
		if (!fp) {
			close(fd);
			unlink(temp_path);
		}
	}
	if (!fp) {
		temp_path[0] = '\0';
		zfree(&output->target);
	}
	return fp;
}

int export_file__open(struct export_file *output)
{
	const char *path = output->path;
	struct stat old, out;

	if (is_dash(path)) {
		output->fp = stdout;
	} else if (stat(path, &old)) {
		output->fp = errno == ENOENT ? open_temp(output, NULL) : NULL;
	} else if (!fstat(STDOUT_FILENO, &out) && same_file(&old, &out)) {
		output->fp = stdout;
	} else if (!S_ISREG(old.st_mode)) {
		output->fp = fopen(path, "we");
	} else if (!is_recording(path)) {
		output->fp = open_temp(output, &old);
	} else {
		pr_err("%s is a recording, and -o would replace it. To read it, use -i.\n", path);
		return -EEXIST;
	}

	if (!output->fp)
		return write_failed(path, errno);
	if (!isatty(fileno(output->fp)))
		setvbuf(output->fp, buffer, _IOFBF, sizeof(buffer));
	return 0;
}

int export_file__close(struct export_file *output, bool complete)
{
	/* After an earlier failure errno is still that write's: the caller stops at once. */
	int err = fflush(output->fp) || ferror(output->fp) ? errno ?: EIO : 0;

	if (output->target && complete && !err && fsync(fileno(output->fp)) && errno != EINVAL)
		err = errno;
	if (output->fp != stdout && fclose(output->fp) && !err)
		err = errno;

	if (output->target) {
		if (complete && !err && rename(temp_path, output->target))
			err = errno;
		if (!complete || err)
			unlink(temp_path);
		temp_path[0] = '\0';
		zfree(&output->target);
	}
	return err ? write_failed(output->path, err) : 0;
}
