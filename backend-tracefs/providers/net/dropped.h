/*
 * dropped.h - makes sense of a packet that the kernel throws away.
 *
 * That can be anywhere between a device and a socket, so the packet may be of any protocol, going
 * either way, and with its data pointer before or after its headers.
 */
#pragma once

#include "backend-tracefs/providers/net/packet.h"

enum {
	/* The socket that is charged for the packet, which is its sender's if it is on its way out.
	 */
	DROPPED_OWNER = PACKET_FLOW,
	DROPPED_OWNER_PORT
};

/* The longest IPv4 and TCP headers fit before the data. */
#define DROPPED_LOOK_BACK 128
#define DROPPED_WINDOW_SIZE 256

#define DROPPED_PACKET(skb)                                                                     \
	[PACKET_ADDRESS] = (skb),                                                               \
	[PACKET_WINDOW] = AS(LOAD(MEMBER(skb, sk_buff, data), -DROPPED_LOOK_BACK),              \
			     BITS(8, DROPPED_WINDOW_SIZE / 8)),                                 \
	[PACKET_HEAD] = MEMBER(skb, sk_buff, head), [PACKET_DATA] = MEMBER(skb, sk_buff, data), \
	[PACKET_NETWORK_OFFSET] = MEMBER(skb, sk_buff, network_header),                         \
	[DROPPED_OWNER] = SOCKET_OF(skb),                                                       \
	[DROPPED_OWNER_PORT] = MEMBER(SOCKET_OF(skb), sock_common, skc_num)

/* As packet_find_segment(), at a row with those sources. */
bool dropped_find_segment(struct packet *packet, struct tcphdr *header,
			  const struct stable_firing *event);
/* Appends the name that the event skb:kfree_skb prints for a reason, or else its number. */
void dropped_name_reason(struct system *system, uint32_t reason, struct strbuf *name);
