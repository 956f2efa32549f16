#include "backend-tracefs/providers/syscall/late_path.h"

#include <fnmatch.h>
#include <linux/fcntl.h>
#include <sys/param.h>

#include "backend-tracefs/capture/byte_range.h"
#include "backend-tracefs/capture/memory.h"
#include "backend-tracefs/capture/route.h"
#include "backend-tracefs/providers/syscall/late_arguments.h"

/* A pointer that is simply bad is never copied. Reading a page from a disk takes less than this. */
#define LONGEST_WAIT UINT64_C(1000000000)

enum {
	LONGEST_QUEUE = 4096
};

struct held_firing {
	struct arena arena;
	struct firing firing;
	struct snapshot *snapshots;
	uint64_t missing;	  /* slots, and the LATE_ bits */
	enum clone_kind made;	  /* unknown unless the firing waited for that */
	VEC(struct firing) later; /* the thread's own, which must not overtake it */
};

struct late_paths {
	struct sink sink;
	struct plan *plan;
	struct table *held; /* by thread */
	unsigned watched;   /* a bit for each of `lookups` */
	const struct capture *open_flags, *open_mode, *clone_flags; /* NULL unless watched */
	struct late_arguments arguments;
};

struct lookup_listener {
	struct late_paths *paths;
	const struct capture *name, *address;
	const struct byte_range *bytes;
	uint32_t size;
};

/* Where there is a struct filename, which begins with the address of the kernel's copy. */
struct lookup {
	struct site site;
	const struct fetch *name;
	const struct fetch *address; /* the user's; or NULL if it is the struct's second word */
};

static const struct lookup lookups[] = {
	{ RETURN_FROM(do_getname), RESULT, ARG(1) },
	{ FUNCTION(do_filp_open), .name = ARG(2) },
	{ FUNCTION(filename_lookup), .name = ARG(2) },
	{ FUNCTION(filename_parentat), .name = ARG(2) },
};
enum {
	COPIES = 1 << 0,
	OPENS = 1 << 1,
	LOOKS_UP = 1 << 2 | 1 << 3
};

/* The arguments that are paths, in Linux's order. The first pattern that fits a call counts. */
static const struct {
	const char *calls, *arguments;
} path_arguments[] = {
	{ "@(rename|link)at?(2)", "13" },
	{ "symlinkat", "02" },
	{ "@(rename|link|symlink)", "01" },
	{ "@(open|mkdir|mknod|fchown|futimes|unlink|readlink|fchmod|faccess|exec*|utimens|name_to_"
	  "handle_)at*",
	  "1" },
	{ "@(*fstatat*|statx|mount|inotify_add_watch|open_tree*|*xattrat)", "1" },
	{ "@(open|creat|execve|access|chdir|chroot|mkdir|rmdir|mknod|unlink|readlink|chmod)", "0" },
	{ "@(?(l)chown*|?(l)stat?(64)|statfs*|truncate*|utime?(s)|?(l)@(get|set|list|remove)xattr)",
	  "0" },
};

/* Returns its snapshots, with room for a call's paths. */
static struct snapshot *copy_firing(struct arena *arena, struct firing *copy,
				    const struct firing *firing)
{
	struct snapshot *snapshots =
		arena_array(arena, struct snapshot, firing->snapshot_count + SYSCALL_ARGUMENTS);

	for (size_t i = 0; i < firing->snapshot_count; i++) {
		snapshots[i] = firing->snapshots[i];
		snapshots[i].bytes = arena_copy(arena, snapshots[i].bytes, snapshots[i].size);
	}
	*copy = *firing;
	copy->snapshots = snapshots;
	copy->stack.frames =
		arena_copy(arena, firing->stack.frames, firing->stack.depth * sizeof(uint64_t));
	copy->ustack = firing_ustack(firing);
	copy->ustack_walker = NULL;
	copy->ustack.frames =
		arena_copy(arena, copy->ustack.frames, copy->ustack.depth * sizeof(uint64_t));
	return snapshots;
}

/* One call of clone3 has a firing for each thing that it might make. */
static bool is_ruled_out(const struct held_firing *held, const struct firing *firing)
{
	int64_t kind = firing->slots[SLOT_CLONE_KIND];

	return held->made && firing->timestamp == held->firing.timestamp && kind &&
	       kind != held->made;
}

static void release(struct late_paths *paths, struct run *run, struct held_firing *entry)
{
	struct held_firing held = *entry;

	table_remove(paths->held, entry);
	if ((held.missing & (LATE_HOW | LATE_CLONE_KIND)) && run->ftrace_gaps)
		run_count_drops(run, "records were lost during a call or a wait", 1);
	else if (!is_ruled_out(&held, &held.firing))
		run_fire(run, &held.firing);
	vec_each(firing, &held.later)
		if (!is_ruled_out(&held, firing))
			run_fire(run, firing);
	vec_free(&held.later);
	arena_free(&held.arena);
}

static void queue_behind(struct sink *sink, struct run *run, const struct firing *firing)
{
	struct late_paths *paths = CONTAINER_OF(sink, struct late_paths, sink);
	struct held_firing *held =
		paths->held->count ? table_find(paths->held, &firing->tid, sizeof(firing->tid))
				   : NULL;

	if (held && held->later.count < LONGEST_QUEUE) {
		vec_push(&held->later, (struct firing){ 0 });
		copy_firing(&held->arena, vec_last(&held->later), firing);
		return;
	}
	if (held)
		release(paths, run, held);
	sink_pass(sink, run, firing);
}

static struct held_firing *oldest(struct late_paths *paths)
{
	struct held_firing *held, *first = NULL;

	table_each(held, paths->held)
		if (!first || held->firing.timestamp < first->firing.timestamp)
			first = held;
	return first;
}

static void give_up_waiting(void *context, struct run *run, uint64_t now)
{
	struct late_paths *paths = context;

	for (struct held_firing *held;
	     (held = oldest(paths)) && held->firing.timestamp + LONGEST_WAIT < now;)
		release(paths, run, held);
}

/* The thread's next records may be among those that are lost. */
static void release_all(struct sink *sink, struct run *run, struct firing_loss loss)
{
	if (loss.kind == LOSS_GAP)
		give_up_waiting(CONTAINER_OF(sink, struct late_paths, sink), run, UINT64_MAX);
}

struct late_paths *late_paths_create(struct plan *plan)
{
	struct late_paths *paths = arena_new(&plan->arena, struct late_paths);

	*paths = (struct late_paths){ { .fire = queue_behind, .lose = release_all },
				      plan,
				      .held = plan_table(plan, sizeof(struct held_firing)) };
	vec_push(&plan->timers, (struct timer){ give_up_waiting, paths });
	return paths;
}

static void on_lookup(void *context, const struct hit *hit)
{
	const struct lookup_listener *listener = context;
	struct held_firing *held = table_find(listener->paths->held, &hit->tid, sizeof(hit->tid));

	if (!held)
		return;

	const uint8_t *bytes = hit_range(hit, listener->bytes);
	/* A lookup may be handed an error in place of a name; then its fetches hold old bytes. */
	bool is_name =
		(uint64_t)scalar_narrow(hit_value(hit, listener->name), listener->name->field.size,
					true) < (uint64_t)-NULL_PAGE_SIZE;

	for (int slot = 0; is_name && slot < SYSCALL_ARGUMENTS; slot++) {
		if (!(held->missing >> slot & 1) ||
		    held->firing.slots[slot] != hit_value(hit, listener->address))
			continue;
		held->snapshots[held->firing.snapshot_count++] = (struct snapshot){
			SPACE_USER, held->firing.slots[slot],
			arena_copy(&held->arena, bytes, listener->size),
			.size = MIN(strnlen((const char *)bytes, listener->size) + 1,
				    listener->size)
		};
		held->missing &= ~(UINT64_C(1) << slot);
	}
	if (!held->missing)
		release(listener->paths, hit->run, held);
}

static struct held_firing *waiting_for(struct late_paths *paths, const struct hit *hit,
				       uint64_t late)
{
	struct held_firing *held = table_find(paths->held, &hit->tid, sizeof(hit->tid));

	return held && (held->missing & late) ? held : NULL;
}

static void on_open(void *context, const struct hit *hit)
{
	struct late_paths *paths = context;
	struct held_firing *held = waiting_for(paths, hit, LATE_HOW);

	if (!held)
		return;
	/* The kernel has added that flag by now. */
	held->firing.slots[1] = hit_value(hit, paths->open_flags) & ~O_LARGEFILE;
	held->firing.slots[2] = hit_value(hit, paths->open_mode);
	held->missing &= ~LATE_HOW;
	if (!held->missing)
		release(paths, hit->run, held);
}

static void on_new_task(void *context, const struct hit *hit)
{
	struct late_paths *paths = context;
	struct held_firing *held = waiting_for(paths, hit, LATE_CLONE_KIND);

	if (!held)
		return;
	held->made = clone_kind_of(hit_value(hit, paths->clone_flags));
	held->missing = 0;
	release(paths, hit->run, held);
}

/* The late copies go first, since the firing may have the start of one, up to a fault. */
static void on_arguments(void *context, const struct hit *hit)
{
	struct late_paths *paths = context;
	struct held_firing *held = waiting_for(paths, hit, LATE_ARGUMENTS);

	if (!held)
		return;

	struct firing *firing = &held->firing;
	struct snapshot *snapshots = arena_array(
		&held->arena, struct snapshot,
		paths->arguments.read_count + firing->snapshot_count + SYSCALL_ARGUMENTS);
	size_t count = late_arguments_take(&paths->arguments, hit, firing, snapshots);

	for (size_t i = 0; i < count; i++)
		snapshots[i].bytes =
			arena_copy(&held->arena, snapshots[i].bytes, snapshots[i].size);
	memcpy(snapshots + count, held->snapshots, firing->snapshot_count * sizeof(*snapshots));
	firing->snapshots = held->snapshots = snapshots;
	firing->snapshot_count += count;
	held->missing &= ~LATE_ARGUMENTS;
	if (!held->missing)
		release(paths, hit->run, held);
}

static void add_sink(struct late_paths *paths)
{
	vec_each(sink, &paths->plan->sinks)
		if (*sink == &paths->sink)
			return;
	vec_push(&paths->plan->sinks, &paths->sink);
}

bool late_paths_watch_for(struct late_paths *paths, uint64_t late)
{
	if (late == LATE_HOW ? paths->open_flags : paths->clone_flags)
		return true;

	DIAG(ignored);
	struct tap *tap = plan_named_tap(paths->plan,
					 late == LATE_HOW ? FUNCTION(do_sys_openat2)
							  : TRACEPOINT("task", "task_newtask"),
					 &ignored);

	if (!tap)
		return false;
	if (late == LATE_HOW) {
		paths->open_flags = tap_fetch(tap, AS(LOAD(ARG(3), 0), U64));
		paths->open_mode = tap_fetch(tap, AS(LOAD(ARG(3), sizeof(uint64_t)), U64));
	} else {
		paths->clone_flags = tap_field(tap, "clone_flags");
	}
	tap_listen(tap,
		   (struct listener){ late == LATE_HOW ? on_open : on_new_task, .context = paths });
	add_sink(paths);
	return true;
}

static bool watch_lookup(struct late_paths *paths, const struct lookup *lookup)
{
	struct plan *plan = paths->plan;
	DIAG(ignored);
	struct tap *tap = plan_named_tap(plan, lookup->site, &ignored);

	if (!tap)
		return false;

	struct lookup_listener *listener = arena_new(&plan->arena, struct lookup_listener);

	listener->paths = paths;
	listener->size = MIN(plan->program->options->strsize, LARGEST_READ);
	listener->name = tap_fetch(tap, lookup->name);
	listener->address = tap_fetch(
		tap, lookup->address ?: LOAD(lookup->name, plan->system->kernel.word_size));
	listener->bytes = tap_fetch_bytes(tap, (struct place){ .base = LOAD(lookup->name, 0) },
					  listener->size);
	tap_listen(tap, (struct listener){ on_lookup, .context = listener });
	return true;
}

static bool is_path(const struct call *call, size_t slot)
{
	for (size_t i = 0; slot < strlen(call->order) && i < COUNT_OF(path_arguments); i++)
		if (!fnmatch(path_arguments[i].calls, call->linux_name, FNM_EXTMATCH))
			return strchr(path_arguments[i].arguments, call->order[slot]);
	return false;
}

static uint64_t slots_read_as_paths(struct plan *plan, const struct enabled_probe *probe,
				    const struct call *call)
{
	uint64_t slots = 0;

	vec_each(enabling, &probe->enablings) {
		vec_each(each, &plan_needs(plan, enabling->clause)->reads) {
			const struct memory_read *read = *each;

			if (read->is_text && read->space == SPACE_USER &&
			    read->address.kind == ORIGIN_ARGUMENT && !read->address.offset &&
			    is_path(call, read->address.slot))
				slots |= UINT64_C(1) << read->address.slot;
		}
	}
	return slots;
}

static const char *copying_obstacle(struct plan *plan, UNUSED const void *need)
{
	return site_obstacle(plan->system, RETURN_FROM(do_getname), true);
}

static const char *lookup_obstacle(struct plan *plan, const void *opens)
{
	return site_obstacle(
		plan->system,
		*(const bool *)opens ? FUNCTION(do_filp_open) : FUNCTION(filename_lookup), true);
}

/* Kernels that copy every path in one function no longer keep the user's address with the copy. */
static unsigned choose_lookups(struct plan *plan, const char *call)
{
	static const struct route routes[] = {
		{ "a kretprobe where the kernel copies it", copying_obstacle },
		{ "a kprobe where the kernel looks it up", lookup_obstacle },
	};
	static const struct route_list list = { "a path in an untouched page", routes,
						COUNT_OF(routes) };
	bool opens =
		!fnmatch("open*", call, 0) || !fnmatch("exec*", call, 0) || !strcmp(call, "creat");
	int route = route_choose(plan, &list, &opens);

	return route == NO_ROUTE ? 0 : route == 0 ? COPIES : opens ? OPENS : LOOKS_UP;
}

static uint64_t watch_arguments(struct late_paths *paths, const struct enabled_probe *probe,
				const struct call *call)
{
	bool was_watched = paths->arguments.tap;

	if (!late_arguments_plan(&paths->arguments, paths->plan, probe, call))
		return 0;
	if (!was_watched)
		tap_listen(paths->arguments.tap,
			   (struct listener){ on_arguments, .context = paths });
	add_sink(paths);
	return LATE_ARGUMENTS;
}

uint64_t late_paths_watch(struct late_paths *paths, const struct enabled_probe *probe,
			  const struct call *call)
{
	if (syscall_probe_of(probe->probe)->direction != ENTRY ||
	    !probe_reads_memory(paths->plan, probe))
		return 0;

	uint64_t slots = slots_read_as_paths(paths->plan, probe, call);
	unsigned wanted = slots ? choose_lookups(paths->plan, call->linux_name) : 0;

	for (size_t i = 0; i < COUNT_OF(lookups); i++)
		if ((wanted & ~paths->watched) >> i & 1 && watch_lookup(paths, &lookups[i]))
			paths->watched |= 1U << i;
	if (paths->watched)
		add_sink(paths);
	return (wanted & paths->watched ? slots : 0) | watch_arguments(paths, probe, call);
}

static bool has_snapshot(const struct firing *firing, uint64_t address)
{
	for (size_t i = 0; i < firing->snapshot_count; i++)
		if (firing->snapshots[i].space == SPACE_USER &&
		    firing->snapshots[i].address == address)
			return true;
	return false;
}

static void hold(struct late_paths *paths, const struct firing *firing, uint64_t missing)
{
	struct held_firing *held =
		table_insert(paths->held, &firing->tid, sizeof(firing->tid), NULL);

	held->snapshots = copy_firing(&held->arena, &held->firing, firing);
	held->missing = missing;
	held->made = missing & LATE_CLONE_KIND ? MAKES_THREAD : CLONE_KIND_UNKNOWN;
}

static OUT_OF_LINE void fire_or_hold(struct late_paths *paths, struct run *run,
				     const struct firing *firing, uint64_t wanted)
{
	uint64_t missing = wanted & (LATE_HOW | LATE_CLONE_KIND);
	struct held_firing *held = table_find(paths->held, &firing->tid, sizeof(firing->tid));

	if (held && (missing & held->missing & LATE_CLONE_KIND) &&
	    held->firing.timestamp == firing->timestamp) {
		run_fire(run, firing);
		return;
	}
	/* The thread has gone on, so its last call will copy nothing more. */
	if (held)
		release(paths, run, held);
	for (int slot = 0; slot < SYSCALL_ARGUMENTS; slot++)
		if ((wanted >> slot & 1) && (uint64_t)firing->slots[slot] >= NULL_PAGE_SIZE &&
		    !has_snapshot(firing, firing->slots[slot]))
			missing |= UINT64_C(1) << slot;
	if ((wanted & LATE_ARGUMENTS) && late_arguments_are_missing(&paths->arguments, firing))
		missing |= LATE_ARGUMENTS;
	if (missing)
		hold(paths, firing, missing);
	else
		run_fire(run, firing);
}

void late_paths_fire(struct late_paths *paths, struct run *run, const struct firing *firing,
		     uint64_t wanted)
{
	if (wanted || paths->held->count)
		fire_or_hold(paths, run, firing, wanted);
	else
		run_fire(run, firing);
}
