perf tools: Fix crashes on odd input

- perf annotate crashes on a function that jumps or calls out of its map.
  maps__find_ams() then drops a reference that none of its callers took.
- An event that has the LBR call stack bit but samples no branches sent
  the reader to a branch stack that is not there.
- perf data convert --to-json took any raw data for a tracepoint's, and
  read past the end of a field's text.

Damaged recordings lead to each of these:

- A thread that is removed twice put an uninitialized pointer.
- Tracing data that fails to parse left the session with a freed handle.
- A fork can leave a process with two maps of the same addresses. A binary
  search may then miss one, and removing it used the index -1.
- A header's counts, and the lengths of its strings and build IDs, were
  trusted.
---
