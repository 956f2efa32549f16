#include "backend-tracefs/process/files/dentry.h"

#include <limits.h>

void tap_dentry(struct tap *tap, struct place dentry, struct place root,
		struct dentry_capture *capture)
{
	*capture = (struct dentry_capture){
		.addresses = { tap_fetch(tap, dentry.base) },
		.first_offset = dentry.offset,
		.root = tap_fetch(tap, root.base),
	};
	while (capture->depth < MOST_NAMES) {
		struct place name = target_at(tap, dentry, MEMBER_dentry_d_name);

		if (capture->depth && tap_room_after(tap, AS(AT(name), STRING)) < 0)
			break;
		capture->names[capture->depth++] = tap_text_at(tap, name);
		dentry = target_at(tap, dentry, MEMBER_dentry_d_parent);
		capture->addresses[capture->depth] = tap_fetch(tap, dentry.base);
	}
}

static int64_t address_at(const struct hit *hit, const struct dentry_capture *capture, size_t level)
{
	return (uint64_t)hit_value(hit, capture->addresses[level]) +
	       (level ? 0 : capture->first_offset);
}

static bool is_root(const struct hit *hit, const struct dentry_capture *capture, size_t level)
{
	return address_at(hit, capture, level) == hit_value(hit, capture->root);
}

static bool is_own_parent(const struct hit *hit, const struct dentry_capture *capture, size_t level)
{
	return address_at(hit, capture, level) == address_at(hit, capture, level + 1);
}

bool hit_dentry(const struct hit *hit, const struct dentry_capture *capture, struct strbuf *path)
{
	char names[MOST_NAMES][NAME_MAX + 1];
	size_t count = 0;

	while (count < capture->depth && !is_root(hit, capture, count) &&
	       !is_own_parent(hit, capture, count) &&
	       hit_text(hit, capture->names[count], names[count], sizeof(names[count])))
		count++;
	for (size_t level = count; level-- > 0;) {
		strbuf_putc(path, '/');
		strbuf_puts(path, names[level]);
	}
	return is_root(hit, capture, count);
}

bool hit_dentry_is_loose(const struct hit *hit, const struct dentry_capture *capture)
{
	return !is_root(hit, capture, 0) && is_own_parent(hit, capture, 0);
}
