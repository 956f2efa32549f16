/* network.c - known traffic on the loopback of a new network namespace, whose counters start at 0.
 */
#include <arpa/inet.h>
#include <linux/filter.h>
#include <net/if.h>
#include <netinet/ip.h>
#include <netinet/ip_icmp.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "t/workloads/workload.h"

enum {
	SERVER_PORT = 7000,
	CLIENT_PORT = 7100,
	CLOSED_PORT = 7999,
	LARGEST_MESSAGE = 8000
};

union address {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

struct connection {
	int listener, client, server;
};

/* Over IPv4 the two ends have different addresses: 127.0.0.2 is the server's. */
static union address address_of(int family, int port)
{
	bool is_client = port >= CLIENT_PORT && port != CLOSED_PORT;

	if (family == AF_INET)
		return (union address){ .ipv4 = { AF_INET, htons(port),
						  .sin_addr = {
							  htonl(INADDR_LOOPBACK + !is_client) } } };
	return (union address){ .ipv6 = { AF_INET6, htons(port), .sin6_addr = in6addr_loopback } };
}

static int bound_to(union address address, int type)
{
	int fd = socket(address.any.sa_family, type, 0);

	REQUIRE(bind(fd, &address.any, sizeof(address)) == 0);
	return fd;
}

static void set_option(int fd, int level, int name, int value)
{
	REQUIRE(setsockopt(fd, level, name, &value, sizeof(value)) == 0);
}

static ssize_t send_to(int fd, union address to, const void *bytes, size_t size)
{
	return sendto(fd, bytes, size, 0, &to.any, sizeof(to));
}

/* Text with no NUL, which is the hardest to copy. */
static ssize_t send_text(int fd, union address to, size_t size)
{
	char text[LARGEST_MESSAGE];

	return send_to(fd, to, memset(text, 'A', size), size);
}

static void receive(int fd, ssize_t size)
{
	char text[LARGEST_MESSAGE];

	REQUIRE(recv(fd, text, size ? size : 1, MSG_WAITALL) == size);
}

static void pass(int from, int to, ssize_t size)
{
	char text[LARGEST_MESSAGE] = { 0 };

	REQUIRE(write(from, text, size) == size);
	REQUIRE(recv(to, text, size, MSG_PEEK | MSG_WAITALL) == size);
	receive(to, size);
}

static struct connection open_connection(int family, int listener_family, int number)
{
	union address server = address_of(family, SERVER_PORT + number), listener = server;
	struct connection ends;

	if (listener_family != family)
		listener =
			(union address){ .ipv6 = { AF_INET6, .sin6_port = server.ipv4.sin_port } };
	ends.listener = bound_to(listener, SOCK_STREAM);
	ends.client = bound_to(address_of(family, CLIENT_PORT + number), SOCK_STREAM);
	/* Eight bytes of options that do nothing move the TCP header. */
	if (listener_family != family)
		REQUIRE(!setsockopt(ends.client, IPPROTO_IP, IP_OPTIONS, "\1\1\1\1\1\1\1\1", 8));
	REQUIRE(listen(ends.listener, 1) == 0);
	REQUIRE(connect(ends.client, &server.any, sizeof(server)) == 0);
	ends.server = accept(ends.listener, NULL, NULL);
	return ends;
}

static void converse(int family, int listener_family, int number)
{
	struct connection ends = open_connection(family, listener_family, number);

	pass(ends.client, ends.server, 1000);
	pass(ends.server, ends.client, 300);
	shutdown(ends.client, SHUT_WR);
	receive(ends.server, 0);
	close(ends.server);
	receive(ends.client, 0);
	close(ends.client);
	close(ends.listener);
}

/* Waits until all that was sent has arrived, with the answers to it. */
static void drain(void)
{
	union address to = address_of(AF_INET, SERVER_PORT + 9);
	int fd = bound_to(to, SOCK_DGRAM);

	for (int i = 0; i < 3; i++) {
		send_text(fd, to, 1);
		receive(fd, 1);
	}
	close(fd);
}

/* An ACK that came in the middle of the server's close() would leave it a whole socket. */
static void hang_up(struct connection ends)
{
	shutdown(ends.server, SHUT_WR);
	receive(ends.client, 0);
	set_option(ends.client, IPPROTO_TCP, TCP_QUICKACK, true);
	drain();
	close(ends.server);
	close(ends.client);
	drain();
}

/* The server's time-wait entry gets a FIN, and then a SYN that it passes to the listener. */
static void reconnect(int number)
{
	union address server = address_of(AF_INET, SERVER_PORT + number);
	struct connection ends = open_connection(AF_INET, AF_INET, number);

	hang_up(ends);
	ends.client = bound_to(address_of(AF_INET, CLIENT_PORT + number), SOCK_STREAM);
	REQUIRE(connect(ends.client, &server.any, sizeof(server)) == 0);
	ends.server = accept(ends.listener, NULL, NULL);
	hang_up(ends);
}

static void be_refused(int family, int number)
{
	union address nobody = address_of(family, CLOSED_PORT);
	int fd = bound_to(address_of(family, CLIENT_PORT + number), SOCK_STREAM);

	REQUIRE(connect(fd, &nobody.any, sizeof(nobody)) < 0);
	close(fd);
}

static void exchange_datagrams(int family)
{
	union address to = address_of(family, SERVER_PORT);
	int server = bound_to(to, SOCK_DGRAM);
	int client = bound_to(address_of(family, CLIENT_PORT), SOCK_DGRAM);
	char first;

	set_option(client, IPPROTO_IP, IP_TTL, 33);
	set_option(client, IPPROTO_IP, IP_TOS, 0x28);
	if (family == AF_INET6) {
		set_option(client, IPPROTO_IPV6, IPV6_UNICAST_HOPS, 44);
		set_option(client, IPPROTO_IPV6, IPV6_TCLASS, 0x48);
	}
	send_text(client, to, LARGEST_MESSAGE);
	REQUIRE(recv(server, &first, 1, MSG_PEEK) == 1);
	receive(server, LARGEST_MESSAGE);
	/* An extension header that holds only padding. */
	if (family == AF_INET6)
		REQUIRE(!setsockopt(client, IPPROTO_IPV6, IPV6_DSTOPTS, "\0\0\1\4\0\0\0", 8));
	send_text(client, to, 100);
	receive(server, 100);
	send_text(client, address_of(family, CLOSED_PORT), 10);
	close(client);
	close(server);
}

static uint16_t checksum(const void *bytes, size_t size, uint32_t sum)
{
	for (const uint8_t *byte = bytes; size; byte += 2, size -= 2)
		sum += byte[0] << 8 | byte[1];
	while (sum >> 16)
		sum = (sum >> 16) + (sum & 0xffff);
	return htons(~sum);
}

/* From the client's address to the server's. */
static void send_raw(int protocol, const void *bytes, size_t size)
{
	union address from = address_of(AF_INET, CLIENT_PORT);
	int fd = socket(AF_INET, SOCK_RAW, protocol);

	REQUIRE(bind(fd, &from.any, sizeof(from)) == 0);
	REQUIRE(send_to(fd, address_of(AF_INET, 0), bytes, size) == (ssize_t)size);
	close(fd);
}

static void send_icmp(int type, int count)
{
	struct icmp message = { .icmp_type = type, .icmp_seq = 1 };

	message.icmp_cksum = checksum(&message, sizeof(message), 0);
	while (count--)
		send_raw(IPPROTO_ICMP, &message, sizeof(message));
}

static void send_bad_checksum(size_t size)
{
	struct udphdr datagram[128] = {
		{ .uh_dport = htons(SERVER_PORT), .uh_ulen = htons(size), .uh_sum = 1 }
	};

	send_raw(IPPROTO_UDP, datagram, size);
}

static void mishandle_datagrams(void)
{
	union address to = address_of(AF_INET, SERVER_PORT);
	int server = bound_to(to, SOCK_DGRAM), client = socket(AF_INET, SOCK_DGRAM, 0);

	/* The sum of a long one is checked only when it is read. */
	send_bad_checksum(16);
	send_bad_checksum(1000);
	send_text(client, to, 100);
	receive(server, 100);
	set_option(server, SOL_SOCKET, SO_RCVBUF, 0);
	for (int i = 0; i < 10; i++)
		send_text(client, to, 1000);
	/* Segments must have checksums. */
	set_option(client, SOL_SOCKET, SO_NO_CHECK, 1);
	set_option(client, IPPROTO_UDP, UDP_SEGMENT, 100);
	REQUIRE(send_text(client, to, 1000) < 0);
}

static uint32_t next_sequence(int fd, int queue)
{
	uint32_t sequence;

	set_option(fd, IPPROTO_TCP, TCP_REPAIR, TCP_REPAIR_ON);
	set_option(fd, IPPROTO_TCP, TCP_REPAIR_QUEUE, queue);
	REQUIRE(!getsockopt(fd, IPPROTO_TCP, TCP_QUEUE_SEQ, &sequence,
			    &(socklen_t){ sizeof(sequence) }));
	set_option(fd, IPPROTO_TCP, TCP_REPAIR, TCP_REPAIR_OFF_NO_WP);
	return sequence;
}

static void send_segment(struct tcphdr header, uint32_t sequence, size_t size)
{
	struct tcphdr segment[16] = { header };
	uint32_t addresses = 2 * (INADDR_LOOPBACK >> 16) + 1 + 2;

	size += sizeof(header);
	segment->th_seq = htonl(sequence);
	segment->th_sum = checksum(segment, size, addresses + IPPROTO_TCP + size);
	send_raw(IPPROTO_TCP, segment, size);
}

static struct tcp_info info_of(int fd)
{
	struct tcp_info info;

	REQUIRE(!getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){ sizeof(info) }));
	return info;
}

static void wait_for_retransmission(int fd)
{
	while (!info_of(fd).tcpi_total_retrans)
		poll(NULL, 0, 20);
}

static void deafen(int fd)
{
	struct sock_fprog drop_all = { 1, &(struct sock_filter)BPF_STMT(BPF_RET, 0) };

	REQUIRE(!setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &drop_all, sizeof(drop_all)));
}

/* The client hears nothing. The server gets 150 bytes in order, 50 twice and 30 early. */
static void mishandle_segments(int number)
{
	struct connection ends = open_connection(AF_INET, AF_INET, number);
	uint32_t first = next_sequence(ends.server, TCP_RECV_QUEUE);
	struct tcphdr header = { .th_sport = htons(CLIENT_PORT + number),
				 .th_dport = htons(SERVER_PORT + number),
				 .th_ack = htonl(next_sequence(ends.server, TCP_SEND_QUEUE)),
				 .th_off = sizeof(header) / 4,
				 .th_flags = TH_ACK,
				 .th_win = htons(1000) };

	deafen(ends.client);
	send_segment(header, first, 100);
	send_segment(header, first + 50, 100);
	send_segment(header, first + 1000, 30);
	send_text(ends.server, address_of(AF_INET, 0), 700);
	wait_for_retransmission(ends.server);
	/* With unread data, closing sends a reset. In repair mode it sends nothing. */
	close(ends.server);
	set_option(ends.client, IPPROTO_TCP, TCP_REPAIR, TCP_REPAIR_ON);
	close(ends.client);
}

static void set_loopback_flags(short flags)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = flags };

	REQUIRE(ioctl(socket(AF_INET, SOCK_DGRAM, 0), SIOCSIFFLAGS, &request) == 0);
}

static void enter_new_network(void)
{
	/* On one CPU, packets are taken in the order that they were sent. */
	move_to_cpu(0);
	REQUIRE(unshare(CLONE_NEWNET) == 0);
	set_loopback_flags(IFF_UP);
}

static void save_counters(void)
{
	drain();
	REQUIRE(system("cat /proc/net/snmp > snmp && cat /proc/net/snmp6 > snmp6 && "
		       "readlink /proc/self/ns/net > namespace") == 0);
}

static void exchange(void)
{
	enter_new_network();
	converse(AF_INET, AF_INET, 1);
	converse(AF_INET6, AF_INET6, 2);
	converse(AF_INET, AF_INET6, 3);
	reconnect(7);
	be_refused(AF_INET, 4);
	be_refused(AF_INET6, 5);
	exchange_datagrams(AF_INET);
	exchange_datagrams(AF_INET6);
}

static void behave(long unused)
{
	(void)unused;
	exchange();
	save_counters();
}

static void misbehave(long unused)
{
	static const int types[] = { ICMP_ECHO, ICMP_TIMESTAMP, ICMP_TIME_EXCEEDED,
				     ICMP_PARAMETERPROB, ICMP_REDIRECT };

	(void)unused;
	exchange();
	mishandle_datagrams();
	mishandle_segments(6);
	for (size_t i = 0; i < sizeof(types) / sizeof(*types); i++)
		send_icmp(types[i], 2 + i);
	save_counters();
}

/* Any kernel can do this. A reset leaves no time-wait entry, so it needs no namespace. */
static void use_ipv4(long unused)
{
	const struct linger at_once = { true, 0 };

	(void)unused;
	move_to_cpu(0);

	struct connection ends = open_connection(AF_INET, AF_INET, 1);

	pass(ends.client, ends.server, 1000);
	pass(ends.server, ends.client, 300);
	REQUIRE(!setsockopt(ends.client, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once)));
	close(ends.client);
	be_refused(AF_INET, 4);
	exchange_datagrams(AF_INET);
}

static void repeat_syn(long unused)
{
	union address server = address_of(AF_INET, SERVER_PORT);

	(void)unused;
	enter_new_network();

	int listener = bound_to(server, SOCK_STREAM);
	int client = bound_to(address_of(AF_INET, CLIENT_PORT), SOCK_STREAM | SOCK_NONBLOCK);

	deafen(client);
	REQUIRE(listen(listener, 1) == 0);
	REQUIRE(connect(client, &server.any, sizeof(server)) < 0);
	wait_for_retransmission(client);
	close(client);
	drain();
}

/* Prints how often a segment was sent again, before an attempt that found no route. */
static void lose_route(long unused)
{
	(void)unused;
	enter_new_network();

	struct connection ends = open_connection(AF_INET6, AF_INET6, 8);

	deafen(ends.server);
	REQUIRE(write(ends.client, "", 1) == 1);
	wait_for_retransmission(ends.client);
	set_loopback_flags(0);
	for (int attempts = info_of(ends.client).tcpi_retransmits;
	     info_of(ends.client).tcpi_retransmits == attempts;)
		poll(NULL, 0, 20);
	printf("%u\n", info_of(ends.client).tcpi_total_retrans);
}

/* Each has its own client port: 7104 finds no listener, and 7106 sends 100 old bytes to a socket.
 */
static void cause_drops(long unused)
{
	(void)unused;
	move_to_cpu(0);
	be_refused(AF_INET, 4);

	struct connection ends = open_connection(AF_INET, AF_INET, 6);
	struct tcphdr header = { .th_sport = htons(CLIENT_PORT + 6),
				 .th_dport = htons(SERVER_PORT + 6),
				 .th_ack = htonl(next_sequence(ends.server, TCP_SEND_QUEUE)),
				 .th_off = sizeof(header) / 4,
				 .th_flags = TH_PUSH | TH_ACK,
				 .th_win = htons(1000) };

	send_segment(header, next_sequence(ends.server, TCP_RECV_QUEUE) - 100, 100);
	/* What is not TCP must not show. */
	send_text(socket(AF_INET, SOCK_DGRAM, 0), address_of(AF_INET, CLOSED_PORT), 100);
	if (access("/proc/net/if_inet6", F_OK) == 0)
		be_refused(AF_INET6, 5);
	set_option(ends.server, IPPROTO_TCP, TCP_REPAIR, TCP_REPAIR_ON);
	set_option(ends.client, IPPROTO_TCP, TCP_REPAIR, TCP_REPAIR_ON);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = { { "behave", behave },
					     { "misbehave", misbehave },
					     { "ipv4", use_ipv4 },
					     { "repeat-syn", repeat_syn },
					     { "lose-route", lose_route },
					     { "drops", cause_drops },
					     { 0 } };

	return run_mode(modes, argc, argv);
}
