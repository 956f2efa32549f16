/* packets.h - the packets of a Perfetto trace in turn, with those inside compressed ones. */
#pragma once

#include "backend-tracefs/offline/input/input_file.h"
#include "backend-tracefs/offline/perfetto/protobuf.h"

/* It is ready once `file` is set and the rest is zero. */
struct packet_reader {
	const struct input_file *file;
	size_t offset; /* of the file's packet that was read last */
	size_t next_offset, released;
	struct strbuf unpacked;
	struct cursor inner; /* what is left of that */
	uint64_t unpacked_total;
	const char *problem; /* with the packet at `offset` */
};

enum packet_status {
	PACKET_READ,
	PACKET_DAMAGED, /* some are missing here, and more may follow */
	PACKETS_ENDED,
};

/* The packet lasts until the next call. */
enum packet_status packets_next(struct packet_reader *reader, struct span *packet);
void packets_free(struct packet_reader *reader);
