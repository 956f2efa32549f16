/*
 * layout_search.h - finds where a member lies, from objects whose contents are known.
 *
 * Each sample is one object, in which the member has a known value, and admits the offsets that
 * hold that value. A member is found if exactly one offset fits all of its samples, and they had at
 * least two different values. Anything less is not an answer.
 */
#pragma once

#include "backend-tracefs/fetch/fetch.h"
#include "backend-tracefs/kernel/description.h"
#include "dcore/base/vec.h"

enum {
	NO_OFFSET_FOUND = -1
};

/* The type of a member that is neither an integer nor a pointer. */
#define NOT_SCALAR FETCH_TYPE(FETCH_BITS, 0, 0)

/* Some of the kernel's memory. Its size is 0 if it could not be read. */
struct memory_copy {
	uint64_t address;
	const uint8_t *bytes;
	size_t size;
};

struct candidate {
	int64_t offset, inner_offset;
	unsigned fits; /* samples */
};

struct member_evidence {
	fetch_type type;
	/* For one that is looked for behind a pointer: that member, which has the samples. */
	enum kernel_member outer;
	unsigned sample_count;
	uint64_t first_value;
	bool has_two_values;
	VEC(struct candidate) candidates;
};

struct layout_search {
	unsigned word_size;
	struct member_evidence members[MEMBER_COUNT];
};

void layout_search_free(struct layout_search *search);

/* An unsigned integer of that size; or 0 if it is not all in the copy. */
uint64_t copy_number(struct memory_copy copy, int64_t offset, unsigned size);
/* The part of a copy that starts at an address, and is at most that long. */
struct memory_copy copy_part(struct memory_copy copy, uint64_t address, size_t size);

/* These three add a sample in which the member has that value. */
void search_number(struct layout_search *search, enum kernel_member member, fetch_type type,
		   struct memory_copy object, uint64_t value);
void search_word(struct layout_search *search, enum kernel_member member, struct memory_copy object,
		 uint64_t value);
void search_bytes(struct layout_search *search, enum kernel_member member,
		  struct memory_copy object, const void *bytes, size_t size);

/* Adds a sample for which the caller admits each offset itself. */
void search_begin(struct layout_search *search, enum kernel_member member, fetch_type type,
		  uint64_t value);
/* After that, for two members that can only be found together. */
void search_also(struct layout_search *search, enum kernel_member member, enum kernel_member inner,
		 fetch_type type);
void search_admit(struct layout_search *search, enum kernel_member member, int64_t offset,
		  int64_t inner_offset);
/* Admits the offset with whatever inner offsets the earlier samples had for it. */
void search_admit_known(struct layout_search *search, enum kernel_member member, int64_t offset);
/* Admits the offset, with each place of the object that holds the sample's value of `inner`. */
void search_admit_holder(struct layout_search *search, enum kernel_member member, int64_t offset,
			 enum kernel_member inner, struct memory_copy object, uint64_t value);
/* For a member whose offset follows from those of others that have been found. */
void search_deduce(struct layout_search *search, enum kernel_member member, fetch_type type,
		   int64_t offset);
/* Starts again, with no samples. */
void search_forget(struct layout_search *search, enum kernel_member member);

/* What the samples so far show. */
int64_t search_offset(const struct layout_search *search, enum kernel_member member);
struct member_layout search_result(const struct layout_search *search, enum kernel_member member);

static inline fetch_type search_word_type(const struct layout_search *search)
{
	return INTEGER(search->word_size, false);
}
