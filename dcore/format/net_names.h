/*
 * net_names.h - the names of hosts and of ports, for %I and %P.
 *
 * They come from this machine's files alone. Asking a name server would hold up the reading of
 * events, and make traffic that the script then sees.
 */
#pragma once

#include <stdint.h>

#include "dcore/base/arena.h"

struct net_names;

/* Of a file laid out as /etc/hosts, or as /etc/services. One that cannot be read has no names. */
const struct net_names *host_names_read(struct arena *arena, const char *path);
const struct net_names *port_names_read(struct arena *arena, const char *path);

/* The first that the file gives, or NULL. */
const char *host_name_of(const struct net_names *hosts, const char *address);
const char *port_name_of(const struct net_names *ports, int64_t port);
