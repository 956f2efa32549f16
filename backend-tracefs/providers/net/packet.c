#include "backend-tracefs/providers/net/packet.h"

#include <netinet/ip.h>
#include <netinet/ip6.h>

#include "backend-tracefs/stream/byte_order.h"

enum {
	WINDOW_SIZE = 96
};

const uint8_t *slot_bytes(const struct stable_firing *event, unsigned slot)
{
	const struct snapshot *snapshot = event->firing->snapshots;

	while (snapshot->address != (uint64_t)event->firing->slots[slot])
		snapshot++;
	return snapshot->bytes;
}

int64_t packet_distance(const struct stable_firing *event, unsigned offset_slot)
{
	const int64_t *slots = event->firing->slots;

	return (uint64_t)slots[PACKET_HEAD] + slots[offset_slot] - slots[PACKET_DATA];
}

static const uint8_t *in_window(const struct stable_firing *event, int64_t distance, uint32_t size)
{
	int64_t before = event->row->detail == PACKET_RECEIVED ? PACKET_LOOK_BACK : 0;

	if (distance < -before || distance > WINDOW_SIZE - before - size)
		return NULL;
	return slot_bytes(event, PACKET_WINDOW) + before + distance;
}

struct in6_addr mapped_address(const void *ipv4)
{
	struct in6_addr address = { .s6_addr = { [10] = 0xff, 0xff } };

	memcpy(&address.s6_addr32[3], ipv4, sizeof(in_addr_t));
	return address;
}

static void read_ip_header(struct ip_route *route, const uint8_t *ip)
{
	route->version = *ip >> 4;
	if (route->version == IPVERSION) {
		route->source = mapped_address(ip + offsetof(struct iphdr, saddr));
		route->destination = mapped_address(ip + offsetof(struct iphdr, daddr));
		return;
	}
	memcpy(&route->source, ip + offsetof(struct ip6_hdr, ip6_src), sizeof(route->source));
	memcpy(&route->destination, ip + offsetof(struct ip6_hdr, ip6_dst), sizeof(route->source));
}

static void read_flow(struct ip_route *route, const uint8_t *addresses)
{
	route->version = 6;
	memcpy(&route->destination, addresses, sizeof(route->source));
	memcpy(&route->source, addresses + sizeof(route->source), sizeof(route->source));
}

static void find_ends(struct packet *packet)
{
	const struct ip_route *route = &packet->route;
	uint16_t source = load_16(packet->transport, !HOST_IS_BIG_ENDIAN);
	uint16_t destination = load_16(packet->transport + sizeof(source), !HOST_IS_BIG_ENDIAN);

	packet->ends = packet->is_outbound
			       ? (struct socket_ends){ route->source, route->destination, source,
						       destination, TCP_CLOSE }
			       : (struct socket_ends){ route->destination, route->source,
						       destination, source, TCP_CLOSE };
}

void packet_read_headers(struct packet *packet)
{
	if (packet->ip)
		read_ip_header(&packet->route, packet->ip);
	if (packet->transport)
		find_ends(packet);
}

void packet_find(struct packet *packet, const struct stable_firing *event, uint32_t transport_size)
{
	int64_t to_transport = packet_distance(event, PACKET_TRANSPORT_OFFSET);

	*packet = (struct packet){
		.is_outbound = event->row->detail == PACKET_SENT,
		.transport = transport_size ? in_window(event, to_transport, transport_size) : NULL,
		.route.payload_length = event->firing->slots[PACKET_LENGTH] - to_transport,
	};
	if (event->row->sources[PACKET_FLOW])
		read_flow(&packet->route, slot_bytes(event, PACKET_FLOW));
	else
		packet->ip = in_window(event, packet_distance(event, PACKET_NETWORK_OFFSET),
				       sizeof(struct ip6_hdr));
	packet_read_headers(packet);
}

bool packet_find_segment(struct packet *packet, struct tcphdr *header,
			 const struct stable_firing *event)
{
	packet_find(packet, event, sizeof(*header));
	if (!packet->transport)
		return false;
	memcpy(header, packet->transport, sizeof(*header));
	if (!packet->is_outbound)
		return true;
	return (packet->ip ? packet->ip[offsetof(struct iphdr, protocol)]
			   : event->firing->slots[PACKET_FLOW_PROTOCOL]) == IPPROTO_TCP;
}

static void publish(const struct stable_firing *event, unsigned slot, bool is_known,
		    const void *bytes, uint32_t size)
{
	event->firing->slots[slot] =
		is_known ? extractor_add_memory(event->extractor, bytes, size, false) : 0;
}

void packet_publish(const struct packet *packet, const struct stable_firing *event,
		    uint32_t transport_size)
{
	bool has_route = packet->route.version;

	publish(event, PACKET_ROUTE, has_route, &packet->route, sizeof(packet->route));
	publish(event, PACKET_ENDS, has_route && packet->transport, &packet->ends,
		sizeof(packet->ends));
	publish(event, PACKET_HEADER, packet->transport, packet->transport, transport_size);
}
