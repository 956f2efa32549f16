/*
 * tcp.c - the tcp provider.
 *
 * No one site sees every segment together with its socket. One that arrives goes to a socket, to a
 * half-open request, to a time-wait entry or to none of these, and each way has its row.
 */
#include "backend-tracefs/providers/net/dropped.h"

enum {
	/* Of a segment. */
	SOCKET_STATE = PACKET_SPARE,
	CONDITION,
	/* Of a drop. */
	REASON_NAME = PACKET_LAST_ARGUMENT,
	REASON = CONDITION,
	/* Of a change of state. */
	OLD_STATE = PACKET_LAST_ARGUMENT,
	NEW_STATE,
	PROTOCOL,
	LOCAL_PORT,
	REMOTE_PORT,
	LOCAL_ADDRESS,
	REMOTE_ADDRESS,
	FAMILY,
	LOCAL_IPV4,
	REMOTE_IPV4,
	/* Linux's state of a half-open request. */
	NEW_SYN_RECEIVED = 12,
	/* The second argument of tcp_init_transfer(). */
	OPENED_ACTIVELY = 4,
	OPENED_PASSIVELY = 5,
};

struct arrival {
	const struct stable_row *row;
	int64_t packet;
	struct tcphdr header;
};

/* A thread, or the interrupts of one level on a CPU. */
struct handler {
	int32_t level, tid_or_cpu;
};

/* The segment that a handler is processing, for the functions that are not given it. */
struct noted_segment {
	int64_t address;
	struct packet packet;
	struct tcphdr header;
	uint64_t gap_count;
};

/* The socket that a handler last gave a segment to, for the drops that do not name one. */
struct delivery {
	int64_t packet, socket, state;
	struct tcphdr header;
};

struct tcp_state {
	struct packet packet;
	struct tcphdr header;
	struct table arrivals;	     /* by CPU: the last one */
	struct table noted_segments; /* by handler */
	struct table deliveries;     /* by handler */
	struct table last_drops;     /* by handler: a struct arrival */
	struct table implied_states; /* by socket: one that it is in, but that no event has shown */
	struct table connecting;     /* the sockets that have yet to send their first SYN */
	const struct capture *closing_socket, *connecting_socket;
	struct gap_mark last_look;
	struct strbuf reason; /* of the drop that is firing */
};

static struct tcp_state *state_of(const struct stable_firing *event)
{
	return event->state;
}

static struct handler handler_of(const struct hit *hit)
{
	int level = context_level(hit->flags);

	return (struct handler){ level, level ? hit->cpu : hit->tid };
}

static bool notes_segment(const struct stable_firing *event)
{
	struct handler handler = handler_of(event->hit);
	struct noted_segment *noted =
		table_insert(&state_of(event)->noted_segments, &handler, sizeof(handler), NULL);

	noted->address = event->firing->slots[PACKET_ADDRESS];
	noted->gap_count = event->hit->run->gap_count;
	if (!packet_find_segment(&noted->packet, &noted->header, event))
		table_remove(&state_of(event)->noted_segments, noted);
	return false;
}

static bool recall_segment(const struct stable_firing *event)
{
	struct tcp_state *state = state_of(event);
	struct handler handler = handler_of(event->hit);
	const struct noted_segment *noted =
		table_find(&state->noted_segments, &handler, sizeof(handler));

	if (!noted || !run_pair_is_whole(event->hit->run, noted->gap_count))
		return false;
	state->header = noted->header;
	state->packet = (struct packet){ .transport = (const uint8_t *)&state->header,
					 .route = noted->packet.route,
					 .ends = noted->packet.ends };
	event->firing->slots[PACKET_ADDRESS] = noted->address;
	return true;
}

static bool find_segment(const struct stable_firing *event)
{
	if (!event->row->sources[PACKET_ADDRESS])
		return recall_segment(event);
	return packet_find_segment(&state_of(event)->packet, &state_of(event)->header, event);
}

static bool publish_in_state(const struct stable_firing *event, int socket_state)
{
	struct packet *packet = &state_of(event)->packet;

	packet->ends.state = socket_state == NEW_SYN_RECEIVED ? TCP_SYN_RECV : socket_state;
	packet_publish(packet, event, sizeof(struct tcphdr));
	return true;
}

static bool publish_segment(const struct stable_firing *event)
{
	int64_t *slots = event->firing->slots;

	return publish_in_state(event, slots[PACKET_SOCKET] ? slots[SOCKET_STATE] : TCP_CLOSE);
}

static bool sends(const struct stable_firing *event)
{
	int64_t *slots = event->firing->slots;

	/* A reply for no connection leaves through a raw socket of the kernel's own. */
	if (slots[SOCKET_STATE] == TCP_CLOSE && slots[CONDITION] == SOCK_RAW)
		slots[PACKET_SOCKET] = 0;
	return find_segment(event) && publish_segment(event);
}

static bool has_flags(const struct stable_firing *event, uint8_t flags)
{
	return (state_of(event)->header.th_flags & (TH_SYN | TH_RST | TH_ACK)) == flags;
}

/* After a loss of records, an address may be another socket's. */
static void mind_gaps(struct tcp_state *state, const struct hit *hit)
{
	if (!run_has_gap_since(hit->run, &state->last_look, hit->timestamp))
		return;
	table_free(&state->implied_states);
	table_free(&state->connecting);
}

static void on_connect(void *context, const struct hit *hit)
{
	struct tcp_state *state = context;
	int64_t socket = hit_value(hit, state->connecting_socket);

	mind_gaps(state, hit);
	table_insert(&state->connecting, &socket, sizeof(socket), NULL);
}

static bool sends_first_syn(const struct stable_firing *event)
{
	struct tcp_state *state = state_of(event);

	if (!find_segment(event) || !has_flags(event, TH_SYN))
		return false;
	mind_gaps(state, event->hit);

	bool *entry = table_find(&state->connecting, &event->firing->slots[PACKET_SOCKET],
				 sizeof(int64_t));

	if (entry)
		table_remove(&state->connecting, entry);
	return entry && publish_segment(event);
}

/* Only the answer to a segment that acknowledges nothing has these flags and no sequence number. */
static bool sends_refusal(const struct stable_firing *event)
{
	return find_segment(event) && has_flags(event, TH_RST | TH_ACK) &&
	       !state_of(event)->header.th_seq && sends(event);
}

static bool is_same_packet(const struct arrival *last, const struct arrival *this)
{
	return last->row != this->row && last->packet == this->packet &&
	       !memcmp(&last->header, &this->header, sizeof(this->header));
}

/* One site may hand a segment on to another, as a time-wait entry does to a listener. */
static bool is_handed_on(const struct stable_firing *event)
{
	struct tcp_state *state = state_of(event);
	struct arrival *last =
		table_insert(&state->arrivals, &event->hit->cpu, sizeof(event->hit->cpu), NULL);
	struct arrival this = { event->row, event->firing->slots[PACKET_ADDRESS], state->header };
	bool is_same = is_same_packet(last, &this);

	/* A listener hands nothing on, and the repeat of a SYN can look just like the first. */
	*last = event->firing->slots[SOCKET_STATE] == TCP_LISTEN ? (struct arrival){ 0 } : this;
	return is_same;
}

static bool receives(const struct stable_firing *event)
{
	return !event->firing->slots[CONDITION] && find_segment(event) && !is_handed_on(event) &&
	       publish_segment(event);
}

/* The IPv6 site passes IPv4 segments to the IPv4 one. */
static bool receives_ipv6(const struct stable_firing *event)
{
	return find_segment(event) && state_of(event)->packet.route.version != 4 &&
	       !is_handed_on(event) && publish_segment(event);
}

static bool establishes(const struct stable_firing *event, int opening)
{
	/* A socket that is being repaired opens with no segment. */
	bool lacks_segment =
		event->row->sources[PACKET_ADDRESS] && !event->firing->slots[PACKET_ADDRESS];

	return event->firing->slots[CONDITION] == opening && !lacks_segment &&
	       find_segment(event) && publish_in_state(event, TCP_ESTABLISHED);
}

static bool connects(const struct stable_firing *event)
{
	return establishes(event, OPENED_ACTIVELY);
}

static bool accepts(const struct stable_firing *event)
{
	return establishes(event, OPENED_PASSIVELY);
}

static bool ends_handshake(const struct stable_firing *event)
{
	return event->firing->slots[SOCKET_STATE] == TCP_SYN_RECV &&
	       establishes(event, TCP_ESTABLISHED);
}

static bool is_refused(const struct stable_firing *event)
{
	return event->firing->slots[SOCKET_STATE] == TCP_SYN_SENT && find_segment(event) &&
	       publish_segment(event);
}

static bool notes_delivery(const struct stable_firing *event)
{
	const int64_t *slots = event->firing->slots;
	struct tcp_state *state = state_of(event);
	struct handler handler = handler_of(event->hit);

	if (find_segment(event))
		*(struct delivery *)table_insert(&state->deliveries, &handler, sizeof(handler),
						 NULL) =
			(struct delivery){ slots[PACKET_ADDRESS], slots[PACKET_SOCKET],
					   slots[SOCKET_STATE], state->header };
	return false;
}

static void recall_delivery(const struct stable_firing *event)
{
	int64_t *slots = event->firing->slots;
	const struct tcp_state *state = state_of(event);
	struct handler handler = handler_of(event->hit);
	const struct delivery *last = table_find(&state->deliveries, &handler, sizeof(handler));

	if (!last || last->packet != slots[PACKET_ADDRESS] ||
	    memcmp(&last->header, &state->header, sizeof(last->header)) != 0)
		return;
	slots[PACKET_SOCKET] = last->socket;
	slots[SOCKET_STATE] = last->state;
}

/* In some kernels tcp_drop() calls the function that all others do. */
static bool is_dropped_again(const struct stable_firing *event)
{
	struct tcp_state *state = state_of(event);
	struct handler handler = handler_of(event->hit);
	struct arrival *last = table_insert(&state->last_drops, &handler, sizeof(handler), NULL);
	struct arrival this = { event->row, event->firing->slots[PACKET_ADDRESS], state->header };
	bool is_same = is_same_packet(last, &this);

	*last = this;
	return is_same;
}

static bool drops(const struct stable_firing *event)
{
	struct tcp_state *state = state_of(event);
	int64_t *slots = event->firing->slots;
	struct strbuf *reason = &state->reason;

	if (!slots[PACKET_ADDRESS] ||
	    !dropped_find_segment(&state->packet, &state->header, event) || is_dropped_again(event))
		return false;
	if (!slots[PACKET_SOCKET])
		recall_delivery(event);
	strbuf_truncate(reason, 0);
	if (event->row->sources[REASON])
		dropped_name_reason(event->context->system, slots[REASON], reason);
	slots[REASON_NAME] = extractor_add_memory(event->extractor, strbuf_text(reason),
						  reason->length + 1, true);
	return publish_segment(event);
}

static struct table *implied_states(struct tcp_state *state, const struct hit *hit)
{
	mind_gaps(state, hit);
	return &state->implied_states;
}

static int *implied_state(const struct stable_firing *event)
{
	return table_find(implied_states(state_of(event), event->hit),
			  &event->firing->slots[PACKET_SOCKET], sizeof(int64_t));
}

static void imply_state(struct tcp_state *state, const struct hit *hit, int64_t socket, int implied)
{
	*(int *)table_insert(implied_states(state, hit), &socket, sizeof(socket), NULL) = implied;
}

/* As it is before Linux 4.16, which has no event for a change of state. */
static bool is_from_socket(const struct stable_firing *event)
{
	return event->row->site.kind != SITE_TRACEPOINT;
}

static bool publish_change(const struct stable_firing *event, int from, int to)
{
	struct socket_ends *ends = &state_of(event)->packet.ends;
	int64_t *slots = event->firing->slots;

	if (slots[FAMILY] != AF_INET && !event->row->sources[LOCAL_ADDRESS]) {
		run_count_drops(event->hit->run, "IPv6 was loaded after tracing began", 1);
		return false;
	}
	if (slots[FAMILY] != AF_INET) {
		memcpy(&ends->local, slot_bytes(event, LOCAL_ADDRESS), sizeof(ends->local));
		memcpy(&ends->remote, slot_bytes(event, REMOTE_ADDRESS), sizeof(ends->remote));
	} else {
		ends->local = mapped_address(&(in_addr_t){ slots[LOCAL_IPV4] });
		ends->remote = mapped_address(&(in_addr_t){ slots[REMOTE_IPV4] });
	}
	ends->local_port = slots[LOCAL_PORT];
	ends->remote_port = is_from_socket(event) ? ntohs(slots[REMOTE_PORT]) : slots[REMOTE_PORT];
	ends->state = to;
	slots[OLD_STATE] = from;
	slots[PACKET_ENDS] = extractor_add_memory(event->extractor, ends, sizeof(*ends), false);
	return true;
}

static bool enters_implied_state(const struct stable_firing *event)
{
	/* A socket is born in that state, with no call to say so. */
	if (is_from_socket(event) && event->firing->slots[OLD_STATE] == TCP_SYN_RECV)
		imply_state(state_of(event), event->hit, event->firing->slots[PACKET_SOCKET],
			    TCP_SYN_RECV);

	const int *implied = implied_state(event);

	if (!implied || event->firing->slots[PROTOCOL] != IPPROTO_TCP)
		return false;
	return publish_change(
		event, *implied == TCP_SYN_RECV ? TCP_LISTEN : event->firing->slots[OLD_STATE],
		*implied);
}

static bool changes_state(const struct stable_firing *event)
{
	const int64_t *slots = event->firing->slots;
	int *implied = implied_state(event);
	int from = implied ? *implied : slots[OLD_STATE], to = slots[NEW_STATE];

	if (implied)
		table_remove(&state_of(event)->implied_states, implied);
	if (slots[PROTOCOL] != IPPROTO_TCP || from == to)
		return false;
	if (from != TCP_LISTEN || to != TCP_SYN_RECV)
		return publish_change(event, from, to);
	/* The new socket still has its listener's addresses, so wait for its next event. */
	imply_state(state_of(event), event->hit, slots[PACKET_SOCKET], to);
	return false;
}

#define ENDS_ARGUMENT TRANSLATED_ARGUMENT(PACKET_ENDS, "struct __socket_ends *", "tcpsinfo_t *")

static const struct signature of_segment =
	SIGNATURE(PACKET_ARGUMENTS, ENDS_ARGUMENT,
		  TRANSLATED_ARGUMENT(PACKET_HEADER, "struct __tcp_header *", "tcpinfo_t *"));
static const struct signature of_drop =
	SIGNATURE(PACKET_ARGUMENTS, ENDS_ARGUMENT,
		  TRANSLATED_ARGUMENT(PACKET_HEADER, "struct __tcp_header *", "tcpinfo_t *"),
		  PLAIN_ARGUMENT(REASON_NAME, "string"));
static const struct signature of_change =
	SIGNATURE(PLAIN_ARGUMENT(PACKET_ADDRESS, "void *"),
		  TRANSLATED_ARGUMENT(PACKET_SOCKET, "__socket_t", "csinfo_t *"),
		  PLAIN_ARGUMENT(PACKET_ROUTE, "void *"), ENDS_ARGUMENT,
		  PLAIN_ARGUMENT(PACKET_HEADER, "void *"),
		  TRANSLATED_ARGUMENT(OLD_STATE, "__tcp_state_t", "tcplsinfo_t *"));

#define SENDER_STATE(skb) [SOCKET_STATE] = MEMBER(SOCKET_OF(skb), sock_common, skc_state)
#define SENDER(skb, sk) SENDER_STATE(skb), [CONDITION] = MEMBER(SOCKET_OF(skb), sock, sk_type)
#define CONNECTOR(skb, sk) SENDER_STATE(skb)
#define RECEIVED(name, function, skb, sk, condition, ...)                      \
	{                                                                      \
		name, FUNCTION(function),                                      \
			{ RECEIVED_PACKET(skb, sk),                            \
			  [SOCKET_STATE] = MEMBER(sk, sock_common, skc_state), \
			  [CONDITION] = (condition) },                         \
			&of_segment, __VA_ARGS__, .detail = PACKET_RECEIVED    \
	}
/* A later route, for a function that has the socket alone. Its caller has the segment. */
#define RECEIVED_EARLIER(name, function, condition, hook, number)                  \
	RECEIVED(name, tcp_rcv_state_process, ARG(2), ARG(1), NULL, notes_segment, \
		 .route = (number)),                                               \
	{                                                                          \
		name, FUNCTION(function),                                          \
			{ [PACKET_SOCKET] = ARG(1),                                \
			  [SOCKET_STATE] = MEMBER(ARG(1), sock_common, skc_state), \
			  [CONDITION] = (condition) },                             \
			.adjust = (hook), .route = (number)                        \
	}
#define DROPPED(site, skb, sk, reason, ...)                                    \
	{                                                                      \
		"drop", site,                                                  \
			{ DROPPED_PACKET(skb), [PACKET_SOCKET] = (sk),         \
			  [SOCKET_STATE] = MEMBER(sk, sock_common, skc_state), \
			  [REASON] = (reason) },                               \
			&of_drop, drops, __VA_ARGS__                           \
	}
#define DROP_EVENT(sk, number)                                                         \
	DROPPED(TRACEPOINT("skb", "kfree_skb"), FIELD("skbaddr"), sk, FIELD("reason"), \
		.route = (number), .obstacle = drop_event_obstacle)
/* Before Linux 5.18, TCP has its own way to drop a segment that has reached a socket. */
#define OWN_DROPS(...) DROPPED(FUNCTION(tcp_drop), ARG(2), ARG(1), NULL, __VA_ARGS__)
#define DELIVERIES(number)                                                                        \
	RECEIVED("drop", tcp_v4_do_rcv, ARG(2), ARG(1), NULL, notes_delivery, .route = (number)), \
		RECEIVED("drop", tcp_v6_do_rcv, ARG(2), ARG(1), NULL, notes_delivery,             \
			 .route = (number), .is_optional = true),                                 \
		OWN_DROPS(.route = (number), .is_optional = true)
#define STATE_CHANGE(hook)                                                 \
	{                                                                  \
		"state-change", TRACEPOINT("sock", "inet_sock_set_state"), \
			{ [PACKET_SOCKET] = FIELD("skaddr"),               \
			  [OLD_STATE] = FIELD("oldstate"),                 \
			  FIELD("newstate"),                               \
			  FIELD("protocol"),                               \
			  FIELD("sport"),                                  \
			  FIELD("dport"),                                  \
			  FIELD("saddr_v6"),                               \
			  FIELD("daddr_v6") },                             \
			&of_change, .adjust = (hook)                       \
	}

#define SOCKET_MEMBER(name) MEMBER(ARG(1), sock_common, name)
#define IPV6_ENDS                                                          \
	[LOCAL_ADDRESS] = AS(SOCKET_MEMBER(skc_v6_rcv_saddr), BITS(8, 2)), \
	[REMOTE_ADDRESS] = AS(SOCKET_MEMBER(skc_v6_daddr), BITS(8, 2))
#define SOCKET_CHANGE(function, state, hook, number, ...)                \
	{                                                                \
		"state-change", FUNCTION(function),                      \
			{ [PACKET_SOCKET] = ARG(1),                      \
			  [OLD_STATE] = SOCKET_MEMBER(skc_state),        \
			  (state),                                       \
			  CONSTANT(IPPROTO_TCP),                         \
			  SOCKET_MEMBER(skc_num),                        \
			  SOCKET_MEMBER(skc_dport),                      \
			  [FAMILY] = SOCKET_MEMBER(skc_family),          \
			  SOCKET_MEMBER(skc_rcv_saddr),                  \
			  SOCKET_MEMBER(skc_daddr),                      \
			  __VA_ARGS__ },                                 \
			.adjust = (hook), .route = (number),             \
			.obstacle = (number) == 1 ? ipv6_obstacle : NULL \
	}
#define SOCKET_CHANGES(...)                                                                       \
	SOCKET_CHANGE(inet_csk_listen_start, CONSTANT(TCP_LISTEN), changes_state, __VA_ARGS__),   \
		SOCKET_CHANGE(tcp_set_state, AS(ARG(2), S32), enters_implied_state, __VA_ARGS__), \
		SOCKET_CHANGE(tcp_set_state, AS(ARG(2), S32), changes_state, __VA_ARGS__)

static const char *ipv6_obstacle(struct system *system)
{
	return system_function(system, FN_tcp_v6_do_rcv)->name ? NULL : "the kernel has no IPv6";
}

/* Unless a function or a reason shows them, those drops look like segments that have been used. */
static const char *own_drops_obstacle(struct system *system)
{
	const struct event_format *event = system_event(system, "skb", "kfree_skb");

	if (!event || event_field_find(event, "rx_sk") || strstr(event->text, "TCP_OLD_DATA") ||
	    site_resolve(system, FUNCTION(tcp_drop)).name)
		return NULL;
	return system_lacks(system, FEATURE_KPROBE)
		       ?: "before Linux 5.18 it needs a probe on tcp_drop(), which this kernel has "
			  "inlined";
}

static const char *drop_event_obstacle(struct system *system)
{
	return own_drops_obstacle(system) ?: system_lacks(system, FEATURE_EPROBE);
}

static const struct stable_row rows[] = {
	SENT_SEGMENTS("connect-request", CONNECTOR, &of_segment, .adjust = sends_first_syn),
	SENT_SEGMENTS("accept-refused", SENDER, &of_segment, .adjust = sends_refusal),
	SENT_SEGMENTS("send", SENDER, &of_segment, .adjust = sends),
	RECEIVED("receive", tcp_v4_do_rcv, ARG(2), ARG(1), NULL, receives),
	RECEIVED("receive", tcp_v6_do_rcv, ARG(2), ARG(1), NULL, receives_ipv6,
		 .is_optional = true),
	RECEIVED("receive", tcp_check_req, ARG(2), ARG(3), NULL, receives),
	RECEIVED("receive", tcp_timewait_state_process, ARG(2), ARG(1), NULL, receives),
	/* With a socket, the segment has been seen already. */
	RECEIVED("receive", tcp_v4_send_reset, ARG(2), ARG(1), ARG(1), receives),
	RECEIVED("receive", tcp_v6_send_reset, ARG(2), ARG(1), ARG(1), receives,
		 .is_optional = true),
	RECEIVED("connect-established", tcp_init_transfer, ARG(3), ARG(1), AS(ARG(2), S32),
		 connects),
	RECEIVED("accept-established", tcp_init_transfer, ARG(3), ARG(1), AS(ARG(2), S32), accepts),
	RECEIVED("connect-refused", tcp_reset, ARG(2), ARG(1), NULL, is_refused),
	RECEIVED("connect-established", tcp_finish_connect, ARG(2), ARG(1),
		 CONSTANT(OPENED_ACTIVELY), connects, .route = 1),
	RECEIVED_EARLIER("accept-established", tcp_init_transfer_without_segment, AS(ARG(2), S32),
			 accepts, 1),
	RECEIVED_EARLIER("accept-established", tcp_set_state, AS(ARG(2), S32), ends_handshake, 2),
	RECEIVED_EARLIER("connect-refused", tcp_reset_without_segment, NULL, is_refused, 1),
	STATE_CHANGE(enters_implied_state),
	STATE_CHANGE(changes_state),
	SOCKET_CHANGES(1, IPV6_ENDS),
	SOCKET_CHANGES(2),
	DROP_EVENT(FIELD("rx_sk"), 0),
	DROPPED(FUNCTION(sk_skb_reason_drop), ARG(2), ARG(1), AS(ARG(3), S32), .route = 1),
	DROP_EVENT(SOCKET_OF(FIELD("skbaddr")), 2),
	DELIVERIES(2),
	DROPPED(FUNCTION(kfree_skb_reason), ARG(1), SOCKET_OF(ARG(1)), AS(ARG(2), S32), .route = 3,
		.obstacle = own_drops_obstacle),
	DELIVERIES(3),
	DROPPED(FUNCTION(kfree_skb), ARG(1), SOCKET_OF(ARG(1)), NULL, .route = 4),
	OWN_DROPS(.route = 4),
};

/* Linux closes the socket, and leaves a small entry to do the waiting. */
static void on_time_wait(void *context, const struct hit *hit)
{
	struct tcp_state *state = context;

	imply_state(state, hit, hit_value(hit, state->closing_socket), TCP_TIME_WAIT);
}

/* A recording's event can have any shape. */
static bool has_address(struct system *system, const char *name)
{
	const struct event_format *event = system_event(system, "sock", "inet_sock_set_state");
	const struct event_field *field = event ? event_field_find(event, name) : NULL;

	return !event ||
	       (field && field->storage == FIELD_ARRAY && field->size == sizeof(struct in6_addr));
}

static int follow_connects(struct tcp_state *state, struct plan *plan, struct diag *diag)
{
	struct tap *tap = plan_named_tap(plan, FUNCTION(tcp_connect), diag);

	if (!tap)
		return -1;
	state->connecting_socket = tap_fetch(tap, ARG(1));
	tap_listen(tap, (struct listener){ on_connect, .context = state });
	return 0;
}

static int prepare(struct provider_context *context, void *opaque, struct plan *plan,
		   const struct enabled_probe *probe, struct diag *diag)
{
	struct tcp_state *state = opaque;
	struct site site = FUNCTION(tcp_time_wait);

	state->arrivals = TABLE_OF(struct arrival);
	state->noted_segments = TABLE_OF(struct noted_segment);
	state->deliveries = TABLE_OF(struct delivery);
	state->last_drops = TABLE_OF(struct arrival);
	state->implied_states = TABLE_OF(int);
	state->connecting = TABLE_OF(bool);
	if (!strcmp(probe->probe->name, "connect-request"))
		return follow_connects(state, plan, diag);
	if (strcmp(probe->probe->name, "state-change") != 0)
		return 0;
	if (!has_address(context->system, "saddr_v6") || !has_address(context->system, "daddr_v6"))
		return diag_error(diag, probe_loc(probe), NULL,
				  "tcp:::state-change cannot fire: its event lacks the addresses "
				  "saddr_v6 and daddr_v6");
	if (site_obstacle(context->system, site, true))
		return 0;

	struct tap *tap = plan_named_tap(plan, site, diag);

	if (!tap)
		return -1;
	state->closing_socket = tap_fetch(tap, ARG(1));
	tap_listen(tap, (struct listener){ on_time_wait, .context = state });
	return 0;
}

static void free_state(void *opaque)
{
	struct tcp_state *state = opaque;

	table_free(&state->arrivals);
	table_free(&state->noted_segments);
	table_free(&state->deliveries);
	table_free(&state->last_drops);
	table_free(&state->implied_states);
	table_free(&state->connecting);
	strbuf_free(&state->reason);
}

struct kernel_provider *tcp_provider_create(struct provider_context *context)
{
	static const struct stable_table table = {
		"tcp",
		rows,
		COUNT_OF(rows),
		/*
		 * tcpsinfo_t is copied even from a socket that is smaller than a tcp_sock.
		 * Witnesses there would run on through its neighbours, and could overflow their
		 * record.
		 */
		.sound_pointers = 1 << PACKET_SOCKET,
		.state_size = sizeof(struct tcp_state),
		.prepare = prepare,
		.free_state = free_state,
	};

	return stable_provider_create(context, &table);
}
