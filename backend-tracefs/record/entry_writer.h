/* entry_writer.h - gathers a recording's entries into blocks, and writes those. */
#pragma once

#include "backend-tracefs/record/block_writer.h"
#include "backend-tracefs/record/entry.h"

/* Starts zeroed. */
struct entry_writer {
	struct block_writer *blocks; /* while it is NULL, the entries are held back */
	uint64_t turn;		     /* of the next entry; the caller's to set */
	uint64_t last_turn;	     /* of the last */
	uint64_t block_turn;	     /* of the last in the block, or 0 */
	uint64_t count;
	bool has_news; /* entries since the last flush */
	struct strbuf entry, block;
};

/* Returns where the rest of the entry goes. */
struct strbuf *entry_begin(struct entry_writer *writer, enum entry_kind kind);
void entry_end(struct entry_writer *writer);
/* A whole entry that is one number. */
void entry_add(struct entry_writer *writer, enum entry_kind kind, uint64_t number);
/* Writes the entries that it holds. A flush also says how far the run has come. */
void entry_writer_end_block(struct entry_writer *writer);
void entry_writer_flush(struct entry_writer *writer);
void entry_writer_free(struct entry_writer *writer);
