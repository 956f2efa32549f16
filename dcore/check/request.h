/* request.h - all that the compiler is given. */
#pragma once

#include "dcore/ir/program.h"
#include "dcore/syntax/process_ids.h"
#include "dcore/syntax/source.h"

struct compile_request {
	struct source *sources;
	size_t source_count;
	char *const *arguments; /* $0, $1, ... */
	size_t argument_count;
	int64_t target;		       /* $target */
	const struct process_ids *ids; /* or NULL for those of this process */
	struct options *options;       /* pragmas change them */
	struct provider *const *providers;
	size_t provider_count;
	unsigned word_size;		    /* of a long and a pointer, or 0 for 8 */
	struct kernel_names *kernel_names;  /* or NULL */
	const char *const *processor_files; /* of the library, until a NULL; or NULL */
	const char *const *lacks;	    /* as the host has it, or NULL */
	struct strbuf *warnings;	    /* gains whole lines; or NULL */
};
