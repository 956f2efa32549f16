/* An open file, as of the event. */

/* One of the current process's descriptors. */
typedef int __descriptor_t;

typedef struct fileinfo {
	string fi_name;
	string fi_dirname;
	string fi_pathname;
	offset_t fi_offset;
	string fi_fs;
	string fi_mount;
	int fi_oflags;
} fileinfo_t;

translator fileinfo_t < __descriptor_t fd > {
	fi_name = __file_name(fd);
	fi_dirname = __file_folder(fd);
	fi_pathname = __file_path(fd);
	fi_offset = __refuse("fi_offset cannot be known for a descriptor; fsinfo:::read and write have it");
	fi_fs = __file_system(fd);
	fi_mount = __file_mount(fd);
	fi_oflags = __file_flags(fd);
};

inline fileinfo_t fds[int fd] = xlate<fileinfo_t>((__descriptor_t)fd);

/* The kernel's own structure. The numbers are in the order of PATH_PARTS. */
translator fileinfo_t < struct file *file > {
	fi_pathname = __path_part(&file->f_path, 0);
	fi_dirname = __path_part(&file->f_path, 1);
	fi_name = __path_part(&file->f_path, 2);
	fi_fs = __path_part(&file->f_path, 3);
	fi_mount = __path_part(&file->f_path, 4);
	fi_offset = file->f_pos;
	fi_oflags = file->f_flags;
};

/* The file of an io or fsinfo probe. */
struct __probe_file {
	int64_t offset;
	int64_t flags;
	char name[256];
	char system[256];
	char folder[4096];
	char path[4096];
	char mount[4096];
};

translator fileinfo_t < struct __probe_file *file > {
	fi_name = stringof(file->name);
	fi_dirname = stringof(file->folder);
	fi_pathname = stringof(file->path);
	fi_offset = file->offset;
	fi_fs = stringof(file->system);
	fi_mount = stringof(file->mount);
	fi_oflags = file->flags;
};
