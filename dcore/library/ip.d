/* Packets and their IP headers, for the ip, tcp and udp providers. */

/* The addresses of a struct sk_buff and of a struct sock. */
typedef uintptr_t __packet_t;
typedef uintptr_t __socket_t;

/* IPv4 addresses are in their IPv4-mapped form. */
struct __ip_route {
	in6_addr_t source;
	in6_addr_t destination;
	uint32_t version;
	uint32_t payload_length;
};

struct __socket_ends {
	in6_addr_t local;
	in6_addr_t remote;
	uint32_t local_port;
	uint32_t remote_port;
	int32_t state;
};

struct __ipv4_header {
	uint8_t version_and_length;
	uint8_t service;
	uint16_t length;
	uint16_t identification;
	uint16_t fragment;
	uint8_t time_to_live;
	uint8_t protocol;
	uint16_t checksum;
	ipaddr_t source;
	ipaddr_t destination;
};

struct __ipv6_header {
	uint32_t first_word;
	uint16_t payload_length;
	uint8_t next_header;
	uint8_t hop_limit;
	in6_addr_t source;
	in6_addr_t destination;
};

typedef struct pktinfo {
	uintptr_t pkt_addr;
} pktinfo_t;

typedef struct csinfo {
	uintptr_t cs_addr;
	uint64_t cs_cid;
	pid_t cs_pid;
	zoneid_t cs_zoneid;
} csinfo_t;

typedef struct ipinfo {
	uint8_t ip_ver;
	uint32_t ip_plength;
	string ip_saddr;
	string ip_daddr;
} ipinfo_t;

typedef struct ifinfo {
	string if_name;
	int8_t if_local;
	uint32_t if_ipstack;
	uintptr_t if_addr;
} ifinfo_t;

typedef struct ipv4info {
	uint8_t ipv4_ver;
	uint8_t ipv4_ihl;
	uint8_t ipv4_tos;
	uint16_t ipv4_length;
	uint16_t ipv4_ident;
	uint8_t ipv4_flags;
	uint16_t ipv4_offset;
	uint8_t ipv4_ttl;
	uint8_t ipv4_protocol;
	string ipv4_protostr;
	uint16_t ipv4_checksum;
	ipaddr_t ipv4_src;
	ipaddr_t ipv4_dst;
	string ipv4_saddr;
	string ipv4_daddr;
	struct iphdr *ipv4_hdr;
} ipv4info_t;

typedef struct ipv6info {
	uint8_t ipv6_ver;
	uint8_t ipv6_tclass;
	uint32_t ipv6_flow;
	uint16_t ipv6_plen;
	uint8_t ipv6_nexthdr;
	string ipv6_nextstr;
	uint8_t ipv6_hlim;
	in6_addr_t *ipv6_src;
	in6_addr_t *ipv6_dst;
	string ipv6_saddr;
	string ipv6_daddr;
	struct ipv6hdr *ipv6_hdr;
} ipv6info_t;

inline string __protocol_name[uint8_t protocol] =
	protocol == IPPROTO_TCP ? "TCP" :
	protocol == IPPROTO_UDP ? "UDP" :
	protocol == IPPROTO_IP ? "IP" :
	protocol == IPPROTO_ICMP ? "ICMP" :
	protocol == IPPROTO_IGMP ? "IGMP" :
	protocol == IPPROTO_IPV6 ? "IPv6" :
	protocol == IPPROTO_ESP ? "ESP" :
	protocol == IPPROTO_AH ? "AH" :
	protocol == IPPROTO_ICMPV6 ? "ICMPV6" :
	protocol == IPPROTO_SCTP ? "SCTP" :
	protocol == IPPROTO_RAW ? "RAW" :
	lltostr(protocol);

inline string __address_text[in6_addr_t *address] =
	address->in6_u.u6_addr32[0] == 0 && address->in6_u.u6_addr32[1] == 0 &&
	address->in6_u.u6_addr32[2] == htonl(0xffff) ?
	inet_ntoa(&address->in6_u.u6_addr32[3]) : inet_ntoa6(address);

/* A packet that is sent has no device yet, only a route. The low bit of that pointer is a flag. */
inline struct net_device *__packet_device[struct sk_buff *packet] =
	probename == "receive" ? packet->dev :
	packet->_skb_refdst & 1 ? ((struct dst_entry *)(packet->_skb_refdst - 1))->dev :
	((struct dst_entry *)packet->_skb_refdst)->dev;

inline int IFF_LOOPBACK = 8;

translator pktinfo_t < __packet_t packet > {
	pkt_addr = packet;
};

/* A half-open request and a time-wait entry end before sk_socket. */
inline int __is_whole_socket[struct sock_common *common] =
	common && common->skc_state != TCP_STATE_TIME_WAIT && common->skc_state <= TCP_STATE_CLOSING;
inline pid_t __holder_pid[struct socket *holder] =
	holder ? __socket_pid(((struct socket_alloc *)holder)->vfs_inode.i_ino) : -1;

translator csinfo_t < __socket_t socket > {
	cs_addr = socket;
	cs_cid = socket;
	cs_pid = __is_whole_socket[(struct sock_common *)socket] ?
		__holder_pid[((struct sock *)socket)->sk_socket] : -1;
	cs_zoneid = 0;
};

translator ipinfo_t < struct __ip_route *route > {
	ip_ver = route->version;
	ip_plength = route->payload_length;
	ip_saddr = route->version == 4 ? __address_text[&route->source] : inet_ntoa6(&route->source);
	ip_daddr = route->version == 4 ? __address_text[&route->destination] :
		inet_ntoa6(&route->destination);
};

translator ifinfo_t < __packet_t packet > {
	if_name = stringof(__packet_device[(struct sk_buff *)packet]->name);
	if_local = (__packet_device[(struct sk_buff *)packet]->flags & IFF_LOOPBACK) != 0;
	if_ipstack = __packet_device[(struct sk_buff *)packet]->nd_net.net->ns.inum;
	if_addr = (uintptr_t)__packet_device[(struct sk_buff *)packet];
};

/* The header of the other version is NULL. */
translator ipv4info_t < struct __ipv4_header *header > {
	ipv4_ver = header ? header->version_and_length >> 4 : 0;
	ipv4_ihl = header ? (header->version_and_length & 0xf) * 4 : 0;
	ipv4_tos = header ? header->service : 0;
	ipv4_length = header ? ntohs(header->length) : 0;
	ipv4_ident = header ? ntohs(header->identification) : 0;
	ipv4_flags = header ? ntohs(header->fragment) >> 12 & 0xe : 0;
	ipv4_offset = header ? ntohs(header->fragment) & 0x1fff : 0;
	ipv4_ttl = header ? header->time_to_live : 0;
	ipv4_protocol = header ? header->protocol : 0;
	ipv4_protostr = header ? __protocol_name[header->protocol] : "<null>";
	ipv4_checksum = header ? ntohs(header->checksum) : 0;
	ipv4_src = header ? header->source : 0;
	ipv4_dst = header ? header->destination : 0;
	ipv4_saddr = header ? inet_ntoa(&header->source) : "<null>";
	ipv4_daddr = header ? inet_ntoa(&header->destination) : "<null>";
	ipv4_hdr = (struct iphdr *)header;
};

translator ipv6info_t < struct __ipv6_header *header > {
	ipv6_ver = header ? ntohl(header->first_word) >> 28 : 0;
	ipv6_tclass = header ? ntohl(header->first_word) >> 20 & 0xff : 0;
	ipv6_flow = header ? ntohl(header->first_word) & 0xfffff : 0;
	ipv6_plen = header ? ntohs(header->payload_length) : 0;
	ipv6_nexthdr = header ? header->next_header : 0;
	ipv6_nextstr = header ? __protocol_name[header->next_header] : "<null>";
	ipv6_hlim = header ? header->hop_limit : 0;
	ipv6_src = header ? &header->source : NULL;
	ipv6_dst = header ? &header->destination : NULL;
	ipv6_saddr = header ? inet_ntoa6(&header->source) : "<null>";
	ipv6_daddr = header ? inet_ntoa6(&header->destination) : "<null>";
	ipv6_hdr = (struct ipv6hdr *)header;
};
