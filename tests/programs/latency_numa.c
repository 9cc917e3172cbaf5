// SPDX-License-Identifier: GPL-2.0
/* Preloaded into oslat, which would not start on a kernel without CONFIG_NUMA. */
int numa_available(void)
{
	return 0;
}
