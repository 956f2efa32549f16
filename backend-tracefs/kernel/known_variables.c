#include "backend-tracefs/kernel/known_variables.h"

#include <string.h>

enum {
	A_WORD
};

/* Only variables whose declarations have been the same since Linux 4. */
static const struct variable_row {
	const char *name;
	unsigned size; /* of an integer, or A_WORD */
	bool is_signed;
	const char *struct_name; /* in place of an integer */
	bool is_pointer;
	unsigned length; /* of an array */
} rows[] = {
	{ "avenrun", A_WORD, .length = 3 },
	{ "cad_pid", .struct_name = "pid", .is_pointer = true },
	{ "cpu_khz", .size = sizeof(int) },
	{ "crashing_cpu", sizeof(int), .is_signed = true },
	{ "init_cred", .struct_name = "cred" },
	{ "init_mm", .struct_name = "mm_struct" },
	{ "init_net", .struct_name = "net" },
	{ "init_task", .struct_name = "task_struct" },
	{ "init_uts_ns", .struct_name = "uts_namespace" },
	{ "jiffies", .size = A_WORD },
	{ "jiffies_64", .size = sizeof(uint64_t) },
	{ "linux_banner", sizeof(char), true, .length = 256 },
	{ "linux_proc_banner", sizeof(char), true, .length = 256 },
	{ "max_pfn", .size = A_WORD },
	{ "max_threads", sizeof(int), .is_signed = true },
	{ "nr_cpu_ids", .size = sizeof(int) },
	{ "nr_threads", sizeof(int), .is_signed = true },
	{ "pid_max", sizeof(int), .is_signed = true },
	{ "saved_command_line", sizeof(char), true, .is_pointer = true },
	{ "total_forks", .size = A_WORD },
	{ "_totalram_pages", A_WORD, .is_signed = true },
	{ "vm_swappiness", sizeof(int), .is_signed = true },
};

const struct type *known_variable_type(struct kernel_types *types, struct arena *arena,
				       const char *name, unsigned word_size)
{
	for (const struct variable_row *row = rows; row < rows + COUNT_OF(rows); row++) {
		if (strcmp(row->name, name) != 0)
			continue;

		const struct type *type =
			row->struct_name
				? kernel_types_find(types, NULL, NAMESPACE_STRUCT, row->struct_name)
				: type_integer(row->size ?: word_size, row->is_signed);

		if (type && row->is_pointer)
			return type_pointer_to(arena, type, word_size);
		return type && row->length ? type_array_of(arena, type, row->length) : type;
	}
	return NULL;
}
