#include "backend-tracefs/system/boot_cache.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dcore/base/text.h"

#define BOOT_ID "/proc/sys/kernel/random/boot_id"

enum {
	LARGEST_CACHE = 1 << 20
};

static int open_own(const char *path)
{
	int fd =
		open(path, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	struct stat about;

	if (fd >= 0 &&
	    (fstat(fd, &about) < 0 || !S_ISREG(about.st_mode) || about.st_uid != geteuid() ||
	     about.st_nlink != 1 || (about.st_mode & (S_IWGRP | S_IWOTH))))
		close_variable(&fd);
	return fd;
}

/* What an earlier boot left is thrown away. */
static bool load(struct boot_cache *cache, const char *path)
{
	autoclose int fd = open_own(path);

	if (fd < 0)
		return false;
	if (strbuf_read_fd(&cache->lines, fd, LARGEST_CACHE) == 0 &&
	    (!cache->lines.length || text_starts_with(cache->lines.bytes, cache->boot.bytes)))
		return true;
	strbuf_free(&cache->lines);
	return ftruncate(fd, 0) == 0;
}

void boot_cache_open(struct boot_cache *cache, const char *const *folders)
{
	if (strbuf_read_file(&cache->boot, AT_FDCWD, BOOT_ID, LARGEST_CACHE) < 0 ||
	    !cache->boot.length)
		return;
	strbuf_truncate(&cache->boot, strcspn(cache->boot.bytes, "\n"));
	for (; *folders && !cache->path; folders++) {
		autofree char *path = xasprintf("%s/dtracefs-%u", *folders, geteuid());

		if (load(cache, path))
			cache->path = xstrdup(path);
	}
}

void boot_cache_close(struct boot_cache *cache)
{
	free(cache->path);
	strbuf_free(&cache->boot);
	strbuf_free(&cache->lines);
}

static char *line_for(const struct boot_cache *cache, const char *test, enum verdict verdict)
{
	return xasprintf("%s %s %s\n", strbuf_text(&cache->boot),
			 verdict == VERDICT_PASS ? "pass" : "fail", test);
}

enum verdict boot_cache_find(const struct boot_cache *cache, const char *test)
{
	autofree char *pass = line_for(cache, test, VERDICT_PASS);
	autofree char *fail = line_for(cache, test, VERDICT_FAIL);
	enum verdict verdict = NO_VERDICT;

	for (const char *line = strbuf_text(&cache->lines), *end; (end = strchr(line, '\n'));
	     line = end + 1) {
		if (text_starts_with(line, pass))
			verdict = VERDICT_PASS;
		else if (text_starts_with(line, fail))
			verdict = VERDICT_FAIL;
	}
	return verdict;
}

static void add_line(struct boot_cache *cache, const char *line)
{
	autoclose int fd = cache->path ? open_own(cache->path) : -1;

	strbuf_puts(&cache->lines, line);
	/* One write, so that runs at the same time do not mix their lines. */
	if (fd >= 0 && write(fd, line, strlen(line)) != (ssize_t)strlen(line)) {
		free(cache->path);
		cache->path = NULL;
	}
}

void boot_cache_add(struct boot_cache *cache, const char *test, enum verdict verdict)
{
	if (verdict == NO_VERDICT || boot_cache_find(cache, test) == verdict)
		return;

	autofree char *line = line_for(cache, test, verdict);

	add_line(cache, line);
}

const char *boot_cache_find_value(const struct boot_cache *cache, const char *key)
{
	autofree char *start = xasprintf("%s %s = ", strbuf_text(&cache->boot), key);
	const char *value = NULL;

	for (const char *line = strbuf_text(&cache->lines), *end; (end = strchr(line, '\n'));
	     line = end + 1)
		if (text_starts_with(line, start))
			value = line + strlen(start);
	return value;
}

void boot_cache_add_value(struct boot_cache *cache, const char *key, const char *value)
{
	const char *known = boot_cache_find_value(cache, key);
	autofree char *line = xasprintf("%s %s = %s\n", strbuf_text(&cache->boot), key, value);

	if (!known || !text_starts_with(known, value) || known[strlen(value)] != '\n')
		add_line(cache, line);
}
