perf tools: Read sound recordings that were refused

- A compressed block can be larger than a record, so a record may yield no
  output yet. That was taken for an error.
- A newer perf writes longer attributes. Members are only ever added at the
  end, so read the part that is known, and write back only that size.
- perf inject looked up a newer perf's features past the end of feat_ops[].
  It cannot write them, so leave them out of the copy.
- In a pipe, the formats of tracepoints trail their record. perf inject took
  them for the next record.
---
