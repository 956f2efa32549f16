#include "t/unit/described_system.h"

#include <err.h>
#include <string.h>

#include "backend-tracefs/offline/input/file_catalog.h"

struct described_system {
	struct system system;
	struct file_catalog events;
	struct table absent_events; /* by GROUP/NAME */
	struct strbuf symbols, traceable;
	struct diag damage;
};

static struct described_system *described_of(struct system *system)
{
	return CONTAINER_OF(system, struct described_system, system);
}

static void describe_function(struct system *system, enum kernel_function function, FILE *out)
{
	const struct function_found *found = system_function(system, function);

	fprintf(out, "function %s ", function_names[function].title);
	if (found->name)
		fprintf(out, "%s %d %d%s\n", found->name, found->form, found->copy_count,
			system_refuses_kprobe(system, function) ? " refuses-kprobe" : "");
	else
		fprintf(out, "-%s%s\n", found->misfit ? " " : "", found->misfit ?: "");
}

static void describe_member(struct system *system, enum kernel_member member, FILE *out)
{
	const struct member_layout *layout = system_member(system, member);
	const char *failure = system->kernel.members[member].failure;

	fprintf(out, "member %s ", member_names[member].title);
	if (layout)
		fprintf(out, "%lld %d %s\n", (long long)layout->offset, layout->size,
			layout->is_signed ? "signed" : "unsigned");
	else
		fprintf(out, "-%s%s\n", failure ? " " : "", failure ?: "");
}

void describe_system(struct system *system, FILE *out)
{
	const struct kernel_description *kernel = &system->kernel;

	fprintf(out, "machine %s %u %d\n", kernel->machine, kernel->word_size, kernel->cpu_count);
	for (enum kernel_feature feature = 0; feature < FEATURE_COUNT; feature++) {
		const char *lack = system_lacks(system, feature);

		fprintf(out, "feature %s%s%s\n", feature_title(feature), lack ? " " : "",
			lack ?: "");
	}
	for (enum kernel_function function = 1; function < FUNCTION_COUNT; function++)
		describe_function(system, function, out);
	for (enum kernel_member member = 1; member < MEMBER_COUNT; member++)
		describe_member(system, member, out);
	if (system_kept_register(system, KEPT_CALL))
		fprintf(out, "call-register %s\n", system_kept_register(system, KEPT_CALL));
	if (system_kept_register(system, KEPT_SAMPLE))
		fprintf(out, "sample-register %s\n", system_kept_register(system, KEPT_SAMPLE));
}

static char *take_word(char **line)
{
	return strsep(line, " ") ?: "";
}

static long take_number(char **line)
{
	return strtol(take_word(line), NULL, 10);
}

static void read_machine(struct kernel_description *kernel, char *line)
{
	if (kernel->machine)
		return;
	kernel->machine = take_word(&line);
	kernel->word_size = take_number(&line);
	kernel->cpu_count = take_number(&line);
}

static void read_kept_register(struct kept_register *kept, const char *name)
{
	*kept = (struct kept_register){ true, kept->name ?: name };
}

static bool read_feature(struct kernel_description *kernel, char *line)
{
	const char *title = take_word(&line);

	for (size_t i = 0; i < FEATURE_COUNT; i++) {
		if (strcmp(title, feature_title(i)) != 0)
			continue;
		if (!kernel->features[i].is_known)
			kernel->features[i] = (struct feature_state){ true, line };
		return true;
	}
	return false;
}

static struct function_found parse_function(char *line)
{
	struct function_found found = { true, .name = take_word(&line) };

	if (!strcmp(found.name, "-"))
		return (struct function_found){ true, .misfit = line };
	found.form = take_number(&line);
	found.copy_count = take_number(&line);
	found.is_tried = true;
	found.refuses_kprobe = !strcmp(take_word(&line), "refuses-kprobe");
	return found;
}

static bool read_function(struct kernel_description *kernel, char *line)
{
	const char *title = take_word(&line);

	for (size_t i = 1; i < FUNCTION_COUNT; i++) {
		if (strcmp(title, function_names[i].title) != 0)
			continue;
		if (!kernel->functions[i].is_known)
			kernel->functions[i] = parse_function(line);
		return true;
	}
	return false;
}

static struct member_layout parse_member(char *line)
{
	struct member_layout layout = { true, .exists = *line != '-' };

	if (!layout.exists)
		return (struct member_layout){ true, .failure = line[1] ? line + 2 : NULL };
	layout.offset = take_number(&line);
	layout.size = take_number(&line);
	layout.is_signed = !strcmp(take_word(&line), "signed");
	return layout;
}

static bool read_member(struct kernel_description *kernel, char *line)
{
	const char *title = take_word(&line);

	for (size_t i = 1; line && i < MEMBER_COUNT; i++) {
		if (strcmp(title, member_names[i].title) != 0)
			continue;
		if (!kernel->members[i].is_known)
			kernel->members[i] = parse_member(line);
		return true;
	}
	return false;
}

/* Moves `rest` past the format that follows the line. */
static bool read_event(struct described_system *described, char *line, char **rest)
{
	const char *group = take_word(&line);
	bool is_new;

	if (line) {
		autofree char *key = xasprintf("%s/%s", group, take_word(&line));

		table_insert(&described->absent_events, key, strlen(key), &is_new);
		return true;
	}

	char *format = *rest, *last_line = format ? strstr(format, "\nprint fmt:") : NULL;

	if (!last_line)
		return false;
	*rest = strchrnul(last_line + 1, '\n');

	autofree char *key =
		xasprintf("%s/%.*s", group, (int)strcspn(format + strlen("name: "), "\n"),
			  format + strlen("name: "));

	return table_find(&described->absent_events, key, strlen(key)) ||
	       file_catalog_add(&described->events, span_of(group), (struct span){ format, *rest });
}

static bool read_line(struct described_system *described, char *line, char **rest)
{
	struct kernel_description *kernel = &described->system.kernel;
	const char *kind = take_word(&line);

	if (!line)
		return !*kind;
	if (!strcmp(kind, "feature"))
		return read_feature(kernel, line);
	if (!strcmp(kind, "function"))
		return read_function(kernel, line);
	if (!strcmp(kind, "member"))
		return read_member(kernel, line);
	if (!strcmp(kind, "event"))
		return read_event(described, line, rest);
	if (!strcmp(kind, "machine"))
		read_machine(kernel, line);
	else if (!strcmp(kind, "call-register"))
		read_kept_register(&kernel->kept_registers[KEPT_CALL], line);
	else if (!strcmp(kind, "sample-register"))
		read_kept_register(&kernel->kept_registers[KEPT_SAMPLE], line);
	else if (!strcmp(kind, "symbol"))
		strbuf_printf(&described->symbols, "%s\n", line);
	else if (!strcmp(kind, "traceable"))
		strbuf_printf(&described->traceable, "%s\n", line);
	else
		return !strcmp(kind, "#");
	return true;
}

/* The description keeps pointers into a copy of the text. */
static void read_text(struct described_system *described, const char *source, const char *text)
{
	char *rest = arena_strdup(&described->system.arena, text);

	for (char *line; (line = strsep(&rest, "\n"));) {
		autofree char *whole = xstrdup(line);

		if (!read_line(described, line, &rest))
			errx(2, "%s: cannot read '%s'", source, whole);
	}
}

static void read_file(struct described_system *described, const char *kernel)
{
	autofree char *path = xasprintf("t/kernels/%s.txt", kernel);
	FILE *file = fopen(path, "re");
	autofree char *text = NULL;
	size_t room = 0;

	if (!file || getdelim(&text, &room, '\0', file) < 0)
		err(2, "%s", path);
	fclose(file);
	read_text(described, path, text);
}

static struct catalog *open_events(struct system *system, UNUSED struct diag *diag)
{
	return &described_of(system)->events.catalog;
}

static const char *find_lack(UNUSED struct system *system, enum kernel_feature feature)
{
	errx(2, "the description does not have the feature '%s': run t/kernels/save",
	     feature_title(feature));
}

static struct kernel_types *open_types(UNUSED struct system *system)
{
	return kernel_types_create("a saved description has no types");
}

static struct kernel_symbols *open_symbols(struct system *system)
{
	struct strbuf *symbols = &described_of(system)->symbols;

	return kernel_symbols_create(fmemopen(symbols->bytes, symbols->length, "r"));
}

static int list_functions(struct system *system, struct strbuf *text, UNUSED struct diag *diag)
{
	strbuf_puts(text, strbuf_text(&described_of(system)->traceable));
	return 0;
}

static struct kernel_memory *open_memory(UNUSED struct system *system, struct diag *diag)
{
	diag_fail(diag, "a saved description has no memory");
	return NULL;
}

static bool can_give(UNUSED struct system *system, UNUSED const struct event_format *event)
{
	return true;
}

static bool has_cpu(struct system *system, int64_t cpu)
{
	return cpu < system->kernel.cpu_count;
}

static void free_system(struct system *system)
{
	struct described_system *described = described_of(system);

	file_catalog_free(&described->events);
	table_free(&described->absent_events);
	strbuf_free(&described->symbols);
	strbuf_free(&described->traceable);
	diag_clear(&described->damage);
	free(described);
}

/* Made up: they only pass through a plan, into its fetches. */
static uint64_t *invent_current_tasks(struct system *system)
{
	uint64_t *pointers = arena_array(&system->arena, uint64_t, system->kernel.cpu_count);

	for (int cpu = 0; cpu < system->kernel.cpu_count; cpu++)
		pointers[cpu] = 0xffff888000001000 + 0x1000 * (uint64_t)cpu;
	return pointers;
}

struct system *described_system_create(const char *kernel, const char *amendments,
				       const struct options *options)
{
	static const struct system_ops ops = {
		open_events, find_lack, open_types, open_symbols,	 list_functions,
		open_memory, can_give,	has_cpu,    .free = free_system,
	};
	struct described_system *described = xcalloc(1, sizeof(*described));
	struct system *system = &described->system;

	system_init(system, &ops, options);
	file_catalog_init(&described->events, &described->damage);
	described->absent_events = TABLE_OF(char);
	read_text(described, "the amendments", amendments ?: "");
	read_file(described, kernel);
	described->events.catalog.machine = system->kernel.machine;
	described->events.catalog.long_size = system->kernel.word_size;
	system->kernel.current_tasks = invent_current_tasks(system);
	system->tracer_pid = 1;
	return system;
}
