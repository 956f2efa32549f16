/* ip.c - the ip provider: every IPv4 and IPv6 packet that is sent, delivered or forwarded. */
#include <netinet/ip.h>
#include <netinet/ip6.h>

#include "backend-tracefs/providers/net/packet.h"

enum {
	IPV4_HEADER = PACKET_HEADER,
	IPV6_HEADER = PACKET_LAST_ARGUMENT
};

static bool describe_packet(const struct stable_firing *event)
{
	struct packet *packet = event->state;
	int64_t *slots = event->firing->slots;

	packet_find(packet, event, 0);
	if (!packet->ip)
		return false;

	bool is_ipv4 = packet->route.version == IPVERSION;
	uint32_t size = is_ipv4 ? (*packet->ip & 0xf) * sizeof(uint32_t) : sizeof(struct ip6_hdr);

	/* The header's own length is 0 in a packet over 64 KiB. */
	packet->route.payload_length = slots[PACKET_LENGTH] - size;
	packet_publish(packet, event, 0);
	slots[IPV4_HEADER] = slots[IPV6_HEADER] = 0;
	slots[is_ipv4 ? IPV4_HEADER : IPV6_HEADER] =
		extractor_add_memory(event->extractor, packet->ip, size, false);
	return true;
}

static const struct signature of_packet =
	SIGNATURE(PACKET_ARGUMENTS, TRANSLATED_ARGUMENT(PACKET_ADDRESS, "__packet_t", "ifinfo_t *"),
		  TRANSLATED_ARGUMENT(IPV4_HEADER, "struct __ipv4_header *", "ipv4info_t *"),
		  TRANSLATED_ARGUMENT(IPV6_HEADER, "struct __ipv6_header *", "ipv6info_t *"));

#define SEND(function, ...)                                                                        \
	{                                                                                          \
		"send", FUNCTION(function), { WHOLE_PACKET(ARG(3)) }, &of_packet, describe_packet, \
			.detail = PACKET_SENT, __VA_ARGS__                                         \
	}
#define RECEIVE(function, ...)                                                       \
	{                                                                            \
		"receive", FUNCTION(function), { WHOLE_PACKET(ARG(1)) }, &of_packet, \
			describe_packet, .detail = PACKET_ARRIVED, __VA_ARGS__       \
	}

static const struct stable_row rows[] = {
	SEND(ip_output),
	SEND(ip_mc_output),
	SEND(ip6_output, .is_optional = true),
	RECEIVE(ip_local_deliver),
	RECEIVE(ip_forward),
	RECEIVE(ip6_input, .is_optional = true),
	RECEIVE(ip6_forward, .is_optional = true),
};

struct kernel_provider *ip_provider_create(struct provider_context *context)
{
	static const struct stable_table table = { "ip", rows, COUNT_OF(rows),
						   .state_size = sizeof(struct packet) };

	return stable_provider_create(context, &table);
}
