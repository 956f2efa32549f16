#include "backend-tracefs/process/files/sockets.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "backend-tracefs/capture/byte_range.h"
#include "backend-tracefs/capture/place.h"
#include "backend-tracefs/task/procfs.h"
#include "dcore/base/text.h"

#define SOCKET_PATH "socket:["

enum {
	PROTOCOL_MPTCP = 262,
	/* Columns of /proc/net/tcp and its like. */
	LOCAL_COLUMN = 1,
	REMOTE_COLUMN,
	INODE_COLUMN = 9
};

struct end_capture {
	const struct capture *port, *address;
	const struct byte_range *address6; /* NULL if the kernel has no IPv6 */
};

struct listening {
	struct table *sockets;
	const struct capture *sock, *socket, *own_sock, *file, *inode, *family, *protocol;
	struct end_capture local, remote;
	const struct capture *freed_inode;
};

static struct socket_end hit_end(const struct hit *hit, const struct end_capture *capture,
				 int family)
{
	struct socket_end end = { .port = ntohs(hit_value(hit, capture->port)) };
	uint32_t address = hit_value(hit, capture->address);

	if (family == AF_INET)
		memcpy(end.address, &address, sizeof(address));
	else
		memcpy(end.address, hit_range(hit, capture->address6), sizeof(end.address));
	return end;
}

/* A subflow of MPTCP points to the socket of its parent, which has no one pair of addresses. */
static void on_unlock(void *context, const struct hit *hit)
{
	const struct listening *listening = context;
	int64_t family = hit_value(hit, listening->family);
	int64_t protocol = hit_value(hit, listening->protocol);
	uint64_t inode = hit_value(hit, listening->inode);

	if ((family != AF_INET && (family != AF_INET6 || !listening->local.address6)) ||
	    !hit_value(hit, listening->socket) || !hit_value(hit, listening->file) ||
	    hit_value(hit, listening->own_sock) != hit_value(hit, listening->sock) ||
	    (protocol != IPPROTO_TCP && protocol != IPPROTO_UDP && protocol != PROTOCOL_MPTCP))
		return;
	*(struct socket_ends *)table_insert(listening->sockets, &inode, sizeof(inode), NULL) =
		(struct socket_ends){ protocol == PROTOCOL_MPTCP ? 0 : (int)family,
				      hit_end(hit, &listening->local, (int)family),
				      hit_end(hit, &listening->remote, (int)family) };
}

static void on_free(void *context, const struct hit *hit)
{
	const struct listening *listening = context;
	uint64_t inode = hit_value(hit, listening->freed_inode);
	struct socket_ends *ends = table_find(listening->sockets, &inode, sizeof(inode));

	if (ends)
		table_remove(listening->sockets, ends);
}

static struct end_capture tap_end(struct tap *tap, struct place sock, enum kernel_member port,
				  enum kernel_member address, enum kernel_member address6)
{
	struct end_capture end = { tap_member_at(tap, sock, port),
				   .address = tap_member_at(tap, sock, address) };

	if (system_member(tap->plan->system, address6))
		end.address6 = tap_fetch_bytes(tap, member_at(tap, sock, address6),
					       sizeof(struct in6_addr));
	return end;
}

static void tap_socket(struct tap *tap, struct listening *listening)
{
	struct place sock = place_behind(tap, ARG(1));
	struct place socket = target_at(tap, sock, MEMBER_sock_sk_socket);
	struct place file = target_at(tap, socket, MEMBER_socket_file);
	struct place dentry =
		target_at(tap, member_at(tap, file, MEMBER_file_f_path), MEMBER_path_dentry);

	listening->sock = tap_fetch(tap, sock.base);
	listening->socket = tap_fetch(tap, socket.base);
	listening->own_sock = tap_member_at(tap, socket, MEMBER_socket_sk);
	listening->file = tap_fetch(tap, file.base);
	listening->inode = tap_member_at(tap, target_at(tap, dentry, MEMBER_dentry_d_inode),
					 MEMBER_inode_i_ino);
	listening->family = tap_member_at(tap, sock, MEMBER_sock_common_skc_family);
	listening->protocol = tap_member_at(tap, sock, MEMBER_sock_sk_protocol);
	listening->local =
		tap_end(tap, sock, MEMBER_inet_sock_inet_sport, MEMBER_sock_common_skc_rcv_saddr,
			MEMBER_sock_common_skc_v6_rcv_saddr);
	listening->remote = tap_end(tap, sock, MEMBER_sock_common_skc_dport,
				    MEMBER_sock_common_skc_daddr, MEMBER_sock_common_skc_v6_daddr);
}

int sockets_follow(struct table *sockets, struct plan *plan, struct diag *diag)
{
	struct listening *listening = arena_new(&plan->arena, struct listening);
	struct tap *unlock = plan_named_tap(plan, FUNCTION(release_sock), diag);
	struct tap *freeing = unlock ? plan_named_tap(plan, FUNCTION(sock_free_inode), diag) : NULL;

	if (!freeing)
		return -1;
	listening->sockets = sockets;
	tap_socket(unlock, listening);
	listening->freed_inode = tap_fetch(freeing, MEMBER(ARG(1), inode, i_ino));
	tap_listen(unlock, (struct listener){ on_unlock, listening, .keeps_table = true });
	tap_listen(freeing, (struct listener){ on_free, listening, .keeps_table = true });

	const char *refusal = unlock->refusal ?: freeing->refusal;

	return refusal ? diag_fail(diag, "%s", refusal) : 0;
}

static uint64_t inode_of(const char *path)
{
	return text_starts_with(path, SOCKET_PATH) ? strtoull(path + strlen(SOCKET_PATH), NULL, 10)
						   : 0;
}

struct socket_ends *sockets_find(const struct table *sockets, const char *path)
{
	uint64_t inode = inode_of(path);

	return table_find(sockets, &inode, sizeof(inode));
}

struct descriptor_walk {
	socket_visitor *visit;
	void *context;
	int32_t pid;
};

static void visit_descriptor(void *context, int32_t fd)
{
	const struct descriptor_walk *walk = context;
	autofree char *link = xasprintf("/proc/%d/fd/%d", walk->pid, fd);
	char path[sizeof(SOCKET_PATH "18446744073709551615]")] = "";
	uint64_t inode = readlink(link, path, sizeof(path) - 1) > 0 ? inode_of(path) : 0;

	if (inode)
		walk->visit(walk->context, &(struct open_socket){ walk->pid, link, inode });
}

static void visit_process(void *context, int32_t pid)
{
	struct descriptor_walk *walk = context;
	autofree char *folder = xasprintf("/proc/%d/fd", pid);

	walk->pid = pid;
	procfs_each_number(folder, visit_descriptor, walk);
}

void sockets_each_open(socket_visitor *visit, void *context)
{
	procfs_each_number("/proc", visit_process,
			   &(struct descriptor_walk){ .visit = visit, .context = context });
}

/* "0100007F:1F90": words in the machine's order, and a port. */
static struct socket_end parse_end(const char *text)
{
	struct socket_end end = { 0 };
	size_t digits = strcspn(text, ":");

	for (size_t at = 0; at < digits / 2 && at < sizeof(end.address); at += sizeof(uint32_t)) {
		autofree char *part = xstrndup(text + 2 * at, 2 * sizeof(uint32_t));
		uint32_t word = strtoul(part, NULL, 16);

		memcpy(end.address + at, &word, sizeof(word));
	}
	end.port = text[digits] ? strtoul(text + digits + 1, NULL, 16) : 0;
	return end;
}

static void read_list(struct table *sockets, int32_t pid, const char *name)
{
	autofree char *path = xasprintf("/proc/%d/net/%s", pid, name), *line = NULL;
	FILE *list = fopen(path, "re");
	size_t capacity = 0;

	if (!list)
		return;
	while (getline(&line, &capacity, list) > 0) {
		char *columns[INODE_COLUMN + 1], *rest = line;
		size_t count = 0;

		while (count < COUNT_OF(columns) && (columns[count] = strtok_r(rest, " ", &rest)))
			count++;

		uint64_t inode =
			count == COUNT_OF(columns) ? strtoull(columns[INODE_COLUMN], NULL, 10) : 0;

		if (inode)
			*(struct socket_ends *)table_insert(sockets, &inode, sizeof(inode), NULL) =
				(struct socket_ends){ strchr(name, '6') ? AF_INET6 : AF_INET,
						      parse_end(columns[LOCAL_COLUMN]),
						      parse_end(columns[REMOTE_COLUMN]) };
	}
	fclose(list);
}

struct seeding {
	struct table *sockets;
	struct table namespaces; /* the set of those whose lists have been read */
};

static void read_namespace(void *context, int32_t pid)
{
	static const char *const lists[] = { "tcp", "tcp6", "udp", "udp6" };
	struct seeding *seeding = context;
	autofree char *path = xasprintf("/proc/%d/ns/net", pid);
	struct stat about = { 0 };
	bool is_new;

	/* A kernel with no such namespaces has one list. */
	if (stat(path, &about) < 0 && pid != getpid())
		return;
	table_insert(&seeding->namespaces, &about.st_ino, sizeof(about.st_ino), &is_new);
	for (size_t i = 0; is_new && i < COUNT_OF(lists); i++)
		read_list(seeding->sockets, pid, lists[i]);
}

/* The lists leave out a TCP socket that is only bound, or whose connection has ended. */
static void note_unlisted(void *sockets, const struct open_socket *socket)
{
	char protocol[NAME_MAX] = "";

	if (getxattr(socket->link, "system.sockprotoname", protocol, sizeof(protocol) - 1) < 0 ||
	    text_starts_with(protocol, "TCP") || text_starts_with(protocol, "UDP"))
		table_insert(sockets, &socket->inode, sizeof(socket->inode), NULL);
	else if (text_starts_with(protocol, "MPTCP"))
		memset(table_insert(sockets, &socket->inode, sizeof(socket->inode), NULL), 0,
		       sizeof(struct socket_ends));
}

void sockets_seed(struct table *sockets)
{
	struct seeding seeding = { sockets, .namespaces = TABLE_OF(char) };

	table_free(sockets);
	procfs_each_number("/proc", read_namespace, &seeding);
	sockets_each_open(note_unlisted, sockets);
	table_free(&seeding.namespaces);
}
