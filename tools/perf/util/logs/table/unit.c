// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "util/text/scan.h"
#include "util/logs/table/unit.h"
#include "util/walltime/duration.h"

#define MILLI	0.001
#define MICRO	0.000001
#define NANO	0.000000001
#define KIB	1024.0

/*
 * In the order of trial, which decides when letter case is ignored: "mw" is
 * milliwatts. "MW" is so too, as no computer draws megawatts and spreadsheets
 * do put headings in capitals. Units of time are those of every duration.
 */
static const struct {
	const char *name;
	enum table_quantity quantity;
	double scale;
	const char *spellings;
} units[] = {
	{ "W",    TABLE_POWER,   1,	 "watt watts" },
	{ "mW",   TABLE_POWER,   MILLI,	 "milliwatt milliwatts" },
	{ "uW",   TABLE_POWER,   MICRO,	 "microwatt microwatts" },
	{ "nW",   TABLE_POWER,   NANO,	 "" },
	{ "kW",   TABLE_POWER,   1e3,	 "kilowatt kilowatts" },
	{ "J",    TABLE_ENERGY,  1,	 "joule joules Ws" },
	{ "mJ",   TABLE_ENERGY,  MILLI,	 "millijoule millijoules" },
	{ "uJ",   TABLE_ENERGY,  MICRO,	 "microjoule microjoules" },
	{ "nJ",   TABLE_ENERGY,  NANO,	 "" },
	{ "kJ",   TABLE_ENERGY,  1e3,	 "" },
	{ "Wh",   TABLE_ENERGY,  3600,	 "" },
	{ "mWh",  TABLE_ENERGY,  3.6,	 "" },
	{ "uWh",  TABLE_ENERGY,  0.0036, "" },
	{ "kWh",  TABLE_ENERGY,  3.6e6,	 "" },
	{ "A",    TABLE_CURRENT, 1,	 "amp amps ampere amperes" },
	{ "mA",   TABLE_CURRENT, MILLI,	 "milliamps" },
	{ "uA",   TABLE_CURRENT, MICRO,	 "microamps" },
	{ "nA",   TABLE_CURRENT, NANO,	 "" },
	{ "V",    TABLE_VOLTAGE, 1,	 "volt volts" },
	{ "mV",   TABLE_VOLTAGE, MILLI,	 "millivolts" },
	{ "uV",   TABLE_VOLTAGE, MICRO,	 "" },
	{ "B",    TABLE_SIZE,    1,	 "byte bytes" },
	{ "kB",   TABLE_SIZE,    1e3,	 "" },
	{ "MB",   TABLE_SIZE,    1e6,	 "" },
	{ "GB",   TABLE_SIZE,    1e9,	 "" },
	{ "KiB",  TABLE_SIZE,    KIB,	 "" },
	{ "MiB",  TABLE_SIZE,    KIB * KIB, "" },
	{ "GiB",  TABLE_SIZE,    KIB * KIB * KIB, "" },
	{ "TiB",  TABLE_SIZE,    KIB * KIB * KIB * KIB, "" },
	{ "%",    TABLE_OTHER,   1,	 "pct percent" },
	{ "C",    TABLE_OTHER,   1,	 "\u00b0C \260C \u2103 degC celsius" },
	{ "Hz",   TABLE_OTHER,   1,	 "" },
	{ "kHz",  TABLE_OTHER,   1,	 "" },
	{ "MHz",  TABLE_OTHER,   1,	 "" },
	{ "GHz",  TABLE_OTHER,   1,	 "" },
	{ "VA",   TABLE_OTHER,   1,	 "" },
	{ "Ah",   TABLE_OTHER,   1,	 "" },
	{ "mAh",  TABLE_OTHER,   1,	 "" },
	{ "rpm",  TABLE_OTHER,   1,	 "" },
};

/* The micro sign in UTF-8 and in Latin-1, and Greek mu, small and capital. */
static size_t micro_len(const char *s, size_t len)
{
	static const char * const micros[] = { "\xc2\xb5", "\xb5", "\xce\xbc", "\xce\x9c" };

	for (size_t i = 0; i < ARRAY_SIZE(micros); i++) {
		size_t n = strlen(micros[i]);

		if (len > n && !memcmp(s, micros[i], n))
			return n;
	}
	return 0;
}

bool unit__parse(struct unit *unit, const char *s, size_t len)
{
	size_t micro = micro_len(s, len);
	u64 time_ns;

	*unit = (struct unit){ .scale = 1 };
	if (!len)
		return false;
	if (micro) {
		s += micro - 1;
		len -= micro - 1;
	}
	len = min(len, sizeof(unit->name) - 1);
	memcpy(unit->name, s, len);
	if (micro)
		unit->name[0] = 'u';

	time_ns = duration__unit_strict(unit->name, len);
	if (time_ns) {
		scnprintf(unit->name, sizeof(unit->name), "%s", duration__unit_name(time_ns));
		unit->quantity = TABLE_TIME;
		unit->scale = (double)time_ns / NSEC_PER_SEC;
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		struct text name = { unit->name, len };

		if (text__among(name, units[i].name) || text__among(name, units[i].spellings)) {
			scnprintf(unit->name, sizeof(unit->name), "%s", units[i].name);
			unit->quantity = units[i].quantity;
			unit->scale = units[i].scale;
			return true;
		}
	}
	return false;
}
