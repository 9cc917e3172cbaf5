// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include "util/logs/table/cell.h"
#include "util/logs/table/cells.h"
#include "util/logs/say.h"
#include "util/text/array.h"

#define SAMPLE_ROWS	200
#define SAMPLE_BYTES	(1024 << 10)
/* A quote that is still open after so many lines is a mistake. */
#define QUOTED_LINES	100
/* How far before its first colon a stamp can start. */
#define STAMP_REACH	32

void cells__init(struct cells *cells, struct lines *lines, const struct stamp_choice *choice)
{
	*cells = (struct cells){ .lines = lines, .choice = choice, .unquoted = STRBUF_INIT };
}

void cells__exit(struct cells *cells)
{
	if (!cells->lines)
		return;
	strbuf_release(&cells->unquoted);
	free(cells->cell);
}

static inline void add(struct cells *cells, const char *s, size_t len)
{
	if (cells->nr == CELLS_MAX)
		cells->err = -E2BIG;
	else if (array__append(cells->cell, cells->nr, cells->alloc, ((struct text){ s, len })))
		cells->err = -ENOMEM;
}

static void split_plain(struct cells *cells, struct text line)
{
	const char *p = line.s, *end = p + line.len, *next;

	for (; !cells->err && (next = memchr(p, cells->separator, end - p)); p = next + 1)
		add(cells, p, next - p);
	add(cells, p, end - p);
}

/* Copies a line's cells to @cells->unquoted. Returns whether the last goes on in the next line. */
static bool unquote_line(struct cells *cells, struct text line, bool quoted)
{
	struct strbuf *out = &cells->unquoted;
	bool blank = !quoted;

	for (const char *p = line.s, *end = p + line.len; p < end && !cells->err; p++) {
		if (!quoted && *p == cells->separator) {
			add(cells, NULL, out->len);
			blank = true;
			continue;
		}
		if (*p != '"' || (!quoted && !blank))
			out->buf[out->len++] = *p;
		else if (quoted && p + 1 < end && p[1] == '"')
			out->buf[out->len++] = *p++;
		else
			quoted = !quoted;
		blank &= is_blank(*p);
	}
	if (quoted)
		out->buf[out->len++] = '\n';
	return quoted;
}

static int split_quoted(struct cells *cells, struct text line)
{
	struct strbuf *out = &cells->unquoted;
	bool quoted = false;
	size_t start = 0;
	int ret = 0;

	out->len = 0;
	do {
		if (strbuf_grow(out, line.len + 1))
			cells->err = -ENOMEM;
		else
			quoted = unquote_line(cells, line, quoted);
	} while (quoted && !cells->err && cells->lines->nr - cells->line < QUOTED_LINES &&
		 out->len <= SOURCE_LINE_MAX && (ret = lines__next(cells->lines, &line)) > 0);
	add(cells, NULL, out->len);
	/* A last line that is merely cut short hides no others. */
	if (quoted && !cells->err && cells->lines->nr > cells->line)
		cells->err = -EILSEQ;

	/* The buffer may have moved, so each cell has held only where it ends. */
	for (unsigned int i = 0; !cells->err && i < cells->nr; i++) {
		cells->cell[i] = (struct text){ out->buf + start, cells->cell[i].len - start };
		start += cells->cell[i].len;
	}
	return min(ret, 0);
}

static const char *parse_stamp(struct cells *cells, const char *s, const char *end,
			       struct stamp *stamp)
{
	struct stamp_parser parser;
	const char *after = cells->parser.form ? stamp__parse(&cells->parser, s, end, stamp) : NULL;

	if (after)
		return after;
	after = stamp__detect(cells->choice, FORM_LOG, s, end, &parser, stamp);
	if (!after || stamp->kind != STAMP_CIVIL || (parser.form->flags & FORM_NAMED))
		return NULL;
	cells->parser = parser;
	return after;
}

bool cells__is_stamp(struct cells *cells, struct text cell, struct stamp *stamp)
{
	return cell.len &&
	       parse_stamp(cells, cell.s, cell.s + cell.len, stamp) == cell.s + cell.len;
}

static const char *word_end(const char *p, const char *end)
{
	while (p < end && !is_blank(*p))
		p++;
	return p;
}

/* The end of the cell that starts with the word at @p. */
static const char *cell_end(struct cells *cells, const char *p, const char *end)
{
	const char *after, *last;
	struct stamp stamp;

	if (end - p > 5 && !memcmp(p, "<not ", 5))
		return word_end(p + 5, end);
	if (*p == '"') {
		after = memchr(p + 1, '"', min(end - p - 1, (ptrdiff_t)256));
		return word_end(after ?: p, end);
	}
	if (!cells->choice->custom.name && !memchr(p, ':', min(end - p, (ptrdiff_t)STAMP_REACH)))
		return word_end(p, end);

	after = parse_stamp(cells, p, end, &stamp);
	if (!after)
		return word_end(p, end);
	if (stamp.flags & STAMP_APART) {
		/* After the time, -12 and +10.5 are values. */
		for (last = after; last > p && !is_blank(last[-1]); last--)
			;
		if (last > p && !is_letter(*last) &&
		    (after - last < 5 || word_end(after, end) > after))
			return last - 1;
	}
	return word_end(after, end);
}

static bool is_unit_of(struct text number, struct text word)
{
	struct numeral numeral;
	struct unit unit;

	return !isdigit(*word.s) && unit__parse(&unit, word.s, word.len) &&
	       numeral__parse(&numeral, number) && !numeral.unit.len;
}

static void split_words(struct cells *cells, struct text line)
{
	const char *p = line.s, *end = p + line.len;

	while (p < end && !cells->err) {
		struct text *last = cells->nr ? &cells->cell[cells->nr - 1] : NULL;
		struct text word = { p, 0 };

		if (is_blank(*p)) {
			p++;
			continue;
		}
		p = cell_end(cells, p, end);
		word.len = p - word.s;

		/* Both "61.2 W" and "power (W)" are one cell. */
		if (last && (is_unit_of(*last, word) ||
			     (is_letter(*last->s) && word.len > 2 && is_letter(word.s[1]) &&
			      (*word.s == '(' || *word.s == '[') &&
			      (p[-1] == ')' || p[-1] == ']') && !cell__is_missing(word))))
			last->len = p - last->s;
		else if (word.len >= 2 && *word.s == '"' && p[-1] == '"')
			add(cells, word.s + 1, word.len - 2);
		else
			add(cells, word.s, word.len);
	}
}

static struct text uncolour(struct text cell)
{
	const char *end = cell.s + cell.len, *p = skip_colours(cell.s, end);
	const char *reset = memchr(p, '\033', end - p);

	if (reset && skip_colours(reset, end) == end)
		end = reset;
	return text__trim((struct text){ p, end - p });
}

static int split(struct cells *cells, struct text line)
{
	int err = 0;

	cells->nr = 0;
	cells->err = 0;
	cells->line = cells->lines->nr;
	cells->text = line;
	if (cells->separator == ' ')
		split_words(cells, line);
	else if (memchr(line.s, '"', line.len) && *line.s != '#')
		err = split_quoted(cells, line);
	else
		split_plain(cells, line);
	if (err || cells->err) {
		cells->nr = 0;
		return err;
	}

	for (unsigned int i = 0; i < cells->nr; i++) {
		struct text cell = text__trim(cells->cell[i]);

		cells->cell[i] = unlikely(cell.len && *cell.s == '\033') ? uncolour(cell) : cell;
	}
	while (cells->nr && !cells->cell[cells->nr - 1].len)
		cells->nr--;
	return 0;
}

static int refuse_row(const struct cells *cells)
{
	const struct source_spec *spec = cells->lines->spec;

	if (cells->err == -E2BIG)
		return source__refuse(spec,
				      "line %" PRIu64
				      " has more than the limit of %d columns. Take the ones that matter, as with cut",
				      cells->line, CELLS_MAX);
	if (cells->err == -EILSEQ)
		return source__refuse(spec,
				      "line %" PRIu64
				      " opens a quote that is never closed. Close it or remove it",
				      cells->line);
	return source__fail(spec, cells->err, "cannot read");
}

int cells__next(struct cells *cells)
{
	struct text line;
	int ret;

	while ((ret = lines__next(cells->lines, &line)) > 0) {
		ret = split(cells, line);
		if (ret || cells->err)
			return ret ?: refuse_row(cells);
		if (cells->nr)
			return 1;
	}
	return ret;
}

static long count_digits(struct text text)
{
	long nr = 0;

	for (size_t i = 0; i < text.len; i++)
		nr += !!isdigit(text.s[i]);
	return nr;
}

/* The right separator leaves the most digits in cells that are whole numbers or stamps. */
static long score_separator(struct cells *cells)
{
	int ret = lines__rewind(cells->lines);
	struct text line;
	size_t bytes = 0;
	long score = 0;

	for (int rows = 0; !ret && rows < SAMPLE_ROWS && bytes < SAMPLE_BYTES; rows++) {
		ret = lines__next(cells->lines, &line);
		if (ret <= 0)
			break;
		bytes += line.len;
		ret = split(cells, line);
		/* If it is the right one, reading will say what is wrong. */
		if (cells->err == -E2BIG)
			score += line.len;

		for (unsigned int i = 0; cells->nr > 1 && i < cells->nr; i++) {
			struct numeral numeral;
			struct stamp stamp;

			if (numeral__parse(&numeral, cells->cell[i]) ||
			    cells__is_stamp(cells, cells->cell[i], &stamp))
				score += count_digits(cells->cell[i]);
		}
	}
	return ret < 0 ? ret : score;
}

int cells__find_separator(struct cells *cells)
{
	char best = cells->lines->spec->separator;
	long best_score = 0;
	struct text line;
	int ret;

	/* Excel's own way to say it. */
	ret = lines__rewind(cells->lines) ?: lines__next(cells->lines, &line);
	if (ret < 0)
		return ret;
	if (ret && !best && line.len >= 5 && !strncasecmp(line.s, "sep=", 4) && line.s[4] != '"')
		best = line.s[4];

	for (const char *c = best ? "" : "\t;|, "; *c; c++) {
		long score;

		cells->separator = *c;
		score = score_separator(cells);
		if (score < 0)
			return score;
		/* Blanks split any text, a title's too, so they must be clearly better. */
		if (score > best_score + (*c == ' ' ? best_score / 2 : 0)) {
			best_score = score;
			best = *c;
		}
	}
	cells->separator = best ?: ',';
	return 0;
}
