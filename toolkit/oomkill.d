#pragma tool summary Show each process that is killed for want of memory
#pragma tool flag -d SECONDS:duration stop after this long
#pragma tool note PID and COMM asked for the memory, and KPID and KCOMM were killed. RSS_KB is
#pragma tool note what that one held, or -1 before Linux 6.9.
#pragma tool note Overhead: an event for each SIGKILL.

inline uint64_t time_s = timestamp / 1000000000;
inline int and_us = timestamp / 1000 % 1000000;
inline int64_t rss_kb = argdefault(args->anon_rss, -1) + argdefault(args->file_rss, 0) +
    argdefault(args->shmem_rss, 0);

BEGIN { printf("%14s %7s %-16s %7s %-16s %10s\n", "TIMEs", "PID", "COMM", "KPID", "KCOMM", "RSS_KB"); }

/* The kernel also marks a thread that is dying anyway, but sends that one no signal. */
sdt:signal::signal_generate /args->sig == SIGKILL/ { self->victim = args->pid; self->name = args->comm; }

sdt:oom::mark_victim
/self->victim == args->pid && in_cgroup[args->pid]/
{
	this->pid = pid_if_known;
	this->kpid = self->victim;
	this->kcomm = self->name;
	printf("%7d.%06d %7d %-16S %7d %-16S %10d\n", time_s, and_us, this->pid, execname, this->kpid,
	    this->kcomm, rss_kb);
	self->victim = 0;
	self->name = 0;
}
