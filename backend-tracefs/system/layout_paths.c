/*
 * layout_paths.c - the layout test of all that a path is made from.
 *
 * It opens the roots of some mounts, their parents, and a few names under /proc/self. fd_install()
 * shows each one's struct file, and set_fs_pwd() a directory's struct path.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "backend-tracefs/system/layout_tests.h"
#include "dcore/base/linux.h"

enum {
	MOST_MOUNTS = 8,
	/* How much of each struct is searched, in words. */
	FILE_WORDS = 32,
	VFSMOUNT_WORDS = 4,
	BEFORE_VFSMOUNT = 16,
	MOUNT_WORDS = 64,
	MOUNTPOINT_WORDS = 4,
	INODE_WORDS = 96,
	INODE_HEAD = 32,
	SUPER_BLOCK_WORDS = 24,
	/* The words of these are followed, so they must not reach past the struct. */
	SUPER_BLOCK_POINTERS = 12,
	TYPE_WORDS = 4,
	LARGEST_DENTRY = 512
};

struct opened {
	int fd;
	struct memory_copy file, path; /* only a directory has the second */
};

struct mounted {
	int id, parent_id;
	const char *type;
	struct opened root, above;
};

static struct opened open_sample(struct layout_trial *trial, int folder, const char *name,
				 int flags)
{
	forget_calls(trial);

	struct opened opened = { .fd = openat(folder, name, flags | O_CLOEXEC) };

	opened.file = read_words(trial, last_call(trial, FN_fd_install).arguments[2], FILE_WORDS);
	if (opened.fd >= 0 && flags & O_DIRECTORY && fchdir(opened.fd) == 0)
		opened.path = last_call(trial, FN_set_fs_pwd).copy;
	return opened;
}

static bool is_on_mount(const struct opened *opened, int id)
{
	autofree char *path = xasprintf("/proc/self/fdinfo/%d", opened->fd);
	autofree char *line = xasprintf("\nmnt_id:\t%d\n", id);
	STRBUF(text);

	return opened->path.size &&
	       strbuf_read_file(&text, AT_FDCWD, path, LARGEST_KERNEL_FILE) == 0 &&
	       strstr(strbuf_text(&text), line);
}

/* Opening one of these waits for no device and no server. */
static const char *type_in_memory(const char *name)
{
	static const char *const types[] = { "proc",   "sysfs",	  "tracefs",
					     "devpts", "debugfs", "tmpfs" };

	for (size_t i = 0; name && i < COUNT_OF(types); i++)
		if (!strcmp(name, types[i]))
			return types[i];
	return NULL;
}

/* "id parent major:minor root point options... - type source options". It may be covered. */
static bool open_mount(struct layout_trial *trial, char *line, struct mounted *mount)
{
	char *last_part = strstr(line, " - ");
	const char *fields[5] = { 0 };

	if (!last_part)
		return false;
	last_part += strlen(" - ");
	mount->type = type_in_memory(strsep(&last_part, " "));
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		fields[i] = strsep(&line, " ") ?: "";
	if (!mount->type || strcmp(fields[3], "/") != 0)
		return false;
	mount->id = strtol(fields[0], NULL, 10);
	mount->parent_id = strtol(fields[1], NULL, 10);
	mount->root = open_sample(trial, AT_FDCWD, fields[4], O_PATH | O_DIRECTORY);
	mount->above = open_sample(trial, mount->root.fd, "..", O_PATH | O_DIRECTORY);
	if (mount->id != mount->parent_id && is_on_mount(&mount->root, mount->id) &&
	    is_on_mount(&mount->above, mount->parent_id))
		return true;
	close_variable(&mount->root.fd);
	close_variable(&mount->above.fd);
	return false;
}

static size_t open_mounts(struct layout_trial *trial, struct mounted mounts[MOST_MOUNTS])
{
	size_t count = 0;
	STRBUF(list);

	layout_step(
		trial,
		strbuf_read_file(&list, AT_FDCWD, "/proc/self/mountinfo", LARGEST_KERNEL_FILE) == 0,
		"read /proc/self/mountinfo");
	for (char *rest = list.bytes; rest && count < MOST_MOUNTS;)
		count += open_mount(trial, strsep(&rest, "\n"), &mounts[count]);
	return count;
}

/* Of a root's two pointers, the mount is the one that leads to the other. */
static void search_path(struct layout_trial *trial, const struct opened *root)
{
	struct layout_search *search = trial->search;
	fetch_type pointer = search_word_type(search);

	search_bytes(search, MEMBER_file_f_path, root->file, root->path.bytes, root->path.size);
	search_begin(search, MEMBER_path_mnt, pointer, word_at(trial, root->path, 0));
	search_also(search, MEMBER_path_mnt, MEMBER_vfsmount_mnt_root, pointer);
	each_word(at, trial, root->path)
		search_admit_holder(
			search, MEMBER_path_mnt, at, MEMBER_vfsmount_mnt_root,
			read_words(trial, word_at(trial, root->path, at), VFSMOUNT_WORDS),
			word_at(trial, root->path, trial->word - at));
}

static uint64_t in_path(const struct layout_trial *trial, const struct opened *opened,
			enum kernel_member member)
{
	int64_t path = search_offset(trial->search, MEMBER_file_f_path);

	return pointer_in(trial, copy_part(opened->file, opened->file.address + path, SIZE_MAX),
			  member);
}

/* No more than the smallest dentry, since its neighbour may be of the same file system. */
static struct memory_copy read_dentry(struct layout_trial *trial, const struct opened *opened)
{
	return read_words(trial, in_path(trial, opened, MEMBER_path_dentry), 16 + 64 / trial->word);
}

/* A short name is kept in the dentry itself. */
static void search_name(struct layout_trial *trial, struct memory_copy dentry, const char *name)
{
	struct layout_search *search = trial->search;

	search_begin(search, MEMBER_dentry_d_name, search_word_type(search), dentry.address);
	each_word(at, trial, dentry) {
		struct memory_copy text =
			copy_part(dentry, word_at(trial, dentry, at), strlen(name) + 1);

		if (text.size > strlen(name) && !memcmp(text.bytes, name, text.size))
			search_admit(search, MEMBER_dentry_d_name, at, 0);
	}
}

/* The file points to the inode too. */
static void search_inode(struct layout_trial *trial, const struct opened *opened)
{
	struct layout_search *search = trial->search;
	struct memory_copy dentry = read_dentry(trial, opened);
	struct stat about;

	if (!layout_step(trial, fstat(opened->fd, &about) == 0, "look at a file of /proc"))
		return;
	search_begin(search, MEMBER_dentry_d_inode, search_word_type(search), about.st_ino);
	search_also(search, MEMBER_dentry_d_inode, MEMBER_inode_i_ino, search_word_type(search));
	each_word(at, trial, dentry) {
		uint64_t pointer = word_at(trial, dentry, at);

		if (has_word(trial, opened->file, pointer))
			search_admit_holder(search, MEMBER_dentry_d_inode, at, MEMBER_inode_i_ino,
					    read_words(trial, pointer, INODE_HEAD), about.st_ino);
	}
}

static struct memory_copy read_inode(struct layout_trial *trial, struct memory_copy dentry)
{
	return read_words(trial, pointer_in(trial, dentry, MEMBER_dentry_d_inode), INODE_WORDS);
}

/* The inode points into its only dentry, where the next word points back. */
static void search_alias(struct layout_trial *trial, struct memory_copy dentry,
			 struct memory_copy inode)
{
	struct layout_search *search = trial->search;

	search_begin(search, MEMBER_inode_i_dentry, search_word_type(search), dentry.address);
	search_also(search, MEMBER_inode_i_dentry, MEMBER_dentry_d_alias, NOT_SCALAR);
	each_word(at, trial, inode) {
		uint64_t link = word_at(trial, inode, at), offset = link - dentry.address;

		if (offset < LARGEST_DENTRY &&
		    word_at(trial, read_words(trial, link, 2), trial->word) == inode.address + at)
			search_admit(search, MEMBER_inode_i_dentry, at, offset);
	}
}

static void examine_file(struct layout_trial *trial, const struct opened *opened)
{
	struct memory_copy dentry = read_dentry(trial, opened), inode = read_inode(trial, dentry);
	struct stat about = { 0 };

	fstat(opened->fd, &about);
	search_number(trial->search, MEMBER_inode_i_mode, U16,
		      copy_part(inode, inode.address, INODE_HEAD * trial->word), about.st_mode);
	search_number(trial->search, MEMBER_file_f_flags, U32, opened->file,
		      fcntl(opened->fd, F_GETFL));
	search_alias(trial, dentry, inode);
}

static void examine_names(struct layout_trial *trial)
{
	static const struct {
		const char *name;
		int flags;
		size_t parent;
	} names[] = {
		{ "/proc/self", .flags = O_DIRECTORY }, { "task", O_DIRECTORY, 0 },
		{ "fd", O_DIRECTORY | O_NONBLOCK, 0 },	{ "stat", O_NOATIME, 0 },
		{ "0", O_PATH | O_NOFOLLOW, 2 },
	};
	struct opened opened[COUNT_OF(names)];

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		opened[i] = open_sample(trial, i ? opened[names[i].parent].fd : AT_FDCWD,
					names[i].name, names[i].flags);
		if (!layout_step(trial, opened[i].fd >= 0, "open a file of /proc"))
			return;
		search_inode(trial, &opened[i]);
	}
	for (size_t i = 1; i < COUNT_OF(names); i++) {
		struct memory_copy dentry = read_dentry(trial, &opened[i]);

		search_name(trial, dentry, names[i].name);
		search_word(trial->search, MEMBER_dentry_d_parent, dentry,
			    in_path(trial, &opened[names[i].parent], MEMBER_path_dentry));
		examine_file(trial, &opened[i]);
	}
}

static struct memory_copy read_vfsmount(struct layout_trial *trial, const struct opened *opened)
{
	return read_words(trial, in_path(trial, opened, MEMBER_path_mnt), VFSMOUNT_WORDS);
}

static void search_super_block(struct layout_trial *trial, const struct mounted *mount)
{
	struct layout_search *search = trial->search;
	struct memory_copy vfsmount = read_vfsmount(trial, &mount->root);
	struct stat about = { 0 };

	fstat(mount->root.fd, &about);

	uint32_t device = major(about.st_dev) << MINOR_BITS | minor(about.st_dev);

	search_begin(search, MEMBER_vfsmount_mnt_sb, search_word_type(search), device);
	search_also(search, MEMBER_vfsmount_mnt_sb, MEMBER_super_block_s_dev, U32);
	each_word(at, trial, vfsmount)
		search_admit_holder(
			search, MEMBER_vfsmount_mnt_sb, at, MEMBER_super_block_s_dev,
			read_words(trial, word_at(trial, vfsmount, at), SUPER_BLOCK_WORDS), device);
}

/* Text need not be aligned. */
static bool points_to_text(struct layout_trial *trial, uint64_t pointer, const char *text)
{
	size_t size = strlen(text) + 1;
	struct memory_copy found =
		read_bytes(trial, pointer,
			   is_kernel_pointer(trial, pointer - pointer % trial->word) ? size : 0);

	return found.size == size && !memcmp(found.bytes, text, size);
}

static void search_type(struct layout_trial *trial, struct memory_copy system, const char *name)
{
	struct layout_search *search = trial->search;

	search_begin(search, MEMBER_super_block_s_type, search_word_type(search), (uintptr_t)name);
	search_also(search, MEMBER_super_block_s_type, MEMBER_file_system_type_name,
		    search_word_type(search));
	each_word(at, trial, system) {
		struct memory_copy type = read_words(trial, word_at(trial, system, at), TYPE_WORDS);

		each_word(inner, trial, type)
			if (points_to_text(trial, word_at(trial, type, inner), name))
				search_admit(search, MEMBER_super_block_s_type, at, inner);
	}
}

static void examine_super_block(struct layout_trial *trial, const struct mounted *mount)
{
	struct layout_search *search = trial->search;
	uint64_t address =
		pointer_in(trial, read_vfsmount(trial, &mount->root), MEMBER_vfsmount_mnt_sb);
	struct memory_copy system = read_words(trial, address, SUPER_BLOCK_WORDS);
	struct memory_copy dentry = read_dentry(trial, &mount->root);
	struct memory_copy inode = read_inode(trial, dentry);

	search_word(search, MEMBER_dentry_d_sb, dentry, address);
	search_word(search, MEMBER_inode_i_sb,
		    copy_part(inode, inode.address, INODE_HEAD * trial->word), address);
	search_word(search, MEMBER_super_block_s_root, system, dentry.address);
	if (search_offset(search, MEMBER_super_block_s_type) < 0)
		search_type(trial, copy_part(system, address, SUPER_BLOCK_POINTERS * trial->word),
			    mount->type);
}

/* A mount points to the start of its parent, which is as far before the parent's vfsmount. */
static void search_container(struct layout_trial *trial, const struct mounted *mount)
{
	struct layout_search *search = trial->search;
	uint64_t own = in_path(trial, &mount->root, MEMBER_path_mnt);
	uint64_t parent = in_path(trial, &mount->above, MEMBER_path_mnt);
	struct memory_copy before =
		read_words(trial, own - BEFORE_VFSMOUNT * trial->word, BEFORE_VFSMOUNT);

	search_begin(search, MEMBER_mount_mnt, NOT_SCALAR, parent);
	search_also(search, MEMBER_mount_mnt, MEMBER_mount_mnt_parent, search_word_type(search));
	for (size_t offset = trial->word; offset <= before.size; offset += trial->word)
		search_admit_holder(search, MEMBER_mount_mnt, offset, MEMBER_mount_mnt_parent,
				    copy_part(before, own - offset, offset), parent - offset);
}

static struct memory_copy read_mount(struct layout_trial *trial, const struct mounted *mount,
				     int64_t size)
{
	return read_words(trial,
			  in_path(trial, &mount->root, MEMBER_path_mnt) -
				  search_offset(trial->search, MEMBER_mount_mnt),
			  size < 0 ? 0 : size / trial->word);
}

/* The dentry that a mount covers cannot be opened, but its parent can. */
static void search_mount_point(struct layout_trial *trial, const struct mounted *mount)
{
	struct layout_search *search = trial->search;
	struct memory_copy head = read_mount(trial, mount, search_offset(search, MEMBER_mount_mnt));
	int64_t parent = search_offset(search, MEMBER_dentry_d_parent);

	search_number(search, MEMBER_mount_mnt_id, S32,
		      read_mount(trial, mount, MOUNT_WORDS * trial->word), mount->id);
	search_begin(search, MEMBER_mount_mnt_mountpoint, search_word_type(search), mount->id);
	each_word(at, trial, head) {
		struct memory_copy dentry =
			read_words(trial, word_at(trial, head, at), parent / trial->word + 1);

		if (word_at(trial, dentry, parent) ==
		    in_path(trial, &mount->above, MEMBER_path_dentry))
			search_admit(search, MEMBER_mount_mnt_mountpoint, at, 0);
	}
}

static void search_covered_dentry(struct layout_trial *trial, const struct mounted *mounted)
{
	struct layout_search *search = trial->search;
	struct memory_copy mount =
		read_mount(trial, mounted, search_offset(search, MEMBER_mount_mnt_id));
	uint64_t dentry = pointer_in(trial, mount, MEMBER_mount_mnt_mountpoint);

	search_begin(search, MEMBER_mount_mnt_mp, search_word_type(search), dentry);
	search_also(search, MEMBER_mount_mnt_mp, MEMBER_mountpoint_m_dentry,
		    search_word_type(search));
	each_word(at, trial, mount)
		search_admit_holder(search, MEMBER_mount_mnt_mp, at, MEMBER_mountpoint_m_dentry,
				    read_words(trial, word_at(trial, mount, at), MOUNTPOINT_WORDS),
				    dentry);
}

static void deduce_in_mount(struct layout_search *search, enum kernel_member member,
			    enum kernel_member of_vfsmount)
{
	if (search_offset(search, of_vfsmount) >= 0)
		search_deduce(search, member, search_word_type(search),
			      search_offset(search, MEMBER_mount_mnt) +
				      search_offset(search, of_vfsmount));
}

/* Each step needs what those before it have found. */
static void test_paths(struct layout_trial *trial)
{
	struct layout_search *search = trial->search;
	struct mounted mounts[MOST_MOUNTS];
	size_t count = open_mounts(trial, mounts);

	for (size_t i = 0; i < count; i++)
		search_path(trial, &mounts[i].root);
	if (search_offset(search, MEMBER_file_f_path) < 0 ||
	    search_offset(search, MEMBER_path_mnt) < 0)
		return;
	search_deduce(search, MEMBER_path_dentry, search_word_type(search),
		      trial->word - search_offset(search, MEMBER_path_mnt));
	examine_names(trial);
	for (size_t i = 0; i < count; i++) {
		search_super_block(trial, &mounts[i]);
		search_container(trial, &mounts[i]);
	}
	for (size_t i = 0; i < count && search_offset(search, MEMBER_vfsmount_mnt_sb) >= 0; i++)
		examine_super_block(trial, &mounts[i]);
	if (search_offset(search, MEMBER_mount_mnt) < 0 ||
	    search_offset(search, MEMBER_dentry_d_parent) < 0)
		return;
	deduce_in_mount(search, MEMBER_mount_mnt_root, MEMBER_vfsmount_mnt_root);
	deduce_in_mount(search, MEMBER_mount_mnt_sb, MEMBER_vfsmount_mnt_sb);
	for (size_t i = 0; i < count; i++)
		search_mount_point(trial, &mounts[i]);
	for (size_t i = 0; i < count && search_offset(search, MEMBER_mount_mnt_mountpoint) >= 0;
	     i++)
		search_covered_dentry(trial, &mounts[i]);
}

const struct layout_test paths_test = {
	"paths",
	"cwd, fds[], and the files of io and fsinfo",
	test_paths,
	{ { .function = FN_fd_install }, { FN_set_fs_pwd, 2, .word_count = 2 } },
	.reads_memory = true,
	.members = { MEMBER_file_f_path,
		     MEMBER_file_f_flags,
		     MEMBER_path_mnt,
		     MEMBER_path_dentry,
		     MEMBER_dentry_d_name,
		     MEMBER_dentry_d_parent,
		     MEMBER_dentry_d_inode,
		     MEMBER_dentry_d_sb,
		     MEMBER_dentry_d_alias,
		     MEMBER_inode_i_ino,
		     MEMBER_inode_i_mode,
		     MEMBER_inode_i_sb,
		     MEMBER_inode_i_dentry,
		     MEMBER_super_block_s_dev,
		     MEMBER_super_block_s_root,
		     MEMBER_super_block_s_type,
		     MEMBER_file_system_type_name,
		     MEMBER_vfsmount_mnt_root,
		     MEMBER_vfsmount_mnt_sb,
		     MEMBER_mount_mnt,
		     MEMBER_mount_mnt_id,
		     MEMBER_mount_mnt_parent,
		     MEMBER_mount_mnt_mountpoint,
		     MEMBER_mount_mnt_root,
		     MEMBER_mount_mnt_sb,
		     MEMBER_mount_mnt_mp,
		     MEMBER_mountpoint_m_dentry },
};
