#include "backend-tracefs/capture/kernel_provider.h"

#include "dcore/base/text.h"
#include "dcore/probe/builtin.h"

/* NULL for a probe that is built in. */
static struct kernel_provider *provider_of(const struct probe *probe)
{
	return probe_is_builtin(probe)
		       ? NULL
		       : CONTAINER_OF(probe->owner, struct kernel_provider, provider);
}

void probe_bindings(const struct probe *probe, binding_list *bindings)
{
	struct kernel_provider *provider = provider_of(probe);

	if (provider && provider->bind)
		provider->bind(provider, probe, bindings);
}

void plan_probe_bindings(struct plan *plan, const struct enabled_probe *probe,
			 binding_list *bindings, struct diag *diag)
{
	struct kernel_provider *provider = provider_of(probe->probe);

	if (provider && provider->plan_bindings)
		provider->plan_bindings(plan, probe, bindings, diag);
	else
		probe_bindings(probe->probe, bindings);
}

bool runs_in_vm(const struct enabled_probe *probe)
{
	vec_each(enabling, &probe->enablings)
		if (!enabling->in_kernel)
			return true;
	return false;
}

struct loc probe_loc(const struct enabled_probe *probe)
{
	return probe->enablings.items[0].clause->loc;
}

bool describes_builtin(const struct probe_description *description)
{
	const char *name = description->name;

	return !strcmp(name, "BEGIN") || !strcmp(name, "END") || !strcmp(name, "ERROR") ||
	       text_starts_with(name, "tick-");
}
