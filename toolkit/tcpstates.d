#pragma tool summary Show each change of a TCP connection's state
#pragma tool flag -L LOCAL:int only this local port
#pragma tool flag -D REMOTE:int only this remote port
#pragma tool flag -d SECONDS:duration stop after this long
#pragma tool note SPENTus is the time in the old state, or -1 if its start was not seen.
#pragma tool note Overhead: an event for each change of state, and none for data.

inline uint64_t time_s = timestamp / 1000000000;
inline int and_us = timestamp / 1000 % 1000000;
inline string state_name[int state] = toupper(substr(tcp_state_string[state], 6));
inline string old_state = state_name[args[5]->tcps_state];
inline string new_state = state_name[args[3]->tcps_state];

uint64_t since[uint64_t];
this int64_t spent_us;

BEGIN
{
	printf("%14s %-15s %5s %-15s %5s %-12s %-12s %10s\n", "TIMEs", "LADDR", "LPORT", "RADDR", "RPORT",
	    "OLD", "NEW", "SPENTus");
}

tcp:::state-change { this->spent_us = -1; }
tcp:::state-change /since[arg1]/ { this->spent_us = (timestamp - since[arg1]) / 1000; }

tcp:::state-change
/(!LOCAL || args[3]->tcps_lport == LOCAL) && (!REMOTE || args[3]->tcps_rport == REMOTE) &&
    socket_in_cgroup[arg1]/
{
	printf("%7d.%06d %-15s %5d %-15s %5d %-12s %-12s %10d\n", time_s, and_us, args[3]->tcps_laddr,
	    args[3]->tcps_lport, args[3]->tcps_raddr, args[3]->tcps_rport, old_state, new_state,
	    this->spent_us);
}

tcp:::state-change { since[arg1] = args[3]->tcps_state == TCP_STATE_CLOSED ? 0 : timestamp; }
