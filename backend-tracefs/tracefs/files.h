/*
 * files.h - the files of tracefs, through libtracefs.
 *
 * The library mounts tracefs whenever it is not told where that is. So every call here takes the
 * top-level instance, which knows its folder, and paths start from there.
 */
#pragma once

#include <tracefs.h>

#include "dcore/base/diag.h"

enum {
	LARGEST_KERNEL_FILE = 256 << 20
};

/* The top-level instance, whether or not it can be used. It is never mounted from here. */
struct tracefs_instance *tracing_find(struct diag *diag);
/* The same, if this process can trace. Else one line says what is missing, and how to get it. */
struct tracefs_instance *tracing_open(struct diag *diag);
/* Takes the address of one, or of NULL. */
void tracing_close(struct tracefs_instance **tracefs);

#define autotracefs __attribute__((cleanup(tracing_close)))

/* For the caller to free. */
char *tracing_path(struct tracefs_instance *tracefs, const char *path);
bool tracing_has(struct tracefs_instance *tracefs, const char *path);
/* Whether dynamic_events takes kprobes and uprobes. If not, each kind has only its own file. */
bool tracing_has_dynamic_events(struct tracefs_instance *tracefs);
/* Appends a file's contents. Fails with errno. */
int tracing_load(struct tracefs_instance *tracefs, const char *path, struct strbuf *text);
int tracing_read(struct tracefs_instance *tracefs, const char *path, struct strbuf *text,
		 struct diag *diag);
/* Some files take one word at each write(2). `flags` is O_TRUNC or O_APPEND. Fails with errno. */
int tracing_write(struct tracefs_instance *tracefs, const char *path, int flags, const char *text);
/* These take "instances/NAME", and fail with errno. */
int tracing_mkdir(struct tracefs_instance *tracefs, const char *path);
int tracing_rmdir(struct tracefs_instance *tracefs, const char *path);
/* Adds how to get write access, if `error` says that it is lacking. */
void tracing_note_access(struct tracefs_instance *tracefs, int error, struct diag *diag);
/* Adds what the kernel logged about a command that it refused. */
void tracing_note_error_log(struct tracefs_instance *tracefs, const char *path, const char *command,
			    struct diag *diag);
/* Both are false too if the file cannot be read. */
bool tracing_starts_with(struct tracefs_instance *tracefs, const char *path, const char *prefix);
bool file_starts_with(const char *path, const char *prefix);
