/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_PRINT_H
#define __PERF_LATENCY_PRINT_H

#include <stdio.h>
#include <jansson.h>
#include "util/latency/result.h"

/* What is known before a run, and then what it found. */
void latency_text__intro(FILE *out, const struct latency_result *result);
int latency_text__report(FILE *out, const struct latency_result *result);
/* A line for --watch, and one in the format of hwlatdetect's --report. */
void latency_text__gap(FILE *out, const struct latency_gap *gap);
void latency_text__sample(FILE *out, const struct latency_gap *gap);

void latency_svg__print(FILE *out, const struct latency_result *result);

#define LATENCY_JSON_VERSION	1

/* These return NULL when out of memory. */
json_t *latency_json__result(const struct latency_result *result);
json_t *latency_json__settings(const struct latency_settings *settings);
json_t *latency_json__platform(const struct latency_platform *platform);
json_t *latency_json__period(const struct latency_result *result, unsigned int period);
/* They take over @value, and return their first argument or, having freed it, NULL. */
json_t *latency_json__append(json_t *array, json_t *value);
json_t *latency_json__set(json_t *object, const char *key, json_t *value);

struct latency_member {
	const char	*key;
	json_t		*value;
};

/* Takes over the values of @members, which end with an empty one. */
json_t *latency_json__object(const struct latency_member *members);
/* Takes over @json, which may be NULL. */
int latency_json__print(FILE *out, json_t *json);

void latency_diff__print(FILE *out, const struct latency_result *before,
			 const struct latency_result *after);
json_t *latency_diff__json(const struct latency_result *before,
			   const struct latency_result *after);

#endif /* __PERF_LATENCY_PRINT_H */
