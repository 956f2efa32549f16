#pragma tool summary Show each TCP connection as it closes, with its bytes and age
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -p PID:int only this process
#pragma tool flag -v DATE print the date
#pragma tool note A connection's life starts at connect or accept, which must be during the run.
#pragma tool note Overhead: an event for each change of state, and none for data.

inline struct tcp_sock *tcp = (struct tcp_sock *)arg0;
inline sockinfo_t ends = xlate<sockinfo_t>((struct sock_common *)arg0);

/* The kernel counts the peer's FIN as a byte. */
inline int has_fin = ((struct sock_common *)arg0)->skc_flags >> SOCK_DONE & 1;

BEGIN
{
	printf("%s%7s %-16s %-15s %5s %-15s %5s %9s %9s %8s\n", DATE ? "STRTIME              " : "",
	    "PID", "COMM", "LADDR", "LPORT", "RADDR", "RPORT", "TX_BYTES", "RX_BYTES", "MS");
}

fbt::tcp_connect:entry { this->socket = arg0; }
fbt::inet_csk_accept:return { this->socket = arg1; }

fbt::tcp_connect:entry, fbt::inet_csk_accept:return
/this->socket/
{
	began[this->socket] = is_process[NAME] && (!PID || pid == PID) && in_cgroup[tid] ? timestamp : 0;
	owner[this->socket] = pid;
	name[this->socket] = execname;
}

fbt::tcp_set_state:entry
/(int)arg1 == TCP_STATE_CLOSED && began[arg0]/
{
	if (DATE)
		printf("%-20Y ", walltimestamp);
	this->tx_bytes = tcp->bytes_sent - tcp->bytes_retrans;
	this->rx_bytes = tcp->bytes_received - has_fin;
	this->age_ms = (timestamp - began[arg0]) / 1000000;
	printf("%7d %-16S %-15s %5d %-15s %5d %9d %9d %8d\n", owner[arg0], name[arg0], ends.si_laddr,
	    ends.si_lport, ends.si_raddr, ends.si_rport, this->tx_bytes, this->rx_bytes, this->age_ms);
}

fbt::tcp_set_state:entry
/(int)arg1 == TCP_STATE_CLOSED/
{
	began[arg0] = owner[arg0] = 0;
	name[arg0] = 0;
}
