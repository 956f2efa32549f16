#include "backend-tracefs/providers/program/programs.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend-tracefs/capture/family.h"
#include "backend-tracefs/perf/watch.h"
#include "backend-tracefs/process/loader.h"
#include "backend-tracefs/providers/program/program_names.h"
#include "backend-tracefs/providers/program/tail_graph.h"
#include "backend-tracefs/task/procfs.h"

#include "dcore/base/text.h"

static void free_provider(struct kernel_provider *base)
{
	struct program_provider *provider = program_provider_of(&base->provider);
	module_list *modules;

	tail_graph_free(provider->tail_graph);
	table_each(modules, &provider->modules)
		vec_free(modules);
	table_free(&provider->modules);
	table_free(&provider->probes);
	arena_free(&provider->arena);
	free(provider);
}

struct kernel_provider *program_provider_create(struct provider_context *context,
						const struct program_kind *kind)
{
	struct program_provider *provider = xmalloc(sizeof(*provider));

	*provider = (struct program_provider){ kind->hooks, kind, context,
					       .modules = TABLE_OF(module_list),
					       .probes = { .value_size = kind->probe_size } };
	provider->base.free = free_provider;
	program_names_add_provider(context->programs, provider);
	return &provider->base;
}

void *program_probe(struct program_provider *provider, const struct module *module,
		    uint64_t address, const char *provider_name, const char *function,
		    const char *name)
{
	autofree char *key =
		xasprintf("%d %p %" PRIx64 " %s:%s:%s", module->pid, (void *)module->object,
			  address, provider_name, function, name);
	bool is_new;
	struct program_probe *probe = table_insert(&provider->probes, key, strlen(key), &is_new);

	if (is_new)
		*probe = (struct program_probe){
			{ FIRST_PROGRAM_ID + provider->context->program_probe_count++,
			  &provider->base.provider,
			  module->pid ? arena_printf(&provider->arena, "%s%d", provider_name,
						     module->pid)
				      : provider_name,
			  module->object->name, function, arena_strdup(&provider->arena, name) },
			*module
		};
	return probe;
}

int64_t provider_pid(const char *text, const char *name)
{
	const char *digits = text_starts_with(text, name) ? text + strlen(name) : "";

	return *digits && !digits[strspn(digits, "0123456789")] ? strtoll(digits, NULL, 10) : -1;
}

struct module_search {
	struct objects *objects;
	module_list *modules;
	int32_t pid; /* that the modules are for */
	bool is_in_child;
};

bool object_can_be_probed(const struct object *object)
{
	const struct instruction_set *native = instruction_set_native();

	return object->fd >= 0 && native && object->code &&
	       (object->code == native ||
		(object->code == native->compat && native->probes_compat));
}

static void add_module(module_list *modules, struct module module)
{
	const struct object *object = module.object;

	if (!object_can_be_probed(object))
		return;
	vec_each(known, modules)
		if (object_is_same_file(known->object, object))
			return;
	vec_push(modules, module);
}

static void add_modules(void *context, int32_t pid)
{
	struct module_search *search = context;
	struct space *space = space_read(search->objects, pid);
	uint64_t entry = process_auxiliary_value(pid, AT_ENTRY), bias;
	const struct mapping *program = space_find(space, entry);

	space_open_files(space);
	vec_each(mapping, &space->mappings)
		if (mapping_bias(mapping, &bias))
			add_module(search->modules,
				   (struct module){ search->pid, mapping->object, bias,
						    program && program->object == mapping->object &&
							    !search->is_in_child,
						    true, pid });
	space_free(space);
}

static void add_modules_of_descendants(struct module_search *search)
{
	struct table pids = TABLE_OF(char);
	const char *entry;

	table_insert(&pids, &search->pid, sizeof(search->pid), NULL);
	procfs_add_descendants(&pids);
	search->is_in_child = true;
	table_each(entry, &pids)
		add_modules(search, *(const int32_t *)table_key(&pids, entry, NULL));
	table_free(&pids);
}

static int check_process(struct system *system, int64_t pid, struct loc loc, struct diag *diag)
{
	const char *lack = system_lacks(system, FEATURE_PERF);
	autofree char *memory = xasprintf("/proc/%" PRId64 "/auxv", pid);

	if (lack)
		return diag_error(diag, loc, NULL, "programs cannot be probed: %s", lack);
	if (!instruction_set_native())
		return diag_error(diag, loc, NULL,
				  "programs can be probed only on x86-64, Arm and riscv64");
	if (pid == EVERY_PROCESS)
		return 0;
	if (pid > INT32_MAX || !procfs_is_running(pid))
		return diag_error(diag, loc, "D_PROC_GRAB", "there is no process %" PRId64, pid);
	if (pid == getpid())
		return diag_error(diag, loc, "D_PROC_GRAB", "dtracefs cannot probe itself");
	if (access(memory, R_OK) < 0)
		return diag_error(diag, loc, "D_PROC_GRAB",
				  "process %" PRId64 " is another user's: run it with sudo", pid);
	return 0;
}

static int add_libraries(struct provider_context *context, struct module_search *search,
			 struct diag *diag)
{
	for (size_t i = 0; i < context->library_count; i++) {
		struct object *library = objects_load(search->objects, context->libraries[i]);

		if (!library)
			return diag_fail(diag, "--library %s is not an ELF file that can be read",
					 context->libraries[i]);
		add_module(search->modules, (struct module){ search->pid, .object = library });
	}
	return 0;
}

static int find_modules(struct provider_context *context, struct module_search *search,
			struct diag *diag)
{
	for (size_t i = 0; i < context->target_count; i++)
		if ((search->pid == EVERY_PROCESS || search->pid == context->targets[i].pid) &&
		    target_load_libraries(&context->targets[i], search->objects, diag) < 0)
			return -1;
	allow_many_descriptors();
	if (search->pid == EVERY_PROCESS)
		procfs_each_number("/proc", add_modules, search);
	else
		add_modules(search, search->pid);
	if (search->pid != EVERY_PROCESS && context->follows_children)
		add_modules_of_descendants(search);
	return add_libraries(context, search, diag);
}

const module_list *modules_of(struct program_provider *provider, int64_t pid, struct loc loc,
			      struct diag *diag)
{
	struct provider_context *context = provider->context;
	module_list *modules = table_insert(&provider->modules, &pid, sizeof(pid), NULL);
	struct module_search search = { spaces_objects(context->spaces), modules, .pid = pid };

	if (modules->count)
		return modules;
	if (check_process(context->system, pid, loc, diag) < 0 ||
	    find_modules(context, &search, diag) < 0)
		return NULL;
	if (modules->count)
		return modules;
	diag_error(diag, loc, "D_PROC_GRAB", "process %" PRId64 " runs no %s program", pid,
		   instruction_set_native()->title);
	return NULL;
}

const module_list *modules_foreseen(struct program_provider *provider, const struct target *target)
{
	struct provider_context *context = provider->context;
	int64_t key = -target->pid;
	DIAG(ignored);

	if (!target->is_held || target->has_libraries)
		return modules_of(provider, target->pid, NO_LOC, &ignored);

	bool is_new;
	module_list *modules = table_insert(&provider->modules, &key, sizeof(key), &is_new);
	struct module_search search = { spaces_objects(context->spaces), modules,
					.pid = target->pid };
	struct target copy;

	if (!is_new || target_start(&copy, target->command, target->changes, &ignored) < 0)
		return modules;
	if (target_load_libraries(&copy, search.objects, &ignored) == 0)
		add_modules(&search, copy.pid);
	target_finish(&copy);
	add_libraries(context, &search, &ignored);
	return modules;
}

bool names_any_provider(const struct probe_description *description)
{
	return probe_part_matches_all(description->provider) && !describes_builtin(description);
}

bool matches_kernel_probe(const struct probe_description *description, const probe_list *matches)
{
	vec_each(probe, matches)
		if ((*probe)->id != PROBE_DEFERRED && (*probe)->id < FIRST_PROGRAM_ID &&
		    probe_matches(description, *probe))
			return true;
	return false;
}

/* Beside the file, as libssl.so.3 is. */
static bool has_link_named(const struct module *module, const char *name)
{
	const struct object *object = module->object;
	autofree char *root =
		module->mapper ? xasprintf("/proc/%d/root", module->mapper) : xstrdup("");
	autofree char *path =
		xasprintf("%s%.*s%s", root, (int)(strlen(object->path) - strlen(object->name)),
			  object->path, name);
	struct stat linked, own;

	return stat(path, &linked) == 0 && fstat(object->fd, &own) == 0 &&
	       linked.st_dev == own.st_dev && linked.st_ino == own.st_ino;
}

bool module_matches(const char *pattern, const struct module *module)
{
	const char *name = module->object->name;
	const char *rest = text_starts_with(name, pattern) ? name + strlen(pattern) : "";

	return probe_part_matches(pattern, name) ||
	       (module->is_main && !strcmp(pattern, "a.out")) || *rest == '.' ||
	       (*rest == '-' && isdigit((unsigned char)rest[1])) || has_link_named(module, pattern);
}

struct code_range module_ifunc_choice(const struct module *module, uint64_t resolver)
{
	autofree char *path = xasprintf("/proc/%d/mem", module->pid ? module->mapper : 0);
	autoclose int memory = module->is_loaded ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	uint64_t slot = object_ifunc_slot(module->object, resolver), chosen;

	if (!slot || pread(memory, &chosen, sizeof(chosen), module->bias + slot) != sizeof(chosen))
		return (struct code_range){ 0 };
	return function_starting_at(module->object, chosen - module->bias);
}

int check_uprobe_count(const struct options *options, size_t count, struct loc loc,
		       struct diag *diag)
{
	if (count <= (uint64_t)options->maxuprobes)
		return 0;
	return diag_error(diag, loc, NULL,
			  "this needs more than %" PRId64 " uprobes: name fewer functions, or "
			  "raise the limit with -x maxuprobes",
			  options->maxuprobes);
}

static int check_room(struct plan *plan, struct loc loc, struct diag *diag)
{
	size_t count = plan_earlier_sampled_taps(plan) + plan->sampled_taps.count;
	const char *lack = system_lacks(plan->system, FEATURE_UPROBE);

	if (lack)
		return diag_error(diag, loc, NULL, "%s", lack);
	return check_uprobe_count(plan->program->options, count, loc, diag);
}

static struct tap *plan_site(struct plan *plan, struct program_site site, struct loc loc,
			     struct diag *diag)
{
	autofree char *name = xasprintf("%d %d %" PRIx64, site.pid, site.object->fd, site.offset);
	struct site place = { SITE_PROGRAM, .name = name };
	struct tap *tap = plan_tap(plan, place, loc, diag);

	if (!tap || check_room(plan, loc, diag) < 0)
		return NULL;
	if (!tap->program || site.semaphore)
		tap->program = arena_copy(&plan->arena, &site, sizeof(site));
	return tap;
}

struct tap *plan_program_tap(struct plan *plan, const struct module *module, uint64_t address,
			     uint64_t semaphore, struct loc loc, struct diag *diag)
{
	struct program_site site = { module->pid, .object = module->object };

	if (may_be_thumb(site.object, address)) {
		diag_error(diag, loc, NULL, "cannot probe %s at %#" PRIx64 ": " THUMB_OBSTACLE,
			   site.object->path, address);
		return NULL;
	}
	if (!object_offset_of(site.object, address, &site.offset) ||
	    (semaphore && !object_offset_of(site.object, semaphore, &site.semaphore))) {
		diag_error(diag, loc, NULL, "a probe or its semaphore lies outside %s",
			   site.object->path);
		return NULL;
	}
	site.family = module->pid ? plan_family(plan, module->pid) : NULL;
	return plan_site(plan, site, loc, diag);
}
