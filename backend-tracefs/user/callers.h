/* callers.h - every call in an object, and every jump between its functions, by where it leads. */
#pragma once

#include "backend-tracefs/user/imports.h"

enum {
	UNKNOWN_TARGET = 0
};

/* A transfer's target is here an address of code, an import's slot, or UNKNOWN_TARGET. */
struct callers {
	transfer_list by_target;
};

struct transfer_span {
	const struct transfer *items;
	size_t count;
};

/* Decodes all of the object. */
void callers_read(struct callers *callers, struct imports *imports);
void callers_free(struct callers *callers);
struct transfer_span callers_of(const struct callers *callers, uint64_t target);
