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
	fi_name = basename(__file_path(fd));
	fi_dirname = dirname(__file_path(fd));
	fi_pathname = __file_path(fd);
	fi_fs = __file_system(fd);
	fi_mount = __file_mount(fd);
	fi_oflags = __file_flags(fd);
};

inline fileinfo_t fds[int fd] = xlate<fileinfo_t>((__descriptor_t)fd);
