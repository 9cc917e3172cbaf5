perf tools: Read sound recordings that were refused or misread

- A compressed block can be larger than a record, so a record may yield no
  output yet. That was taken for an error.
- A newer perf writes longer attributes. Members are only ever added at
  the end, so read the part that is known, and write back only that size.
- perf inject looked up a newer perf's features past the end of
  feat_ops[]. It cannot write them, so leave them out of the copy.
- In a pipe, the formats of tracepoints trail their record. perf inject
  took them for the next record. Their size was counted on from the first
  pipe that a process read, so that a second was refused.
- After an exec, the old program's maps stay. The unwinder took the lowest
  map of a library for its base, so under env or taskset it found no
  unwind table in the C library about half the time. Start from the map
  that has the address.
- --sort sym ordered samples without a symbol by address, but against the
  others by dso, which is no total order. One symbol could get two rows,
  and with a group of events perf report then never ended.
---
