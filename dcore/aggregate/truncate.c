#include "dcore/aggregate/truncate.h"

#include <sys/param.h>

#include "dcore/aggregate/key.h"
#include "dcore/aggregate/snapshot.h"
#include "dcore/base/vec.h"

static void identify_row(struct strbuf *identity, struct host *host,
			 const struct aggregation *aggregation, const struct snapshot_row *row)
{
	STRBUF(key);

	for (const struct datum *part = row->keys; part < row->keys + aggregation->key_count;
	     part++)
		if (type_is_scalar(part->type))
			strbuf_add(&key, &part->integer, sizeof(part->integer));
		else
			strbuf_add(&key, part->bytes, part->size);
	key_identify(identity, host, aggregation, strbuf_text(&key));
}

/* Fills `kept` with the identities of `count` rows of each group that shares its first keys. */
static void choose_rows(struct table *kept, const struct aggregate *aggregate, struct host *host,
			int64_t count, size_t group_keys)
{
	struct aggregation group = *aggregate->definition;
	struct table group_sizes = TABLE_OF(uint64_t);
	struct aggregation_snapshot *snapshot =
		snapshot_take(&aggregate, 1, host, (struct row_order){ .reversed = count > 0 });
	uint64_t wanted = count < 0 ? -(uint64_t)count : (uint64_t)count;

	group.key_count = MIN(group.key_count, group_keys);
	for (size_t i = 0; i < snapshot->row_count; i++) {
		STRBUF(identity);

		identify_row(&identity, host, &group, &snapshot->rows[i]);
		if (++*(uint64_t *)table_insert(&group_sizes, strbuf_text(&identity),
						identity.length, NULL) > wanted)
			continue;
		strbuf_truncate(&identity, 0);
		identify_row(&identity, host, aggregate->definition, &snapshot->rows[i]);
		table_insert(kept, strbuf_text(&identity), identity.length, NULL);
	}
	table_free(&group_sizes);
	snapshot_free(snapshot);
}

static void keep_rows(struct aggregate *aggregate, struct host *host, int64_t count,
		      size_t group_keys)
{
	struct table kept = TABLE_OF(char);
	VEC(struct tally *) doomed = { 0 };
	STRBUF(identity);
	struct tally *tally;

	if (count)
		choose_rows(&kept, aggregate, host, count, group_keys);
	else
		aggregate->is_incomplete = false;
	table_each(tally, &aggregate->rows) {
		strbuf_truncate(&identity, 0);
		if (count)
			key_identify(&identity, host, aggregate->definition,
				     table_key(&aggregate->rows, tally, NULL));
		if (!table_find(&kept, strbuf_text(&identity), identity.length))
			vec_push(&doomed, tally);
	}
	vec_each(row, &doomed)
		aggregate_remove(aggregate, *row);
	vec_free(&doomed);
	table_free(&kept);
}

void aggregate_truncate(struct aggregate *aggregate, struct host *host, int64_t count)
{
	keep_rows(aggregate, host, count, 0);
}

void aggregate_truncate_each(struct aggregate *aggregate, struct host *host, int64_t count)
{
	keep_rows(aggregate, host, count, 1);
}
