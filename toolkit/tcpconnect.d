#pragma tool summary Show each TCP connection that a process asks for
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -p PID:int only this process
#pragma tool flag -P PORT:int only to this port
#pragma tool flag -v DATE print the date
#pragma tool note A connection is shown whether or not it succeeds. Overhead: an event for each.

inline sockinfo_t ends = xlate<sockinfo_t>((struct sock_common *)arg0);

BEGIN
{
	printf("%s%7s %-16s %-15s %5s %-15s %5s\n", DATE ? "STRTIME              " : "", "PID", "COMM",
	    "LADDR", "LPORT", "RADDR", "RPORT");
}

fbt::tcp_connect:entry
/is_process[NAME] && (!PID || pid == PID) && (!PORT || ends.si_rport == PORT)/
{
	if (DATE)
		printf("%-20Y ", walltimestamp);
	printf("%7d %-16S %-15s %5d %-15s %5d\n", pid, execname, ends.si_laddr, ends.si_lport,
	    ends.si_raddr, ends.si_rport);
}
