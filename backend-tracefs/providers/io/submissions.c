#include "backend-tracefs/providers/io/submissions.h"

#include <sys/stat.h>
#include <unistd.h>

#include "backend-tracefs/providers/probe_file.h"
#include "dcore/base/linux.h"

enum {
	/* The low bits of a page's mapping that show it to be something else. */
	NOT_A_MAPPING = 3,
	FS_REQUIRES_DEV = 1
};

struct submission {
	struct file *file;
	int64_t offset;
	uint64_t bio, size;
	bool is_direct; /* and not yet seen by submit_bio() */
};

/* Two values that are equal if a bio goes to the device of its page's file system. */
struct device_test {
	const struct capture *of_bio, *of_file;
};

struct submissions {
	struct table by_thread;
	struct gap_mark last_look;
	const struct file_capture *cached, *direct;
	const struct capture *bio, *size, *mapping, *mode, *system_flags;
	struct device_test disk, partition; /* the second is needed only by some kernels */
	const struct capture *page_index, *page_offset;
	const struct capture *direct_bio, *direct_offset;
};

static void forget_all(struct submissions *submissions)
{
	struct submission *submission;

	table_each(submission, &submissions->by_thread)
		file_release(submission->file);
	table_free(&submissions->by_thread);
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

static void on_direct(void *context, const struct hit *hit)
{
	struct submissions *submissions = context;
	struct submission *submission = submission_of(submissions, hit);

	file_release(submission->file);
	*submission =
		(struct submission){ hit_file(hit, submissions->direct),
				     hit_value(hit, submissions->direct_offset),
				     hit_value(hit, submissions->direct_bio), .is_direct = true };
}

static bool passes(struct device_test test, const struct hit *hit)
{
	return !test.of_bio || hit_value(hit, test.of_bio) == hit_value(hit, test.of_file);
}

/*
 * The numbers are sound only if the string at the end of the same pointers could be fetched.
 * A page of another device's file is only a buffer. Btrfs makes up its device numbers.
 */
static bool is_file_page(const struct submissions *submissions, const struct hit *hit)
{
	uint32_t size, device = hit_value(hit, submissions->cached->device);

	return hit_bytes(hit, submissions->cached->system, &size) && size &&
	       !(hit_value(hit, submissions->mapping) & NOT_A_MAPPING) &&
	       !S_ISBLK(hit_value(hit, submissions->mode)) &&
	       (hit_value(hit, submissions->system_flags) & FS_REQUIRES_DEV) &&
	       (!(device >> MINOR_BITS) ||
		(passes(submissions->disk, hit) && passes(submissions->partition, hit)));
}

static void on_submit(void *context, const struct hit *hit)
{
	struct submissions *submissions = context;
	struct submission *submission = submission_of(submissions, hit);

	if (!submission->is_direct ||
	    submission->bio != (uint64_t)hit_value(hit, submissions->bio)) {
		file_release(submission->file);
		*submission = (struct submission){ .offset = NO_OFFSET };
	}
	if (!submission->file && is_file_page(submissions, hit)) {
		submission->file = hit_file(hit, submissions->cached);
		submission->offset = hit_value(hit, submissions->page_index) * getpagesize() +
				     hit_value(hit, submissions->page_offset);
	}
	submission->is_direct = false;
	submission->size = hit_value(hit, submissions->size);
}

bool submissions_claim(struct submissions *submissions, const struct hit *hit,
		       struct transfer *transfer)
{
	struct submission *submission =
		table_find(whole_submissions(submissions, hit), &hit->tid, sizeof(hit->tid));

	if (!submission)
		return !hit->run->gap_count;
	if (submission->file && submission->size == transfer->extent.count * SECTOR_SIZE) {
		transfer->file = file_share(submission->file);
		transfer->offset = submission->offset;
	}
	file_release(submission->file);
	table_remove(&submissions->by_thread, submission);
	return true;
}

/* A bio names a block device or, from Linux 4.14 to 5.11, a disk and a partition's number. */
static void capture_device(struct submissions *submissions, struct tap *tap, struct place system)
{
	if (!system_member(tap->plan->system, MEMBER_bio_bi_disk)) {
		submissions->disk = (struct device_test){
			tap_fetch(tap, MEMBER(MEMBER(ARG(1), bio, bi_bdev), block_device, bd_dev)),
			tap_member_at(tap, system, MEMBER_super_block_s_dev),
		};
		return;
	}

	struct place device = target_at(tap, system, MEMBER_super_block_s_bdev);

	submissions->disk = (struct device_test){
		tap_fetch(tap, MEMBER(ARG(1), bio, bi_disk)),
		tap_member_at(tap, device, MEMBER_block_device_bd_disk),
	};
	submissions->partition = (struct device_test){
		tap_fetch(tap, MEMBER(ARG(1), bio, bi_partno)),
		tap_member_at(tap, device, MEMBER_block_device_bd_partno),
	};
}

static void capture_cached(struct submissions *submissions, struct tap *tap, struct mounts *mounts)
{
	struct place vector =
		target_at(tap, (struct place){ .base = ARG(1) }, MEMBER_bio_bi_io_vec);
	struct place page = target_at(tap, vector, MEMBER_bio_vec_bv_page);
	struct place mapping = target_at(tap, page, MEMBER_folio_mapping);
	struct place inode = target_at(tap, mapping, MEMBER_address_space_host);
	struct place system = target_at(tap, inode, MEMBER_inode_i_sb);
	struct place type = target_at(tap, system, MEMBER_super_block_s_type);

	submissions->bio = tap_fetch(tap, ARG(1));
	submissions->size = tap_fetch(tap, MEMBER(ARG(1), bio, bi_size));
	capture_device(submissions, tap, system);
	submissions->page_offset = tap_member_at(tap, vector, MEMBER_bio_vec_bv_offset);
	submissions->page_index = tap_member_at(tap, page, MEMBER_folio_index);
	submissions->mapping = tap_fetch(tap, mapping.base);
	submissions->mode = tap_member_at(tap, inode, MEMBER_inode_i_mode);
	submissions->system_flags = tap_member_at(tap, type, MEMBER_file_system_type_fs_flags);
	submissions->cached = tap_inode(tap, mounts, inode);
	tap_listen(tap, (struct listener){ on_submit, submissions, .sees_tracer = true });
}

/* iomap_dio_submit_bio(iterator, request, bio, position) */
static void capture_direct(struct submissions *submissions, struct tap *tap, struct mounts *mounts)
{
	struct place control =
		target_at(tap, (struct place){ .base = ARG(2) }, MEMBER_iomap_dio_iocb);
	struct file_source source = { .file = target_at(tap, control, MEMBER_kiocb_ki_filp).base };

	submissions->direct = tap_file(tap, mounts, source);
	submissions->direct_bio = tap_fetch(tap, ARG(3));
	submissions->direct_offset = tap_fetch(tap, AS(ARG(4), S64));
	tap_listen(tap, (struct listener){ on_direct, submissions, .sees_tracer = true });
}

static int plan_site(struct submissions *submissions, struct plan *plan, struct mounts *mounts,
		     bool is_direct, struct diag *diag)
{
	struct site site = is_direct ? FUNCTION(iomap_dio_submit_bio) : FUNCTION(submit_bio);

	if (is_direct && !site_resolve(plan->system, site).name &&
	    !system_function(plan->system, site.function)->misfit)
		return 0;

	struct tap *tap = plan_named_tap(plan, site, diag);

	if (!tap)
		return -1;
	(is_direct ? capture_direct : capture_cached)(submissions, tap, mounts);
	return tap->refusal ? diag_fail(diag, "%s", tap->refusal) : 0;
}

struct submissions *submissions_plan(struct plan *plan, struct mounts *mounts, struct diag *diag)
{
	struct submissions *submissions = xcalloc(1, sizeof(*submissions));

	submissions->by_thread = TABLE_OF(struct submission);
	if (plan_site(submissions, plan, mounts, false, diag) == 0 &&
	    plan_site(submissions, plan, mounts, true, diag) == 0 &&
	    mounts_follow(mounts, plan, diag) == 0)
		return submissions;
	submissions_free(submissions);
	return NULL;
}

void submissions_free(struct submissions *submissions)
{
	if (submissions)
		forget_all(submissions);
	free(submissions);
}
