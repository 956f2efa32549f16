#include "backend-tracefs/process/machine.h"

#include <fcntl.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <unistd.h>

static const enum fact facts[] = { FACT_PAGE_SIZE,	 FACT_LOAD_AVERAGE, FACT_BUFFER_KILOBYTES,
				   FACT_CACHE_KILOBYTES, FACT_COUNT };

static int require(UNUSED struct model *model, struct plan *plan, UNUSED enum fact fact,
		   UNUSED bool is_live_only, struct diag *diag)
{
	return system_lacks(plan->system, FEATURE_PROCFS)
		       ? diag_fail(diag, "a recording does not hold the machine's load or memory")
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

static const char *answer(UNUSED struct model *model, UNUSED const struct firing *firing,
			  enum fact fact, int64_t index, union scalar_or_text *value)
{
	switch (fact) {
	case FACT_LOAD_AVERAGE:
		return answer_load(index, &value->integer);
	case FACT_BUFFER_KILOBYTES:
		return answer_memory("\nBuffers:", &value->integer);
	case FACT_CACHE_KILOBYTES:
		return answer_memory("\nCached:", &value->integer);
	default:
		value->integer = getpagesize();
		return NULL;
	}
}

static void free_machine(struct model *model)
{
	free(model);
}

struct model *machine_create(void)
{
	struct model *model = xmalloc(sizeof(*model));

	*model = (struct model){ facts, require, .answer = answer, .free = free_machine };
	return model;
}
