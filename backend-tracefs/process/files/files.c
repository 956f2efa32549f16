#include "backend-tracefs/process/files/files.h"

#include <arpa/inet.h>
#include <unistd.h>

#define NO_OWN_SOCKETS "BEGIN, END and ticks fire in the tracer, whose sockets are not followed"

static const enum fact facts[] = {
	FACT_CWD,
	FACT_ROOT,
	FACT_FILE_PATH,
	FACT_FILE_FOLDER,
	FACT_FILE_NAME,
	FACT_FILE_SYSTEM,
	FACT_FILE_MOUNT,
	FACT_FILE_FLAGS,
	FACT_FILE_LOCAL_ADDRESS,
	FACT_FILE_REMOTE_ADDRESS,
	FACT_FILE_PORTS,
	FACT_COUNT,
};

static struct files *files_of(struct model *model)
{
	return CONTAINER_OF(model, struct files, model);
}

static bool is_of_socket(enum fact fact)
{
	return fact == FACT_FILE_LOCAL_ADDRESS || fact == FACT_FILE_REMOTE_ADDRESS ||
	       fact == FACT_FILE_PORTS;
}

static unsigned details_for(enum fact fact)
{
	switch (fact) {
	case FACT_CWD:
		return FILE_THREADS | FILE_WORKING_DIRECTORY;
	case FACT_ROOT:
		return FILE_THREADS | FILE_ROOT_DIRECTORY;
	case FACT_FILE_FLAGS:
		return FILE_THREADS | FILE_DESCRIPTORS | FILE_FLAGS;
	default:
		return FILE_THREADS | FILE_DESCRIPTORS | (is_of_socket(fact) ? FILE_SOCKETS : 0);
	}
}

static int require(struct model *model, struct plan *plan, enum fact fact, bool is_live_only,
		   struct diag *diag)
{
	struct files *files = files_of(model);
	unsigned missing = details_for(fact) & ~files->followed;

	if (system_lacks(plan->system, FEATURE_PROCFS))
		return diag_fail(diag, "the recording does not say what files a process had open "
				       "(to record that, run this script with --record)");
	if (is_live_only)
		return is_of_socket(fact) ? diag_fail(diag, NO_OWN_SOCKETS) : 0;
	files->followed |= missing;
	if (tasks_follow(files->tasks, plan, TASK_BASICS, diag) < 0 ||
	    mounts_follow(files->mounts, plan, diag) < 0 ||
	    ((missing & FILE_SOCKETS) && sockets_follow(&files->sockets, plan, diag) < 0))
		return -1;
	return file_events_plan(files, plan, missing, diag);
}

static void seed(struct model *model)
{
	struct files *files = files_of(model);

	holdings_clear(&files->threads);
	if (files->followed)
		file_seed_all(files);
	if (files->followed & FILE_SOCKETS)
		sockets_seed(&files->sockets);
}

static void forget_own(struct files *files)
{
	for (int which = 0; which < HOLDING_COUNT; which++) {
		descriptors_release(files->own[which]);
		files->own[which] = NULL;
	}
	mounts_forget(files->own_mounts);
}

static const struct descriptors *table_for(struct files *files, const struct firing *firing,
					   enum holding which)
{
	if (!firing->reads_live)
		return holdings_of(&files->threads, firing->tid)->tables[which];
	if (firing->timestamp != files->own_time)
		forget_own(files);
	files->own_time = firing->timestamp;
	if (!files->own[which])
		files->own[which] = file_seed_table(files->own_mounts, getpid(), which);
	return files->own[which];
}

static const char *answer_open(const struct file *file, enum fact fact, union scalar_or_text *value)
{
	switch (fact) {
	case FACT_FILE_FLAGS:
		value->integer = file->flags;
		return NULL;
	case FACT_FILE_NAME:
		value->text = file->name;
		return NULL;
	case FACT_FILE_FOLDER:
		value->text = file->folder;
		return NULL;
	case FACT_FILE_SYSTEM:
		value->text = file->system;
		return *file->system ? NULL : "the file's file system is not known";
	case FACT_FILE_MOUNT:
		value->text = file->mount;
		return file->mount ? NULL : "the file's mount point is not known";
	default:
		value->text = file->path;
		return NULL;
	}
}

static const char *answer_socket(struct files *files, const struct file *file, enum fact fact,
				 union scalar_or_text *value)
{
	struct socket_ends *ends = file ? sockets_find(&files->sockets, file->path) : NULL;

	if (ends && !ends->family)
		return "the socket's addresses are not known";
	if (fact == FACT_FILE_PORTS) {
		value->integer = ends ? (int64_t)ends->local.port << 16 | ends->remote.port : 0;
		return NULL;
	}

	struct socket_end *end = !ends				   ? NULL
				 : fact == FACT_FILE_LOCAL_ADDRESS ? &ends->local
								   : &ends->remote;

	value->text = end && end->port
			      ? inet_ntop(ends->family, end->address, end->text, sizeof(end->text))
			      : NO_FILE;
	return NULL;
}

static const char *answer(struct model *model, const struct firing *firing, enum fact fact,
			  int64_t index, union scalar_or_text *value)
{
	bool is_directory = fact == FACT_CWD || fact == FACT_ROOT;

	if (is_directory)
		index = fact == FACT_CWD ? WORKING_DIRECTORY : ROOT_DIRECTORY;

	struct descriptor entry = descriptors_get(
		table_for(files_of(model), firing, is_directory ? DIRECTORIES : OPEN_FILES), index);

	if (!entry.is_known)
		return is_directory ? "the thread's directory is not known"
				    : "what the descriptor refers to is not known";
	if (is_of_socket(fact))
		return firing->reads_live ? NO_OWN_SOCKETS
					  : answer_socket(files_of(model), entry.file, fact, value);
	if (entry.file)
		return answer_open(entry.file, fact, value);
	if (fact == FACT_FILE_FLAGS)
		value->integer = 0;
	else
		value->text = NO_FILE;
	return NULL;
}

static void free_files(struct model *model)
{
	struct files *files = files_of(model);
	struct model *own_mounts = mounts_model(files->own_mounts);

	forget_own(files);
	own_mounts->free(own_mounts);
	holdings_clear(&files->threads);
	table_free(&files->by_address);
	table_free(&files->sockets);
	free(files);
}

struct model *files_create(struct tasks *tasks, struct mounts *mounts)
{
	struct files *files = xmalloc(sizeof(*files));

	*files = (struct files){
		.model = { facts, require, seed, answer, .free = free_files },
		.tasks = tasks,
		.mounts = mounts,
		.threads = TABLE_OF(struct holdings),
		.by_address = TABLE_OF(struct file *),
		.sockets = TABLE_OF(struct socket_ends),
		.own_mounts = mounts_create(),
	};
	return &files->model;
}
