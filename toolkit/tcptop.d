#pragma tool summary Rank TCP connections by the bytes that they carry
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -p PID:int only this process
#pragma tool flag -C KEEP do not clear the screen
#pragma tool operand INTERVAL:int=1 seconds between reports
#pragma tool operand COUNT:int= stop after this many reports
#pragma tool note Bytes count as a process sends and takes them, by sendfile and splice too.
#pragma tool note Overhead: a few events for every send and receive.
#pragma D option anydefs

inline sockinfo_t ends = xlate<sockinfo_t>((struct sock_common *)arg0);
inline sockinfo_t spliced_ends = xlate<sockinfo_t>((struct sock_common *)((struct socket *)arg0)->sk);
inline string endpoint[string address, int port] = strjoin(strjoin(address, ":"), lltostr(port));
inline int is_watched = is_process[NAME] && (!PID || pid == PID);

BEGIN { printf("Tracing... Ctrl-C to end.\n"); }

/* The glob is tcp_sendmsg, and tcp_sendpage, through which sendfile went before Linux 6.5. */
fbt::tcp_send[mp]*[ge]:entry
/is_watched/
{
	self->local = endpoint[ends.si_laddr, ends.si_lport];
	self->remote = endpoint[ends.si_raddr, ends.si_rport];
}

/* MSG_PEEK and MSG_ERRQUEUE take no data. In tcp_recvmsg() the flags have changed their place. */
fbt::inet_recvmsg:entry, fbt::inet6_recvmsg:entry { self->takes_data = is_watched && !(arg3 & 0x2002); }

fbt::tcp_recvmsg:entry
/self->takes_data/
{
	self->local = endpoint[ends.si_laddr, ends.si_lport];
	self->remote = endpoint[ends.si_raddr, ends.si_rport];
}

fbt::tcp_splice_read:entry
/is_watched/
{
	self->local = endpoint[spliced_ends.si_laddr, spliced_ends.si_lport];
	self->remote = endpoint[spliced_ends.si_raddr, spliced_ends.si_rport];
}

fbt::tcp_send[mp]*[ge]:return
/self->local != "" && (int)arg1 > 0/
{
	@sent[pid, execname, self->local, self->remote] = sum((int)arg1);
}

fbt::tcp_recvmsg:return, fbt::tcp_splice_read:return
/self->local != "" && (int)arg1 > 0/
{
	@received[pid, execname, self->local, self->remote] = sum((int)arg1);
}

fbt::tcp_send[mp]*[ge]:return, fbt::tcp_recvmsg:return, fbt::tcp_splice_read:return
{
	self->local = 0;
	self->remote = 0;
	self->takes_data = 0;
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
