// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>
#include <linux/kernel.h>
#include "util/walltime/calendar.h"
#include "util/logs/lines.h"
#include "util/logs/say.h"
#include "util/logs/scratch.h"

#define CHUNK		((size_t)128 << 10)
/* Two bytes of UTF-16 become at most three of UTF-8. */
#define WIDE_CHUNK	(CHUNK / 2)

static const struct {
	const char *magic;
	const char *what;
} binaries[] = {
	{ "\3757zXZ",		"xz data. Pipe it through xzcat and give - as the file" },
	{ "\x28\xb5\x2f\xfd",	"zstd data. Pipe it through zstdcat and give - as the file" },
	{ "BZh91AY&SY",		"bzip2 data. Pipe it through bzcat and give - as the file" },
	{ "\x1f\x8b",		"gzip within gzip. Pipe it through zcat and give - as the file" },
	{ "PK\3\4",		"a workbook or zip archive. Save it as CSV, or unpack it" },
	{ "\xd0\xcf\x11\xe0",	"a workbook. Save it as CSV" },
	{ "LPKSHHRH",		"a journal. Export it with journalctl --file FILE -o json" },
	{ "\x96\xd5\x75\x21",	"sysstat data. Export it with sadf -d" },
	{ "PERFILE2",		"a recording. Give it with -i" },
	{ "\177ELF",		"a program. Give the text that it wrote" },
};

int lines__open(struct lines *lines, const struct source_spec *spec)
{
	struct stat st;
	int fd;

	*lines = (struct lines){ .spec = spec, .spool = -1, .keep = LINES_KEEP_NONE };
	if (!strcmp(spec->path, "-"))
		fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	else
		fd = open(spec->path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &st)) {
		int err = -errno;
		char what[300];

		if (fd >= 0)
			close(fd);
		scnprintf(what, sizeof(what), "cannot open %s", spec->path);
		return source__fail(spec, err, what);
	}
	if (S_ISDIR(st.st_mode)) {
		close(fd);
		return source__refuse(spec, "%s is a directory. Name a file in it", spec->path);
	}

	/* Files in /proc and /sys have no size, and differ each time that they are read. */
	lines->seekable = S_ISREG(st.st_mode) && st.st_size;
	if (!lines->seekable || st.st_mtime < 0 || st.st_mtime >= TIME_LIMIT_NS / NSEC_PER_SEC)
		st.st_mtime = time(NULL);
	lines->mtime_ns = (s64)st.st_mtime * NSEC_PER_SEC;

	lines->file = gzdopen(fd, "rb");
	if (!lines->file)
		close(fd);
	lines->size = 2 * CHUNK;
	lines->buf = malloc(lines->size);
	if (!lines->file || !lines->buf)
		return source__fail(spec, -ENOMEM, "cannot read");
	gzbuffer(lines->file, CHUNK / 4);
	return 0;
}

void lines__close(struct lines *lines)
{
	if (!lines->spec)
		return;
	if (lines->file)
		gzclose(lines->file);
	if (lines->spool >= 0)
		close(lines->spool);
	if (lines->utf16)
		iconv_close(lines->iconv);
	free(lines->wide);
	free(lines->buf);
}

static int spool_failed(const struct lines *lines, int err)
{
	return source__fail(lines->spec, err,
			    "cannot keep a temporary copy of the pipe (TMPDIR says where)");
}

static int spool(struct lines *lines, const char *buf, size_t len)
{
	int err;

	if (lines->spool < 0)
		lines->spool = scratch__open();
	err = lines->spool < 0 ? lines->spool : scratch__append(lines->spool, buf, len);
	return err ? spool_failed(lines, err) : 0;
}

static ssize_t read_input(struct lines *lines, char *buf, size_t len)
{
	int n = gzread(lines->file, buf, len);
	int err = errno, zerr;

	gzerror(lines->file, &zerr);
	if (n < 0 && zerr == Z_ERRNO)
		return source__fail(lines->spec, -err, "cannot read");
	if (n < 0)
		return source__refuse(lines->spec,
				      "the gzip data is damaged. zcat gives what can be saved");
	if (!n && lines->raw_at < lines->raw_len)
		return source__refuse(lines->spec,
				      "the file shrank while it was being read. Read a copy of it");
	if (!n && zerr == Z_BUF_ERROR)
		source__note(lines->spec, "the gzip data is cut short; reading what there is");
	if (!n)
		lines->raw_complete = true;
	return n && !lines->seekable ? spool(lines, buf, n) ?: n : n;
}

static ssize_t read_raw(struct lines *lines, char *buf, size_t len)
{
	u64 known = lines->raw_len - lines->raw_at;
	bool spooled = !lines->seekable && known;
	ssize_t n;

	if (lines->raw_complete || spooled)
		len = min((u64)len, known);
	if (!len)
		return 0;

	if (spooled) {
		int err = scratch__read(lines->spool, buf, len, lines->raw_at);

		n = err ? spool_failed(lines, err) : (ssize_t)len;
	} else {
		n = read_input(lines, buf, len);
	}
	if (n > 0) {
		lines->raw_at += n;
		lines->raw_len = max(lines->raw_len, lines->raw_at);
	}
	return n;
}

static ssize_t read_utf16(struct lines *lines, char *buf)
{
	ssize_t n = read_raw(lines, lines->wide + lines->wide_len, WIDE_CHUNK - lines->wide_len);
	char *in = lines->wide, *out = buf;
	size_t room = CHUNK;

	if (n <= 0)
		return n;
	lines->wide_len += n;
	if (iconv(lines->iconv, &in, &lines->wide_len, &out, &room) == (size_t)-1 &&
	    errno == EILSEQ)
		return source__refuse(lines->spec, "the UTF-16 is damaged. Save the file as UTF-8");
	memmove(lines->wide, in, lines->wide_len);
	return out - buf;
}

static int rewind_raw(struct lines *lines)
{
	lines->raw_at = 0;
	lines->wide_len = 0;
	if (lines->seekable && gzrewind(lines->file))
		return source__fail(lines->spec, -errno ?: -EIO, "cannot read it again");
	return 0;
}

static int start_utf16(struct lines *lines, const char *encoding)
{
	lines->iconv = iconv_open("UTF-8", encoding);
	if (lines->iconv == (iconv_t)-1)
		return source__refuse(lines->spec, "cannot convert UTF-16. Save the file as UTF-8");
	lines->utf16 = true;
	lines->wide = malloc(WIDE_CHUNK);
	return lines->wide ? rewind_raw(lines) : source__fail(lines->spec, -ENOMEM, "cannot read");
}

static int refuse_binary(const struct lines *lines, const char *buf, size_t len)
{
	size_t controls = 0, nuls = 0, holes = 0;

	for (size_t i = 0; i < ARRAY_SIZE(binaries); i++) {
		size_t magic_len = strlen(binaries[i].magic);

		if (len >= magic_len && !memcmp(buf, binaries[i].magic, magic_len))
			return source__refuse(lines->spec, "a binary file, not text: %s",
					      binaries[i].what);
	}

	/* A crash leaves a few long runs of NULs in a log. Binary data has many short ones. */
	for (size_t i = 0; i < len; i++) {
		unsigned char c = buf[i];

		nuls += !c;
		holes += !c && (!i || buf[i - 1]);
		controls += c && c < ' ' && !strchr("\t\n\v\f\r\033\036", c);
	}
	if (nuls == len || (controls + holes > 3 && controls + holes > len / 20))
		return source__refuse(lines->spec,
				      "a binary file, not text. Give plain or gzipped text, in UTF-8");
	return 0;
}

/* The first chunk tells the encoding and the line ends. */
static ssize_t read_first(struct lines *lines, char *buf)
{
	ssize_t n = lines->utf16 ? read_utf16(lines, buf) : read_raw(lines, buf, CHUNK);

	if (n >= 2 && !lines->utf16 && (!memcmp(buf, "\xff\xfe", 2) || !memcmp(buf, "\xfe\xff", 2)))
		n = start_utf16(lines, buf[0] == '\xff' ? "UTF-16LE" : "UTF-16BE") ?:
		    read_utf16(lines, buf);
	if (n <= 0)
		return n;

	if (n >= 3 && !memcmp(buf, "\xef\xbb\xbf", 3))
		lines->at = 3;
	lines->cr_ends_lines = memchr(buf, '\r', n) && !memchr(buf, '\n', n);
	return refuse_binary(lines, buf, n) ?: n;
}

static void mend_line_ends(struct lines *lines, size_t from)
{
	char *end = lines->buf + lines->len;
	char *in = memchr(lines->buf + from, '\r', lines->len - from), *out = in;

	if (!in)
		return;
	while (in < end) {
		char *next = memchr(in + 1, '\r', end - in - 1) ?: end;

		if (in + 1 < end && in[1] == '\n')
			in++;
		else if (lines->cr_ends_lines)
			*in = '\n';
		memmove(out, in, next - in);
		out += next - in;
		in = next;
	}
	lines->len = out - lines->buf;
}

static int make_room(struct lines *lines)
{
	size_t drop = min((u64)lines->at, lines->keep - lines->base);
	char *buf;

	if (lines->size - lines->len >= CHUNK)
		return 0;

	memmove(lines->buf, lines->buf + drop, lines->len - drop);
	lines->base += drop;
	lines->at -= drop;
	lines->len -= drop;
	if (lines->size - lines->len >= CHUNK)
		return 0;

	buf = realloc(lines->buf, 2 * lines->size);
	if (!buf)
		return source__fail(lines->spec, -ENOMEM, "cannot read");
	lines->buf = buf;
	lines->size *= 2;
	return 0;
}

static int fill(struct lines *lines)
{
	int err = make_room(lines);
	char *buf = lines->buf + lines->len;
	size_t from;
	ssize_t n;

	if (err)
		return err;
	/* The last chunk may have ended between a CR and its LF. */
	from = lines->len > lines->at ? lines->len - 1 : lines->len;

	if (!lines->raw_at)
		n = read_first(lines, buf);
	else
		n = lines->utf16 ? read_utf16(lines, buf) : read_raw(lines, buf, CHUNK);
	if (n < 0)
		return n;
	lines->eof = !n;
	lines->len += n;
	mend_line_ends(lines, from);
	return 0;
}

static int refuse_long_line(const struct lines *lines)
{
	return source__refuse(lines->spec,
			      "line %" PRIu64
			      " is longer than the limit of %d MiB. Shorten it, as with cut -b -%d",
			      lines->nr + 1, SOURCE_LINE_MAX >> 20, SOURCE_LINE_MAX);
}

int lines__next_slow(struct lines *lines, struct text *line)
{
	size_t searched = 0;

	for (;;) {
		const char *start = lines->buf + lines->at;
		size_t len = lines->len - lines->at;
		const char *end = memchr(start + searched, '\n', len - searched);
		int err;

		*line = (struct text){ start, end ? (size_t)(end - start) : len };
		if (line->len > SOURCE_LINE_MAX)
			return refuse_long_line(lines);
		if (end || (lines->eof && len)) {
			lines->at += line->len + !!end;
			lines->nr++;
			if (!end && start[len - 1] == '\r')
				line->len--;
			return 1;
		}
		if (lines->eof)
			return 0;

		searched = len ? len - 1 : 0;
		err = fill(lines);
		if (err)
			return err;
	}
}

int lines__rewind(struct lines *lines)
{
	lines->len = 0;
	lines->at = 0;
	lines->base = 0;
	lines->nr = 0;
	lines->keep = LINES_KEEP_NONE;
	lines->eof = false;
	return rewind_raw(lines);
}
