#include "backend-tracefs/engine/host.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>

#include "backend-tracefs/engine/captured_facts.h"
#include "backend-tracefs/kernel/current_task.h"
#include "backend-tracefs/system/recorded_system.h"

/* The VM answers those before it. */

static struct backend *backend_of(struct host *host)
{
	return CONTAINER_OF(host, struct backend, host);
}

int host_require(struct backend *backend, enum fact fact, struct diag *diag)
{
	switch (fact) {
	case FACT_WALLTIMESTAMP:
		return system_has(backend->system, FEATURE_WALL_CLOCK)
			       ? 0
			       : diag_fail(diag, "%s",
					   system_lacks(backend->system, FEATURE_WALL_CLOCK));
	case FACT_CURTHREAD:
		return system_memory(backend->system, diag) ? 0 : -1;
	case FACT_HAS_PID:
	case FACT_HAS_PPID:
	case FACT_HAS_EXECNAME:
	case FACT_BUFFER_KINDS:
	case FACT_IPL:
	case FACT_CALLER:
	case FACT_STACKDEPTH:
		return 0;
	default:
		return fact < FIRST_HOST_FACT ? 0 : diag_fail(diag, "nothing captures it");
	}
}

/* The tracer is the task that its own CPU is running, unless it is moved meanwhile. */
static const char *own_task(struct system *system, int64_t *task)
{
	DIAG(diag);
	uint64_t pointer;
	int cpu;

	do {
		cpu = sched_getcpu();
		*task = 0;
		if (current_task_pointer(system, cpu, &pointer, &diag) < 0 ||
		    !kernel_memory_read(system->memory, pointer, task, sizeof(long)))
			return "the current task cannot be found";
	} while (cpu != sched_getcpu());
	return NULL;
}

static bool has_answer(struct backend *backend, const struct firing *firing, enum fact fact)
{
	union scalar_or_text ignored;

	return !backend->host.fact(&backend->host, firing, fact, 0, &ignored);
}

/* A sample's stack begins with the function that it interrupted, and any other with the caller. */
static uint64_t caller_of(const struct firing *firing)
{
	const char *provider = firing->probe->probe->provider;
	size_t frame = !strcmp(provider, "profile") || !strcmp(provider, "cpc");

	return frame < firing->stack.depth ? firing->stack.frames[frame] : 0;
}

static OUT_OF_LINE const char *answer_from_firing(struct backend *backend,
						  const struct firing *firing, enum fact fact,
						  int64_t *answer)
{
	switch (fact) {
	case FACT_HAS_PID:
		*answer = has_answer(backend, firing, FACT_PID);
		return NULL;
	case FACT_HAS_PPID:
		*answer = has_answer(backend, firing, FACT_PPID);
		return NULL;
	case FACT_HAS_EXECNAME:
		*answer = has_answer(backend, firing, FACT_EXECNAME);
		return NULL;
	case FACT_WALLTIMESTAMP:
		*answer = firing->timestamp + backend->wall_clock_offset;
		return NULL;
	case FACT_CURTHREAD:
		*answer = firing->slots[SLOT_CURTHREAD];
		if (firing->reads_live)
			return own_task(backend->system, answer);
		return *answer ? NULL : "curthread was not captured at this probe";
	case FACT_IPL:
		*answer = !!(firing->slots[SLOT_FLAGS] & IN_INTERRUPT);
		return NULL;
	case FACT_BUFFER_KINDS:
		*answer = 0;
		return NULL;
	case FACT_CALLER:
		*answer = caller_of(firing);
		return NULL;
	case FACT_STACKDEPTH:
		*answer = firing->stack.depth;
		return NULL;
	default:
		*answer = 0;
		return firing->reads_live ? NULL : "it was not captured at this probe";
	}
}

static const char *answer(struct host *host, const struct firing *firing, enum fact fact,
			  int64_t index, union scalar_or_text *value)
{
	struct backend *backend = backend_of(host);
	struct model *model = backend->answerers[fact];

	if (!model)
		return answer_from_firing(backend, firing, fact, &value->integer);
	if (firing->timestamp < backend->tables_whole_from && !firing->reads_live)
		return "events about processes were lost just before (a larger -b may help)";
	return model->answer(model, firing, fact, index, value);
}

static size_t read_kernel(struct host *host, uint64_t address, void *bytes, size_t size)
{
	DIAG(ignored);
	struct kernel_memory *memory =
		(int64_t)address < 0 ? system_memory(backend_of(host)->system, &ignored) : NULL;

	return memory ? kernel_memory_read(memory, address, bytes, size) : 0;
}

static struct symbol_name name_address(struct host *host, uint64_t address_space, uint64_t address)
{
	if (address_space == LISTED_ADDRESS_SPACE)
		return listed_symbol_at(recorded_system_recording(backend_of(host)->system),
					address);
	if (address_space)
		return spaces_name(backend_of(host)->context.spaces, address_space, address);

	const struct kernel_symbol *symbol =
		kernel_symbols_at(system_symbols(backend_of(host)->system), address);

	if (!symbol)
		return (struct symbol_name){ 0 };
	return (struct symbol_name){ symbol->module, symbol->name, address - symbol->address };
}

static const char *send_signal(struct host *host, const struct firing *firing, int signal)
{
	union scalar_or_text pid;
	const char *unknown = answer(host, firing, FACT_PID, 0, &pid);

	if (system_lacks(backend_of(host)->system, FEATURE_PROCFS))
		return "a process in a recording cannot be signalled";
	if (unknown)
		return unknown;
	if (pid.integer <= 0)
		return "the idle thread cannot be signalled";
	return kill(pid.integer, signal) < 0 ? strerror(errno) : NULL;
}

static void refresh(struct host *host, const struct aggregation *aggregation)
{
	struct kernel_counts *counts = backend_of(host)->kernel_counts;

	if (counts)
		counts->refresh(counts, backend_of(host)->run, aggregation);
}

void host_init(struct backend *backend)
{

	backend->host =
		(struct host){ answer, read_kernel, name_address, send_signal, .refresh = refresh };
}
