/*
 * packet.h - finds the headers of a packet, and gives them to the ip, tcp and udp translators.
 *
 * An sk_buff keeps each header as an offset from its head, and a fetch cannot add two values. So a
 * row copies a window around the packet's data pointer, and the headers are found in the copy.
 */
#pragma once

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "backend-tracefs/providers/stable.h"

enum packet_slot {
	/* The probes' arguments. */
	PACKET_ADDRESS,
	PACKET_SOCKET,
	PACKET_ROUTE,
	PACKET_ENDS,
	PACKET_HEADER,
	PACKET_LAST_ARGUMENT,
	/* What they are made from. */
	PACKET_WINDOW,
	PACKET_HEAD,
	PACKET_DATA,
	PACKET_NETWORK_OFFSET,
	PACKET_TRANSPORT_OFFSET,
	PACKET_LENGTH,
	PACKET_FLOW, /* of a packet with no IP header yet: destination and source */
	PACKET_FLOW_PROTOCOL,
	PACKET_SPARE /* the first of those that a provider may use */
};

/* A row's `detail`. */
enum packet_stage {
	PACKET_SENT,	 /* data points to the IP header */
	PACKET_ARRIVED,	 /* the same, on the way in */
	PACKET_RECEIVED, /* data points past the IP header, at or after the next one */
};

#define SOCKET_OF(skb) MEMBER(skb, sk_buff, sk)

/* In a window that starts this far before the data, the longest IPv4 header still fits. */
#define PACKET_LOOK_BACK 76

#define PACKET_SOURCES_FROM(skb, start)                                                         \
	[PACKET_ADDRESS] = (skb),                                                               \
	[PACKET_WINDOW] = AS(LOAD(MEMBER(skb, sk_buff, data), -(start)), BITS(8, 12)),          \
	[PACKET_HEAD] = MEMBER(skb, sk_buff, head), [PACKET_DATA] = MEMBER(skb, sk_buff, data), \
	[PACKET_NETWORK_OFFSET] = MEMBER(skb, sk_buff, network_header),                         \
	[PACKET_TRANSPORT_OFFSET] = MEMBER(skb, sk_buff, transport_header),                     \
	[PACKET_LENGTH] = MEMBER(skb, sk_buff, len)
/* For PACKET_SENT and PACKET_ARRIVED, where the packet names its socket. */
#define WHOLE_PACKET(skb) PACKET_SOURCES_FROM(skb, 0), [PACKET_SOCKET] = SOCKET_OF(skb)
/* For PACKET_RECEIVED. */
#define RECEIVED_PACKET(skb, socket) \
	PACKET_SOURCES_FROM(skb, PACKET_LOOK_BACK), [PACKET_SOCKET] = (socket)
/* For ip6_xmit(), through which every TCP segment over IPv6 leaves. */
#define IPV6_SEGMENT                                                                         \
	WHOLE_PACKET(ARG(2)), [PACKET_FLOW] = AS(MEMBER(ARG(3), flowi6, daddr), BITS(8, 4)), \
			      [PACKET_FLOW_PROTOCOL] = MEMBER(ARG(3), flowi6, proto)

/* D's struct __ip_route. IPv4 addresses are in their IPv4-mapped form. */
struct ip_route {
	struct in6_addr source, destination;
	uint32_t version, payload_length; /* from the start of the transport header */
};

/* D's struct __socket_ends. */
struct socket_ends {
	struct in6_addr local, remote;
	uint32_t local_port, remote_port;
	int32_t state;
};

struct packet {
	bool is_outbound;
	/* NULL if there is none yet, or if IPv6 extension headers put it outside the window. */
	const uint8_t *ip, *transport;
	struct ip_route route; /* its version is 0 if the addresses are not known */
	struct socket_ends ends;
};

/* The result points into the hit. `transport_size` is that of the protocol's fixed header. */
void packet_find(struct packet *packet, const struct stable_firing *event, uint32_t transport_size);
/* How far a header lies from the packet's data pointer. */
int64_t packet_distance(const struct stable_firing *event, unsigned offset_slot);
/* Fills in the addresses and the ends, from those headers that the packet has. */
void packet_read_headers(struct packet *packet);
/* Sets the route, ends and header arguments. One that is not known is NULL. */
void packet_publish(const struct packet *packet, const struct stable_firing *event,
		    uint32_t transport_size);
/* The bytes of a slot whose source is an array. */
const uint8_t *slot_bytes(const struct stable_firing *event, unsigned slot);

/* Whether the packet is a TCP segment, at a site that SENT_SEGMENTS() names or a receiving one. */
bool packet_find_segment(struct packet *packet, struct tcphdr *header,
			 const struct stable_firing *event);

/* The rows for the segments that leave. more(SKB, SK) gives further sources. */
#define SENT_SEGMENTS(name, more, ...)                                                         \
	{ name,                                                                                \
	  FUNCTION(__ip_local_out),                                                            \
	  { WHOLE_PACKET(ARG(3)), more(ARG(3), ARG(2)) },                                      \
	  __VA_ARGS__ },                                                                       \
	{                                                                                      \
		name, FUNCTION(ip6_xmit), { IPV6_SEGMENT, more(ARG(2), ARG(1)) }, __VA_ARGS__, \
			.is_optional = true                                                    \
	}

#define PACKET_ARGUMENTS                                                        \
	TRANSLATED_ARGUMENT(PACKET_ADDRESS, "__packet_t", "pktinfo_t *"),       \
		TRANSLATED_ARGUMENT(PACKET_SOCKET, "__socket_t", "csinfo_t *"), \
		TRANSLATED_ARGUMENT(PACKET_ROUTE, "struct __ip_route *", "ipinfo_t *")
struct in6_addr mapped_address(const void *ipv4);
