#include "backend-tracefs/process/files/socket_owners.h"

#include <sys/stat.h>

#include "backend-tracefs/capture/tap.h"
#include "backend-tracefs/process/files/sockets.h"

enum {
	NO_PROCESS = -1, /* as in illumos */
	KEPT_CLOSED = 4096,
	NEW_SOCKET_MODE = S_IFSOCK | ACCESSPERMS,
};

struct socket_owners {
	struct model model;
	struct tasks *tasks;
	struct table owners; /* of int32_t, by uint64_t */
	const struct capture *made, *installed, *installed_mode, *closed;
	/* A socket still sends while it is being closed, so it is forgotten later. */
	uint64_t closing[KEPT_CLOSED];
	size_t closed_count;
};

static const enum fact facts[] = { FACT_SOCKET_PID, FACT_COUNT };

static struct socket_owners *owners_of(struct model *model)
{
	return CONTAINER_OF(model, struct socket_owners, model);
}

static void set_owner(struct socket_owners *sockets, uint64_t inode, int32_t tid)
{
	const struct task *task = task_find(&sockets->tasks->table, tid);

	*(int32_t *)table_insert(&sockets->owners, &inode, sizeof(inode), NULL) =
		task && task->process ? task->process->pid : 0;
}

static void on_made(void *context, const struct hit *hit)
{
	struct socket_owners *sockets = context;

	set_owner(sockets, hit_value(hit, sockets->made), hit->tid);
}

/* accept() makes its socket before it waits, which may be before the run; and /proc lacks that. */
static void on_installed(void *context, const struct hit *hit)
{
	struct socket_owners *sockets = context;
	uint64_t inode = hit_value(hit, sockets->installed);

	if (hit_value(hit, sockets->installed_mode) == NEW_SOCKET_MODE &&
	    !table_find(&sockets->owners, &inode, sizeof(inode)))
		set_owner(sockets, inode, hit->tid);
}

static void on_closed(void *context, const struct hit *hit)
{
	struct socket_owners *sockets = context;
	uint64_t *oldest = &sockets->closing[sockets->closed_count++ % KEPT_CLOSED];
	int32_t *owner = table_find(&sockets->owners, oldest, sizeof(*oldest));

	if (owner)
		table_remove(&sockets->owners, owner);
	*oldest = hit_value(hit, sockets->closed);
}

static int follow_installs(struct socket_owners *sockets, struct plan *plan, struct diag *diag)
{
	struct tap *tap = plan_named_tap(plan, FUNCTION(fd_install), diag);

	if (!tap)
		return -1;
	sockets->installed = tap_fetch(tap, MEMBER(MEMBER(ARG(2), file, f_inode), inode, i_ino));
	sockets->installed_mode =
		tap_fetch(tap, MEMBER(MEMBER(ARG(2), file, f_inode), inode, i_mode));
	if (tap->refusal)
		return diag_fail(diag, "%s", tap->refusal);

	const char *filter = arena_printf(&plan->arena, "%s==%d", sockets->installed_mode->name,
					  NEW_SOCKET_MODE);

	tap_listen(tap, (struct listener){ on_installed, sockets, filter, .keeps_table = true });
	return 0;
}

static int require(struct model *model, struct plan *plan, UNUSED enum fact fact,
		   UNUSED bool is_live_only, struct diag *diag)
{
	struct socket_owners *sockets = owners_of(model);

	if (system_lacks(plan->system, FEATURE_PROCFS))
		return diag_fail(diag, "the recording does not say whose sockets are whose (to "
				       "record that, run this script with --record)");
	if (sockets->made)
		return 0;

	struct tap *making = plan_named_tap(plan, FUNCTION(sock_alloc_file), diag);
	struct tap *closing = making ? plan_named_tap(plan, FUNCTION(sock_close), diag) : NULL;

	if (!closing || tasks_follow(sockets->tasks, plan, TASK_BASICS, diag) < 0)
		return -1;
	sockets->made = tap_fetch(making, MEMBER(ARG(1), socket_alloc, i_ino));
	sockets->closed = tap_fetch(closing, MEMBER(ARG(1), inode, i_ino));
	tap_listen(making, (struct listener){ on_made, sockets, .keeps_table = true });
	tap_listen(closing, (struct listener){ on_closed, sockets, .keeps_table = true });

	const char *refusal = making->refusal ?: closing->refusal;

	return refusal ? diag_fail(diag, "%s", refusal) : follow_installs(sockets, plan, diag);
}

static void seed_owner(void *owners, const struct open_socket *socket)
{
	bool is_new;
	int32_t *owner = table_insert(owners, &socket->inode, sizeof(socket->inode), &is_new);

	if (is_new)
		*owner = socket->pid;
}

/* Of several holders, the one with the lowest id is taken. After a loss, known owners stay. */
static void seed(struct model *model)
{
	if (owners_of(model)->made)
		sockets_each_open(seed_owner, &owners_of(model)->owners);
}

static const char *answer(struct model *model, UNUSED const struct firing *firing,
			  UNUSED enum fact fact, int64_t inode, union scalar_or_text *value)
{
	const int32_t *owner = table_find(&owners_of(model)->owners, &inode, sizeof(inode));

	value->integer = owner ? *owner : NO_PROCESS;
	return value->integer ? NULL : "the process that made the socket is not known";
}

static void free_sockets(struct model *model)
{
	table_free(&owners_of(model)->owners);
	free(owners_of(model));
}

struct model *socket_owners_create(struct tasks *tasks)
{
	struct socket_owners *sockets = xcalloc(1, sizeof(*sockets));

	sockets->model = (struct model){ facts, require, seed, answer, .free = free_sockets };
	sockets->tasks = tasks;
	sockets->owners = TABLE_OF(int32_t);
	return &sockets->model;
}
