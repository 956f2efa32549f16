/* datum.h - one typed value on its way to a printer. */
#pragma once

#include "dcore/host/host.h"

/* The value of a stack, and with one frame that of a symbol. Names are looked up to print. */
struct call_stack {
	uint64_t address_space; /* 0 for the kernel */
	uint64_t depth;
	uint64_t frames[]; /* innermost first */
};

/* The last frame of a stack that is deeper than `stackframes` allows. No code has this address. */
#define FRAME_CUT VM_MEMORY_BASE

struct datum {
	const struct type *type;
	const char *name; /* its source text, or NULL */
	bool is_own;	  /* text that the script wrote itself: none of it was traced */
	size_t size;	  /* of what is pointed to, with a string's NUL; 0 for a scalar */
	union {
		int64_t integer;
		const char *text;
		const struct call_stack *stack;
		const uint8_t *bytes; /* of every other type */
	};
};

/* The type of a string that the VM makes for itself. */
extern const struct type datum_text_type;

static inline bool type_has_frames(const struct type *type)
{
	return type->kind == TYPE_STACK || type->kind == TYPE_USTACK || type->kind == TYPE_SYMBOL;
}

static inline size_t call_stack_size(uint64_t depth)
{
	return sizeof(struct call_stack) + depth * sizeof(uint64_t);
}

/* A string, a char array, or a byte array that has only printable characters and then zeros. */
bool datum_is_text(const struct datum *datum);
/* The host's name for it, or "..." for FRAME_CUT. */
struct symbol_name address_name(struct host *host, uint64_t address_space, uint64_t address);
/* Whether it has no symbol, but an offset that is the file's own address, as addr2line takes it. */
bool is_place_in_file(struct symbol_name name);
/* Appends module`function+0x10, or as much of that as is known and as `style` asks for. */
void address_spell(struct strbuf *out, struct host *host, uint64_t address_space, uint64_t address,
		   enum symbol_style style);
/* The same for one frame of a stack or a symbol. */
void datum_spell_frame(struct strbuf *out, struct host *host, const struct datum *datum,
		       size_t frame);
