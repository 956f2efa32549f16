/*
 * library_reader.c - libtracecmd crashes on damaged files, and not all damage can be seen from
 * outside. So it runs in a child process, after our own checks, and writes the records to a spill
 * file.
 */
#include "backend-tracefs/offline/dat/library_reader.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <trace-cmd.h>
#include <unistd.h>

#include "backend-tracefs/offline/dat/page_stream.h"

/* Processor time, after which the library is taken to be in a loop. */
enum {
	BASE_SECONDS = 20,
	BYTES_PER_SECOND = 1 << 18
};

static int check_pages(const struct dat_file *file, const struct dat_extent *extent,
		       struct diag *diag)
{
	struct stream *stream = page_stream_open(file, extent);
	struct record_batch batch;
	enum source_status status;

	do
		status = stream->source.next(&stream->source, &batch, diag);
	while (status == SOURCE_BATCH);
	stream->close(stream);
	return status == SOURCE_FAILED ? -1 : 0;
}

static struct tracecmd_input *open_buffer(struct tracecmd_input *top, struct span name)
{
	if (span_is_empty(name))
		return top;
	for (int i = 0; i < tracecmd_buffer_instances(top); i++)
		if (span_equals(name, tracecmd_buffer_instance_name(top, i)))
			return tracecmd_buffer_instance_handle(top, i);
	return NULL;
}

static bool copy_cpu(struct tracecmd_input *buffer, int cpu, struct spill_file *spill,
		     size_t stream)
{
	DIAG(diag);

	for (struct tep_record *from;
	     !diag_failed(&diag) && (from = tracecmd_read_data(buffer, cpu));
	     tracecmd_free_record(from)) {
		if (from->missed_events)
			spill_add_loss(spill, stream,
				       from->missed_events > 0 ? from->missed_events : 0, &diag);
		spill_add(spill, stream, &(struct record){ from->ts, from->data, from->size },
			  &diag);
	}
	return !diag_failed(&diag);
}

/* Runs in the child, whose exit frees everything. */
static bool copy_file(const struct dat_file *file, struct spill_file *spill)
{
	rlim_t seconds = BASE_SECONDS + file->input->size / BYTES_PER_SECOND;
	struct tracecmd_input *top, *buffer = NULL;
	DIAG(diag);

	setrlimit(RLIMIT_CPU, &(struct rlimit){ seconds, seconds });
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	tracecmd_set_loglevel(TEP_LOG_NONE);
	lseek(file->input->fd, 0, SEEK_SET);
	top = tracecmd_open_fd(file->input->fd, TRACECMD_FL_LOAD_NO_PLUGINS);
	for (size_t i = 0; top && i < file->extents.count; i++) {
		struct stream_id id = file->extents.items[i].id;

		if (i == 0 || id.buffer != file->extents.items[i - 1].id.buffer)
			buffer = open_buffer(top, file->buffers.items[id.buffer].name);
		if (!buffer || !copy_cpu(buffer, id.cpu, spill, i))
			return false;
	}
	return top && spill_finish(spill, &diag) == 0;
}

static int copy_in_child(const struct dat_file *file, struct spill_file *spill, struct diag *diag)
{
	pid_t child = fork();
	int status;

	if (child == 0)
		_exit(!copy_file(file, spill));
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return diag_errno(diag, "cannot run libtracecmd on %s", file->input->name);
	if (status != 0)
		return diag_fail(diag, "libtracecmd cannot read %s, or $TMPDIR has no room for it",
				 file->input->name);
	return 0;
}

struct format_reader *library_reader_open(const struct dat_file *file, struct diag *diag)
{
	autofree struct stream_id *ids = xcalloc(file->extents.count + 1, sizeof(*ids));

	for (size_t i = 0; i < file->extents.count; i++) {
		if (check_pages(file, &file->extents.items[i], diag) < 0)
			return NULL;
		ids[i] = file->extents.items[i].id;
	}

	struct spill_file *spill = spill_create(ids, file->extents.count, diag);

	if (!spill)
		return NULL;

	struct format_reader *reader = spill_reader(spill);

	if (copy_in_child(file, spill, diag) == 0)
		return reader;
	reader->close(reader);
	return NULL;
}
