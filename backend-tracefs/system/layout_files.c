/* layout_files.c - the layout tests of a table of descriptors, and of a write to a file. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend-tracefs/system/layout_tests.h"

enum {
	/* With lock debugging, a wait queue comes before the pointer. */
	FILES_WORDS = 16,
	TABLE_WORDS = 4,
	FILE_WORDS = 32
};

static int table_size(void)
{
	static const char label[] = "\nFDSize:";
	STRBUF(status);

	strbuf_read_file(&status, AT_FDCWD, "/proc/self/status", LARGEST_KERNEL_FILE);

	const char *line = strstr(strbuf_text(&status), label);

	return line ? (int)strtol(line + strlen(label), NULL, 10) : -1;
}

/* A fork shows where the parent's table is. */
static uint64_t find_own_files(struct layout_trial *trial)
{
	pid_t child = fork();

	if (!child)
		_exit(0);
	if (layout_step(trial, child > 0, "start a process"))
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return last_call(trial, FN_dup_fd).arguments[1];
}

static void search_table(struct layout_trial *trial, uint64_t address)
{
	struct layout_search *search = trial->search;
	int size = fcntl(trial->pipe[0], F_DUPFD, table_size()) < 0 ? -1 : table_size();

	if (!layout_step(trial, size > 0, "enlarge a table of descriptors"))
		return;

	struct memory_copy files = read_words(trial, address, FILES_WORDS);

	search_begin(search, MEMBER_files_struct_fdt, search_word_type(search), size);
	search_also(search, MEMBER_files_struct_fdt, MEMBER_fdtable_max_fds, U32);
	each_word(at, trial, files)
		search_admit_holder(search, MEMBER_files_struct_fdt, at, MEMBER_fdtable_max_fds,
				    read_words(trial, word_at(trial, files, at), TABLE_WORDS),
				    size);
}

/* The first word of the bitmap, where some descriptors are open and yet not marked. */
static void search_bitmap(struct layout_trial *trial, uint64_t address, uint64_t marks)
{
	struct layout_search *search = trial->search;
	struct memory_copy files = read_words(trial, address, FILES_WORDS);
	struct memory_copy table =
		read_words(trial, pointer_in(trial, files, MEMBER_files_struct_fdt), TABLE_WORDS);

	for (size_t fd = 0; fd < CHAR_BIT * trial->word; fd++)
		if (fcntl(fd, F_SETFD, marks >> fd & 1 ? FD_CLOEXEC : 0) < 0)
			dup3(trial->pipe[0], fd, marks >> fd & 1 ? O_CLOEXEC : 0);
	search_begin(search, MEMBER_fdtable_close_on_exec, search_word_type(search), marks);
	each_word(at, trial, table)
		if (word_at(trial, read_words(trial, word_at(trial, table, at), 1), 0) == marks)
			search_admit(search, MEMBER_fdtable_close_on_exec, at, 0);
}

static void test_descriptors(struct layout_trial *trial)
{
	uint64_t files = find_own_files(trial);

	search_table(trial, files);
	search_table(trial, files);
	search_bitmap(trial, files, 0x5eed1e55);
	search_bitmap(trial, files, 0x7ace0ff5);
}

const struct layout_test descriptors_test = {
	"descriptors",
	"fds[]",
	test_descriptors,
	{ { .function = FN_dup_fd } },
	.reads_memory = true,
	.members = { MEMBER_files_struct_fdt, MEMBER_fdtable_max_fds,
		     MEMBER_fdtable_close_on_exec },
};

/* The files stay open, so that their addresses differ. */
static void examine_write(struct layout_trial *trial, off_t position)
{
	int fd = memfd_create("dtracefs", MFD_CLOEXEC);
	uint64_t file = last_call(trial, FN_fd_install).arguments[2];

	if (!layout_step(trial, fd >= 0 && pwrite(fd, "", 1, position) == 1,
			 "write to a file in memory (CONFIG_TMPFS)"))
		return;

	struct memory_copy request = last_call(trial, FN_shmem_file_write_iter).copy;

	search_word(trial->search, MEMBER_kiocb_ki_filp, request, file);
	search_number(trial->search, MEMBER_kiocb_ki_pos, S64, request, position);
	search_number(
		trial->search, MEMBER_file_f_pos, S64,
		read_words(trial, lseek(fd, position / 2, SEEK_SET) < 0 ? 0 : file, FILE_WORDS),
		position / 2);
}

static void test_transfers(struct layout_trial *trial)
{
	examine_write(trial, 1234);
	examine_write(trial, 2345);
}

const struct layout_test transfers_test = {
	"transfers",
	"the files of io, the offsets of fsinfo; cachestat",
	test_transfers,
	{ { .function = FN_fd_install }, { FN_shmem_file_write_iter, 1, .word_count = 5 } },
	.reads_memory = true,
	.members = { MEMBER_file_f_pos, MEMBER_kiocb_ki_filp, MEMBER_kiocb_ki_pos },
};
