/*
 * entry.h - the entries of a recording: what the VM was given, in the order in which it ran.
 *
 * Each has a turn: the latest timestamp that had run by then. A firing that came late has a turn
 * after its own timestamp. A replay goes by turns, so ticks fall where they did in the live run.
 */
#pragma once

#include "backend-tracefs/record/setup.h"
#include "dcore/host/host.h"

enum entry_kind {
	ENTRY_START = 0, /* as a firing of no probe, in the tracer */
	ENTRY_FIRING = 1,
	ENTRY_STOP = 2,	  /* the time of END */
	ENTRY_CLOCK = 3,  /* only a turn: every tick up to it has fired */
	ENTRY_NAME = 4,	  /* of an address */
	ENTRY_THREAD = 5, /* has gone, or has a new id */
	ENTRY_DROPS = 6,
	ENTRY_NOTICE = 7,
	ENTRY_REPORT = 8, /* the VM's own drops are told now */
	ENTRY_EXIT = 9,	  /* of a target */
	ENTRY_PROBE = 10, /* one that -Z has found in a file that was loaded late */
	ENTRY_LOSS = 11,
	ENTRY_CHECKPOINT = 12,
	ENTRY_FILE = 13, /* these three are for --sysroot */
	ENTRY_MAPPING = 14,
	ENTRY_STACK = 15,
};

/* Questions to the host that are not facts. */
enum {
	ASK_MEMORY = FACT_COUNT + 1,
	ASK_SIGNAL
};

enum answer_kind {
	ANSWER_NUMBER = 0,
	ANSWER_TEXT = 1,
	ANSWER_FAILURE = 2, /* the text says why */
	ANSWER_BYTES = 3,
	ANSWER_LAST_BYTES = 4, /* the next could not be read */
	ANSWER_KINDS
};

struct answer {
	unsigned question; /* a fact, or one of those above */
	int64_t index;	   /* its argument, or the address */
	enum answer_kind kind;
	union scalar_or_text value; /* bytes are in `text` */
	size_t size;
};

typedef VEC(struct answer) answer_list;

/* The question as it is filed: the name of the thread that fired is simply execname. */
struct answer answer_question(const struct firing *firing, enum fact fact, int64_t index);
const struct answer *answer_find(const answer_list *answers, unsigned question, int64_t index);
/* As host->fact. */
const char *answer_give(const struct answer *answer, union scalar_or_text *value);
/* As host->read_kernel, with the count in `*size`. False if no answer covers the read. */
bool answer_read(const answer_list *answers, uint64_t address, void *bytes, size_t *size);

/* `slots` are those to keep. The firing's user stack must have been walked. */
void firing_write(struct strbuf *out, const struct firing *firing, uint64_t turn, uint64_t slots,
		  const answer_list *answers);

/* Points into the entry that it was read from. Starts zeroed, and can be used again. */
struct saved_firing {
	struct firing firing;
	answer_list answers;
	VEC(struct snapshot) snapshots;
	VEC(uint64_t) frames;
	size_t slot_count;
};

void firing_read(struct saved_firing *saved, struct cursor *cursor, uint64_t turn,
		 const struct setup *setup);
void saved_firing_free(struct saved_firing *saved);

static inline bool fact_is_text(enum fact fact)
{
	return !strcmp(fact_infos[fact].type_name, "string");
}
