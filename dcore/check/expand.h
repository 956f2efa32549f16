/*
 * expand.h - what inlines and translators share.
 *
 * Both are expanded where they are used, from their text and in their own scope, so that later
 * stages see only what a clause really reads.
 */
#pragma once

#include "dcore/check/convert.h"

struct ir *check_in_scope(struct checker *checker, struct scope *scope,
			  const struct binding *bindings, const struct ast *ast);
/* A value that can be used any number of times. What must run once for it joins `setup`. */
struct ir *repeatable(struct checker *checker, struct ir *value, struct ir **setup);
/* Gives the value exactly the declared type. */
struct ir *declared_as(struct checker *checker, struct ir *value, const struct type *type);
/* Errors, here and when it runs, should point at the script and not into a library. */
struct ir *used_at(struct checker *checker, struct ir *value, const struct scope *scope,
		   struct loc loc);
/* Stands for any value of the type, in IR that is then thrown away. */
struct ir *placeholder(struct checker *checker, const struct type *type, struct loc loc);
