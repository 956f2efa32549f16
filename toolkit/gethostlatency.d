#pragma tool summary Show each lookup of a host's name, and how long it took
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -p PID:int only this process
#pragma tool flag -d SECONDS:duration stop after this long
#pragma tool note It sees the C libraries that are in use when it starts. A program with its own
#pragma tool note resolver, as most in Go have, is not seen.
#pragma tool note Overhead: a few traps for each lookup.
#pragma D option anydefs

self uint64_t began;

inline uint64_t time_s = timestamp / 1000000000;
inline int and_us = timestamp / 1000 % 1000000;
inline uint64_t duration_us = (timestamp - self->began) / 1000;
inline string result = (probefunc == "getaddrinfo" ? !(int)arg1 : arg1) ? "found" : "failed";

BEGIN { printf("%14s %7s %-16s %10s %-6s HOST\n", "TIMEs", "PID", "COMM", "DURATIONus", "RESULT"); }

/* With no name, getaddrinfo() only looks up a service. In musl, gethostbyname() calls the third. */
pid*:libc:getaddrinfo:entry, pid*:libc:gethostbyname:entry, pid*:libc:gethostbyname2:entry,
pid*:ld-musl*:getaddrinfo:entry, pid*:ld-musl*:gethostbyname2:entry
/arg0 && is_process[NAME] && (!PID || pid == PID)/
{
	self->began = timestamp;
	self->host = copyinstr(arg0);
}

pid*:libc:getaddrinfo:return, pid*:libc:gethostbyname:return, pid*:libc:gethostbyname2:return,
pid*:ld-musl*:getaddrinfo:return, pid*:ld-musl*:gethostbyname2:return
/self->began/
{
	printf("%7d.%06d %7d %-16S %10d %-6s %S\n", time_s, and_us, pid, execname, duration_us, result,
	    self->host);
	self->began = 0;
	self->host = 0;
}
