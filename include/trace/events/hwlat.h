/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM hwlat

#if !defined(_TRACE_HWLAT_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_HWLAT_H

#include <linux/perf_hwlat.h>
#include <linux/tracepoint.h>

/* Fires after the window; mono_ns and real_ns are the start of the gap. */
TRACE_EVENT(hwlat_gap,
	    TP_PROTO(const struct perf_hwlat *window, const struct perf_hwlat_gap *gap),

	    TP_ARGS(window, gap),

	    TP_STRUCT__entry(__field(u64, mono_ns)
			     __field(s64, real_ns)
			     __field(u64, duration_ns)
			     __field(u64, steal_ns)
			     __field(u32, cpu)
			     __field(u32, nmi)
			     __field(u32, smi)
			     __field(u32, known)),

	    TP_fast_assign(__entry->mono_ns = gap->mono_ns;
			   __entry->real_ns = gap->real_ns;
			   __entry->duration_ns = gap->duration_ns;
			   __entry->steal_ns = gap->steal_ns;
			   __entry->cpu = window->cpu;
			   __entry->nmi = gap->nmi;
			   __entry->smi = gap->smi;
			   __entry->known = window->known;),

	    TP_printk("cpu=%u mono_ns=%llu real_ns=%lld duration_ns=%llu nmi=%u smi=%u steal_ns=%llu known=0x%x",
		      __entry->cpu, __entry->mono_ns, __entry->real_ns, __entry->duration_ns,
		      __entry->nmi, __entry->smi, __entry->steal_ns, __entry->known)
);

/* Follows the window's gaps. max, min and sum are in nanoseconds. */
TRACE_EVENT(hwlat_result,
	    TP_PROTO(const struct perf_hwlat *window),

	    TP_ARGS(window),

	    TP_STRUCT__entry(__field(u64, loops)
			     __field(u64, max)
			     __field(u64, min)
			     __field(u64, sum)
			     __field(u64, mono_ns)
			     __field(s64, real_ns)
			     __field(u64, threshold_ns)
			     __field(u64, gaps)
			     __field(u64, gap_sum_ns)
			     __field(u64, steal_ns)
			     __field(u64, counter_hz)
			     __field(u32, cpu)
			     __field(u32, nmi)
			     __field(u32, smi)
			     __field(u32, known)),

	    TP_fast_assign(__entry->loops = window->loops;
			   __entry->max = window->max_ns;
			   __entry->min = window->min_ns;
			   __entry->sum = window->sum_ns;
			   __entry->mono_ns = window->mono_ns;
			   __entry->real_ns = window->real_ns;
			   __entry->threshold_ns = window->threshold_ns;
			   __entry->gaps = window->nr_gaps;
			   __entry->gap_sum_ns = window->gap_sum_ns;
			   __entry->steal_ns = window->steal_ns;
			   __entry->counter_hz = window->counter_hz;
			   __entry->cpu = window->cpu;
			   __entry->nmi = window->nmi;
			   __entry->smi = window->smi;
			   __entry->known = window->known;),

	    TP_printk("cpu=%u loops=%llu max=%llu min=%llu sum=%llu mono_ns=%llu real_ns=%lld threshold_ns=%llu gaps=%llu gap_sum_ns=%llu nmi=%u smi=%u steal_ns=%llu known=0x%x counter_hz=%llu",
		      __entry->cpu, __entry->loops, __entry->max, __entry->min, __entry->sum,
		      __entry->mono_ns, __entry->real_ns, __entry->threshold_ns, __entry->gaps,
		      __entry->gap_sum_ns, __entry->nmi, __entry->smi, __entry->steal_ns,
		      __entry->known, __entry->counter_hz)
);

#endif /* _TRACE_HWLAT_H */

#include <trace/define_trace.h>
