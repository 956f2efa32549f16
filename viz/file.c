#include "viz/file.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dcore/output/stream.h"

/* Where a file's next text is written. */
struct draft {
	char *path;
	char *final_path; /* NULL for a device or a pipe, which is written in place */
	mode_t mode;	  /* of the file that it replaces, or 0 */
};

static void draft_free(struct draft *draft)
{
	free(draft->path);
	free(draft->final_path);
}

#define DRAFT(name, path) __attribute__((cleanup(draft_free))) struct draft name = draft_for(path)

static struct draft draft_for(const char *path)
{
	struct stat status = { 0 };

	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return (struct draft){ xstrdup(path), NULL, status.st_mode };

	char *final_path = realpath(path, NULL) ?: xstrdup(path);

	return (struct draft){ xasprintf("%s.%08" PRIx32, final_path, arc4random()), final_path,
			       status.st_mode };
}

static FILE *draft_open(const struct draft *draft)
{
	FILE *file = fopen(draft->path, "wxe");

	if (file && draft->mode)
		fchmod(fileno(file), draft->mode & ACCESSPERMS);
	return file;
}

int file_check(const char *path, struct diag *diag)
{
	DRAFT(draft, path);
	FILE *file = NULL;

	if (S_ISDIR(draft.mode) || !*path)
		errno = *path ? EISDIR : ENOENT;
	else if (!draft.final_path)
		return 0;
	else
		file = draft_open(&draft);
	if (!file)
		return diag_errno(diag, "cannot write %s", path);
	fclose(file);
	unlink(draft.path);
	return 0;
}

static bool write_all(FILE *file, const struct strbuf *text)
{
	return fwrite(strbuf_text(text), 1, text->length, file) == text->length && !fflush(file);
}

int file_replace(const char *path, const struct strbuf *text,
		 const volatile sig_atomic_t *interrupted, struct diag *diag)
{
	DRAFT(draft, path);
	FILE *file = draft.final_path ? draft_open(&draft) : output_open(path, interrupted);

	if (!file)
		return diag_errno(diag, "cannot write %s", path);

	bool is_written = write_all(file, text);

	if (!fclose(file) && is_written &&
	    (!draft.final_path || !rename(draft.path, draft.final_path)))
		return 0;
	diag_errno(diag, "cannot write %s", path);
	if (draft.final_path)
		unlink(draft.path);
	return -1;
}

int file_append(FILE *file, const struct strbuf *text, struct diag *diag)
{
	return write_all(file, text) ? 0 : diag_errno(diag, "cannot write the output");
}
