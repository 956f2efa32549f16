/*
 * mib.c - the mib provider: the SNMP counters of TCP, UDP, IP and ICMP.
 *
 * Linux has no event where it bumps a counter, so each row is a function that bumps it, and its
 * hook repeats the kernel's condition. Slot 0 is the increment.
 */
#include <netinet/ip_icmp.h>

#include "backend-tracefs/providers/net/packet.h"

enum {
	/* What most hooks test. */
	VALUE = PACKET_SPARE,
	SECOND_VALUE,
	/* Of a change of state. */
	PROTOCOL = PACKET_WINDOW,
	/* Of a segment that is about to be built. */
	PAYLOAD = PACKET_WINDOW,
	FIRST_SEQUENCE,
	END_SEQUENCE,
	SEGMENTS,
	NEXT_TO_SEND,

	PACKET_TYPE_MASK = 7,
	PACKET_FOR_OTHER_HOST = 3,
	ICMP6_UNREACHABLE = 1,
	ICMP6_NO_PORT = 4,
};

/* A pair of values as one `detail`. */
#define BOTH(first, second) ((first) << 8 | (second))

struct mib_state {
	int64_t checksum_drop_reason;
	struct table *counted_drops; /* packets that recvmsg() has dropped, and is about to free */
};

static bool counts(const struct stable_firing *event, int64_t increment)
{
	event->firing->slots[INCREMENT] = increment;
	return increment > 0;
}

static bool value_is(const struct stable_firing *event)
{
	return counts(event, event->firing->slots[VALUE] == event->row->detail);
}

static bool value_is_set(const struct stable_firing *event)
{
	return counts(event, event->firing->slots[VALUE] != 0);
}

static bool values_are(const struct stable_firing *event)
{
	const int64_t *slots = event->firing->slots;

	return counts(event, BOTH(slots[VALUE], slots[SECOND_VALUE]) == event->row->detail);
}

static bool changes_tcp_state(const struct stable_firing *event)
{
	return event->firing->slots[PROTOCOL] == IPPROTO_TCP && values_are(event);
}

/* The length of a datagram that is only peeked at is negated. */
static bool is_no_peek(const struct stable_firing *event)
{
	return counts(event, event->firing->slots[VALUE] >= 0);
}

static bool is_for_this_host(const struct stable_firing *event)
{
	return counts(event,
		      (event->firing->slots[VALUE] & PACKET_TYPE_MASK) != PACKET_FOR_OTHER_HOST);
}

/* A sum that is checked while recvmsg() copies. Only UDP passes a destructor. */
static bool is_dropped_by_reader(const struct stable_firing *event)
{
	const int64_t *slots = event->firing->slots;

	if (slots[VALUE])
		table_insert(((struct mib_state *)event->state)->counted_drops,
			     &slots[SECOND_VALUE], sizeof(int64_t), NULL);
	return value_is_set(event);
}

/* Newer kernels give this reason for what recvmsg() drops too, which has been counted already. */
static bool is_checksum_drop(const struct stable_firing *event)
{
	struct mib_state *state = event->state;
	const int64_t *slots = event->firing->slots;
	bool *counted = table_find(state->counted_drops, &slots[SECOND_VALUE], sizeof(int64_t));

	if (counted)
		table_remove(state->counted_drops, counted);
	return counts(event, !counted && slots[VALUE] == state->checksum_drop_reason);
}

static int32_t sequence_distance(uint32_t from, uint32_t to)
{
	return to - from;
}

static bool is_retransmission(const struct stable_firing *event)
{
	const int64_t *slots = event->firing->slots;

	return slots[FIRST_SEQUENCE] != slots[END_SEQUENCE] &&
	       sequence_distance(slots[NEXT_TO_SEND], slots[END_SEQUENCE]) <= 0;
}

/* The row's detail is the slot that holds the increment. */
static bool sends_first_time(const struct stable_firing *event)
{
	return !is_retransmission(event) && counts(event, event->firing->slots[event->row->detail]);
}

static bool sends_new_data(const struct stable_firing *event)
{
	return event->firing->slots[PAYLOAD] && sends_first_time(event);
}

static bool sends_again(const struct stable_firing *event)
{
	return is_retransmission(event) && counts(event, event->firing->slots[event->row->detail]);
}

static bool sends_reset(const struct stable_firing *event)
{
	struct packet packet;
	struct tcphdr header;

	return packet_find_segment(&packet, &header, event) && counts(event, header.rst);
}

/* The header is read because Linux's own counters take a timestamp reply for an echo reply. */
static bool sends_icmp_type(const struct stable_firing *event)
{
	struct packet packet;

	packet_find(&packet, event, ICMP_MINLEN);
	return packet.ip && packet.ip[offsetof(struct iphdr, protocol)] == IPPROTO_ICMP &&
	       packet.transport && counts(event, *packet.transport == event->firing->slots[VALUE]);
}

/* A segment's data, from `start` to `end` bytes past the next one that its socket expects. */
struct arrival {
	int64_t start, end;
};

static struct arrival find_arrival(const struct stable_firing *event)
{
	const int64_t *slots = event->firing->slots;
	int state = slots[SECOND_VALUE];
	struct packet packet;
	struct tcphdr header;

	/* The IPv6 site, the optional one, passes IPv4 segments to the IPv4 site. */
	if (state == TCP_LISTEN || state == TCP_SYN_SENT || state == TCP_CLOSE ||
	    !packet_find_segment(&packet, &header, event) ||
	    (event->row->is_optional && packet.route.version == IPVERSION))
		return (struct arrival){ 0 };

	int64_t start = sequence_distance(slots[VALUE], ntohl(header.th_seq) + header.syn);

	return (struct arrival){ start, start + packet.route.payload_length - 4 * header.th_off };
}

static bool receives_in_order(const struct stable_firing *event)
{
	struct arrival data = find_arrival(event);

	return data.start <= 0 && counts(event, data.end);
}

static bool receives_again(const struct stable_firing *event)
{
	struct arrival data = find_arrival(event);

	return counts(event, (data.end < 0 ? data.end : 0) - data.start);
}

static bool receives_early(const struct stable_firing *event)
{
	struct arrival data = find_arrival(event);

	return data.start > 0 && counts(event, data.end - data.start);
}

#define EACH_CALL(name, function, ...)                                                        \
	{                                                                                     \
		name, FUNCTION(function), { CONSTANT(1) }, .signature = &increment_signature, \
							   __VA_ARGS__                        \
	}
#define WHEN(name, site, value, hook, ...)                                                 \
	{                                                                                  \
		name, site, { [VALUE] = (value) }, &increment_signature, .adjust = (hook), \
									 __VA_ARGS__       \
	}
#define ON_RESULT(name, function, ...) \
	WHEN(name, RETURN_FROM(function), AS(RESULT, S32), __VA_ARGS__)
#define ON_CHANGE(name, from, to)                                                         \
	{                                                                                 \
		name, TRACEPOINT("sock", "inet_sock_set_state"),                          \
			{ [PROTOCOL] = FIELD("protocol"),                                 \
			  [VALUE] = FIELD("oldstate"),                                    \
			  FIELD("newstate") },                                            \
			&increment_signature, changes_tcp_state, .detail = BOTH(from, to) \
	}
/* The control block is a struct tcp_skb_cb. */
#define ON_TRANSMIT(name, hook, slot)                                   \
	{                                                               \
		name, FUNCTION(__tcp_transmit_skb),                     \
			{ [PAYLOAD] = MEMBER(ARG(2), sk_buff, len),     \
			  AS(MEMBER_BYTE(ARG(2), sk_buff, cb, 0), U32), \
			  AS(MEMBER_BYTE(ARG(2), sk_buff, cb, 4), U32), \
			  AS(MEMBER_BYTE(ARG(2), sk_buff, cb, 8), U16), \
			  MEMBER(ARG(1), tcp_sock, snd_nxt) },          \
			&increment_signature, hook, .detail = (slot)    \
	}
#define ON_ARRIVAL_AT(name, function, skb, sk, ...)                                          \
	{                                                                                    \
		name, FUNCTION(function),                                                    \
			{ RECEIVED_PACKET(skb, sk), [VALUE] = MEMBER(sk, tcp_sock, rcv_nxt), \
			  MEMBER(sk, sock_common, skc_state) },                              \
			&increment_signature, __VA_ARGS__, .detail = PACKET_RECEIVED         \
	}
#define ON_ARRIVAL(name, hook)                                                \
	ON_ARRIVAL_AT(name, tcp_v4_do_rcv, ARG(2), ARG(1), hook),             \
		ON_ARRIVAL_AT(name, tcp_child_process, ARG(3), ARG(2), hook), \
		ON_ARRIVAL_AT(name, tcp_v6_do_rcv, ARG(2), ARG(1), hook, .is_optional = true)
#define ON_ICMP_ERROR(name, function, type, code, ...)                                            \
	{                                                                                         \
		name, FUNCTION(function), { [VALUE] = AS(ARG(2), U8), AS(ARG(3), U8) },           \
			&increment_signature, values_are, .detail = BOTH(type, code), __VA_ARGS__ \
	}
#define ON_IP_INPUT(name, function, ...)                                          \
	WHEN(name, FUNCTION(function), AS(MEMBER(ARG(1), sk_buff, pkt_type), U8), \
	     is_for_this_host, __VA_ARGS__)
#define ICMP_TYPE(suffix, type)                                                                   \
	WHEN("icmpIn" suffix, FUNCTION(icmp_rcv), AS(LOAD(MEMBER(ARG(1), sk_buff, data), 0), U8), \
	     value_is, .detail = (type)),                                                         \
	{                                                                                         \
		"icmpOut" suffix, FUNCTION(__ip_local_out),                                       \
			{ WHOLE_PACKET(ARG(3)), [VALUE] = CONSTANT(type) }, &increment_signature, \
			sends_icmp_type, .detail = PACKET_SENT                                    \
	}
#define NOTHING_MORE(skb, sk)

static const char no_site[] = "no one function of Linux bumps this counter; read /proc/net/snmp";

static const struct stable_row rows[] = {
	ON_RESULT("tcpActiveOpens", tcp_connect, value_is, .detail = 0),
	ON_CHANGE("tcpPassiveOpens", TCP_LISTEN, TCP_SYN_RECV),
	ON_CHANGE("tcpEstabResets", TCP_ESTABLISHED, TCP_CLOSE),
	ON_CHANGE("tcpEstabResets", TCP_CLOSE_WAIT, TCP_CLOSE),
	EACH_CALL("tcpInSegs", tcp_v4_rcv),
	EACH_CALL("tcpInSegs", tcp_v6_rcv, .is_optional = true),
	ON_TRANSMIT("tcpOutSegs", sends_first_time, SEGMENTS),
	EACH_CALL("tcpOutSegs", tcp_make_synack),
	EACH_CALL("tcpOutSegs", ip_send_unicast_reply),
	EACH_CALL("tcpOutSegs", tcp_v6_send_response, .is_optional = true),
	ON_TRANSMIT("tcpOutDataSegs", sends_new_data, SEGMENTS),
	ON_TRANSMIT("tcpOutDataBytes", sends_new_data, PAYLOAD),
	ON_TRANSMIT("tcpRetransSegs", sends_again, SEGMENTS),
	{ "tcpRetransSegs", TRACEPOINT("tcp", "tcp_retransmit_synack"),
	  .sources = { CONSTANT(1) } },
	ON_TRANSMIT("tcpRetransBytes", sends_again, PAYLOAD),
	SENT_SEGMENTS("tcpOutRsts", NOTHING_MORE, &increment_signature, .adjust = sends_reset),
	ON_ARRIVAL("tcpInDataInorderBytes", receives_in_order),
	ON_ARRIVAL("tcpInDataDupBytes", receives_again),
	ON_ARRIVAL("tcpInDataUnorderBytes", receives_early),

	WHEN("udpInDatagrams", FUNCTION(skb_consume_udp), AS(ARG(3), S32), is_no_peek),
	ON_RESULT("udpInErrors", __udp_enqueue_schedule_skb, value_is_set),
	{ "udpInCksumErrs",
	  TRACEPOINT("skb", "kfree_skb"),
	  { [VALUE] = FIELD("reason"), FIELD("skbaddr") },
	  &increment_signature,
	  .adjust = is_checksum_drop },
	{ "udpInCksumErrs",
	  FUNCTION(__sk_queue_drop_skb),
	  { [VALUE] = ARG(5), ARG(3) },
	  .adjust = is_dropped_by_reader },
	ON_ICMP_ERROR("udpNoPorts", __icmp_send, ICMP_DEST_UNREACH, ICMP_PORT_UNREACH),
	ON_ICMP_ERROR("udpNoPorts", icmp6_send, ICMP6_UNREACHABLE, ICMP6_NO_PORT,
		      .is_optional = true),
	ON_RESULT("udpOutDatagrams", udp_send_skb, value_is, .detail = 0),
	ON_RESULT("udpOutDatagrams", udp_v6_send_skb, value_is, .is_optional = true),
	ON_RESULT("udpOutErrors", udp_send_skb, value_is_set),
	ON_RESULT("udpOutErrors", udp_v6_send_skb, value_is_set, .is_optional = true),

	ON_IP_INPUT("ipInReceives", ip_rcv_core),
	EACH_CALL("ipOutRequests", __ip_local_out),
	ON_IP_INPUT("ipv6InReceives", ip6_rcv_core),

	EACH_CALL("icmpInMsgs", icmp_rcv),
	EACH_CALL("icmpOutMsgs", icmp_out_count),
	ICMP_TYPE("DestUnreachs", ICMP_DEST_UNREACH),
	ICMP_TYPE("Echos", ICMP_ECHO),
	ICMP_TYPE("EchoReps", ICMP_ECHOREPLY),
	ICMP_TYPE("ParmProbs", ICMP_PARAMETERPROB),
	ICMP_TYPE("Redirects", ICMP_REDIRECT),
	ICMP_TYPE("TimeExcds", ICMP_TIME_EXCEEDED),
	ICMP_TYPE("Timestamps", ICMP_TIMESTAMP),
	ICMP_TYPE("TimestampReps", ICMP_TIMESTAMPREPLY),

	{ "udpHCInDatagrams", .refusal = "it is called udpInDatagrams here" },
	{ "udpHCOutDatagrams", .refusal = "it is called udpOutDatagrams here" },
	{ "udpInOverflows", .refusal = "Linux counts these as udpInErrors" },
	{ "tcpAttemptFails", .refusal = no_site },
	{ "tcpCurrEstab", .refusal = no_site },
	{ "tcpInErrs", .refusal = no_site },
	{ "tcpListenDrop", .refusal = no_site },
	{ "ipInDelivers", .refusal = no_site },
	{ "ipInDiscards", .refusal = no_site },
	{ "ipInHdrErrors", .refusal = no_site },
	{ "ipOutDiscards", .refusal = no_site },
	{ "ipOutNoRoutes", .refusal = no_site },
	{ "icmpInErrors", .refusal = no_site },
	{ "icmpOutErrors", .refusal = no_site },
};

static int prepare(struct provider_context *context, void *opaque, struct plan *plan,
		   const struct enabled_probe *probe, struct diag *diag)
{
	struct mib_state *state = opaque;

	if (strcmp(probe->probe->name, "udpInCksumErrs") != 0)
		return 0;
	state->counted_drops = plan_table(plan, sizeof(bool));
	if (kernel_types_enumerator(system_types(context->system), "SKB_DROP_REASON_UDP_CSUM",
				    &state->checksum_drop_reason))
		return 0;

	const char *lack = system_lacks(context->system, FEATURE_BTF);

	return diag_error(diag, probe_loc(probe), NULL,
			  "mib:::udpInCksumErrs cannot fire: it needs the kernel's reasons for "
			  "dropping packets, but %s",
			  lack ?: "its types have no SKB_DROP_REASON_UDP_CSUM");
}

struct kernel_provider *mib_provider_create(struct provider_context *context)
{
	static const struct stable_table table = { "mib", rows, COUNT_OF(rows),
						   .state_size = sizeof(struct mib_state),
						   .prepare = prepare };

	return stable_provider_create(context, &table);
}
