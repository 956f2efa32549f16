#include "backend-tracefs/tracefs/leftovers.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "backend-tracefs/tracefs/confinement.h"
#include "backend-tracefs/tracefs/files.h"
#include "backend-tracefs/tracefs/lease.h"
#include "backend-tracefs/tracefs/live_catalog.h"
#include "dcore/base/arena.h"
#include "dcore/base/text.h"

enum {
	MOST_LISTINGS = 4,
	MASK_PAUSES = 10,
	MASK_PAUSE_MICROSECONDS = 10000,
};

struct leftover {
	pid_t run;
	const char *name; /* instances/NAME, or GROUP/EVENT */
	const char *file; /* that lists an event */
};

typedef VEC(struct leftover) leftover_list;

struct inventory {
	struct arena arena;
	leftover_list instances;
	leftover_list events; /* oldest first */
};

/* The id in "dtracefs_ID_more", or 0. */
static pid_t owner_of(const char *name)
{
	if (!text_starts_with(name, RUN_PREFIX))
		return 0;

	const char *digits = name + strlen(RUN_PREFIX);
	char *end;
	long long id = strtoll(digits, &end, 10);

	return *digits >= '1' && *digits <= '9' && *end == '_' && id <= INT32_MAX ? id : 0;
}

/* For strsep(). What cannot be read has no lines. */
static char *read_lines(struct tracefs_instance *tracefs, const char *path, struct strbuf *text)
{
	tracing_load(tracefs, path, text);
	return text->bytes;
}

static void list_instances(struct tracefs_instance *tracefs, struct inventory *inventory)
{
	autofree struct dirent **entries = NULL;
	autofree char *folder = tracing_path(tracefs, "instances");
	int count = scandir(folder, &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;
		struct leftover instance = { owner_of(name),
					     .name = arena_printf(&inventory->arena, "instances/%s",
								  name) };

		if (instance.run)
			vec_push(&inventory->instances, instance);
		free(entries[i]);
	}
}

/* A line is "KIND:GROUP/EVENT definition". */
static void list_events(struct tracefs_instance *tracefs, const char *file,
			struct inventory *inventory)
{
	STRBUF(text);

	for (char *line, *rest = read_lines(tracefs, file, &text); (line = strsep(&rest, "\n"));) {
		char *name = strsep(&line, " \t");

		strsep(&name, ":");

		const char *group = strsep(&name, "/");
		pid_t run = name ? owner_of(name) : 0;
		autofree char *own_group = xasprintf(RUN_PREFIX "%d", run);

		if (run && (!strcmp(group, own_group) || !strcmp(group, "synthetic")))
			vec_push(&inventory->events,
				 (struct leftover){
					 run, arena_printf(&inventory->arena, "%s/%s", group, name),
					 file });
	}
}

static struct inventory take_inventory(struct tracefs_instance *tracefs)
{
	struct inventory inventory = { 0 };

	list_instances(tracefs, &inventory);
	if (tracing_has_dynamic_events(tracefs)) {
		list_events(tracefs, "dynamic_events", &inventory);
	} else {
		list_events(tracefs, "kprobe_events", &inventory);
		list_events(tracefs, "uprobe_events", &inventory);
	}
	return inventory;
}

static void inventory_free(struct inventory *inventory)
{
	vec_free(&inventory->instances);
	vec_free(&inventory->events);
	arena_free(&inventory->arena);
}

#define EMPTY_INVENTORY(name) __attribute__((cleanup(inventory_free))) struct inventory name = { 0 }
#define INVENTORY(name, tracefs) \
	__attribute__((cleanup(inventory_free))) struct inventory name = take_inventory(tracefs)

static void add_dead(int leases, const leftover_list *leftovers, run_list *dead)
{
	vec_each(leftover, leftovers) {
		bool is_known = false;

		vec_each(run, dead)
			is_known |= *run == leftover->run;
		if (!is_known && lease_take(leases, leftover->run))
			vec_push(dead, leftover->run);
	}
}

void leftovers_find(struct tracefs_instance *tracefs, int leases, run_list *dead)
{
	INVENTORY(inventory, tracefs);

	add_dead(leases, &inventory.instances, dead);
	add_dead(leases, &inventory.events, dead);
}

static void write_in(struct tracefs_instance *tracefs, const char *instance, const char *file,
		     const char *text)
{
	autofree char *path = xasprintf("%s/%s", instance, file);

	tracing_write(tracefs, path, O_TRUNC, text);
}

/*
 * Emptying a trigger file removes its hists, once no other file's use their variables. An event
 * with a trigger counts as enabled, so set_event has them all. Returns how many files had hists.
 */
static size_t empty_trigger_files(struct tracefs_instance *tracefs, const char *instance)
{
	autofree char *list = xasprintf("%s/set_event", instance);
	size_t count = 0;
	STRBUF(events);

	for (char *event, *rest = read_lines(tracefs, list, &events);
	     (event = strsep(&rest, "\n"));) {
		const char *system = strsep(&event, ":");
		autofree char *path =
			xasprintf("%s/events/%s/%s/trigger", instance, system, event ?: "");
		STRBUF(triggers);

		strbuf_putc(&triggers, '\n');
		if (event && strstr(read_lines(tracefs, path, &triggers), "\nhist:")) {
			tracing_write(tracefs, path, O_TRUNC, "");
			count++;
		}
	}
	return count;
}

/* One that is on no CPU has been given up, and is for anyone to remove. */
static bool is_abandoned(struct tracefs_instance *tracefs, const char *instance)
{
	autofree char *path = xasprintf("%s/tracing_cpumask", instance);
	STRBUF(mask);

	return tracing_load(tracefs, path, &mask) == 0 &&
	       !strbuf_text(&mask)[strspn(strbuf_text(&mask), "0,\n")];
}

static bool has_other_runs(struct tracefs_instance *tracefs, pid_t run)
{
	EMPTY_INVENTORY(inventory);

	list_instances(tracefs, &inventory);
	vec_each(instance, &inventory.instances)
		if (instance->run != run && !is_abandoned(tracefs, instance->name))
			return true;
	return false;
}

static bool has_open_file(const char *instance)
{
	autofree char *folder = xasprintf("/%s/", instance);
	glob_t links = { 0 };
	bool has_one = false;

	glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &links);
	for (size_t i = 0; i < links.gl_pathc && !has_one; i++) {
		char target[PATH_MAX];
		ssize_t length = readlink(links.gl_pathv[i], target, sizeof(target));

		has_one = length > 0 && memmem(target, length, folder, strlen(folder));
	}
	globfree(&links);
	return has_one;
}

bool leftovers_is_kept_by_other_runs(struct tracefs_instance *tracefs, const char *instance)
{
	return has_other_runs(tracefs, owner_of(basename(instance))) && !has_open_file(instance);
}

void leftovers_remove_abandoned(struct tracefs_instance *tracefs)
{
	EMPTY_INVENTORY(inventory);

	list_instances(tracefs, &inventory);
	vec_each(instance, &inventory.instances)
		if (is_abandoned(tracefs, instance->name))
			tracing_rmdir(tracefs, instance->name);
}

/* Hists go first: see plan_trigger(). An instance that someone has open stays, but is emptied. */
static int remove_instance(struct tracefs_instance *tracefs, const char *instance)
{
	for (size_t before = SIZE_MAX, now;
	     (now = empty_trigger_files(tracefs, instance)) && now < before;)
		before = now;
	if (tracing_rmdir(tracefs, instance) == 0)
		return 0;
	write_in(tracefs, instance, "tracing_on", "0");
	write_in(tracefs, instance, "current_tracer", "nop");
	write_in(tracefs, instance, "events/enable", "0");
	write_in(tracefs, instance, "buffer_size_kb", "1");
	write_in(tracefs, instance, "tracing_cpumask", "0");

	/* A run that ends beside this one holds the instance while it reads that mask. */
	for (int pauses = 0; tracing_rmdir(tracefs, instance) < 0; pauses++) {
		if (errno != EBUSY || pauses == MASK_PAUSES)
			return -1;
		if (leftovers_is_kept_by_other_runs(tracefs, instance))
			break;
		usleep(MASK_PAUSE_MICROSECONDS);
	}
	return 0;
}

static void check_removal(int result, const struct leftover *leftover, struct diag *diag)
{
	if (result == 0 || errno == ENOENT || errno == ENODEV || diag_failed(diag))
		return;
	diag_errno(diag, "cannot remove %s from tracefs", leftover->name);
	diag_note(diag, NO_LOC,
		  "another program may have a file of that instance open, or may have enabled "
		  "that event");
}

/* Returns whether the run had anything. */
static bool remove_listed(struct tracefs_instance *tracefs, pid_t run, struct diag *diag)
{
	INVENTORY(inventory, tracefs);
	bool found = false;

	vec_each(instance, &inventory.instances) {
		if (instance->run != run)
			continue;
		found = true;
		check_removal(remove_instance(tracefs, instance->name), instance, diag);
	}
	/* An eprobe is newer than the event that it sits on. */
	for (size_t i = inventory.events.count; i-- > 0;) {
		const struct leftover *event = &inventory.events.items[i];
		autofree char *command = xasprintf("-:%s", event->name);

		if (event->run != run)
			continue;
		found = true;
		check_removal(tracing_write(tracefs, event->file, O_APPEND, command), event, diag);
	}
	return found;
}

static bool probes_functions(struct tracefs_instance *tracefs, pid_t run,
			     const leftover_list *instances)
{
	autofree char *group = xasprintf(":" RUN_PREFIX "%d/", run);
	STRBUF(kprobes);

	vec_each(instance, instances) {
		autofree char *tracer = xasprintf("%s/current_tracer", instance->name);

		if (instance->run == run && tracing_starts_with(tracefs, tracer, "function"))
			return true;
	}
	read_lines(tracefs, "kprobe_events", &kprobes);
	return strstr(strbuf_text(&kprobes), group);
}

int leftovers_check_removable(struct tracefs_instance *tracefs, pid_t run, struct diag *diag)
{
	const char *switched_off = function_probes_are_off();

	if (!switched_off)
		return 0;

	INVENTORY(inventory, tracefs);

	if (!probes_functions(tracefs, run, &inventory.instances))
		return 0;
	vec_each(instance, &inventory.instances)
		if (instance->run == run)
			write_in(tracefs, instance->name, "tracing_on", "0");
	return diag_fail(diag,
			 "the probes of process %d stay in tracefs, since removing them can crash "
			 "the kernel while %s",
			 run, switched_off);
}

/* A listing skips lines if someone else removes earlier ones while it is being read. */
int leftovers_remove(struct tracefs_instance *tracefs, pid_t run, struct diag *diag)
{
	DIAG(failure);

	leftovers_check_removable(tracefs, run, &failure);
	for (int i = 0; i < MOST_LISTINGS && !diag_failed(&failure); i++)
		if (!remove_listed(tracefs, run, &failure))
			break;
	return diag_failed(&failure) ? diag_forward(diag, &failure) : 0;
}
