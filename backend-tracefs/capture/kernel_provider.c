#include "backend-tracefs/capture/kernel_provider.h"

#include "dcore/base/text.h"
#include "dcore/probe/builtin.h"

void probe_bindings(const struct probe *probe, binding_list *bindings)
{
	if (probe_is_builtin(probe))
		return;

	struct kernel_provider *provider =
		CONTAINER_OF(probe->owner, struct kernel_provider, provider);

	if (provider->bind)
		provider->bind(provider, probe, bindings);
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
