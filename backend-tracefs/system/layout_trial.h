/*
 * layout_trial.h - what a layout test has to work with: kprobes that show where the objects of its
 * own are, and one that reads them.
 *
 * The reader is a kprobe on pipe_ioctl(), which copies the memory at the call's last argument. So
 * it needs no /proc/kcore, and an address that is not mapped is harmless. But a device's registers
 * are mapped, and reading one may not be. So a test follows only the pointers that a function was
 * passed, and those that lie within an object that it has found.
 */
#pragma once

#include "backend-tracefs/kernel/system.h"
#include "backend-tracefs/system/layout_search.h"
#include "backend-tracefs/system/trial.h"

enum {
	MOST_WATCHES = 3,
	WATCHED_ARGUMENTS = 3,
	MOST_TESTED_MEMBERS = 28
};

/* A function whose calls a test looks at. An object that will not outlast the call is copied. */
struct watch {
	enum kernel_function function;
	uint8_t copied; /* the position of the argument that points to it, or 0 */
	int8_t first_word;
	uint8_t word_count;
};

struct watched_call {
	const struct watch *watch;
	uint64_t arguments[1 + WATCHED_ARGUMENTS]; /* by position */
	struct memory_copy copy;
};

struct layout_trial {
	struct trial *trial;
	struct layout_search *search;
	size_t word; /* its size */
	const struct layout_test *test;
	const struct event_format *events[MOST_WATCHES], *reader;
	int pipe[2];
	VEC(struct watched_call) calls;
};

struct layout_test {
	const char *name;
	const char *serves; /* what needs its members, for people */
	/* It runs in a child process. One that cannot go on says why in the trial's diag. */
	void (*run)(struct layout_trial *trial);
	struct watch watches[MOST_WATCHES];
	bool reads_memory;
	enum kernel_member members[MOST_TESTED_MEMBERS + 1]; /* until NO_MEMBER */
	/* Optional. Why it is no use trying, or NULL. */
	const char *(*obstacle)(void);
};

/* Fills in the layout of each of the test's members. Returns why it could not be run, or NULL. */
const char *layout_trial_hold(struct system *system, struct tracefs_instance *tracefs,
			      const struct layout_test *test,
			      struct member_layout layouts[MEMBER_COUNT]);

/* Unless `succeeded`, fails the trial with errno. Returns whether the trial can go on. */
bool layout_step(struct layout_trial *trial, bool succeeded, const char *what);
/* These give an empty call if there has been none. */
struct watched_call first_call(struct layout_trial *trial, enum kernel_function function);
struct watched_call last_call(struct layout_trial *trial, enum kernel_function function);
/* The last whose copy holds the bytes. */
struct watched_call call_holding(struct layout_trial *trial, enum kernel_function function,
				 const void *bytes, size_t size);
/* So that no call up to now is given. */
void forget_calls(struct layout_trial *trial);

/* Whether it may be the address of an object in the kernel. */
bool is_kernel_pointer(const struct layout_trial *trial, uint64_t value);
/* As much as can be read. */
struct memory_copy read_bytes(struct layout_trial *trial, uint64_t address, size_t size);
/* The same from a pointer, if it is one. */
struct memory_copy read_words(struct layout_trial *trial, uint64_t pointer, size_t count);

uint64_t word_at(const struct layout_trial *trial, struct memory_copy copy, int64_t offset);
bool has_word(const struct layout_trial *trial, struct memory_copy copy, uint64_t value);
/* The value of a pointer that has been found, or else 0. */
uint64_t pointer_in(const struct layout_trial *trial, struct memory_copy object,
		    enum kernel_member member);

/* `at` is the offset of each word of the copy in turn. */
#define each_word(at, trial, copy) \
	for (size_t at = 0; (at) + (trial)->word <= (copy).size; (at) += (trial)->word)
