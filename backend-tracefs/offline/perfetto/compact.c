#include "backend-tracefs/offline/perfetto/compact.h"

/* Field numbers of CompactSched. */
enum {
	SWITCH_TIMES = 1,
	SWITCH_STATES = 2,
	SWITCH_PIDS = 3,
	SWITCH_PRIOS = 4,
	NAME = 5,
	SWITCH_COMMS = 6,
	WAKING_TIMES = 7,
	WAKING_PIDS = 8,
	WAKING_CPUS = 9,
	WAKING_PRIOS = 10,
	WAKING_COMMS = 11,
	WAKING_FLAGS = 12,
};

void compact_advance(struct compact *compact, struct compact_list *list)
{
	struct compact_record *record = &list->record;

	list->has_record = wire_has_more(&list->times);
	if (!list->has_record)
		return;
	record->time += wire_take(&list->times);
	record->pid = (int32_t)wire_take(&list->pids);
	record->prio = (int32_t)wire_take(&list->prios);
	record->detail = (int64_t)wire_take(&list->details);
	record->flags = wire_take(&list->flags);

	uint64_t name = wire_take_below(&list->comms, compact->names.count);

	list->has_record =
		!(list->times.has_failed || list->pids.has_failed || list->prios.has_failed ||
		  list->details.has_failed || list->comms.has_failed);
	compact->is_damaged |= !list->has_record;
	if (list->has_record)
		record->comm = compact->names.items[name];
}

void compact_open(struct compact *compact, struct span message)
{
	struct compact_list *switches = &compact->switches, *wakings = &compact->wakings;
	struct cursor *const lists[] = {
		[SWITCH_TIMES] = &switches->times, [SWITCH_STATES] = &switches->details,
		[SWITCH_PIDS] = &switches->pids,   [SWITCH_PRIOS] = &switches->prios,
		[SWITCH_COMMS] = &switches->comms, [WAKING_TIMES] = &wakings->times,
		[WAKING_PIDS] = &wakings->pids,	   [WAKING_CPUS] = &wakings->details,
		[WAKING_PRIOS] = &wakings->prios,  [WAKING_COMMS] = &wakings->comms,
		[WAKING_FLAGS] = &wakings->flags,
	};
	struct cursor cursor = proto_open(message);

	*compact = (struct compact){ 0 };
	for (struct proto_field field; proto_next(&cursor, &field);) {
		if (field.id == NAME) {
			vec_push(&compact->names, field.bytes);
		} else if (field.id < COUNT_OF(lists)) {
			compact->is_damaged |= !field.has_bytes || wire_has_more(lists[field.id]);
			*lists[field.id] = proto_open(field.bytes);
		}
	}
	compact->is_damaged |= cursor.has_failed;
	compact_advance(compact, switches);
	compact_advance(compact, wakings);
}

void compact_free(struct compact *compact)
{
	vec_free(&compact->names);
}
