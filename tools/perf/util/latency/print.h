/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_PRINT_H
#define __PERF_LATENCY_PRINT_H

#include <stdio.h>
#include "util/latency/result.h"
#include "util/text/json.h"

/* What is known before a run, and then what it found. */
void latency_text__intro(FILE *out, const struct latency_result *result);
int latency_text__report(FILE *out, const struct latency_result *result);
/* A line for --watch, and one in the format of hwlatdetect's --report. */
void latency_text__gap(FILE *out, const struct latency_gap *gap);
void latency_text__sample(FILE *out, const struct latency_gap *gap);

void latency_svg__print(FILE *out, const struct latency_result *result);

#define LATENCY_JSON_VERSION	1

void latency_json__result(struct json_writer *json, const char *key,
			  const struct latency_result *result);
/* Members of the object at hand: the method, machine and settings; those of a period */
void latency_json__intro(struct json_writer *json, const struct latency_result *result);
void latency_json__period(struct json_writer *json, const struct latency_result *result,
			  unsigned int idx);

void latency_diff__print(FILE *out, const struct latency_result *before,
			 const struct latency_result *after);
void latency_diff__json(struct json_writer *json, const struct latency_result *before,
			const struct latency_result *after);

#endif /* __PERF_LATENCY_PRINT_H */
