#include "cli/info/info.h"

#include <sys/param.h>

#include "backend-tracefs/offline/open.h"
#include "cli/info/firings.h"
#include "cli/tools/toolkit.h"
#include "dcore/base/period.h"
#include "dcore/base/text.h"

enum {
	BUSIEST_THREADS = 10,
	LINE_WIDTH = 80
};

typedef VEC(const void *) pointer_list;

/* Prints text from the file. */
static void print_safely(const char *format, const char *text)
{
	STRBUF(safe);

	text_escape(&safe, text, strlen(text));
	printf(format, strbuf_text(&safe));
}

/* As --from and --to take it. */
static void print_time(const struct survey *survey, const char *before, uint64_t time)
{
	if (survey->has_nanoseconds)
		printf("%s" SECONDS_FORMAT, before, SECONDS_ARGS(time));
	else
		printf("%s%" PRIu64 ".%06" PRIu64, before, time / SECOND, time % SECOND / 1000);
}

static void print_origin(const struct opened_file *file)
{
	const struct recording *recording = file->recording;

	printf("Format:  %s%s", recording->format,
	       recording->additions ? ", made by --record" : "");
	if (recording->packing)
		printf(", in %s", recording->packing);
	print_safely("\nKernel:  %s", recording->kernel ?: "its release is not given");
	if (file->arch || recording->catalog->machine)
		print_safely(", on %s", file->arch ?: recording->catalog->machine);
	putchar('\n');
}

static void print_extent(const struct recording *recording, const struct survey *survey)
{
	if (recording->lacks.cpu)
		printf("CPUs:    not given\n");
	else
		printf("CPUs:    %zu with events\n", survey->cpus.count);
	if (recording->lacks.time) {
		printf("Time:    not given\n");
	} else if (survey->count) {
		print_time(survey, "Time:    ", survey->first);
		print_time(survey, " to ", survey->last);
		print_time(survey, ", which is ", survey->last - survey->first);
		print_safely(recording->clock ? " s of the %s clock\n" : " s%s\n",
			     recording->clock ?: "");
	}
	printf("Events:  %" PRIu64 "\n", survey->count);
}

static void print_loss(const struct survey *survey, const struct surveyed_loss *loss)
{
	if (loss->count)
		printf("  %" PRIu64 " event%s", loss->count, loss->count == 1 ? "" : "s");
	else
		printf("  some events");
	if (loss->cpu >= 0)
		printf(" on CPU %d", loss->cpu);
	if (loss->after)
		print_time(survey, loss->before ? " between " : " after ", loss->after);
	if (loss->before)
		print_time(survey, loss->after ? " and " : " before ", loss->before);
	putchar('\n');
}

static void print_losses(const struct survey *survey, uint64_t drop_count,
			 const struct diag *damage)
{
	printf("Losses:  ");
	if (drop_count)
		printf("%" PRIu64 " drop%s, and ", drop_count, drop_count == 1 ? "" : "s");
	if (survey->loss_count || drop_count)
		printf("%" PRIu64 " gap%s", survey->loss_count, survey->loss_count == 1 ? "" : "s");
	else
		printf("none marked");
	printf("%s\n", diag_failed(damage) ? "; the file is damaged" : "");
	vec_each(loss, &survey->losses)
		print_loss(survey, loss);
	if (survey->loss_count > survey->losses.count)
		printf("  and %" PRIu64 " more\n", survey->loss_count - survey->losses.count);
}

static void print_notes(const struct recording *recording, const struct survey *survey)
{
	vec_each(warning, &recording->warnings)
		print_safely("Note:    %s\n", *warning);
	if (survey->broken_switches)
		printf("Note:    context switches are missing at %" PRIu64
		       " place%s, as if it was filtered\n",
		       survey->broken_switches, survey->broken_switches == 1 ? "" : "s");
}

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int compare_events(const void *first, const void *second, void *events)
{
	const uint64_t *a = *(const void *const *)first, *b = *(const void *const *)second;

	return compare_numbers(*b, *a)
		       ?: strcmp(table_key(events, a, NULL), table_key(events, b, NULL));
}

static int compare_threads(const void *first, const void *second, UNUSED void *threads)
{
	const struct thread_tally *a = *(const void *const *)first,
				  *b = *(const void *const *)second;

	return compare_numbers(b->cpu_time, a->cpu_time) ?: compare_numbers(b->count, a->count) ?: compare_numbers(a->tid, b->tid);
}

static pointer_list sort_values(const struct table *table,
				int (*compare)(const void *, const void *, void *))
{
	pointer_list values = { 0 };
	const void *value;

	table_each(value, table)
		vec_push(&values, value);
	if (values.count)
		qsort_r(values.items, values.count, sizeof(*values.items), compare, (void *)table);
	return values;
}

static void print_events(const struct survey *survey, const char *heading)
{
	pointer_list counts = sort_values(&survey->events, compare_events);

	if (counts.count)
		printf("\n%-48s %12s\n", heading, "COUNT");
	vec_each(count, &counts) {
		print_safely("%-48s", table_key(&survey->events, *count, NULL));
		printf(" %12" PRIu64 "\n", *(const uint64_t *)*count);
	}
	vec_free(&counts);
}

/* By their time on a CPU, if that is known. Thread 0 is every CPU's idle one. */
static void print_threads(const struct survey *survey)
{
	pointer_list threads = sort_values(&survey->threads, compare_threads);
	size_t shown = 0;

	vec_each(each, &threads) {
		const struct thread_tally *thread = *each;

		if (thread->tid <= 0 || shown == BUSIEST_THREADS)
			continue;
		if (!shown++)
			printf("\n%7s %-16s %12s%s\n", "TID", "BUSIEST", "EVENTS",
			       survey->has_switches ? "     ON_CPUus" : "");
		printf("%7d ", thread->tid);
		print_safely("%-16s", *thread->name ? thread->name : "<...>");
		printf(" %12" PRIu64, thread->count);
		if (survey->has_switches)
			printf(" %12" PRIu64, thread->cpu_time / 1000);
		putchar('\n');
	}
	vec_free(&threads);
}

/* Names that share a verdict. */
struct group {
	const char *text;
	struct strbuf names;
};

typedef VEC(struct group) group_list;

static void add_to_group(group_list *groups, struct arena *arena, const char *text,
			 const char *name)
{
	struct group *group = NULL;

	vec_each(each, groups)
		if (!strcmp(each->text, text))
			group = each;
	if (!group) {
		vec_push(groups, (struct group){ .text = arena_strdup(arena, text) });
		group = vec_last(groups);
	}

	const char *line = strrchr(strbuf_text(&group->names), '\n') ?: strbuf_text(&group->names);

	strbuf_printf(&group->names, "%s%s",
		      !*line					 ? "  "
		      : strlen(line) + strlen(name) < LINE_WIDTH ? " "
								 : "\n  ",
		      name);
}

static void print_groups(group_list *groups, const char *heading, const char *noun)
{
	if (groups->count)
		printf("\n%s %s:\n", noun, heading);
	vec_each(group, groups) {
		printf("%s", strbuf_text(&group->names));
		print_safely(*group->text ? ": %s\n" : "%s\n", group->text);
		strbuf_free(&group->names);
	}
	vec_free(groups);
}

static void print_verdicts(const struct opened_file *file, const char *const *names, bool are_tools)
{
	const char *noun = are_tools ? "Tools" : "Providers";
	group_list answered = { 0 }, recordable = { 0 }, others = { 0 };
	struct arena arena = { 0 };

	for (; *names; names++) {
		const char *name = arena_strndup(&arena, *names, strcspn(*names, ":$"));
		struct verdict verdict = { 0 };

		(are_tools ? try_tool : try_probes)(file, *names, &verdict);

		const char *text = verdict.answers && are_tools ? "" : strbuf_text(&verdict.text);

		add_to_group(verdict.answers		 ? &answered
			     : verdict.lacks_only_events ? &recordable
							 : &others,
			     &arena, text, name);
		strbuf_free(&verdict.text);
	}
	if (!answered.count)
		printf("\n%s that it can answer: none\n", noun);
	print_groups(&answered, "that it can answer", noun);
	print_groups(&recordable, "that need more events, as trace-cmd record takes them", noun);
	print_groups(&others, "that need more than events, such as what --record saves", noun);
	arena_free(&arena);
}

static void print_questions(const struct opened_file *file)
{
	/* Ticks need nothing of a file. Static probes have their programs' own providers. */
	static const char *const providers[] = { "syscall:::",
						 "sdt:::",
						 "fbt:::",
						 "profile:::profile-*",
						 "cpc:::",
						 "proc:::",
						 "sched:::",
						 "io:::",
						 "fsinfo:::",
						 "ip:::",
						 "tcp:::",
						 "udp:::",
						 "mib:::",
						 "vminfo:::",
						 "sysinfo:::",
						 "lockstat:::",
						 "pid$target:::",
						 "plockstat$target:::",
						 NULL };
	struct arena arena = { 0 };

	print_verdicts(file, toolkit_names(&arena), true);
	print_verdicts(file, providers, false);
	arena_free(&arena);
}

static void describe(const struct opened_file *file, struct diag *diag)
{
	struct survey records, firings;
	uint64_t drop_count = 0;

	survey_init(&records);
	survey_init(&firings);
	if (file->recording->additions)
		drop_count = survey_firings(&firings, file, diag);
	survey_records(&records, file->recording, diag);

	const struct survey *whole = file->recording->additions ? &firings : &records;

	print_origin(file);
	print_extent(file->recording, whole);
	print_losses(whole, drop_count, diag);
	print_notes(file->recording, &records);
	print_events(&firings, "PROBE");
	print_events(&records, whole == &records ? "EVENT" : "KERNEL RECORD");
	if (!file->recording->lacks.tid)
		print_threads(whole);
	print_questions(file);
	survey_free(&records);
	survey_free(&firings);
}

int info(const char *path, const char *arch, struct diag *diag)
{
	struct opened_file file = { path, arch, recording_open(path, NULL, diag) };

	if (!file.recording)
		return -1;
	describe(&file, diag);
	file.recording->close(file.recording);
	return diag_failed(diag) ? -1 : 0;
}
