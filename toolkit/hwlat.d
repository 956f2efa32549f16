#pragma tool summary Show the pauses that hardware and firmware impose on a CPU
#pragma tool flag -m LEAST:int only pauses of this many microseconds or more
#pragma tool flag -d SECONDS:duration stop after this long
#pragma tool note The kernel's hwlat tracer (CONFIG_HWLAT_TRACER) reads the clock in a loop, and
#pragma tool note reports the longest gap of each round: INNER between two reads, and OUTER
#pragma tool note between pairs of them. Overhead: very high; by default one CPU spins with
#pragma tool note interrupts off for half of each second.
#pragma tool no-incident

inline uint64_t time_s = timestamp / 1000000000;
inline int and_us = timestamp / 1000 % 1000000;
inline uint64_t inner_us = args->duration;
inline uint64_t outer_us = args->outer_duration;
inline uint64_t nmi_us = args->nmi_total_ts;
inline uint64_t longest_us = inner_us > outer_us ? inner_us : outer_us;

BEGIN { printf("%14s %3s %8s %8s %5s %8s\n", "TIMEs", "CPU", "INNERus", "OUTERus", "NMIS", "NMIus"); }

sdt:ftrace::hwlat
/longest_us >= LEAST/
{
	printf("%7d.%06d %3d %8d %8d %5d %8d\n", time_s, and_us, cpu, inner_us, outer_us,
	    args->nmi_count, nmi_us);
	@pause_us = quantize(longest_us);
}
