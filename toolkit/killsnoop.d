#pragma tool summary Show the signals that are sent with kill(2)
#pragma tool flag -n NAME:string only senders of this name
#pragma tool flag -p PID:int only this sender
#pragma tool flag -s NAMES print signals by name
#pragma tool flag -t TIME print the time in seconds
#pragma tool flag -d SECONDS:duration stop after this long
#pragma tool note RETURN is 0, or minus errno. Overhead: two events for each kill.

inline uint64_t time_s = timestamp / 1000000000;
inline int and_us = timestamp / 1000 % 1000000;

BEGIN
{
	printf("%s", TIME ? "         TIMEs " : "");
	printf("%-16s %7s %7s %-10s %s\n", "COMM", "PID", "TPID", "SIGNAL", "RETURN");
}

syscall::kill:entry
/is_process[NAME] && (!PID || pid == PID)/
{
	self->is_killing = 1;
	self->victim = (pid_t)arg0;
	self->signal = (int)arg1;
}

syscall::kill:return
/self->is_killing/
{
	if (TIME)
		printf("%7d.%06d ", time_s, and_us);
	this->signal = NAMES ? signal_string[self->signal] : lltostr(self->signal);
	this->result = -errno;
	this->pid = pid_if_known;
	printf("%-16S %7d %7d %-10s %d\n", execname, this->pid, self->victim, this->signal, this->result);
	self->is_killing = self->victim = self->signal = 0;
}
