/* convert.h - which types fit together, and the conversions between them. */
#pragma once

#include "dcore/check/node.h"

/* Typedefs aside, and taking a struct's tag at its word. */
bool types_agree(const struct type *a, const struct type *b);
/* A string, a char array or a char pointer. */
bool is_text_type(const struct type *type);
/* Whether assignment could give the value that type. */
bool fits(const struct ir *value, const struct type *type);
/* As by assignment. The value fits, or both types are scalar. */
struct ir *convert(struct checker *checker, struct ir *value, const struct type *type);
struct ir *cast(struct checker *checker, struct ir *value, const struct type *type, struct loc loc);
/* Of a scalar, an array or a string. */
struct ir *to_string(struct checker *checker, struct ir *value);
/* C's integer promotion, and its usual arithmetic conversions. */
const struct type *promoted_type(const struct ir *value);
const struct type *arithmetic_type(const struct ir *a, const struct ir *b);
/* The type in which two values can be compared, or be the arms of ?:. NULL if there is none. */
const struct type *common_type(struct checker *checker, const struct ir *a, const struct ir *b);
