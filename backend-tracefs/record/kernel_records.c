#include "backend-tracefs/record/kernel_records.h"

#include <inttypes.h>

#include "backend-tracefs/capture/kernel_stack.h"
#include "backend-tracefs/offline/input/wire.h"

enum {
	MOST_TASK_NAMES = 1 << 15
};

/* trace-cmd puts an instance's name before each line, so the busiest is made the top level. */
static const struct instance *top_instance(const struct plan *plan)
{
	vec_each(instance, &plan->instances)
		if ((*instance)->has_records && !(*instance)->keeps_tables)
			return *instance;
	return NULL;
}

/* The kernel's records, and its list of threads, are of the whole machine. */
static bool is_of_some_threads(const struct kernel_records *records)
{
	return records->plan && records->plan->thread_filter;
}

void kernel_records_init(struct kernel_records *records, const struct plan *plan,
			 struct dat_writer *file, struct page_sink *sink,
			 struct record_source **sources, size_t count)
{
	*records = (struct kernel_records){
		.plan = plan,
		.file = file,
		.tees = xcalloc(count, sizeof(*records->tees)),
		.streams = xcalloc(count, sizeof(*records->streams)),
		.task_names.value_size = TASK_NAME_SIZE,
	};
	if (is_of_some_threads(records))
		return;
	for (int is_top = 1; is_top >= 0; is_top--) {
		for (struct record_source **source = sources; source < sources + count; source++) {
			if ((*source)->consume)
				continue;

			const struct instance *instance = plan->instances.items[(*source)->buffer];
			size_t index = records->stream_count;

			if ((instance == top_instance(plan)) != is_top)
				continue;
			records->streams[index] = (struct written_stream){
				is_top ? "" : strrchr(instance->path, '_') + 1, (*source)->cpu
			};
			page_tee_init(&records->tees[index], *source, sink, index);
			*source = &records->tees[records->stream_count++].source;
		}
	}
}

void kernel_records_name_task(struct kernel_records *records, int32_t tid, const char *name)
{
	/* A ring has no use for those of long ago. */
	if (records->task_names.count == MOST_TASK_NAMES && dat_writer_blocks(records->file)->room)
		table_free(&records->task_names);
	if (tid > 0 && records->task_names.count < MOST_TASK_NAMES)
		snprintf(table_insert(&records->task_names, &tid, sizeof(tid), NULL),
			 TASK_NAME_SIZE, "%s", name);
}

void kernel_records_list_threads(struct kernel_records *records, const struct task_table *threads,
				 struct strbuf *out)
{
	const struct task *task;

	if (is_of_some_threads(records))
		return;
	table_each(task, &threads->tasks) {
		wire_put(out, task->tid);
		wire_put(out, task->process ? task->process->pid : 0);
		wire_put_text(out, task->name);
		kernel_records_name_task(records, task->tid, task->name);
	}
}

static void write_streams(struct kernel_records *records, const struct strbuf *threads)
{
	STRBUF(block);

	wire_put(&block, records->stream_count);
	for (size_t i = 0; i < records->stream_count; i++) {
		wire_put(&block, records->tees[i].source.buffer);
		wire_put(&block, records->tees[i].source.cpu);
	}
	strbuf_add(&block, strbuf_text(threads), threads->length);
	block_writer_add(dat_writer_blocks(records->file), ADDITION_STREAMS, block.bytes,
			 block.length);
}

static void list_formats(const struct plan *plan, event_format_list *formats)
{
	bool has_stacks = false;

	vec_each(tap, &plan->taps) {
		has_stacks |= (*tap)->wants_stack;
		vec_each(part, &(*tap)->parts)
			vec_push(formats, (*part)->format);
	}
	if (has_stacks)
		vec_push(formats, kernel_stack_format(plan->system));
}

void kernel_records_begin(struct kernel_records *records, int cpu_count,
			  const struct strbuf *threads)
{
	event_format_list formats = { 0 };

	list_formats(records->plan, &formats);
	dat_writer_begin(records->file, &formats, cpu_count, records->streams,
			 records->stream_count);
	vec_free(&formats);
	write_streams(records, threads);
}

void kernel_records_flush(struct kernel_records *records, uint64_t time)
{
	for (size_t i = 0; i < records->stream_count; i++)
		page_tee_flush(&records->tees[i], time);
}

void kernel_records_finish(const struct kernel_records *records, struct dat_writer *file,
			   const struct strbuf *kallsyms)
{
	const char *name;
	STRBUF(list);

	table_each(name, &records->task_names) {
		const int32_t *tid = table_key(&records->task_names, name, NULL);

		if (*name && !strchr(name, '\n'))
			strbuf_printf(&list, "%" PRId32 " %s\n", *tid, name);
	}
	dat_writer_finish(file, kallsyms, &list);
}

void kernel_records_free(struct kernel_records *records)
{
	for (size_t i = 0; i < records->stream_count; i++)
		page_tee_free(&records->tees[i]);
	free(records->tees);
	free(records->streams);
	table_free(&records->task_names);
}
