// SPDX-License-Identifier: GPL-2.0
#include "util/latency/platform.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <api/fs/fs.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/types.h>
#include "util/text/escape.h"

#ifdef HAVE_ARCH_X86_64_SUPPORT
#include "arch/x86/util/cpuid.h"
#endif

#define FACT_SIZE	sizeof(((struct latency_platform *)NULL)->facts[0])

static bool append(char *fact, const char *text)
{
	size_t len = strlen(fact);

	if (*text)
		scnprintf(fact + len, FACT_SIZE - len, "%s%s", len ? " " : "", text);
	return *text;
}

static bool append_sysfs(char *fact, const char *entry)
{
	char *text;
	size_t len;
	bool found;

	if (sysfs__read_str(entry, &text, &len) < 0)
		return false;
	found = append(fact, strim(text));
	free(text);
	return found;
}

static bool append_cpuinfo(char *fact, const char *key)
{
	FILE *file = fopen("/proc/cpuinfo", "r");
	bool found = false;
	char *line = NULL;
	size_t size;

	if (!file)
		return false;
	while (!found && getline(&line, &size, file) > 0) {
		char *value = strchr(line, ':');

		if (!value)
			continue;
		*value++ = '\0';
		if (!strcmp(strim(line), key))
			found = append(fact, strim(value));
	}
	free(line);
	fclose(file);
	return found;
}

static void read_hostname(char *fact, const struct utsname *uts)
{
	if (strcmp(uts->nodename, "(none)"))
		append(fact, uts->nodename);
}

static void read_system(char *fact, const struct utsname *uts __maybe_unused)
{
	append_sysfs(fact, "class/dmi/id/sys_vendor");
	if (!append_sysfs(fact, "class/dmi/id/product_name"))
		append_sysfs(fact, "firmware/devicetree/base/model");
}

static void read_cpu(char *fact, const struct utsname *uts __maybe_unused)
{
	char midr[FACT_SIZE] = "MIDR";

	if (append_cpuinfo(fact, "model name") || append_cpuinfo(fact, "cpu"))
		return;
	if (append_sysfs(midr, "devices/system/cpu/cpu0/regs/identification/midr_el1"))
		append(fact, midr);
}

static void read_microcode(char *fact, const struct utsname *uts __maybe_unused)
{
	append_cpuinfo(fact, "microcode");
}

static void read_firmware(char *fact, const struct utsname *uts __maybe_unused)
{
	append_sysfs(fact, "class/dmi/id/bios_vendor");
	append_sysfs(fact, "class/dmi/id/bios_version");
	append_sysfs(fact, "class/dmi/id/bios_date");
}

static void read_kernel(char *fact, const struct utsname *uts)
{
	append(fact, uts->release);
	append(fact, uts->version);
}

static void read_arch(char *fact, const struct utsname *uts)
{
	append(fact, uts->machine);
}

#ifdef HAVE_ARCH_X86_64_SUPPORT
#define CPUID_HYPERVISOR_BIT	BIT(31)
#define CPUID_HYPERVISOR_LEAF	0x40000000

static void read_hypervisor(char *fact, const struct utsname *uts __maybe_unused)
{
	static const struct {
		const char *signature, *name;
	} known[] = {
		{ "KVMKVMKVM",		"KVM" },
		{ "TCGTCGTCGTCG",	"QEMU TCG" },
		{ "Microsoft Hv",	"Hyper-V" },
		{ "VMwareVMware",	"VMware" },
		{ "XenVMMXenVMM",	"Xen" },
		{ "VBoxVBoxVBox",	"VirtualBox" },
		{ "ACRNACRNACRN",	"ACRN" },
	};
	unsigned int eax, regs[4] = {};
	const char *name = (const char *)regs;

	cpuid(1, 0, &eax, &regs[0], &regs[1], &regs[2]);
	if (!(regs[1] & CPUID_HYPERVISOR_BIT)) {
		append(fact, "none");
		return;
	}

	cpuid(CPUID_HYPERVISOR_LEAF, 0, &eax, &regs[0], &regs[1], &regs[2]);
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (!strcmp((const char *)regs, known[i].signature))
			name = known[i].name;
	}
	append(fact, *name ? name : "unnamed");
}
#else
/* No register tells a guest that it is one, so silence does not mean "none". */
static void read_hypervisor(char *fact, const struct utsname *uts)
{
	static const struct {
		const char *system, *name;
	} known[] = {
		{ "KVM",		"KVM" },
		{ "QEMU",		"QEMU" },
		{ "linux,dummy-virt",	"QEMU" },
		{ "VMware",		"VMware" },
		{ "Microsoft Corporation Virtual Machine", "Hyper-V" },
	};
	char system[FACT_SIZE] = "";

	if (append_sysfs(fact, "hypervisor/type"))
		return;

	read_system(system, uts);
	for (size_t i = 0; i < ARRAY_SIZE(known) && !*fact; i++) {
		if (strstr(system, known[i].system))
			append(fact, known[i].name);
	}
}
#endif

static const struct {
	const char	*key;
	const char	*label;
	void		(*read)(char *fact, const struct utsname *uts);
} facts[LATENCY_NR_FACTS] = {
	{ "hostname",	"Host",		read_hostname },
	{ "system",	"System",	read_system },
	{ "cpu",	"Processor",	read_cpu },
	{ "microcode",	"Microcode",	read_microcode },
	{ "firmware",	"Firmware",	read_firmware },
	{ "kernel",	"Kernel",	read_kernel },
	{ "arch",	"Arch",		read_arch },
	{ "hypervisor",	"Hypervisor",	read_hypervisor },
};

void latency_platform__set(struct latency_platform *platform, unsigned int fact, const char *text)
{
	escape__scnprintf(platform->facts[fact], FACT_SIZE, text, strlen(text), ESCAPE_LINE);
}

void latency_platform__read(struct latency_platform *platform)
{
	struct utsname uts = {};

	uname(&uts);
	for (int i = 0; i < LATENCY_NR_FACTS; i++) {
		char text[FACT_SIZE] = "";

		facts[i].read(text, &uts);
		latency_platform__set(platform, i, text);
	}
}

const char *latency_platform__key(unsigned int fact)
{
	return facts[fact].key;
}

const char *latency_platform__label(unsigned int fact)
{
	return facts[fact].label;
}
