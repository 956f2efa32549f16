#include "backend-tracefs/record/entry_reader.h"

#include "backend-tracefs/offline/input/wire.h"

static void list_entries(struct entry_reader *reader)
{
	struct cursor cursor = wire_cursor(reader->walk.bytes.bytes, reader->walk.bytes.length);

	for (uint64_t turn = 0; wire_has_more(&cursor);) {
		turn += wire_take(&cursor);

		struct span entry = wire_take_bytes(&cursor);

		if (!cursor.has_failed)
			vec_push(&reader->entries, (struct record){ turn, (const uint8_t *)entry.at,
								    span_length(entry) });
	}
	if (cursor.has_failed)
		addition_walk_note_damage(&reader->walk);
}

const struct record *entry_reader_peek(struct entry_reader *reader)
{
	while (reader->position == reader->entries.count) {
		reader->position = reader->entries.count = 0;
		if (!additions_next(reader->additions, &reader->walk, ADDITION_ENTRIES))
			return NULL;
		list_entries(reader);
	}
	return &reader->entries.items[reader->position];
}

void entry_reader_free(struct entry_reader *reader)
{
	strbuf_free(&reader->walk.bytes);
	vec_free(&reader->entries);
}
