#include "cli/info/firings.h"

struct census {
	struct survey *survey;
	struct driver *driver;
	struct provider provider, *saved;
	struct sink sink;
	struct printer printer;
	struct table counts; /* of uint64_t, by the address of a probe */
	uint64_t time, drop_count;
	bool is_in_gap;
	bool has_loss; /* whose end the next firing outside a gap will show */
	struct surveyed_loss loss;
};

/* Every probe that was saved, and none that the kernel's records would give besides. */
static int match(struct provider *provider, const struct probe_description *parts,
		 probe_list *matches, UNUSED struct diag *diag)
{
	struct provider *saved = CONTAINER_OF(provider, struct census, provider)->saved;
	probe_list all = { 0 };
	DIAG(ignored);

	saved->match(saved, parts, &all, &ignored);
	vec_each(probe, &all)
		if ((*probe)->owner == saved)
			vec_push(matches, *probe);
	vec_free(&all);
	return MATCH_NEEDS_NO_PROBE;
}

static void end_loss(struct census *census, uint64_t time)
{
	census->loss.before = time;
	if (census->has_loss)
		survey_add_loss(census->survey, census->loss);
	census->has_loss = false;
}

static void count_firing(struct sink *sink, UNUSED struct run *run, const struct firing *firing)
{
	struct census *census = CONTAINER_OF(sink, struct census, sink);
	struct host *host = census->driver->host;
	struct thread_tally *thread =
		survey_add(census->survey, firing->timestamp, firing->cpu, firing->tid);
	const struct probe *probe = firing->probe->probe;
	union scalar_or_text name;

	if (!host->fact(host, firing, FACT_EXECNAME, 0, &name))
		survey_name(thread, firing->timestamp, name.text, SIZE_MAX);
	++*(uint64_t *)table_insert(&census->counts, &probe, sizeof(probe), NULL);
	if (!census->is_in_gap)
		end_loss(census, firing->timestamp);
	census->time = firing->timestamp;
}

static void note_loss(struct sink *sink, UNUSED struct run *run, struct firing_loss loss)
{
	struct census *census = CONTAINER_OF(sink, struct census, sink);

	if (loss.kind != LOSS_GAP)
		return;
	census->is_in_gap = loss.buffers;
	if (census->is_in_gap && !census->has_loss)
		census->loss = (struct surveyed_loss){ -1, .after = census->time };
	census->has_loss |= census->is_in_gap;
}

static void count_drops(struct printer *printer, enum drop_kind kind, UNUSED int cpu,
			uint64_t count, UNUSED const char *advice)
{
	if (kind == DROP_RECORD)
		CONTAINER_OF(printer, struct census, printer)->drop_count += count;
}

static void on_started(UNUSED void *context)
{
}

static void name_counts(struct census *census)
{
	const uint64_t *count;

	table_each(count, &census->counts) {
		const struct probe *probe;

		memcpy(&probe, table_key(&census->counts, count, NULL), sizeof(probe));

		autofree char *title = xasprintf("%s:%s:%s:%s", probe->provider, probe->module,
						 probe->function, probe->name);

		*(uint64_t *)table_insert(&census->survey->events, title, strlen(title), NULL) +=
			*count;
	}
}

static void play(struct census *census, const struct plan *plan, struct diag *diag)
{
	static const volatile sig_atomic_t never;
	struct run_request request = { .interrupted = &never,
				       .started = on_started,
				       .printer = &census->printer };
	struct run *run = run_create(plan, census->driver->host, request.printer);

	run_add_sink(run, &census->sink);
	census->driver->run(census->driver, run, &request, diag);
	end_loss(census, 0);
	name_counts(census);
	run_free(run);
}

static void compile_and_play(struct census *census, struct options *options, struct diag *diag)
{
	struct driver *driver = census->driver;
	struct source source = { "info", ":::", strlen(":::"), SOURCE_ONE_LINER,
				 .part = PART_NAME };
	struct compile_request request = { &source, 1, .options = options };
	struct provider *only = &census->provider;

	driver->offer(driver, &request);
	census->saved = (struct provider *)driver->backend->saved_provider;
	request.providers = &only;
	request.provider_count = 1;

	struct program *program = compile(&request, diag);
	struct plan *plan = program ? plan_create(driver->backend->system, program) : NULL;

	if (plan && trial_plan(driver, plan, diag) == 0)
		play(census, plan, diag);
	plan_free(plan);
	if (program)
		program_free(program);
}

uint64_t survey_firings(struct survey *survey, const struct opened_file *file, struct diag *diag)
{
	struct options options;

	options_init(&options);

	struct census census = { survey,
				 trial_driver_create(file, &options, diag),
				 .provider.match = match,
				 .sink = { count_firing, .lose = note_loss },
				 .printer = silent_printer(),
				 .counts = TABLE_OF(uint64_t) };

	census.printer.drops = count_drops;
	if (census.driver)
		compile_and_play(&census, &options, diag);
	trial_driver_free(file, census.driver);
	table_free(&census.counts);
	return census.drop_count;
}
