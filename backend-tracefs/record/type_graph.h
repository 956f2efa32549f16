/*
 * type_graph.h - D types to bytes and back.
 *
 * One kernel struct leads to thousands, so one whose members nobody has looked at keeps only its
 * name and size. Types are referred to by number, and 0 is none.
 */
#pragma once

#include "backend-tracefs/offline/input/wire.h"
#include "dcore/base/table.h"
#include "dcore/base/vec.h"
#include "dcore/types/type.h"

/* Starts zeroed. */
struct type_writer {
	struct table numbers;
	VEC(const struct type *) all;
	struct strbuf outlines;
};

/* The number of a type, which may be NULL. */
uint64_t type_writer_add(struct type_writer *writer, const struct type *type);
/* Appends every type that was added and those that they lead to, and frees the writer. */
void type_writer_finish(struct type_writer *writer, struct strbuf *out);

struct type_list {
	const struct type **types;
	size_t count;
};

/* Fails for types that no compiler could have made. */
struct type_list type_list_take(struct cursor *cursor, struct arena *arena);
const struct type *type_take(struct cursor *cursor, struct type_list list);

/* Looks at the members of a type and of all that it holds. `seen` is a table of anything. */
void type_load_whole(const struct type *type, struct table *seen);
