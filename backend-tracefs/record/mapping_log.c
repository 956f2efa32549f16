#include "backend-tracefs/record/mapping_log.h"

#include <sys/param.h>

enum {
	MOST_MAPPINGS = 1 << 16
};

void mapping_log_init(struct mapping_log *log, struct entry_writer *entries)
{
	*log = (struct mapping_log){ entries, TABLE_OF(uint64_t), .mappings = TABLE_OF(char) };
}

void mapping_log_clear(struct mapping_log *log)
{
	table_free(&log->files);
	table_free(&log->mappings);
}

/* Returns its number, from 1. */
static uint64_t add_file(struct mapping_log *log, struct object *object)
{
	autofree char *key = xasprintf("%s %s", object_build_id(object), object->path);
	uint64_t *number = table_insert(&log->files, key, strlen(key), NULL);

	if (*number)
		return *number;

	struct strbuf *entry = entry_begin(log->entries, ENTRY_FILE);

	*number = ++log->file_count;
	wire_put(entry, *number);
	wire_put_text(entry, object->path);
	wire_put_text(entry, object_build_id(object));
	entry_end(log->entries);
	return *number;
}

static void add_mapping(struct mapping_log *log, const struct space *space,
			const struct mapping *mapping)
{
	const uint64_t key[] = { space->id, mapping->start, mapping->end,
				 (uintptr_t)mapping->object };
	uint64_t bias;
	bool is_new;

	if (log->mappings.count == MOST_MAPPINGS)
		mapping_log_clear(log);
	table_insert(&log->mappings, key, sizeof(key), &is_new);
	if (!is_new)
		return;

	uint64_t file = mapping->object ? add_file(log, mapping->object) : 0;
	struct strbuf *entry = entry_begin(log->entries, ENTRY_MAPPING);

	wire_put(entry, space->id);
	wire_put(entry, mapping->start);
	wire_put(entry, mapping->end - mapping->start);
	wire_put(entry, file);
	wire_put(entry, mapping_bias(mapping, &bias) ? mapping->start - bias : 0);
	entry_end(log->entries);
}

/* An address of data lies outside the mappings, which are those of code. */
void mapping_log_add_address(struct mapping_log *log, const struct space *space, uint64_t address)
{
	const struct mapping *holder = space_find(space, address);
	uint64_t within, bias;

	if (holder && holder->object) {
		add_mapping(log, space, holder);
		return;
	}

	const struct object *object = space_locate(space, address, &within);

	vec_each(mapping, &space->mappings)
		if (object && mapping->object == object && mapping_bias(mapping, &bias) &&
		    bias == address - within)
			add_mapping(log, space, mapping);
}

void mapping_log_add_stack(struct mapping_log *log, const struct space *space,
			   const struct unwind_guess *guess)
{
	const struct frame *frame = &guess->frame;
	const struct user_state *state = frame->state;
	uint64_t used = MIN(frame->registers[frame->code->stack_pointer] - frame->stack_start,
			    state->stack_size);

	vec_each(mapping, &space->mappings)
		if (mapping->is_code)
			add_mapping(log, space, mapping);

	struct strbuf *entry = entry_begin(log->entries, ENTRY_STACK);

	wire_put(entry, guess->elf_machine);
	wire_put(entry, frame_word_size(frame));
	wire_put(entry, frame->was_interrupted * STACK_WAS_INTERRUPTED |
				frame->has_lost_stack * STACK_POINTER_IS_LOST);
	wire_put(entry, guess->later_frames);
	wire_put(entry, frame->code->register_count);
	for (unsigned i = 0; i < frame->code->register_count; i++)
		wire_put_signed(entry, frame->registers[i]);
	wire_put(entry, frame->stack_start + used);
	wire_put_bytes(entry, state->stack + used, state->stack_size - used);
	entry_end(log->entries);
}
