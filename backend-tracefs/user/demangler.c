#include "backend-tracefs/user/demangler.h"

#include <errno.h>
#include <libiberty/ansidecl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Keeps out the rest of libiberty, which declares an xmalloc() of its own. */
#define LIBIBERTY_H
#include <libiberty/demangle.h>

#include "dcore/base/text.h"

enum {
	LONGEST_TITLE = 1 << 16,
	BATCH_ROOM = 16 << 20,
	MOST_BATCHES = 64,
	/* Processor time, after which the library is taken to be in a loop. */
	BASE_SECONDS = 2,
	SYMBOLS_PER_SECOND = 10 * 1000,
};

/* What one child leaves in shared memory: a title for each symbol, or an empty one. */
struct batch {
	size_t count, used;
	size_t length; /* of the title that is being made */
	char titles[BATCH_ROOM];
};

bool may_be_mangled(const char *name)
{
	return text_starts_with(name, "_Z") || text_starts_with(name, "_R") ||
	       text_starts_with(name, "_GLOBAL__");
}

static void end_title(struct batch *batch, bool is_whole)
{
	batch->used += is_whole ? batch->length : 0;
	batch->titles[batch->used++] = '\0';
	batch->count++;
}

/* A title that is too long ends the batch. */
static void add_text(const char *text, size_t length, void *context)
{
	struct batch *batch = context;

	if (batch->length + length >= LONGEST_TITLE) {
		end_title(batch, false);
		_exit(0);
	}
	memcpy(batch->titles + batch->used + batch->length, text, length);
	batch->length += length;
}

/* Rust's older names are valid in C++ too, so Rust has the first try. */
static bool demangle(const char *name, struct batch *batch)
{
	batch->length = 0;
	if (rust_demangle_callback(name, DMGL_AUTO, add_text, batch))
		return true;
	batch->length = 0;
	return cplus_demangle_v3_callback(name, DMGL_AUTO, add_text, batch);
}

/* Runs in the child. */
static void fill(struct batch *batch, const struct user_symbol *symbols, size_t count)
{
	rlim_t seconds = BASE_SECONDS + count / SYMBOLS_PER_SECOND;

	/* An open buffer would keep the run's instance from being removed. */
	close_range(0, ~0U, 0);
	prctl(PR_SET_DUMPABLE, 0);
	setrlimit(RLIMIT_CPU, &(struct rlimit){ seconds, seconds });
	for (size_t i = 0; i < count && batch->used + LONGEST_TITLE <= BATCH_ROOM; i++)
		end_title(batch,
			  may_be_mangled(symbols[i].name) && demangle(symbols[i].name, batch));
}

/* Returns whether the child ended by itself. */
static bool fill_in_child(struct batch *batch, const struct user_symbol *symbols, size_t count)
{
	int status;

	batch->count = batch->used = 0;

	pid_t child = fork();

	if (child == 0) {
		fill(batch, symbols, count);
		_exit(0);
	}
	return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}

void demangle_all(user_symbol_list *symbols, struct arena *arena)
{
	struct batch *batch = mmap(NULL, sizeof(*batch), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	bool goes_on = true;

	vec_each(symbol, symbols)
		symbol->demangled = symbol->name;
	if (batch == MAP_FAILED)
		return;
	for (size_t done = 0, round = 0; goes_on && done < symbols->count && round < MOST_BATCHES;
	     round++) {
		const char *title = batch->titles;

		goes_on = fill_in_child(batch, symbols->items + done, symbols->count - done);
		for (size_t i = 0; i < batch->count; i++, done++, title += strlen(title) + 1)
			if (*title)
				symbols->items[done].demangled = arena_strdup(arena, title);
	}
	munmap(batch, sizeof(*batch));
}
