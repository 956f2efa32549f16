/* Where clauses run and what is written for them, planned against a mock tracefs. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend-tracefs/system/live_system.h"
#include "backend-tracefs/tracefs/live_catalog.h"
#include "dcore/compile.h"
#include "histtrigger/pushdown.h"

#define FORMAT_FIELD(declaration, offset, size, is_signed) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #is_signed ";\n"
#define COMMON_FIELDS                                               \
	FORMAT_FIELD("unsigned short common_type", 0, 2, 0)         \
	FORMAT_FIELD("unsigned char common_flags", 2, 1, 0)         \
	FORMAT_FIELD("unsigned char common_preempt_count", 3, 1, 0) \
	FORMAT_FIELD("int common_pid", 4, 4, 1) "\n"
#define BEGUN "sdt:disk::begun "
#define DONE "sdt:disk::done "
#define ENTER "sdt:syscalls::enter "
#define LEAVE "sdt:syscalls::leave "

static const struct {
	const char *path, *fields;
} events[] = {
	{ "disk/begun", FORMAT_FIELD("u64 sector", 8, 8, 0) FORMAT_FIELD("s8 error", 16, 1, 1)
				FORMAT_FIELD("__data_loc char[] path", 20, 4, 0) },
	{ "disk/done", FORMAT_FIELD("u64 sector", 8, 8, 0) },
	{ "syscalls/enter", FORMAT_FIELD("int number", 8, 4, 1) },
	{ "syscalls/leave", FORMAT_FIELD("int number", 8, 4, 1) },
	{ "task/task_newtask",
	  FORMAT_FIELD("pid_t pid", 8, 4, 1) FORMAT_FIELD("char comm[16]", 12, 16, 0)
		  FORMAT_FIELD("unsigned long clone_flags", 32, 8, 0) },
	{ "task/task_rename",
	  FORMAT_FIELD("char oldcomm[16]", 8, 16, 0) FORMAT_FIELD("char newcomm[16]", 24, 16, 0) },
	{ "sched/sched_process_exec", FORMAT_FIELD("pid_t old_pid", 8, 4, 1) },
	{ "sched/sched_process_exit", FORMAT_FIELD("pid_t pid", 8, 4, 1) },
	{ "sched/sched_process_free", FORMAT_FIELD("pid_t pid", 8, 4, 1) },
};

struct fixture {
	char folder[PATH_MAX];
	struct strbuf places; /* "kernel", or the reason, for each clause */
	struct strbuf writes; /* a line of "PATH TEXT" for each */
};

static void write_file(const char *folder, const char *name, const char *text)
{
	autofree char *path = xasprintf("%s/%s", folder, name);

	for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}

	autoclose int fd = creat(path, 0600);

	assert_int_equal(write(fd, text, strlen(text)), strlen(text));
}

static int make_tracefs(void **state)
{
	struct fixture *fixture = *state = xcalloc(1, sizeof(*fixture));

	snprintf(fixture->folder, sizeof(fixture->folder), "%s/tracefs-XXXXXX",
		 getenv("TMPDIR") ?: "/tmp");
	assert_non_null(mkdtemp(fixture->folder));

	for (size_t i = 0; i < COUNT_OF(events); i++) {
		autofree char *path = xasprintf("events/%s/format", events[i].path);
		autofree char *text = xasprintf("name: %s\nID: %zu\nformat:\n" COMMON_FIELDS
						"%s\nprint fmt: \"\"\n",
						basename(events[i].path), i + 1, events[i].fields);

		write_file(fixture->folder, path, text);
	}
	return 0;
}

static int remove_entry(const char *path, UNUSED const struct stat *about, UNUSED int type,
			UNUSED struct FTW *place)
{
	return remove(path);
}

static int remove_tracefs(void **state)
{
	struct fixture *fixture = *state;
	int result = nftw(fixture->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);

	strbuf_free(&fixture->places);
	strbuf_free(&fixture->writes);
	free(fixture);
	return result;
}

static void describe(struct fixture *fixture, const struct pushdown *pushdown)
{
	strbuf_free(&fixture->places);
	strbuf_free(&fixture->writes);
	for (size_t i = 0; i < pushdown->job_count; i++)
		strbuf_printf(&fixture->places, "%s%s", i ? "; " : "",
			      pushdown->jobs[i].obstacle.reason ?: "kernel");
	for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
		vec_each(step, &pushdown->plan->steps.phases[phase])
			strbuf_printf(&fixture->writes, "%s %s\n", step->path, step->text);
}

/* Returns why -x pushdown=require refuses it, if it does. */
static char *try_program(struct fixture *fixture, const char *text)
{
	struct options options;
	struct pushdown pushdown;
	DIAG(diag);
	DIAG(refusal);

	options_init(&options);
	options.without = WITHOUT_BTF;

	struct system *system = live_system_create(&options);
	struct backend *backend = backend_create(system, fbt_provider_create);
	autotracefs struct tracefs_instance *tracefs =
		tracefs_instance_alloc(fixture->folder, NULL);
	struct source source = { "test", text, strlen(text), SOURCE_SCRIPT, .part = PART_NAME };

	system->kernel.events = live_catalog_create(tracefs);
	for (int feature = 0; feature < FEATURE_COUNT; feature++)
		system->kernel.features[feature].is_known = feature != FEATURE_BTF;
	system->kernel.features[FEATURE_KPROBE].lack =
		"the kernel has no kprobe events (CONFIG_KPROBE_EVENTS)";

	struct program *program = compile(
		&(struct compile_request){ &source, 1, .options = &options,
					   backend->providers.items, backend->providers.count },
		&diag);

	assert_string_equal(strbuf_text(&diag.text), "");

	if (options.without & WITHOUT_HIST)
		system->kernel.features[FEATURE_HIST_ARITHMETIC].is_known =
			system->kernel.features[FEATURE_HIST].is_known = false;

	if (options.without & WITHOUT_EPROBE)
		system->kernel.features[FEATURE_EPROBE].is_known = false;

	struct plan *plan = plan_create(system, program);

	plan->tracer_pid = 1;
	plan->group = "g";
	if (pushdown_plan(&pushdown, plan, &refusal) == 0)
		backend_plan(backend, plan, &diag);
	describe(fixture, &pushdown);
	pushdown_free(&pushdown);
	plan_free(plan);
	program_free(program);
	backend_free(backend);
	assert_string_equal(strbuf_text(&diag.text), "");
	return strbuf_take(&refusal.text);
}

static void plan_program(struct fixture *fixture, const char *text)
{
	autofree char *refusal = try_program(fixture, text);

	assert_string_equal(refusal, "");
}

static void assert_holds(const char *program, const struct strbuf *text, const char *part)
{
	if (!strstr(strbuf_text(text), part))
		fail_msg("%s\nlacks '%s' in:\n%s", program, part, strbuf_text(text));
}

#define REQUIRE_KERNEL "#pragma D option pushdown=require\n"
#define TIMER(start, stop)                    \
	start "{ self->t = timestamp; }" stop \
	      "/self->t/ { @ = sum(timestamp - self->t); self->t = 0; }"

static void a_clause_is_lowered_only_if_nothing_could_differ(void **state)
{
	static const char *const cases[][2] = {
		{ BEGUN "{ @[cpu] = count(); } END { trunc(@, 1); }", "kernel; its probes fire" },
		{ BEGUN "{ @ = count(); } tick-1s { printa(@); }", "read before END" },
		{ BEGUN "{ @ = count(); } tick-1s { exit(0); }", "would go on counting" },
		{ BEGUN "{ @ = count(); }" DONE "{ exit(0); }", "would go on counting" },
		{ BEGUN "{ @[args->path] = count(); }", "cannot show every string" },
		{ BEGUN "{ @ = sum(arg0 / 10); }", "division is not exact" },
		{ BEGUN "/arg0 < arg1/ { @ = count(); }", "no filter can make this test" },
		{ BEGUN "{ this->n = arg0; @ = count(); }" BEGUN "{ trace(this->n); }", "this->" },
		{ BEGUN "{ @[arg0, arg1, tid, cpu] = count(); }", "at most three keys" },
		{ BEGUN "{ @[execname] = count(); }", "times as much in the kernel" },
		{ "#pragma D option bufpolicy=fill\n" BEGUN "{ @ = count(); }", "bufpolicy=fill" },
		{ "#pragma D option without=hist\n" BEGUN "{ @ = count(); }", "no hist triggers" },
		{ TIMER(ENTER, LEAVE), "times as much in the kernel" },
		{ REQUIRE_KERNEL TIMER(ENTER, LEAVE), "kernel; kernel" },
		{ TIMER(ENTER, DONE), "must be zeroed in each new thread" },
		{ REQUIRE_KERNEL BEGUN "{ @ = count(); } tick-1s { clear(@); }", "kernel; its" },
	};
	struct fixture *fixture = *state;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		plan_program(fixture, cases[i][0]);
		assert_holds(cases[i][0], &fixture->places, cases[i][1]);
	}
}

#define WITHOUT(feature) REQUIRE_KERNEL "#pragma D option without=" feature "\n"

static void a_refusal_names_the_feature_that_is_missing(void **state)
{
	static const char *const cases[][2] = {
		{ WITHOUT("hist") BEGUN "{ @ = count(); }", "CONFIG_HIST_TRIGGERS" },
		{ WITHOUT("eprobe") BEGUN "{ @[execname] = count(); }", "CONFIG_PROBE_EVENTS" },
		{ WITHOUT("eprobe") BEGUN "{ @ = count(); }" DONE "/pid == 7/ { exit(0); }",
		  "CONFIG_PROBE_EVENTS" },
		{ WITHOUT("eprobe") TIMER(ENTER, LEAVE), "CONFIG_PROBE_EVENTS" },
		{ WITHOUT("kprobe") TIMER(ENTER, DONE), "CONFIG_KPROBE_EVENTS" },
		{ WITHOUT("kprobe") TIMER(BEGUN, LEAVE), "CONFIG_KPROBE_EVENTS" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		autofree char *refusal = try_program(*state, cases[i][0]);

		if (!strstr(refusal, cases[i][1]))
			fail_msg("%s\nlacks '%s' in:\n%s", cases[i][0], cases[i][1], refusal);
	}
}

static void assert_writes(struct fixture *fixture, const char *program, const char *part)
{
	plan_program(fixture, program);
	assert_holds(program, &fixture->writes, part);
}

static void a_table_has_the_rows_that_it_can_need(void **state)
{
	static const char *const cases[][2] = {
		{ BEGUN "{ @[args->sector] = count(); }", "keys=sector:size=32768 " },
		{ BEGUN "{ @[(char)args->sector] = count(); }", "keys=sector:size=32768 " },
		{ BEGUN "{ @[arg1] = quantize(arg0); }", "keys=error,sector.log2:size=16384 " },
		{ BEGUN "{ @ = lquantize(arg0, 0, 50000, 10); }", ".buckets=10:size=5000 " },
		{ BEGUN "{ @ = lquantize(arg0, -5, 4085, 10); }", "keys=sector:size=4096 " },
		{ BEGUN "{ @ = count(); }", "keys=common_cpu:size=" },
		{ BEGUN "{ @ = lquantize(arg0, 0, 20, 10); }", ".buckets=10,common_cpu:size=" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		autofree char *program = xasprintf(REQUIRE_KERNEL "%s", cases[i][0]);

		assert_writes(*state, program, cases[i][1]);
	}
}

#define NOT_TRACER "/filter (common_pid!=1||common_flags&88)"

static void a_filter_keeps_every_firing_that_could_be_noticed(void **state)
{
	static const char *const cases[][2] = {
		{ "/arg0 == 7 && arg0 % 3/", "&&(sector==7)" },
		{ "/arg0 % 3 && arg0 == 7/", "&&(sector==7)" },
		{ "/arg0 == 7 || arg0 % 3/", "" },
		{ "/100 / arg1 && arg0 == 7/", "" },
		{ "/n++ && arg0 == 7/", "" },
		{ "/arg0 == 7 && n++/", "&&(sector==7)" },
		{ "/arg1 == 300/", "&&(CPU<0)" },
		{ "/arg1 != 300/", "" },
		{ "/execname == \"a\\nb\"/", "" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		autofree char *program = xasprintf("int n;" BEGUN "%s { trace(1); }", cases[i][0]);
		autofree char *write = xasprintf("begun" NOT_TRACER "%s\n", cases[i][1]);

		assert_writes(*state, program, write);
	}
}

#define SETTER BEGUN "/execname == \"sh\"/ { self->x = 1; }"
#define GETTER DONE "/self->x/ { trace(1); self->x = 0; }"

static void a_name_is_inherited_only_if_every_setter_tests_it(void **state)
{
	struct fixture *fixture = *state;

	assert_writes(fixture, SETTER GETTER, "done" NOT_TRACER "&&(COMM==\"sh\")\n");
	assert_holds(SETTER GETTER, &fixture->writes,
		     "enable_event:disk:done if oldcomm==\"sh\"&&newcomm!=\"sh\"\n");
	assert_writes(fixture, SETTER GETTER BEGUN "/arg0/ { self->x++; }", "done" NOT_TRACER "\n");
	assert_writes(fixture, SETTER DONE "/!self->x/ { trace(1); }", "done" NOT_TRACER "\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_clause_is_lowered_only_if_nothing_could_differ),
		cmocka_unit_test(a_refusal_names_the_feature_that_is_missing),
		cmocka_unit_test(a_table_has_the_rows_that_it_can_need),
		cmocka_unit_test(a_filter_keeps_every_firing_that_could_be_noticed),
		cmocka_unit_test(a_name_is_inherited_only_if_every_setter_tests_it),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, make_tracefs, remove_tracefs);
}
