perf record: Write all that the compressor holds

The loop in zstd_compress_stream_to_records() ends once the input is
taken in.  If the last flush did not fit into one record, as with stacks
that do not compress, the rest stays in the stream until the next call.
After the last call it is lost, and the file ends inside a record.

Go on until the flush is complete, and stop at the end of the buffer.
---
