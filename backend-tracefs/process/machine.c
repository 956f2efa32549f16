#include "backend-tracefs/process/machine.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define CPU_FOLDER "/sys/devices/system/cpu/cpu%lld"

struct cpu_place {
	int64_t package, node;
};

struct machine {
	struct model model;
	struct table places; /* by CPU */
};

static const enum fact facts[] = { FACT_PAGE_SIZE,
				   FACT_LOAD_AVERAGE,
				   FACT_BUFFER_KILOBYTES,
				   FACT_CACHE_KILOBYTES,
				   FACT_CPU_PACKAGE,
				   FACT_CPU_NODE,
				   FACT_COUNT };

static int require(UNUSED struct model *model, struct plan *plan, UNUSED enum fact fact,
		   UNUSED bool is_live_only, struct diag *diag)
{
	return system_lacks(plan->system, FEATURE_PROCFS)
		       ? diag_fail(
				 diag,
				 "a recording does not hold the machine's load, memory or topology")
		       : 0;
}

static const char *answer_load(int64_t index, int64_t *load)
{
	struct sysinfo now;

	if ((uint64_t)index >= COUNT_OF(now.loads))
		return "there are three load averages";
	sysinfo(&now);
	*load = now.loads[index];
	return NULL;
}

static const char *answer_memory(const char *label, int64_t *kilobytes)
{
	STRBUF(text);
	const char *line = strbuf_read_file(&text, AT_FDCWD, "/proc/meminfo", 1 << 16) < 0
				   ? NULL
				   : strstr(strbuf_text(&text), label);

	if (!line)
		return "/proc/meminfo does not say";
	*kilobytes = strtoll(line + strlen(label), NULL, 10);
	return NULL;
}

/* A kernel without NUMA has one node, and lists none. */
static bool read_place(int64_t cpu, struct cpu_place *place)
{
	autofree char *package =
		xasprintf(CPU_FOLDER "/topology/physical_package_id", (long long)cpu);
	autofree char *nodes = xasprintf(CPU_FOLDER "/node[0-9]*", (long long)cpu);
	glob_t found = { 0 };
	STRBUF(text);

	if (strbuf_read_file(&text, AT_FDCWD, package, 1 << 16) < 0)
		return false;
	*place = (struct cpu_place){ .package = strtoll(strbuf_text(&text), NULL, 10) };
	if (glob(nodes, 0, NULL, &found) == 0)
		place->node = strtoll(strrchr(found.gl_pathv[0], '/') + strlen("/node"), NULL, 10);
	globfree(&found);
	return true;
}

static const char *answer_place(struct machine *machine, enum fact fact, int64_t cpu,
				int64_t *value)
{
	bool is_new;
	struct cpu_place *place = table_insert(&machine->places, &cpu, sizeof(cpu), &is_new);

	if (is_new && !read_place(cpu, place)) {
		table_remove(&machine->places, place);
		return "/sys does not say where that CPU is";
	}
	*value = fact == FACT_CPU_PACKAGE ? place->package : place->node;
	return NULL;
}

static const char *answer(struct model *model, UNUSED const struct firing *firing, enum fact fact,
			  int64_t index, union scalar_or_text *value)
{
	switch (fact) {
	case FACT_LOAD_AVERAGE:
		return answer_load(index, &value->integer);
	case FACT_BUFFER_KILOBYTES:
		return answer_memory("\nBuffers:", &value->integer);
	case FACT_CACHE_KILOBYTES:
		return answer_memory("\nCached:", &value->integer);
	case FACT_CPU_PACKAGE:
	case FACT_CPU_NODE:
		return answer_place(CONTAINER_OF(model, struct machine, model), fact, index,
				    &value->integer);
	default:
		value->integer = getpagesize();
		return NULL;
	}
}

static void free_machine(struct model *model)
{
	struct machine *machine = CONTAINER_OF(model, struct machine, model);

	table_free(&machine->places);
	free(machine);
}

struct model *machine_create(void)
{
	struct machine *machine = xmalloc(sizeof(*machine));

	*machine = (struct machine){ { facts, require, .answer = answer, .free = free_machine },
				     TABLE_OF(struct cpu_place) };
	return &machine->model;
}
