// SPDX-License-Identifier: GPL-2.0
#include "util/logs/log/minute.h"

/* An epoch has ten digits of seconds. */
#define EPOCH_PREFIX	8

/* Where the text starts that shows the stamp to be in its place, or NULL. */
static const char *find_start(const struct log_layout *layout, struct text line,
			      const struct log_stamp *found)
{
	size_t before = found->s - line.s, len = strlen(layout->keys[0]);

	if (layout->place == PLACE_WORD)
		return found->s - !!before;
	if (layout->place == PLACE_LAST_WORD || layout->nr_keys > 1)
		return NULL;

	/* The key, what is around it, and the quote that may open the value. */
	len += before && found->s[-1] == '"';
	len += layout->place == PLACE_JSON ? sizeof("\"\": ") - 1 : sizeof(" =") - 1;
	return len < before ? found->s - len : line.s;
}

static bool has_digits(const char *p, const char *end, int nr)
{
	for (; nr && p < end && isdigit(*p); nr--)
		p++;
	return !nr;
}

static bool find_seconds(struct log_minute *minute, const struct log_layout *layout,
			 const struct log_stamp *found)
{
	const struct stamp_parser *parser = &layout->parser;
	const struct stamp *stamp = &found->stamp;

	if (stamp->kind == STAMP_EPOCH) {
		minute->seconds_at = minute->stamp_at + EPOCH_PREFIX;
		minute->tens_max = '9';
		minute->ns = stamp->ns % (100LL * NSEC_PER_SEC);
		return has_digits(found->s, found->end, EPOCH_PREFIX + 2) && *found->s != '0';
	}

	minute->seconds_at = minute->stamp_at + parser->prefix_len;
	minute->tens_max = '5';
	minute->ns = stamp->ns % NSEC_PER_MIN;
	return stamp->kind == STAMP_CIVIL && stamp__continues(parser, found->s, found->end) &&
	       (parser->no_zone_apart || (stamp->flags & STAMP_APART));
}

void log_minute__set(struct log_minute *minute, const struct log_layout *layout, struct text line,
		     const struct log_stamp *found)
{
	const char *start = find_start(layout, line, found);
	size_t len;

	minute->len = 0;
	if (!start || found->end == line.s + line.len || found->stamp.resolution_ns > NSEC_PER_SEC)
		return;
	/* The next may have a fraction there. */
	if (found->stamp.resolution_ns == NSEC_PER_SEC && strchr(".,:", *found->end))
		return;
	len = found->end + 1 - start;
	minute->stamp_at = found->s - start;
	if (len > sizeof(minute->text) || !find_seconds(minute, layout, found) ||
	    minute->seconds_at + 2 >= len)
		return;

	minute->resolution_ns = found->stamp.resolution_ns;
	minute->fraction_at = minute->seconds_at + 2;
	if (minute->resolution_ns < NSEC_PER_SEC && !isdigit(start[minute->fraction_at]))
		minute->fraction_at++;
	minute->suffix_at = minute->fraction_at;
	for (s64 ns = minute->resolution_ns; ns < NSEC_PER_SEC; ns *= 10)
		minute->suffix_at++;
	if (minute->suffix_at >= len)
		return;

	memcpy(minute->text, start, len);
	minute->len = len;
	minute->json = layout->place == PLACE_JSON;
	minute->at = start - line.s;
	minute->from_end = line.len - minute->at;
	/* Whatever form the stamp has, this shows that its digits are where they seem. */
	if (log_minute__match(minute, line) != minute->ns)
		minute->len = 0;
}
