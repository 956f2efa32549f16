#include "cli/explain.h"

#include "backend-tracefs/perf/watch.h"
#include "backend-tracefs/providers/syscall/syscall.h"
#include "dcore/base/text.h"

/* Names and filters come from the program, so they may hold anything. */
PRINTF_LIKE(2, 3) static void print_line(FILE *out, const char *format, ...)
{
	va_list arguments;
	STRBUF(line);

	va_start(arguments, format);

	autofree char *text = xvasprintf(format, arguments);

	va_end(arguments);
	text_escape(&line, text, strlen(text));
	fprintf(out, "%s\n", strbuf_text(&line));
}

static void add_item(struct strbuf *list, const char *item)
{
	strbuf_printf(list, "%s%s", list->length ? ", " : "", item);
}

static void explain_probes(const struct program *program, const struct clause *clause, FILE *out)
{
	const struct probe *first = NULL;
	size_t others = 0;
	STRBUF(more);

	vec_each(probe, &program->probes) {
		vec_each(enabling, &(*probe)->enablings) {
			others += enabling->clause == clause && first;
			first = first ?: enabling->clause == clause ? (*probe)->probe : NULL;
		}
	}
	if (others)
		strbuf_printf(&more, " and %zu more", others);
	if (first)
		print_line(out, "%s:%d:%d: %s:%s:%s:%s%s", clause->loc.file, clause->loc.line,
			   clause->loc.column, first->provider, first->module, first->function,
			   first->name, strbuf_text(&more));
	else
		print_line(out, "%s:%d:%d: no probes", clause->loc.file, clause->loc.line,
			   clause->loc.column);
}

static void explain_captures(const struct clause_needs *needs, FILE *out)
{
	STRBUF(list);

	for (int slot = 0; slot < PROVIDER_SLOTS; slot++)
		if (needs->slots >> slot & 1)
			strbuf_printf(&list, "%sarg%d", list.length ? ", " : "", slot);
	for (enum fact fact = 0; fact < FACT_COUNT; fact++)
		if (is_needed(needs->facts[fact]))
			add_item(&list, fact_infos[fact].name + strspn(fact_infos[fact].name, "_"));
	if (is_needed(needs->stack))
		add_item(&list, "the kernel stack");
	if (is_needed(needs->ustack))
		add_item(&list, "the user stack");
	vec_each(read, &needs->reads) {
		autofree char *item =
			(*read)->space == SPACE_PATHS
				? xstrdup("a path")
				: xasprintf("%s%u bytes of %s %s", (*read)->is_text ? "up to " : "",
					    (*read)->size,
					    (*read)->space == SPACE_USER ? "user" : "kernel",
					    (*read)->is_text ? "text" : "memory");

		add_item(&list, item);
	}
	print_line(out, "    captures:  %s", list.length ? list.bytes : "only that it fired");
}

static void explain_kernel_job(const struct job *job, FILE *out)
{
	size_t tables = 0;

	vec_each(at, &job->sites)
		tables += at->counters.count;
	if (job->role == ROLE_STARTS_TIMER)
		print_line(out,
			   "    runs in:   the kernel, which keeps self->%s in a hist variable",
			   job->timer->name);
	else
		print_line(out, "    runs in:   the kernel, as %zu hist trigger%s", tables,
			   tables == 1 ? "" : "s");
	if (job->may_miss)
		print_line(out,
			   "    except:    calls that skip their own tracepoint, such as 32-bit "
			   "ones, go to the VM");
}

static void explain_vm_job(const struct job *job, FILE *out)
{
	const struct obstacle *obstacle = &job->obstacle;
	struct loc loc = obstacle->loc;
	STRBUF(place);

	print_line(out, "    runs in:   the VM");
	if (!obstacle->reason) {
		print_line(out,
			   "    because:   it calls exit(); a trigger stops the counting there");
		return;
	}
	if (is_needed(loc) && memcmp(&loc, &job->clause->loc, sizeof(loc)) != 0)
		strbuf_printf(&place, " (%s:%d:%d)", loc.file, loc.line, loc.column);
	print_line(out, "    because:   %s%s", obstacle->reason, strbuf_text(&place));
	if (obstacle->advice)
		print_line(out, "    to lower:  %s", obstacle->advice);
}

static void explain_view(const struct program *program, FILE *out)
{
	vec_each(probe, &program->probes) {
		if (!probe_is_syscall((*probe)->probe))
			continue;
		print_line(
			out,
			syscall_provider_of((*probe)->probe)->is_classic
				? "syscall view: classic (openat is open, execve is exece, and so "
				  "on; -x syscallnames=linux changes it)"
				: "syscall view: linux (each call has its Linux name and "
				  "arguments)");
		fputc('\n', out);
		return;
	}
}

static void explain_step(const struct step *step, FILE *out)
{
	if (step->kind == STEP_MKDIR)
		print_line(out, "    mkdir %s", step->path);
	else
		print_line(out, "    %s %s %s", step->path, step->kind == STEP_WRITE ? "<-" : "<<",
			   *step->text ? step->text : "(nothing)");
}

static void explain_undoing(const struct steps *steps, FILE *out)
{
	for (int phase = PHASE_COUNT - 1; phase >= 0; phase--) {
		for (size_t i = steps->phases[phase].count; i-- > 0;) {
			const struct step *step = &steps->phases[phase].items[i];

			if (step->kind == STEP_MKDIR)
				print_line(out, "    rmdir %s", step->path);
			else if (step->undo)
				print_line(out, "    %s << %s", step->path, step->undo);
		}
	}
}

static void explain_writes(const struct plan *plan, FILE *out)
{
	if (!plan_changes_tracefs(plan)) {
		print_line(out, "tracefs writes: none");
		return;
	}
	print_line(out, "tracefs writes, to start (<- replaces, << appends):");
	for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
		if (phase == PHASE_STOP)
			print_line(out, "tracefs writes, to stop:");
		vec_each(step, &plan->steps.phases[phase])
			explain_step(step, out);
	}
	explain_undoing(&plan->steps, out);
}

static void explain_watches(const struct plan *plan, FILE *out)
{
	vec_each(watch, &plan->watches)
		print_line(out, "perf event: %s", (*watch)->title);
	if (plan->watches.count)
		fputc('\n', out);
}

static void explain_need(const struct plan *plan, const char *need, FILE *out)
{
	print_line(out, "route for %s:", need);
	vec_each(note, &plan->route_notes)
		if (!strcmp(note->need, need) && note->obstacle)
			print_line(out, "    not:       %s: %s", note->route, note->obstacle);
	vec_each(note, &plan->route_notes)
		if (!strcmp(note->need, need) && !note->obstacle)
			print_line(out, "    taken:     %s", note->route);
	fputc('\n', out);
}

static void explain_routes(const struct plan *plan, FILE *out)
{
	vec_each(note, &plan->route_notes) {
		const struct route_note *first = plan->route_notes.items;

		while (strcmp(first->need, note->need) != 0)
			first++;
		if (first == note)
			explain_need(plan, note->need, out);
	}
}

void explain(const struct pushdown *pushdown, FILE *out)
{
	const struct plan *plan = pushdown->plan;

	for (size_t i = 0; i < pushdown->job_count; i++) {
		const struct job *job = &pushdown->jobs[i];

		explain_probes(plan->program, job->clause, out);
		(job_is_in_kernel(job) ? explain_kernel_job : explain_vm_job)(job, out);
		if (job->probes.count)
			explain_captures(plan_needs(plan, job->clause), out);
		fputc('\n', out);
	}
	explain_view(plan->program, out);
	explain_routes(plan, out);
	explain_watches(plan, out);
	explain_writes(plan, out);
}
