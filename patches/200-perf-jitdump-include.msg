perf jitdump: Include linux/string.h

jitdump.c calls strlcpy(), which glibc only declares from version 2.38 on.
Include the header that has the tools' own declaration.
---
