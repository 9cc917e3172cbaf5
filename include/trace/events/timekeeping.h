/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM timekeeping

#if !defined(_TRACE_TIMEKEEPING_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_TIMEKEEPING_H

#include <linux/clock_steps.h>
#include <linux/timex.h>
#include <linux/tracepoint.h>

/* Fires shortly after the step; mono_ns is the time of the step itself. */
TRACE_EVENT(clock_step,
	    TP_PROTO(const struct clock_step *step),

	    TP_ARGS(step),

	    TP_STRUCT__entry(__field(u64, seq)
			     __field(u64, mono_ns)
			     __field(s64, real_step_ns)
			     __field(s64, real_offset_ns)
			     __field(s64, boot_offset_ns)
			     __field(s64, tai_offset_ns)),

	    TP_fast_assign(__entry->seq = step->seq;
			   __entry->mono_ns = step->mono_ns;
			   __entry->real_step_ns = step->real_step_ns;
			   __entry->real_offset_ns = step->real_offset_ns;
			   __entry->boot_offset_ns = step->boot_offset_ns;
			   __entry->tai_offset_ns = step->tai_offset_ns;),

	    TP_printk("seq=%llu mono_ns=%llu real_step_ns=%lld real_offset_ns=%lld boot_offset_ns=%lld tai_offset_ns=%lld",
		      __entry->seq, __entry->mono_ns, __entry->real_step_ns,
		      __entry->real_offset_ns, __entry->boot_offset_ns, __entry->tai_offset_ns)
);

/*
 * An adjtimex() call that changed something. modes and offset_ns are the
 * request, the rest is the state after it. freq is in 1/65536 ppm.
 */
TRACE_EVENT(clock_adjust,
	    TP_PROTO(const struct __kernel_timex *txc, s64 offset_ns),

	    TP_ARGS(txc, offset_ns),

	    TP_STRUCT__entry(__field(s64, offset_ns)
			     __field(s64, freq)
			     __field(u32, modes)
			     __field(u32, tick_us)
			     __field(u32, status)
			     __field(s32, tai)),

	    TP_fast_assign(__entry->offset_ns = offset_ns;
			   __entry->freq = txc->freq;
			   __entry->modes = txc->modes;
			   __entry->tick_us = txc->tick;
			   __entry->status = txc->status;
			   __entry->tai = txc->tai;),

	    TP_printk("modes=0x%x offset_ns=%lld freq=%lld tick_us=%u status=0x%x tai=%d",
		      __entry->modes, __entry->offset_ns, __entry->freq, __entry->tick_us,
		      __entry->status, __entry->tai)
);

#endif /* _TRACE_TIMEKEEPING_H */

#include <trace/define_trace.h>
