#include "backend-tracefs/providers/file_transfers.h"

struct end_source {
	const struct fetch *file;
	const struct fetch *position; /* points to the offset, or is NULL */
	const struct fetch *offset;   /* or else the offset itself */
};

/* A function whose arguments show a transfer's files. */
struct transfer_source {
	enum kernel_function transfer, function;
	struct end_source ends[TRANSFER_ENDS];
	bool uses_own_position;	 /* the file's, where it is given none */
	bool is_provisional;	 /* a later source knows more */
	bool nests;		 /* a stacked file system calls it again, on the files below */
	bool shows_ends_in_turn; /* one at each call */
	bool needs_own_form;	 /* of the transfer's function, and not its system call's handler */
	enum kernel_function stands_in_for; /* it is needless in a kernel that has this */
};

#define OWN(function) FN_##function, FN_##function
#define SOCKET_FILE MEMBER(ARG(1), socket, file)
#define BY_FAMILY(transfer, end, function)                                                \
	{                                                                                 \
		FN_##transfer, FN_##function, .ends[end].file = SOCKET_FILE,              \
					      .stands_in_for = FN_security_socket_sendmsg \
	}

static const struct transfer_source sources[] = {
	{ OWN(vfs_read), .ends[READ_END] = { ARG(1), .position = ARG(4) } },
	{ OWN(vfs_readv), .ends[READ_END] = { ARG(1), .position = ARG(4) } },
	{ OWN(vfs_write), .ends[WRITE_END] = { ARG(1), .position = ARG(4) } },
	{ OWN(vfs_writev), .ends[WRITE_END] = { ARG(1), .position = ARG(4) } },
	{ OWN(vfs_copy_file_range),
	  { { ARG(1), .offset = ARG(2) }, { ARG(3), .offset = ARG(4) } },
	  .nests = true },
	{ OWN(do_splice),
	  { { ARG(1), .position = ARG(2) }, { ARG(3), .position = ARG(4) } },
	  .uses_own_position = true,
	  .needs_own_form = true },
	{ FN_do_splice,
	  FN_get_pipe_info,
	  { { .file = ARG(1) }, { .file = ARG(1) } },
	  .shows_ends_in_turn = true },
	{ FN_do_sendfile, .function = FN_do_sendfile },
	{ FN_do_sendfile, FN_get_pipe_info, .ends[WRITE_END].file = ARG(1),
	  .is_provisional = true },
	{ FN_do_sendfile, FN_splice_file_to_pipe,
	  .ends[READ_END] = { ARG(1), .position = ARG(3) } },
	{ FN_do_sendfile, FN_do_splice_direct,
	  .ends = { { ARG(1), .position = ARG(2) }, { ARG(3), .position = ARG(4) } } },
	{ OWN(____sys_recvmsg), .ends[READ_END].file = SOCKET_FILE },
	{ OWN(____sys_sendmsg), .ends[WRITE_END].file = SOCKET_FILE },
	{ FN___sys_recvfrom, .function = FN___sys_recvfrom },
	{ FN___sys_recvfrom, FN_security_socket_recvmsg, .ends[READ_END].file = SOCKET_FILE },
	BY_FAMILY(__sys_recvfrom, READ_END, inet_recvmsg),
	BY_FAMILY(__sys_recvfrom, READ_END, unix_dgram_recvmsg),
	BY_FAMILY(__sys_recvfrom, READ_END, unix_stream_recvmsg),
	{ FN___sys_sendto, .function = FN___sys_sendto },
	BY_FAMILY(__sys_sendto, WRITE_END, inet_sendmsg),
	BY_FAMILY(__sys_sendto, WRITE_END, unix_dgram_sendmsg),
	BY_FAMILY(__sys_sendto, WRITE_END, unix_stream_sendmsg),
	{ FN___sys_sendto, FN_security_socket_sendmsg, .ends[WRITE_END].file = SOCKET_FILE },
};

struct end_capture {
	const struct file_capture *file; /* NULL if it is not wanted, or not shown here */
	const struct capture *position, *offset, *own_offset;
};

struct source_listener {
	struct file_transfers *transfers;
	const struct transfer_source *source;
	struct end_capture ends[TRANSFER_ENDS];
	bool wants_file[TRANSFER_ENDS];
};

struct call_key {
	int32_t tid;
	uint32_t transfer;
};

struct call {
	struct {
		struct file *file;
		int64_t offset;
		bool is_settled;
	} ends[TRANSFER_ENDS];
	unsigned depth; /* of the calls inside it */
	unsigned turn;
	uint64_t gap_count;
};

static struct call *find_call(const struct file_transfers *transfers, const struct hit *hit,
			      enum kernel_function transfer)
{
	return table_find(&transfers->calls, &(struct call_key){ hit->tid, transfer },
			  sizeof(struct call_key));
}

static void release_files(struct call *call)
{
	for (enum transfer_end end = READ_END; end < TRANSFER_ENDS; end++)
		file_release(call->ends[end].file);
}

/* NULL for one that is inside another. */
static struct call *begin_call(const struct source_listener *listener, const struct hit *hit)
{
	struct call_key key = { hit->tid, listener->source->transfer };
	bool is_new;
	struct call *call = table_insert(&listener->transfers->calls, &key, sizeof(key), &is_new);

	if (!is_new && listener->source->nests && call->gap_count == hit->run->gap_count) {
		call->depth++;
		return NULL;
	}
	release_files(call);
	*call = (struct call){ .gap_count = hit->run->gap_count };
	return call;
}

static int64_t offset_at(const struct hit *hit, const struct end_capture *end,
			 const struct file *file)
{
	if (!strcmp(file->system, "pipefs") || !strcmp(file->system, "sockfs"))
		return NO_OFFSET;
	if (end->offset && (!end->position || hit_value(hit, end->position)))
		return hit_value(hit, end->offset);
	return end->own_offset ? hit_value(hit, end->own_offset) : NO_OFFSET;
}

static void on_source(void *context, const struct hit *hit)
{
	const struct source_listener *listener = context;
	const struct transfer_source *source = listener->source;
	struct call *call = source->function == source->transfer
				    ? begin_call(listener, hit)
				    : find_call(listener->transfers, hit, source->transfer);

	for (enum transfer_end end = READ_END; call && end < TRANSFER_ENDS; end++) {
		if (!listener->ends[end].file || call->ends[end].is_settled ||
		    (source->shows_ends_in_turn && end != call->turn))
			continue;
		file_release(call->ends[end].file);
		call->ends[end].file = hit_file(hit, listener->ends[end].file);
		call->ends[end].offset = offset_at(hit, &listener->ends[end], call->ends[end].file);
		call->ends[end].is_settled = !source->is_provisional;
	}
	if (call)
		call->turn += source->shows_ends_in_turn;
}

static void on_return(void *context, const struct hit *hit)
{
	const struct source_listener *listener = context;
	struct call *call = find_call(listener->transfers, hit, listener->source->transfer);

	if (!call || call->depth--)
		return;
	release_files(call);
	table_remove(&listener->transfers->calls, call);
}

static bool is_folded(struct system *system, const struct transfer_source *source)
{
	return system_function(system, source->transfer)->form;
}

static void capture_end(struct tap *tap, struct mounts *mounts,
			const struct transfer_source *source, enum transfer_end end,
			struct end_capture *capture)
{
	const struct end_source *from = &source->ends[end];
	struct system *system = tap->plan->system;

	if (!from->file || (source->needs_own_form && is_folded(system, source)) ||
	    (from->file->member && !system_member(system, from->file->member)))
		return;
	capture->file = tap_file(tap, mounts, (struct file_source){ .file = from->file });
	if (from->position) {
		capture->position = tap_fetch(tap, from->position);
		capture->offset = tap_fetch(tap, AS(LOAD(from->position, 0), S64));
	} else if (from->offset) {
		capture->offset = tap_fetch(tap, AS(from->offset, S64));
	}
	if (source->uses_own_position && system_member(system, MEMBER_file_f_pos))
		capture->own_offset = tap_fetch(tap, MEMBER(from->file, file, f_pos));
}

static struct source_listener *listener_at(const struct file_transfers *transfers,
					   enum kernel_function function)
{
	enum kernel_function key[] = { function, function };

	return table_find(&transfers->sources, key, sizeof(key));
}

static int plan_source(struct file_transfers *transfers, struct plan *plan, struct mounts *mounts,
		       const struct transfer_source *source, enum transfer_end end,
		       struct diag *diag)
{
	struct tap *tap = plan_named_tap(plan, ENTRY_OF(source->function), diag);
	bool is_new;

	if (!tap)
		return -1;

	enum kernel_function key[] = { source->transfer, source->function };
	struct source_listener *listener =
		table_insert(&transfers->sources, key, sizeof(key), &is_new);

	listener->transfers = transfers;
	listener->source = source;
	listener->wants_file[end] = mounts;
	if (mounts)
		capture_end(tap, mounts, source, end, &listener->ends[end]);
	if (tap->refusal)
		return diag_fail(diag, "%s", tap->refusal);
	if (is_new)
		tap_listen(tap, (struct listener){ on_source, .context = listener });
	if (!is_new || source->function != source->transfer)
		return 0;
	tap = plan_named_tap(plan, RETURN_OF(source->function), diag);
	if (tap)
		tap_listen(tap, (struct listener){ on_return, listener, .hears_last = true });
	return tap ? 0 : -1;
}

/* Not every kernel has the inner functions. A transfer whose file none has shown is a drop. */
static bool is_needed_source(struct system *system, const struct transfer_source *source,
			     bool wants_file, enum transfer_end end)
{
	if (source->function == source->transfer)
		return wants_file || source->nests;
	if (source->stands_in_for && system_function(system, source->stands_in_for)->name)
		return false;
	return wants_file && source->ends[end].file &&
	       (!source->shows_ends_in_turn || is_folded(system, source)) &&
	       !site_obstacle(system, ENTRY_OF(source->function), true);
}

int file_transfers_plan(struct file_transfers *transfers, struct plan *plan, struct mounts *mounts,
			enum kernel_function function, enum transfer_end end, struct diag *diag)
{
	transfers->calls.value_size = sizeof(struct call);
	transfers->sources.value_size = sizeof(struct source_listener);
	for (const struct transfer_source *source = sources; source < sources + COUNT_OF(sources);
	     source++)
		if (source->transfer == function &&
		    is_needed_source(plan->system, source, mounts, end) &&
		    plan_source(transfers, plan, mounts, source, end, diag) < 0)
			return -1;
	return 0;
}

/* A call with no entry began while the probes were being switched on. */
bool file_transfers_find(struct file_transfers *transfers, const struct hit *hit,
			 enum kernel_function function, enum transfer_end end, bool has_failed,
			 const struct file **file, int64_t *offset)
{
	const struct source_listener *listener = listener_at(transfers, function);

	*file = NULL;
	*offset = NO_OFFSET;
	if (!listener || !(listener->wants_file[end] || listener->source->nests))
		return true;

	const struct call *call = find_call(transfers, hit, function);

	if (!call || !run_pair_is_whole(hit->run, call->gap_count) || call->depth)
		return false;
	if (call->ends[end].file) {
		*file = call->ends[end].file;
		*offset = call->ends[end].offset;
	} else if (listener->wants_file[end] && !has_failed) {
		run_count_drops(hit->run, "the kernel did not show the file of a transfer", 1);
		return false;
	}
	return true;
}

void file_transfers_free(struct file_transfers *transfers)
{
	struct call *call;

	table_each(call, &transfers->calls)
		release_files(call);
	table_free(&transfers->calls);
	table_free(&transfers->sources);
}
