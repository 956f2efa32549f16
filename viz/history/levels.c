#include "viz/history/levels.h"

#include <string.h>

#include "viz/text/label.h"

static enum level_kind kind_of(const struct type *type)
{
	return type->kind == TYPE_STACK	   ? LEVEL_KERNEL
	       : type->kind == TYPE_USTACK ? LEVEL_USER
					   : LEVEL_KEY;
}

static void add_levels(level_list *levels, const char *label, enum level_kind kind)
{
	if (!*label && kind == LEVEL_KEY)
		label = "\"\"";
	while (*label) {
		size_t length = strcspn(label, FRAME_SEPARATOR);

		vec_push(levels, (struct level){ label, length, kind });
		label += length + !!label[length];
	}
}

void row_levels(const struct series *series, const struct row *row, level_list *levels)
{
	const struct aggregation *aggregation = series->aggregation;

	levels->count = 0;
	for (enum level_kind kind = 0; kind < LEVEL_KINDS; kind++)
		for (size_t i = 0; i < aggregation->key_count; i++)
			if (kind_of(aggregation->key_types[i]) == kind)
				add_levels(levels, row->keys[i], kind);
}
