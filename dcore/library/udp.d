/* The arguments of the udp provider. */

struct __udp_header {
	uint16_t source;
	uint16_t destination;
	uint16_t length;
	uint16_t checksum;
};

typedef struct udpsinfo {
	uintptr_t udps_addr;
	uint16_t udps_lport;
	uint16_t udps_rport;
	string udps_laddr;
	string udps_raddr;
} udpsinfo_t;

typedef struct udpinfo {
	uint16_t udp_sport;
	uint16_t udp_dport;
	uint16_t udp_length;
	uint16_t udp_checksum;
	struct udphdr *udp_hdr;
} udpinfo_t;

/* arg1 is the socket. */
translator udpsinfo_t < struct __socket_ends *ends > {
	udps_addr = arg1;
	udps_lport = ends->local_port;
	udps_rport = ends->remote_port;
	udps_laddr = __address_text[&ends->local];
	udps_raddr = __address_text[&ends->remote];
};

translator udpinfo_t < struct __udp_header *header > {
	udp_sport = ntohs(header->source);
	udp_dport = ntohs(header->destination);
	udp_length = ntohs(header->length);
	udp_checksum = ntohs(header->checksum);
	udp_hdr = (struct udphdr *)header;
};
