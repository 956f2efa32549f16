#include "backend-tracefs/kernel/current_task.h"

#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "backend-tracefs/arch/instruction_set.h"

/* It is short, and takes the addresses of the table of per-CPU areas and of this variable. */
#define KNOWN_FUNCTION "idle_cpu"
#define KNOWN_VARIABLE "runqueues"

enum {
	KNOWN_FUNCTION_SIZE = 128,
	NAME_SIZE = 16,
	MOST_MIGRATIONS = 100
};

/* Where each CPU has a variable. */
struct per_cpu_place {
	uint64_t areas; /* the table of each CPU's offset, or 0 if it is not known */
	uint64_t variable;
};

/* 0 for memory that cannot be read. */
static uint64_t read_word(struct system *system, uint64_t address)
{
	unsigned long word = 0;

	kernel_memory_read(system->memory, address, &word, sizeof(word));
	return word;
}

static bool find_pointer(struct system *system, struct per_cpu_place place, int cpu,
			 uint64_t *address)
{
	unsigned long area;

	if (kernel_memory_read(system->memory, place.areas + cpu * sizeof(area), &area,
			       sizeof(area)) != sizeof(area))
		return false;
	*address = area + place.variable;
	return true;
}

static uint64_t own_task(struct system *system, struct per_cpu_place place)
{
	for (int tries = 0; tries < MOST_MIGRATIONS; tries++) {
		int cpu = sched_getcpu();
		uint64_t pointer;
		uint64_t task =
			find_pointer(system, place, cpu, &pointer) ? read_word(system, pointer) : 0;

		if (cpu == sched_getcpu())
			return task;
	}
	return 0;
}

/* Returns false if the kernel's types lack the member. */
static bool add_offset(struct system *system, enum kernel_member member, uint64_t *address)
{
	const struct member_layout *layout = system_member(system, member);

	*address += layout ? layout->offset : 0;
	return layout;
}

static bool leads_here(struct system *system, struct per_cpu_place place)
{
	char own[NAME_SIZE] = "", found[NAME_SIZE] = "";
	uint64_t address = own_task(system, place);

	prctl(PR_GET_NAME, own);
	return address && add_offset(system, MEMBER_task_struct_comm, &address) &&
	       kernel_memory_read(system->memory, address, found, sizeof(found)) &&
	       !strncmp(own, found, sizeof(own));
}

typedef VEC(uint64_t) address_list;

static void list_references(struct system *system, address_list *references)
{
	const struct instruction_set *code = instruction_set_native();
	const struct kernel_symbol *function =
		kernel_symbols_find(system_symbols(system), "vmlinux", KNOWN_FUNCTION);
	uint8_t bytes[KNOWN_FUNCTION_SIZE];
	struct instruction instruction;

	if (!code || !function)
		return;

	struct code_cursor cursor = {
		bytes, kernel_memory_read(system->memory, function->address, bytes, sizeof(bytes)),
		.address = function->address
	};

	while (code->decode(&cursor, &instruction)) {
		if (instruction.reference)
			vec_push(references, instruction.reference);
		cursor.bytes += instruction.length;
		cursor.size -= instruction.length;
		cursor.address += instruction.length;
	}
}

static struct per_cpu_place find_in_code(struct system *system, const char *name)
{
	struct kernel_types *types = system_types(system);
	struct per_cpu_place found = { 0 };
	address_list references = { 0 };
	int64_t known = 0, wanted = 0;

	if (kernel_types_per_cpu_offset(types, KNOWN_VARIABLE, &known) &&
	    kernel_types_per_cpu_offset(types, name, &wanted))
		list_references(system, &references);
	vec_each(areas, &references) {
		vec_each(variable, &references) {
			struct per_cpu_place place = { *areas, *variable - known + wanted };

			if (!found.areas && leads_here(system, place))
				found = place;
		}
	}
	vec_free(&references);
	return found;
}

static struct per_cpu_place find_place(struct system *system)
{
	const struct arch *arch = system_arch(system);
	struct kernel_symbols *symbols = system_symbols(system);
	const struct kernel_symbol *areas = kernel_symbols_find(symbols, NULL, "__per_cpu_offset");
	struct per_cpu_place place = { 0 };

	for (size_t i = 0; arch && !place.areas && arch->current_task_names[i]; i++) {
		const char *name = arch->current_task_names[i];
		const struct kernel_symbol *variable = kernel_symbols_find(symbols, NULL, name);

		if (!areas)
			place = find_in_code(system, name);
		else if (variable)
			place = (struct per_cpu_place){ areas->address, variable->address };
	}
	return place;
}

static uint64_t *find_pointers(struct system *system)
{
	struct per_cpu_place place = find_place(system);
	uint64_t *pointers = arena_array(&system->arena, uint64_t, system->kernel.cpu_count);

	for (int cpu = 0; cpu < system->kernel.cpu_count; cpu++)
		if (!place.areas || !find_pointer(system, place, cpu, &pointers[cpu]))
			return NULL;
	return pointers;
}

int current_task_pointer(struct system *system, int cpu, uint64_t *address, struct diag *diag)
{
	struct kernel_description *kernel = &system->kernel;

	if (!kernel->current_tasks && !system_memory(system, diag))
		return -1;
	if (!kernel->current_tasks)
		kernel->current_tasks = find_pointers(system);
	if (!kernel->current_tasks || cpu >= kernel->cpu_count)
		return diag_fail(diag, "cannot find the current task in this kernel's per-CPU "
				       "variables (CONFIG_KALLSYMS_ALL)");
	*address = kernel->current_tasks[cpu];
	return 0;
}

uint64_t current_task_stack_size(struct system *system)
{
	uint64_t address;
	uint32_t pages = 0;
	DIAG(ignored);

	if (!system_memory(system, &ignored))
		return 0;
	address = own_task(system, find_place(system));
	if (!add_offset(system, MEMBER_task_struct_stack_vm_area, &address))
		return 0;
	address = read_word(system, address);
	if (add_offset(system, MEMBER_vm_struct_nr_pages, &address))
		kernel_memory_read(system->memory, address, &pages, sizeof(pages));
	return (uint64_t)pages * getpagesize();
}
