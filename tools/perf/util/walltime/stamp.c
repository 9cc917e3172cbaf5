// SPDX-License-Identifier: GPL-2.0
/* The forms of timestamp that are known, and the choice among them. */
#include <string.h>
#include <linux/ctype.h>
#include "util/walltime/stamp.h"

/*
 * Patterns are strptime()'s, with %f for a fraction. A blank stands for one or
 * more. Seconds may always have a fraction, and %T takes AM or PM and a zone if
 * they follow; after a full date its colons may be dots or dashes. These
 * conversions are for this table alone:
 *
 *   %t  %T, or hours and minutes alone		%K  HHMMSS, and a zone
 *   %~  any number of blanks			%L  glog's level
 *   %-  what separates the parts of a date	%_  what separates date and time
 *   %C  YYYYMMDD				%G  MMDD
 *   %D  three numbers in an unknown order	%X  a spreadsheet's serial date
 *   %n  seconds with a fraction		%r  the same, since the stamp before
 *   %N  a number and its unit			%v  any number, perhaps with a unit
 *   %u  whole microseconds			%i  digits that mean nothing here
 *
 * The first form that matches is taken, so each comes before those that match
 * a part of it.
 */
const struct stamp_form stamp_forms[] = {
	/* RFC 3339, rsyslog, journalctl, PostgreSQL, Python, log4j, the JVM's "time" */
	{ .name = "iso8601",	.pattern = "%Y-%m-%d%_%t" },
	{ .name = "iso8601",	.pattern = "%C%_%K" },
	/* nginx's error log, Go, nvidia-smi */
	{ .name = "ymd",	.pattern = "%Y%-%m%-%d%_%t" },
	{ .name = "ymd",	.pattern = "%Y%-%b%-%d%_%t" },
	{ .name = "ymd",	.pattern = "%C%_%T" },
	{ .name = "ymd",	.pattern = "%C%K", .flags = FORM_WEAK },
	{ .name = "ymd",	.pattern = "%Y\u5e74%m\u6708%d\u65e5%~%t" },
	/* MariaDB and MySQL 5; Hadoop */
	{ .name = "yymmdd",	.pattern = "%y%G %T", .flags = FORM_LOG | FORM_WEAK },
	{ .name = "yymmdd",	.pattern = "%y%G %K", .flags = FORM_LOG | FORM_LEADING },
	/* The access logs of nginx and Apache */
	{ .name = "clf",	.pattern = "%d/%b/%Y:%T" },
	/* Redis, Tomcat, Django, RFC 2822 */
	{ .name = "day-month",	.pattern = "%d%-%b%-%Y%_%t" },
	{ .name = "day-month",	.pattern = "%a%_%d%-%b%-%Y%_%t" },
	{ .name = "day-month",	.pattern = "%d-%b-%y %t" },
	{ .name = "day-month",	.pattern = "%d%-%b%_%T" },
	/* Apache's error log, dmesg -T, date */
	{ .name = "ctime",	.pattern = "%a %b %d %T %Y" },
	{ .name = "ctime",	.pattern = "%b %d %T %Y]", .flags = FORM_LOG },
	{ .name = "ctime",	.pattern = "%b %d %T %Y%_", .flags = FORM_LOG },
	/* java.util.logging */
	{ .name = "month-day",	.pattern = "%b %d%_%Y%_%t" },
	{ .name = "syslog",	.pattern = "%b%-%d%_%T" },
	{ .name = "glog",	.pattern = "%L%C %T", .flags = FORM_LOG },
	{ .name = "glog",	.pattern = "%L%G %T", .flags = FORM_LOG },
	{ .name = "numeric-date", .pattern = "%D%_%t" },
	{ .name = "logcat",	.pattern = "%m-%d %T", .flags = FORM_LOG | FORM_WEAK },
	/* strace -t, logback, sar */
	{ .name = "time",	.pattern = "%T", .flags = FORM_WEAK },
	{ .name = "epoch",	.pattern = "%s", .flags = FORM_WEAK },
	/* dmesg, journalctl -o short-monotonic; then their forms with a delta */
	{ .name = "dmesg",	.pattern = "[%~%n%~]", .flags = FORM_LOG,
	  .clock = SOURCE_CLOCK_MONOTONIC, .other_pattern = "[%~%n <" },
	{ .name = "dmesg-reltime", .pattern = "[%b%~%d %t]", .flags = FORM_LOG,
	  .clock = SOURCE_CLOCK_OWN, .other_pattern = "[%~+%r]" },
	{ .name = "dmesg-delta", .pattern = "[<%~%r>]", .flags = FORM_LOG,
	  .clock = SOURCE_CLOCK_MONOTONIC },
	{ .name = "dmesg-json",	.pattern = "\"time\": %n,", .flags = FORM_LOG | FORM_LEADING,
	  .clock = SOURCE_CLOCK_MONOTONIC },
	{ .name = "kmsg",	.pattern = "%i,%i,%u,-", .flags = FORM_LOG | FORM_LEADING,
	  .clock = SOURCE_CLOCK_MONOTONIC, .other_pattern = "%i,%i,%u,c" },
	/* -Xlog's uptime, uptimemillis, uptimenanos, timemillis and timenanos */
	{ .name = "jvm",	.pattern = "[%N%~]", .flags = FORM_LOG | FORM_LEADING,
	  .clock = SOURCE_CLOCK_PROCESS, .comm = "java" },
	/* -XX:+PrintGCTimeStamps */
	{ .name = "jvm",	.pattern = "%n: ", .flags = FORM_LOG | FORM_LEADING,
	  .clock = SOURCE_CLOCK_PROCESS, .comm = "java" },
	/* GODEBUG=gctrace=1 */
	{ .name = "gctrace",	.pattern = "gc %i @%N", .flags = FORM_LOG | FORM_LEADING,
	  .clock = SOURCE_CLOCK_PROCESS },
	/* ftrace and perf script: after the CPU, and perhaps flags */
	{ .name = "trace",	.pattern = "%n: ", .flags = FORM_LOG | FORM_WEAK,
	  .clock = SOURCE_CLOCK_PERF },
	{ .name = "seconds",	.pattern = "%n ", .flags = FORM_LOG | FORM_LEADING,
	  .clock = SOURCE_CLOCK_OWN },
	/* strace -r. Its look does not tell it from "number". */
	{ .name = "delta",	.pattern = "%r", .flags = FORM_NAMED,
	  .clock = SOURCE_CLOCK_PROCESS },
	{ .name = "number",	.pattern = "%v", .flags = FORM_NAMED, .clock = SOURCE_CLOCK_OWN },
	{ .name = "serial",	.pattern = "%X", .flags = FORM_NAMED },
	/* A day alone, as in a file's banner */
	{ .name = "date",	.pattern = "%Y%-%m%-%d", .flags = FORM_NAMED | FORM_TYPED },
	{ .name = "date",	.pattern = "%d%-%b%-%Y", .flags = FORM_NAMED | FORM_TYPED },
	{ .name = "date",	.pattern = "%b %d%_%Y", .flags = FORM_NAMED | FORM_TYPED },
	{ .name = "date",	.pattern = "%D", .flags = FORM_NAMED | FORM_TYPED },
	{ .name = "date",	.pattern = "%C", .flags = FORM_NAMED },
	/* Parts of the above, as they are copied from a line */
	{ .name = "ctime",	.pattern = "%b %d %T %Y", .flags = FORM_NAMED | FORM_TYPED },
	{ .name = "month-day",	.pattern = "%a%_%b %d%_%Y%_%t", .flags = FORM_NAMED | FORM_TYPED },
	{ .name = "glog",	.pattern = "%G %T", .flags = FORM_NAMED | FORM_TYPED },
	{ .name = "time",	.pattern = "T%T", .flags = FORM_NAMED | FORM_TYPED },
	{}
};

const struct stamp_form *stamp_form__find(const char *name)
{
	const struct stamp_form *form;

	stamp_forms__for_each(form) {
		if (!strcmp(form->name, name))
			return form;
	}
	return NULL;
}

void stamp_padding__note(struct stamp_padding *padding, const struct stamp *stamp)
{
	const s64 ns = stamp->ns % NSEC_PER_SEC, digit_ns = stamp->resolution_ns;
	const bool several = digit_ns < NSEC_PER_SEC / 10;

	if (stamp->kind != STAMP_CIVIL || digit_ns >= NSEC_PER_SEC)
		return;
	padding->has_short |= digit_ns > NSEC_PER_MSEC;
	padding->has_full |= digit_ns == NSEC_PER_MSEC;
	padding->ends_in_zero |= several && ns / digit_ns % 10 == 0;
	padding->is_padded |= digit_ns < NSEC_PER_MSEC || (several && ns < NSEC_PER_SEC / 10);
}

void stamp_choice__init(struct stamp_choice *choice, const char *format, s64 unit_ns)
{
	*choice = (struct stamp_choice){ .name = format, .unit_ns = unit_ns };
	if (format && strchr(format, '%'))
		choice->custom = (struct stamp_form){ .name = format, .pattern = format };
}

static const char *try_form(const struct stamp_form *form, const char *s, const char *end,
			    struct stamp_parser *parser, struct stamp *stamp)
{
	const char *after;

	parser->form = form;
	parser->prefix_len = 0;
	after = stamp__parse(parser, s, end, stamp);
	if (after && (form->flags & FORM_WEAK) && end - after >= 2 && isdigit(after[1]) &&
	    (*after == ':' || *after == '.') && isdigit(after[-1]) && stamp->kind == STAMP_CIVIL)
		return NULL;
	return after > s ? after : NULL;
}

const char *stamp__detect(const struct stamp_choice *choice, unsigned int without, const char *s,
			  const char *end, struct stamp_parser *parser, struct stamp *stamp)
{
	const char *name = choice ? choice->name : NULL;
	const struct stamp_form *form;

	*parser = (struct stamp_parser){ .unit_ns = choice ? choice->unit_ns : 0 };
	if (choice && choice->custom.name)
		return try_form(&choice->custom, s, end, parser, stamp);

	stamp_forms__for_each(form) {
		const char *after;

		if (name ? !!strcmp(form->name, name) : !!(form->flags & (without | FORM_NAMED)))
			continue;
		after = try_form(form, s, end, parser, stamp);
		if (after)
			return after;
	}
	return NULL;
}
