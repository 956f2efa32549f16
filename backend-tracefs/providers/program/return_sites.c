#include "backend-tracefs/providers/program/return_sites.h"

enum {
	MOST_SITES = 2048, /* in a run; each takes two uprobes or more */
	MOST_UNKNOWN_TRANSFERS = 64
};

/* A function with a site or an approach in it. A large one can have hundreds. */
struct decoded_function {
	struct code_range range;
	bool is_sound;
	struct function_code code;
	transfer_list transfers;
};

struct search {
	struct return_sites *sites;
	linked_file_list files;
	linked_address_list functions; /* whose calls may end up in the one that is probed */
	struct table seen;	       /* those, and the calls that have been taken */
	return_site_list *found;
};

void return_sites_init(struct return_sites *sites, struct linkage *linkage)
{
	*sites = (struct return_sites){ linkage, TABLE_OF(struct return_site),
					TABLE_OF(struct decoded_function) };
}

void return_sites_free(struct return_sites *sites)
{
	struct return_site *site;
	struct decoded_function *function;

	table_each(site, &sites->by_call)
		vec_free(&site->approaches);
	table_free(&sites->by_call);
	table_each(function, &sites->functions) {
		function_code_free(&function->code);
		vec_free(&function->transfers);
	}
	table_free(&sites->functions);
}

static const struct decoded_function *decode_around(struct return_sites *sites,
						    struct object *object, uint64_t address)
{
	struct code_range range = function_around(object, address);
	const uint64_t key[] = { (uintptr_t)object, range.start, range.size };
	bool is_new;
	struct decoded_function *function =
		table_insert(&sites->functions, key, sizeof(key), &is_new);

	if (is_new) {
		function->range = range;
		function->is_sound = function_decode(object, range, &function->code);
		list_transfers(object, range, &function->transfers);
	}
	return function;
}

/* The jump may be in the caller, or in its cold part. */
static void add_approaches(struct return_site *site, struct linked_file *file,
			   const struct decoded_function *caller)
{
	struct transfer_span from_outside = callers_of(file_callers(file), site->address);

	vec_each(transfer, &caller->transfers)
		if (!transfer->is_call && transfer->target == site->address)
			vec_push(&site->approaches, transfer->address);
	vec_each(transfer, &from_outside)
		vec_push(&site->approaches, transfer->address);
}

/* The transfers were found with no proof that their bytes are code. */
static bool is_safe(struct return_sites *sites, struct object *object, uint64_t address)
{
	const struct decoded_function *function = decode_around(sites, object, address);

	return function->is_sound && function_can_probe(&function->code, address);
}

static void describe_site(struct return_sites *sites, struct return_site *site,
			  struct linked_file *file, const struct transfer *call)
{
	struct object *object = file->module.object;
	const struct decoded_function *caller = decode_around(sites, object, call->address);

	*site = (struct return_site){ &file->module, .address = call->address + call->length };

	bool can_probe =
		range_holds(caller->range, site->address) && is_safe(sites, object, site->address);

	vec_push(&site->approaches, call->address);
	add_approaches(site, file, caller);
	vec_each(approach, &site->approaches)
		can_probe = can_probe && is_safe(sites, object, *approach);
	if (!can_probe)
		vec_free(&site->approaches);
}

static void add_call(struct search *search, struct linked_file *file, const struct transfer *call)
{
	struct table *by_call = &search->sites->by_call;
	const uint64_t key[] = { (uintptr_t)file, call->address };
	struct return_site *site = table_find(by_call, key, sizeof(key));

	if (!site && by_call->count < MOST_SITES) {
		site = table_insert(by_call, key, sizeof(key), NULL);
		describe_site(search->sites, site, file, call);
	}
	if (site && site->approaches.count)
		vec_push(search->found, site);
}

static bool is_unseen(struct search *search, struct linked_file *file, uint64_t address,
		      bool is_call)
{
	const uint64_t key[] = { (uintptr_t)file, address, is_call };
	bool is_new;

	table_insert(&search->seen, key, sizeof(key), &is_new);
	return is_new;
}

static void add_transfers(struct search *search, struct linked_file *file, uint64_t target)
{
	struct transfer_span transfers = callers_of(file_callers(file), target);

	vec_each(transfer, &transfers) {
		uint64_t from =
			transfer->is_call
				? transfer->address
				: function_around(file->module.object, transfer->address).start;

		if (!from || !is_unseen(search, file, from, transfer->is_call))
			continue;
		if (transfer->is_call)
			add_call(search, file, transfer);
		else
			vec_push(&search->functions, (struct linked_address){ file, from });
	}
}

static void add_importers(struct search *search, const char *name)
{
	linked_address_list slots = { 0 };

	vec_each(file, &search->files)
		file_list_slots(*file, name, &slots);
	vec_each(slot, &slots)
		add_transfers(search, slot->file, slot->address);
	vec_free(&slots);
}

static void add_callers(struct search *search, struct linked_address function)
{
	struct object *object = function.file->module.object;
	const struct user_symbol *symbol = object_symbol_at(object, function.address);

	add_transfers(search, function.file, function.address);
	for (;
	     symbol && symbol <= vec_last(&object->symbols) && symbol->address == function.address;
	     symbol++)
		if (symbol->binding != STB_LOCAL)
			add_importers(search, symbol->name);
}

static void add_all_callers(struct search *search)
{
	while (search->functions.count)
		add_callers(search, search->functions.items[--search->functions.count]);
}

void return_sites_find(struct return_sites *sites, struct linked_address function,
		       return_site_list *found)
{
	struct search search = { sites, .seen = TABLE_OF(char), .found = found };

	linkage_list_files(sites->linkage, function.file, &search.files);
	add_callers(&search, function);
	add_all_callers(&search);
	vec_each(file, &search.files)
		if ((*file == function.file || (*file)->module.is_main) &&
		    callers_of(file_callers(*file), UNKNOWN_TARGET).count <= MOST_UNKNOWN_TRANSFERS)
			add_transfers(&search, *file, UNKNOWN_TARGET);
	add_all_callers(&search);
	table_free(&search.seen);
	vec_free(&search.functions);
	vec_free(&search.files);
}
