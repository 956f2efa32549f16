#include "dcore/ir/fact.h"

const struct fact_info fact_infos[FACT_COUNT] = {
#define FACT(identifier, name, type, shape) { name, type, FACT_SHAPE_##shape },
#include "dcore/ir/facts.def"
#undef FACT
};
