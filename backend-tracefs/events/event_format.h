/* event_format.h - the layout of one kind of record, as its kernel describes it. */
#pragma once

#include <byteswap.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "dcore/base/arena.h"
#include "dcore/base/diag.h"

enum field_storage {
	FIELD_SCALAR,
	FIELD_ARRAY,	/* `size` bytes in line; to the record's end when `size` is 0 */
	FIELD_DYNAMIC,	/* __data_loc: a length and an offset from the record's start */
	FIELD_RELATIVE, /* __rel_loc: the same, from the field's end */
};

struct event_field {
	const char *name;
	const char *c_type; /* "const char *", "pid_t", "char[16]" */
	enum field_storage storage;
	uint32_t offset, size;
	uint32_t element_size; /* of an array */
	bool is_signed;
	bool is_text;	 /* an array of char */
	bool is_swapped; /* recorded in the other byte order */
};

struct event_format {
	const char *system, *name;
	uint32_t id;
	const char *text; /* the format file */
	struct event_field common_type, common_flags, common_pid;
	const struct event_field *fields; /* without the common ones */
	size_t field_count;
	uint32_t fixed_size; /* a record of this kind is at least this long */
};

struct event_format *event_format_parse(struct arena *arena, const char *system, const char *text,
					unsigned long_size, bool is_swapped, struct diag *diag);
const struct event_field *event_field_find(const struct event_format *format, const char *name);

/* The bytes of an array field of any storage, or NULL if they lie outside the record. */
const uint8_t *event_field_bytes(const struct event_field *field, const uint8_t *record,
				 uint32_t record_size, uint32_t *size);

/* A scalar field, extended by its sign. The record is at least `fixed_size` long. */
static inline int64_t event_field_value(const struct event_field *field, const uint8_t *record)
{
	const uint8_t *at = record + field->offset;
	uint16_t half;
	uint32_t word;
	uint64_t wide;

	if (__builtin_expect(field->size == sizeof(wide), 1)) {
		memcpy(&wide, at, sizeof(wide));
		return field->is_swapped ? bswap_64(wide) : wide;
	}
	switch (field->size) {
	case 4:
		memcpy(&word, at, sizeof(word));
		word = field->is_swapped ? bswap_32(word) : word;
		return field->is_signed ? (int64_t)(int32_t)word : (int64_t)word;
	case 2:
		memcpy(&half, at, sizeof(half));
		half = field->is_swapped ? bswap_16(half) : half;
		return field->is_signed ? (int16_t)half : half;
	default:
		return field->is_signed ? (int8_t)*at : *at;
	}
}
