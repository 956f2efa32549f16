#include "backend-tracefs/providers/providers.h"

#include "backend-tracefs/capture/recipe.h"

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

int plan_bound_probes(UNUSED struct kernel_provider *provider, struct plan *plan,
		      const struct enabled_probe *const *probes, size_t count, struct diag *diag)
{
	for (size_t i = 0; i < count; i++)
		if (plan_bound_probe(plan, probes[i], diag) < 0)
			return -1;
	return 0;
}
