/* fact.h - the rows of facts.def. */
#pragma once

#include <stdint.h>

enum fact {
#define FACT(identifier, name, type, shape) FACT_##identifier,
#include "dcore/ir/facts.def"
#undef FACT
	FACT_COUNT
};

/* The VM answers those before it. */
#define FIRST_HOST_FACT FACT_WALLTIMESTAMP

/* For a set of the host's facts. It is 0 for the VM's. */
#define FACT_BIT(fact) ((fact) < FIRST_HOST_FACT ? 0 : UINT64_C(1) << ((fact)-FIRST_HOST_FACT))
_Static_assert(FACT_COUNT - FIRST_HOST_FACT <= 64, "a set of facts is one word");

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
