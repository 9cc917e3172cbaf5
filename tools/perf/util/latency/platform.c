// SPDX-License-Identifier: GPL-2.0
#include "util/latency/platform.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <api/fs/fs.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/perf_hwlat.h>
#include <linux/string.h>
#include <linux/time64.h>
#include "util/latency/settings.h"
#include "util/text/escape.h"
#include "util/walltime/duration.h"

#ifdef HAVE_ARCH_X86_64_SUPPORT
#include "arch/x86/util/cpuid.h"
#endif

#define FACT_SIZE	LATENCY_FACT_SIZE
#define CPU_DIR		"devices/system/cpu/"
#define FACT_HYPERVISOR	7

struct machine_state {
	struct utsname		uts;
	const unsigned long	*cpus;
	bool			idle_held_off;
};

static bool append(char *fact, const char *text)
{
	size_t len = strlen(fact);

	if (*text)
		scnprintf(fact + len, FACT_SIZE - len, "%s%s", len ? " " : "", text);
	return *text;
}

static __printf(2, 3) bool append_sysfs(char *fact, const char *fmt, ...)
{
	char entry[128], *text;
	va_list args;
	size_t len;
	bool found;

	va_start(args, fmt);
	vscnprintf(entry, sizeof(entry), fmt, args);
	va_end(args);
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

static void read_hostname(char *fact, const struct machine_state *m)
{
	if (strcmp(m->uts.nodename, "(none)"))
		append(fact, m->uts.nodename);
}

static void read_system(char *fact, const struct machine_state *m __maybe_unused)
{
	append_sysfs(fact, "class/dmi/id/sys_vendor");
	if (!append_sysfs(fact, "class/dmi/id/product_name"))
		append_sysfs(fact, "firmware/devicetree/base/model");
}

static void read_cpu(char *fact, const struct machine_state *m __maybe_unused)
{
	char midr[FACT_SIZE] = "MIDR";

	if (append_cpuinfo(fact, "model name") || append_cpuinfo(fact, "cpu"))
		return;
	if (append_sysfs(midr, "devices/system/cpu/cpu0/regs/identification/midr_el1"))
		append(fact, midr);
}

static void read_microcode(char *fact, const struct machine_state *m __maybe_unused)
{
	append_cpuinfo(fact, "microcode");
}

static void read_firmware(char *fact, const struct machine_state *m __maybe_unused)
{
	append_sysfs(fact, "class/dmi/id/bios_vendor");
	append_sysfs(fact, "class/dmi/id/bios_version");
	append_sysfs(fact, "class/dmi/id/bios_date");
}

static void read_kernel(char *fact, const struct machine_state *m)
{
	append(fact, m->uts.release);
	append(fact, m->uts.version);
}

static void read_arch(char *fact, const struct machine_state *m)
{
	append(fact, m->uts.machine);
}

#ifdef HAVE_ARCH_X86_64_SUPPORT
#define CPUID_HYPERVISOR_BIT	BIT(31)
#define CPUID_HYPERVISOR_LEAF	0x40000000

static void read_hypervisor(char *fact, const struct machine_state *m __maybe_unused)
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
static void read_hypervisor(char *fact, const struct machine_state *m)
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

	read_system(system, m);
	for (size_t i = 0; i < ARRAY_SIZE(known) && !*fact; i++) {
		if (strstr(system, known[i].system))
			append(fact, known[i].name);
	}
}
#endif

/* The next item of a list */
static __printf(2, 3) void add_item(char *fact, const char *fmt, ...)
{
	size_t len = strlen(fact);
	va_list args;

	len += scnprintf(fact + len, FACT_SIZE - len, "%s", len ? ", " : "");
	va_start(args, fmt);
	vscnprintf(fact + len, FACT_SIZE - len, fmt, args);
	va_end(args);
}

static void read_idle_states(char *fact, const struct machine_state *m)
{
	const unsigned long cpu = find_first_bit(m->cpus, LATENCY_MAX_CPUS);
	char states[FACT_SIZE] = "";

	for (int i = 0;; i++) {
		char name[FACT_SIZE] = "", exit_us[FACT_SIZE] = "", disabled[FACT_SIZE] = "";

		if (!append_sysfs(name, CPU_DIR "cpu%lu/cpuidle/state%d/name", cpu, i))
			break;
		append_sysfs(exit_us, CPU_DIR "cpu%lu/cpuidle/state%d/latency", cpu, i);
		append_sysfs(disabled, CPU_DIR "cpu%lu/cpuidle/state%d/disable", cpu, i);
		if (*disabled != '1')
			add_item(states, "%s (%s us)", name, exit_us);
	}
	if (*states)
		add_item(fact, "%s: %s", m->idle_held_off ? "held off while measuring" :
			 "NOT held off, as /dev/cpu_dma_latency cannot be written", states);
}

static void read_governor(char *fact, const struct machine_state *m)
{
	unsigned int cpu;

	for_each_set_bit(cpu, m->cpus, LATENCY_MAX_CPUS) {
		char name[FACT_SIZE] = "";

		if (append_sysfs(name, CPU_DIR "cpu%u/cpufreq/scaling_governor", cpu) &&
		    !strstr(fact, name))
			add_item(fact, "%s", name);
	}
}

static void read_smt(char *fact, const struct machine_state *m)
{
	DECLARE_BITMAP(sharing, LATENCY_MAX_CPUS) = {};
	char list[FACT_SIZE];
	unsigned int cpu;

	for_each_set_bit(cpu, m->cpus, LATENCY_MAX_CPUS) {
		*list = '\0';
		if (append_sysfs(list, CPU_DIR "cpu%u/topology/thread_siblings_list", cpu) &&
		    strpbrk(list, ",-"))
			latency_cpus__parse(sharing, list);
	}
	if (bitmap_scnprintf(sharing, LATENCY_MAX_CPUS, list, sizeof(list)))
		add_item(fact, "CPUs %s share cores", list);
}

static const char * const isolations[] = { "isolated", "nohz_full" };

static void read_isolation(char *fact, const struct machine_state *m __maybe_unused)
{
	for (size_t i = 0; i < ARRAY_SIZE(isolations); i++) {
		char list[FACT_SIZE] = "";

		if (append_sysfs(list, CPU_DIR "%s", isolations[i]) && strcmp(list, "(null)"))
			add_item(fact, "%s %s", isolations[i], list);
	}
}

void latency_cpus__isolated(unsigned long *cpus)
{
	for (size_t i = 0; i < ARRAY_SIZE(isolations); i++) {
		char list[FACT_SIZE] = "";

		if (append_sysfs(list, CPU_DIR "%s", isolations[i]))
			latency_cpus__parse(cpus, list);
	}
}

static void read_nmi_watchdog(char *fact, const struct machine_state *m __maybe_unused)
{
	int on;

	if (!sysctl__read_int("kernel/nmi_watchdog", &on))
		append(fact, on ? "on" : "off");
}

static void read_rt_throttling(char *fact, const struct machine_state *m __maybe_unused)
{
	int runtime_us, period_us;

	if (sysctl__read_int("kernel/sched_rt_runtime_us", &runtime_us) ||
	    sysctl__read_int("kernel/sched_rt_period_us", &period_us))
		return;
	if (runtime_us < 0 || runtime_us >= period_us)
		append(fact, "off");
	else
		add_item(fact, "after %s of every %s", duration__text(1e3 * runtime_us).s,
			 duration__text(1e3 * period_us).s);
}

static const struct {
	const char	*key;
	const char	*label;
	void		(*read)(char *fact, const struct machine_state *m);
} facts[LATENCY_NR_FACTS] = {
	{ "hostname",	"Host",		read_hostname },
	{ "system",	"System",	read_system },
	{ "cpu",	"Processor",	read_cpu },
	{ "microcode",	"Microcode",	read_microcode },
	{ "firmware",	"Firmware",	read_firmware },
	{ "kernel",	"Kernel",	read_kernel },
	{ "arch",	"Arch",		read_arch },
	[FACT_HYPERVISOR] = { "hypervisor", "Hypervisor", read_hypervisor },
	{ "idle_states",	"Idle states",		read_idle_states },
	{ "governor",		"Frequency governor",	read_governor },
	{ "smt",		"SMT siblings",		read_smt },
	{ "isolation",		"Isolation",		read_isolation },
	{ "nmi_watchdog",	"NMI watchdog",		read_nmi_watchdog },
	{ "rt_throttling",	"Real-time throttling",	read_rt_throttling },
};

void latency_platform__set(struct latency_platform *platform, unsigned int fact, const char *text,
			   size_t len)
{
	escape__scnprintf(platform->facts[fact], FACT_SIZE, text, len, ESCAPE_LINE);
}

void latency_platform__read(struct latency_platform *platform, const unsigned long *cpus,
			    bool idle_held_off)
{
	struct machine_state m = { .cpus = cpus, .idle_held_off = idle_held_off };
	char online[FACT_SIZE] = "";
	/* Without sysfs, a file that is missing shows nothing. */
	const bool has_sysfs = append_sysfs(online, CPU_DIR "online");

	uname(&m.uts);
	for (int i = 0; i < LATENCY_NR_FACTS; i++) {
		char text[FACT_SIZE] = "";

		facts[i].read(text, &m);
		if (!*text && i >= LATENCY_NR_IDENTITY_FACTS && has_sysfs)
			append(text, "none");
		latency_platform__set(platform, i, text, strlen(text));
	}
}

/* A guest counts only its own SMIs, and not the host's. An emulator has no others. */
unsigned int latency_platform__known(const struct latency_platform *platform)
{
	const char *hypervisor = platform->facts[FACT_HYPERVISOR];

	if (!*hypervisor || !strcmp(hypervisor, "none") || !strcmp(hypervisor, "QEMU TCG"))
		return ~0U;
	return ~PERF_HWLAT_KNOWN_SMI;
}

const char *latency_platform__key(unsigned int fact)
{
	return facts[fact].key;
}

const char *latency_platform__label(unsigned int fact)
{
	return facts[fact].label;
}
