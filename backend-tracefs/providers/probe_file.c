#include "backend-tracefs/providers/probe_file.h"

static void copy_text(char *to, size_t capacity, const char *text)
{
	*(char *)mempcpy(to, text, strnlen(text, capacity - 1)) = '\0';
}

uint64_t probe_file_add(struct extractor *extractor, struct probe_file *memory,
			const struct file *file, int64_t offset)
{
	static const struct file none = { NO_FILE, NO_FILE, NO_FILE, NO_FILE, .mount = NO_FILE };

	file = file ? file : &none;
	memory->offset = offset;
	memory->flags = file->flags;
	copy_text(memory->name, sizeof(memory->name), file->name);
	copy_text(memory->system, sizeof(memory->system), file->system);
	copy_text(memory->folder, sizeof(memory->folder), file->folder);
	copy_text(memory->path, sizeof(memory->path), file->path);
	copy_text(memory->mount, sizeof(memory->mount), file->mount ? file->mount : UNKNOWN_FILE);
	return extractor_add_memory(extractor, memory, sizeof(*memory), false);
}

int probe_file_refuse(const struct enabled_probe *probe, const struct diag *cause,
		      struct diag *diag)
{
	const char *reason = strbuf_text(&cause->text);

	return diag_error(diag, probe_loc(probe), NULL, "the file of %s:::%s cannot be known: %.*s",
			  probe->probe->provider, probe->probe->name, (int)strcspn(reason, "\n"),
			  reason);
}
