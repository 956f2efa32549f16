/* The two ends of a kernel socket of the Internet families: xlate<sockinfo_t>(socket). */

typedef struct sockinfo {
	string si_laddr;
	string si_raddr;
	uint16_t si_lport;
	uint16_t si_rport;
} sockinfo_t;

/* A kernel with no IPv6 has neither such sockets nor their members. */
translator sockinfo_t < struct sock_common *socket > {
	si_laddr = socket->skc_family == AF_INET ? inet_ntop(AF_INET, &socket->skc_rcv_saddr) :
	    __or_else(inet_ntop(AF_INET6, &socket->skc_v6_rcv_saddr), "<unknown>");
	si_raddr = socket->skc_family == AF_INET ? inet_ntop(AF_INET, &socket->skc_daddr) :
	    __or_else(inet_ntop(AF_INET6, &socket->skc_v6_daddr), "<unknown>");
	si_lport = socket->skc_num;
	si_rport = ntohs(socket->skc_dport);
};

/* The same for one of the current process's descriptors, as of the event. */
translator sockinfo_t < __descriptor_t fd > {
	si_laddr = __file_local_address(fd);
	si_raddr = __file_remote_address(fd);
	si_lport = __file_ports(fd) >> 16;
	si_rport = __file_ports(fd);
};

inline sockinfo_t sockets[int fd] = xlate<sockinfo_t>((__descriptor_t)fd);
