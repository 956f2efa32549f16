#include "backend-tracefs/process/files/file_capture.h"

#include <limits.h>

static struct file_capture *start_capture(struct tap *tap, struct mounts *mounts,
					  struct place system)
{
	struct file_capture *capture = arena_new(&tap->plan->arena, struct file_capture);
	struct place type = target_at(tap, system, MEMBER_super_block_s_type);

	capture->mounts = mounts;
	capture->system = tap_text_at(tap, target_at(tap, type, MEMBER_file_system_type_name));
	return capture;
}

static struct file_capture *tap_on_device(struct tap *tap, struct mounts *mounts,
					  struct place dentry, struct place system)
{
	struct file_capture *capture = start_capture(tap, mounts, system);

	tap_dentry(tap, dentry, target_at(tap, system, MEMBER_super_block_s_root),
		   &capture->dentry);
	capture->device = tap_member_at(tap, system, MEMBER_super_block_s_dev);
	return capture;
}

static struct file_capture *tap_on_mount(struct tap *tap, struct mounts *mounts,
					 struct place dentry, struct place path)
{
	struct place mount = target_at(tap, path, MEMBER_path_mnt);
	struct file_capture *capture =
		start_capture(tap, mounts, target_at(tap, dentry, MEMBER_dentry_d_sb));

	tap_dentry(tap, dentry, target_at(tap, mount, MEMBER_vfsmount_mnt_root), &capture->dentry);
	capture->mount = tap_mount(tap, container_at(tap, mount, MEMBER_mount_mnt));
	return capture;
}

static struct file_capture *tap_with_number(struct tap *tap, struct mounts *mounts,
					    struct place path)
{
	struct place dentry = target_at(tap, path, MEMBER_path_dentry);
	struct file_capture *capture = tap_on_mount(tap, mounts, dentry, path);

	capture->inode_number = tap_member_at(tap, target_at(tap, dentry, MEMBER_dentry_d_inode),
					      MEMBER_inode_i_ino);
	return capture;
}

const struct file_capture *tap_path(struct tap *tap, struct mounts *mounts, struct place path)
{
	return tap_with_number(tap, mounts, path);
}

const struct file_capture *tap_file(struct tap *tap, struct mounts *mounts,
				    struct file_source source)
{
	struct place file = { .base = source.file }, path = { .base = source.path };
	struct place dentry = { .base = source.dentry };

	if (source.file) {
		struct file_capture *capture =
			tap_with_number(tap, mounts, member_at(tap, file, MEMBER_file_f_path));

		capture->flags = tap_member_at(tap, file, MEMBER_file_f_flags);
		return capture;
	}
	if (!path.base)
		return tap_on_device(tap, mounts, dentry,
				     target_at(tap, dentry, MEMBER_dentry_d_sb));
	if (!dentry.base)
		dentry = target_at(tap, path, MEMBER_path_dentry);
	return tap_on_mount(tap, mounts, dentry, path);
}

const struct file_capture *tap_inode(struct tap *tap, struct mounts *mounts, struct place inode)
{
	struct place alias = target_at(tap, inode, MEMBER_inode_i_dentry);

	return tap_on_device(tap, mounts, container_at(tap, alias, MEMBER_dentry_d_alias),
			     target_at(tap, inode, MEMBER_inode_i_sb));
}

/* Named as /proc names them. */
static struct file *describe_loose(const struct hit *hit, const struct file_capture *capture,
				   const char *system)
{
	unsigned long long number =
		capture->inode_number ? hit_value(hit, capture->inode_number) : 0;
	bool is_pipe = !strcmp(system, "pipefs");
	char name[NAME_MAX + 1];
	STRBUF(path);

	hit_text(hit, capture->dentry.names[0], name, sizeof(name));
	if (number && (is_pipe || !strcmp(system, "sockfs")))
		strbuf_printf(&path, "%s:[%llu]", is_pipe ? "pipe" : "socket", number);
	else if (!strcmp(system, "anon_inodefs"))
		strbuf_printf(&path, "anon_inode:%s", name);
	else
		strbuf_puts(&path, *name && *name != '/' ? name : UNKNOWN_FILE);
	return file_create(strbuf_text(&path), system, NO_FILE);
}

static struct file *describe_placed(const struct hit *hit, const struct file_capture *capture,
				    const char *system)
{
	STRBUF(point);
	STRBUF(names);
	bool is_whole = hit_dentry(hit, &capture->dentry, &names);
	bool has_point = capture->device
				 ? mounts_find_device(capture->mounts,
						      hit_value(hit, capture->device), &point)
				 : mounts_find_hit(capture->mounts, hit, capture->mount, &point);
	autofree char *path =
		xasprintf("%s%s", has_point && is_whole ? strbuf_text(&point) : CUT_PATH,
			  strbuf_text(&names));

	if (!point.length)
		strbuf_putc(&point, '/');
	return file_create(*path ? path : "/", system, has_point ? point.bytes : NULL);
}

struct file *hit_file(const struct hit *hit, const struct file_capture *capture)
{
	char system[NAME_MAX + 1];

	hit_text(hit, capture->system, system, sizeof(system));

	struct file *file = hit_dentry_is_loose(hit, &capture->dentry)
				    ? describe_loose(hit, capture, system)
				    : describe_placed(hit, capture, system);

	file->flags = capture->flags ? hit_value(hit, capture->flags) : 0;
	return file;
}
