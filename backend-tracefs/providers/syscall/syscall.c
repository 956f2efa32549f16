#include "backend-tracefs/providers/syscall/syscall.h"

#include "backend-tracefs/providers/field_types.h"
#include "backend-tracefs/providers/syscall/handlers.h"
#include "backend-tracefs/providers/syscall/held_calls.h"
#include "dcore/base/text.h"

enum {
	LAST_NUMBER = 512
};

/* Calls whose events carry the name of the kernel's function. The first that fits counts. */
static const struct {
	const char *call, *event;
	uint8_t word_size; /* of the kernels in which that is so, or 0 for all */
} event_names[] = {
	{ "sendfile", "sendfile64", 8 },  { "umount", "oldumount", 4 },
	{ "umount2", .event = "umount" }, { "stat", .event = "newstat" },
	{ "lstat", .event = "newlstat" }, { "fstat", .event = "newfstat" },
	{ "uname", .event = "newuname" }, { "_llseek", "llseek", 4 },
	{ "_newselect", "select", 4 },	  { "ugetrlimit", "getrlimit", 4 },
};

const struct fetch *const syscall_result = FIELD("ret");

static struct syscall_provider *syscalls_of(struct provider *provider)
{
	return CONTAINER_OF(provider, struct syscall_provider, base.provider);
}

static bool event_name_applies(const struct system *system, size_t row)
{
	return !event_names[row].word_size ||
	       (event_names[row].word_size == 4) == (system->kernel.word_size == 4);
}

static bool has_call(struct system *system, const char *stem, const char *suffix)
{
	autofree char *name = xasprintf("%s%s", stem, suffix);

	return arch_syscall_number(system_arch(system)->abi, name) >= 0;
}

/* A 32-bit kernel's function for a call that has a twin with wider ids or times, or else NULL. */
static const char *narrow_name_of(struct system *system, const char *call)
{
	const char *suffix = has_call(system, call, "32")	 ? "16"
			     : has_call(system, call, "_time64") ? "_time32"
			     : text_ends_with(call, "time") && has_call(system, call, "64") ? "32"
											    : NULL;

	return suffix ? arena_printf(&system->arena, "%s%s", call, suffix) : NULL;
}

/* The wider twin's function has the plain name, but only in a kernel that has both calls. */
static const char *twin_name_of(struct system *system, const char *call)
{
	static const char *const suffixes[] = { "_time64", "64", "32" };

	for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
		if (!text_ends_with(call, suffixes[i]))
			continue;

		const char *stem =
			arena_strndup(&system->arena, call, strlen(call) - strlen(suffixes[i]));
		autofree char *event =
			xasprintf("sys_enter_%s", narrow_name_of(system, stem) ?: "");

		if (system_event(system, "syscalls", event))
			return stem;
	}
	return narrow_name_of(system, call) ?: call;
}

static const char *kernel_name_of(struct system *system, const char *call)
{
	for (size_t i = 0; i < COUNT_OF(event_names); i++)
		if (!strcmp(event_names[i].call, call) && event_name_applies(system, i))
			return event_names[i].event;
	return system->kernel.word_size == 4 && system_arch(system) ? twin_name_of(system, call)
								    : call;
}

const char *syscall_alias(const struct system *system, const char *name)
{
	for (size_t i = 0; i < COUNT_OF(event_names); i++)
		if (!strcmp(event_names[i].event, name) && event_name_applies(system, i))
			return event_names[i].call;
	return name;
}

static const struct event_format *event_named_as(struct system *system, const struct call *call,
						 enum direction direction)
{
	autofree char *event =
		xasprintf("sys_%s_%s", direction == ENTRY ? "enter" : "exit", call->kernel_name);

	return system_event(system, "syscalls", event);
}

/* Only 32-bit programs have sendfile64 and umount, and the events of those names are other calls'.
 */
const struct event_format *syscall_event(struct system *system, const struct call *call,
					 enum direction direction)
{
	return call->numbers[ABI_NATIVE] == NO_NUMBER && call->numbers[ABI_COMPAT] != NO_NUMBER
		       ? NULL
		       : event_named_as(system, call, direction);
}

const struct event_format *syscall_raw_event(struct system *system, enum direction direction)
{
	return system_event(system, "raw_syscalls", direction == ENTRY ? "sys_enter" : "sys_exit");
}

/* It takes two registers on a 32-bit processor, and the event has only one. */
static bool is_cut(const struct event_field *field)
{
	return field->size == 4 && !strchr(field->c_type, '*') &&
	       (text_ends_with(field->c_type, "loff_t") || text_ends_with(field->c_type, "u64"));
}

uint64_t syscall_cut_slots(const struct event_format *event)
{
	for (size_t i = 1; i < event->field_count; i++)
		if (is_cut(&event->fields[i]))
			return UINT64_MAX << (i - 1);
	return 0;
}

/* The event's field for a probe's argument, or NULL. The call's number comes before them, and
 * copies of user data may come after.
 */
static const struct event_field *argument_field(const struct event_format *event,
						const struct call *call, size_t slot)
{
	size_t index = call->order[slot] - '0' + 1;

	return index < event->field_count && event->fields[index].storage == FIELD_SCALAR &&
			       !(syscall_cut_slots(event) >> (index - 1) & 1)
		       ? &event->fields[index]
		       : NULL;
}

bool syscall_bind_call(struct system *system, const struct call *call, enum direction direction,
		       struct binding *binding)
{
	const struct event_format *event = syscall_event(system, call, direction);

	if (!event)
		return false;
	*binding = (struct binding){ .site = TRACEPOINT(event->system, event->name),
				     .call = call->linux_name };
	if (direction == RETURN)
		binding->sources[0] = binding->sources[1] = syscall_result;
	for (size_t slot = 0; direction == ENTRY && call->order[slot]; slot++) {
		const struct event_field *field = argument_field(event, call, slot);

		binding->sources[slot] =
			field ? fetch_keep(&system->arena, FIELD(field->name)) : NULL;
	}
	return true;
}

static struct syscall_function *function_named(struct syscall_provider *syscalls,
					       struct table *by_name, const char *name)
{
	struct syscall_function **known = table_insert(by_name, name, strlen(name), NULL);

	if (*known)
		return *known;
	*known = arena_new(&syscalls->arena, struct syscall_function);
	name = arena_strdup(&syscalls->arena, name);
	for (enum direction direction = ENTRY; direction < DIRECTIONS; direction++)
		(*known)->probes[direction] = (struct syscall_probe){
			{ FIRST_SYSCALL_ID + DIRECTIONS * syscalls->functions.count + direction,
			  &syscalls->base.provider, "syscall", "vmlinux", name,
			  direction == ENTRY ? "entry" : "return" },
			direction,
			.function = *known,
		};
	return vec_push(&syscalls->functions, *known);
}

static void add_way(struct syscall_function *function, struct call call, enum abi abi, int number)
{
	vec_each(known, &function->calls) {
		if (!strcmp(known->linux_name, call.linux_name)) {
			known->numbers[abi] = number;
			return;
		}
	}
	call.numbers[abi] = number;
	vec_push(&function->calls, call);
}

static void add_call(struct syscall_provider *syscalls, struct table *by_name, const char *name,
		     enum abi abi, int number)
{
	const struct classic_call *classic =
		syscalls->is_classic ? classic_call_for(&syscalls->evidence, name) : NULL;
	const char *kept = arena_strdup(&syscalls->arena, name);
	struct call call = { kept,
			     kernel_name_of(syscalls->context->system, kept),
			     { NO_NUMBER, NO_NUMBER },
			     LINUX_ORDER,
			     classic ? IF_NOT_FORKING : ALWAYS,
			     .handlers = arena_array(&syscalls->arena, struct handlers, ABIS) };

	if (!classic || classic->only_if_forking)
		add_way(function_named(syscalls, by_name, name), call, abi, number);
	if (!classic)
		return;
	call.order = classic->order;
	call.is_classic = true;
	call.condition = classic->only_if_forking ? IF_FORKING : ALWAYS;
	add_way(function_named(syscalls, by_name, classic->name), call, abi, number);
}

static void add_numbered_calls(struct syscall_provider *syscalls, struct table *by_name,
			       enum abi abi, uint32_t numbering)
{
	for (int number = 0; number < LAST_NUMBER; number++) {
		autofree char *name = arch_syscall_name(numbering, number);

		if (name)
			add_call(syscalls, by_name, name, abi, number);
	}
	add_call(syscalls, by_name, "unknown", abi, OTHER_NUMBERS);
}

/* Without numbers, a recording's own events say which calls there are. */
static void add_recorded_calls(struct syscall_provider *syscalls, struct table *by_name)
{
	struct catalog *catalog = syscalls->context->system->kernel.events;
	event_name_list events = { 0 };
	DIAG(ignored);

	catalog->list(catalog, "syscalls", &events, &ignored);
	vec_each(event, &events) {
		if (!text_starts_with(event->name, "sys_enter_") &&
		    !text_starts_with(event->name, "sys_exit_"))
			continue;

		const char *name = strchr(event->name + strlen("sys_"), '_') + 1;

		add_call(syscalls, by_name, syscall_alias(syscalls->context->system, name),
			 ABI_NATIVE, NO_NUMBER);
	}
	vec_free(&events);
}

const struct view_evidence *syscall_classic_view(struct kernel_provider *provider)
{
	struct syscall_provider *syscalls = syscalls_of(&provider->provider);
	enum syscall_view view = syscalls->context->system->options->syscallnames;
	bool is_classic = view == SYSCALL_VIEW_AUTO ? view_evidence_is_classic(&syscalls->evidence)
						    : view == SYSCALL_VIEW_CLASSIC;

	return is_classic ? &syscalls->evidence : NULL;
}

static void list_functions(struct syscall_provider *syscalls)
{
	struct system *system = syscalls->context->system;
	const struct arch *arch = system_arch(system);
	struct table by_name = TABLE_OF(struct syscall_function *);

	syscalls->is_classic = syscall_classic_view(&syscalls->base);
	if (arch)
		add_numbered_calls(syscalls, &by_name, ABI_NATIVE, arch->abi);
	else
		add_recorded_calls(syscalls, &by_name);
	if (arch && system_has(system, FEATURE_COMPAT))
		add_numbered_calls(syscalls, &by_name, ABI_COMPAT, arch->compat_abi);
	table_free(&by_name);
}

static bool can_fire(struct syscall_provider *syscalls, const struct syscall_probe *probe,
		     bool has_raw)
{
	struct system *system = syscalls->context->system;
	bool must_be_held = system->ops->preview_records && syscalls->context->only_lists;

	vec_each(call, &probe->function->calls)
		if ((has_raw &&
		     (!must_be_held || syscall_is_held(syscalls, call, probe->direction))) ||
		    syscall_event(system, call, probe->direction))
			return true;
	return false;
}

static int explain_absence(struct provider_context *context,
			   const struct probe_description *description, struct diag *diag)
{
	struct system *system = context->system;

	if (!system->record_command)
		return diag_error(diag, description->loc, "D_PDESC_ZERO",
				  "the kernel has no system call events (CONFIG_FTRACE_SYSCALLS)");
	if (syscall_raw_event(system, ENTRY) && !system_arch(system))
		return diag_error(diag, description->loc, "D_PDESC_ZERO",
				  "the recording has system calls by number, and does not say for "
				  "which processor: add --arch, as in --arch x86_64");
	provider_miss_event(context, "raw_syscalls", NULL);
	diag_error(diag, description->loc, "D_PDESC_ZERO",
		   "the recording lacks the system call events that this needs");
	diag_note(diag, NO_LOC, "record them with '%s raw_syscalls'", system->record_command);
	return -1;
}

static void preview(struct provider *provider, const struct probe_description *description)
{
	if (probe_part_matches(description->provider, "syscall"))
		view_evidence_add(&syscalls_of(provider)->evidence, description->function);
}

static int match(struct provider *provider, const struct probe_description *description,
		 probe_list *matches, struct diag *diag)
{
	struct syscall_provider *syscalls = syscalls_of(provider);
	struct system *system = syscalls->context->system;
	struct probe_description wanted = *description;
	size_t before = matches->count;
	bool is_known = false;

	if (!provider_is_asked(syscalls->context, "syscall", description, diag))
		return diag_failed(diag) ? -1 : 0;
	if (!syscalls->functions.count)
		list_functions(syscalls);
	if (syscalls->is_classic && classic_is_only_accepted(wanted.function))
		return MATCH_NEEDS_NO_PROBE;
	if (syscalls->is_classic)
		wanted.function = classic_spelling(wanted.function);

	struct probe_description alias = wanted;

	alias.function = syscall_alias(system, wanted.function);

	bool has_raw[] = { system_arch(system) && syscall_raw_event(system, ENTRY),
			   system_arch(system) && syscall_raw_event(system, RETURN) };

	vec_each(function, &syscalls->functions) {
		for (enum direction direction = ENTRY; direction < DIRECTIONS; direction++) {
			const struct syscall_probe *probe = &(*function)->probes[direction];

			if (!probe_matches(&wanted, &probe->probe) &&
			    !probe_matches(&alias, &probe->probe))
				continue;
			is_known = true;
			if (can_fire(syscalls, probe, has_raw[direction]))
				vec_push(matches, &probe->probe);
		}
	}
	/* A script for any Unix may name a call that this processor never had, such as creat. */
	if (!is_known && syscalls->is_classic && system_arch(system) &&
	    arch_lacks_syscall(system_arch(system)->abi, wanted.function))
		return MATCH_NEEDS_NO_PROBE;
	/* Even under -Z: the calls were made, and would go unseen. */
	if (matches->count == before && *description->provider &&
	    (!system->options->zdefs || !strcmp(description->provider, "syscall")) &&
	    (is_known || !syscalls->functions.count))
		return explain_absence(syscalls->context, description, diag);
	return 0;
}

bool probe_is_syscall(const struct probe *probe)
{
	return probe->owner->match == match;
}

void syscall_named_numbers(const struct syscall_provider *syscalls, enum abi abi, bool *has_name)
{
	vec_each(function, &syscalls->functions)
		vec_each(call, &(*function)->calls)
			if (call->numbers[abi] != NO_NUMBER && call->numbers[abi] != OTHER_NUMBERS)
				has_name[call->numbers[abi]] = true;
}

static const struct signature *signature(struct provider *provider, const struct probe *probe,
					 UNUSED struct diag *diag)
{
	static const struct probe_argument results[] = {
		{ "ret", 0, .type_name = "long" },
		{ .slot = 1, .type_name = "long" },
	};
	static const struct signature returned = { results, .count = COUNT_OF(results) };
	struct syscall_provider *syscalls = syscalls_of(provider);
	struct syscall_probe *own = CONTAINER_OF(probe, struct syscall_probe, probe);
	const struct call *call = &own->function->calls.items[0];

	if (own->direction == RETURN)
		return &returned;
	if (own->signature.arguments)
		return &own->signature;

	const struct event_format *event = event_named_as(syscalls->context->system, call, ENTRY);
	struct probe_argument *arguments =
		arena_array(&syscalls->arena, struct probe_argument, SYSCALL_ARGUMENTS);

	own->signature.arguments = arguments;
	for (size_t slot = 0; call->order[slot]; slot++) {
		const struct event_field *field = event ? argument_field(event, call, slot) : NULL;

		if (event && !field)
			break;
		arguments[own->signature.count++] =
			field ? syscall_field_argument(&syscalls->arena, field, slot,
						       syscalls->context->system->kernel.word_size)
			      : (struct probe_argument){ .slot = slot, .type_name = "long" };
	}
	return &own->signature;
}

static void bind(struct kernel_provider *provider, const struct probe *probe,
		 binding_list *bindings)
{
	struct system *system = syscalls_of(&provider->provider)->context->system;
	const struct syscall_probe *own = syscall_probe_of(probe);
	struct binding binding;

	vec_each(call, &own->function->calls)
		if (syscall_bind_call(system, call, own->direction, &binding))
			vec_push(bindings, binding);
}

static void free_provider(struct kernel_provider *provider)
{
	struct syscall_provider *syscalls = syscalls_of(&provider->provider);

	vec_each(function, &syscalls->functions)
		vec_free(&(*function)->calls);
	vec_free(&syscalls->functions);
	arena_free(&syscalls->arena);
	free(syscalls);
}

struct kernel_provider *syscall_provider_create(struct provider_context *context)
{
	struct syscall_provider *syscalls = xcalloc(1, sizeof(*syscalls));

	syscalls->base = (struct kernel_provider){ { preview, match, .signature = signature },
						   syscall_plan,
						   bind,
						   free_provider,
						   .plan_bindings = syscall_plan_bindings };
	syscalls->context = context;
	context->syscalls = &syscalls->base;
	return &syscalls->base;
}
