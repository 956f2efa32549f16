#include "backend-tracefs/providers/providers.h"

#include "dcore/base/text.h"

bool provider_is_asked(struct provider_context *context, const char *name,
		       const struct probe_description *description, struct diag *diag)
{
	if (!probe_part_matches(description->provider, name) || describes_builtin(description))
		return false;
	if (*description->provider)
		return system_catalog(context->system, diag);
	return !diag_failed(&context->unavailable) &&
	       system_catalog(context->system, &context->unavailable);
}

bool wants_raw_probes(const struct provider_context *context,
		      const struct probe_description *description)
{
	return !probe_part_matches_all(description->provider) ||
	       (context->only_lists && (!probe_part_matches_all(description->module) ||
					!probe_part_matches_all(description->function) ||
					!probe_part_matches_all(description->name)));
}

/* Each stands between spaces. */
void provider_miss_event(struct provider_context *context, const char *system, const char *name)
{
	autofree char *word = xasprintf(" %s%s%s ", system, name ? ":" : "", name ?: "");

	if (!strstr(strbuf_text(&context->missed_events), word))
		strbuf_puts(&context->missed_events, word + (context->missed_events.length > 0));
}

void provider_warn(struct provider_context *context, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	autofree char *text = xvasprintf(format, arguments);

	va_end(arguments);
	text_escape(&context->warnings, text, strlen(text));
	strbuf_putc(&context->warnings, '\n');
}

void provider_warn_once(struct provider_context *context, const char *text)
{
	if (!strstr(strbuf_text(&context->warnings), text))
		provider_warn(context, "%s", text);
}

void provider_warn_of(struct provider_context *context, const struct diag *error)
{
	const char *text = strbuf_text(&error->text);

	provider_warn(context, "%.*s", (int)strcspn(text, "\n"), text);
}
