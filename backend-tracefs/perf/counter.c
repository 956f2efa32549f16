#include "backend-tracefs/perf/counter.h"

#include <ctype.h>
#include <errno.h>

#include "backend-tracefs/perf/ring.h"

#define SOFTWARE(event) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##event
#define HARDWARE(event) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event
#define CACHE(cache, operation, result)                                       \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache |                     \
				    PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
				    PERF_COUNT_HW_CACHE_RESULT_##result << 16
#define OPERATION(all, missed, cache, operation)      \
	{ all, CACHE(cache, operation, ACCESS) },     \
	{                                             \
		missed, CACHE(cache, operation, MISS) \
	}
#define LOADS(name, cache) OPERATION(name "-loads", name "-load-misses", cache, READ)
#define STORES(name, cache) OPERATION(name "-stores", name "-store-misses", cache, WRITE)
#define PREFETCHES(name, cache) \
	OPERATION(name "-prefetches", name "-prefetch-misses", cache, PREFETCH)

static const struct counter_name names[] = {
	{ "cpu-clock", SOFTWARE(CPU_CLOCK) },
	{ "task-clock", SOFTWARE(TASK_CLOCK) },
	{ "page-faults", SOFTWARE(PAGE_FAULTS) },
	{ "faults", SOFTWARE(PAGE_FAULTS) },
	{ "minor-faults", SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "context-switches", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "alignment-faults", SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", SOFTWARE(EMULATION_FAULTS) },
	{ "cgroup-switches", SOFTWARE(CGROUP_SWITCHES) },

	{ "cycles", HARDWARE(CPU_CYCLES) },
	{ "cpu-cycles", HARDWARE(CPU_CYCLES) },
	{ "ref-cycles", HARDWARE(REF_CPU_CYCLES) },
	{ "bus-cycles", HARDWARE(BUS_CYCLES) },
	{ "instructions", HARDWARE(INSTRUCTIONS) },
	{ "branches", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", HARDWARE(BRANCH_MISSES) },
	{ "cache-references", HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", HARDWARE(CACHE_MISSES) },
	{ "stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	LOADS("L1-dcache", L1D),
	STORES("L1-dcache", L1D),
	PREFETCHES("L1-dcache", L1D),
	LOADS("L1-icache", L1I),
	PREFETCHES("L1-icache", L1I),
	LOADS("LLC", LL),
	STORES("LLC", LL),
	PREFETCHES("LLC", LL),
	LOADS("dTLB", DTLB),
	STORES("dTLB", DTLB),
	PREFETCHES("dTLB", DTLB),
	LOADS("iTLB", ITLB),
	LOADS("branch", BPU),
	LOADS("node", NODE),
	STORES("node", NODE),
	PREFETCHES("node", NODE),

	/* Oracle's DTrace has the names of the kernel's constants too. */
	{ "perf_count_sw_cpu_clock", SOFTWARE(CPU_CLOCK) },
	{ "perf_count_sw_task_clock", SOFTWARE(TASK_CLOCK) },
	{ "perf_count_sw_page_faults", SOFTWARE(PAGE_FAULTS) },
	{ "perf_count_sw_context_switches", SOFTWARE(CONTEXT_SWITCHES) },
	{ "perf_count_sw_cpu_migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "perf_count_sw_page_faults_min", SOFTWARE(PAGE_FAULTS_MIN) },
	{ "perf_count_sw_page_faults_maj", SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "perf_count_sw_alignment_faults", SOFTWARE(ALIGNMENT_FAULTS) },
	{ "perf_count_sw_emulation_faults", SOFTWARE(EMULATION_FAULTS) },
	{ "perf_count_sw_cgroup_switches", SOFTWARE(CGROUP_SWITCHES) },
	{ "perf_count_hw_cpu_cycles", HARDWARE(CPU_CYCLES) },
	{ "perf_count_hw_instructions", HARDWARE(INSTRUCTIONS) },
	{ "perf_count_hw_cache_references", HARDWARE(CACHE_REFERENCES) },
	{ "perf_count_hw_cache_misses", HARDWARE(CACHE_MISSES) },
	{ "perf_count_hw_branch_instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "perf_count_hw_branch_misses", HARDWARE(BRANCH_MISSES) },
	{ "perf_count_hw_bus_cycles", HARDWARE(BUS_CYCLES) },
	{ "perf_count_hw_stalled_cycles_frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "perf_count_hw_stalled_cycles_backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "perf_count_hw_ref_cpu_cycles", HARDWARE(REF_CPU_CYCLES) },
	{ "perf_count_hw_cache_l1d", CACHE(L1D, READ, ACCESS) },
	{ "perf_count_hw_cache_l1i", CACHE(L1I, READ, ACCESS) },
	{ "perf_count_hw_cache_ll", CACHE(LL, READ, ACCESS) },
	{ "perf_count_hw_cache_dtlb", CACHE(DTLB, READ, ACCESS) },
	{ "perf_count_hw_cache_itlb", CACHE(ITLB, READ, ACCESS) },
	{ "perf_count_hw_cache_bpu", CACHE(BPU, READ, ACCESS) },
	{ "perf_count_hw_cache_node", CACHE(NODE, READ, ACCESS) },

	{ "PAPI_tot_cyc", HARDWARE(CPU_CYCLES) },
	{ "PAPI_ref_cyc", HARDWARE(REF_CPU_CYCLES) },
	{ "PAPI_tot_ins", HARDWARE(INSTRUCTIONS) },
	{ "PAPI_br_ins", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "PAPI_br_msp", HARDWARE(BRANCH_MISSES) },
	{ "PAPI_res_stl", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "PAPI_l1_dcr", CACHE(L1D, READ, ACCESS) },
	{ "PAPI_l1_dcw", CACHE(L1D, WRITE, ACCESS) },
	{ "PAPI_l1_dcm", CACHE(L1D, READ, MISS) },
	{ "PAPI_l1_ldm", CACHE(L1D, READ, MISS) },
	{ "PAPI_l1_stm", CACHE(L1D, WRITE, MISS) },
	{ "PAPI_l1_icm", CACHE(L1I, READ, MISS) },
	{ "PAPI_l2_tcm", HARDWARE(CACHE_REFERENCES) }, /* what reaches the third level */
	{ "PAPI_l3_tca", HARDWARE(CACHE_REFERENCES) },
	{ "PAPI_l3_tcm", HARDWARE(CACHE_MISSES) },
	{ "PAPI_tlb_dm", CACHE(DTLB, READ, MISS) },
	{ "PAPI_tlb_im", CACHE(ITLB, READ, MISS) },
};

const struct counter_name *counter_name_get(size_t index)
{
	return index < COUNT_OF(names) ? &names[index] : NULL;
}

static int fold(char letter)
{
	return letter == '-' ? '_' : tolower((unsigned char)letter);
}

static bool is_same_name(const char *a, const char *b)
{
	for (; *a && fold(*a) == fold(*b); b++)
		a++;
	return !*a && !*b;
}

bool counter_set_event(struct counter *counter, const char *name)
{
	char *end;

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (is_same_name(names[i].name, name)) {
			counter->type = names[i].type;
			counter->config = names[i].config;
			return true;
		}
	}
	if (name[0] != 'r' || !isxdigit((unsigned char)name[1]))
		return false;
	counter->type = PERF_TYPE_RAW;
	counter->config = strtoull(name + 1, &end, 16);
	return !*end;
}

bool counter_is_clock(uint32_t type, uint64_t config)
{
	return type == PERF_TYPE_SOFTWARE &&
	       (config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK);
}

void counter_describe(const struct counter *counter, struct perf_event_attr *attributes)
{
	attributes->type = counter->type;
	attributes->config = counter->config;
	attributes->sample_period = counter->period;
	attributes->exclude_user = counter->skips_user;
	attributes->exclude_kernel = counter->skips_kernel;
	/* Otherwise the kernel would take turns among too many events, and say nothing. */
	attributes->pinned = counter->type != PERF_TYPE_SOFTWARE;
}

int counter_try(const struct counter *counter)
{
	struct perf_event_attr attributes = perf_ring_attributes();

	counter_describe(counter, &attributes);

	autoclose int fd = perf_open(&attributes, 0, -1);

	return fd < 0 ? errno : 0;
}
