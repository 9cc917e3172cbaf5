perf tools: Parse and synthesize PERF_SAMPLE_CLOCK_RAW

The value is the last u64 of a sample. Keep it in struct perf_sample, write
it back when a sample is synthesized, and accept the bit and its clock
selector in a file's attributes.
---
