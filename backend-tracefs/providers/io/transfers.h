/*
 * transfers.h - the reads and writes that are under way, and which of them a completion ends.
 *
 * Block events name sectors, not requests. Transfers are merged and split on their way down, so
 * one is over when all of its sectors have completed. A completion can go missing, so among
 * transfers of the same sector and direction it is the newest that ends first.
 */
#pragma once

#include "backend-tracefs/process/files/file.h"
#include "dcore/base/vec.h"

enum {
	SECTOR_SIZE = 512
};

struct extent {
	uint32_t device;
	uint64_t sector, count;
	bool is_write;
};

struct transfer {
	struct extent extent;
	uint64_t serial, time;
	uint64_t remaining; /* sectors */
	int32_t tid;
	int error;
	bool is_async;
	bool is_direct, is_paged; /* of a process's memory; of a file's cache */
	bool is_admitted;	  /* its thread was, when it began: see run_admits() */
	bool is_relayed;	  /* a volume's transfer, as passed on to a device beneath it */
	bool is_superseded;	  /* a later transfer has asked for its first sector */
	struct file *file;	  /* NULL if it has none */
	int64_t offset;
};

typedef VEC(struct transfer) transfer_list;

/* A zeroed one is empty and ready. */
struct transfers {
	VEC(struct transfer *) pending; /* by device, then sector, then age */
	uint64_t serial, longest;
	uint64_t unfinished; /* transfers given up on */
	uint64_t unstarted;  /* completions of sectors that no transfer had asked for */
};

/* Takes over the file. The result lasts until the next change. */
const struct transfer *transfers_start(struct transfers *transfers, struct transfer transfer);
/* Moves those that are over to `finished`. */
void transfers_complete(struct transfers *transfers, struct extent extent, int error,
			transfer_list *finished);
/* For a volume, whose event for a transfer that was split shows only the last piece. */
void transfers_complete_end(struct transfers *transfers, struct extent extent, int error,
			    transfer_list *finished);
bool transfers_cover(const struct transfers *transfers, struct extent extent);
/* NULL if the thread has none under way. */
const struct transfer *transfers_oldest_of(const struct transfers *transfers, int32_t tid);
/* Gives up on all, or on those whose sector has been asked for again. */
void transfers_abandon(struct transfers *transfers, bool only_superseded);
void transfers_free(struct transfers *transfers);
