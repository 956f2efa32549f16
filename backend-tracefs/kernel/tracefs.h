/* tracefs.h - the mounted tracing file system. It is never mounted from here. */
#pragma once

#include "dcore/base/diag.h"

enum {
	LARGEST_KERNEL_FILE = 256 << 20
};

/* A descriptor of its root, whether or not it can be used. `path` may be NULL. */
int tracefs_find(const char **path, struct diag *diag);
/* The same, if this process can trace. Else one line says what is missing, and how to get it. */
int tracefs_open(struct diag *diag);
bool tracefs_has(int tracefs, const char *path);
int tracefs_read(int tracefs, const char *path, struct strbuf *text, struct diag *diag);
/* Some files take one word at each write(2). `flags` is O_TRUNC or O_APPEND. Fails with errno. */
int tracefs_write(int tracefs, const char *path, int flags, const char *text);
/* Adds how to get write access, if `error` says that it is lacking. */
void tracefs_note_access(int error, struct diag *diag);
/* Adds what the kernel logged about a command that it refused. */
void tracefs_note_error_log(int tracefs, const char *path, const char *command, struct diag *diag);
/* False too if it cannot be read. */
bool file_starts_with(int directory, const char *path, const char *prefix);
