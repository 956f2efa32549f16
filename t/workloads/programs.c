/*
 * programs FIRST COUNT - prints D programs that the kernel can run, each made from its number.
 *
 * Together they are one script, which prints each program's result under its number. They look
 * only at the threads of the workload `edges`.
 */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "t/workloads/seeded.h"

enum {
	TABLE_KEYS = 3,
	MOST_CHOICES = 8
};

/* Each list ends at its first NULL. */
struct place {
	const char *probes;
	const char *start; /* the probes that start a timer, or NULL */
	const char *guard;
	const char *values[MOST_CHOICES];
	const char *text;  /* a string argument, or NULL */
	bool is_all_calls; /* so probefunc takes one of a table's keys */
	bool can_interrupt;
};

#define RESULTS                                                        \
	{                                                              \
		"arg0", "arg1", "errno", "(int)arg0", "(uint16_t)arg0" \
	}

static const struct place places[] = {
	{ "syscall::lseek:entry", .values = { "arg1", "(int)arg1", "(char)arg2", "args[0]" } },
	{ "syscall::lseek:return", .values = RESULTS },
	{ "syscall::lseek:entry, syscall::getpriority:entry",
	  .values = { "arg0", "(uint_t)arg1" } },
	{ "sdt:syscalls::sys_enter_lseek", .values = { "args->offset", "args->whence" },
	  .can_interrupt = true },
	{ "sdt:task::task_rename", .guard = "args->oom_score_adj",
	  .values = { "args->oom_score_adj", "(uint8_t)args->oom_score_adj" },
	  .text = "args->newcomm", .can_interrupt = true },
	{ "syscall::lseek:return", "syscall::lseek:entry", .values = RESULTS },
	{ "syscall:::entry", .values = { "cpu", "tid", "7" }, .is_all_calls = true },
	{ "syscall::lseek:entry", .values = { "arg1", "arg2", "(short)arg1" } },
#ifndef __aarch64__ /* where the returns of all calls stay in the VM */
	{ "syscall:::return", .values = { "errno", "cpu" }, .is_all_calls = true },
#endif
	{ "syscall::lseek:return, syscall::getpriority:return",
	  "syscall::lseek:entry, syscall::getpriority:entry", .values = { "errno", "tid" } },
#ifndef __aarch64__
	{ "syscall:::return", "syscall:::entry", .values = { "errno", "cpu" },
	  .is_all_calls = true },
#endif
};

struct writer {
	unsigned short state[3];
	const struct place *place;
	bool reads_task; /* for its pid or its name */
};

static unsigned choose(struct writer *writer, size_t count)
{
	return pick(writer->state, count);
}

static const char *any_value(struct writer *writer)
{
	size_t count = 1;

	while (writer->place->values[count])
		count++;
	return writer->place->values[choose(writer, count)];
}

/* A filter cannot hold a newline. */
static void write_name_test(struct writer *writer, const char *text)
{
	const char *name = PICK(writer->state, thread_names);

	printf("%s %s \"", text, choose(writer, 2) ? "==" : "!=");
	for (const char *at = strchr(name, '\n') ? "plain" : name; *at; at++)
		printf("%s%c", *at == '"' ? "\\" : "", *at);
	putchar('"');
}

static void write_test(struct writer *writer)
{
	static const char *const relations[] = { "==", "!=", "<", "<=", ">", ">=" };
	static const char *const contexts[] = { "cpu == 1",
						"cpu < 1",
						"tid & 1",
						"pid == $target",
						"pid != $target",
						"probefunc == \"lseek\"",
						"probefunc != \"prctl\"" };
	const char *value = any_value(writer), *relation = PICK(writer->state, relations);
	int64_t constant = edge_value(writer->state);
	unsigned kind = choose(writer, 8);

	writer->reads_task |= kind <= 1;
	if (kind == 0)
		fputs(PICK(writer->state, contexts), stdout);
	else if (kind == 1)
		write_name_test(writer, writer->place->text ?: "execname");
	else if (kind == 2 && strcmp(value, "cpu") != 0 && strcmp(value, "errno") != 0 &&
		 strcmp(value, "arg0") != 0)
		printf("(%s & (long)%#" PRIx64 ") != 0", value, constant);
	else
		printf("%s %s (%s)%#" PRIx64, value, relation,
		       choose(writer, 4) ? "long" : "ulong_t", constant);
}

static void write_condition(struct writer *writer, int depth)
{
	if (!depth || choose(writer, 2)) {
		write_test(writer);
		return;
	}
	fputs(choose(writer, 4) ? "(" : "!(", stdout);
	write_condition(writer, depth - 1);
	fputs(choose(writer, 2) ? " && " : " || ", stdout);
	write_condition(writer, depth - 1);
	putchar(')');
}

/* Returns how many of a table's keys it takes. */
static int choose_key(struct writer *writer, const char **key)
{
	const struct place *place = writer->place;
	const char *name = place->text ?: "execname";
	const char *const keys[] = { "42",  "\"text\"", "probefunc",	   "cpu", "tid",
				     "pid", "errno",	any_value(writer), name,  name };

	*key = PICK(writer->state, keys);
	writer->reads_task |= *key == name || !strcmp(*key, "pid");
	if (*key == keys[0] || *key == keys[1])
		return 0;
	if (!strcmp(*key, "probefunc"))
		return place->is_all_calls;
	return *key == name ? 2 : 1;
}

/* Returns the room that is left. */
static int write_keys(struct writer *writer, int room)
{
	int written = 0;

	for (int tries = choose(writer, 5); tries > 0; tries--) {
		const char *key;
		int size = choose_key(writer, &key);

		if (size > room)
			continue;
		room -= size;
		printf("%s%s", written++ ? ", " : "[", key);
	}
	fputs(written ? "]" : "", stdout);
	return room;
}

static void write_aggregation(struct writer *writer, int number)
{
	static const char *const functions[] = { "count", "sum",      "avg",	  "min",
						 "max",	  "quantize", "lquantize" };
	static const char *const ranges[] = { "0, 100, 10", "-7, 260, 3", "5, 70000, 1000",
					      "-70000, 70000, 999" };
	unsigned index = number % COUNT_OF(functions);
	const char *function = functions[index];
	bool is_extreme = function[0] == 'm';

	printf("\t@p%d", number);

	int room = write_keys(writer, TABLE_KEYS - (index > 1) -
					      (is_extreme && writer->place->can_interrupt));
	const char *value = index ? any_value(writer) : "";

	/* The task, a timer and a distribution together can nest too deep. */
	if (writer->place->start && strstr(function, "quantize") &&
	    (writer->reads_task || writer->place->is_all_calls))
		function = "avg";
	/* Even a sum of the CPU takes a key. */
	if (!room && !strcmp(function, "sum") && !strcmp(value, "cpu"))
		value = "tid";
	printf(" = %s(%s", function, value);
	if (!strcmp(function, "sum") && !choose(writer, 3))
		fputs(" * 3L - 5", stdout);
	if (!strcmp(function, "lquantize"))
		printf(", %s", PICK(writer->state, ranges));
	puts(");");
}

static void write_predicate(struct writer *writer)
{
	printf("tid > %d", FIRST_WORKER_ID);
	if (writer->place->guard)
		printf(" && %s", writer->place->guard);
	if (choose(writer, 3)) {
		fputs(" && ", stdout);
		write_condition(writer, 2);
	}
	puts("/\n{");
}

/* No two runs measure the same time, so only its sign is compared. */
static void write_program(int number)
{
	struct writer writer = { { number, number >> 16, 7 },
				 .place = &places[number % COUNT_OF(places)] };
	const struct place *place = writer.place;

	for (int i = 0; i < 8; i++)
		choose(&writer, 2);
	if (place->start)
		printf("%s /%s/ { self->t%d = timestamp; }\n", place->start,
		       choose(&writer, 2) ? "tid & 3" : "execname != \"plain\"", number);
	printf("%s /", place->probes);
	if (place->start)
		printf("self->t%d && ", number);
	write_predicate(&writer);
	if (place->start)
		printf("\tif (timestamp - self->t%d > 0)\n\t", number);
	write_aggregation(&writer, number);
	if (place->start)
		printf("\tself->t%d = 0;\n", number);
	printf("}\nEND { printf(\"program %d\\n\"); printa(@p%d); }\n\n", number, number);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;

	int first = (int)strtol(argv[1], NULL, 10), count = (int)strtol(argv[2], NULL, 10);

	puts("BEGIN { printf(\"ready\\n\"); }\n");
	for (int number = first; number < first + count; number++)
		write_program(number);
	return 0;
}
