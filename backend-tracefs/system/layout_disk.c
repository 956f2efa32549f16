/*
 * layout_disk.c - the layout tests of a bio, and of the page that it is for.
 *
 * A direct read from a disk goes straight into the caller's pages. Here those belong to a file in
 * memory, so they have a known file and a known place in it. No file system need be mounted, and
 * the disk is opened only for reading.
 */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "backend-tracefs/system/layout_tests.h"

enum {
	SECTOR = 512,
	/* The bio's vector is on the stack beside it, or follows it. */
	WORDS_BEFORE = 40,
	WORDS_AROUND = 100,
	SMALLEST_BIO_WORDS = 13,
	MOST_BIO_WORDS = 32,
	FILE_SIZE = 256,
	PAGE_WORDS = 7,
	MAPPING_WORDS = 4,
	LARGEST_INODE = 1024,
	OPERATION_WRITE = 1
};

static bool disk_has(const char *folder, const char *name, const char *value)
{
	autofree char *path = xasprintf("%s/%s", folder, name);

	return file_starts_with(path, value);
}

/* 0 if it is of no use. The best has hardware of its own, and need not be spun up. */
static int rank_of(const char *folder)
{
	autofree char *hardware = xasprintf("%s/device", folder);

	if (disk_has(folder, "size", "0") || !disk_has(folder, "queue/logical_block_size", "512\n"))
		return 0;
	return 1 + 4 * (access(hardware, F_OK) == 0) + 2 * disk_has(folder, "removable", "0") +
	       disk_has(folder, "queue/rotational", "0");
}

/* Its node, for the caller to free; or NULL. */
static char *choose_disk(void)
{
	static const char *const node_folders[] = { "/dev", "/dev/block" };
	glob_t disks = { 0 };
	char *best = NULL;
	int best_rank = 0;

	glob("/sys/block/*", 0, NULL, &disks);
	for (size_t i = 0; i < disks.gl_pathc; i++) {
		int rank = rank_of(disks.gl_pathv[i]);

		for (size_t j = 0; j < COUNT_OF(node_folders) && rank > best_rank; j++) {
			autofree char *node =
				xasprintf("%s%s", node_folders[j], strrchr(disks.gl_pathv[i], '/'));

			if (access(node, R_OK) < 0)
				continue;
			free(best);
			best = xstrdup(node);
			best_rank = rank;
		}
	}
	globfree(&disks);
	return best;
}

static const char *disk_obstacle(void)
{
	autofree char *node = choose_disk();

	return node ? NULL : "there is no disk with sectors of 512 bytes that it may read";
}

static int open_disk(struct layout_trial *trial, int flags)
{
	autofree char *node = choose_disk();
	int fd = open(node ?: "", O_RDONLY | O_CLOEXEC | flags);

	layout_step(trial, fd >= 0, "open a disk");
	return fd;
}

/* One page, through the cache. */
static bool read_uncached(struct layout_trial *trial, int disk)
{
	off_t middle = lseek(disk, 0, SEEK_END) / 2 / getpagesize() * getpagesize();
	char byte;

	posix_fadvise(disk, 0, 0, POSIX_FADV_RANDOM);
	posix_fadvise(disk, middle, getpagesize(), POSIX_FADV_DONTNEED);
	forget_calls(trial);
	return layout_step(trial, pread(disk, &byte, 1, middle) == 1, "read a disk");
}

/* Many of its members do not shrink with the word. */
static size_t bio_size(const struct layout_trial *trial)
{
	return trial->word == sizeof(uint64_t) ? 160 : MOST_BIO_WORDS * sizeof(uint32_t);
}

/* What a bio_vec has besides its page. */
struct extent_in_page {
	uint32_t length, offset;
};

struct read_sample {
	size_t page_index, size;
	struct extent_in_page first;
	struct memory_copy file, around, bio;
};

/* It is in two parts, so that the size of the first is not that of the whole. */
static struct read_sample read_sectors(struct layout_trial *trial, int disk, size_t page_index,
				       struct extent_in_page first)
{
	struct read_sample sample = { page_index, first.length + 2 * SECTOR, .first = first };
	off_t start = page_index * getpagesize();
	int fd = memfd_create("dtracefs", MFD_CLOEXEC);

	sample.file = read_words(trial, last_call(trial, FN_fd_install).arguments[2],
				 FILE_SIZE / trial->word);

	char *page =
		fd >= 0 && ftruncate(fd, start + getpagesize()) == 0
			? mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, start)
			: MAP_FAILED;

	if (!layout_step(trial, page != MAP_FAILED, "map a file in memory (CONFIG_TMPFS)"))
		return sample;

	const struct iovec parts[] = { { page + first.offset, first.length },
				       { page + (size_t)6 * SECTOR, (size_t)2 * SECTOR } };

	if (!layout_step(trial, preadv(disk, parts, COUNT_OF(parts), 0) > 0, "read a disk"))
		return sample;

	struct watched_call call = call_holding(trial, FN_submit_bio, &first, sizeof(first));

	sample.around = call.copy;
	sample.bio = copy_part(call.copy, call.arguments[1], bio_size(trial));
	return sample;
}

static struct memory_copy vector_at(const struct layout_trial *trial,
				    const struct read_sample *sample, uint64_t address)
{
	return copy_part(sample->around, address, trial->word + sizeof(struct extent_in_page));
}

/* Of a kernel's functions, a bio points only to the one that ends it. */
static void search_ending(struct layout_trial *trial, struct memory_copy bio,
			  struct kernel_symbols *symbols)
{
	struct layout_search *search = trial->search;
	const struct kernel_symbol *functions[MOST_BIO_WORDS] = { 0 };
	uint64_t value = 0;

	each_word(at, trial, bio) {
		uint64_t word = word_at(trial, bio, at);
		const struct kernel_symbol *symbol = word ? kernel_symbols_at(symbols, word) : NULL;

		if (symbol && symbol->is_code && symbol->address == word) {
			functions[at / trial->word] = symbol;
			value = word;
		}
	}
	search_begin(search, MEMBER_bio_bi_end_io, search_word_type(search), value);
	each_word(at, trial, bio)
		if (functions[at / trial->word])
			search_admit(search, MEMBER_bio_bi_end_io, at, 0);
}

static void search_bio(struct layout_trial *trial, const struct read_sample *sample)
{
	struct layout_search *search = trial->search;

	search_number(search, MEMBER_bio_bi_size, U32,
		      copy_part(sample->bio, sample->bio.address, SMALLEST_BIO_WORDS * trial->word),
		      sample->size);
	search_begin(search, MEMBER_bio_bi_io_vec, search_word_type(search), sample->first.offset);
	search_also(search, MEMBER_bio_bi_io_vec, MEMBER_bio_vec_bv_offset, U32);
	each_word(at, trial, sample->bio) {
		struct memory_copy vector =
			vector_at(trial, sample, word_at(trial, sample->bio, at));

		if (is_kernel_pointer(trial, word_at(trial, vector, 0)))
			search_admit_holder(search, MEMBER_bio_bi_io_vec, at,
					    MEMBER_bio_vec_bv_offset, vector, sample->first.offset);
	}
}

/*
 * The words that follow a bio on the stack may point to its vector too. A read through the cache
 * has a bio on the heap, with its vector just after it. Some drivers are passed no bio for one.
 */
static void search_cached_read(struct layout_trial *trial)
{
	struct layout_search *search = trial->search;
	autoclose int disk = open_disk(trial, 0);

	if (!read_uncached(trial, disk))
		return;

	struct watched_call call = last_call(trial, FN_submit_bio);
	struct memory_copy bio = copy_part(call.copy, call.arguments[1], bio_size(trial));

	if (!bio.size)
		return;
	search_begin(search, MEMBER_bio_bi_io_vec, search_word_type(search), 0);
	each_word(at, trial, bio)
		if (word_at(trial, bio, at) - bio.address <= 2 * bio.size)
			search_admit_known(search, MEMBER_bio_bi_io_vec, at);
}

/* The file points to the page's mapping too, and to the inode in which that lies. */
static void search_page(struct layout_trial *trial, const struct read_sample *sample)
{
	struct layout_search *search = trial->search;
	struct memory_copy vector =
		vector_at(trial, sample, pointer_in(trial, sample->bio, MEMBER_bio_bi_io_vec));
	struct memory_copy page = read_words(trial, word_at(trial, vector, 0), PAGE_WORDS);

	search_word(search, MEMBER_folio_index, page, sample->page_index);
	search_begin(search, MEMBER_folio_mapping, search_word_type(search), sample->file.address);
	search_also(search, MEMBER_folio_mapping, MEMBER_address_space_host,
		    search_word_type(search));
	each_word(at, trial, page) {
		uint64_t mapping = word_at(trial, page, at);

		each_word(in_file, trial, sample->file) {
			uint64_t inode = word_at(trial, sample->file, in_file);

			if (mapping - inode - 1 < LARGEST_INODE &&
			    has_word(trial, sample->file, mapping))
				search_admit_holder(
					search, MEMBER_folio_mapping, at, MEMBER_address_space_host,
					read_words(trial, mapping, MAPPING_WORDS), inode);
		}
	}
}

static void test_disk_read(struct layout_trial *trial)
{
	struct layout_search *search = trial->search;
	autoclose int disk = open_disk(trial, O_DIRECT);
	struct read_sample samples[2];

	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	samples[0] = read_sectors(trial, disk, 37, (struct extent_in_page){ SECTOR, 2 * SECTOR });
	samples[1] =
		read_sectors(trial, disk, 59, (struct extent_in_page){ 2 * SECTOR, 3 * SECTOR });
	for (size_t i = 0; i < COUNT_OF(samples); i++)
		search_bio(trial, &samples[i]);
	search_cached_read(trial);
	for (size_t i = 0; i < COUNT_OF(samples); i++)
		search_page(trial, &samples[i]);
	if (search_offset(search, MEMBER_folio_mapping) >= 0)
		search_deduce(search, MEMBER_bio_vec_bv_page, search_word_type(search), 0);
}

const struct layout_test disk_read_test = {
	"disk-read",
	"the files of io",
	test_disk_read,
	{ { .function = FN_fd_install }, { FN_submit_bio, 1, -WORDS_BEFORE, WORDS_AROUND } },
	.reads_memory = true,
	.members = { MEMBER_bio_bi_size, MEMBER_bio_bi_io_vec, MEMBER_bio_vec_bv_page,
		     MEMBER_bio_vec_bv_offset, MEMBER_folio_mapping, MEMBER_folio_index,
		     MEMBER_address_space_host },
	.obstacle = disk_obstacle,
};

/* The operation is the low byte of bi_opf, and the flags that a flush has are above it. */
static void examine_operation(struct layout_trial *trial, bool is_flush,
			      struct kernel_symbols *symbols)
{
	struct layout_search *search = trial->search;
	struct memory_copy bio = last_call(trial, FN_submit_bio).copy;

	search_begin(search, MEMBER_bio_bi_opf, U32, is_flush);
	for (size_t at = 0; at < bio.size; at += sizeof(uint32_t)) {
		uint32_t value = copy_number(bio, at, sizeof(value));

		if (is_flush ? (uint8_t)value == OPERATION_WRITE && value > UINT8_MAX
			     : !(uint8_t)value)
			search_admit(search, MEMBER_bio_bi_opf, at, 0);
	}
	search_ending(trial, bio, symbols);
	forget_calls(trial);
}

/* A flush is the only write that changes nothing. */
static void test_disk_flush(struct layout_trial *trial)
{
	struct kernel_symbols *symbols = kernel_symbols_create(fopen("/proc/kallsyms", "re"));
	autoclose int disk = open_disk(trial, 0);

	if (read_uncached(trial, disk))
		examine_operation(trial, false, symbols);
	if (layout_step(trial, fdatasync(disk) == 0, "flush a disk"))
		examine_operation(trial, true, symbols);
	kernel_symbols_free(symbols);
}

const struct layout_test disk_flush_test = {
	"disk-flush",
	"vminfo's paging; direct io; older volumes",
	test_disk_flush,
	{ { FN_submit_bio, 1, .word_count = SMALLEST_BIO_WORDS } },
	.members = { MEMBER_bio_bi_opf, MEMBER_bio_bi_end_io },
	.obstacle = disk_obstacle,
};
