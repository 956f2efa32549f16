#pragma tool summary Show each TCP connection that a process accepts
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -p PID:int only this process
#pragma tool flag -P PORT:int only on this port
#pragma tool flag -v DATE print the date
#pragma tool note Overhead: an event for each accept.

inline sockinfo_t ends = xlate<sockinfo_t>((struct sock_common *)arg1);

BEGIN
{
	printf("%s%7s %-16s %-15s %5s %-15s %5s\n", DATE ? "STRTIME              " : "", "PID", "COMM",
	    "RADDR", "RPORT", "LADDR", "LPORT");
}

fbt::inet_csk_accept:return
/arg1 && is_process[NAME] && (!PID || pid == PID) &&
    (!PORT || ends.si_lport == PORT)/
{
	if (DATE)
		printf("%-20Y ", walltimestamp);
	printf("%7d %-16S %-15s %5d %-15s %5d\n", pid, execname, ends.si_raddr, ends.si_rport,
	    ends.si_laddr, ends.si_lport);
}
