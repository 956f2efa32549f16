#include "viz/history/sample.h"

#include "dcore/aggregate/key.h"
#include "viz/text/label.h"

void sample_take(struct sample *sample, struct vm *vm, const struct program *program)
{
	sample->aggregation_count = program->aggregations.count;
	sample->gains = xcalloc(sample->aggregation_count + 1, sizeof(*sample->gains));
	sample->size = sizeof(*sample) + sample->aggregation_count * sizeof(*sample->gains) +
		       sample->text.length + vm_take_changes(vm, sample->gains);

	struct vm_activity activity = vm_take_activity(vm);

	sample->activity[ACTIVITY_FIRINGS] = activity.firings;
	sample->activity[ACTIVITY_KERNEL_UPDATES] = activity.merged;
}

static bool has_user_frames(const struct aggregation *aggregation)
{
	for (size_t i = 0; i < aggregation->key_count; i++)
		if (type_has_frames(aggregation->key_types[i]) &&
		    !type_has_kernel_frames(aggregation->key_types[i]))
			return true;
	return false;
}

static void find_spaces(struct table *spaces, const struct aggregation *aggregation,
			const char *key)
{
	for (size_t i = 0; i < aggregation->key_count; i++) {
		const struct type *type = aggregation->key_types[i];

		if (type_has_frames(type))
			table_insert(spaces, key + offsetof(struct call_stack, address_space),
				     sizeof(uint64_t), NULL);
		key += key_part_size(type, key);
	}
}

void sample_share(struct sample *sample, struct namer *namer)
{
	struct table spaces = TABLE_OF(uint64_t);
	const void *value;

	for (size_t i = 0; i < sample->aggregation_count; i++) {
		const struct aggregate *gained = &sample->gains[i].rows;

		if (has_user_frames(gained->definition))
			table_each(value, &gained->rows)
				find_spaces(&spaces, gained->definition,
					    table_key(&gained->rows, value, NULL));
	}
	table_each(value, &spaces)
		namer_share(namer, *(const uint64_t *)table_key(&spaces, value, NULL));
	table_free(&spaces);
	sample->names = namer_host(namer);
}

static void label_rows(struct sample *sample, const struct aggregate *gained)
{
	autofree struct datum *keys = xcalloc(gained->definition->key_count, sizeof(*keys));
	struct arena arena = { 0 };
	const struct tally *row;

	table_each(row, &gained->rows) {
		key_decode(keys, &arena, gained->definition, table_key(&gained->rows, row, NULL));
		for (size_t i = 0; i < gained->definition->key_count; i++) {
			label_datum(&sample->labels, sample->names, &keys[i]);
			strbuf_putc(&sample->labels, '\0');
		}
		arena_free(&arena);
	}
}

void sample_label(struct sample *sample)
{
	for (size_t i = 0; sample->names && i < sample->aggregation_count; i++)
		label_rows(sample, &sample->gains[i].rows);
	sample->names = NULL;
}

void sample_free(struct sample *sample)
{
	for (size_t i = 0; i < sample->aggregation_count; i++)
		gains_free(&sample->gains[i]);
	free(sample->gains);
	strbuf_free(&sample->labels);
	strbuf_free(&sample->text);
}
