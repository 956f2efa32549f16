#include "dcore/syntax/bpftrace.h"

#include <string.h>

#include "dcore/base/alloc.h"
#include "dcore/base/text.h"

static const struct {
	enum bpftrace_word kind;
	const char *word, *spelling;
} words[] = {
	{ BPFTRACE_VARIABLE, "comm", "execname" },
	{ BPFTRACE_VARIABLE, "nsecs", "timestamp" },
	{ BPFTRACE_VARIABLE, "elapsed", "timestamp - start, after BEGIN { start = timestamp; }" },
	{ BPFTRACE_VARIABLE, "retval", "arg1 at a function's return, and arg0 at a system call's" },
	{ BPFTRACE_VARIABLE, "kstack", "stack()" },
	{ BPFTRACE_VARIABLE, "probe", "probeprov, probemod, probefunc and probename" },
	{ BPFTRACE_VARIABLE, "curtask", "curthread" },

	{ BPFTRACE_FUNCTION, "hist", "quantize(x)" },
	{ BPFTRACE_FUNCTION, "lhist", "lquantize(x, low, high, step)" },
	{ BPFTRACE_FUNCTION, "stats", "count(), avg(x) and sum(x), each in an aggregation" },
	{ BPFTRACE_FUNCTION, "str", "copyinstr(p) for a process's text, or stringof(p)" },
	{ BPFTRACE_FUNCTION, "buf", "tracemem(p, size)" },
	{ BPFTRACE_FUNCTION, "delete", "name[key] = 0" },
	{ BPFTRACE_FUNCTION, "zero", "clear(@name)" },
	{ BPFTRACE_FUNCTION, "kstack", "stack()" },
	{ BPFTRACE_FUNCTION, "ksym", "func(address)" },
	{ BPFTRACE_FUNCTION, "kaddr", "&`name" },
	{ BPFTRACE_FUNCTION, "reg", "uregs[R_NAME]" },
	{ BPFTRACE_FUNCTION, "ntop", "inet_ntop(family, p)" },
	{ BPFTRACE_FUNCTION, "time", "printf(\"%Y\\n\", walltimestamp)" },
	{ BPFTRACE_FUNCTION, "strftime", "printf(\"%Y\", walltimestamp)" },
	{ BPFTRACE_FUNCTION, "strerror", "errno_string[n]" },
	{ BPFTRACE_FUNCTION, "strncmp", "substr(s, 0, n) != substr(t, 0, n)" },
	{ BPFTRACE_FUNCTION, "signal", "raise(signal)" },
	{ BPFTRACE_FUNCTION, "join", "curpsinfo->pr_psargs, at proc:::exec-success" },
};

/* The first whose start matches. What follows the start goes between `before` and `after`. */
static const struct {
	const char *start, *before, *after;
	bool keeps_rest;
} probes[] = {
	{ "kprobe:", "fbt::", ":entry", true },
	{ "k:", "fbt::", ":entry", true },
	{ "kfunc:", "fbt::", ":entry", true },
	{ "fentry:", "fbt::", ":entry", true },
	{ "kretprobe:", "fbt::", ":return", true },
	{ "kr:", "fbt::", ":return", true },
	{ "kretfunc:", "fbt::", ":return", true },
	{ "fexit:", "fbt::", ":return", true },
	{ "tracepoint:syscalls:sys_enter_", "syscall::", ":entry", true },
	{ "t:syscalls:sys_enter_", "syscall::", ":entry", true },
	{ "tracepoint:syscalls:sys_exit_", "syscall::", ":return", true },
	{ "t:syscalls:sys_exit_", "syscall::", ":return", true },
	{ "tracepoint:", "sdt:SYSTEM::EVENT", "", false },
	{ "t:", "sdt:SYSTEM::EVENT", "", false },
	{ "uprobe:", "pid$target:MODULE:FUNCTION:entry", ", with -c or -p", false },
	{ "uretprobe:", "pid$target:MODULE:FUNCTION:return", ", with -c or -p", false },
	{ "usdt:", "PROVIDER$target:::NAME", ", with -c or -p", false },
	{ "profile:hz:", "profile-", "", true },
	{ "interval:s:", "tick-", "s", true },
	{ "interval:ms:", "tick-", "ms", true },
	{ "interval:us:", "tick-", "us", true },
	{ "interval:hz:", "tick-", "hz", true },
};

static bool note_probe(struct diag *diag, const char *text)
{
	for (size_t i = 0; i < COUNT_OF(probes); i++) {
		if (!text_starts_with(text, probes[i].start))
			continue;
		diag_note(diag, NO_LOC, "that is a probe of bpftrace; in D, write %s%s%s",
			  probes[i].before,
			  probes[i].keeps_rest ? text + strlen(probes[i].start) : "",
			  probes[i].after);
		return true;
	}
	return false;
}

bool note_d_spelling(struct diag *diag, enum bpftrace_word kind, const char *text)
{
	if (kind == BPFTRACE_PROBE)
		return note_probe(diag, text);
	for (size_t i = 0; i < COUNT_OF(words); i++) {
		if (words[i].kind != kind || strcmp(words[i].word, text) != 0)
			continue;
		diag_note(diag, NO_LOC, "%s%s is bpftrace's; in D, write %s", text,
			  kind == BPFTRACE_FUNCTION ? "()" : "", words[i].spelling);
		return true;
	}
	return false;
}
