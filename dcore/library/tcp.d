/* The arguments of the tcp provider. */

inline int TH_FIN = 0x01;
inline int TH_SYN = 0x02;
inline int TH_RST = 0x04;
inline int TH_PSH = 0x08;
inline int TH_PUSH = 0x08;
inline int TH_ACK = 0x10;
inline int TH_URG = 0x20;
inline int TH_ECE = 0x40;
inline int TH_CWR = 0x80;

inline int TCP_MIN_HEADER_LENGTH = 20;

/* Linux's numbers. It has no idle or bound state, so those two match nothing. */
inline int TCP_STATE_ESTABLISHED = 1;
inline int TCP_STATE_SYN_SENT = 2;
inline int TCP_STATE_SYN_RECEIVED = 3;
inline int TCP_STATE_FIN_WAIT_1 = 4;
inline int TCP_STATE_FIN_WAIT_2 = 5;
inline int TCP_STATE_TIME_WAIT = 6;
inline int TCP_STATE_CLOSED = 7;
inline int TCP_STATE_CLOSE_WAIT = 8;
inline int TCP_STATE_LAST_ACK = 9;
inline int TCP_STATE_LISTEN = 10;
inline int TCP_STATE_CLOSING = 11;
inline int TCP_STATE_IDLE = -1;
inline int TCP_STATE_BOUND = -2;

inline string tcp_state_string[int state] =
	state == TCP_STATE_ESTABLISHED ? "state-established" :
	state == TCP_STATE_SYN_SENT ? "state-syn-sent" :
	state == TCP_STATE_SYN_RECEIVED ? "state-syn-received" :
	state == TCP_STATE_FIN_WAIT_1 ? "state-fin-wait-1" :
	state == TCP_STATE_FIN_WAIT_2 ? "state-fin-wait-2" :
	state == TCP_STATE_TIME_WAIT ? "state-time-wait" :
	state == TCP_STATE_CLOSED ? "state-closed" :
	state == TCP_STATE_CLOSE_WAIT ? "state-close-wait" :
	state == TCP_STATE_LAST_ACK ? "state-last-ack" :
	state == TCP_STATE_LISTEN ? "state-listen" :
	state == TCP_STATE_CLOSING ? "state-closing" :
	state == TCP_STATE_IDLE ? "state-idle" :
	state == TCP_STATE_BOUND ? "state-bound" :
	"<unknown>";

typedef int __tcp_state_t;

struct __tcp_header {
	uint16_t source;
	uint16_t destination;
	uint32_t sequence;
	uint32_t acknowledgment;
	uint8_t offset;
	uint8_t flags;
	uint16_t window;
	uint16_t checksum;
	uint16_t urgent;
};

typedef struct tcpinfo {
	uint16_t tcp_sport;
	uint16_t tcp_dport;
	uint32_t tcp_seq;
	uint32_t tcp_ack;
	uint8_t tcp_offset;
	uint8_t tcp_flags;
	uint16_t tcp_window;
	uint16_t tcp_checksum;
	uint16_t tcp_urgent;
	struct tcphdr *tcp_hdr;
} tcpinfo_t;

typedef struct tcpsinfo {
	uintptr_t tcps_addr;
	int tcps_local;
	int tcps_active;
	uint16_t tcps_lport;
	uint16_t tcps_rport;
	string tcps_laddr;
	string tcps_raddr;
	int32_t tcps_state;
	uint32_t tcps_iss;
	uint32_t tcps_suna;
	uint32_t tcps_snxt;
	uint32_t tcps_rack;
	uint32_t tcps_rnxt;
	uint32_t tcps_swnd;
	int32_t tcps_snd_ws;
	uint32_t tcps_rwnd;
	int32_t tcps_rcv_ws;
	uint32_t tcps_cwnd;
	uint32_t tcps_cwnd_ssthresh;
	uint32_t tcps_sack_fack;
	uint32_t tcps_sack_snxt;
	uint32_t tcps_rto;
	uint32_t tcps_mss;
	int tcps_retransmit;
} tcpsinfo_t;

typedef struct tcplsinfo {
	int32_t tcps_state;
} tcplsinfo_t;

/* arg1 is the socket. A half-open request and a time-wait entry are only parts of one. */
inline struct tcp_sock *__tcp_socket = (struct tcp_sock *)arg1;
inline struct sock_common *__tcp_common = (struct sock_common *)arg1;
inline int __tcp_socket_state = __tcp_common->skc_state;
inline int __tcp_is_whole =
	arg1 && __tcp_socket_state != TCP_STATE_TIME_WAIT && __tcp_socket_state <= TCP_STATE_CLOSING;
inline int __tcp_is_request = arg1 && __tcp_socket_state > TCP_STATE_CLOSING;
inline struct tcp_request_sock *__tcp_request = (struct tcp_request_sock *)arg1;

/* Linux counts these windows in segments, and starts with a threshold too large for bytes. */
inline uint32_t __tcp_bytes[uint64_t segments] =
	segments * __tcp_socket->mss_cache > 0xffffffff ? 0xffffffff :
	segments * __tcp_socket->mss_cache;

translator tcpsinfo_t < struct __socket_ends *ends > {
	tcps_addr = arg1;
	tcps_local = __address_text[&ends->local] == __address_text[&ends->remote] ||
		index(__address_text[&ends->remote], "127.") == 0;
	tcps_lport = ends->local_port;
	tcps_rport = ends->remote_port;
	tcps_laddr = __address_text[&ends->local];
	tcps_raddr = __address_text[&ends->remote];
	tcps_state = ends->state;
	tcps_suna = !arg1 ? 0 : __tcp_is_whole ? __tcp_socket->snd_una :
		__tcp_is_request ? __tcp_request->snt_isn : __tcp_common->skc_tw_snd_nxt;
	tcps_snxt = !arg1 ? 0 : __tcp_is_whole ? __tcp_socket->snd_nxt :
		__tcp_is_request ? __tcp_request->snt_isn + 1 : __tcp_common->skc_tw_snd_nxt;
	tcps_rnxt = !arg1 ? 0 : __tcp_is_whole ? __tcp_socket->rcv_nxt :
		__tcp_is_request ? __tcp_request->rcv_nxt :
		__tcp_common->skc_tw_rcv_nxt;
	tcps_rack = __tcp_is_whole ? __tcp_socket->rcv_wup : 0;
	tcps_swnd = __tcp_is_whole ? __tcp_socket->snd_wnd : 0;
	tcps_snd_ws = __tcp_is_whole ? __tcp_socket->rx_opt.snd_wscale : 0;
	tcps_rwnd = __tcp_is_whole ? __tcp_socket->rcv_wnd : 0;
	tcps_rcv_ws = __tcp_is_whole ? __tcp_socket->rx_opt.rcv_wscale : 0;
	tcps_cwnd = __tcp_is_whole ? __tcp_bytes[__tcp_socket->snd_cwnd] : 0;
	tcps_cwnd_ssthresh = __tcp_is_whole ? __tcp_bytes[__tcp_socket->snd_ssthresh] : 0;
	tcps_active = __refuse("tcps_active cannot be known: Linux does not record it; note cs_cid at tcp:::connect-request");
	tcps_iss = __refuse("tcps_iss cannot be known: Linux does not keep it; save tcp_seq at tcp:::connect-request");
	tcps_sack_fack = __refuse("tcps_sack_fack cannot be known: Linux keeps SACK state by segment");
	tcps_sack_snxt = __refuse("tcps_sack_snxt cannot be known: Linux keeps SACK state by segment");
	tcps_rto = __refuse("tcps_rto cannot be known: Linux keeps it in ticks; read ((struct inet_connection_sock *)arg1)->icsk_rto");
	tcps_retransmit = __refuse("tcps_retransmit cannot be known: compare tcp_seq with tcps_snxt, or trace mib:::tcpRetransSegs");
	tcps_mss = __tcp_is_whole ? __tcp_socket->mss_cache : 0;
};

translator tcplsinfo_t < __tcp_state_t state > {
	tcps_state = state;
};

translator tcpinfo_t < struct __tcp_header *header > {
	tcp_sport = ntohs(header->source);
	tcp_dport = ntohs(header->destination);
	tcp_seq = ntohl(header->sequence);
	tcp_ack = ntohl(header->acknowledgment);
	tcp_offset = (header->offset >> 4) * 4;
	tcp_flags = header->flags;
	tcp_window = ntohs(header->window);
	tcp_checksum = ntohs(header->checksum);
	tcp_urgent = ntohs(header->urgent);
	tcp_hdr = (struct tcphdr *)header;
};
