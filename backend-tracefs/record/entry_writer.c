#include "backend-tracefs/record/entry_writer.h"

void entry_writer_end_block(struct entry_writer *writer)
{
	if (!writer->blocks || !writer->block.length)
		return;
	block_writer_add(writer->blocks, ADDITION_ENTRIES, writer->block.bytes,
			 writer->block.length);
	strbuf_truncate(&writer->block, 0);
	writer->block_turn = 0;
}

struct strbuf *entry_begin(struct entry_writer *writer, enum entry_kind kind)
{
	strbuf_truncate(&writer->entry, 0);
	wire_put(&writer->entry, kind);
	return &writer->entry;
}

void entry_end(struct entry_writer *writer)
{
	wire_put(&writer->block, writer->turn - writer->block_turn);
	wire_put_bytes(&writer->block, writer->entry.bytes, writer->entry.length);
	writer->last_turn = writer->block_turn = writer->turn;
	writer->has_news = true;
	writer->count++;
	if (writer->blocks && writer->block.length >= writer->blocks->block_size)
		entry_writer_end_block(writer);
}

void entry_add(struct entry_writer *writer, enum entry_kind kind, uint64_t number)
{
	wire_put(entry_begin(writer, kind), number);
	entry_end(writer);
}

/* A replay fires a tick only if some entry is as late. */
void entry_writer_flush(struct entry_writer *writer)
{
	if (writer->turn > writer->last_turn)
		entry_add(writer, ENTRY_CLOCK, 0);
	entry_writer_end_block(writer);
	writer->has_news = false;
}

void entry_writer_free(struct entry_writer *writer)
{
	strbuf_free(&writer->entry);
	strbuf_free(&writer->block);
}
