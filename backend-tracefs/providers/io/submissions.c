#include "backend-tracefs/providers/io/submissions.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend-tracefs/providers/probe_file.h"
#include "dcore/base/linux.h"

enum {
	/* The low bits of a page's mapping that show it to be something else. */
	NOT_A_MAPPING = 3,
	MOST_REQUESTS = 1 << 16,
	LARGEST_TYPE_LIST = 1 << 20
};

struct submission {
	struct file *file;
	int64_t offset;
	uint64_t bio, size;
	bool is_direct;	     /* and not yet seen by submit_bio() */
	uint64_t pinned_bio; /* the last that was given a process's pages, until one is submitted */
	bool was_direct;
	/* A page of another device's file is only a buffer. 0 where any device will do. */
	uint32_t file_device;
	uint32_t partition; /* 0 unless the bio was sent to one */
};

struct submissions {
	struct table by_thread;
	struct table requests;	 /* by thread: the file of its last direct read or write */
	struct table disk_types; /* by a file system type's name: whether it needs a device */
	struct gap_mark last_look;
	const struct file_capture *cached;
	const struct capture *bio, *size, *mapping, *mode;
	const struct capture *page_index, *page_offset;
	const struct capture *direct_bio, *direct_offset;
	const struct capture *pinned_bio; /* NULL if it is not probed */
	bool tells_kinds;
	/* Direct I/O that does not go through iomap is known by the function that will end it. */
	const struct capture *ending;
	uint64_t direct_endings[2];
};

struct request_listener {
	struct submissions *submissions;
	const struct file_capture *file;
	const struct capture *mode; /* or NULL, where it is never a device */
};

static void forget_requests(struct submissions *submissions)
{
	struct file **file;

	table_each(file, &submissions->requests)
		file_release(*file);
	table_free(&submissions->requests);
}

static void forget_all(struct submissions *submissions)
{
	struct submission *submission;

	table_each(submission, &submissions->by_thread)
		file_release(submission->file);
	table_free(&submissions->by_thread);
	forget_requests(submissions);
}

static struct table *whole_submissions(struct submissions *submissions, const struct hit *hit)
{
	if (run_has_gap_since(hit->run, &submissions->last_look, hit->timestamp))
		forget_all(submissions);
	return &submissions->by_thread;
}

static struct submission *submission_of(struct submissions *submissions, const struct hit *hit)
{
	return table_insert(whole_submissions(submissions, hit), &hit->tid, sizeof(hit->tid), NULL);
}

/* Nothing says when a thread has ended, so the table is emptied when it is large. */
static void on_request(void *context, const struct hit *hit)
{
	const struct request_listener *listener = context;
	struct submissions *submissions = listener->submissions;

	whole_submissions(submissions, hit);
	if (submissions->requests.count == MOST_REQUESTS)
		forget_requests(submissions);

	struct file **file =
		table_insert(&submissions->requests, &hit->tid, sizeof(hit->tid), NULL);

	file_release(*file);
	*file = listener->mode && S_ISBLK(hit_value(hit, listener->mode))
			? NULL
			: hit_file(hit, listener->file);
}

/* The request may have begun before tracing did. */
static void begin_direct(struct submissions *submissions, const struct hit *hit, uint64_t bio,
			 int64_t offset)
{
	struct submission *submission = submission_of(submissions, hit);
	struct file **file = table_find(&submissions->requests, &hit->tid, sizeof(hit->tid));

	file_release(submission->file);
	*submission = (struct submission){
		!file	? file_create(UNKNOWN_FILE, UNKNOWN_FILE, NULL)
		: *file ? file_share(*file)
			: NULL,
		offset,
		bio,
		.is_direct = true,
	};
}

static void on_direct(void *context, const struct hit *hit)
{
	struct submissions *submissions = context;

	begin_direct(submissions, hit, hit_value(hit, submissions->direct_bio),
		     submissions->direct_offset ? hit_value(hit, submissions->direct_offset)
						: NO_OFFSET);
}

/* /proc has "nodev" before the name of a type that needs none. */
static bool needs_device(struct submissions *submissions, const char *type, size_t length)
{
	bool is_new;
	bool *needs = table_insert(&submissions->disk_types, type, length, &is_new);

	if (is_new) {
		autofree char *line = xasprintf("\n\t%.*s\n", (int)length, type);
		STRBUF(list);

		strbuf_putc(&list, '\n');
		strbuf_read_file(&list, AT_FDCWD, "/proc/filesystems", LARGEST_TYPE_LIST);
		*needs = strstr(strbuf_text(&list), line);
	}
	return *needs;
}

/* Btrfs makes up its device numbers, as file systems with no device do. */
static uint32_t real_device(const struct submissions *submissions, const struct hit *hit)
{
	uint32_t device = hit_value(hit, submissions->cached->device);

	return device >> MINOR_BITS ? device : 0;
}

/* The numbers are sound only if the string at the end of the same pointers could be fetched. */
static bool is_file_page(struct submissions *submissions, const struct hit *hit)
{
	uint32_t size;
	const char *type = (const char *)hit_bytes(hit, submissions->cached->system, &size);

	return type && size && !(hit_value(hit, submissions->mapping) & NOT_A_MAPPING) &&
	       !S_ISBLK(hit_value(hit, submissions->mode)) &&
	       (real_device(submissions, hit) ||
		needs_device(submissions, type, strnlen(type, size)));
}

/* This also sees direct I/O on a device, which has no file. */
static void on_pin(void *context, const struct hit *hit)
{
	struct submissions *submissions = context;

	submission_of(submissions, hit)->pinned_bio = hit_value(hit, submissions->pinned_bio);
}

static void on_submit(void *context, const struct hit *hit)
{
	struct submissions *submissions = context;
	uint64_t ending = submissions->ending ? hit_value(hit, submissions->ending) : 0;

	if (ending &&
	    (ending == submissions->direct_endings[0] || ending == submissions->direct_endings[1]))
		begin_direct(submissions, hit, hit_value(hit, submissions->bio), NO_OFFSET);

	struct submission *submission = submission_of(submissions, hit);
	uint64_t bio = hit_value(hit, submissions->bio);
	bool is_pinned = submission->pinned_bio == bio;

	if (!submission->is_direct || submission->bio != bio) {
		file_release(submission->file);
		*submission = (struct submission){ .offset = NO_OFFSET };
	}
	if (!submission->is_direct && is_file_page(submissions, hit)) {
		submission->file = hit_file(hit, submissions->cached);
		submission->file_device = real_device(submissions, hit);
		submission->offset = hit_value(hit, submissions->page_index) * getpagesize() +
				     hit_value(hit, submissions->page_offset);
	}
	submission->was_direct = submission->is_direct || is_pinned;
	submission->is_direct = false;
	submission->size = hit_value(hit, submissions->size);
}

void submissions_remap(struct submissions *submissions, const struct hit *hit, uint32_t from)
{
	struct submission *submission =
		table_find(whole_submissions(submissions, hit), &hit->tid, sizeof(hit->tid));

	if (submission)
		submission->partition = from;
}

static bool is_of(const struct submission *submission, struct extent extent)
{
	return submission->size == extent.count * SECTOR_SIZE &&
	       (!submission->file_device ||
		submission->file_device == (submission->partition ?: extent.device));
}

bool submissions_claim(struct submissions *submissions, const struct hit *hit,
		       struct transfer *transfer)
{
	struct submission *submission =
		table_find(whole_submissions(submissions, hit), &hit->tid, sizeof(hit->tid));

	if (!submission)
		return !hit->run->gap_count;
	if (submission->file && is_of(submission, transfer->extent)) {
		transfer->file = file_share(submission->file);
		transfer->offset = submission->offset;
	}
	if (submissions->tells_kinds && submission->size == transfer->extent.count * SECTOR_SIZE) {
		transfer->is_direct = submission->was_direct;
		transfer->is_paged = transfer->file && !submission->was_direct;
	}
	file_release(submission->file);
	table_remove(&submissions->by_thread, submission);
	return true;
}

static void capture_cached(struct submissions *submissions, struct tap *tap, struct mounts *mounts)
{
	struct place vector =
		target_at(tap, (struct place){ .base = ARG(1) }, MEMBER_bio_bi_io_vec);
	struct place page = target_at(tap, vector, MEMBER_bio_vec_bv_page);
	struct place mapping = target_at(tap, page, MEMBER_folio_mapping);
	struct place inode = target_at(tap, mapping, MEMBER_address_space_host);

	submissions->bio = tap_fetch(tap, ARG(1));
	submissions->size = tap_fetch(tap, MEMBER(ARG(1), bio, bi_size));
	submissions->page_offset = tap_member_at(tap, vector, MEMBER_bio_vec_bv_offset);
	submissions->page_index = tap_member_at(tap, page, MEMBER_folio_index);
	submissions->mapping = tap_fetch(tap, mapping.base);
	submissions->mode = tap_member_at(tap, inode, MEMBER_inode_i_mode);
	submissions->cached = tap_inode(tap, mounts, inode);
	tap_listen(tap, (struct listener){ on_submit, submissions, .sees_tracer = true });
}

static int plan_cached(struct submissions *submissions, struct plan *plan, struct mounts *mounts,
		       struct diag *diag)
{
	struct tap *tap = plan_named_tap(plan, FUNCTION(submit_bio), diag);

	if (!tap)
		return -1;
	capture_cached(submissions, tap, mounts);
	return tap->refusal ? diag_fail(diag, "%s", tap->refusal) : 0;
}

static void listen_to_requests(struct submissions *submissions, struct tap *tap,
			       struct mounts *mounts, const struct fetch *mode)
{
	struct arena *arena = &tap->plan->arena;
	struct file_source source = { .file = fetch_keep(arena, MEMBER(ARG(1), kiocb, ki_filp)) };
	struct request_listener listener = { submissions, tap_file(tap, mounts, source),
					     mode ? tap_fetch(tap, mode) : NULL };

	tap_listen(tap,
		   (struct listener){ on_request, arena_copy(arena, &listener, sizeof(listener)),
				      .sees_tracer = true });
}

static uint64_t address_of(struct system *system, enum kernel_function function)
{
	const struct kernel_symbol *symbol = kernel_symbols_find(system_symbols(system), "vmlinux",
								 function_names[function].title);

	return symbol ? symbol->address : 0;
}

/* The way of every file system before Linux 5.5, and of some since. No probe shows the offsets. */
static int plan_older_direct(struct submissions *submissions, struct plan *plan,
			     struct mounts *mounts, struct diag *diag)
{
	if (!site_resolve(plan->system, FUNCTION(__blockdev_direct_IO)).name)
		return 0;

	struct tap *request = plan_named_tap(plan, FUNCTION(__blockdev_direct_IO), diag);
	struct tap *tap = request ? plan_named_tap(plan, FUNCTION(submit_bio), diag) : NULL;

	if (!tap)
		return -1;
	listen_to_requests(submissions, request, mounts, MEMBER(ARG(2), inode, i_mode));
	submissions->ending = tap_fetch(tap, MEMBER(ARG(1), bio, bi_end_io));
	submissions->direct_endings[0] = address_of(plan->system, FN_dio_bio_end_io);
	submissions->direct_endings[1] = address_of(plan->system, FN_dio_bio_end_aio);

	const char *refusal = request->refusal ?: tap->refusal;

	return refusal ? diag_fail(diag, "%s", refusal) : 0;
}

/*
 * The first two arguments of iomap_dio_submit_bio() differ between kernels, so the file is taken
 * where the request begins. The fourth is surely the position only beside the newer name.
 */
static int plan_direct(struct submissions *submissions, struct plan *plan, struct mounts *mounts,
		       struct diag *diag)
{
	if (!site_resolve(plan->system, FUNCTION(iomap_dio_submit_bio)).name)
		return 0;

	struct tap *request = plan_named_tap(plan, FUNCTION(iomap_dio_rw), diag);
	struct tap *tap =
		request ? plan_named_tap(plan, FUNCTION(iomap_dio_submit_bio), diag) : NULL;

	if (!tap)
		return -1;
	listen_to_requests(submissions, request, mounts, NULL);
	submissions->direct_bio = tap_fetch(tap, ARG(3));
	if (!system_function(plan->system, FN_iomap_dio_rw)->form)
		submissions->direct_offset = tap_fetch(tap, AS(ARG(4), S64));
	tap_listen(tap, (struct listener){ on_direct, submissions, .sees_tracer = true });

	const char *refusal = request->refusal ?: tap->refusal;

	return refusal ? diag_fail(diag, "%s", refusal) : 0;
}

struct submissions *submissions_plan(struct plan *plan, struct mounts *mounts, struct diag *diag)
{
	struct submissions *submissions = xcalloc(1, sizeof(*submissions));

	submissions->by_thread = TABLE_OF(struct submission);
	submissions->requests = TABLE_OF(struct file *);
	submissions->disk_types = TABLE_OF(bool);
	if (plan_cached(submissions, plan, mounts, diag) == 0 &&
	    plan_direct(submissions, plan, mounts, diag) == 0 &&
	    plan_older_direct(submissions, plan, mounts, diag) == 0 &&
	    mounts_follow(mounts, plan, diag) == 0)
		return submissions;
	submissions_free(submissions);
	return NULL;
}

/* Before iomap, all direct I/O is known by its ending. */
int submissions_tell_kinds(struct submissions *submissions, struct plan *plan, struct diag *diag)
{
	submissions->tells_kinds = true;
	if (!submissions->direct_bio &&
	    !site_resolve(plan->system, FUNCTION(bio_iov_iter_get_pages)).name)
		return 0;

	struct tap *tap = plan_named_tap(plan, FUNCTION(bio_iov_iter_get_pages), diag);

	if (!tap)
		return -1;
	submissions->pinned_bio = tap_fetch(tap, ARG(1));
	tap_listen(tap, (struct listener){ on_pin, submissions, .sees_tracer = true });
	return tap->refusal ? diag_fail(diag, "%s", tap->refusal) : 0;
}

void submissions_free(struct submissions *submissions)
{
	if (!submissions)
		return;
	forget_all(submissions);
	table_free(&submissions->disk_types);
	free(submissions);
}
