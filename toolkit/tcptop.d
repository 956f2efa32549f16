#pragma tool summary Rank TCP connections by the bytes that they carry
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -p PID:int only this process
#pragma tool flag -C KEEP do not clear the screen
#pragma tool operand INTERVAL:int=1 seconds between reports
#pragma tool operand COUNT:int= stop after this many reports
#pragma tool note Bytes count as a process sends and takes them. Before Linux 6.5, those of
#pragma tool note sendfile and splice are not seen. Overhead: a few events for every send and
#pragma tool note receive.

inline sockinfo_t ends = xlate<sockinfo_t>((struct sock_common *)arg0);
inline string endpoint[string address, int port] = strjoin(strjoin(address, ":"), lltostr(port));

BEGIN { printf("Tracing... Ctrl-C to end.\n"); }

/* MSG_PEEK and MSG_ERRQUEUE take no data. The flags are named, since their position has changed. */
fbt::tcp_sendmsg:entry, fbt::tcp_recvmsg:entry
/(NAME == "" || execname == NAME) && (!PID || pid == PID) && !(argdefault(args->flags, 0) & 0x2002)/
{
	self->local = endpoint[ends.si_laddr, ends.si_lport];
	self->remote = endpoint[ends.si_raddr, ends.si_rport];
}

fbt::tcp_sendmsg:return, fbt::tcp_recvmsg:return
/self->local != "" && (int)arg1 > 0/
{
	if (probefunc == "tcp_sendmsg")
		@sent[pid, execname, self->local, self->remote] = sum((int)arg1);
	else
		@received[pid, execname, self->local, self->remote] = sum((int)arg1);
}

fbt::tcp_sendmsg:return, fbt::tcp_recvmsg:return
{
	self->local = 0;
	self->remote = 0;
}

tick-$1s /++reports == COUNT/ { exit(0); }

tick-$1s, END
{
	printf("%s%Y\n\n", KEEP ? "\n" : "\033[H\033[2J", walltimestamp);
	printf("%7s %-16s %-22s %-22s %10s %10s\n", "PID", "COMM", "LADDR", "RADDR", "RX_BYTES", "TX_BYTES");
	printa("%7d %-16S %-22s %-22s %@10d %@10d\n", @received, @sent);
	trunc(@received);
	trunc(@sent);
}
