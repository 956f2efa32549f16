#include "backend-tracefs/offline/text/process_list.h"

struct listed {
	int32_t tid, pid; /* the pid is 0 if the listings disagree */
	struct span name; /* from the first that has one */
	bool may_be_thread;
};

void process_list_init(struct process_list *list)
{
	*list = (struct process_list){ .threads = TABLE_OF(struct listed) };
}

static struct span take_column(struct span *line)
{
	struct span column = span_take_until(line, ' ');

	span_take_spaces(line);
	return column;
}

static bool take_number(struct span *line, uint64_t most, uint64_t *number)
{
	struct span column = take_column(line);

	return span_take_digits(&column, 10, number) && span_is_empty(column) && *number <= most;
}

static bool read_header(struct process_list *list, struct span line)
{
	if (!span_equals(take_column(&line), "USER") || !span_equals(take_column(&line), "PID"))
		return false;
	*list = (struct process_list){ list->threads, 2, .old_count = list->old_count };
	for (; !span_is_empty(line); list->column_count++) {
		struct span column = take_column(&line);

		if (span_equals(column, "TID"))
			list->tid_column = list->column_count;
		list->is_old |= span_equals(column, "VSIZE");
		list->has_names = span_equals(column, "CMD");
	}
	list->old_count += list->is_old;
	return true;
}

static struct listed *add_thread(struct process_list *list, int32_t tid, int32_t pid,
				 struct span name)
{
	bool is_new;
	struct listed *thread = table_insert(&list->threads, &tid, sizeof(tid), &is_new);

	if (is_new)
		*thread = (struct listed){ tid, pid, .name = name };
	else if (thread->pid != pid)
		*thread = (struct listed){ .tid = tid };
	else if (span_is_empty(thread->name))
		thread->name = name;
	return thread;
}

/* `line` begins at PPID. A process is listed under its command, which is not its name. */
static bool read_old_row(struct process_list *list, int32_t id, struct span line)
{
	const struct listed *known = table_find(&list->threads, &id, sizeof(id));
	uint64_t parent, size;

	if (!take_number(&line, INT32_MAX, &parent) || !take_number(&line, UINT64_MAX, &size))
		return false;
	if (parent != list->process || size != list->process_size || !size) {
		list->process = id;
		list->process_size = size;
		add_thread(list, id, id, (struct span){ 0 });
		return true;
	}
	if (list->old_count % 2 || (known && known->pid == id)) {
		add_thread(list, id, id, (struct span){ 0 })->may_be_thread = true;
		if (list->old_count % 2 == 0)
			list->process = id;
		return true;
	}
	/* The name follows the state's letter, which has no heading. */
	for (struct span column = { 0 };
	     !span_is_empty(line) && (span_length(column) != 1 || *column.at <= '9');)
		column = take_column(&line);
	add_thread(list, id, parent, line);
	return true;
}

static bool read_row(struct process_list *list, struct span line)
{
	uint64_t pid, tid;

	take_column(&line);
	if (!take_number(&line, INT32_MAX, &pid))
		return false;
	if (list->is_old)
		return read_old_row(list, pid, line);
	tid = pid;
	for (size_t column = 2; column + 1 < list->column_count; column++)
		if (column == list->tid_column ? !take_number(&line, INT32_MAX, &tid)
					       : span_is_empty(take_column(&line)))
			return false;
	add_thread(list, tid, pid, list->tid_column && list->has_names ? line : (struct span){ 0 });
	return true;
}

bool process_list_read(struct process_list *list, struct span line)
{
	return read_header(list, line) || (list->column_count && read_row(list, line));
}

void process_list_finish(struct process_list *list, struct capture_file *capture)
{
	const struct listed *listed;

	table_each(listed, &list->threads) {
		struct listed_thread *thread = &capture_thread(capture, listed->tid)->thread;

		/* A listing that stands alone may be of either kind. */
		if (!thread->tgid && !(listed->may_be_thread && list->old_count == 1))
			thread->tgid = listed->pid;
		if (!thread->name && !span_is_empty(listed->name))
			capture_name_thread(capture, listed->tid, listed->name);
	}
}

void process_list_free(struct process_list *list)
{
	table_free(&list->threads);
}
