/*
 * radix.h - which of an event's numbers the kernel prints in hexadecimal with no 0x.
 *
 * "ino 20" is inode 32 in mm_filemap_fault, and inode 20 in ext4's events.
 */
#pragma once

#include "backend-tracefs/offline/input/span.h"

struct radix_rule {
	const char *keys; /* that are in hexadecimal, each between spaces */
	bool is_unknown;  /* the event is none of the mainline kernel's that we know */
};

enum radix {
	RADIX_DECIMAL,
	RADIX_HEXADECIMAL,
	RADIX_EITHER
};

struct radix_rule radix_rule_of(struct span event, bool is_known);
enum radix radix_of(struct radix_rule rule, struct span key);
