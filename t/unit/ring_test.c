/* ring_test.c - whatever the sizes of its blocks, a ring holds the newest, and stays in its room.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend-tracefs/offline/dat/additions.h"
#include "backend-tracefs/offline/open.h"
#include "backend-tracefs/record/dat_writer.h"

enum {
	ROOM = 12 << 10,
	BLOCKS = 400
};

struct trial {
	char path[32];
	struct dat_writer *file;
	struct block_writer *blocks;
	uint32_t count;
	bool starts_chunk[BLOCKS];
};

static void begin(struct trial *trial)
{
	DIAG(diag);

	*trial = (struct trial){ .path = "/tmp/ring-test-XXXXXX" };
	close(mkstemp(trial->path));
	trial->file = dat_writer_open(trial->path, &diag);
	assert_non_null(trial->file);
	trial->blocks = dat_writer_blocks(trial->file);
	dat_writer_begin(trial->file, &(event_format_list){ 0 }, 1, NULL, 0);
	block_writer_add(trial->blocks, ADDITION_STREAMS, "", 1);
	block_writer_add(trial->blocks, ADDITION_SETUP, "", 1);
	trial->blocks->room = ROOM;
}

/* Its number, and then noise, which cannot be packed. */
static void add(struct trial *trial, size_t words, bool starts_chunk)
{
	autofree uint32_t *bytes = xcalloc(1 + words, sizeof(*bytes));

	for (size_t i = 1; i <= words; i++)
		bytes[i] = mrand48();
	trial->starts_chunk[trial->count] = starts_chunk;
	bytes[0] = trial->count++;
	if (starts_chunk)
		block_writer_begin_chunk(trial->blocks);
	block_writer_add(trial->blocks, ADDITION_ENTRIES, bytes, (1 + words) * sizeof(*bytes));
}

/* Returns how many bytes the blocks that are kept hold. */
static size_t check(const struct trial *trial)
{
	DIAG(diag);
	struct recording *recording = recording_open(trial->path, NULL, &diag);
	struct addition_walk walk = { 0 };
	uint32_t next = 0, number;
	size_t size = 0;

	assert_non_null(recording);
	assert_in_range(recording->additions->input->size, 0, ROOM);
	while (additions_next(recording->additions, &walk, ADDITION_ENTRIES)) {
		memcpy(&number, walk.bytes.bytes, sizeof(number));
		assert_true(size ? number == next : trial->starts_chunk[number]);
		next = number + 1;
		size += walk.bytes.length;
	}
	assert_int_equal(walk.first_damage, 0);
	assert_int_equal(next, trial->blocks->has_lost_chunk ? 0 : trial->count);
	strbuf_free(&walk.bytes);
	recording->close(recording);
	return size;
}

static void end(struct trial *trial)
{
	DIAG(diag);

	dat_writer_finish(trial->file, &(struct strbuf){ 0 }, &(struct strbuf){ 0 });
	check(trial);

	struct recording *recording = recording_open(trial->path, NULL, &diag);

	assert_int_equal(recording->check(recording, &diag), 0);
	recording->close(recording);
	block_writer_free(trial->blocks);
	unlink(trial->path);
}

static void even_chunks_fill_most_of_the_room(UNUSED void **state)
{
	struct trial trial;

	begin(&trial);
	for (int i = 0; i < BLOCKS; i++) {
		add(&trial, 100, i % 2 == 0);
		assert_true(check(&trial) > (i < 30 ? 0 : ROOM * 2 / 3));
	}
	end(&trial);
}

static void any_sizes_leave_a_whole_ring(UNUSED void **state)
{
	for (int seed = 1; seed <= 6; seed++) {
		struct trial trial;

		srand48(seed);
		begin(&trial);
		for (int i = 0; i < BLOCKS; i++) {
			add(&trial, lrand48() % (lrand48() % 8 ? 200 : ROOM / 3),
			    !i || lrand48() % 4 == 0);
			check(&trial);
		}
		end(&trial);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(even_chunks_fill_most_of_the_room),
		cmocka_unit_test(any_sizes_leave_a_whole_ring),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
