/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_PROFILE_H
#define __PERF_RECORDING_PROFILE_H

#include <stdbool.h>

struct evlist;
struct evsel;

/*
 * Is this a marker event that only annotates the profile of another event?
 * Alone or in a group, it has a profile of its own: who wrote the markers.
 */
bool evsel__only_annotates(struct evsel *evsel);

/* Is it neither that, nor the event of the clock anchors, nor a dummy? */
bool evsel__has_profile(struct evsel *evsel);

/* Is the first event the only one with a profile to show? */
bool evlist__has_one_profile(struct evlist *evlist);

#endif /* __PERF_RECORDING_PROFILE_H */
