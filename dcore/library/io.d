/* The io provider's buffers and devices. */

inline int B_BUSY = 0x0001;
inline int B_DONE = 0x0002;
inline int B_ERROR = 0x0004;
inline int B_READ = 0x0040;
inline int B_WRITE = 0x0100;
inline int B_ASYNC = 0x0400;
/* These take kprobes, so b_flags has them only in a program that names one. */
inline int B_PAGEIO = 0x0010 | __buffer_kinds;
inline int B_PHYS = 0x0020 | __buffer_kinds;

typedef struct bufinfo {
	int b_flags;
	size_t b_bcount;
	caddr_t b_addr;
	uint64_t b_lblkno;
	uint64_t b_blkno;
	size_t b_resid;
	size_t b_bufsize;
	caddr_t b_iodone;
	int b_error;
	dev_t b_edev;
} bufinfo_t;

typedef struct devinfo {
	int dev_major;
	int dev_minor;
	int dev_instance;
	string dev_name;
	string dev_statname;
	string dev_pathname;
} devinfo_t;

struct __io_buffer {
	uint64_t serial;
	uint64_t sector;
	uint64_t size;
	uint32_t device;
	int32_t flags;
	int64_t error;
};

struct __io_device {
	int32_t major;
	int32_t minor;
	int32_t instance;
	char driver[64];
	char name[64];
	char path[80];
};

translator bufinfo_t < struct __io_buffer *buffer > {
	b_flags = buffer->flags;
	b_bcount = buffer->size;
	b_addr = (caddr_t)buffer->serial;
	b_lblkno = buffer->sector;
	b_blkno = buffer->sector;
	b_resid = buffer->error ? buffer->size : 0;
	b_bufsize = buffer->size;
	b_iodone = __refuse("b_iodone cannot be known: block events do not hold it");
	b_error = buffer->error;
	b_edev = buffer->device;
};

translator devinfo_t < struct __io_device *device > {
	dev_major = device->major;
	dev_minor = device->minor;
	dev_instance = device->instance;
	dev_name = stringof(device->driver);
	dev_statname = stringof(device->name);
	dev_pathname = stringof(device->path);
};
