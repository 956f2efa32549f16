#pragma tool summary Show each TCP segment that is sent again
#pragma tool flag -s STACKS print the kernel stack
#pragma tool note PID is whoever was on the CPU, which for a timer is by chance. A SYN-ACK that is sent
#pragma tool note again is not shown. Overhead: an event for each retransmission.

inline string endpoint[string address, int port] = strjoin(strjoin(address, ":"), lltostr(port));

BEGIN { printf("%-20s %7s %-22s -- %-22s STATE\n", "TIME", "PID", "LADDR:LPORT", "RADDR:RPORT"); }

sdt:tcp::tcp_retransmit_skb
{
	this->is_ipv4 = args->family == AF_INET;
	this->local = this->is_ipv4 ? inet_ntop(AF_INET, args->saddr) : inet_ntop(AF_INET6, args->saddr_v6);
	this->remote = this->is_ipv4 ? inet_ntop(AF_INET, args->daddr) : inet_ntop(AF_INET6, args->daddr_v6);
	printf("%-20Y %7d %-22s R> %-22s %s\n", walltimestamp, pid, endpoint[this->local, args->sport],
	    endpoint[this->remote, args->dport], toupper(substr(tcp_state_string[args->state], 6)));
	if (STACKS)
		stack();
}
