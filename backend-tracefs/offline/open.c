/* open.c - picks the reader for a file by its first bytes, and owns what that builds. */
#include "backend-tracefs/offline/open.h"
#include "backend-tracefs/offline/dat/dat_reader.h"
#include "backend-tracefs/offline/dat/stream_reader.h"
#include "backend-tracefs/offline/input/capture_file.h"
#include "backend-tracefs/offline/packing/unpack.h"
#include "backend-tracefs/offline/perfetto/perfetto_reader.h"
#include "backend-tracefs/offline/scan.h"
#include "backend-tracefs/offline/text/text_reader.h"

struct thread_facts *capture_thread(struct capture_file *capture, int32_t tid)
{
	struct thread_facts *facts = table_insert(&capture->threads, &tid, sizeof(tid), NULL);

	facts->thread.tid = tid;
	return facts;
}

void capture_name_thread(struct capture_file *capture, int32_t tid, struct span name)
{
	struct listed_thread *thread = &capture_thread(capture, tid)->thread;

	if (!thread->name || !span_equals(name, thread->name))
		thread->name = arena_strndup(&capture->arena, name.at, span_length(name));
}

void capture_name_kernel(struct capture_file *capture, struct span release)
{
	if (!capture->recording.kernel && !span_is_empty(release))
		capture->recording.kernel =
			arena_strndup(&capture->arena, release.at, span_length(release));
}

void capture_warn(struct capture_file *capture, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	autofree char *text = xvasprintf(format, arguments);

	va_end(arguments);
	vec_push(&capture->recording.warnings,
		 arena_printf(&capture->arena, "%s: %s", capture->file.name, text));
}

static enum source_status report_damage(struct record_source *source,
					UNUSED struct record_batch *batch, struct diag *diag)
{
	struct capture_file *capture = CONTAINER_OF(source, struct capture_file, damage_source);

	if (!diag_failed(&capture->damage))
		return SOURCE_ENDED;
	diag_forward(diag, &capture->damage);
	return SOURCE_FAILED;
}

static void close_recording(struct recording *recording)
{
	struct capture_file *capture = CONTAINER_OF(recording, struct capture_file, recording);

	scan_free(capture->scan);
	vec_each(source, &recording->sources) {
		if (*source != &capture->damage_source) {
			struct stream *stream = CONTAINER_OF(*source, struct stream, source);

			stream->close(stream);
		}
	}
	if (capture->reader)
		capture->reader->close(capture->reader);
	vec_free(&recording->sources);
	vec_free(&recording->threads);
	vec_free(&recording->warnings);
	vec_free(&recording->user_symbols);
	diag_clear(&capture->damage);
	table_free(&capture->threads);
	file_catalog_free(&capture->catalog);
	arena_free(&capture->arena);
	input_file_close(&capture->file);
	free(capture);
}

static void open_sources(struct capture_file *capture)
{
	struct recording *recording = &capture->recording;

	for (size_t i = 0; i < capture->reader->stream_count; i++)
		vec_push(&recording->sources, &scan_open_stream(capture, i)->source);
	/* Always, because damage to a format is found only when someone asks for the event. */
	capture->damage_source.next = report_damage;
	vec_push(&recording->sources, &capture->damage_source);
	vec_each(source, &recording->sources)
		(*source)->catalog = recording->catalog;
}

static void list_threads(struct capture_file *capture)
{
	const struct thread_facts *facts;

	table_each(facts, &capture->threads)
		if (facts->thread.tid > 0)
			vec_push(&capture->recording.threads, facts->thread);
}

static struct format_reader *open_reader(struct capture_file *capture, struct diag *diag)
{
	if (dat_recognises(&capture->file)) {
		capture->recording.format = "trace.dat";
		return dat_reader_open(capture, diag);
	}
	if (stream_recognises(&capture->file))
		return stream_reader_open(capture, diag);
	if (perfetto_recognises(&capture->file))
		return perfetto_reader_open(capture, diag);
	return text_reader_open(capture, diag);
}

struct recording *capture_read(const struct input_file *file, struct diag *diag)
{
	struct capture_file *capture = xcalloc(1, sizeof(*capture));
	DIAG(cut);

	capture->recording = (struct recording){
		.catalog = &capture->catalog.catalog,
		.holds = scan_holds,
		.find_thread = scan_find_thread,
		.each_record = scan_each_record,
		.check = scan_check,
		.close = close_recording,
	};
	capture->file = *file;
	capture->file.name = arena_strdup(&capture->arena, file->name);
	capture->threads = TABLE_OF(struct thread_facts);
	file_catalog_init(&capture->catalog, &capture->damage);
	if (unpack_capture(capture, &cut, diag) == 0)
		capture->reader = open_reader(capture, diag);
	if (diag_failed(&cut))
		diag_add(capture->reader ? &capture->damage : diag, &cut);
	capture->file.watcher = NULL;
	if (!capture->reader) {
		close_recording(&capture->recording);
		return NULL;
	}
	open_sources(capture);
	list_threads(capture);
	return &capture->recording;
}

struct recording *recording_open(const char *path, struct parse_watcher *watcher, struct diag *diag)
{
	struct input_file file;

	if (input_file_open(&file, path, watcher, diag) < 0)
		return NULL;
	return capture_read(&file, diag);
}
