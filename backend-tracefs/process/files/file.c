#include "backend-tracefs/process/files/file.h"

#include <string.h>

static const char *store(char **end, const char *text, size_t length)
{
	const char *start = *end;

	*end = mempcpy(*end, text, length);
	*(*end)++ = '\0';
	return start;
}

struct file *file_create(const char *path, const char *system, const char *mount)
{
	const char *slash = strrchr(path, '/');
	size_t size = 2 * (strlen(path) + 1) + strlen(system) + 1 + (mount ? strlen(mount) + 1 : 0);
	struct file *file = xcalloc(1, sizeof(*file) + size);
	char *end = file->text;

	file->references = 1;
	file->name = file->path = store(&end, path, strlen(path));
	if (slash && slash[1])
		file->name += slash + 1 - path;
	file->folder = slash ? store(&end, path, slash == path ? 1 : slash - path) : NO_FILE;
	file->system = store(&end, system, strlen(system));
	file->mount = mount ? store(&end, mount, strlen(mount)) : NULL;
	return file;
}

struct file *file_share(struct file *file)
{
	if (file)
		file->references++;
	return file;
}

void file_release(struct file *file)
{
	if (!file || --file->references)
		return;
	if (file->entry)
		table_remove(file->index, file->entry);
	free(file);
}

struct file *file_intern(struct table *index, uint64_t address, struct file *file)
{
	struct file **entry = table_insert(index, &address, sizeof(address), NULL);
	struct file *known = *entry;

	if (known && known->flags == file->flags && !strcmp(known->path, file->path)) {
		file_release(file);
		return file_share(known);
	}
	if (known)
		known->entry = NULL;
	file->index = index;
	file->entry = entry;
	return *entry = file;
}
