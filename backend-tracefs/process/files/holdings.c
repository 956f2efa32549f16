#include "backend-tracefs/process/files/holdings.h"

struct descriptors *descriptors_create(bool knows_rest)
{
	struct descriptors *table = xmalloc(sizeof(*table));

	*table = (struct descriptors){ .references = 1, .knows_rest = knows_rest };
	return table;
}

struct descriptors *descriptors_share(struct descriptors *table)
{
	table->references++;
	return table;
}

struct descriptors *descriptors_copy(const struct descriptors *table)
{
	struct descriptors *copy = descriptors_create(table->knows_rest);

	vec_each(entry, &table->entries)
		vec_push(&copy->entries,
			 (struct descriptor){ file_share(entry->file), entry->is_known });
	return copy;
}

void descriptors_release(struct descriptors *table)
{
	if (!table || --table->references)
		return;
	vec_each(entry, &table->entries)
		file_release(entry->file);
	vec_free(&table->entries);
	free(table);
}

void descriptors_unshare(struct descriptors **table)
{
	struct descriptors *shared = *table;

	if (shared->references == 1)
		return;
	*table = descriptors_copy(shared);
	descriptors_release(shared);
}

struct descriptor descriptors_get(const struct descriptors *table, uint64_t fd)
{
	if (fd < table->entries.count)
		return table->entries.items[fd];
	return (struct descriptor){ .is_known = table->knows_rest || fd > INT32_MAX };
}

void descriptors_set(struct descriptors *table, uint32_t fd, struct descriptor descriptor)
{
	while (table->entries.count <= fd)
		vec_push(&table->entries, (struct descriptor){ .is_known = table->knows_rest });
	file_release(table->entries.items[fd].file);
	table->entries.items[fd] = descriptor;
}

void descriptors_close(struct descriptors *table, uint32_t first, uint32_t last)
{
	for (uint64_t fd = first; fd <= last && fd < table->entries.count; fd++)
		descriptors_set(table, fd, (struct descriptor){ .is_known = true });
}

struct holdings *holdings_of(struct table *threads, int32_t tid)
{
	bool is_new;
	struct holdings *holdings = table_insert(threads, &tid, sizeof(tid), &is_new);

	for (int which = 0; is_new && which < HOLDING_COUNT; which++)
		holdings->tables[which] = descriptors_create(false);
	return holdings;
}

struct holdings *holdings_find(const struct table *threads, int32_t tid)
{
	return table_find(threads, &tid, sizeof(tid));
}

void holdings_set(struct holdings *holdings, enum holding which, struct descriptors *table)
{
	descriptors_release(holdings->tables[which]);
	holdings->tables[which] = table;
}

static void release_all(struct holdings *holdings)
{
	for (int which = 0; which < HOLDING_COUNT; which++)
		descriptors_release(holdings->tables[which]);
	descriptors_release(holdings->for_child);
}

void holdings_remove(struct table *threads, int32_t tid)
{
	struct holdings *holdings = holdings_find(threads, tid);

	if (!holdings)
		return;
	release_all(holdings);
	table_remove(threads, holdings);
}

void holdings_clear(struct table *threads)
{
	struct holdings *holdings;

	table_each(holdings, threads)
		release_all(holdings);
	table_free(threads);
}
