#include "backend-tracefs/providers/syscall/classic.h"

#include <fnmatch.h>
#include <string.h>

#include "dcore/base/alloc.h"
#include "dcore/base/text.h"

/* The first MODERN_FORMS are what programs now call in place of open, stat and fork. */
enum {
	MODERN_FORMS = 7
};

const struct classic_call classic_calls[] = {
	{ "openat", "open", .order = "123" },
	{ "openat2", "open", .order = "1" },
	{ "newfstatat", "stat", .order = "12" },
	{ "fstatat64", "stat", .order = "12" },
	{ "statx", "stat", .order = "14" },
	{ "clone", "fork", "", .only_if_forking = true },
	{ "clone3", "fork", "", .only_if_forking = true },
	{ "execve", "exece", .order = "012" },
	{ "execveat", "exece", .order = "123" },
	{ "exit_group", "rexit", .order = "0" },
	{ "pread64", "pread", .order = "0123" },
	{ "pwrite64", "pwrite", .order = "0123" },
	{ "stat64", "stat", .order = "01" },
	{ "lstat64", "lstat", .order = "01" },
	{ "fstat64", "fstat", .order = "01" },
	{ "mmap2", "mmap", .order = "01234" },
	{ 0 },
};

/* Names that 64-bit Linux lacks. */
static const struct {
	const char *foreign, *name;
} spellings[] = {
	{ "open64", "open" },	       { "creat64", "creat" },
	{ "stat64", "stat" },	       { "lstat64", "lstat" },
	{ "fstat64", "fstat" },	       { "fstatat64", "stat" },
	{ "fork1", "fork" },	       { "forkall", "fork" },
	{ "forksys", "fork" },	       { "exec", "exece" },
	{ "exece", "exece" },	       { "rexit", "rexit" },
	{ "pread", "pread" },	       { "pwrite", "pwrite" },
	{ "mmap64", "mmap" },	       { "gtime", "time" },
	{ "pollsys", "poll" },	       { "lwp_exit", "exit" },
	{ "fdsync", "fsync" },	       { "waitsys", "wait4" },
	{ "resolvepath", "readlink" }, { "lwp_sigmask", "rt_sigprocmask" },
	{ "so_socket", "socket" },
};

static const char *const old_calls[] = { "open", "creat", "stat", "fork" };

const char *classic_spelling(const char *function)
{
	for (size_t i = 0; i < COUNT_OF(spellings); i++)
		if (!strcmp(spellings[i].foreign, function))
			return spellings[i].name;
	return function;
}

bool classic_is_only_accepted(const char *function)
{
	return !strcmp(function, "xstat") || !strcmp(function, "lxstat") ||
	       !strcmp(function, "fxstat");
}

/* As openat and openat* do, and open* does not. */
static bool spells_out(const char *function, const char *name)
{
	return text_starts_with(function, name) &&
	       !function[strlen(name) + strspn(function + strlen(name), "*")];
}

void view_evidence_add(struct view_evidence *evidence, const char *function)
{
	if (probe_part_matches_all(function))
		return;
	if (classic_spelling(function) != function || classic_is_only_accepted(function)) {
		evidence->names_missing_call = true;
		return;
	}
	for (size_t i = 0; i < COUNT_OF(old_calls); i++)
		evidence->names_old_call |= !fnmatch(function, old_calls[i], 0);
	for (size_t i = 0; classic_calls[i].name; i++)
		if (spells_out(function, classic_calls[i].linux_name))
			evidence->spelled_out |= UINT64_C(1) << i;
}

bool view_evidence_is_classic(const struct view_evidence *evidence)
{
	return evidence->names_missing_call ||
	       (evidence->names_old_call && !(evidence->spelled_out & ((1 << MODERN_FORMS) - 1)));
}

const struct classic_call *classic_call_for(const struct view_evidence *evidence,
					    const char *linux_name)
{
	for (size_t i = 0; classic_calls[i].name; i++)
		if (!strcmp(classic_calls[i].linux_name, linux_name))
			return evidence->spelled_out >> i & 1 ? NULL : &classic_calls[i];
	return NULL;
}
