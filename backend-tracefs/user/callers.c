#include "backend-tracefs/user/callers.h"

#include "backend-tracefs/user/frame_rules.h"

static void add_function(struct callers *callers, struct imports *imports, struct code_range range)
{
	transfer_list *all = &callers->by_target;
	size_t kept = all->count;

	list_transfers(imports->object, range, all);
	for (size_t i = kept; i < all->count; i++) {
		struct transfer transfer = all->items[i];
		const struct import *import = imports_find(imports, transfer.target, transfer.slot);

		if (import)
			transfer.target = import->slot;
		if (transfer.is_call || !range_holds(range, transfer.target))
			all->items[kept++] = transfer;
	}
	all->count = kept;
}

static int compare_transfers(const void *left, const void *right)
{
	const struct transfer *a = left, *b = right;

	if (a->target != b->target)
		return a->target < b->target ? -1 : 1;
	return a->address < b->address ? -1 : a->address > b->address;
}

void callers_read(struct callers *callers, struct imports *imports)
{
	struct object *object = imports->object;
	uint64_t end = 0;

	*callers = (struct callers){ 0 };
	vec_each(symbol, object_symbols(object)) {
		if (symbol->type == STT_OBJECT || symbol->address < end)
			continue;
		add_function(callers, imports,
			     (struct code_range){ symbol->address, symbol->size });
		end = symbol->address + symbol->size;
	}
	end = 0;
	for (uint64_t start = 0; (start = frame_rules_start_after(object, start));) {
		struct code_range range = function_around(object, start);

		if (start < end || function_has_symbol(object, start) ||
		    imports_hold_stub(imports, start))
			continue;
		add_function(callers, imports, range);
		end = range.start + range.size;
	}
	if (callers->by_target.count)
		qsort(callers->by_target.items, callers->by_target.count, sizeof(struct transfer),
		      compare_transfers);
}

void callers_free(struct callers *callers)
{
	vec_free(&callers->by_target);
}

static size_t count_below(const transfer_list *all, uint64_t target)
{
	size_t count = 0;

	for (size_t end = all->count; count < end;) {
		size_t middle = count + (end - count) / 2;

		if (all->items[middle].target < target)
			count = middle + 1;
		else
			end = middle;
	}
	return count;
}

struct transfer_span callers_of(const struct callers *callers, uint64_t target)
{
	const transfer_list *all = &callers->by_target;
	size_t first = count_below(all, target), end = count_below(all, target + 1);

	return first < end ? (struct transfer_span){ all->items + first, end - first }
			   : (struct transfer_span){ 0 };
}
