#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backend-tracefs/offline/dat/binary_printf.h"
#include "backend-tracefs/offline/dat/library_reader.h"
#include "backend-tracefs/offline/dat/page_stream.h"
#include "t/unit/dat_builder.h"
#include "t/unit/page_builder.h"
#include "t/unit/recording_dump.h"

enum {
	VARIANTS = 32
};

/* Every version and compression, byte order and word size, with and without an instance. */
static struct dat_recipe variant(int number)
{
	struct dat_recipe recipe = { USUAL_RECIPE };

	recipe.version = number % 4 ? 7 : 6;
	recipe.compression = number % 4 ? number % 4 - 1 : COMPRESSION_NONE;
	recipe.is_big_endian = number & 4;
	recipe.long_size = number & 8 ? 4 : 8;
	recipe.has_instance = number & 16;
	return recipe;
}

/* Or the reason why it does not open. */
static char *dump_bytes(const char *bytes, size_t size)
{
	DIAG(diag);
	STRBUF(text);
	struct recording *recording = recording_from_bytes(bytes, size, &diag);

	if (!recording)
		return strbuf_take(&diag.text);
	recording_dump(recording, &text);
	recording->close(recording);
	return strbuf_take(&text);
}

static char *dump_recipe(const struct dat_recipe *recipe)
{
	STRBUF(file);

	dat_build(recipe, &file);
	return dump_bytes(file.bytes, file.length);
}

static size_t count_records(const char *dump)
{
	size_t count = 0;

	for (struct span rest = span_of(dump); span_find_after(rest, "/sys_enter ", &rest);)
		count++;
	return count;
}

static void assert_contains(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("no \"%s\" in: %.300s", part, text);
}

static void every_variant_gives_what_was_written(UNUSED void **state)
{
	for (int i = 0; i < VARIANTS; i++) {
		struct dat_recipe recipe = variant(i);
		autofree char *dump = dump_recipe(&recipe);
		STRBUF(expected);

		for (int stream = 0; stream < BUILT_CPUS << recipe.has_instance; stream++)
			for (int n = 0, cpu = stream % 2; n < 3 * RECORDS_PER_PAGE; n++)
				strbuf_printf(&expected,
					      "%d.%d %d %d raw_syscalls/sys_enter id=3 "
					      "args=%x,%d,%" PRIx64 ",0,0,0\n",
					      stream / 2, cpu, 1000000000 + n * 1000 + cpu,
					      100 + cpu, n, cpu,
					      UINT64_MAX >> (64 - 8 * recipe.long_size));
		assert_string_equal(dump, strbuf_text(&expected));
	}
}

static void serialise(struct stream *stream, struct strbuf *out)
{
	struct record_batch batch;
	DIAG(diag);

	while (stream->source.next(&stream->source, &batch, &diag) == SOURCE_BATCH) {
		if (batch.follows_loss)
			strbuf_printf(out, "lost %" PRIu64, batch.lost);
		for (const struct record *r = batch.records; r < batch.records + batch.count; r++) {
			strbuf_printf(out, "%d %" PRIu64 " %u", stream->source.cpu, r->timestamp,
				      r->size);
			strbuf_add(out, r->data, r->size);
		}
	}
	assert_false(diag_failed(&diag));
	stream->close(stream);
}

static void assert_same_as_libtracecmd(const char *path)
{
	struct input_file input;
	struct file_catalog catalog;
	struct arena arena = { 0 };
	struct dat_file file = { .input = &input, .catalog = &catalog, .arena = &arena };
	STRBUF(ours);
	STRBUF(theirs);
	DIAG(diag);

	file_catalog_init(&catalog, &diag);
	assert_int_equal(input_file_open(&input, path, NULL, &diag), 0);
	assert_int_equal(dat_file_parse(&file, &diag), 0);

	struct format_reader *library = library_reader_open(&file, &diag);

	assert_string_equal(strbuf_text(&diag.text), "");
	for (size_t i = 0; i < file.extents.count; i++) {
		serialise(page_stream_open(&file, &file.extents.items[i]), &ours);
		serialise(library->open_stream(library, i), &theirs);
	}
	assert_true(ours.length > 0);
	assert_int_equal(ours.length, theirs.length);
	assert_memory_equal(ours.bytes, theirs.bytes, ours.length);
	library->close(library);
	dat_file_free(&file);
	file_catalog_free(&catalog);
	arena_free(&arena);
	input_file_close(&input);
}

static void built_files_decode_as_libtracecmd_does(UNUSED void **state)
{
	for (int i = 0; i < 2 * VARIANTS; i++) {
		struct dat_recipe recipe = variant(i % VARIANTS);
		autoclose int fd = memfd_create("trace.dat", 0);
		autofree char *path = xasprintf("/proc/self/fd/%d", fd);
		STRBUF(file);

		/* Debian builds the library without zlib. */
		if (recipe.compression == COMPRESSION_ZLIB)
			continue;
		recipe.has_time_options = i >= VARIANTS;
		recipe.lost = i % 3 - 1;
		dat_build(&recipe, &file);
		assert_int_equal(write(fd, file.bytes, file.length), file.length);
		assert_same_as_libtracecmd(path);
	}
}

static void the_sample_decodes_as_libtracecmd_does(UNUSED void **state)
{
	assert_same_as_libtracecmd("examples/sample.dat");
}

#define PUBLIC_CAPTURES "../shared/traces"

static void public_captures_decode_as_libtracecmd_does(UNUSED void **state)
{
	glob_t found;

	assert_int_equal(glob(PUBLIC_CAPTURES "/*.dat", 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++)
		assert_same_as_libtracecmd(found.gl_pathv[i]);
	globfree(&found);
}

static void time_options_apply(UNUSED void **state)
{
	autofree char *scaled =
		dump_recipe(&(struct dat_recipe){ USUAL_RECIPE, .has_time_options = true });
	autofree char *shifted =
		dump_recipe(&(struct dat_recipe){ USUAL_RECIPE, .has_guest_shift = true });

	assert_contains(scaled, "0.0 1500005007 100 ");
	assert_contains(shifted, "0.0 1001000000 100 ");
	assert_int_equal(count_records(shifted), 6 * RECORDS_PER_PAGE);
}

static void losses_come_where_they_happened(UNUSED void **state)
{
	autofree char *counted = dump_recipe(&(struct dat_recipe){ USUAL_RECIPE, .lost = 77 });
	autofree char *uncounted = dump_recipe(&(struct dat_recipe){ USUAL_RECIPE, .lost = -1 });
	autofree char *dropped = dump_recipe(&(struct dat_recipe){ USUAL_RECIPE, .dropped = 9 });

	assert_contains(counted, "lost 77\n0.1 1000050001 ");
	assert_contains(uncounted, "lost 0\n0.1 1000050001 ");
	assert_contains(dropped, "lost 9\n0.1 1000000001 ");
}

static void a_cut_anywhere_is_reported(UNUSED void **state)
{
	for (int i = 0; i < 4; i++) {
		struct dat_recipe recipe = variant(16 + i);
		STRBUF(file);

		dat_build(&recipe, &file);

		autofree char *whole = dump_bytes(file.bytes, file.length);

		assert_null(strstr(whole, "damaged"));
		for (size_t size = strlen(DAT_MAGIC); size < file.length;
		     size += size < 1200 || size + 700 > file.length ? 7 : 499) {
			autofree char *dump = dump_bytes(file.bytes, size);

			assert_contains(dump, " is damaged");
			assert_contains(dump, " at byte ");
		}
	}
}

static void damage_costs_only_its_own_pages(UNUSED void **state)
{
	STRBUF(file);

	dat_build(&(struct dat_recipe){ USUAL_RECIPE }, &file);
	memset(file.bytes + 2 * BUILT_PAGE_SIZE, 0x7f, 16);

	autofree char *dump = dump_bytes(file.bytes, file.length - 1);

	assert_int_equal(count_records(dump), 4 * RECORDS_PER_PAGE);
	assert_contains(dump, "lost 0\n0.0 1000100000 ");
	assert_contains(dump, "CPU 0 have a corrupt page at byte 8192 ");
	assert_contains(dump, "CPU 1 are cut short at byte 24576 ");
}

static void a_damaged_format_is_an_error(UNUSED void **state)
{
	STRBUF(file);

	dat_build(&(struct dat_recipe){ USUAL_RECIPE }, &file);

	char *start = memmem(file.bytes, file.length, "ID: ", 4);

	for (char *at = start, *end = strstr(start, "print fmt"); at < end; at++) {
		char original = *at;
		DIAG(diag);

		*at = '\x11';

		struct recording *recording = recording_from_bytes(file.bytes, file.length, &diag);

		assert_null(recording->catalog->find(recording->catalog, "raw_syscalls",
						     "sys_enter", &diag));
		assert_contains(strbuf_text(&diag.text), "format of raw_syscalls/sys_enter");
		recording->close(recording);
		*at = original;
	}
}

static void the_machine_is_never_the_hosts(UNUSED void **state)
{
	struct dat_recipe recipe = { USUAL_RECIPE };
	STRBUF(file);
	DIAG(diag);

	recipe.machine = NULL;
	dat_build(&recipe, &file);

	struct recording *recording = recording_from_bytes(file.bytes, file.length, &diag);

	assert_null(recording->catalog->machine);
	assert_string_equal(recording->clock, "mono");
	recording->close(recording);
}

static void assert_printk(const char *format, const char *arguments, size_t size,
			  const char *expected)
{
	struct cursor big_endian = { { arguments, arguments + size }, !HOST_IS_BIG_ENDIAN, false };
	STRBUF(text);

	binary_printf(&text, format, big_endian, 4);
	assert_string_equal(strbuf_text(&text), expected);
}

static void printk_arguments_unpack(UNUSED void **state)
{
	assert_printk("%d%% %#06lx", "\xff\xff\xff\xfe\0\0\0\x2a", 8, "-2% 0x002a");
	assert_printk("%-4s|%c%hd %llu", "ab\0Z\xff\xff--\0\0\0\1\0\0\0\0", 16,
		      "ab  |Z-1 4294967296");
	assert_printk("%*d %pS %pI4!",
		      "\0\0\0\3\0\0\0\7\xc0\0\0\x10"
		      "1.2.3.4",
		      20, "  7 0xc0000010 1.2.3.4!");
	assert_printk("a=%d b=%d", "\0\0\0\1\0", 5, "a=1 b=[unreadable arguments]");
	assert_printk("%n", "\0\0\0\0", 4, "[unreadable arguments]");
}

/* Each comment has what tep_print_event() of libtraceevent 1.7.1 does with such a record. */
static void printk_arguments_that_libtraceevent_misreads(UNUSED void **state)
{
	assert_printk("%c%c %d", "ab\0\0\0\0\0\7", 8, "ab 7"); /* >c<>c<, then "ab" as the number */
	assert_printk("%hd %hd %d", "\0\1\0\2\0\0\0\3", 8, "1 2 3"); /* 1 d d */
	assert_printk("%s %hhu", "ab\0\7", 4, "ab 7");		     /* ab u */
	assert_printk("%+d", "\0\0\0\1", 4, "+1");		     /* >+<d */
	assert_printk("%s", "abcd", 4, "[unreadable arguments]");    /* reads past the record */
	assert_printk("%d %llu", "\0\0\0\1\0\0\0\1", 8, "1 [unreadable arguments]"); /* the same */
}

/* libtraceevent 1.7.1's kbuffer accepts this page, and reads on past its end. */
static void a_page_that_claims_too_much_is_damage(UNUSED void **state)
{
	struct record records[BUILT_PAGE_SIZE / 8];
	struct record_batch batch;
	struct page_builder page;

	page_begin(&page, 8, false, 0);
	page_add_record(&page, 0, "12345678", 8);
	page_finish(&page, 0);
	assert_true(ring_page_decode(&page.layout, page.bytes, records, &batch));
	store_integer(page.bytes + 8, 1 << 16, 8, false);
	assert_false(ring_page_decode(&page.layout, page.bytes, records, &batch));
	assert_int_equal(batch.count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_variant_gives_what_was_written),
		cmocka_unit_test(built_files_decode_as_libtracecmd_does),
		cmocka_unit_test(the_sample_decodes_as_libtracecmd_does),
		cmocka_unit_test(public_captures_decode_as_libtracecmd_does),
		cmocka_unit_test(time_options_apply),
		cmocka_unit_test(losses_come_where_they_happened),
		cmocka_unit_test(a_cut_anywhere_is_reported),
		cmocka_unit_test(damage_costs_only_its_own_pages),
		cmocka_unit_test(a_damaged_format_is_an_error),
		cmocka_unit_test(the_machine_is_never_the_hosts),
		cmocka_unit_test(printk_arguments_unpack),
		cmocka_unit_test(printk_arguments_that_libtraceevent_misreads),
		cmocka_unit_test(a_page_that_claims_too_much_is_damage),
	};

	/* cmocka's own skip() prints "not ok". */
	if (access(PUBLIC_CAPTURES, F_OK) < 0) {
		printf("# skipping the public captures: there is no " PUBLIC_CAPTURES "\n");
		cmocka_set_skip_filter("public_captures_*");
	}
	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
