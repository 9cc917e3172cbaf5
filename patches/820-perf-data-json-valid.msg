perf data: Write valid JSON whatever the recording holds

A task's name may be any bytes, and each one from 0x80 up came out as a
malformed escape. A missing header, or raw data that is not a
tracepoint's, crashed the conversion, and a pipe could not be read. Fix
these, and fail if reading or writing does.
---
