#include "backend-tracefs/system/layout_search.h"

#include <sys/param.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

void layout_search_free(struct layout_search *search)
{
	for (enum kernel_member member = 0; member < MEMBER_COUNT; member++)
		search_forget(search, member);
}

uint64_t copy_number(struct memory_copy copy, int64_t offset, unsigned size)
{
	struct event_field field = { .offset = offset, .size = size };

	return offset >= 0 && (size_t)offset + size <= copy.size
		       ? event_field_value(&field, copy.bytes)
		       : 0;
}

struct memory_copy copy_part(struct memory_copy copy, uint64_t address, size_t size)
{
	uint64_t offset = address - copy.address;

	if (offset >= copy.size)
		return (struct memory_copy){ .address = address };
	return (struct memory_copy){ address, copy.bytes + offset, MIN(size, copy.size - offset) };
}

void search_begin(struct layout_search *search, enum kernel_member member, fetch_type type,
		  uint64_t value)
{
	struct member_evidence *evidence = &search->members[member];

	if (!evidence->sample_count++)
		evidence->first_value = value;
	evidence->has_two_values |= value != evidence->first_value;
	evidence->type = type;
}

void search_also(struct layout_search *search, enum kernel_member member, enum kernel_member inner,
		 fetch_type type)
{
	search->members[inner].outer = member;
	search->members[inner].type = type;
}

void search_admit(struct layout_search *search, enum kernel_member member, int64_t offset,
		  int64_t inner_offset)
{
	struct member_evidence *evidence = &search->members[member];

	vec_each(known, &evidence->candidates) {
		if (known->offset == offset && known->inner_offset == inner_offset) {
			known->fits += known->fits == evidence->sample_count - 1;
			return;
		}
	}
	if (evidence->sample_count == 1)
		vec_push(&evidence->candidates, (struct candidate){ offset, inner_offset, 1 });
}

void search_admit_known(struct layout_search *search, enum kernel_member member, int64_t offset)
{
	vec_each(known, &search->members[member].candidates)
		if (known->offset == offset)
			search_admit(search, member, offset, known->inner_offset);
}

/* A 32-bit processor may align a wider number as it does a word. */
static int64_t next_holder(const struct layout_search *search, struct memory_copy object,
			   int64_t after, fetch_type type, uint64_t value)
{
	unsigned size = fetch_width(type), step = MIN(size, search->word_size);

	for (size_t at = after < 0 ? 0 : after + step; at + size <= object.size; at += step)
		if (copy_number(object, at, size) == value)
			return at;
	return NO_OFFSET_FOUND;
}

void search_admit_holder(struct layout_search *search, enum kernel_member member, int64_t offset,
			 enum kernel_member inner, struct memory_copy object, uint64_t value)
{
	fetch_type type = search->members[inner].type;

	for (int64_t at = NO_OFFSET_FOUND;
	     (at = next_holder(search, object, at, type, value)) >= 0;)
		search_admit(search, member, offset, at);
}

void search_number(struct layout_search *search, enum kernel_member member, fetch_type type,
		   struct memory_copy object, uint64_t value)
{
	search_begin(search, member, type, value);
	for (int64_t at = NO_OFFSET_FOUND;
	     (at = next_holder(search, object, at, type, value)) >= 0;)
		search_admit(search, member, at, 0);
}

void search_word(struct layout_search *search, enum kernel_member member, struct memory_copy object,
		 uint64_t value)
{
	search_number(search, member, search_word_type(search), object, value);
}

void search_bytes(struct layout_search *search, enum kernel_member member,
		  struct memory_copy object, const void *bytes, size_t size)
{
	search_begin(search, member, NOT_SCALAR, XXH3_64bits(bytes, size));
	for (size_t at = 0; at + size <= object.size; at++)
		if (!memcmp(object.bytes + at, bytes, size))
			search_admit(search, member, at, 0);
}

void search_deduce(struct layout_search *search, enum kernel_member member, fetch_type type,
		   int64_t offset)
{
	search_begin(search, member, type, 0);
	search_admit(search, member, offset, 0);
	search->members[member].has_two_values = true;
}

void search_forget(struct layout_search *search, enum kernel_member member)
{
	vec_free(&search->members[member].candidates);
	search->members[member] = (struct member_evidence){ 0 };
}

int64_t search_offset(const struct layout_search *search, enum kernel_member member)
{
	enum kernel_member outer = search->members[member].outer;
	const struct member_evidence *evidence = &search->members[outer ?: member];
	const struct candidate *only = NULL;

	vec_each(candidate, &evidence->candidates) {
		if (candidate->fits != evidence->sample_count)
			continue;
		if (only)
			return NO_OFFSET_FOUND;
		only = candidate;
	}
	if (!only || !evidence->has_two_values)
		return NO_OFFSET_FOUND;
	return outer ? only->inner_offset : only->offset;
}

struct member_layout search_result(const struct layout_search *search, enum kernel_member member)
{
	fetch_type type = search->members[member].type;
	int64_t offset = search_offset(search, member);

	if (offset < 0)
		return (struct member_layout){ .is_known = true };
	return (struct member_layout){ true, true, .offset = offset, .size = fetch_width(type),
				       .is_signed = fetch_kind(type) == FETCH_SIGNED };
}
