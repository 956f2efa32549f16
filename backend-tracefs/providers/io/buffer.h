/* buffer.h - the arguments of an io probe, whether a disk or an NFS server does the work. */
#pragma once

#include "backend-tracefs/providers/probe_file.h"

enum {
	SERIAL_SLOT = 0,
	BUFFER_SLOT = 10,
	DEVICE_SLOT,
	FILE_SLOT
};

enum buffer_flag {
	B_BUSY = 0x0001,
	B_DONE = 0x0002,
	B_ERROR = 0x0004,
	B_PAGEIO = 0x0010,
	B_PHYS = 0x0020,
	B_READ = 0x0040,
	B_WRITE = 0x0100,
	B_ASYNC = 0x0400,
};

/* D's struct __io_buffer. */
struct buffer {
	uint64_t serial, sector, size;
	uint32_t device;
	int32_t flags;
	int64_t error;
};

extern const struct signature buffer_signature;
