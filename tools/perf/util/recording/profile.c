// SPDX-License-Identifier: GPL-2.0
/*
 * Keep markers out of the way of the profile that they annotate.
 */
#include "util/recording/profile.h"

#include "util/evlist.h"
#include "util/marker/event.h"
#include "util/recording/span-events.h"
#include "util/recording/wait-event.h"

bool evsel__only_annotates(struct evsel *evsel)
{
	struct evsel *other;

	if (!evsel__is_marker(evsel))
		return evsel__explains_waits(evsel) || evsel__only_bounds_spans(evsel);
	/* Nothing was running when the recorder's own markers were made up. */
	if (evsel__is_recorders_marker(evsel))
		return true;
	if (evsel__leader(evsel)->core.nr_members > 1)
		return false;

	evlist__for_each_entry(evsel->evlist, other) {
		if (!evsel__is_marker(other) && !evsel__is_dummy_event(other) &&
		    !evsel__only_annotates(other))
			return true;
	}
	return false;
}

bool evsel__has_profile(struct evsel *evsel)
{
	return !evsel__is_dummy_event(evsel) && !evsel__only_annotates(evsel);
}

bool evlist__has_one_profile(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel != evlist__first(evlist) && evsel__has_profile(evsel))
			return false;
	}
	return !evsel__only_annotates(evlist__first(evlist));
}
