#include "backend-tracefs/providers/syscall/handlers.h"

#include "dcore/base/text.h"

/*
 * Which handler a 32-bit call has is not in any file, and differs between kernels. So a probe goes
 * on each that has one of these forms of its name, and the call's number there decides.
 */
static const struct {
	const char *before, *after;
} compat_forms[] = {
	{ "", "" },   { "ia32_", "" }, { "x86_", "" }, { "old_", "" },	  { "new", "" },
	{ "", "16" }, { "", "32" },    { "", "64" },   { "", "_time32" },
};

/* A wider version of a call has the plain one's handler: getuid32, clock_gettime64. */
static const char *const wider_suffixes[] = { "_time64", "32", "64" };

static const struct {
	const char *call, *handler;
} compat_names[] = {
	{ "_llseek", "llseek" },     { "_newselect", "select" }, { "mmap2", "mmap_pgoff" },
	{ "oldfstat", "fstat" },     { "oldlstat", "lstat" },	 { "oldolduname", "olduname" },
	{ "oldstat", "stat" },	     { "olduname", "uname" },	 { "ugetrlimit", "getrlimit" },
	{ "umount", "oldumount" },   { "umount2", "umount" },	 { "vm86", "ni_syscall" },
	{ "vm86old", "ni_syscall" },
};

const char *handlers_obstacle(struct system *system)
{
	const char *lack = system_lacks(system, FEATURE_KPROBE);

	return lack || system_handlers(system) ? lack : "this processor's handlers are not known";
}

static const struct kernel_symbol *find_code(struct system *system, const char *prefix,
					     const char *stem)
{
	autofree char *name = xasprintf("%s%s", prefix, stem);
	const struct kernel_symbol *symbol =
		kernel_symbols_find(system_symbols(system), NULL, name);

	return symbol && symbol->is_code ? symbol : NULL;
}

static void add_handler(struct system *system, struct handlers *found, const char *prefix,
			const char *stem)
{
	const struct kernel_symbol *symbol = find_code(system, prefix, stem);

	if (symbol && found->count < MOST_HANDLERS)
		found->names[found->count++] = symbol->name;
}

static void add_compat_handlers(struct system *system, struct handlers *found, const char *stem)
{
	const struct call_handlers *known = system_handlers(system);

	for (size_t i = 0; i < COUNT_OF(known->compat_prefixes); i++)
		add_handler(system, found, known->compat_prefixes[i], stem);
}

static void find_compat(struct system *system, struct handlers *found, const char *name)
{
	for (size_t i = 0; i < COUNT_OF(compat_names); i++) {
		if (!strcmp(compat_names[i].call, name)) {
			add_compat_handlers(system, found, compat_names[i].handler);
			return;
		}
	}
	for (size_t i = 0; i < COUNT_OF(compat_forms); i++) {
		autofree char *stem =
			xasprintf("%s%s%s", compat_forms[i].before, name, compat_forms[i].after);

		add_compat_handlers(system, found, stem);
	}
	for (size_t i = 0; i < COUNT_OF(wider_suffixes); i++) {
		if (text_ends_with(name, wider_suffixes[i])) {
			int length = strlen(name) - strlen(wider_suffixes[i]);
			autofree char *stem = xasprintf("%.*s", length, name);
			autofree char *own = xasprintf("x86_%s", stem);

			add_compat_handlers(system, found, stem);
			add_compat_handlers(system, found, own);
			return;
		}
	}
}

const struct handlers *handlers_find(struct system *system, const struct call *call, enum abi abi)
{
	struct handlers *found = &call->handlers[abi];

	if (found->is_known || call->numbers[abi] == NO_NUMBER ||
	    call->numbers[abi] == OTHER_NUMBERS)
		return found;
	found->is_known = true;
	if (abi == ABI_COMPAT)
		find_compat(system, found, call->linux_name);
	else
		add_handler(system, found, system_handlers(system)->prefix, call->kernel_name);
	return found;
}

/* The event is asked first, since the kernel may hide addresses. Its first field is the number. */
bool handler_is_shared(struct system *system, const struct call *call)
{
	const struct call_handlers *known = system_handlers(system);

	if (!known->compat_prefixes[0])
		return known->has_other_callers;

	const char *name = call->kernel_name;
	const struct kernel_symbol *native = find_code(system, known->prefix, name);
	const struct kernel_symbol *compat = find_code(system, known->compat_prefixes[0], name);
	const struct event_format *event = syscall_event(system, call, ENTRY);

	if (!native || !compat || !system_has(system, FEATURE_COMPAT))
		return false;
	return event ? event->field_count == 1 : native->address == compat->address;
}

const char *handler_obstacle(struct system *system, const struct call *call, enum abi abi)
{
	const struct handlers *found = handlers_find(system, call, abi);

	if (!found->count)
		return "the kernel has no handler for the call";
	if (call->numbers[ABI_NATIVE] == call->numbers[ABI_COMPAT] && handler_number(system) &&
	    handler_is_shared(system, call))
		return "the call has one handler and one number for 32 and 64 bits";
	for (size_t i = 0; i < found->count; i++)
		if (system_refuses_kprobe_on(system, found->names[i]))
			return arena_printf(&system->arena,
					    "the kernel does not allow a probe on %s()",
					    found->names[i]);
	return NULL;
}

const struct fetch *handler_number(struct system *system)
{
	const struct call_handlers *known = system_handlers(system);

	return known->has_other_callers
		       ? NULL
		       : fetch_keep(&system->arena, LOAD(ARG(1), known->number_offset));
}

/* As at the call's own tracepoint, a register that is no argument of the call is left out. */
void handler_arguments(struct system *system, const struct call *call,
		       const struct fetch *registers, const struct fetch **sources)
{
	const struct call_handlers *known = system_handlers(system);
	struct binding fields;
	bool has_event = syscall_bind_call(system, call, ENTRY, &fields);
	uint64_t cut = has_event ? syscall_cut_slots(syscall_event(system, call, ENTRY)) : 0;

	for (size_t slot = 0; call->order[slot]; slot++) {
		int index = call->order[slot] - '0';

		if (has_event && !fields.sources[slot] && !(cut >> index & 1))
			continue;
		sources[slot] =
			fetch_keep(&system->arena, !registers && known->takes_arguments
							   ? ARG(index + 1)
							   : LOAD(registers ?: ARG(1),
								  known->argument_offsets[index]));
	}
}

struct binding handler_binding(struct system *system, const struct call *call,
			       enum direction direction)
{
	struct binding binding = {
		.site = { direction == ENTRY ? SITE_FUNCTION : SITE_RETURN,
			  .name = handlers_find(system, call, ABI_NATIVE)->names[0] },
		.call = call->linux_name,
	};

	if (direction == ENTRY)
		handler_arguments(system, call, NULL, binding.sources);
	else
		binding.sources[0] = binding.sources[1] =
			fetch_keep(&system->arena, AS(RESULT, SIGNED_WORD));
	return binding;
}
