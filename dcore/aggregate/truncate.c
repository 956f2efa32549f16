#include "dcore/aggregate/truncate.h"

#include <sys/param.h>

#include "dcore/aggregate/key.h"
#include "dcore/aggregate/snapshot.h"

/* The rows that stay, by their identities. */
struct choice {
	struct table kept;
	const struct aggregation *aggregation;
	struct host *host;
	struct strbuf identity;
};

static const char *identify(struct choice *choice, const struct aggregation *aggregation,
			    const char *key)
{
	strbuf_truncate(&choice->identity, 0);
	key_identify(&choice->identity, choice->host, aggregation, key);
	return strbuf_text(&choice->identity);
}

/* Chooses `count` rows of each group that shares its first keys. */
static void choose_rows(struct choice *choice, const struct aggregate *aggregate, int64_t count,
			size_t group_keys)
{
	struct aggregation group = *aggregate->definition;
	struct table group_sizes = { .value_size = sizeof(uint64_t), .is_packed = true };
	struct aggregation_snapshot *snapshot = snapshot_take(
		&aggregate, 1, choice->host, (struct row_order){ .reversed = count > 0 });
	uint64_t wanted = count < 0 ? -(uint64_t)count : (uint64_t)count;
	size_t candidates = group_keys ? snapshot->row_count : MIN(snapshot->row_count, wanted);

	group.key_count = MIN(group.key_count, group_keys);
	for (size_t i = 0; i < candidates; i++) {
		const char *key = snapshot_key(snapshot, i);
		const char *identity = identify(choice, &group, key);
		uint64_t *size =
			table_insert(&group_sizes, identity, choice->identity.length, NULL);

		if (++*size > wanted)
			continue;
		identity = identify(choice, aggregate->definition, key);
		table_insert(&choice->kept, identity, choice->identity.length, NULL);
	}
	table_free(&group_sizes);
	snapshot_free(snapshot);
}

static bool is_chosen(const char *key, void *context)
{
	struct choice *choice = context;

	if (!choice->kept.count)
		return false;

	const char *identity = identify(choice, choice->aggregation, key);

	return table_find(&choice->kept, identity, choice->identity.length);
}

static void keep_rows(struct aggregate *aggregate, struct host *host, int64_t count,
		      size_t group_keys)
{
	struct choice choice = { .kept.is_packed = true,
				 .aggregation = aggregate->definition,
				 .host = host };

	if (count)
		choose_rows(&choice, aggregate, count, group_keys);
	else
		aggregate->is_incomplete = false;
	aggregate_keep(aggregate, is_chosen, &choice);
	table_free(&choice.kept);
	strbuf_free(&choice.identity);
}

void aggregate_truncate(struct aggregate *aggregate, struct host *host, int64_t count)
{
	keep_rows(aggregate, host, count, 0);
}

void aggregate_truncate_each(struct aggregate *aggregate, struct host *host, int64_t count)
{
	keep_rows(aggregate, host, count, 1);
}
