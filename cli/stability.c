#include "cli/stability.h"

#include <string.h>

struct attributes {
	const char *names, *data, *dependency;
};

static const struct attributes stable = { "Stable", "Stable", "Common" };
/* As in DTrace: no provider promises its modules and functions. */
static const struct attributes unstable = { "Unstable", "Unstable", "Common" };
static const struct attributes private = { "Private", "Private", "Unknown" };

static bool names_kernel_internals(const struct program *program)
{
	static const char *const providers[] = { "fbt", "rawfbt", "sdt", "rawtp" };

	vec_each(probe, &program->probes)
		for (size_t i = 0; i < COUNT_OF(providers); i++)
			if (!strcmp((*probe)->probe->provider, providers[i]))
				return true;
	return false;
}

/* What a translator reads from an argument is behind a stable name; these two roots are not. */
static bool reads_kernel_internals(const struct needs *needs)
{
	for (size_t i = 0; i < needs->count; i++)
		vec_each(read, &needs->clauses[i].reads)
			if (origin_start(&(*read)->address)->kind == ORIGIN_CURTHREAD ||
			    origin_start(&(*read)->address)->kind == ORIGIN_CONSTANT)
				return true;
	return false;
}

static void print_attributes(const char *subject, const struct attributes *attributes, FILE *out)
{
	fprintf(out,
		"\tMinimum %s Attributes\n\t\tIdentifier Names: %s\n\t\tData Semantics:   %s\n"
		"\t\tDependency Class: %s\n\n",
		subject, attributes->names, attributes->data, attributes->dependency);
}

void report_stability(const struct program *program, const struct needs *needs,
		      const struct source *source, FILE *out)
{
	bool is_script = source->role == SOURCE_SCRIPT;

	fprintf(out, "\nStability attributes for %s %.*s:\n\n",
		is_script ? "script" : "description",
		(int)(is_script ? strlen(source->name) : strcspn(source->text, "{/")),
		is_script ? source->name : source->text);
	print_attributes("Probe Description",
			 names_kernel_internals(program) ? &private : &unstable, out);
	print_attributes("Statement", reads_kernel_internals(needs) ? &private : &stable, out);
}
