#pragma tool summary Show each TCP segment that is sent again
#pragma tool flag -l PROBES show tail loss probes too, as L>
#pragma tool flag -s STACKS print the kernel stack
#pragma tool note PID is whoever was on the CPU, which for a timer is by chance. A SYN-ACK that is
#pragma tool note sent again is not shown. STATE is - before Linux 4.20.
#pragma tool note Overhead: an event for each retransmission.

inline string unmapped[string address] = index(address, "::ffff:") ? address : substr(address, 7);
inline string endpoint[string address, int port] = strjoin(strjoin(address, ":"), lltostr(port));
inline string state_name[int state] = toupper(substr(tcp_state_string[state], 6));
inline string kind = probeprov == "fbt" ? "L" : "R";
inline uint64_t time_s = timestamp / 1000000000;
inline int and_us = timestamp / 1000 % 1000000;

BEGIN { printf("%-20s %7s %-22s -- %-22s STATE\n", "TIME", "PID", "LADDR:LPORT", "RADDR:RPORT"); }

/* From Linux 6.17 the event also comes for an attempt that failed. */
sdt:tcp::tcp_retransmit_skb
/argdefault(args->err, 0) == 0 && socket_in_cgroup[(uintptr_t)argdefault(args->skaddr, 0)]/
{
	this->local = unmapped[inet_ntop(AF_INET6, args->saddr_v6)];
	this->remote = unmapped[inet_ntop(AF_INET6, args->daddr_v6)];
	this->local = endpoint[this->local, args->sport];
	this->remote = endpoint[this->remote, args->dport];
	this->state = argdefault(args->state, 0) ? state_name[argdefault(args->state, 0)] : "-";
	this->pid = pid_if_known;
	if (IS_CAPTURE)
		printf("%13d.%06d ", time_s, and_us);
	else
		printf("%-20Y ", walltimestamp);
	printf("%7d %-22s %s> %-22s %s\n", this->pid, this->local, kind, this->remote, this->state);
	if (STACKS)
		stack();
}

fbt::tcp_send_loss_probe:entry
/PROBES && socket_in_cgroup[arg0]/
{
	this->ends = xlate<sockinfo_t>((struct sock_common *)arg0);
	this->local = endpoint[unmapped[this->ends.si_laddr], this->ends.si_lport];
	this->remote = endpoint[unmapped[this->ends.si_raddr], this->ends.si_rport];
	this->state = state_name[((struct sock_common *)arg0)->skc_state];
	printf("%-20Y %7d %-22s %s> %-22s %s\n", walltimestamp, pid, this->local, kind, this->remote,
	    this->state);
	if (STACKS)
		stack();
}
