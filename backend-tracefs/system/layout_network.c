/*
 * layout_network.c - the layout tests of sockets and packets.
 *
 * sock_init_data() shows where each new socket is. Only the test of packets sends anything: from
 * one of its own sockets to another, over the loopback interface.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <linux/netlink.h>
#include <net/if.h>
#include <netinet/ip.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include "backend-tracefs/system/layout_tests.h"

enum {
	SOCK_COMMON_SIZE = 128,
	SOCKET_WORDS = 8,
	SOCK_WORDS = 160,
	UDP_SOCK_SIZE = 1280,
	SK_BUFF_SIZE = 256,
	LARGEST_HEADROOM = 1024,
	DELIVERY_MILLISECONDS = 5000
};

struct endpoint {
	int fd;
	uint64_t socket, sock, file; /* the addresses of its structs */
	struct sockaddr_in name;     /* once it is bound */
};

static struct endpoint open_socket(struct layout_trial *trial, int family, int type, int protocol)
{
	forget_calls(trial);

	struct endpoint made = { .fd = socket(family, type | SOCK_CLOEXEC, protocol) };

	layout_step(trial, made.fd >= 0, "make a socket");
	made.file = last_call(trial, FN_fd_install).arguments[2];
	made.socket = last_call(trial, FN_sock_init_data).arguments[1];
	made.sock = last_call(trial, FN_sock_init_data).arguments[2];
	return made;
}

/* All of 127.0.0.0/8 is this machine. */
static struct endpoint open_bound(struct layout_trial *trial, int type, uint8_t host)
{
	struct endpoint made = open_socket(trial, AF_INET, type, 0);
	socklen_t size = sizeof(made.name);

	made.name = (struct sockaddr_in){ AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK + host) } };
	layout_step(trial,
		    bind(made.fd, &made.name, size) == 0 &&
			    getsockname(made.fd, &made.name, &size) == 0,
		    "use the loopback interface");
	return made;
}

static void connect_to(struct layout_trial *trial, const struct endpoint *own,
		       const struct endpoint *peer)
{
	const struct timeval limit = { .tv_sec = DELIVERY_MILLISECONDS / 1000 };

	setsockopt(own->fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
	layout_step(trial, connect(own->fd, &peer->name, sizeof(peer->name)) == 0,
		    "connect over the loopback interface");
}

static struct memory_copy read_common(struct layout_trial *trial, const struct endpoint *endpoint)
{
	return read_words(trial, endpoint->sock, SOCK_COMMON_SIZE / trial->word);
}

static void search_ends(struct layout_trial *trial, const struct endpoint *own,
			const struct endpoint *peer)
{
	struct layout_search *search = trial->search;
	struct memory_copy common = read_common(trial, own);

	search_number(search, MEMBER_sock_common_skc_rcv_saddr, U32, common,
		      own->name.sin_addr.s_addr);
	search_number(search, MEMBER_sock_common_skc_num, U16, common, ntohs(own->name.sin_port));
	search_number(search, MEMBER_inet_sock_inet_sport, U16,
		      read_words(trial, own->sock, SOCK_WORDS), own->name.sin_port);
	if (!peer)
		return;
	search_number(search, MEMBER_sock_common_skc_daddr, U32, common,
		      peer->name.sin_addr.s_addr);
	search_number(search, MEMBER_sock_common_skc_dport, U16, common, peer->name.sin_port);
}

static int socket_option(const struct endpoint *endpoint, int name)
{
	int value = 0;

	getsockopt(endpoint->fd, SOL_SOCKET, name, &value, &(socklen_t){ sizeof(value) });
	return value;
}

static void search_kind(struct layout_trial *trial, const struct endpoint *endpoint, int state)
{
	struct layout_search *search = trial->search;
	struct memory_copy common = read_common(trial, endpoint);

	search_number(search, MEMBER_sock_common_skc_state, U8, common, state);
	search_number(search, MEMBER_sock_common_skc_family, U16, common,
		      socket_option(endpoint, SO_DOMAIN));
	search_number(search, MEMBER_sock_sk_type, U16,
		      read_words(trial, endpoint->sock, SOCK_WORDS),
		      socket_option(endpoint, SO_TYPE));
}

/* It had 8 bits before Linux 5.6, and then lay in the byte before sk_type. */
static void search_protocol(struct layout_trial *trial, const struct endpoint *endpoints,
			    size_t count)
{
	static const fetch_type types[] = { U16, U8 };
	struct layout_search *search = trial->search;

	for (size_t i = 0;
	     i < COUNT_OF(types) && search_offset(search, MEMBER_sock_sk_protocol) < 0; i++) {
		search_forget(search, MEMBER_sock_sk_protocol);
		for (const struct endpoint *each = endpoints; each < endpoints + count; each++)
			search_number(search, MEMBER_sock_sk_protocol, types[i],
				      read_words(trial, each->sock, SOCK_WORDS),
				      socket_option(each, SO_PROTOCOL));
	}
}

/* A datagram socket connects without a packet. */
static void test_sockets(struct layout_trial *trial)
{
	struct endpoint all[] = {
		open_bound(trial, SOCK_DGRAM, 1),
		open_bound(trial, SOCK_DGRAM, 2),
		open_bound(trial, SOCK_STREAM, 3),
		open_socket(trial, AF_NETLINK, SOCK_RAW, NETLINK_USERSOCK),
	};

	connect_to(trial, &all[0], &all[1]);
	connect_to(trial, &all[1], &all[0]);
	if (!layout_step(trial, listen(all[2].fd, 1) == 0, "listen on the loopback interface"))
		return;
	search_ends(trial, &all[0], &all[1]);
	search_ends(trial, &all[1], &all[0]);
	search_ends(trial, &all[2], NULL);
	for (size_t i = 0; i < COUNT_OF(all); i++) {
		struct memory_copy socket = read_words(trial, all[i].socket, SOCKET_WORDS);

		search_word(trial->search, MEMBER_socket_file, socket, all[i].file);
		search_word(trial->search, MEMBER_socket_sk, socket, all[i].sock);
		search_word(trial->search, MEMBER_sock_sk_socket,
			    read_words(trial, all[i].sock, SOCK_WORDS), all[i].socket);
	}
	search_kind(trial, &all[0], TCP_ESTABLISHED);
	search_kind(trial, &all[2], TCP_LISTEN);
	search_kind(trial, &all[3], TCP_CLOSE);
	search_protocol(trial, all, COUNT_OF(all));
}

const struct layout_test sockets_test = {
	"sockets",
	"tcp, udp and sockinfo_t",
	test_sockets,
	{ { .function = FN_sock_init_data }, { .function = FN_fd_install } },
	.reads_memory = true,
	.members = { MEMBER_sock_common_skc_state, MEMBER_sock_common_skc_family,
		     MEMBER_sock_common_skc_rcv_saddr, MEMBER_sock_common_skc_daddr,
		     MEMBER_sock_common_skc_num, MEMBER_sock_common_skc_dport, MEMBER_sock_sk_type,
		     MEMBER_sock_sk_protocol, MEMBER_socket_file, MEMBER_socket_sk,
		     MEMBER_sock_sk_socket, MEMBER_inet_sock_inet_sport },
};

/* Asking for such a socket could load the module. */
static const char *ipv6_obstacle(void)
{
	return access("/proc/net/if_inet6", F_OK) == 0 ? NULL
						       : "the kernel has no IPv6 (CONFIG_IPV6)";
}

static struct sockaddr_in6 mapped_loopback(uint8_t host)
{
	return (struct sockaddr_in6){
		AF_INET6, .sin6_addr.s6_addr = { [10] = 0xff, 0xff, IN_LOOPBACKNET, 0, 0, host }
	};
}

static void search_ipv6_ends(struct layout_trial *trial, uint8_t host)
{
	struct endpoint own = open_socket(trial, AF_INET6, SOCK_DGRAM, 0);
	struct sockaddr_in6 local = mapped_loopback(host), remote = mapped_loopback(host + 1);

	setsockopt(own.fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ false }, sizeof(int));
	if (!layout_step(trial,
			 bind(own.fd, &local, sizeof(local)) == 0 &&
				 connect(own.fd, &remote, sizeof(remote)) == 0,
			 "use the loopback interface"))
		return;

	struct memory_copy common = read_common(trial, &own);

	search_bytes(trial->search, MEMBER_sock_common_skc_v6_rcv_saddr, common, &local.sin6_addr,
		     sizeof(local.sin6_addr));
	search_bytes(trial->search, MEMBER_sock_common_skc_v6_daddr, common, &remote.sin6_addr,
		     sizeof(remote.sin6_addr));
}

/* A route is looked for, to a group that is confined to one interface. There need be none. */
static void search_flow(struct layout_trial *trial, int type, int protocol)
{
	struct endpoint own = open_socket(trial, AF_INET6, type, protocol);
	struct sockaddr_in6 group = {
		AF_INET6, .sin6_addr.s6_addr = { 0xff, 0x01, [12] = 0x0d, 0xb8, 0x7a, type },
		.sin6_scope_id = if_nametoindex("lo")
	};
	UNUSED int result = connect(own.fd, &group, sizeof(group));
	struct memory_copy flow = call_holding(trial, FN_ip6_route_output_flags, &group.sin6_addr,
					       sizeof(group.sin6_addr))
					  .copy;

	search_bytes(trial->search, MEMBER_flowi6_daddr, flow, &group.sin6_addr,
		     sizeof(group.sin6_addr));
	search_number(trial->search, MEMBER_flowi6_proto, U8, flow, protocol);
}

static void test_ipv6(struct layout_trial *trial)
{
	enum {
		FOR_EXPERIMENTS = 253 /* RFC 3692 */
	};

	search_ipv6_ends(trial, 2);
	search_ipv6_ends(trial, 4);
	search_flow(trial, SOCK_DGRAM, IPPROTO_UDP);
	search_flow(trial, SOCK_RAW, FOR_EXPERIMENTS);
}

const struct layout_test ipv6_test = {
	"ipv6",
	"tcp and sockinfo_t over IPv6",
	test_ipv6,
	{ { .function = FN_sock_init_data }, { FN_ip6_route_output_flags, 3, .word_count = 16 } },
	.reads_memory = true,
	.members = { MEMBER_sock_common_skc_v6_rcv_saddr, MEMBER_sock_common_skc_v6_daddr,
		     MEMBER_flowi6_daddr, MEMBER_flowi6_proto },
	.obstacle = ipv6_obstacle,
};

/* One that waits, unread, in a socket's queue. */
struct packet_sample {
	const struct endpoint *from, *to;
	const char *payload;
	struct memory_copy buffer; /* its struct sk_buff */
};

/* The queue is a list that was empty, and now has one entry whose links both point back. */
static struct memory_copy find_queued(struct layout_trial *trial, struct memory_copy before)
{
	struct memory_copy after = read_bytes(trial, before.address, before.size);

	each_word(at, trial, after) {
		uint64_t list = before.address + at, entry = word_at(trial, after, at);

		if (word_at(trial, before, at) != list || entry == list ||
		    entry != word_at(trial, after, at + trial->word))
			continue;

		struct memory_copy buffer = read_words(trial, entry, SK_BUFF_SIZE / trial->word);

		if (word_at(trial, buffer, 0) == list)
			return buffer;
	}
	return (struct memory_copy){ 0 };
}

static struct packet_sample send_sample(struct layout_trial *trial, int fd,
					struct packet_sample sample)
{
	struct memory_copy before = read_words(trial, sample.to->sock, UDP_SOCK_SIZE / trial->word);
	struct pollfd arrival = { sample.to->fd, .events = POLLIN };

	errno = ETIMEDOUT;
	if (layout_step(trial,
			send(fd, sample.payload, strlen(sample.payload), MSG_NOSIGNAL) > 0 &&
				poll(&arrival, 1, DELIVERY_MILLISECONDS) == 1,
			"send a packet over the loopback interface"))
		sample.buffer = find_queued(trial, before);
	search_number(trial->search, MEMBER_sk_buff_len, U32, sample.buffer,
		      strlen(sample.payload));
	return sample;
}

/* A datagram's payload is at `data`, a little way into the buffer at `head`. */
static void search_payload(struct layout_trial *trial, const struct packet_sample *sample)
{
	struct layout_search *search = trial->search;
	size_t length = strlen(sample->payload);

	search_begin(search, MEMBER_sk_buff_head, search_word_type(search), length);
	search_also(search, MEMBER_sk_buff_head, MEMBER_sk_buff_data, search_word_type(search));
	each_word(at, trial, sample->buffer) {
		each_word(inner, trial, sample->buffer) {
			uint64_t head = word_at(trial, sample->buffer, at);
			uint64_t data = word_at(trial, sample->buffer, inner);

			if (!is_kernel_pointer(trial, head) || data - head - 1 >= LARGEST_HEADROOM)
				continue;

			struct memory_copy found = read_bytes(trial, data, length);

			if (found.size == length && !memcmp(found.bytes, sample->payload, length))
				search_admit(search, MEMBER_sk_buff_head, at, inner);
		}
	}
}

/* The room before the headers may hold those of older packets, so the last are taken. */
static void search_headers(struct layout_trial *trial, const struct packet_sample *sample)
{
	uint64_t head = pointer_in(trial, sample->buffer, MEMBER_sk_buff_head);
	uint64_t size = pointer_in(trial, sample->buffer, MEMBER_sk_buff_data) - head;
	struct memory_copy room = read_bytes(trial, head, size < LARGEST_HEADROOM ? size : 0);
	struct memory_copy buffer = { 0 };
	int64_t network = room.size;
	struct iphdr header = { 0 };

	while (!buffer.size && network-- > 0) {
		if (network + sizeof(header) <= room.size)
			memcpy(&header, room.bytes + network, sizeof(header));
		if (header.version == IPVERSION &&
		    header.saddr == sample->from->name.sin_addr.s_addr &&
		    header.daddr == sample->to->name.sin_addr.s_addr)
			buffer = sample->buffer;
	}
	search_number(trial->search, MEMBER_sk_buff_network_header, U16, buffer, network);
	search_number(trial->search, MEMBER_sk_buff_transport_header, U16, buffer,
		      network + header.ihl * sizeof(uint32_t));
}

/* With a checksum to come, csum_start would equal transport_header. */
static struct packet_sample send_datagram(struct layout_trial *trial, const struct endpoint *from,
					  const struct endpoint *to, const char *payload)
{
	connect_to(trial, from, to);
	connect_to(trial, to, from);
	setsockopt(from->fd, SOL_SOCKET, SO_NO_CHECK, &(int){ true }, sizeof(int));
	return send_sample(trial, from->fd, (struct packet_sample){ from, to, .payload = payload });
}

/* A segment has more room before its headers, which gives their offsets a second value. */
static struct packet_sample send_segment(struct layout_trial *trial, const struct endpoint *server,
					 const struct endpoint *client, const char *payload)
{
	layout_step(trial, listen(server->fd, 1) == 0, "listen on the loopback interface");
	connect_to(trial, client, server);
	setsockopt(server->fd, SOL_SOCKET, SO_RCVTIMEO,
		   &(struct timeval){ .tv_sec = DELIVERY_MILLISECONDS / 1000 },
		   sizeof(struct timeval));

	int fd = diag_failed(trial->trial->diag) ? -1
						 : accept4(server->fd, NULL, NULL, SOCK_CLOEXEC);

	/* So that it leaves no time-wait entry. */
	setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ true, 0 }, sizeof(struct linger));
	return send_sample(trial, fd, (struct packet_sample){ server, client, .payload = payload });
}

/* A datagram that waits does not name its socket. */
static void test_packets(struct layout_trial *trial)
{
	static const char *const payloads[] = { "dtracefs looks for this",
						"and for this one, which is longer" };
	struct endpoint datagram_ends[2], servers[2], clients[2];
	struct packet_sample datagrams[2], segments[2];

	for (int i = 0; i < 2; i++) {
		datagram_ends[i] = open_bound(trial, SOCK_DGRAM, 1 + i);
		servers[i] = open_bound(trial, SOCK_STREAM, 3 + i);
		clients[i] = open_bound(trial, SOCK_STREAM, 5 + i);
	}
	for (int i = 0; i < 2 && !diag_failed(trial->trial->diag); i++) {
		datagrams[i] =
			send_datagram(trial, &datagram_ends[i], &datagram_ends[!i], payloads[i]);
		segments[i] = send_segment(trial, &servers[i], &clients[i], payloads[i]);
		search_payload(trial, &datagrams[i]);
		search_word(trial->search, MEMBER_sk_buff_sk, segments[i].buffer, clients[i].sock);
	}
	for (int i = 0; i < 2 && !diag_failed(trial->trial->diag); i++) {
		search_headers(trial, &datagrams[i]);
		search_headers(trial, &segments[i]);
	}
}

const struct layout_test packets_test = {
	"packets",
	"ip, tcp and udp",
	test_packets,
	{ { .function = FN_sock_init_data } },
	.reads_memory = true,
	.members = { MEMBER_sk_buff_sk, MEMBER_sk_buff_len, MEMBER_sk_buff_head,
		     MEMBER_sk_buff_data, MEMBER_sk_buff_network_header,
		     MEMBER_sk_buff_transport_header },
};
