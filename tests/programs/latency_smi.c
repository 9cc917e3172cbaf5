// SPDX-License-Identifier: GPL-2.0
/*
 * usage: latency_smi COUNT INTERVAL_MS
 *
 * In the QEMU guest, raise SMIs, which CPU 0 takes. Print how many it counted.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/types.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define APM_CONTROL_PORT	0xb2
#define MSR_SMI_COUNT		0x34

static __u64 smi_count(void)
{
	int fd = open("/dev/cpu/0/msr", O_RDONLY);
	__u64 count;

	if (pread(fd, &count, sizeof(count), MSR_SMI_COUNT) != sizeof(count))
		err(1, "MSR_SMI_COUNT");
	close(fd);
	return count;
}

int main(int argc, char **argv)
{
	int port = open("/dev/port", O_WRONLY);
	__u64 before = smi_count();

	if (argc != 3)
		errx(1, "usage: latency_smi COUNT INTERVAL_MS");

	for (int i = atoi(argv[1]); i > 0; i--) {
		if (pwrite(port, "", 1, APM_CONTROL_PORT) != 1)
			err(1, "/dev/port");
		usleep(atoi(argv[2]) * 1000);
	}
	printf("%llu\n", smi_count() - before);
	return 0;
}
