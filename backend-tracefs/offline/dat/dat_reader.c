#include "backend-tracefs/offline/dat/dat_reader.h"

#include "backend-tracefs/offline/dat/additions.h"
#include "backend-tracefs/offline/dat/library_reader.h"
#include "backend-tracefs/offline/dat/page_stream.h"
#include "backend-tracefs/offline/dat/printk.h"

struct dat_reader {
	struct format_reader reader;
	struct dat_file file;
	struct additions additions; /* zeros unless --record made the file */
	struct printk_table *printk;
	struct format_reader *library; /* NULL where we decode the pages ourselves */
};

/* For a file with no uname: symbols and events that only one architecture has. */
static const struct machine_sign {
	const char *machine;
	unsigned long_size;
	const char *symbol, *system, *event;
} machine_signs[] = {
	{ "x86_64", 8, .system = "irq_vectors", .event = "local_timer_entry" },
	{ "i686", 4, .system = "irq_vectors", .event = "local_timer_entry" },
	{ "x86_64", 8, .symbol = " entry_SYSCALL_64\n" },
	{ "i686", 4, .symbol = " entry_INT80_32\n" },
	{ "aarch64", 8, .symbol = " el0_sync\n" },
	{ "aarch64", 8, .symbol = " el0t_64_sync\n" },
	{ "arm", 4, .symbol = " vector_swi\n" },
	{ "riscv64", 8, .symbol = " __riscv_sys_read\n" },
	{ "s390x", 8, .symbol = " __s390x_sys_read\n" },
};

static const char *find_machine(const struct dat_file *file)
{
	struct span rest = span_trim(file->uname), word = { 0 };

	while (!span_is_empty(rest))
		word = span_take_until(&rest, ' ');
	word = span_take_word(&word);
	if (!span_is_empty(word))
		return arena_strndup(file->arena, word.at, span_length(word));
	for (size_t i = 0; i < COUNT_OF(machine_signs); i++) {
		const struct machine_sign *sign = &machine_signs[i];

		if (sign->long_size == file->catalog->catalog.long_size &&
		    (sign->symbol ? span_find_after(file->kallsyms, sign->symbol, &rest)
				  : !!file_catalog_entry(file->catalog, sign->system, sign->event)))
			return sign->machine;
	}
	return NULL;
}

/* The uname is the system's name, the host's, the release and the machine. */
static const char *find_release(const struct dat_file *file)
{
	struct span rest = span_trim(file->uname), word = { 0 };

	for (int i = 0; i < 3; i++)
		word = span_take_until(&rest, ' ');
	return span_is_empty(rest) ? NULL : arena_strndup(file->arena, word.at, span_length(word));
}

/* Takes the next line of the form "TID VALUE". */
static bool take_thread_line(struct span *list, int32_t *tid, struct span *value)
{
	while (!span_is_empty(*list)) {
		uint64_t number;

		*value = span_take_until(list, '\n');
		if (span_take_digits(value, 10, &number) && number <= INT32_MAX &&
		    span_take(value, " ")) {
			*tid = number;
			return true;
		}
	}
	return false;
}

/* libtraceevent can look a name up in saved_cmdlines, but cannot list the threads. */
static void read_threads(struct capture_file *capture, const struct dat_file *file)
{
	struct span names = file->cmdlines, tgids = file->tgids, value;
	uint64_t tgid;
	int32_t tid;

	while (take_thread_line(&names, &tid, &value))
		if (!span_equals(value, "<...>"))
			capture_name_thread(capture, tid, value);
	while (take_thread_line(&tgids, &tid, &value))
		if (span_take_digits(&value, 10, &tgid) && tgid <= INT32_MAX)
			capture_thread(capture, tid)->thread.tgid = tgid;
}

static bool counts_nanoseconds(const struct dat_file *file, const char *clock)
{
	static const char *const others[] = { "counter", "uptime", "x86-tsc", "ppc-tb" };

	for (size_t i = 0; i < COUNT_OF(others); i++)
		if (!strcmp(clock, others[i]))
			return file->time.multiplier;
	return true;
}

static void read_clock(struct capture_file *capture, const struct dat_file *file)
{
	const char **clock = &capture->recording.clock;

	vec_each(extent, &file->extents) {
		struct span name = file->buffers.items[extent->id.buffer].clock;

		if (span_is_empty(name))
			continue;
		if (!*clock) {
			*clock = arena_strndup(&capture->arena, name.at, span_length(name));
		} else if (!span_equals(name, *clock)) {
			capture_warn(capture, "its instances have different clocks, so the order "
					      "between their events is not known");
			break;
		}
	}
	if (*clock && !counts_nanoseconds(file, *clock))
		capture_warn(capture, "times are in units of the %s clock, not in nanoseconds",
			     *clock);
}

static struct stream *open_stream(struct format_reader *base, size_t index)
{
	struct dat_reader *reader = CONTAINER_OF(base, struct dat_reader, reader);

	if (reader->additions.file)
		return additions_open_stream(&reader->additions, index);

	struct stream *stream =
		reader->library
			? reader->library->open_stream(reader->library, index)
			: page_stream_open(&reader->file, &reader->file.extents.items[index]);

	return printk_stream_open(reader->printk, stream);
}

static void close_reader(struct format_reader *base)
{
	struct dat_reader *reader = CONTAINER_OF(base, struct dat_reader, reader);

	if (reader->library)
		reader->library->close(reader->library);
	if (reader->printk)
		printk_table_free(reader->printk);
	additions_free(&reader->additions);
	dat_file_free(&reader->file);
	free(reader);
}

static void describe(struct capture_file *capture, const struct dat_file *file)
{
	capture->catalog.catalog.machine = find_machine(file);
	capture->recording.kernel = find_release(file);
	if (!span_is_empty(file->kallsyms)) {
		capture->recording.kallsyms = file->kallsyms.at;
		capture->recording.kallsyms_size = span_length(file->kallsyms);
	}
	capture->recording.has_wall_clock = file->time.is_of_day;
	read_threads(capture, file);
	read_clock(capture, file);
}

bool dat_recognises(const struct input_file *file)
{
	const char *bytes = (const char *)file->bytes;

	return span_starts_with((struct span){ bytes, bytes + file->size }, DAT_MAGIC);
}

/* The additions have all the pages too, even if the rest of the file was never written. */
static int open_additions(struct dat_reader *reader, struct capture_file *capture,
			  struct diag *diag)
{
	if (!reader->file.buffers.count) {
		diag_clear(&capture->damage);
		diag_fail(
			&capture->damage,
			"%s is unfinished, and ends at byte %zu: its run was killed, its disk was "
			"full, or it has been cut short",
			capture->file.name, capture->file.size);
	}
	describe(capture, &reader->file);
	if (additions_open(&reader->additions, &reader->file, capture, diag) < 0)
		return -1;
	capture->recording.additions = &reader->additions;
	reader->reader.stream_count = reader->additions.streams.count;
	return 0;
}

static int open_extents(struct dat_reader *reader, struct capture_file *capture, struct diag *diag)
{
	struct dat_file *file = &reader->file;

	if (diag_failed(&capture->damage) && !file->extents.count)
		return diag_forward(diag, &capture->damage);
	if (file->time.has_guest_corrections && !diag_failed(&capture->damage))
		reader->library = library_reader_open(file, &capture->damage);
	if (file->time.has_guest_corrections && !reader->library)
		capture_warn(capture, "times are the guest's own, not corrected to its host's");
	describe(capture, file);
	reader->printk = printk_table_create(file);
	reader->reader.stream_count = file->extents.count;
	return 0;
}

struct format_reader *dat_reader_open(struct capture_file *capture, struct diag *diag)
{
	struct dat_reader *reader = xmalloc(sizeof(*reader));
	struct dat_file *file = &reader->file;

	*reader = (struct dat_reader){
		.reader = { 0, open_stream, close_reader },
		.file = { .input = &capture->file,
			  .catalog = &capture->catalog,
			  .arena = &capture->arena },
	};
	dat_file_parse(file, &capture->damage);
	if ((additions_are_in(file) ? open_additions : open_extents)(reader, capture, diag) == 0)
		return &reader->reader;
	close_reader(&reader->reader);
	return NULL;
}
