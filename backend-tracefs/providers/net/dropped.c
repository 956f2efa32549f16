#include "backend-tracefs/providers/net/dropped.h"

#include <inttypes.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>

struct window {
	const uint8_t *bytes;
	int64_t at; /* of the next header */
};

static bool peek(const struct window *window, void *header, size_t size)
{
	if (window->at < 0 || window->at > DROPPED_WINDOW_SIZE - (int64_t)size)
		return false;
	memcpy(header, window->bytes + window->at, size);
	return true;
}

/* Both return the length of what follows the headers, if that begins a TCP segment; or else 0. */
static int64_t skip_ipv4(struct window *window)
{
	struct iphdr ip;

	if (!peek(window, &ip, sizeof(ip)) || ip.version != IPVERSION || ip.ihl < sizeof(ip) / 4 ||
	    ip.protocol != IPPROTO_TCP || (ntohs(ip.frag_off) & IP_OFFMASK))
		return 0;
	window->at += ip.ihl * 4;
	/* One of more than 64 KiB has no length. */
	return (ntohs(ip.tot_len) ?: IP_MAXPACKET) - ip.ihl * 4;
}

static int64_t skip_ipv6(struct window *window)
{
	struct ip6_hdr ip;
	struct ip6_ext extension;

	if (!peek(window, &ip, sizeof(ip)) || ip.ip6_vfc >> 4 != 6)
		return 0;
	window->at += sizeof(ip);

	int64_t end = window->at + (ntohs(ip.ip6_plen) ?: IP_MAXPACKET);
	uint8_t next = ip.ip6_nxt;

	while ((next == IPPROTO_HOPOPTS || next == IPPROTO_ROUTING || next == IPPROTO_DSTOPTS) &&
	       peek(window, &extension, sizeof(extension))) {
		next = extension.ip6e_nxt;
		window->at += (extension.ip6e_len + 1) * 8;
	}
	return next == IPPROTO_TCP ? end - window->at : 0;
}

bool dropped_find_segment(struct packet *packet, struct tcphdr *header,
			  const struct stable_firing *event)
{
	const int64_t *slots = event->firing->slots;
	int64_t start = DROPPED_LOOK_BACK + packet_distance(event, PACKET_NETWORK_OFFSET);
	struct window window = { slot_bytes(event, PACKET_WINDOW), start };

	/* With no headroom it has never been near IP, and holds whatever a process wrote. */
	if (!slots[PACKET_NETWORK_OFFSET])
		return false;

	int64_t length = skip_ipv4(&window) ?: skip_ipv6(&window);

	if (length < (int64_t)sizeof(*header) || !peek(&window, header, sizeof(*header)))
		return false;
	*packet = (struct packet){
		slots[DROPPED_OWNER] && slots[DROPPED_OWNER_PORT] == ntohs(header->th_sport) &&
			header->th_sport != header->th_dport,
		window.bytes + start,
		window.bytes + window.at,
		.route.payload_length = length,
	};
	packet_read_headers(packet);
	return true;
}

/* The format has them as { 3, "NO_SOCKET" }, so this works without the kernel's types. */
void dropped_name_reason(struct system *system, uint32_t reason, struct strbuf *name)
{
	const struct event_format *event = system_event(system, "skb", "kfree_skb");
	autofree char *key = xasprintf("{ %" PRIu32 ", \"", reason);
	const char *entry = event ? strstr(event->text, key) : NULL;

	if (!entry) {
		strbuf_printf(name, "%" PRIu32, reason);
		return;
	}
	entry += strlen(key);
	strbuf_add(name, entry, strcspn(entry, "\""));
}
