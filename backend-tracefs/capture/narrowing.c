#include "backend-tracefs/capture/narrowing.h"

enum {
	LONGEST_FILTER = 900
};

struct narrowing narrowing_of(struct plan *plan, const struct enabled_probe *probe,
			      const struct binding *binding)
{
	return plan->narrow ? plan->narrow(plan, probe, binding) : (struct narrowing){ 0 };
}

static const char *both(struct arena *arena, const char *a, const char *b)
{
	return a && b ? arena_printf(arena, "(%s)&&(%s)", a, b) : a ?: b;
}

struct narrowing narrowing_with(struct arena *arena, struct narrowing narrowing, const char *filter)
{
	narrowing.filter = both(arena, narrowing.filter, filter);
	if (narrowing.renaming)
		narrowing.named_filter = both(arena, narrowing.named_filter, filter);
	return narrowing;
}

static const char *if_short(const char *filter)
{
	return filter && strlen(filter) <= LONGEST_FILTER ? filter : NULL;
}

static const char *either(struct arena *arena, const char *a, const char *b)
{
	if (!a || !b)
		return NULL;
	return if_short(strcmp(a, b) ? arena_printf(arena, "%s||%s", a, b) : a);
}

static const char *tightest(const struct narrowing *narrowing)
{
	return narrowing->renaming ? narrowing->named_filter : narrowing->filter;
}

void narrowing_widen(struct arena *arena, struct narrowing *narrowing, struct narrowing other)
{
	if (other.is_empty)
		return;

	struct narrowing own = narrowing->is_empty ? other : *narrowing;

	*narrowing = (struct narrowing){
		either(arena, own.filter, other.filter),
		either(arena, tightest(&own), tightest(&other)),
		either(arena, own.renaming ?: other.renaming, other.renaming ?: own.renaming),
		.is_target_only = own.is_target_only && other.is_target_only,
	};
	if (!narrowing->named_filter || !narrowing->renaming)
		narrowing->named_filter = narrowing->renaming = NULL;
}
