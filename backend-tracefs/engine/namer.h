/*
 * namer.h - names a live run's addresses on another thread than the one that traces.
 *
 * Reading a program's symbols can take seconds, in which the buffers would overflow. So the namer
 * has its own copy of the mappings and its own handles on their files, and the two threads share
 * only a lock that is never held while a file is read.
 */
#pragma once

#include "backend-tracefs/engine/backend.h"

struct namer;

/* The backend must have named a kernel address before the namer is asked for one. */
struct namer *namer_create(struct backend *backend);
void namer_free(struct namer *namer);
/* On the tracing thread: lets the namer know an address space as it is now. */
void namer_share(struct namer *namer, uint64_t address_space);
/* For the other thread. It has only `name_address`. */
struct host *namer_host(struct namer *namer);
