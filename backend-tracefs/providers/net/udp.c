/* udp.c - the udp provider: datagrams as they leave a socket and as they reach one. */
#include <netinet/udp.h>

#include "backend-tracefs/providers/net/packet.h"

enum {
	SOCKET_PROTOCOL = PACKET_SPARE
};

static bool describe_datagram(const struct stable_firing *event)
{
	struct packet *packet = event->state;

	/* Raw, ping and UDP-Lite sockets share these sites. */
	if (event->firing->slots[SOCKET_PROTOCOL] != IPPROTO_UDP)
		return false;
	packet_find(packet, event, sizeof(struct udphdr));
	packet_publish(packet, event, sizeof(struct udphdr));
	return true;
}

static const struct signature of_datagram =
	SIGNATURE(PACKET_ARGUMENTS,
		  TRANSLATED_ARGUMENT(PACKET_ENDS, "struct __socket_ends *", "udpsinfo_t *"),
		  TRANSLATED_ARGUMENT(PACKET_HEADER, "struct __udp_header *", "udpinfo_t *"));

#define SENT_DATAGRAM(skb) \
	WHOLE_PACKET(skb), [SOCKET_PROTOCOL] = MEMBER(SOCKET_OF(skb), sock, sk_protocol)
#define RECEIVED_DATAGRAM(function, number)                                                      \
	{                                                                                        \
		"receive", FUNCTION(function),                                                   \
			{ RECEIVED_PACKET(ARG(2), ARG(1)), [SOCKET_PROTOCOL] = MEMBER(           \
								   ARG(1), sock, sk_protocol) }, \
			&of_datagram, describe_datagram, PACKET_RECEIVED, .route = (number)      \
	}

static const struct stable_row rows[] = {
	{ "send",
	  FUNCTION(ip_send_skb),
	  { SENT_DATAGRAM(ARG(2)) },
	  &of_datagram,
	  describe_datagram,
	  .detail = PACKET_SENT },
	{ "send",
	  FUNCTION(ip6_send_skb),
	  { SENT_DATAGRAM(ARG(1)) },
	  &of_datagram,
	  describe_datagram,
	  .detail = PACKET_SENT,
	  .is_optional = true },
	RECEIVED_DATAGRAM(__udp_enqueue_schedule_skb, 0),
	RECEIVED_DATAGRAM(__sock_queue_rcv_skb, 1),
};

struct kernel_provider *udp_provider_create(struct provider_context *context)
{
	static const struct stable_table table = { "udp", rows, COUNT_OF(rows),
						   .state_size = sizeof(struct packet) };

	return stable_provider_create(context, &table);
}
