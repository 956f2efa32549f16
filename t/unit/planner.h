/* planner.h - compiles and plans a D program for a saved kernel, and says what came of it. */
#pragma once

#include "dcore/base/alloc.h"
#include "dcore/base/strbuf.h"

/* The names of the descriptions in t/kernels/, oldest first; then NULL. */
extern const char *const saved_kernels[];

struct planned {
	struct strbuf refusal; /* empty if the program was planned */
	struct strbuf places;  /* for each clause, "kernel" or why not; parted by "; " */
	struct strbuf routes;  /* lines of "NEED: ROUTE", then ": OBSTACLE" if it was passed over */
	struct strbuf writes;  /* lines of "PATH TEXT" */
	struct strbuf undos;   /* the same, for the steps that are taken back by a write */
};

/* See described_system.h for `amendments`, which may be NULL. $target is 100, and the tracer 1. */
struct planned plan_for_kernel(const char *kernel, const char *amendments, const char *text);
void planned_free(struct planned *planned);
#define PLANNED(name, ...) \
	__attribute__((cleanup(planned_free))) struct planned name = plan_for_kernel(__VA_ARGS__)

/* For amendments: an event's lines, and one of its fields. */
#define SAVED_FIELD(declaration, offset, size, is_signed) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #is_signed ";\n"
#define SAVED_COMMON_FIELDS                                        \
	SAVED_FIELD("unsigned short common_type", 0, 2, 0)         \
	SAVED_FIELD("unsigned char common_flags", 2, 1, 0)         \
	SAVED_FIELD("unsigned char common_preempt_count", 3, 1, 0) \
	SAVED_FIELD("int common_pid", 4, 4, 1)
#define SAVED_EVENT(group, name, id, fields)                                                      \
	"event " group "\nname: " name "\nID: " #id "\nformat:\n" SAVED_COMMON_FIELDS "\n" fields \
	"\nprint fmt: \"\"\n"

/* For cmocka tests. Each shows the whole text when it fails. */
void assert_holds(const struct strbuf *text, const char *part);
void assert_lacks(const struct strbuf *text, const char *part);
