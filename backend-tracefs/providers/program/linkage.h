/* linkage.h - where the calls and jumps in one of a process's files lead, among all its files. */
#pragma once

#include "backend-tracefs/kernel/name_index.h"
#include "backend-tracefs/providers/program/programs.h"
#include "backend-tracefs/user/callers.h"

/* Reach all but the first through the functions below, which read them on first use. */
struct linked_file {
	struct module module;
	bool has_imports, has_callers, has_exports;
	struct imports imports;
	struct name_index import_names,
		export_names; /* places among its imports, and its symbols */
	struct callers callers;
};

struct linked_address {
	struct linked_file *file;
	uint64_t address;
};

typedef VEC(struct linked_address) linked_address_list;
typedef VEC(struct linked_file *) linked_file_list;

struct linkage {
	struct program_provider *provider;
	struct table files; /* by pid and object */
};

void linkage_init(struct linkage *linkage, struct program_provider *provider);
void linkage_free(struct linkage *linkage);
struct linked_file *linkage_file(struct linkage *linkage, const struct module *module);
/* Appends this file, and the others that its process had when the run began. */
void linkage_list_files(struct linkage *linkage, struct linked_file *file, linked_file_list *files);
struct imports *file_imports(struct linked_file *file);
/* Appends the slots through which the file calls functions of that name. */
void file_list_slots(struct linked_file *file, const char *name, linked_address_list *slots);
const struct callers *file_callers(struct linked_file *file);

/*
 * Fills an empty list with all that a jump may reach, or leaves it empty if that is not known. An
 * import may be bound to any function of its name.
 */
void linkage_resolve(struct linkage *linkage, struct linked_file *file, uint64_t target,
		     uint64_t slot, linked_address_list *places);
