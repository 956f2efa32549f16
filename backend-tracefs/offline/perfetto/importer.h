/* importer.h - the state of reading a Perfetto trace, for the files that do it. */
#pragma once

#include "backend-tracefs/offline/input/spill_file.h"
#include "backend-tracefs/offline/perfetto/event_kinds.h"
#include "backend-tracefs/offline/perfetto/running.h"
#include "backend-tracefs/offline/text/text_formats.h"

/* The packets of one writer. */
struct sequence {
	uint32_t id;
	unsigned buffer;
	bool has_bundles;     /* so far */
	bool has_its_start;   /* Perfetto's ring buffer has not overwritten that */
	struct table symbols; /* of const char *, by interned id */
};

/* One CPU's bundles in one sequence. */
struct cpu_stream {
	size_t index;
	uint32_t sequence;
	int cpu;
	bool has_begun;
	bool follows_loss; /* and nothing since */
	struct running running;
};

struct importer {
	struct capture_file *capture;
	struct diag *diag;
	struct spill_file *spill; /* NULL in the first pass */
	struct text_formats formats;
	struct event_kinds kinds;
	struct thread_names names;
	struct table sequences; /* by id */
	struct table streams;	/* by sequence and CPU */
	VEC(struct stream_id) stream_ids;
	struct text_event event;
	struct strbuf record;

	/* What the first pass finds. */
	bool has_symbols;
	bool has_old_states; /* prev_state has the bits of a kernel before 4.14 */
	bool was_overwritten, has_losses;
};

/* bundle.c: learns or converts an FtraceEventBundle. False if it is damaged. */
bool bundle_read(struct importer *importer, struct sequence *sequence, struct span bundle);
/* Records are missing after those that the stream has had. */
void stream_note_loss(struct importer *importer, struct cpu_stream *stream);
