/* The parts of the Solaris kernel that published scripts read. */

/* The load averages, in 65,536ths. */
inline int64_t `hp_avenrun[int i] = __load_average(i);
inline size_t `_pagesize = __page_size;

/*
 * A pointer to one of these is a number, and its translator gives its members. That of a process
 * is the id of one of its threads. That of a file has the process above, and below it the
 * descriptor plus __FIRST_FD, which leaves room for negative ones; 0 is the working directory.
 */
typedef struct __handle_proc proc_t;
typedef struct __handle_entry uf_entry_t;
typedef struct __handle_file file_t;
typedef struct __handle_vnode __vnode_t;

inline uint32_t __FIRST_FD = 0x80000000;
inline uint64_t __handle[__thread_id_t thread, uint32_t fd] = (uint64_t)__task_pid(thread) << 32 | fd;

/* Only the current process's files can be named. Another's are an invalid address. */
inline string __path_of[uint64_t file] =
	!file || file >> 32 != pid ? stringof((char *)NULL) :
	(uint32_t)file ? __file_path((int)((uint32_t)file - __FIRST_FD)) : cwd;

struct __handle_vnode { string v_path; };
struct __handle_file { __vnode_t *f_vnode; };
struct __handle_entry { file_t *uf_file; };
typedef struct { uf_entry_t *fi_list; } uf_info_t;

typedef struct {
	string u_comm;
	string u_psargs;
	__vnode_t *u_cdir;
	uf_info_t u_finfo;
} user_t;

struct __handle_proc {
	pid_t p_ppid;
	proc_t *p_parent;
	user_t p_user;
};

/* What curthread has besides the members of a task_struct. */
typedef struct {
	id_t t_tid;
	proc_t *t_procp;
} kthread_t;

translator kthread_t < __thread_id_t thread > {
	t_tid = thread;
	t_procp = (proc_t *)(uint64_t)thread;
};

translator proc_t < proc_t *process > {
	p_ppid = __task_ppid((__thread_id_t)process);
	p_parent = (proc_t *)(uint64_t)__task_ppid((__thread_id_t)process);
	p_user = xlate<user_t>((__thread_id_t)process);
};

translator user_t < __thread_id_t thread > {
	u_comm = __task_fname(thread);
	u_psargs = __task_psargs(thread);
	u_cdir = (__vnode_t *)__handle[thread, 0];
	u_finfo = xlate<uf_info_t>(thread);
};

/* Scripts index the list, so its handles are as far apart as its entries are long. */
translator uf_info_t < __thread_id_t thread > {
	fi_list = (uf_entry_t *)(__handle[thread, __FIRST_FD] * sizeof(uf_entry_t));
};

translator uf_entry_t < uf_entry_t *entry > {
	uf_file = __path_of[(uint64_t)entry / sizeof(uf_entry_t)] == "<none>" ? NULL :
	    (file_t *)((uint64_t)entry / sizeof(uf_entry_t));
};

translator file_t < file_t *file > {
	f_vnode = (__vnode_t *)file;
};

translator __vnode_t < __vnode_t *vnode > {
	v_path = __path_of[(uint64_t)vnode];
};
