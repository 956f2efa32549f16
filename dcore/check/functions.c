/* functions.c - the prototype of each built-in function. */
#include "dcore/check/call.h"

/* The count is of the parameters that must be given. */
#define SUBROUTINE(spelling, identifier, type, count, ...)                         \
	.name = (spelling), .class = FUNCTION_SUBROUTINE, .id = SUBR_##identifier, \
	.result = (type), .required = (count), .parameters = { __VA_ARGS__ }
#define ACTION(spelling, identifier, bits, count, ...)                                             \
	.name = (spelling), .class = FUNCTION_ACTION, .id = ACTION_##identifier, .traits = (bits), \
	.required = (count), .parameters = { __VA_ARGS__ }
#define ON_AGGREGATION(stem)                                                         \
	.finish = finish_aggregation_action, .aggregation_tag = "D_" stem "_AGGARG", \
	.undefined_tag = "D_" stem "_AGGBAD"
#define AGGREGATING(spelling, identifier, count, ...)                              \
	.name = (spelling), .class = FUNCTION_AGGREGATING, .id = AGG_##identifier, \
	.traits = TRAIT_AGGREGATES | TRAIT_RECORDS, .required = (count),           \
	.parameters = { __VA_ARGS__ }
#define STACK(spelling, kind, ...)                                                         \
	.name = (spelling), .class = FUNCTION_OTHER, .id = (kind), .finish = finish_stack, \
	.parameters = { __VA_ARGS__ }
#define SYMBOL(spelling, style)                                                              \
	.name = (spelling), .class = FUNCTION_OTHER, .id = (style), .finish = finish_symbol, \
	.required = 1, .parameters = { "uintptr_t" }
#define IN_LIBRARY(spelling, parameter)                                                          \
	.name = (spelling), .class = FUNCTION_OTHER, .finish = finish_in_library, .required = 1, \
	.parameters = { parameter }
#define REFUSED(spelling, reason, bits, count, ...)                                         \
	.name = (spelling), .class = FUNCTION_OTHER, .refusal = (reason), .traits = (bits), \
	.required = (count), .parameters = { __VA_ARGS__ }

#define DESTROYS (TRAIT_DESTRUCTIVE | TRAIT_RECORDS)

static const char too_late[] = "a clause runs after its event, so it cannot change what happened";
static const char no_walks[] = "ftrace copies from fixed offsets, and cannot walk a list";
static const char no_streams[] = "Linux has no STREAMS";

const struct function functions[] = {
	{ SUBROUTINE("alloca", ALLOCA, "void *", 1, "size_t"), .traits = TRAIT_EFFECT,
	  .finish = finish_allocation },
	{ SUBROUTINE("basename", BASENAME, "string", 1, "string") },
	{ SUBROUTINE("bcopy", BCOPY, "void", 3, "void *", "void *", "size_t"),
	  .traits = TRAIT_EFFECT, .finish = finish_copy },
	{ SUBROUTINE("cleanpath", CLEANPATH, "string", 1, "string") },
	{ SUBROUTINE("copyin", COPYIN, "void *", 2, "uintptr_t", "size_t"),
	  .finish = finish_allocation },
	{ SUBROUTINE("copyinstr", COPYINSTR, "string", 1, "uintptr_t", "size_t") },
	{ SUBROUTINE("copyinto", COPYINTO, "void", 3, "uintptr_t", "size_t", "void *"),
	  .traits = TRAIT_EFFECT, .finish = finish_copy },
	{ SUBROUTINE("d_path", D_PATH, "string", 1, "struct path *") },
	{ SUBROUTINE("__path_part", D_PATH, "string", 2, "struct path *", "int") },
	{ SUBROUTINE("dirname", DIRNAME, "string", 1, "string") },
	{ SUBROUTINE("getmajor", GETMAJOR, "major_t", 1, "dev_t") },
	{ SUBROUTINE("getminor", GETMINOR, "minor_t", 1, "dev_t") },
	{ SUBROUTINE("htonl", HTONL, "uint32_t", 1, "uint32_t") },
	{ SUBROUTINE("htonll", HTONLL, "uint64_t", 1, "uint64_t") },
	{ SUBROUTINE("htons", HTONS, "uint16_t", 1, "uint16_t") },
	{ SUBROUTINE("index", INDEX, "int", 2, "string", "string", "int") },
	{ SUBROUTINE("inet_ntoa", INET_NTOA, "string", 1, "void *") },
	{ SUBROUTINE("inet_ntoa6", INET_NTOA6, "string", 1, "struct in6_addr *", "int"),
	  .finish = finish_inet_ntoa6 },
	{ SUBROUTINE("inet_ntop", INET_NTOP, "string", 2, "int", "void *") },
	{ SUBROUTINE("json", JSON, "string", 2, "string", "string") },
	{ SUBROUTINE("link_ntop", LINK_NTOP, "string", 2, "int", "void *") },
	{ SUBROUTINE("lltostr", LLTOSTR, "string", 1, "int64_t", "int") },
	{ SUBROUTINE("ntohl", NTOHL, "uint32_t", 1, "uint32_t") },
	{ SUBROUTINE("ntohll", NTOHLL, "uint64_t", 1, "uint64_t") },
	{ SUBROUTINE("ntohs", NTOHS, "uint16_t", 1, "uint16_t") },
	{ SUBROUTINE("rand", RAND, "int", 0, NULL), .traits = TRAIT_EFFECT },
	{ SUBROUTINE("rindex", RINDEX, "int", 2, "string", "string", "int") },
	{ SUBROUTINE("speculation", SPECULATION, "int", 0, NULL), .traits = TRAIT_EFFECT },
	{ SUBROUTINE("strchr", STRCHR, "string", 2, "string", "char") },
	{ SUBROUTINE("strjoin", STRJOIN, "string", 2, "string", "string") },
	{ SUBROUTINE("strlen", STRLEN, "size_t", 1, "string") },
	{ SUBROUTINE("strrchr", STRRCHR, "string", 2, "string", "char") },
	{ SUBROUTINE("strstr", STRSTR, "string", 2, "string", "string") },
	{ SUBROUTINE("strtok", STRTOK, "string", 2, "string", "string"), .traits = TRAIT_EFFECT },
	{ SUBROUTINE("strtoll", STRTOLL, "int64_t", 1, "string", "int") },
	{ SUBROUTINE("substr", SUBSTR, "string", 2, "string", "int", "int") },
	{ SUBROUTINE("tolower", TOLOWER, "string", 1, "string") },
	{ SUBROUTINE("toupper", TOUPPER, "string", 1, "string") },

	{ ACTION("clear", CLEAR, TRAIT_RECORDS, 1, AGGREGATION), ON_AGGREGATION("CLEAR") },
	{ ACTION("commit", COMMIT, TRAIT_COMMITS, 1, "int") },
	{ ACTION("denormalize", DENORMALIZE, TRAIT_RECORDS, 1, AGGREGATION),
	  ON_AGGREGATION("NORMALIZE") },
	{ ACTION("discard", DISCARD, 0, 1, "int") },
	{ ACTION("exit", EXIT, TRAIT_RECORDS | TRAIT_EXITS, 1, "int") },
	{ ACTION("freopen", FREOPEN, DESTROYS, 1, "string", ANY_MORE), .finish = finish_formatted },
	{ ACTION("ftruncate", FTRUNCATE, TRAIT_RECORDS, 0, NULL) },
	{ ACTION("normalize", NORMALIZE, TRAIT_RECORDS, 2, AGGREGATION, "int64_t"),
	  ON_AGGREGATION("NORMALIZE") },
	{ ACTION("print", PRINT, TRAIT_RECORDS, 1, ANY), .finish = finish_print },
	{ ACTION("printa", PRINTA, TRAIT_RECORDS, 1, ANY_MORE), .finish = finish_printa,
	  .undefined_tag = "D_PRINTA_AGGBAD" },
	{ ACTION("printf", PRINTF, TRAIT_RECORDS, 1, "string", ANY_MORE),
	  .finish = finish_formatted },
	{ ACTION("raise", RAISE, DESTROYS, 1, "int") },
	{ ACTION("repeat", REPEAT, 0, 0, NULL) },
	{ ACTION("setopt", SETOPT, TRAIT_RECORDS, 1, "string", "string") },
	{ ACTION("snapshot", SNAPSHOT, 0, 0, NULL) },
	{ ACTION("speculate", SPECULATE, TRAIT_SPECULATES, 1, "int") },
	{ ACTION("stop", STOP, DESTROYS, 0, NULL) },
	{ ACTION("system", SYSTEM, DESTROYS, 1, "string", ANY_MORE), .finish = finish_formatted },
	{ ACTION("trace", TRACE, TRAIT_RECORDS, 1, ANY), .finish = finish_trace },
	{ ACTION("tracemem", TRACEMEM, TRAIT_RECORDS, 2, ANY, "size_t", "size_t"),
	  .finish = finish_tracemem },
	{ ACTION("trunc", TRUNC, TRAIT_RECORDS, 1, AGGREGATION, "int64_t"),
	  ON_AGGREGATION("TRUNC") },
	{ ACTION("trunceach", TRUNCEACH, TRAIT_RECORDS, 2, AGGREGATION, "int64_t"),
	  ON_AGGREGATION("TRUNC") },

	{ AGGREGATING("avg", AVG, 1, ANY) },
	{ AGGREGATING("count", COUNT, 0, NULL) },
	{ AGGREGATING("llquantize", LLQUANTIZE, 5, ANY, ANY, ANY, ANY, ANY, "int64_t") },
	{ AGGREGATING("lquantize", LQUANTIZE, 3, ANY, ANY, ANY, ANY, "int64_t") },
	{ AGGREGATING("max", MAX, 1, ANY) },
	{ AGGREGATING("min", MIN, 1, ANY) },
	{ AGGREGATING("quantize", QUANTIZE, 1, ANY, "int64_t") },
	{ AGGREGATING("stddev", STDDEV, 1, ANY) },
	{ AGGREGATING("sum", SUM, 1, ANY) },

	{ STACK("jstack", TYPE_USTACK, "int64_t", "int64_t") },
	{ STACK("stack", TYPE_STACK, "int64_t") },
	{ STACK("ustack", TYPE_USTACK, "int64_t", "int64_t") },
	{ SYMBOL("func", SYMBOL_FUNCTION) },
	{ SYMBOL("mod", SYMBOL_MODULE) },
	{ SYMBOL("sym", SYMBOL_FUNCTION) },
	{ SYMBOL("uaddr", IN_PROCESS + SYMBOL_ADDRESS) },
	{ SYMBOL("ufunc", IN_PROCESS + SYMBOL_FUNCTION) },
	{ SYMBOL("umod", IN_PROCESS + SYMBOL_MODULE) },
	{ SYMBOL("usym", IN_PROCESS + SYMBOL_FUNCTION) },

	{ .name = "argdefault",
	  .class = FUNCTION_OTHER,
	  .finish = finish_argdefault,
	  .required = 2,
	  .parameters = { ANY, ANY } },
	{ .name = "enumname",
	  .class = FUNCTION_OTHER,
	  .finish = finish_enumname,
	  .required = 1,
	  .parameters = { ANY } },
	{ .name = "hasprobe",
	  .class = FUNCTION_OTHER,
	  .finish = finish_hasprobe,
	  .required = 1,
	  .parameters = { "string" } },

	/* For the library: the second, if the first needs a member that this kernel lacks. */
	{ .name = "__or_else",
	  .class = FUNCTION_OTHER,
	  .finish = finish_argdefault,
	  .required = 2,
	  .parameters = { ANY, ANY } },
	/* For the library: an inline's key, which must be a constant. */
	{ .name = "__constant_index",
	  .class = FUNCTION_OTHER,
	  .finish = finish_constant_index,
	  .required = 1,
	  .parameters = { ANY } },
	/* For the library: the value of a member that Linux cannot give, with the reason. */
	{ .name = "__refuse",
	  .class = FUNCTION_OTHER,
	  .finish = finish_refusal,
	  .required = 1,
	  .parameters = { "string" } },
	{ REFUSED("breakpoint", too_late, DESTROYS, 0, NULL) },
	{ REFUSED("chill", too_late, DESTROYS, 1, "int") },
	{ REFUSED("copyout", too_late, DESTROYS, 3, "void *", "uintptr_t", "size_t") },
	{ REFUSED("copyoutstr", too_late, DESTROYS, 3, "string", "uintptr_t", "size_t") },
	{ REFUSED("panic", too_late, DESTROYS, 0, NULL) },
	{ REFUSED("return", too_late, DESTROYS, 1, "int") },
	{ REFUSED("ddi_pathname", no_walks, 0, 2, "void *", "int64_t") },
	{ REFUSED("pcap", no_walks, TRAIT_RECORDS, 2, "void *", "int") },
	{ REFUSED("msgdsize", no_streams, 0, 1, "void *") },
	{ REFUSED("msgsize", no_streams, 0, 1, "void *") },
	{ IN_LIBRARY("mutex_owned", "struct mutex *") },
	{ IN_LIBRARY("mutex_owner", "struct mutex *") },
	{ IN_LIBRARY("mutex_type_adaptive", "struct mutex *") },
	{ IN_LIBRARY("mutex_type_spin", "struct mutex *") },
	{ IN_LIBRARY("rw_iswriter", "void *") },
	{ IN_LIBRARY("rw_read_held", "void *") },
	{ IN_LIBRARY("rw_write_held", "void *") },
	{ 0 }
};

const char *subroutine_name(enum subroutine subroutine)
{
	const struct function *function = functions;

	while (function->class != FUNCTION_SUBROUTINE || function->id != (int)subroutine)
		function++;
	return function->name;
}
