/* fact.h - the rows of facts.def. */
#pragma once

enum fact {
#define FACT(identifier, name, type, shape) FACT_##identifier,
#include "dcore/ir/facts.def"
#undef FACT
	FACT_COUNT
};

enum fact_shape {
	FACT_SHAPE_PLAIN,
	FACT_SHAPE_CALLED
};

struct fact_info {
	const char *name;
	const char *type_name;
	enum fact_shape shape;
};

extern const struct fact_info fact_infos[FACT_COUNT];
