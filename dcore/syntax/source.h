/* source.h - D text as the user gave it. */
#pragma once

#include <stddef.h>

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
