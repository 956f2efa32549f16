/* conversion.h - a parsed format string. */
#pragma once

#include "dcore/format/format.h"
#include "dcore/format/net_names.h"

enum {
	LARGEST_FIELD = 65535, /* the limit on a width or a precision */
	FIELD_FROM_ARGUMENT = -1,
};

enum conversion_class {
	CONVERTS_INTEGER,
	CONVERTS_CHARACTER,
	CONVERTS_FLOAT,
	CONVERTS_TEXT,
	CONVERTS_WIDE, /* %wc and %ws */
	CONVERTS_TIME,
	CONVERTS_ADDRESS,
	CONVERTS_STACK,
	CONVERTS_HOST,
	CONVERTS_PORT,
};

struct conversion {
	const char *prefix; /* the plain text before it */
	enum conversion_class class;
	char letter;
	char flags[8];		       /* as C's printf takes them, but for '-' */
	bool is_left_aligned;	       /* - */
	bool is_aggregated;	       /* @ */
	int width, precision;	       /* 0 for none, as in DTrace */
	const struct net_names *names; /* for a host or a port */
};

struct format {
	struct conversion *conversions;
	size_t count;
	const char *suffix;
	enum format_use *uses; /* for each argument */
};

struct format *format_parse(struct arena *arena, const char *text, struct loc loc,
			    struct diag *diag);
