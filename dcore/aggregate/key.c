#include "dcore/aggregate/key.h"

void key_decode(struct datum *parts, struct arena *arena, const struct aggregation *aggregation,
		const char *key)
{
	for (size_t i = 0; i < aggregation->key_count; i++) {
		const struct type *type = aggregation->key_types[i];
		size_t size = key_part_size(type, key);
		struct datum *part = &parts[i];

		*part = (struct datum){ type, .name = aggregation->key_names[i] };
		if (type_is_scalar(type)) {
			memcpy(&part->integer, key, sizeof(part->integer));
		} else {
			part->size = size;
			part->text = type->kind == TYPE_STRING ? key : arena_copy(arena, key, size);
		}
		key += size;
	}
}

bool key_has_frames(const struct aggregation *aggregation)
{
	for (size_t i = 0; i < aggregation->key_count; i++)
		if (type_has_frames(aggregation->key_types[i]))
			return true;
	return false;
}

static void identify_frames(struct strbuf *out, struct host *host, const struct type *type,
			    const char *part, size_t size)
{
	autofree struct call_stack *aligned = memcpy(xmalloc(size), part, size);
	struct datum datum = { .type = type, .stack = aligned };

	strbuf_add(out, &aligned->depth, sizeof(aligned->depth));
	for (size_t i = 0; i < aligned->depth; i++) {
		datum_spell_frame(out, host, &datum, i);
		strbuf_putc(out, '\0');
	}
}

void key_identify(struct strbuf *out, struct host *host, const struct aggregation *aggregation,
		  const char *key)
{
	for (size_t i = 0; i < aggregation->key_count; i++) {
		const struct type *type = aggregation->key_types[i];
		size_t size = key_part_size(type, key);

		if (type_has_frames(type))
			identify_frames(out, host, type, key, size);
		else
			strbuf_add(out, key, size);
		key += size;
	}
}
