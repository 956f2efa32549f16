/*
 * types_file.h - a kernel's types from a file: raw BTF, or a vmlinux with BTF or with DWARF.
 *
 * What `dtracefs types` writes is raw BTF too. It says which build it is of in declaration tags.
 */
#pragma once

#include <bpf/btf.h>

#include "dcore/base/diag.h"

struct types_file {
	struct btf *btf;
	/* Each is empty if the file does not say. */
	struct strbuf build_id; /* in hexadecimal */
	struct strbuf banner;	/* as /proc/version has it */
	bool is_partial;	/* it was made for some scripts */
};

/* Fills a zeroed one, which must be freed either way. */
int types_file_read(struct types_file *file, const char *path, struct diag *diag);
/* Appends the bytes of a file that types_file_read() gives the same from. */
void types_file_write(struct types_file *file, struct strbuf *out);
void types_file_free(struct types_file *file);

/* Appends the GNU build id that is among ELF notes in this machine's byte order, if any. */
void notes_find_build_id(const struct strbuf *notes, struct strbuf *build_id);
