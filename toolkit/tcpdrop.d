#pragma tool summary Show each TCP segment that the kernel drops, with the reason and the stack
#pragma tool flag -P PORT:int only to or from this port
#pragma tool flag -r REASON:string only for this reason, such as NO_SOCKET
#pragma tool flag -S NO_STACKS leave out the kernel stack
#pragma tool flag -d SECONDS:duration stop after this long
#pragma tool note STATE is - if the kernel names no socket, and REASON if it gives none, as before
#pragma tool note Linux 5.17. Overhead: an event for each packet that is dropped, of any protocol.
#pragma tool note From Linux 5.17 to 6.10, also one for each segment that is received.

inline uint64_t time_s = timestamp / 1000000000;
inline int and_us = timestamp / 1000 % 1000000;
inline int flags = args[4]->tcp_flags;
inline string letter[int flag, string name] = flags & flag ? name : "";

BEGIN
{
	printf("%14s %-15s %5s %-15s %5s %-12s %-5s REASON\n", "TIMEs", "SADDR", "SPORT", "DADDR", "DPORT",
	    "STATE", "FLAGS");
}

tcp:::drop
/(!PORT || args[4]->tcp_sport == PORT || args[4]->tcp_dport == PORT) &&
    (REASON == "" || args[5] == REASON)/
{
	this->state = arg1 ? toupper(substr(tcp_state_string[args[3]->tcps_state], 6)) : "-";
	this->flags = strjoin(strjoin(letter[TH_SYN, "S"], letter[TH_FIN, "F"]),
	    strjoin(strjoin(letter[TH_RST, "R"], letter[TH_PUSH, "P"]), letter[TH_ACK, "A"]));
	this->flags = this->flags != "" ? this->flags : "-";
	this->reason = args[5] != "" ? args[5] : "-";
	printf("%7d.%06d %-15s %5d %-15s %5d %-12s %-5s %s\n", time_s, and_us, args[2]->ip_saddr,
	    args[4]->tcp_sport, args[2]->ip_daddr, args[4]->tcp_dport, this->state, this->flags,
	    this->reason);
	if (!NO_STACKS)
		stack();
}
