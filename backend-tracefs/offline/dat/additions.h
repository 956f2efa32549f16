/*
 * additions.h - reads what --record adds to a trace.dat: sections of dtracefs's own, called blocks,
 * which trace-cmd skips. docs/recording-format.md has their layout.
 *
 * They are written as the run goes and each stands alone, so they can be read from a file that was
 * never finished, or from a pipe as they come. Each has a checksum, and damage costs only the
 * blocks that it touches.
 */
#pragma once

#include "backend-tracefs/offline/dat/dat_format.h"
#include "backend-tracefs/offline/input/cursor.h"
#include "backend-tracefs/offline/input/pipe_window.h"
#include "backend-tracefs/offline/input/recording.h"

struct capture_file;
struct dat_file;

struct additions {
	const struct dat_file *file; /* NULL for a stream */
	const struct input_file *input;
	struct pipe_window *pipe; /* of a stream that is still coming, which allows one walk */
	bool is_swapped;	  /* the headers of the blocks */
	uint64_t start;		  /* of a walk's first block */
	uint32_t version;
	struct span setup;
	VEC(struct stream_id) streams;
	struct diag *damage; /* that is in no block */
};

/* One pass over the blocks of a kind. It starts zeroed. */
struct addition_walk {
	struct strbuf bytes; /* of the current block */
	uint64_t place;	     /* in the file, of the same */
	bool follows_gap;    /* damage came before it; the reader clears this */
	bool has_wrapped;    /* round the end of a ring */
	bool has_ended;	     /* before its last block */
	bool is_cut;	     /* it is a stream that has, and not because it was left */
	uint64_t offset, first_damage;
	size_t released;
};

bool additions_are_in(const struct dat_file *file);
/* Also lists the threads that there were at the start. */
int additions_open(struct additions *additions, const struct dat_file *file,
		   struct capture_file *capture, struct diag *diag);
void additions_free(struct additions *additions);

/* These three are for the reader of a stream, which fills in the additions itself. */
struct cursor additions_at(const struct additions *additions, uint64_t offset, size_t least_size);
int additions_check_version(const struct additions *additions, struct diag *diag);
/* Later walks begin after it. */
bool additions_take_setup(struct additions *additions, struct addition_walk *walk,
			  struct arena *arena);

bool additions_next(const struct additions *additions, struct addition_walk *walk, uint32_t kind);
/* For a block whose contents make no sense. */
void addition_walk_note_damage(struct addition_walk *walk);
/* What a source returns once the walk has ended. */
enum source_status addition_walk_end(const struct additions *additions,
				     const struct addition_walk *walk, struct diag *diag);

/* The kernel's records in one of `streams`. Its losses have no count: the entries have that. */
struct stream *additions_open_stream(const struct additions *additions, size_t index);
