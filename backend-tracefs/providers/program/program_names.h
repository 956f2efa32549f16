/*
 * program_names.h - the types, enumerators and variables of traced programs, for the compiler.
 *
 * A scope is searched among the files of the targets and of the processes that pid probes name. As
 * a model, it gives a variable's address in the process that a probe fired in.
 */
#pragma once

#include "backend-tracefs/capture/program_variables.h"
#include "backend-tracefs/providers/program/programs.h"

struct debug_info;
struct program_names;

struct program_names *program_names_create(struct provider_context *context);
/* It frees all of this. */
struct model *program_names_model(struct program_names *names);
struct program_variables *program_names_variables(struct program_names *names);
struct program_finder *program_names_finder(struct program_names *names);
/* Has the files that a provider knows searched too. */
void program_names_add_provider(struct program_names *names, struct program_provider *provider);
/* Opened on first use. */
struct debug_info *program_names_debug_info(struct program_names *names, struct object *object);
