#include "backend-tracefs/kernel/d_names.h"

#include <netinet/in.h>

#include "backend-tracefs/kernel/current_task.h"
#include "backend-tracefs/kernel/known_variables.h"
#include "dcore/base/text.h"

static struct system *system_of(struct kernel_names *names)
{
	return CONTAINER_OF(names, struct system, names);
}

static const struct type *find_type(struct kernel_names *names, const char *module,
				    enum type_namespace space, const char *name)
{
	return kernel_types_find(system_types(system_of(names)), module, space, name);
}

static bool find_enumerator(struct kernel_names *names, const char *name, int64_t *value)
{
	return kernel_types_enumerator(system_types(system_of(names)), name, value);
}

static const char *missing_types_reason(struct kernel_names *names)
{
	return kernel_types_shortfall(system_types(system_of(names)));
}

static uint64_t address_of(struct system *system, const char *name)
{
	const struct kernel_symbol *symbol =
		kernel_symbols_find(system_symbols(system), NULL, name);

	return symbol ? symbol->address : 0;
}

bool is_per_cpu_address(struct system *system, uint64_t address)
{
	return address < LOWEST_KERNEL_ADDRESS ||
	       (address >= address_of(system, "__per_cpu_start") &&
		address < address_of(system, "__per_cpu_end"));
}

/* Where in a kernel stack the user's registers are saved, going by the first thread's stack. */
static int find_user_registers(struct system *system, struct loc loc, uint64_t *offset,
			       struct diag *diag)
{
	const struct type *registers = find_type(&system->names, NULL, NAMESPACE_STRUCT, "pt_regs");
	uint64_t stack = address_of(system, "init_stack");
	uint64_t end =
		address_of(system, "__end_init_task") ?: address_of(system, "__end_init_stack");
	uint64_t top = address_of(system, "__top_init_kernel_stack");

	if (!stack && registers)
		end = current_task_stack_size(system);
	if (!top && (!end || !registers))
		return diag_error(diag, loc, NULL,
				  "cannot find where this kernel saves a thread's "
				  "registers (CONFIG_KALLSYMS_ALL, CONFIG_DEBUG_INFO_BTF)");
	*offset = (top ? top : end - registers->size) - stack;
	return 0;
}

static const struct type *type_of_symbol(struct system *system, const struct kernel_symbol *symbol)
{
	struct kernel_types *types = system_types(system);
	const struct type *known =
		known_variable_type(types, &system->arena, symbol->name, system->kernel.word_size);

	if (!strcmp(symbol->name, "__per_cpu_offset"))
		known = type_array_of(&system->arena, type_integer(system->kernel.word_size, false),
				      system->kernel.cpu_count);
	if (known && !strcmp(symbol->module, "vmlinux"))
		return known;

	/* Some kernels' kallsyms marks all of their initialised data as code. */
	const struct type *function =
		symbol->is_code ? kernel_types_function(types, symbol->module, symbol->name) : NULL;

	return function ?: kernel_types_variable(types, symbol->module, symbol->name);
}

static const struct type *type_of_member(struct system *system, enum kernel_member member)
{
	const struct member_layout *layout = system_member(system, member);

	if (member == MEMBER_socket_sk)
		return type_pointer_to(&system->arena, &type_void, system->kernel.word_size);
	if (member == MEMBER_file_f_path)
		return arena_copy(&system->arena,
				  &(struct type){ TYPE_STRUCT, .name = "struct path" },
				  sizeof(struct type));
	return layout->size ? type_integer(layout->size, layout->is_signed)
			    : type_array_of(&system->arena, type_integer(1, false),
					    sizeof(struct in6_addr));
}

/* Those that the D library and the tools read, where there are no types to say where they are. */
static int find_member(struct system *system, const char *title, struct loc loc, uint64_t *offset,
		       const struct type **type, struct diag *diag)
{
	static const enum kernel_member members[] = {
		MEMBER_file_f_flags,
		MEMBER_file_f_path,
		MEMBER_file_f_pos,
		MEMBER_kiocb_ki_pos,
		MEMBER_sock_common_skc_daddr,
		MEMBER_sock_common_skc_dport,
		MEMBER_sock_common_skc_family,
		MEMBER_sock_common_skc_num,
		MEMBER_sock_common_skc_rcv_saddr,
		MEMBER_sock_common_skc_state,
		MEMBER_sock_common_skc_v6_daddr,
		MEMBER_sock_common_skc_v6_rcv_saddr,
		MEMBER_socket_sk,
		MEMBER_vm_area_struct_vm_flags,
	};

	for (size_t i = 0; i < COUNT_OF(members); i++) {
		if (strcmp(member_names[members[i]].title, title) != 0 ||
		    system_has(system, FEATURE_BTF) || system_lacks(system, FEATURE_CONTROL))
			continue;
		if (!system_member(system, members[i]))
			return diag_error(diag, loc, NULL, "cannot read %s: %s", title,
					  system_member_absence(system, members[i]));
		*offset = system_member(system, members[i])->offset;
		*type = type_of_member(system, members[i]);
		return 0;
	}
	return diag_error(diag, loc, "D_IDENT_UNDEF", "the place of %s is not known", title);
}

static int find_symbol(struct kernel_names *names, const char *module, const char *name,
		       struct loc loc, uint64_t *address, const struct type **type,
		       struct diag *diag)
{
	struct system *system = system_of(names);

	*type = NULL;
	/* For the D library's uregs[]: a number that is given as an address, as a linker would. */
	if (!strcmp(name, "__user_registers_offset"))
		return find_user_registers(system, loc, address, diag);
	if (text_starts_with(name, "struct "))
		return find_member(system, name + strlen("struct "), loc, address, type, diag);

	const struct kernel_symbol *symbol =
		kernel_symbols_find(system_symbols(system), module, name);

	if (!symbol)
		return diag_error(diag, loc, "D_IDENT_UNDEF", "the kernel has no symbol %s`%s%s",
				  module ? module : "", name,
				  !system_has(system, FEATURE_PROCFS) ||
						  address_of(system, "init_task")
					  ? ""
					  : ", and lists no variables (CONFIG_KALLSYMS_ALL)");
	if (!symbol->address)
		return diag_error(
			diag, loc, NULL,
			"the kernel hides the address of `%s: run as root, with the sysctl "
			"kernel.kptr_restrict below 2",
			name);
	system->names_per_cpu_variable |= is_per_cpu_address(system, symbol->address);
	*address = symbol->address;
	*type = type_of_symbol(system, symbol);
	return 0;
}

const struct kernel_names d_names = { find_type, find_enumerator, find_symbol,
				      .missing_types_reason = missing_types_reason };
