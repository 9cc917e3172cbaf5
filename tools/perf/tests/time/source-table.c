// SPDX-License-Identifier: GPL-2.0
#include <linux/compiler.h>
#include <linux/kernel.h>
#include "source-case.h"
#include "tests/tests.h"
#include "util/logs/table.h"

/* Each row's time, the seconds of its interval, and its values. */
static int read_table(FILE *out, const struct source_spec *spec, struct source_context *ctx)
{
	struct table_reader *reader;
	struct table_row row;
	int ret = table_reader__open(&reader, spec, ctx);

	while (ret >= 0 && (ret = table_reader__next(reader, &row)) > 0) {
		source_case__print_time(out, table_reader__info(reader), row.time_ns);
		if (row.start_ns != row.time_ns)
			fprintf(out, " (%g)", (row.time_ns - row.start_ns) / 1e9);
		for (unsigned int i = 0; i < row.nr_values; i++) {
			const struct table_value *value = &row.values[i];

			fprintf(out, " %s=", value->series->label);
			if (value->available)
				fprintf(out, "%g%s", value->value, value->series->unit);
			else
				fputs("n/a", out);
		}
		fputc('\n', out);
	}
	table_reader__close(reader);
	return ret;
}

static const struct source_case shapes[] = {
	{ .text = "time,p (W)\n0,1.5\n1,2", .expected = "0 p=1.5W\n1 p=2W" },
	{ .text = "time;p [W]\r\n0;1,5\r\n;\r\n1;2\r\n", .expected = "0 p=1.5W\n1 p=2W" },
	{ .text = "\357\273\277\"time\"\t\"p / W\"\n\"0\"\t\"1.5\"\n\"1\"\t\"2\"",
	  .expected = "0 p=1.5W\n1 p=2W" },
	{ .text = "sep=|\ntime|p in W\n0|1.5\n1|2", .expected = "0 p=1.5W\n1 p=2W" },
	{ .text = "time  p (W)\n0  1.5\n1  2", .expected = "0 p=1.5W\n1 p=2W" },
	{ .text = "time  p\n0  1.5 W\n1  2 W", .expected = "0 p=1.5W\n1 p=2W" },
	{ .text = "time:p\n0:1.5W\n1:2000 mW", .expected = "0 p=1.5W\n1 p=2W",
	  .settings = "separator=:" },
	{ .text = "p,time,\n1.5 W,0,\n2 W,1,", .expected = "0 p=1.5W\n1 p=2W" },
	{ .text = "Bench 3,\nRate,1000\n\ntime,p\ns,W\n0,1.5\ntime,p\ns,W\n1,2\nTotal,3.5",
	  .expected = "0 p=1.5W\n1 p=2W", .message = "no time (line 10)" },
	{ .text = "| time | p (W) |\n|---|---|\n| 0 | 1.5 |\n| 1 | 2 |",
	  .expected = "0 p=1.5W\n1 p=2W" },
	{ .text = "time,p (W)\n# warm, fan off\n1,2\n0,1.5", .expected = "0 p=1.5W\n1 p=2W",
	  .message = "1 row out of order" },
	{ .text = "0 1.5\n1 2", .expected = "0 column2=1.5\n1 column2=2" },
	{ .text = "time,0,12V\n0,1,2", .expected = "0 0=1 12V=2" },
	{ .text = "time,p,p\n0,1,2", .expected = "0 p=1 p#3=2" },
	{ .text = "time,gpu0,,gpu1\n,p,t,p\n0,1,2,3", .expected = "0 gpu0 p=1 gpu0 t=2 gpu1 p=3" },
	{ .text = "time,p\n", .expected = "", .message = "0 rows" },
	{ .text = "time,p\n0,1,5\n1,2,5", .message = "separator=" },
	{ .text = "n,p\n1,5\n2,6", .message = "column=" },
	{ .text = "time,p\n0,\"1\n1,2\n2,3", .message = "quote" },
	{ .text = "{\"interval\":1}", .message = "JSON" },
	{ .text = " r swpd us\n 1 0 5\n 1 0 7", .message = "with -t" },
};

static const struct source_case headings[] = {
	{ .text = "time,TIMER/s,Idle time/s,Run time / ms\n0,1,2,3",
	  .expected = "0 TIMER/s=1 Idle time/s=2 Run time=3ms" },
	{ .text = "# Time PID %CPU Command\n1773480413 7 1.5 srv --port 81 -j 4\n1773480413 8 2 sh",
	  .expected = "2026-03-14 09:26:53 %CPU[PID=7]=1.5%\n2026-03-14 09:26:53 %CPU[PID=8]=2%",
	  .settings = "key=PID" },
	{ .text = "time,rail,io\ns,W,mW\nchannel,A1,A2\n0,1,2", .expected = "0 rail=1W io=2mW" },
	{ .text = "Host,,CPU,,Rail (mW),\nDate,Time,load,temp,io,core\n2026-03-14,09:26:53,1,2,3,4",
	  .expected = "2026-03-14 09:26:53 CPU load=1 CPU temp=2 Rail io=3mW Rail core=4mW" },
	{ .text = "System,System,System,Proc Energy (Joules)\n"
		  "Date,Time,IPC,SKT0\n"
		  "2026-03-14,09:26:53,1,20\n"
		  "2026-03-14,09:26:55,2,10",
	  .expected = "2026-03-14 09:26:53 System IPC=1 Proc Energy SKT0=20J\n"
		      "2026-03-14 09:26:55 (2) System IPC=2 Proc Energy SKT0=10J" },
	{ .text = ",left,,right\ntime,p,t,p\n0,1,2,3",
	  .expected = "0 left p=1 left t=2 right p=3" },
	{ .text = "Bench,3b,,\ntime,p,q,r\n0,1,2,3", .expected = "0 p=1 q=2 r=3" },
	{ .text = "#time,current,voltage,power,charge,energy\n0,1,2,3,4,5",
	  .expected = "0 current=1A voltage=2V power=3W charge=4As energy=5J" },
	{ .text = "time,power\n0,5", .expected = "0 power=5", .message = "unit=power:UNIT" },
	{ .text = "t,power,i (A)\n500,5,2", .expected = "0.5 power=5mW i=2uA",
	  .settings = "unit=t:ms,unit=power:mW,unit=3:uA" },
	{ .text = "time,p\n0,5", .message = "no column for unit=q:W", .settings = "unit=q:W" },
	{ .text = "System time  Power draw (W)  Fan speed\n09:26:53     1.5             900",
	  .expected = "2026-03-14 09:26:53 Power draw=1.5W Fan speed=900" },
	/* Dates in titles */
	{ .text = "Linux 6.1.0 (h) 02/03/2025 _x86_64_\n\n09:26:52 CPU %usr\n09:26:53 all 3",
	  .message = "order=mdy (2025-02-03)" },
	{ .text = "Linux 6.1.0 (h) 02/20/25\n"
		  "09:26:52 CPU %usr\n"
		  "09:26:53 all 3\n"
		  "Linux 6.1.0 (h) 02/23/25\n"
		  "09:26:52 CPU %usr\n"
		  "09:26:53 all 4",
	  .expected = "2025-02-20 09:26:53 %usr[CPU=all]=3%\n2025-02-23 09:26:53 %usr[CPU=all]=4%",
	  .settings = "rows=point" },
	{ .text = "Bench run 2026-03-01\ntime,p\n09:26:53,1",
	  .expected = "2026-03-01 09:26:53 p=1" },
	{ .text = "time,p,note\n09:26:53,1,date of 2020-01-01",
	  .expected = "2026-03-14 09:26:53 p=1" },
};

static const struct source_case numbers[] = {
	{ .text = "time;a;b;c\n0;1.234,5;1\302\240234,5;1.234",
	  .expected = "0 a=1234.5 b=1234.5 c=1234" },
	{ .text = "time,a,b\n0,\"1,234.5\",\"1,234\"", .expected = "0 a=1234.5 b=1234" },
	{ .text = "time;a\n0;1,234", .expected = "0 a=1.234", .message = "decimal=" },
	{ .text = "time,a\n0,\"1,234\"", .message = "1,234 is ambiguous" },
	{ .text = "time,a\n0,\"1,234\"", .expected = "0 a=1234", .settings = "decimal=point" },
	{ .text = "time,a,b,c,d\n0,\342\210\2221,(2),3-,4E-3",
	  .expected = "0 a=-1 b=-2 c=-3 d=0.004" },
	{ .text = "time,a,b,c\n0,[N/A],NaN,\n1,1,2,3",
	  .expected = "0 a=n/a b=n/a c=n/a\n1 a=1 b=2 c=3" },
	{ .text = "time,a (W)\n0,ca. 5\n1,5 V\n2,5", .expected = "0 a=n/a\n1 a=n/a\n2 a=5W",
	  .message = "2 cells not understood" },
	{ .text = "time,I (\302\265A),e_uj,Temp (inlet),channel A\n0,1,2,3,4",
	  .expected = "0 I=1uA e_uj=2uJ Temp (inlet)=3 channel A=4" },
	{ .text = "time,I (mA)\n0,500", .expected = "0 I=500mA I*3.3V=1.65W",
	  .settings = "volts=3.3" },
};

static const struct source_case stamps[] = {
	{ .text = "Time (ms),p\n-0.5,1\n\"1,000.5\",2", .expected = "-0.0005 p=1\n1.0005 p=2" },
	{ .text = "ts,p\n1773480413589,1", .expected = "2026-03-14 09:26:53.589 p=1" },
	{ .text = "Time,Date,p\n09:26:53,2026-03-14,1", .expected = "2026-03-14 09:26:53 p=1" },
	{ .text = "Date,Time,p\n46095,09:26:53,1", .expected = "2026-03-14 09:26:53 p=1" },
	{ .text = "Time,p\n3/14/2026 9:26,1", .expected = "2026-03-14 09:26:00 p=1" },
	{ .text = "Time (UTC),p\n2026-03-14 09:26:53,1", .expected = "2026-03-14 09:26:53 p=1",
	  .settings = "zone=+02:00" },
	{ .text = "Elapsed,p\n00:01:02.5,1", .expected = "62.5 p=1" },
	{ .text = "Time,p\n46095.5,1", .message = "format=serial" },
	{ .text = "Time,p\n46095.5,1", .expected = "2026-03-14 12:00:00 p=1",
	  .settings = "format=serial" },
	{ .text = "n,p\n250,1", .expected = "0.25 p=1", .settings = "column=n,unit=ms" },
	{ .text = "n,p\n250,1", .settings = "column=m", .message = "columns are: n, p" },
	{ .text = "Start time,2026-03-14 09:26:50\ntime,p\n3,1",
	  .expected = "2026-03-14 09:26:53 p=1" },
	{ .text = "09:26:53 -12 5", .expected = "2026-03-14 09:26:53 column2=-12 column3=5" },
	{ .text = "mW,when\n1,1773480413\n2,1773480414",
	  .expected = "2026-03-14 09:26:53 mW=1mW\n2026-03-14 09:26:54 mW=2mW" },
	{ .text = "bytes_in,time\n1773480413,0\n1773480414,1",
	  .expected = "0 bytes_in=1.77348e+09\n1 bytes_in=1.77348e+09" },
	{ .text = "time,p\n0,1\nerror,bad time\n1,2", .expected = "0 p=1\n1 p=2" },
	{ .text = "Time,p\n9:26:53.7,1\n9:26:53.310,2",
	  .expected = "2026-03-14 09:26:53.007 p=1\n2026-03-14 09:26:53.31 p=2" },
	/* Alignment */
	{ .text = "time,p\n100,1\n101,2",
	  .expected = "2026-03-14 09:26:52 p=1\n2026-03-14 09:26:53 p=2", .settings = "align=on",
	  .recording = "2026-03-14 09:26:50" },
	{ .text = "time (ms),p\n500,1\n1500,2",
	  .expected = "2026-03-14 09:26:51 p=1\n2026-03-14 09:26:52 p=2",
	  .settings = "align=on@1500", .recording = "2026-03-14 09:26:50" },
	{ .text = "time,p\n10,1\n12.5,2\n15,3",
	  .expected = "2026-03-14 09:26:52 p=1\n2026-03-14 09:26:55 p=2\n2026-03-14 09:26:58 p=3",
	  .settings = "align=on@10s,align=off@15s", .message = "ppm slow",
	  .recording = "2026-03-14 09:26:50" },
	{ .text = "time,p\n2001-01-01 00:00:00,1\n2001-01-01 00:00:04,2",
	  .expected = "2026-03-14 09:26:49 p=1\n2026-03-14 09:26:53 p=2",
	  .settings = "align=on@00:00:03", .recording = "2026-03-14 09:26:50" },
	{ .text = "time,p\n0,1\n6000,2", .settings = "align=on,align=off", .message = "unit=",
	  .recording = "2026-03-14 09:26:50" },
	{ .text = "time,p\n0,1", .settings = "align=of", .message = "no marker named 'of'",
	  .recording = "2026-03-14 09:26:50" },
	{ .text = "time,p\n0,1", .settings = "align=on", .message = "needs a recording" },
};

static const struct source_case keys[] = {
	{ .text = "time,cpu,p\n0,0,1\n0,1,2\n1,0,3\n1,1,4",
	  .expected = "0 p[cpu=0]=1\n0 p[cpu=1]=2\n1 p[cpu=0]=3\n1 p[cpu=1]=4" },
	{ .text = "time,cpu,p\n0,9,1\n0,5,2\n1,7,3\n1,3,4",
	  .expected = "0 cpu=9 p=1\n0 cpu=5 p=2\n1 cpu=7 p=3\n1 cpu=3 p=4" },
	{ .text = "time,index,p\n0,0,1\n1,1,2\n2,2,3",
	  .expected = "0 index=0 p=1\n1 index=1 p=2\n2 index=2 p=3" },
	{ .text = "time,rack,p\n0,a,1\n1,a,2\n0,b,3\n1,b,4",
	  .expected = "0 p[rack=a]=1\n0 p[rack=b]=3\n1 p[rack=a]=2\n1 p[rack=b]=4" },
	{ .text = "time,state,p\n0,idle,1\n1,busy,2\n2,busy,3",
	  .expected = "0 p=1\n1 p=2\n2 p=3", .message = "no readings: state" },
	{ .text = "time,state,p\n0,idle,1\n1,busy,2",
	  .expected = "0 p[state=idle]=1\n1 p[state=busy]=2", .settings = "key=state" },
	{ .text = "time,pid,p\n0,7,1", .expected = "0 pid=7 p=1", .settings = "key=none" },
	{ .text = "time,p\n0,1", .settings = "key=gpu", .message = "key=gpu" },
	{ .text = "time,pid\n0,7", .message = "no column of numbers" },
	/* Intervals */
	{ .text = "time,e (J)\n1,1\n3,2", .expected = "1 e=1J\n3 (2) e=2J",
	  .settings = "rows=interval" },
	{ .text = "1.000000000,5,,faults,1,100.00\n1.500000000,6,,faults,1,100.00",
	  .expected = "1 (1) faults=5\n1.5 (0.5) faults=6" },
	{ .text = "1.000000000,CPU1,100,34,msec,task-clock,1,100,00",
	  .expected = "1 (1) task-clock[CPU1]=100.34ms" },
	{ .text = "# time counts unit events\n"
		  "1.000000000 6,102 faults # 6 K/sec\n"
		  "1.000000000 <not counted> msec task-clock",
	  .expected = "1 (1) faults=6102\n1 (1) task-clock=n/a" },
	{ .text = "# hostname;interval;timestamp;INTR;CPU*\nh;5;1773480413;sum;3;1;2",
	  .expected = "2026-03-14 09:26:53 (5) all[INTR=sum]=3 CPU0[INTR=sum]=1 CPU1[INTR=sum]=2" },
	{ .text = "#Date Time gpu pwr\n#YYYYMMDD HH:MM:SS Idx W\n20260314 09:26:53 0 61",
	  .expected = "2026-03-14 09:26:53 pwr[gpu=0]=61W" },
};

static int test__shapes(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return source_cases__run(shapes, ARRAY_SIZE(shapes), SOURCE_TABLE, read_table);
}

static int test__headings(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return source_cases__run(headings, ARRAY_SIZE(headings), SOURCE_TABLE, read_table);
}

static int test__numbers(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return source_cases__run(numbers, ARRAY_SIZE(numbers), SOURCE_TABLE, read_table);
}

static int test__stamps(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return source_cases__run(stamps, ARRAY_SIZE(stamps), SOURCE_TABLE, read_table);
}

static int test__keys(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return source_cases__run(keys, ARRAY_SIZE(keys), SOURCE_TABLE, read_table);
}

static struct test_case tests__source_table[] = {
	TEST_CASE("Source readers: separators and headers", shapes),
	TEST_CASE("Source readers: headings and titles", headings),
	TEST_CASE("Source readers: numbers and units", numbers),
	TEST_CASE("Source readers: time columns", stamps),
	TEST_CASE("Source readers: keys and intervals", keys),
	{ .name = NULL, }
};

struct test_suite suite__source_table = {
	.desc = "Source readers: tables",
	.test_cases = tests__source_table,
};
