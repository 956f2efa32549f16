#include "cli/probe_files/object_model.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static int read_elf_header(const char *path, GElf_Ehdr *header, struct diag *diag)
{
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return diag_errno(diag, "cannot read %s", path);

	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	bool is_elf = gelf_getehdr(elf, header);

	elf_end(elf);
	return is_elf ? 0 : diag_fail(diag, "%s is not an ELF object", path);
}

static const char *variable_or(const char *name, const char *otherwise)
{
	const char *value = getenv(name);

	return value && *value ? value : otherwise;
}

/* As in make, the variables are shell text. */
static int compile_nothing(const char *object, bool is_32_bits, struct diag *diag)
{
	const char *compiler = variable_or("CC", "cc");
	autofree char *command =
		xasprintf("%s %s %s -w -fno-lto -c -x c /dev/null -o \"$0\"", compiler,
			  variable_or("CFLAGS", ""), is_32_bits ? "-m32" : "");
	const char *words[] = { "sh", "-c", command, object, NULL };
	pid_t pid;
	int status;

	errno = posix_spawn(&pid, "/bin/sh", NULL, NULL, (char *const *)words, environ);
	if (errno || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return diag_errno(diag, "cannot run %s", compiler);
	if (status)
		return diag_fail(diag,
				 "%s failed, so the machine to build for is not known: set CC, "
				 "or name one of the program's objects",
				 compiler);
	return 0;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
			UNUSED struct FTW *place)
{
	return remove(path);
}

/* Flags such as -MD write more files beside the object, so it gets a folder of its own. */
static int ask_compiler(bool is_32_bits, GElf_Ehdr *model, struct diag *diag)
{
	autofree char *folder = xasprintf("%s/dtracefs-XXXXXX", variable_or("TMPDIR", "/tmp"));

	if (!mkdtemp(folder))
		return diag_errno(diag, "cannot create %s", folder);

	autofree char *object = xasprintf("%s/model.o", folder);
	int result = compile_nothing(object, is_32_bits, diag) < 0
			     ? -1
			     : read_elf_header(object, model, diag);

	nftw(folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
	return result;
}

int find_object_model(char *const *objects, size_t count, bool is_32_bits, GElf_Ehdr *model,
		      struct diag *diag)
{
	elf_version(EV_CURRENT);
	for (size_t i = 0; i < count; i++)
		if (read_elf_header(objects[i], model, diag) < 0)
			return -1;
	if (count)
		return 0;
	if (is_32_bits || variable_or("CC", NULL) || variable_or("CFLAGS", NULL))
		return ask_compiler(is_32_bits, model, diag);
	return read_elf_header("/proc/self/exe", model, diag);
}
