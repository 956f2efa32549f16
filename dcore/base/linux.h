/* linux.h - sizes inside Linux that show in the values of D. */
#pragma once

enum {
	LONGEST_EXECNAME = 15, /* in bytes */
	MINOR_BITS = 20,       /* of the kernel's dev_t, which is not user space's */
	LARGEST_ERRNO = 4095
};
