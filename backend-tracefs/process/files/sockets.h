/*
 * sockets.h - the two addresses of each TCP and UDP socket, by the number of its inode.
 *
 * They change only while the socket is locked, so a probe where it is unlocked sees every change. A
 * socket that is not in the table is of another kind, or has never been bound or connected.
 */
#pragma once

#include <netinet/in.h>

#include "backend-tracefs/capture/run.h"

struct socket_end {
	uint8_t address[sizeof(struct in6_addr)];
	uint16_t port;		     /* in the host's order */
	char text[INET6_ADDRSTRLEN]; /* room for whoever spells the address */
};

struct socket_ends {
	int family; /* 0 if they are not known */
	struct socket_end local, remote;
};

/* `sockets` is a table of those, by a uint64_t. */
int sockets_follow(struct table *sockets, struct plan *plan, struct diag *diag);
/* Makes it what /proc shows now. */
void sockets_seed(struct table *sockets);
/* By the path of a descriptor's file. NULL if it has no addresses. */
struct socket_ends *sockets_find(const struct table *sockets, const char *path);

struct open_socket {
	int32_t pid;
	const char *link; /* its descriptor in /proc */
	uint64_t inode;
};

typedef void socket_visitor(void *context, const struct open_socket *socket);

/* Visits each descriptor that is a socket, of every process, in the order of their ids. */
void sockets_each_open(socket_visitor *visit, void *context);
