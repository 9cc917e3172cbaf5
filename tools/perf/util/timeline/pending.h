/* SPDX-License-Identifier: GPL-2.0 */
/* Lets the command link until the readers that it calls are in the series. */
#include "util/source/log.h"
#include "util/source/table.h"
#if __has_include("util/source/recording.h")
#include "util/source/recording.h"
#else
static inline struct source_context *source_recording__new(void) { return NULL; }
static inline int source_recording__add(void *c __maybe_unused, const char *p __maybe_unused) { return 0; }
static inline void source_recording__delete(void *c __maybe_unused) {}
#define NO_CONTEXT 1
#endif
#pragma weak log_reader__open
#pragma weak log_reader__info
#pragma weak log_reader__next
#pragma weak log_reader__rewind
#pragma weak log_reader__close
#pragma weak table_reader__open
#pragma weak table_reader__info
#pragma weak table_reader__next
#pragma weak table_reader__close
