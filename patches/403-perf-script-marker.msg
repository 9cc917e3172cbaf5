perf script: Print the text of markers

Add the "marker" field, on by default.  The text is escaped, so that one
marker is one line whatever a program put into it.

As with a tracepoint, the address is left out unless there is a call
chain or the user asks for it: after free text it would be ambiguous.
---
tools/perf/Documentation/script-markers.txt
