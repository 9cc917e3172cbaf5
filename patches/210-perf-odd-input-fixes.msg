perf tools: Fix three crashes on odd input

Damaged recordings lead to each of these:

- A thread that is removed twice put an uninitialized pointer.
- Tracing data that fails to parse left the session with a freed handle.
- A fork can leave a process with two maps of the same addresses. A binary
  search may then miss one, and removing it used the index -1.
---
