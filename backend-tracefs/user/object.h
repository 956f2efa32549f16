/*
 * object.h - a program or library file, and its symbols.
 *
 * The file is read and never mapped, since anyone may cut it short while it is in use here.
 * An address is the file's own, as its symbols give them, unless it is called an offset.
 */
#pragma once

#include <gelf.h>

#include "backend-tracefs/arch/instruction_set.h"
#include "dcore/base/arena.h"
#include "dcore/base/table.h"
#include "dcore/base/vec.h"

#define DEBUG_FOLDER "/usr/lib/debug"

struct user_symbol {
	uint64_t address, size;
	const char *name;
	const char *demangled; /* reach it through symbol_title() */
	uint8_t type, binding; /* STT_FUNC, STB_WEAK and so on */
	bool is_thumb;
};

/* By address. Of several names for one address, the best known comes first. */
typedef VEC(struct user_symbol) user_symbol_list;

struct object {
	const char *path; /* as the process knows it */
	const char *name; /* the last part of that */
	uint64_t inode;
	dev_t device; /* known once it is open */
	int fd;	      /* -1 until it is opened */
	Elf *elf;     /* NULL if it is not open, no ELF file, or past elf_limits.h */
	GElf_Ehdr header;
	const struct instruction_set *code; /* NULL unless it is of a known kind */
	struct arena arena;

	VEC(GElf_Phdr) segments;
	const char *build_id;	   /* reach it through object_build_id() */
	struct object *debug_file; /* from a sysroot: has the symbols and .debug_frame; or NULL */
	/* Where else its debug file may be: under a process's root, and in a sysroot. */
	int32_t mapper;
	const struct sysroot *sysroot;
	bool is_checked_for_go, has_go_code;
	bool has_symbols;
	user_symbol_list symbols;
	struct frame_rules *frame_rules; /* see frame_rules.h */
	struct {
		bool is_known, uses_registers;
		uint64_t start, end;
	} go; /* see go.h */
};

struct object *object_create(const char *path, uint64_t inode);
/* For its symbols, on another thread. It reads through the first one's descriptor. */
struct object *object_twin(const struct object *object);
void object_free(struct object *object);
/* Does nothing unless the path leads to a file that holds data. */
void object_open(struct object *object, const char *path, bool checks_inode);
void object_close(struct object *object);
/* In hexadecimal; empty if it has none, or is not open. */
const char *object_build_id(struct object *object);
/* Both must be open. */
bool object_is_same_file(const struct object *a, const struct object *b);
/* The kernel gives every process the same one. */
void object_open_vdso(struct object *object);

static inline unsigned object_word_size(const struct object *object)
{
	return object->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
}

/* Both return false for what no segment loads from the file. */
bool object_offset_of(const struct object *object, uint64_t address, uint64_t *offset);
bool object_read(const struct object *object, uint64_t address, void *bytes, size_t size);
/* NULL if there is none. */
Elf_Scn *object_section(const struct object *object, const char *name, GElf_Shdr *header);
/* Whether the file has that section's bytes. */
bool object_holds(const struct object *object, const char *section);

/* Where the loader puts what the IFUNC at an address has chosen, or 0. */
uint64_t object_ifunc_slot(const struct object *object, uint64_t resolver);

/* Functions and data, with those of a separate debug file. */
const user_symbol_list *object_symbols(struct object *object);
/* A function's end counts as part of it, since a call that never returns can come last. */
struct user_symbol *object_symbol_at(struct object *object, uint64_t address);
struct user_symbol *object_symbol_named(struct object *object, const char *name);
/* Whether no global name is among those of an address. One makes the compiler keep to the ABI. */
bool object_is_local(struct object *object, uint64_t address);
/* The address of a variable that the file offers to the loader, or 0. */
uint64_t object_exported_data(const struct object *object, const char *name);
/* Whether it is the rarely run part of a function, which is jumped to and not called. */
bool symbol_is_cold_part(const struct user_symbol *symbol);
/* The name for people: C++ and Rust are demangled, without parameters. */
const char *symbol_title(struct object *object, struct user_symbol *symbol);
