#include "dcore/vm/memory.h"

#include <stdalign.h>
#include <string.h>
#include <sys/param.h>

#define FIRST_TEMPORARY_ADDRESS (VM_MEMORY_BASE + MEMORY_RANGE_SIZE / 2 + WINDOW_SKEW)

enum {
	WINDOW_GAP = 4096, /* so that running off one window does not land in the next */
	ALLOCA_ALIGNMENT = 8,
	LARGEST_LIVE_READ = 1024 * 1024,
};

void memory_init(struct memory *memory, const struct bytecode *code, struct host *host,
		 struct fault *fault, size_t scratch_limit)
{
	*memory = (struct memory){ code, host, fault, .scratch_limit = scratch_limit };
}

void *memory_temporary(struct memory *memory, size_t size)
{
	size_t start = memory->temporary_used;

	if (size > TEMPORARY_BLOCK_SIZE - start)
		return arena_alloc(&memory->overflow, size);
	memory->temporary_used = start + roundup(size, alignof(max_align_t));
	return memory->temporary_block + start;
}

char *memory_copy_text(struct memory *memory, const char *text, size_t length)
{
	char *copy = memcpy(memory_temporary(memory, length + 1), text, length);

	copy[length] = '\0';
	return copy;
}

static uint64_t reserve_addresses(struct memory *memory, size_t size)
{
	uint64_t span = roundup(size, WINDOW_GAP) + WINDOW_GAP;

	/* It takes 2^46 windows to come round again. */
	if (memory->next_address + span > MEMORY_RANGE_SIZE / 2)
		memory->next_address = 0;
	memory->next_address += span;
	return FIRST_TEMPORARY_ADDRESS + memory->next_address - span;
}

uint64_t memory_expose(struct memory *memory, uint8_t *bytes, size_t size, bool is_writable)
{
	struct window window = { reserve_addresses(memory, size), bytes, size,
				 .is_writable = is_writable };

	vec_push(&memory->windows, window);
	return window.address;
}

static bool use_scratch(struct memory *memory, uint64_t size)
{
	if (size > memory->scratch_limit - memory->scratch_used)
		return fault_raise(memory->fault, FAULT_NO_SCRATCH, 0, NULL);
	memory->scratch_used += size;
	return true;
}

uint64_t memory_alloca(struct memory *memory, uint64_t size)
{
	struct window *scratch = &memory->scratch;
	size_t start = roundup(scratch->size, ALLOCA_ALIGNMENT), padding = start - scratch->size;

	if (!use_scratch(memory, padding) || !use_scratch(memory, size))
		return 0;
	if (!scratch->bytes)
		scratch->bytes = xmalloc(memory->scratch_limit + 1);
	if (!scratch->address)
		scratch->address = reserve_addresses(memory, memory->scratch_limit);
	memset(scratch->bytes + scratch->size, 0, padding + size);
	scratch->size = start + size;
	scratch->is_writable = true;
	return scratch->address + start;
}

uint64_t memory_copyin(struct memory *memory, uint64_t address, uint64_t size)
{
	const uint8_t *bytes =
		use_scratch(memory, size) ? memory_read(memory, SPACE_USER, address, size) : NULL;

	if (!bytes)
		return 0;

	uint64_t copy = memory_expose(memory, memcpy(memory_temporary(memory, size), bytes, size),
				      size, true);

	vec_last(&memory->windows)->is_copy = true;
	return copy;
}

static void *invalid_address(struct memory *memory, uint64_t address, const char *reason)
{
	fault_raise(memory->fault, FAULT_BAD_ADDRESS, address, reason);
	return NULL;
}

static bool is_own_address(enum address_space space, uint64_t address)
{
	return space == SPACE_KERNEL && address - VM_MEMORY_BASE < MEMORY_RANGE_SIZE;
}

static bool window_has(const struct window *window, uint64_t address)
{
	return address - window->address < window->size;
}

static const struct window *find_window(const struct memory *memory, uint64_t address)
{
	uint64_t fixed = (address - VM_MEMORY_BASE) / FIXED_WINDOW_SPACING - 1;

	if (fixed < memory->code->fixed.count &&
	    window_has(&memory->code->fixed.items[fixed], address))
		return &memory->code->fixed.items[fixed];
	if (window_has(&memory->scratch, address))
		return &memory->scratch;
	vec_each(window, &memory->windows)
		if (window_has(window, address))
			return window;
	return NULL;
}

/* Scripts put a NUL just past what copyin() gave, and DTrace lets them. Text ends there anyway. */
static bool follows_copy(const struct memory *memory, uint64_t address)
{
	const struct window *window = find_window(memory, address - 1);

	return window && window->is_copy;
}

static uint8_t *own_bytes(struct memory *memory, uint64_t address, uint64_t size, bool to_write)
{
	const struct window *window = find_window(memory, address);

	if (!window && to_write && size == 1 && follows_copy(memory, address))
		return memory_temporary(memory, size);
	if (!window)
		return invalid_address(memory, address, NULL);
	if (to_write && !window->is_writable)
		return invalid_address(memory, address, "it is read-only");
	if (size > window->size - (address - window->address)) {
		fault_raise(memory->fault, FAULT_BAD_SIZE, size, NULL);
		return NULL;
	}
	return window->bytes + (address - window->address);
}

uint8_t *memory_writable(struct memory *memory, uint64_t address, uint64_t size)
{
	return size ? own_bytes(memory, address, size, true) : memory->temporary_block;
}

/* The end of a string counts as a byte, since it stands for the NUL. */
static uint64_t reach_of(const struct snapshot *snapshot)
{
	return (uint64_t)snapshot->size + snapshot->ends_string;
}

/* The part of a snapshot from `address` on. Of several, the one that reaches furthest. */
static bool find_snapshot(const struct firing *firing, enum address_space space, uint64_t address,
			  struct snapshot *rest)
{
	bool is_found = false;

	for (size_t i = 0; i < firing->snapshot_count; i++) {
		const struct snapshot *snapshot = &firing->snapshots[i];
		uint64_t offset = address - snapshot->address;

		if (snapshot->space != space || offset >= reach_of(snapshot) ||
		    (is_found && reach_of(snapshot) - offset <= reach_of(rest)))
			continue;
		*rest = *snapshot;
		rest->address = address;
		rest->bytes = snapshot->size ? snapshot->bytes + offset : (const uint8_t *)"";
		rest->size -= offset;
		is_found = true;
	}
	return is_found;
}

static struct snapshot read_live(struct memory *memory, uint64_t address, uint64_t size)
{
	size_t wanted = MIN(size, LARGEST_LIVE_READ);
	uint8_t *bytes = memory_temporary(memory, wanted);
	size_t got = memory->host->read_kernel(memory->host, address, bytes, wanted);

	return (struct snapshot){ SPACE_KERNEL, address, bytes, got,
				  .fault_follows = got < wanted };
}

/* As much as is known from `address` on, if the caller needs up to `size` bytes. */
static struct snapshot look_up(struct memory *memory, enum address_space space, uint64_t address,
			       uint64_t size)
{
	struct snapshot rest = { space, address, (const uint8_t *)"", .fault_follows = true };

	if (is_own_address(space, address)) {
		const struct window *window = find_window(memory, address);

		if (window) {
			rest.bytes = window->bytes + (address - window->address);
			rest.size = window->size - (address - window->address);
			rest.ends_string = true;
		}
	} else if (!find_snapshot(memory->firing, space, address, &rest) && space == SPACE_KERNEL &&
		   memory->firing->reads_live) {
		return read_live(memory, address, size);
	}
	return rest;
}

static void *ran_off(struct memory *memory, const struct snapshot *rest)
{
	return invalid_address(memory, rest->address + rest->size,
			       rest->fault_follows ? NULL
						   : "the bytes from there on were not captured");
}

const uint8_t *memory_read(struct memory *memory, enum address_space space, uint64_t address,
			   uint64_t size)
{
	if (!size)
		return memory->temporary_block;
	if (is_own_address(space, address))
		return own_bytes(memory, address, size, false);

	struct snapshot rest = look_up(memory, space, address, size);

	return size <= rest.size ? rest.bytes : ran_off(memory, &rest);
}

const char *memory_read_text(struct memory *memory, enum address_space space, uint64_t address,
			     size_t limit)
{
	if (!limit)
		return "";

	struct snapshot rest = look_up(memory, space, address, limit);
	const char *text = (const char *)rest.bytes;
	size_t length = strnlen(text, MIN(limit, rest.size));

	if (length == rest.size && length < limit && !rest.ends_string)
		return ran_off(memory, &rest);
	/* The program could overwrite the NUL of text that is in its own memory. */
	if (length < rest.size && !text[length] && !is_own_address(space, address))
		return text;
	return memory_copy_text(memory, text, length);
}

void memory_free(struct memory *memory)
{
	vec_free(&memory->windows);
	free(memory->scratch.bytes);
	arena_free(&memory->overflow);
}
