// SPDX-License-Identifier: GPL-2.0
#include <linux/compiler.h>
#include <linux/kernel.h>
#include "source-case.h"
#include "tests/tests.h"
#include "util/logs/log.h"

/* Each entry's time, and how many more lines it has. */
static int read_log(FILE *out, const struct source_spec *spec, struct source_context *ctx)
{
	struct log_reader *reader;
	struct log_entry entry;
	int ret = log_reader__open(&reader, spec, ctx);

	while (ret >= 0 && (ret = log_reader__next(reader, &entry)) > 0) {
		int more = 0;

		for (size_t i = 0; i < entry.len; i++)
			more += entry.text[i] == '\n';
		source_case__print_time(out, log_reader__info(reader), entry.time_ns);
		fprintf(out, "%s%.0d\n", more ? " +" : "", more);
	}
	log_reader__close(reader);
	return ret;
}

static const struct source_case forms[] = {
	/* ISO 8601 and its relatives */
	{ .text = "2026-03-14T09:26:53Z a", .expected = "2026-03-14 09:26:53" },
	{ .text = "2026-03-14T14:56:53.5+05:30 a", .expected = "2026-03-14 09:26:53.5" },
	{ .text = "2026-03-14T01:26:53,589793-0800 a", .expected = "2026-03-14 09:26:53.589793" },
	{ .text = "2026-03-14 09:26:53.589793238462 a",
	  .expected = "2026-03-14 09:26:53.589793238" },
	{ .text = "2026-03-14 12:26:53.589 +03 [1] LOG:", .expected = "2026-03-14 09:26:53.589" },
	{ .text = "2026-03-14 04:26:53 EST [1] LOG:", .expected = "2026-03-14 09:26:53" },
	{ .text = "2026-03-14 09:26:53,589-1234-INFO", .expected = "2026-03-14 09:26:53.589" },
	{ .text = "20260314T092653Z a", .expected = "2026-03-14 09:26:53" },
	{ .text = "2026-03-14T09:26Z a", .expected = "2026-03-14 09:26:00" },
	{ .text = "2016-12-31T23:59:60Z a", .expected = "2016-12-31 23:59:59" },
	{ .text = "2026/03/14 09:26:53 [error] a", .expected = "2026-03-14 09:26:53" },
	{ .text = "Sat 2026-03-14 10:26:53 CET host a", .expected = "2026-03-14 09:26:53" },
	{ .text = "<14>1 2026-03-14T09:26:53Z host a", .expected = "2026-03-14 09:26:53" },
	{ .text = "\033[32m2026-03-14 09:26:53\033[0m a", .expected = "2026-03-14 09:26:53" },
	{ .text = "I, [2026-03-14T09:26:53.5 #1] a", .expected = "2026-03-14 09:26:53.5" },
	{ .text = "2026-03-14 10:26:53 GMT+1 a", .expected = "2026-03-14 09:26:53" },
	/* Names of months */
	{ .text = "Mar 14 09:26:53 host a", .expected = "2026-03-14 09:26:53" },
	{ .text = "<34>Mar  4 09:26:53.25 host a", .expected = "2026-03-04 09:26:53.25" },
	{ .text = "M\303\244r 14 09:26:53 host a", .expected = "2026-03-14 09:26:53" },
	{ .text = "[Sat Mar 14 09:26:53 2026] a", .expected = "2026-03-14 09:26:53" },
	{ .text = "Sat Mar 14 10:26:53 CET 2026 a", .expected = "2026-03-14 09:26:53" },
	{ .text = "::1 - - [14/Mar/2026:10:26:53 +0100] a", .expected = "2026-03-14 09:26:53" },
	{ .text = "7:M 14 Mar 2026 09:26:53.589 * a", .expected = "2026-03-14 09:26:53.589" },
	{ .text = "14-Mar-2026 09:26:53.589 INFO a", .expected = "2026-03-14 09:26:53.589" },
	{ .text = "Sat, 14 Mar 2026 09:26:53 GMT a", .expected = "2026-03-14 09:26:53" },
	{ .text = "2026-03-13 9:26:53 p.m. a\n2026-03-13 9:26:54 p.m. b",
	  .expected = "2026-03-13 21:26:53\n2026-03-13 21:26:54" },
	{ .text = "Mar 14, 2026 9:26:53\342\200\257PM Main", .expected = "2026-03-14 21:26:53" },
	{ .text = "Mar 14, 2026 12:26:53 AM Main", .expected = "2026-03-14 00:26:53" },
	/* Digits alone */
	{ .text = "W0314 09:26:53.589793 1 a.go:1]", .expected = "2026-03-14 09:26:53.589793" },
	{ .text = "I20260314 09:26:53.589793 1 a.cc:1]",
	  .expected = "2026-03-14 09:26:53.589793" },
	{ .text = "03-14 09:26:53.589 1 1 I a", .expected = "2026-03-14 09:26:53.589" },
	{ .text = "14.03.2026 09:26:53 a", .expected = "2026-03-14 09:26:53" },
	{ .text = "51  09:26:53.589793 read(0", .expected = "2026-03-14 09:26:53.589793" },
	{ .text = "1773480413 a", .expected = "2026-03-14 09:26:53" },
	{ .text = "1773480413589 a", .expected = "2026-03-14 09:26:53.589" },
	{ .text = "1773480413589793 a", .expected = "2026-03-14 09:26:53.589793" },
	{ .text = "1773480413589793238 a", .expected = "2026-03-14 09:26:53.589793238" },
	{ .text = "1773480413,42,a", .expected = "2026-03-14 09:26:53" },
	{ .text = "msg=audit(1773480413.589:7): a", .expected = "2026-03-14 09:26:53.589" },
	{ .text = "[1773480413589ms][gc] a", .expected = "2026-03-14 09:26:53.589" },
	/* Relative */
	{ .text = "[    2.718281] a", .expected = "2.718281" },
	{ .text = "<6>[    2.718281][   T1] a", .expected = "2.718281" },
	{ .text = "kern  :info  : [    2.718281] a", .expected = "2.718281" },
	{ .text = "[    2.718281 <    0.000010>] a", .expected = "2.718281" },
	{ .text = "[<    1.000000>] a\n[<    0.500000>] b", .expected = "1\n1.5" },
	{ .text = "6,19,2718281,-;a", .expected = "2.718281" },
	{ .text = "[0,009s][gc] a", .expected = "0.009" },
	{ .text = "[9ms][gc] a", .expected = "0.009" },
	{ .text = "0.123: [GC a", .expected = "0.123" },
	{ .text = "  sh-1 [000] d..2. 12.500000: a", .expected = "12.5" },
	{ .text = "12.345 a", .expected = "12.345" },
	/* JSON */
	{ .text = "{\"ts\":1.7734804135897932e+09}", .expected = "2026-03-14 09:26:53.5897932" },
	{ .text = "{\"t\":{\"$date\":\"2026-03-14T09:26:53Z\"}}",
	  .expected = "2026-03-14 09:26:53" },
	{ .text = "{\"instant\":{\"epochSecond\":1773480413,\"nanoOfSecond\":5}}",
	  .expected = "2026-03-14 09:26:53.000000005" },
	{ .text = "{\"@t\":\"2026-03-14T10:26:53\\u002B01:00\"}",
	  .expected = "2026-03-14 09:26:53" },
	{ .text = "{\"log\":\"2001-02-03 04:05:06 a\",\"time\":\"2026-03-14T09:26:53Z\"}",
	  .expected = "2026-03-14 09:26:53" },
	/* Described by the user */
	{ .text = "14|03|26 09h26m53 a", .expected = "2026-03-14 09:26:53",
	  .settings = "format=%d|%m|%y %Hh%Mm%S" },
	{ .text = "2026-03-14 09.26.53,5 +0000", .expected = "2026-03-14 09:26:53.5",
	  .settings = "format=%F %H.%M.%S,%f %z" },
	{ .text = "1000000000 1773480413 a", .expected = "2026-03-14 09:26:53",
	  .settings = "column=2" },
	{ .text = "a b 1773480413\na 1773480414",
	  .expected = "2026-03-14 09:26:53\n2026-03-14 09:26:54", .settings = "column=-1" },
	{ .text = "a 250 b", .expected = "0.25", .settings = "column=2,unit=ms" },
	{ .text = "{\"time\":1000000000,\"job\":{\"end\":1773480413}}",
	  .expected = "2026-03-14 09:26:53", .settings = "column=job.end" },
	{ .text = "ts=1000000000 end=1773480413", .expected = "2026-03-14 09:26:53",
	  .settings = "column=end" },
	/* Not stamps */
	{ .text = "2026-02-30T09:26:53Z a", .message = "no timestamp found" },
	{ .text = "link 00:11:22:33:44:55", .message = "format=" },
	{ .text = "2026-03-14T09:26:53Z", .settings = "format=clf", .message = "format=clf" },
};

static const struct source_case entries[] = {
	{ .text = "2026-03-14 09:26:53 a\n  2026-03-14 09:26:54 b\nat 2026-03-14 09:26:55\n\n",
	  .expected = "2026-03-14 09:26:53 +2", .message = "2 lines with no timestamp" },
	{ .text = "-- banner --\n2026-03-14 09:26:53 a", .expected = "2026-03-14 09:26:53",
	  .message = "1 line not understood" },
	{ .text = "2026-03-14 09:26:53 a\r\nb\r\n2026-03-14 09:26:54 c\r",
	  .expected = "2026-03-14 09:26:53 +1\n2026-03-14 09:26:54" },
	{ .text = "\357\273\2772026-03-14 09:26:53 a\r2026-03-14 09:26:54 b",
	  .expected = "2026-03-14 09:26:53\n2026-03-14 09:26:54" },
	{ .text = "1773480415 a\n1773480413 b\n  c\n1773480414 d",
	  .expected = "2026-03-14 09:26:53 +1\n2026-03-14 09:26:54\n2026-03-14 09:26:55",
	  .message = "2 entries out of order" },
	{ .text = "/?t=2001-02-03T04:05:06Z 1773480413\n/?t=2001-02-03T04:05:06Z 1773480414",
	  .expected = "2026-03-14 09:26:53\n2026-03-14 09:26:54" },
	{ .text = "[a] 2026-03-14 09:26:53 x\n"
		  "[b c] 2026-03-14 09:26:54 y\n"
		  "since 2 2001-02-03 04:05:06\n"
		  "[d] 2026-03-14 09:26:55 z",
	  .expected = "2026-03-14 09:26:53\n2026-03-14 09:26:54 +1\n2026-03-14 09:26:55" },
	{ .text = "2026-03-14 09:26:53 WET paint\n"
		  "2026-03-14 09:26:54 a\n"
		  "2026-03-14 09:26:55 CAT food",
	  .expected = "2026-03-14 09:26:53\n2026-03-14 09:26:54\n2026-03-14 09:26:55" },
	{ .text = "host 1234567890 2026-03-14 09:26:53 a", .expected = "2026-03-14 09:26:53" },
	{ .text = "{\"ts\":1773480413}\n{\"time\":\"2026-03-14T09:26:54Z\"}",
	  .expected = "2026-03-14 09:26:53\n2026-03-14 09:26:54" },
	/* Within one minute, where little of a stamp is parsed */
	{ .text = "2026-03-14T09:26:53.5Z a\n"
		  "2026-03-14T09:26:53.75Z b\n"
		  "2026-03-14T09:26:54Z c\n"
		  "2026-03-14T09:26:55+01:00 d\n"
		  "2026-03-14T09:26:56+02:00 e",
	  .expected = "2026-03-14 07:26:56\n"
		      "2026-03-14 08:26:55\n"
		      "2026-03-14 09:26:53.5\n"
		      "2026-03-14 09:26:53.75\n"
		      "2026-03-14 09:26:54" },
	{ .text = "{\"abcde\":1,\"t\":1773480413500}\n"
		  "{\"a\":{\"b\":1,\"t\":1773480499000},\"t\":1773480414000}\n"
		  "{\"t\":1773480415250}\n"
		  "{\"a\":1,\"t\":1773480500000}",
	  .expected = "2026-03-14 09:26:53.5\n2026-03-14 09:26:54\n2026-03-14 09:26:55.25\n"
		      "2026-03-14 09:28:20" },
	{ .text = "a=1 ts=1773480413.5 b\na=1 to=1773480414.5 b\na=1 ts=1773480415.25 b",
	  .expected = "2026-03-14 09:26:53.5 +1\n2026-03-14 09:26:55.25" },
	{ .text = "h [14/Mar/2026:09:26:53 +0000] 1773480413.5",
	  .expected = "2026-03-14 09:26:53", .message = "column=4" },
	{ .text = "", .expected = "", .message = "empty" },
	{ .text = "[{\"time\":1773480413}]", .message = "jq" },
	{ .text = "\001\002\003\004\005 1773480413", .message = "binary" },
	{ .text = "PK\003\004", .message = "Save it as CSV" },
};

static const struct source_case choice[] = {
	/* A number must be credible as a time. */
	{ .text = "put blk_3718204455190283311\nput blk_1204417789902231870",
	  .message = "far from the file" },
	{ .text = "call 1425550147 a\ncall 2025550199 b\ncall 1215550123 c",
	  .message = "column=2" },
	{ .text = "1450000000000 1450030000000 a\n1450110000000 1450140000000 b",
	  .message = "unit=ns,clock=monotonic" },
	{ .text = "1450000000000 1450030000000 a\n1450110000000 1450140000000 b",
	  .expected = "1450\n1450.11", .settings = "column=1,unit=ns,clock=monotonic" },
	{ .text = "1100000000000 old\n1100000000250 log",
	  .expected = "2004-11-09 11:33:20\n2004-11-09 11:33:20.25" },
	{ .text = "n1 1100000000 a\nn2 1100000900 b\nn1 1100000060 c",
	  .expected = "2004-11-09 11:33:20\n2004-11-09 11:34:20\n2004-11-09 11:48:20" },
	{ .text = "260314 092653 7 INFO blk_1773480499000000000",
	  .expected = "2026-03-14 09:26:53" },
	{ .text = "120315 09:26:53.5 read(0) = 1\n120315 09:26:54.5 close(0) = 0",
	  .expected = "2026-03-14 09:26:53.5\n2026-03-14 09:26:54.5" },
	{ .text = "1200000001 2026-03-14 09:26:53\n1200000002 2026-03-14 09:26:59",
	  .expected = "2026-03-14 09:26:53\n2026-03-14 09:26:59" },
	/* It advances. */
	{ .text = "a.log.2026-03-14_11:00:00 2026-03-14 09:26:53 a",
	  .expected = "2026-03-14 09:26:53" },
	{ .text = "2026-03-14T11:00:00.log:2026-03-14 09:26:53 a",
	  .expected = "2026-03-14 09:26:53" },
	{ .text = "[2026-03-14 08:00:00] 2026-03-14 09:26:53\n"
		  "[2026-03-14 08:00:00] 2026-03-14 09:26:55\n"
		  "[2026-03-14 08:00:00] 2026-03-14 09:26:59",
	  .expected = "2026-03-14 09:26:53\n2026-03-14 09:26:55\n2026-03-14 09:26:59" },
	{ .text = "0.250 2026-03-14 09:26:53\n0.010 2026-03-14 09:26:54\n0.120 2026-03-14 09:26:55",
	  .expected = "2026-03-14 09:26:53\n2026-03-14 09:26:54\n2026-03-14 09:26:55" },
	{ .text = "x\n"
		  "x\n"
		  "x\n"
		  "x\n"
		  "x\n"
		  "x\n"
		  "x\n"
		  "x\n"
		  "x\n"
		  "x\n"
		  "x\n"
		  "x\n"
		  "x\n"
		  "x\n"
		  "x\n"
		  "x\n"
		  "x\n"
		  "x\n"
		  "x\n"
		  "x\n"
		  "key from 2019-01-02 03:04:05",
	  .message = "is on few lines" },
	/* It says more. */
	{ .text = "- 1100000000 Nov  9 03:33:20 a\n- 1100000005 Nov  9 03:33:25 b",
	  .expected = "2004-11-09 11:33:20\n2004-11-09 11:33:25" },
	{ .text = "- 1773480413 2026-03-14 02:26:53 a", .expected = "2026-03-14 09:26:53" },
	{ .text = "Mar 14 08:26:53 token expires 1773480413", .expected = "2026-03-14 08:26:53" },
	{ .text = "[14-Mar-2026 10:26:53 Europe/Berlin] a", .expected = "2026-03-14 09:26:53",
	  .message = "Europe/Berlin (+01:00), as the file" },
	{ .text = "Mar 14 10:26:53 h nginx: - [14/Mar/2024:10:26:53 +0100]",
	  .expected = "2024-03-14 09:26:53" },
	{ .text = "# Time: 2026-03-14T09:26:53.5Z\n"
		  "SET timestamp=1773480412;\n"
		  "SET timestamp=1773480413;\n"
		  "# Time: 2026-03-14T09:26:55.5Z\n"
		  "SET timestamp=1773480415;",
	  .expected = "2026-03-14 09:26:53.5 +2\n2026-03-14 09:26:55.5 +1" },
	{ .text = "# Time: 260310  9:26:53\nSET timestamp=1773134813;",
	  .expected = "2026-03-10 09:26:53 +1" },
	/* No part of it is dropped. */
	{ .text = "09:26:52:905 a\n09:26:53:7 b\n09:26:53:310 c",
	  .expected = "2026-03-14 09:26:52.905\n2026-03-14 09:26:53.007\n2026-03-14 09:26:53.31" },
	{ .text = "09:26:53.7 a\n09:26:53.85 b\n09:26:53.310 c",
	  .expected = "2026-03-14 09:26:53.007\n2026-03-14 09:26:53.085\n2026-03-14 09:26:53.31" },
	{ .text = "09:26:53.007 a\n09:26:53.310 b\n09:26:53.7 c",
	  .expected = "2026-03-14 09:26:53.007\n2026-03-14 09:26:53.31\n2026-03-14 09:26:53.7" },
	{ .text = "20260314-9:26:53:7|a\n20260314-9:26:53:85|b\n20260314-9:26:53:310|c",
	  .expected = "2026-03-14 09:26:53.007\n2026-03-14 09:26:53.085\n2026-03-14 09:26:53.31" },
	{ .text = "\033[2mMar \033[1m12\033[0m 09:26\033[0m:53\033[2m.5\033[0m a",
	  .expected = "2026-03-12 09:26:53.5" },
	{ .text = "Mar 12 09:26:53 2024 a", .expected = "2024-03-12 09:26:53" },
	{ .text = "Mar-12 09:26:53 a", .expected = "2026-03-12 09:26:53" },
	{ .text = "[2026-03-10][09:26:53][INFO] a\n[2026-03-12][09:26:53][INFO] b",
	  .expected = "2026-03-10 09:26:53\n2026-03-12 09:26:53" },
	{ .text = "date=2026-03-10 time=09:26:53 a", .expected = "2026-03-10 09:26:53" },
	{ .text = "09:26:53 13/03/2026 a", .expected = "2026-03-13 09:26:53" },
	{ .text = "{\"date\":\"2026-03-10\",\"time\":\"09:26:53\"}",
	  .expected = "2026-03-10 09:26:53" },
	{ .text = "[03.10 09:26:53] a", .message = "format='%m/%d %T'" },
	{ .text = "[03.10 09:26:53] a", .expected = "2026-03-10 09:26:53",
	  .settings = "format=%m.%d %T" },
	{ .text = "gc 1 @0.021s 1%: a\ngc 2 @1.5s 0%: b", .expected = "0.021\n1.5" },
	{ .text = "gc 1 @0.021s 1%: a", .expected = "0.021", .settings = "column=3" },
	/* The search goes on. */
	{ .text = "w | {\"a\":\"\",\"b\":\"\",\"c\":\"\",\"d\":\"\",\"t\":1773480413}\n"
		  "db | 2026-03-14 09:26:54 UTC b\n"
		  "w | {\"time\":\"2026-03-14T09:26:55Z\"}\n"
		  "w | {\"msg\":\"a b\",\"t\":1773480416}",
	  .expected = "2026-03-14 09:26:53\n"
		      "2026-03-14 09:26:54\n"
		      "2026-03-14 09:26:55\n"
		      "2026-03-14 09:26:56" },
	{ .text = "{\"r\":[{\"s\":[{\"t\":1773480413},{\"t\":1773480415}]}]}\n"
		  "{\"r\":[{\"s\":[]},{\"s\": [ {\"t\":1773480414} ]}]}\n"
		  "{\"r\":[{\"s\":[{\"a\":\"\\\"s\\\":[1]\",\"t\":1773480416}]}]}",
	  .expected = "2026-03-14 09:26:53\n"
		      "2026-03-14 09:26:54\n"
		      "2026-03-14 09:26:55\n"
		      "2026-03-14 09:26:56" },
	{ .text = "{\"time\":1773480413,\"steps\":[{\"time\":1773480415}]}",
	  .expected = "2026-03-14 09:26:53" },
	{ .text = "time=\"2026-03-14T09:26:59Z\" a\n"
		  "I0314 09:26:57.5 1 a.go:1]\n"
		  "I0314 09:20:00.5 1 a.go:1]\n"
		  "time=\"2026-03-14T09:10:00Z\" b\n"
		  "I0314 09:00:00.5 1 a.go:1]",
	  .expected = "2026-03-14 09:00:00.5\n"
		      "2026-03-14 09:10:00\n"
		      "2026-03-14 09:20:00.5\n"
		      "2026-03-14 09:26:57.5\n"
		      "2026-03-14 09:26:59" },
	{ .text = "0000-00-00 00:00:01.1 a\n  b\n2026-03-14 09:26:53.5 c",
	  .expected = "2026-03-14 09:26:53.5 +1\n2026-03-14 09:26:53.5",
	  .message = "before the clock was set" },
};

static const struct source_case stated[] = {
	{ .text = "#Date: 2026-03-01 23:59:00\n00:00:01 a\n#Date: 2026-03-05 10:00:00\n10:00:01 b",
	  .expected = "2026-03-02 00:00:01 +1\n2026-03-05 10:00:01",
	  .message = "as the file shows" },
	{ .text = "Power log, 1 Mar 2026\n23:00:00 a", .expected = "2026-03-01 23:00:00" },
	{ .text = "23:59:00 a\n--- Day changed Tue Mar 03 2026\n00:01:00 b",
	  .expected = "2026-03-02 23:59:00 +1\n2026-03-03 00:01:00" },
	{ .text = "#Date: 2026-03-01\n10:00:00 a", .expected = "2020-05-06 10:00:00",
	  .settings = "date=2020-05-06" },
	{ .text = "Date: 05/06/2025\n10:00:00 a", .message = "order=mdy (2025-05-06)" },
	{ .text = "Date: 05/06/2025\n10:00:00 a", .expected = "2025-05-06 10:00:00",
	  .settings = "order=mdy" },
	{ .text = "Log opened 2021-12-31\nJan  1 00:00:01 a", .expected = "2022-01-01 00:00:01" },
	{ .text = "Dec 31 23:59:59 h a\n"
		  "Jan  1 00:00:01 h [01/Jan/2024:00:00:00.9]\n"
		  "Jan  1 00:00:02 h [01/Jan/2024:00:00:01.9]",
	  .expected = "2023-12-31 23:59:59\n2024-01-01 00:00:01\n2024-01-01 00:00:02" },
	/* The dates of other things */
	{ .text = "app, built on 2019-03-04\napp 1.2 (2019-03-04)\nLinux 5.10.16\n10:00:00 a",
	  .expected = "2026-03-14 10:00:00" },
	{ .text = "-- Logs begin at Mon 2021-06-07 10:00:00 UTC --\nMar 14 09:26:53 a",
	  .expected = "2026-03-14 09:26:53" },
	{ .text = "Mar 14 09:26:53 a\n"
		  "Mar 14 09:26:54 b\n"
		  "Mar 14 09:26:55 renew on 2027-03-14 09:26:55",
	  .expected = "2026-03-14 09:26:53\n2026-03-14 09:26:54\n2026-03-14 09:26:55" },
	{ .text = "10:00:00 a\nsince 2020-01-01\n10:00:01 loaded 2020-01-01.csv",
	  .expected = "2026-03-14 10:00:00 +1\n2026-03-14 10:00:01" },
	/* Zones */
	{ .text = "2026-03-14 10:26:52 opened\n2026-03-14T10:26:53+0100: a",
	  .expected = "2026-03-14 09:26:52\n2026-03-14 09:26:53", .message = "neighbours'" },
	{ .text = "2026-03-14 09:26:52 opened\n2026-03-14T10:26:53+0100: a",
	  .expected = "2026-03-14 09:26:52\n2026-03-14 09:26:53" },
	{ .text = "2026-03-14 09:00:00 a\n2026-03-14 14:00:00 b",
	  .message = "zone=+02:00 (by the file's date)", .recording = "2026-03-14 09:26:50" },
	{ .text = "2026-03-14 09:00:00 a\n2026-03-14 14:00:00 b",
	  .expected = "2026-03-14 07:00:00\n2026-03-14 12:00:00", .settings = "zone=+02:00",
	  .recording = "2026-03-14 09:26:50" },
	{ .text = "2026-03-14 15:00:00 a\n2026-03-14 19:07:00 b",
	  .expected = "2026-03-14 15:00:00\n2026-03-14 19:07:00",
	  .message = "several other time zones", .recording = "2026-03-14 09:26:50" },
	/* Boots */
	{ .text = "[    0.000000] Linux version 6.12.1 (a@b)",
	  .expected = "2026-03-14 09:25:50", .recording = "2026-03-14 09:26:50" },
	{ .text = "[    0.000000] Linux version 6.12.10 (a@b)",
	  .message = "kernel 6.12.10, and the recording was made on 6.12.1.",
	  .recording = "2026-03-14 09:26:50" },
	{ .text = "[    0.000000] Linux version 6.1.0 (a@b)", .expected = "2026-03-14 09:00:00",
	  .settings = "start=2026-03-14T09:00:00Z", .recording = "2026-03-14 09:26:50" },
	{ .text = "[    0.000000] Linux version 6.12.1\n[    0.000000] Linux version 6.12.1",
	  .message = "line 2: another boot", .recording = "2026-03-14 09:26:50" },
};

static const struct source_case calendar[] = {
	/* Zones */
	{ .text = "2026-07-01 12:00:00 a", .expected = "2026-07-01 10:00:00",
	  .settings = "zone=CET-1CEST,M3.5.0,M10.5.0/3" },
	{ .text = "2026-03-14 14:56:53 a", .expected = "2026-03-14 09:26:53",
	  .settings = "zone=+05:30" },
	{ .text = "2026-03-14 11:26:53 a", .expected = "2026-03-14 09:26:53",
	  .settings = "zone=UTC+2" },
	{ .text = "2026-03-14 09:26:53Z a", .expected = "2026-03-14 09:26:53",
	  .settings = "zone=+02:00", .message = "stamps that do not say" },
	{ .text = "2026-03-14 17:26:53 CST a", .message = "zone=" },
	{ .text = "2026-03-14 17:26:53 CST a", .expected = "2026-03-14 09:26:53",
	  .settings = "zone=+08:00" },
	{ .text = "2026-03-29 01:59:59 a\n2026-03-29 03:00:00 b",
	  .expected = "2026-03-29 00:59:59\n2026-03-29 01:00:00",
	  .settings = "zone=CET-1CEST,M3.5.0,M10.5.0/3" },
	{ .text = "2026-10-25 02:59:59 a\n"
		  "2026-10-25 02:59:58 late\n"
		  "2026-10-25 02:00:01 b\n"
		  "2026-10-25 02:45:00 c\n"
		  "2026-10-25 03:00:00 d",
	  .expected = "2026-10-25 00:59:58\n"
		      "2026-10-25 00:59:59\n"
		      "2026-10-25 01:00:01\n"
		      "2026-10-25 01:45:00\n"
		      "2026-10-25 02:00:00",
	  .settings = "zone=CET-1CEST,M3.5.0,M10.5.0/3", .message = "hour that repeats" },
	{ .text = "2026-10-25 02:30:00 a", .expected = "2026-10-25 01:30:00",
	  .settings = "zone=CET-1CEST,M3.5.0,M10.5.0/3", .recording = "2026-10-25 01:29:55" },
	{ .text = "2026-03-14 11:26:53 a", .expected = "2026-03-14 11:26:53",
	  .message = "zone=+02:00", .recording = "2026-03-14 09:26:50" },
	{ .text = "2026-03-14 03:56:53 a", .expected = "2026-03-14 03:56:53",
	  .message = "zone=-05:30", .recording = "2026-03-14 09:26:50" },
	{ .text = "2026-03-14 10:26:53Z a", .expected = "2026-03-14 10:26:53",
	  .message = "offset=-60min", .recording = "2026-03-14 09:26:50" },
	{ .text = "2026-03-11 09:26:53 a", .expected = "2026-03-11 09:26:53",
	  .message = "days before the recording", .recording = "2026-03-14 09:26:50" },
	/* A serial number, and a date in an order that is not yet known */
	{ .text = "1700000001 14/03/2026 09:26:53 a\n1700000002 14/03/2026 09:26:59 b",
	  .expected = "2026-03-14 09:26:53\n2026-03-14 09:26:59" },
	/* No year */
	{ .text = "Dec 31 23:59:59 a\nJan  1 00:00:01 b",
	  .expected = "2025-12-31 23:59:59\n2026-01-01 00:00:01", .message = "file's own date" },
	{ .text = "Dec 31 23:59:59 a\nJan  1 00:00:01 b",
	  .expected = "2019-12-31 23:59:59\n2020-01-01 00:00:01",
	  .recording = "2020-01-01 00:00:00" },
	{ .text = "Jan  1 00:00:01 a", .expected = "2020-01-01 00:00:01",
	  .recording = "2019-12-31 23:59:55" },
	{ .text = "Jan  5 00:00:00 a\nAug  5 00:00:00 b",
	  .expected = "2025-01-05 00:00:00\n2025-08-05 00:00:00" },
	{ .text = "Feb 29 10:00:00 a", .expected = "2024-02-29 10:00:00" },
	{ .text = "Feb 29 10:00:00 a", .expected = "2020-02-29 10:00:00",
	  .settings = "date=2020" },
	/* No date */
	{ .text = "23:59:59 a\n00:00:01 b",
	  .expected = "2026-03-13 23:59:59\n2026-03-14 00:00:01" },
	{ .text = "23:59:59 a\n00:00:01 b",
	  .expected = "2020-05-05 23:59:59\n2020-05-06 00:00:01",
	  .recording = "2020-05-06 00:00:00" },
	{ .text = "00:00:01 a\n23:59:59 late",
	  .expected = "2020-05-05 23:59:59\n2020-05-06 00:00:01", .settings = "date=2020-05-06" },
	{ .text = "00:30:00 a", .expected = "2020-05-05 22:30:00",
	  .settings = "zone=CET-1CEST,M3.5.0,M10.5.0/3", .recording = "2020-05-05 22:29:58" },
	{ .text = "09:26:53 a", .settings = "date=2020", .message = "YYYY-MM-DD" },
	/* The order of day and month */
	{ .text = "05/06/2026 09:26:53 a",
	  .message = "order=dmy (2026-06-05) or order=mdy (2026-05-06)" },
	{ .text = "05/06/2026 09:26:53 a", .expected = "2026-05-06 09:26:53",
	  .settings = "order=mdy" },
	{ .text = "05/06/2026 09:26:53 a", .expected = "2026-06-05 09:26:53",
	  .recording = "2026-06-05 09:26:50", .message = "assumed from the recording" },
	{ .text = "05/06/2026 09:26:53 a\n05/13/2026 09:26:53 b",
	  .expected = "2026-05-06 09:26:53\n2026-05-13 09:26:53" },
	{ .text = "05/05/2026 09:26:53 a", .expected = "2026-05-05 09:26:53" },
	{ .text = "21/06/25 09:26:53 a", .message = "order=ymd (2021-06-25)" },
};

static const struct source_case clocks[] = {
	{ .text = "[   63.500000] a", .expected = "2026-03-14 09:26:53.5",
	  .message = "monotonic", .recording = "2026-03-14 09:26:50" },
	{ .text = "[  103.500000] a", .expected = "2026-03-14 09:26:53.5",
	  .settings = "clock=boottime", .recording = "2026-03-14 09:26:50" },
	{ .text = "[   63.500000] a", .expected = "63.5", .settings = "clock=perf",
	  .message = "--clock-correlate", .recording = "2026-03-14 09:26:50" },
	{ .text = "[63500000000ns][gc] a", .expected = "2026-03-14 09:26:53.5",
	  .recording = "2026-03-14 09:26:50" },
	{ .text = "[2500000000ns][gc] a", .expected = "2026-03-14 09:26:53.5",
	  .recording = "2026-03-14 09:26:50" },
	{ .text = "[2.500s][gc] a", .expected = "2026-03-14 09:26:53.5", .message = "process 42",
	  .recording = "2026-03-14 09:26:50" },
	{ .text = "[2.500s][gc] a", .settings = "pid=7", .message = "process 7",
	  .recording = "2026-03-14 09:26:50" },
	{ .text = "[2.500s][gc] a", .expected = "2026-03-14 09:26:53.5",
	  .settings = "start=2026-03-14T10:26:51+01:00" },
	{ .text = "00:00:02.5 a", .expected = "2026-03-14 09:26:53.5",
	  .settings = "start=2026-03-14 09:26:51" },
	{ .text = "1773480413 a", .expected = "2026-03-14 07:56:52.5",
	  .settings = "offset=-1h30m0.5s" },
	{ .text = "1773480413 a", .settings = "start=2026-03-14T09:26:51Z", .message = "offset=" },
	{ .text = "a", .settings = "zone=Mars/Olympus", .message = "zone=Mars/Olympus" },
	{ .text = "a", .settings = "offset=5", .message = "with its unit" },
	{ .text = "a", .settings = "format=%Q", .message = "pattern" },
	{ .text = "a", .settings = "volts=3", .message = "no setting 'volts'" },
};

static int test__forms(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return source_cases__run(forms, ARRAY_SIZE(forms), SOURCE_LOG, read_log);
}

static int test__entries(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return source_cases__run(entries, ARRAY_SIZE(entries), SOURCE_LOG, read_log);
}

static int test__choice(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return source_cases__run(choice, ARRAY_SIZE(choice), SOURCE_LOG, read_log);
}

static int test__stated(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return source_cases__run(stated, ARRAY_SIZE(stated), SOURCE_LOG, read_log);
}

static int test__calendar(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return source_cases__run(calendar, ARRAY_SIZE(calendar), SOURCE_LOG, read_log);
}

static int test__clocks(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return source_cases__run(clocks, ARRAY_SIZE(clocks), SOURCE_LOG, read_log);
}

static struct test_case tests__source_log[] = {
	TEST_CASE("Source readers: timestamp forms", forms),
	TEST_CASE("Source readers: entries", entries),
	TEST_CASE("Source readers: the choice of stamp", choice),
	TEST_CASE("Source readers: what a file states", stated),
	TEST_CASE("Source readers: zones, years and dates", calendar),
	TEST_CASE("Source readers: clocks and settings", clocks),
	{ .name = NULL, }
};

struct test_suite suite__source_log = {
	.desc = "Source readers: logs",
	.test_cases = tests__source_log,
};
