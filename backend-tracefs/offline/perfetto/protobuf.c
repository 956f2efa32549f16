#include "backend-tracefs/offline/perfetto/protobuf.h"

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_FIXED_64 = 1,
	WIRE_BYTES = 2,
	WIRE_FIXED_32 = 5,
};

bool proto_next(struct cursor *message, struct proto_field *field)
{
	if (!wire_has_more(message))
		return false;

	uint64_t tag = wire_take_below(message, UINT32_MAX);

	*field = (struct proto_field){ tag >> 3, .bytes = span_of("") };
	switch (tag & 7) {
	case WIRE_VARINT:
		field->number = wire_take(message);
		break;
	case WIRE_BYTES:
		field->has_bytes = true;
		field->bytes = cursor_bytes(message, wire_take(message));
		break;
	case WIRE_FIXED_64:
	case WIRE_FIXED_32:
		message->is_swapped = HOST_IS_BIG_ENDIAN;
		field->number = cursor_integer(message, (tag & 7) == WIRE_FIXED_64 ? 8 : 4);
		break;
	default:
		message->has_failed = true;
	}
	message->has_failed |= !field->id;
	return !message->has_failed;
}

bool proto_next_bytes(struct cursor *message, uint32_t id, struct span *bytes)
{
	for (struct proto_field field; proto_next(message, &field);) {
		if (field.id == id && field.has_bytes) {
			*bytes = field.bytes;
			return true;
		}
	}
	return false;
}

uint64_t proto_number(struct span message, uint32_t id)
{
	struct cursor cursor = proto_open(message);

	for (struct proto_field field; proto_next(&cursor, &field);)
		if (field.id == id)
			return field.number;
	return 0;
}

struct span proto_bytes(struct span message, uint32_t id)
{
	struct cursor cursor = proto_open(message);
	struct span bytes = span_of("");

	proto_next_bytes(&cursor, id, &bytes);
	return bytes;
}
