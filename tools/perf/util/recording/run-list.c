// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/zalloc.h>

#include "util/debug.h"
#include "util/recording/damage.h"
#include "util/recording/run-file.h"
#include "util/recording/run-list.h"
#include "util/util.h"

/* What cannot be opened is one run: whoever opens that will say why. */
static int read_table(struct run_table *table, const char *path)
{
	struct stat st;
	int fd, err;

	table->nr = 1;
	table->missing = 0;
	if (!strcmp(path, "-") || stat(path, &st) || !S_ISREG(st.st_mode))
		return 0;

	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	err = run_table__read(table, fd, path);
	close(fd);
	return err;
}

const char *run_list__default_path(void)
{
	struct stat st;

	return !fstat(STDIN_FILENO, &st) && S_ISFIFO(st.st_mode) ? "-" : "perf.data";
}

int run_list__init(struct run_list *runs, const char *path)
{
	struct run_table table;
	int err;

	*runs = (struct run_list) {};
	path = path ?: run_list__default_path();
	err = read_table(&table, path);
	if (err)
		return err;
	if (table.missing)
		damage__warn(path, "is cut off or damaged: only %u of its %u runs can be found.\n",
			     table.nr, table.nr + table.missing);

	runs->names = calloc(table.nr, sizeof(*runs->names));
	while (runs->names && runs->nr < table.nr) {
		char **name = &runs->names[runs->nr];

		if (table.nr + table.missing == 1)
			err = asprintf(name, "%s", path);
		else
			err = asprintf(name, "%s@%u", path, runs->nr + 1);
		if (err < 0)
			break;
		runs->nr++;
	}
	if (runs->nr == table.nr)
		return 0;

	pr_err("Not enough memory to list the runs of %s\n", path);
	run_list__exit(runs);
	return -ENOMEM;
}

void run_list__exit(struct run_list *runs)
{
	while (runs->nr)
		free(runs->names[--runs->nr]);
	zfree(&runs->names);
}

bool run_list__next_input(struct run_list *runs, bool headings, int err)
{
	if (err || runs->done == runs->nr) {
		input_name = NULL;
		run_list__exit(runs);
		return false;
	}
	input_name = runs->names[runs->done++];
	if (headings && runs->nr > 1)
		printf("# run %u of %u\n", runs->done, runs->nr);
	return true;
}
