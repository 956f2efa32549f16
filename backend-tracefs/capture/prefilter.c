#include "backend-tracefs/capture/prefilter.h"

enum {
	LONGEST_FILTER = 900
};

struct prefilter prefilter_of(struct plan *plan, const struct enabled_probe *probe,
			      const struct binding *binding)
{
	return plan->find_prefilter ? plan->find_prefilter(plan, probe, binding)
				    : (struct prefilter){ 0 };
}

static const char *both(struct arena *arena, const char *a, const char *b)
{
	return a && b ? arena_printf(arena, "(%s)&&(%s)", a, b) : a ?: b;
}

struct prefilter prefilter_with(struct arena *arena, struct prefilter prefilter, const char *filter)
{
	prefilter.filter = both(arena, prefilter.filter, filter);
	if (prefilter.renaming)
		prefilter.named_filter = both(arena, prefilter.named_filter, filter);
	return prefilter;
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

static const char *tightest(const struct prefilter *prefilter)
{
	return prefilter->renaming ? prefilter->named_filter : prefilter->filter;
}

void prefilter_widen(struct arena *arena, struct prefilter *prefilter, struct prefilter other)
{
	if (other.is_empty)
		return;

	struct prefilter own = prefilter->is_empty ? other : *prefilter;

	*prefilter = (struct prefilter){
		either(arena, own.filter, other.filter),
		either(arena, tightest(&own), tightest(&other)),
		either(arena, own.renaming ?: other.renaming, other.renaming ?: own.renaming),
		.is_target_only = own.is_target_only && other.is_target_only,
	};
	if (!prefilter->named_filter || !prefilter->renaming)
		prefilter->named_filter = prefilter->renaming = NULL;
}
