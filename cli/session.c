#include "cli/session.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "backend-tracefs/capture/buffers.h"
#include "backend-tracefs/engine/live.h"
#include "backend-tracefs/engine/sampled_ticks.h"
#include "backend-tracefs/engine/set_up_monitor.h"
#include "backend-tracefs/offline/open.h"
#include "backend-tracefs/record/player.h"
#include "backend-tracefs/record/recorder.h"
#include "backend-tracefs/stream/watermark.h"
#include "backend-tracefs/system/given_types.h"
#include "cli/explain.h"
#include "cli/incident/incident.h"
#include "cli/input/preprocess.h"
#include "cli/listing.h"
#include "cli/snapshot_signals.h"
#include "cli/stability.h"
#include "cli/standard_streams.h"
#include "cli/tools/setting.h"
#include "cli/views.h"
#include "dcore/base/text.h"
#include "dcore/output/stream.h"
#include "histtrigger/shell/script.h"
#include "viz/progress.h"

/* Process ids that no process has. */
enum {
	FIRST_DUMMY_PID = 0x6aaaaaaa,
	SECOND_DUMMY_PID = 0x15555555,
	DUMMY_PID_GAP = 12345
};

struct session {
	struct arguments *arguments;
	source_list *sources;
	const volatile sig_atomic_t *interrupted;
	VEC(struct target) targets;
	struct driver *driver;
	struct backend *backend; /* the driver's */
	struct program *program;
	struct incident *incident; /* or NULL */
	struct plan *plan;
	struct views *views;
	struct watermark *watermark; /* NULL in a replay */
	struct pushdown pushdown;
	int32_t dummy_pid;	/* for the $target of a shell script, or 0 */
	bool streams_recording; /* to standard output, in place of what the program prints */
	FILE *out;
	struct diag *diag;
};

static int start_targets(struct session *session)
{
	vec_each(argument, &session->arguments->targets) {
		struct target target;

		if ((argument->is_command
			     ? target_start(&target, argument->text,
					    &session->arguments->environment, session->diag)
			     : target_attach(&target, argument->text, session->diag)) < 0)
			return -1;
		vec_push(&session->targets, target);
	}

	struct provider_context *context = &session->backend->context;

	context->targets = session->targets.items;
	context->target_count = session->targets.count;
	context->cgroup = session->arguments->cgroup;
	context->follows_children = session->arguments->follows;
	context->only_lists = session->arguments->lists;
	context->libraries = session->arguments->libraries.items;
	context->library_count = session->arguments->libraries.count;
	return 0;
}

static struct driver *open_recorder(struct session *session)
{
	const struct arguments *arguments = session->arguments;
	int fd = -1;

	session->streams_recording = is_standard_output(arguments->record) &&
				     !arguments->only_compiles && !arguments->explains;
	if (session->streams_recording && (fd = standard_output_take(session->diag)) < 0)
		return NULL;
	return recorder_wrap(live_driver_create(&arguments->options), arguments->record, fd,
			     snapshot_signals_count());
}

static struct driver *open_driver(struct session *session)
{
	const struct arguments *arguments = session->arguments;

	if (arguments->record)
		return open_recorder(session);
	if (!arguments->replays.count)
		return live_driver_create(&arguments->options);

	struct parse_watcher *watcher = progress_watcher_create(session->interrupted);
	struct recording *recording = recording_open_all(
		arguments->replays.items, arguments->replays.count, watcher, session->diag);

	progress_watcher_free(watcher);
	if (!recording)
		return NULL;
	if (arguments->sysroot && !recording->additions) {
		recording->close(recording);
		diag_fail(session->diag,
			  "--sysroot needs the build ids in one recording of --record");
		return NULL;
	}

	struct driver *replay =
		replay_driver_create(&arguments->options, recording, arguments->arch);

	return recording->additions
		       ? player_wrap(replay, recording, arguments->sysroot, session->diag)
		       : replay;
}

static int open_session(struct session *session)
{
	struct arguments *arguments = session->arguments;

	session->driver = open_driver(session);
	if (!session->driver)
		return -1;
	session->backend = session->driver->backend;
	/* A recording has the types that its script used. */
	if (arguments->types && !arguments->replays.count &&
	    given_types_load(session->backend->system, arguments->types, session->diag) < 0)
		return -1;
	if (arguments->sysroot && !arguments->replays.count &&
	    objects_use_sysroot(spaces_objects(session->backend->context.spaces),
				arguments->sysroot, session->diag) < 0)
		return -1;
	if (session->driver->time_zone)
		setenv("TZ", session->driver->time_zone, true);

	const char *output = arguments->output ?: session->streams_recording ? "/dev/null" : NULL;

	session->out = output ? output_open(output, session->interrupted) : stdout;
	if (!session->out)
		return diag_errno(session->diag, "cannot open %s", output);
	return start_targets(session);
}

static void close_session(struct session *session)
{
	vec_each(target, &session->targets)
		target_finish(target);
	views_free(session->views);
	watermark_free(session->watermark);
	if (session->out && session->out != stdout)
		fclose(session->out);
	pushdown_free(&session->pushdown);
	plan_free(session->plan);
	if (session->program)
		program_free(session->program);
	incident_free(session->incident);
	if (session->driver)
		session->driver->free(session->driver);
	vec_free(&session->targets);
}

/* Tells why some probes could not be matched, beside an error or by itself. */
static void mention(struct session *session, const char *consequence, const struct diag *cause)
{
	const char *reason = strbuf_text(&cause->text);
	int length = strcspn(reason, "\n");

	if (length && diag_failed(session->diag))
		diag_note(session->diag, NO_LOC, "%s: %.*s", consequence, length, reason);
	else if (length)
		fprintf(stderr, "%s: %s: %.*s\n", program_invocation_short_name, consequence,
			length, reason);
}

/* `printed` is the length of those that have been. */
static void print_warnings(const struct session *session, size_t printed)
{
	const char *line = strbuf_text(&session->backend->context.warnings) + printed;

	for (int length; (length = strcspn(line, "\n")); line += length + 1)
		fprintf(stderr, "%s: %.*s\n", program_invocation_short_name, length, line);
}

static void mention_damage(struct session *session)
{
	struct system *system = session->backend->system;
	const char *tag = session->diag->tag;
	DIAG(damage);

	if (tag && !strcmp(tag, "D_PDESC_ZERO") && system->ops->check(system, &damage) < 0)
		mention(session, "it may have been lost", &damage);
}

/* `target` is the recording's own, or 0. */
static int choose_replayed_target(const struct session *session, int64_t *target)
{
	const struct target_argument *wanted = &session->arguments->replayed_target;

	if (arguments_are_of_tool(session->arguments) && !wanted->is_command &&
	    is_replay_of_incident(session->backend))
		*target = 0;
	if (!wanted->text || (wanted->is_command && *target))
		return 0;
	if (wanted->is_command)
		return diag_fail(session->diag, "the recording is not of a command, and a replay "
						"cannot run one: choose a process by its id");

	int64_t pid = strtol(wanted->text, NULL, 10);

	if (*target && *target != pid)
		return diag_fail(session->diag,
				 "the recording is of process %" PRId64 ", not %" PRId64, *target,
				 pid);
	*target = pid;
	return 0;
}

/* The run has not changed the kernel yet, and a self-test that is under way cleans up by itself. */
static void abandon(void *context)
{
	const struct session *session = context;

	vec_each(target, &session->targets)
		if (target->is_child)
			kill(target->pid, SIGKILL);
	dprintf(STDERR_FILENO, "%s: " INTERRUPTED_SET_UP "\n", program_invocation_short_name);
	_exit(STATUS_FAILED);
}

/* A replay shows its own progress, and a view that has the terminal must give it back. */
static struct set_up_monitor *monitor_stage(struct session *session, const char *title)
{
	if (session->arguments->replays.count || (session->views && session->arguments->shows_top))
		return NULL;
	return set_up_monitor_start(
		(struct set_up_stage){ title, .abandon = abandon, session, session->interrupted });
}

static void compile_with_tools(struct session *session, const struct compile_request *request)
{
	struct arguments *arguments = session->arguments;

	if (arguments->incident_tools &&
	    !(session->incident = incident_create(arguments, session->backend, session->diag)))
		return;
	session->program = compile(request, session->diag);
	if (session->program && session->incident &&
	    incident_join(session->incident, request, session->program, session->diag) < 0) {
		program_free(session->program);
		session->program = NULL;
	}
}

static int compile_program(struct session *session)
{
	struct arguments *arguments = session->arguments;
	const struct arch *arch = system_arch(session->backend->context.system);
	struct compile_request request = {
		.processor_files = arch ? arch->library : NULL,
		.word_size = session->backend->context.system->kernel.word_size,
		.sources = session->sources->items,
		.source_count = session->sources->count,
		.arguments = arguments->macros.items,
		.argument_count = arguments->macros.count,
		.target =
			session->targets.count ? session->targets.items[0].pid : session->dummy_pid,
		.options = &arguments->options,
	};

	vec_each(program, &arguments->programs)
		if (program->flag == 's')
			arguments->macros.items[0] = (char *)program->text;
	session->driver->offer(session->driver, &request);
	if (arguments_are_of_tool(arguments))
		tool_setting_apply(&request, session->backend);
	if (choose_replayed_target(session, &request.target) < 0 ||
	    (arguments->options.cpp && check_system_headers(&request, session->diag) < 0))
		return -1;

	struct set_up_monitor *monitor = monitor_stage(session, "matching probes");

	compile_with_tools(session, &request);
	set_up_monitor_stop(monitor);
	print_warnings(session, 0);
	mention(session, "kernel probes were not searched", &session->backend->context.unavailable);
	mention(session, "an event was left out", &session->backend->system->unreadable_event);
	mention_damage(session);
	if (!session->program && arguments_are_of_tool(arguments) && arguments->replays.count == 1)
		diag_note(session->diag, NO_LOC,
			  "dtracefs info FILE says which tools a file can answer, and what to "
			  "record for the others");
	return session->program ? 0 : -1;
}

static int list(struct session *session)
{
	const struct probe_description all = { "", "", "", "", NO_LOC };
	struct backend *backend = session->backend;

	probe_list probes = { 0 };

	if (session->program) {
		vec_each(probe, &session->program->probes)
			vec_push(&probes, (*probe)->probe);
	} else if (system_catalog(backend->system, session->diag)) {
		struct compile_request request = { 0 };

		session->driver->offer(session->driver, &request);
		for (size_t i = 0; i < request.provider_count; i++)
			request.providers[i]->match(request.providers[i], &all, &probes,
						    session->diag);
	}
	if (!diag_failed(session->diag))
		list_probes(&probes, session->arguments->options.verbose, session->out,
			    session->diag);
	vec_free(&probes);
	if (!diag_failed(session->diag))
		backend->system->ops->check(backend->system, session->diag);
	return diag_failed(session->diag) ? -1 : 0;
}

static void announce_matches(const struct session *session)
{
	vec_each(source, session->sources) {
		bool is_script = source->role == SOURCE_SCRIPT;
		STRBUF(name);

		if (source->role == SOURCE_LIBRARY)
			continue;
		if (is_script)
			text_escape(&name, source->name, strlen(source->name));
		else
			strbuf_add(&name, source->text, strcspn(source->text, "{/"));
		fprintf(stderr, "%s: %s '%s' matched %zu probe%s\n", program_invocation_short_name,
			is_script ? "script" : "description", strbuf_text(&name), source->matched,
			source->matched == 1 ? "" : "s");
	}
}

static void on_started(void *context)
{
	const struct session *session = context;

	if (!session->arguments->options.quiet)
		announce_matches(session);
}

static int open_views(struct session *session)
{
	struct views_request request = {
		session->arguments, session->program, vec_last(session->sources),
		session->driver,    session->out,     session->interrupted,
	};

	session->views = views_open(&request, session->diag);
	return session->views ? 0 : -1;
}

static int describe_tracer(struct session *session)
{
	struct plan *plan = session->plan;

	session->watermark = watermark_create(session->diag);
	if (!session->watermark)
		return -1;
	plan->watermark_tid = watermark_thread_id(session->watermark);
	plan->room = memory_room_find("");
	plan->online_cpu_count = get_nprocs();
	fit_vm_limits(&session->arguments->options, plan->room);
	return 0;
}

static int complete_plan(struct session *session)
{
	session->plan = plan_create(session->backend->system, session->program);
	sample_ticks(session->driver, session->plan);
	session->plan->viewer_tid = views_thread_id(session->views);
	if (!session->arguments->replays.count && describe_tracer(session) < 0)
		return -1;
	if (session->targets.count == 1)
		session->plan->target = session->targets.items[0].pid;
	if (session->driver->begin_plan &&
	    session->driver->begin_plan(session->driver, session->plan, session->diag) < 0)
		return -1;
	if (backend_limit(session->backend, session->plan, session->diag) < 0 ||
	    views_plan(session->views, session->plan, session->diag) < 0 ||
	    pushdown_plan(&session->pushdown, session->plan, session->diag) < 0)
		return -1;
	session->backend->kernel_counts = session->pushdown.counts;
	return backend_plan(session->backend, session->plan, session->diag);
}

static int make_plan(struct session *session)
{
	struct set_up_monitor *monitor = monitor_stage(session, "planning");
	size_t printed = session->backend->context.warnings.length;
	int result = complete_plan(session);

	set_up_monitor_stop(monitor);
	print_warnings(session, printed);
	return result;
}

static int execute(struct session *session)
{
	struct driver *driver = session->driver;
	struct run_request request = { session->targets.items,
				       session->targets.count,
				       session->interrupted,
				       on_started,
				       session,
				       .printer = views_printer(session->views),
				       .window = { session->arguments->from,
						   session->arguments->to },
				       .watermark = session->watermark,
				       .has_screen = session->arguments->shows_top };
	struct run *run = run_create(session->plan, driver->host, request.printer);
	int status = 0;

	if (views_begin(session->views, run, session->diag) < 0 ||
	    driver->run(driver, run, &request, session->diag) < 0)
		status = -1;
	else if (vm_has_exited(run->vm, &status))
		status &= 0xff;
	if (views_finish(session->views, session->diag) < 0)
		status = -1;
	if (driver->finish && driver->finish(driver, session->diag) < 0)
		status = -1;
	run_free(run);
	return status;
}

static int write_script(struct session *session, int32_t dummy_pid, struct strbuf *script)
{
	session->dummy_pid = dummy_pid;
	if (compile_program(session) < 0)
		return -1;

	struct plan *plan = plan_create(session->backend->system, session->program);
	struct pushdown pushdown = { 0 };

	plan->target = dummy_pid;

	int result =
		script_write(&pushdown, plan, dummy_pid + DUMMY_PID_GAP, script, session->diag);

	pushdown_free(&pushdown);
	plan_free(plan);
	program_free(session->program);
	session->program = NULL;
	return result;
}

/* Constants are folded, so only two tries can show that $target is used just as it is. */
static int emit_script(struct session *session)
{
	STRBUF(script);
	STRBUF(again);

	if (write_script(session, FIRST_DUMMY_PID, &script) < 0 ||
	    write_script(session, SECOND_DUMMY_PID, &again) < 0)
		return -1;
	if (strcmp(script.bytes, again.bytes) != 0)
		return diag_fail(session->diag,
				 "a shell script cannot compute with $target: compare it "
				 "with == or !=, or print it");
	if (fputs(script.bytes, session->out) == EOF || fflush(session->out) == EOF)
		return diag_errno(session->diag, "cannot write the script");
	return 0;
}

static int carry_out(struct session *session)
{
	const struct arguments *arguments = session->arguments;

	if (open_session(session) < 0)
		return -1;
	if (arguments->emits_script)
		return emit_script(session);
	if (arguments->programs.count && compile_program(session) < 0)
		return -1;
	if (arguments->lists)
		return list(session);
	if (arguments->shows_bytecode)
		vm_disassemble(session->program, stderr);
	if (open_views(session) < 0 || make_plan(session) < 0)
		return -1;
	if (arguments->options.verbose)
		report_stability(session->program, session->plan->needs, vec_last(session->sources),
				 session->out);
	if (arguments->explains)
		explain(&session->pushdown, session->out);
	if (arguments->only_compiles || arguments->explains)
		return output_flush(session->out, session->diag);
	if (!session->program->probes.count && !arguments->options.zdefs)
		return diag_fail(session->diag, "no probes matched");
	return execute(session);
}

int session_run(struct arguments *arguments, source_list *sources,
		const volatile sig_atomic_t *interrupted, struct diag *diag)
{
	struct session session = { arguments, sources, interrupted, .diag = diag };
	int status = carry_out(&session);

	close_session(&session);
	return status < 0 ? STATUS_FAILED : status;
}
