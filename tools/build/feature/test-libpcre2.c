// SPDX-License-Identifier: GPL-2.0
#include <pcre2.h>

int main(void)
{
	/* This flag came with 10.34. */
	return !pcre2_compile((PCRE2_SPTR)"", 0, PCRE2_MATCH_INVALID_UTF, NULL, NULL, NULL);
}
