/* compile.h - from D source to a checked program. */
#pragma once

#include "dcore/ir/program.h"

/* Which part a description with no colon names: -P, -m, -f, -n, or -i for an id. */
enum description_part {
	PART_PROVIDER,
	PART_MODULE,
	PART_FUNCTION,
	PART_NAME,
	PART_ID
};

enum source_role {
	SOURCE_SCRIPT,	  /* -s */
	SOURCE_ONE_LINER, /* the last clause may lack its braces */
	SOURCE_LIBRARY,	  /* declarations only */
};

struct source {
	const char *name; /* for errors */
	const char *text;
	size_t length;
	enum source_role role;
	enum description_part part;
	size_t matched; /* set by compile(): enablings made for this source */
};

struct compile_request {
	struct source *sources;
	size_t source_count;
	char *const *arguments; /* $0, $1, ... */
	size_t argument_count;
	int64_t target;		 /* $target */
	struct options *options; /* pragmas change them */
	struct provider *const *providers;
	size_t provider_count;
	struct kernel_names *kernel_names; /* or NULL */
};

/* Parses every source before it matches any probe. The program keeps its own copy of the text. */
struct program *compile(const struct compile_request *request, struct diag *diag);
