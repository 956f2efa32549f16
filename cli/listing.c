#include "cli/listing.h"

#include <errno.h>
#include <string.h>

#include "dcore/base/text.h"

static void add_argument(struct strbuf *text, const struct probe_argument *argument, size_t index)
{
	STRBUF(type);

	if (argument->translated_name || !argument->type)
		strbuf_puts(&type, argument->translated_name ?: argument->type_name);
	else
		type_spell(&type, argument->type);
	strbuf_printf(text, "\t\targs[%zu]: ", index);
	text_escape(text, strbuf_text(&type), type.length);
	if (argument->name) {
		strbuf_putc(text, ' ');
		text_escape(text, argument->name, strlen(argument->name));
	}
	if (argument->refusal)
		strbuf_printf(text, " (cannot be read: %s)", argument->refusal);
	strbuf_putc(text, '\n');
}

static int add_arguments(struct strbuf *text, const struct probe *probe, struct diag *diag)
{
	struct provider *owner = probe->owner;
	const struct signature *signature =
		owner->signature ? owner->signature(owner, probe, diag) : NULL;

	if (diag_failed(diag))
		return -1;
	strbuf_puts(text, "\n\tArgument Types\n");
	for (size_t i = 0; signature && i < signature->count; i++)
		add_argument(text, &signature->arguments[i], i);
	if (!signature || !signature->count)
		strbuf_puts(text, "\t\tNone\n");
	strbuf_putc(text, '\n');
	return 0;
}

int list_probes(const probe_list *probes, bool with_arguments, FILE *out, struct diag *diag)
{
	fprintf(out, "%5s %10s %17s %33s %s\n", "ID", "PROVIDER", "MODULE", "FUNCTION", "NAME");
	vec_each(each, probes) {
		const struct probe *probe = *each;

		if (probe->id == PROBE_DEFERRED)
			continue;

		autofree char *row = xasprintf("%5u %10s %17s %33s %s", probe->id, probe->provider,
					       probe->module, probe->function, probe->name);
		STRBUF(text);

		text_escape(&text, row, strlen(row));
		strbuf_putc(&text, '\n');
		if (with_arguments && add_arguments(&text, probe, diag) < 0)
			return -1;
		fputs(strbuf_text(&text), out);
	}
	/* A long list is often piped to head, which has had all that it wants. */
	if ((fflush(out) || ferror(out)) && errno != EPIPE)
		return diag_errno(diag, "cannot write the list");
	clearerr(out);
	return 0;
}
