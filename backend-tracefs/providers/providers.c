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

void provider_warn(struct provider_context *context, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	autofree char *text = xvasprintf(format, arguments);

	va_end(arguments);
	text_escape(&context->warnings, text, strlen(text));
	strbuf_putc(&context->warnings, '\n');
}
