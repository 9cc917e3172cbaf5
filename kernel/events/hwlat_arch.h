/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the latency loop needs from an architecture: a 64-bit counter of fixed
 * frequency, and a count of each thing that can take a CPU whose interrupts are
 * off. The hwlat_read_*() functions return false where there is no such count.
 */
#ifndef _KERNEL_EVENTS_HWLAT_ARCH_H
#define _KERNEL_EVENTS_HWLAT_ARCH_H

#include <linux/hardirq.h>
#include <linux/jump_label.h>
#include <linux/sched/cputime.h>
#include <linux/smp.h>

#ifdef CONFIG_PARAVIRT
#include <asm/paravirt.h>
#endif

#if defined(CONFIG_X86)

#include <asm/msr.h>
#include <asm/nmi.h>
#include <asm/tsc.h>

#define HWLAT_COUNTS_NMIS	true

static __always_inline u64 hwlat_counter(void)
{
	return rdtsc_ordered();
}

static inline u32 hwlat_counter_khz(void)
{
	return tsc_khz;
}

static __always_inline u32 hwlat_nmi_count(void)
{
	return local_nmi_count();
}

static inline bool hwlat_read_smi(u32 *count)
{
	u32 high;

	return boot_cpu_data.x86_vendor == X86_VENDOR_INTEL &&
	       !rdmsr_safe(MSR_SMI_COUNT, count, &high);
}

#elif defined(CONFIG_ARM64)

#include <clocksource/arm_arch_timer.h>

#define HWLAT_COUNTS_NMIS	false

static __always_inline u64 hwlat_counter(void)
{
	return arch_timer_read_counter();
}

static inline u32 hwlat_counter_khz(void)
{
	return DIV_ROUND_CLOSEST(arch_timer_get_rate(), 1000);
}

static __always_inline u32 hwlat_nmi_count(void)
{
	return 0;
}

static inline bool hwlat_read_smi(u32 *count)
{
	return false;
}

#endif

static inline bool hwlat_read_steal(u64 *steal_ns)
{
#ifdef CONFIG_PARAVIRT
	if (static_key_false(&paravirt_steal_enabled)) {
		*steal_ns = paravirt_steal_clock(smp_processor_id());
		return true;
	}
#endif
	return false;
}

#endif /* _KERNEL_EVENTS_HWLAT_ARCH_H */
