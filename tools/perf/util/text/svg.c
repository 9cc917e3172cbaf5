// SPDX-License-Identifier: GPL-2.0
#include "util/text/svg.h"

#include <limits.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/text/escape.h"

#define MAX_TEXT_BYTES	1024

void svg__begin(FILE *fp, int width, int height, const char *title, const char *attrs)
{
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", fp);
	fputs("<svg xmlns=\"http://www.w3.org/2000/svg\"", fp);
	fprintf(fp, " width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\"%s%s>\n",
		width, height, width, height, *attrs ? " " : "", attrs);
	fprintf(fp, "<title>%s</title>\n", title);
	fputs("<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n", fp);
}

void svg__end(FILE *fp)
{
	fputs("</svg>\n", fp);
}

static void make_safe(char safe[MAX_TEXT_BYTES], const char *text, size_t len)
{
	const char *newline = memchr(text, '\n', len);

	escape__scnprintf(safe, MAX_TEXT_BYTES, text, newline ? (size_t)(newline - text) : len,
			  ESCAPE_LINE);
}

/* Returns how many bytes fit in @room cells, and sets @used. */
static size_t fit(const char *safe, unsigned int room, unsigned int *used)
{
	size_t i;

	*used = 0;
	for (i = 0; safe[i]; i++) {
		unsigned char c = safe[i];
		/* From U+3000 on, most characters take two cells. */
		unsigned int cells = (c & 0xc0) == 0x80 ? 0 : c >= 0xe3 ? 2 : 1;

		if (*used + cells > room)
			break;
		*used += cells;
	}
	return i;
}

unsigned int svg__text_cells(const char *text, size_t len)
{
	char safe[MAX_TEXT_BYTES];
	unsigned int used;

	make_safe(safe, text, len);
	fit(safe, UINT_MAX, &used);
	return used;
}

void svg__text(FILE *fp, double x, double y, const char *attrs, unsigned int cells,
	       const char *text, size_t len)
{
	char safe[MAX_TEXT_BYTES];
	unsigned int used;
	bool cut;

	make_safe(safe, text, len);
	len = fit(safe, cells, &used);
	cut = safe[len];
	if (cut && cells)
		len = fit(safe, cells - 1, &used);
	if (len < (cut ? 2 : 1))
		return;

	fprintf(fp, "<text x=\"%.1f\" y=\"%g\"%s%s>", x, y, *attrs ? " " : "", attrs);
	escape__fprintf(fp, safe, len, ESCAPE_XML);
	fprintf(fp, "%s</text>\n", cut ? "&#8230;" : "");
}

u64 svg__tick_step_ns(u64 length_ns, unsigned int max_ticks, bool clock_like)
{
	static const u64 clock_steps_s[] = {
		10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400,
	};
	static const unsigned int leads[] = { 1, 2, 5 };
	u64 least_ns = length_ns / max_ticks + 1, unit_ns = 1;

	if (clock_like && least_ns > 5 * (u64)NSEC_PER_SEC) {
		for (size_t i = 0; i < ARRAY_SIZE(clock_steps_s) && unit_ns < least_ns; i++)
			unit_ns = clock_steps_s[i] * NSEC_PER_SEC;
	}
	for (;; unit_ns *= 10) {
		for (size_t i = 0; i < ARRAY_SIZE(leads); i++) {
			if (leads[i] * unit_ns >= least_ns)
				return leads[i] * unit_ns;
		}
	}
}
