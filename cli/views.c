#include "cli/views.h"

#include <ctype.h>
#include <unistd.h>

#include "viz/file.h"
#include "viz/formats/formats.h"
#include "viz/pictures/pictures.h"
#include "viz/progress.h"
#include "viz/text/label.h"
#include "viz/timeline/timeline.h"
#include "viz/top/terminal.h"
#include "viz/top/top.h"
#include "viz/top/transcript.h"
#include "viz/viewer.h"

struct views {
	struct views_request request;
	struct subject subject;
	struct strbuf title;
	VEC(struct view *) list;
	struct view_thread *thread;
	struct namer *namer;
	struct timeline *timeline;    /* or NULL */
	struct transcript transcript; /* open with --top */
	bool has_screen;
	struct printer *printer;
};

static bool has_distribution(const struct program *program)
{
	vec_each(aggregation, &program->aggregations)
		if (aggregation_is_distribution(*aggregation))
			return true;
	return false;
}

static bool is_metrics_format(const struct options *options)
{
	return options->oformat == FORMAT_OPENMETRICS ||
	       options->oformat == FORMAT_STRICT_OPENMETRICS;
}

/* Whether the output holds nothing but the aggregations' totals. */
static bool is_totals_format(const struct options *options)
{
	return options->oformat == FORMAT_FOLDED || is_metrics_format(options);
}

/* Some captures have only stand-ins for times, CPUs or threads. */
static int check_facts(const struct arguments *arguments, const char *const *lacks,
		       struct diag *diag)
{
	const char *over_time = arguments->shows_top ? "--top"
				: arguments->heatmap ? "--heatmap"
						     : NULL;
	const char *lack = lacks[FACT_TIMESTAMP] ?: lacks[FACT_CPU] ?: lacks[FACT_TID];

	if (arguments->timeline && lack)
		return diag_fail(diag, "--timeline needs times, CPUs and threads: %s", lack);
	if (over_time && lacks[FACT_TIMESTAMP])
		return diag_fail(diag, "%s needs times: %s", over_time, lacks[FACT_TIMESTAMP]);
	return 0;
}

static int check_request(const struct views_request *request, struct diag *diag)
{
	const struct arguments *arguments = request->arguments;
	const struct options *options = &arguments->options;
	const char *paths[] = { arguments->flamegraph, arguments->heatmap, arguments->timeline,
				is_metrics_format(options) ? arguments->output : NULL };

	if ((arguments->flamegraph || is_totals_format(options)) &&
	    !request->program->aggregations.count)
		return diag_fail(diag,
				 "%s needs an aggregation, such as @[execname, stack()] = count()",
				 arguments->flamegraph ? "--flamegraph" : "this oformat");
	if (arguments->heatmap && !has_distribution(request->program))
		return diag_fail(diag, "--heatmap needs quantize(), lquantize() or llquantize()");
	if (arguments->shows_top && options->oformat != FORMAT_TEXT && !arguments->output)
		return diag_fail(diag,
				 "--top takes standard output, so this oformat needs -o FILE");
	for (size_t i = 0; i < COUNT_OF(paths); i++)
		if (paths[i] && file_check(paths[i], diag) < 0)
			return -1;
	return check_facts(arguments, request->driver->host->lacks, diag);
}

/* A script's name, or a one-liner on one line. */
static void name_run(struct strbuf *title, const struct source *source)
{
	const char *text = source->role == SOURCE_SCRIPT ? source->name : source->text;
	STRBUF(line);

	for (; *text; text++)
		if (!isspace((unsigned char)*text))
			strbuf_putc(&line, *text);
		else if (line.length && !isspace((unsigned char)text[1]))
			strbuf_putc(&line, ' ');
	label_text(title, strbuf_text(&line), line.length);
}

static void create_views(struct views *views)
{
	const struct views_request *request = &views->request;
	const struct arguments *arguments = request->arguments;
	const struct subject *subject = &views->subject;

	if (arguments->options.oformat == FORMAT_FOLDED)
		vec_push(&views->list, folded_view_create(subject, request->out));
	if (is_metrics_format(&arguments->options))
		vec_push(&views->list,
			 metrics_view_create(subject, arguments->output, request->out));
	if (arguments->flamegraph)
		vec_push(&views->list, flame_view_create(subject, arguments->flamegraph));
	if (arguments->heatmap)
		vec_push(&views->list, heat_view_create(subject, arguments->heatmap));
	if (arguments->timeline)
		views->timeline = timeline_create(&(struct timeline_request){
			arguments->timeline, request->driver, &arguments->options, arguments->from,
			arguments->to, request->interrupted });
	if (!arguments->shows_top)
		return;
	views->has_screen = terminal_has_screen();
	transcript_open(&views->transcript);
	vec_push(&views->list, views->has_screen ? top_screen_create(subject)
						 : top_plain_create(subject, stdout));
}

static struct printer *create_printer(struct views *views)
{
	const struct views_request *request = &views->request;
	const struct arguments *arguments = request->arguments;
	const struct options *options = &arguments->options;
	struct host *host = request->driver->host;
	bool is_displaced =
		is_totals_format(options) || (arguments->shows_top && !arguments->output);
	FILE *out = is_displaced ? views->transcript.results ?: stderr : request->out;
	FILE *messages = views->has_screen ? views->transcript.messages : stderr;
	struct printer *printer =
		text_printer_create(options, host, out, messages, request->interrupted);
	struct viewer_setup setup = {
		.subject = &views->subject,
		.host = host,
		.namer = views->namer,
		.views = views->list.items,
		.view_count = views->list.count,
		.thread = views->thread,
		.printed = arguments->shows_top ? &views->transcript.text : NULL,
		.hides_printa = is_displaced,
		.hides_summary = is_displaced || (arguments->flamegraph && !arguments->output &&
						  options->oformat == FORMAT_TEXT),
	};

	if (arguments->only_draws)
		printer->summary = NULL;
	if (options->oformat == FORMAT_JSON)
		printer = json_printer_create(options, host, printer);
	if (options->oformat == FORMAT_CSV)
		printer = csv_printer_create(options, host, printer, messages);
	if (views->list.count)
		printer = viewer_create(&setup, printer);
	if (views->timeline)
		printer = timeline_printer_create(views->timeline, printer);
	if (views->subject.is_replay && !arguments->shows_top && isatty(STDERR_FILENO))
		printer = progress_printer_create(printer, isatty(fileno(out)));
	return printer;
}

struct views *views_open(const struct views_request *request, struct diag *diag)
{
	if (check_request(request, diag) < 0)
		return NULL;

	struct views *views = xcalloc(1, sizeof(*views));

	name_run(&views->title, request->source);
	views->request = *request;
	views->subject = (struct subject){ request->program, strbuf_text(&views->title),
					   request->arguments->replays.count &&
						   !request->driver->is_arriving,
					   request->interrupted,
					   !request->driver->host->lacks[FACT_TIMESTAMP] };
	create_views(views);
	if (views->list.count &&
	    !(views->thread = view_thread_open(views->list.items, views->list.count, diag))) {
		views_free(views);
		return NULL;
	}
	if (views->thread && !request->arguments->replays.count)
		views->namer = namer_create(request->driver->backend);
	views->printer = create_printer(views);
	return views;
}

struct printer *views_printer(const struct views *views)
{
	return views->printer;
}

int views_plan(struct views *views, struct plan *plan, struct diag *diag)
{
	return views->timeline ? timeline_plan(views->timeline, plan, diag) : 0;
}

int views_begin(struct views *views, struct run *run, struct diag *diag)
{
	return views->timeline ? timeline_begin(views->timeline, run, diag) : 0;
}

int32_t views_thread_id(const struct views *views)
{
	return views->thread ? view_thread_id(views->thread) : 0;
}

int views_finish(struct views *views, struct diag *diag)
{
	DIAG(failure);
	int result = 0;
	uint64_t drops = 0;

	if (views->timeline && timeline_finish(views->timeline, views->printer, &failure) < 0)
		result = diag_add(diag, &failure);
	if (views->thread && view_thread_close(views->thread, diag) < 0)
		result = -1;
	views->thread = NULL;
	vec_each(view, &views->list)
		drops = (*view)->history.drops ?: drops;
	if (drops)
		views->printer->drops(views->printer, DROP_AGGREGATION, -1, drops,
				      "a view keeps the keys that trunc() removes, up to aggsize");
	return result;
}

void views_free(struct views *views)
{
	DIAG(ignored);

	if (!views)
		return;
	if (views->thread)
		view_thread_close(views->thread, &ignored);
	if (views->printer)
		views->printer->free(views->printer);
	vec_each(view, &views->list)
		view_free(*view);
	if (views->transcript.results)
		transcript_close(&views->transcript);
	timeline_free(views->timeline);
	namer_free(views->namer);
	vec_free(&views->list);
	strbuf_free(&views->title);
	free(views);
}
