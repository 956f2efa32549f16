/* A process, as of the event. */

/* The id of any one of its threads. */
typedef int __thread_id_t;

inline char PR_MODEL_ILP32 = 1;
inline char PR_MODEL_LP64 = 2;
inline dev_t PRNODEV = -1;

typedef struct psinfo {
	int pr_nlwp;
	pid_t pr_pid;
	pid_t pr_ppid;
	pid_t pr_pgid;
	pid_t pr_sid;
	uid_t pr_uid;
	uid_t pr_euid;
	gid_t pr_gid;
	gid_t pr_egid;
	uintptr_t pr_addr;
	size_t pr_size;
	size_t pr_rssize;
	dev_t pr_ttydev;
	string pr_fname;
	string pr_psargs;
	int pr_argc;
	uintptr_t pr_argv;
	uintptr_t pr_envp;
	char pr_dmodel;
	taskid_t pr_taskid;
	projid_t pr_projid;
	poolid_t pr_poolid;
	zoneid_t pr_zoneid;
	id_t pr_contract;
	int pr_nzomb;
	int pr_wstat;
} psinfo_t;

/* The id of the thread that fired the probe, of which the kernel's own structure is at hand. */
typedef int __current_thread_t;

/* It stands before the next, so that no other integer is taken for one. */
translator psinfo_t < __current_thread_t thread > {
	pr_nlwp = __alone(xlate<psinfo_t>(curthread).pr_nlwp);
	pr_pgid = __alone(xlate<psinfo_t>(curthread).pr_pgid);
	pr_sid = __alone(xlate<psinfo_t>(curthread).pr_sid);
	pr_addr = __alone(xlate<psinfo_t>(curthread).pr_addr);
	pr_ttydev = __alone(xlate<psinfo_t>(curthread).pr_ttydev);
	pr_nzomb = __alone(xlate<psinfo_t>(curthread).pr_nzomb);
	pr_wstat = __alone(xlate<psinfo_t>(curthread).pr_wstat);
	pr_pid = xlate<psinfo_t>((__thread_id_t)thread).pr_pid;
	pr_ppid = xlate<psinfo_t>((__thread_id_t)thread).pr_ppid;
	pr_uid = xlate<psinfo_t>((__thread_id_t)thread).pr_uid;
	pr_euid = xlate<psinfo_t>((__thread_id_t)thread).pr_euid;
	pr_gid = xlate<psinfo_t>((__thread_id_t)thread).pr_gid;
	pr_egid = xlate<psinfo_t>((__thread_id_t)thread).pr_egid;
	pr_fname = xlate<psinfo_t>((__thread_id_t)thread).pr_fname;
	pr_psargs = xlate<psinfo_t>((__thread_id_t)thread).pr_psargs;
	pr_argc = xlate<psinfo_t>((__thread_id_t)thread).pr_argc;
	pr_dmodel = xlate<psinfo_t>((__thread_id_t)thread).pr_dmodel;
	pr_taskid = xlate<psinfo_t>((__thread_id_t)thread).pr_taskid;
	pr_projid = xlate<psinfo_t>((__thread_id_t)thread).pr_projid;
	pr_poolid = xlate<psinfo_t>((__thread_id_t)thread).pr_poolid;
	pr_zoneid = xlate<psinfo_t>((__thread_id_t)thread).pr_zoneid;
	pr_contract = xlate<psinfo_t>((__thread_id_t)thread).pr_contract;
};

/* Linux has no tasks, projects, pools, zones or contracts: every process is in number 0 of each. */
translator psinfo_t < __thread_id_t thread > {
	pr_pid = __task_pid(thread);
	pr_ppid = __task_ppid(thread);
	pr_uid = __task_uid(thread);
	pr_euid = __task_euid(thread);
	pr_gid = __task_gid(thread);
	pr_egid = __task_egid(thread);
	pr_fname = __task_fname(thread);
	pr_psargs = __task_psargs(thread);
	pr_argc = __task_argc(thread);
	pr_dmodel = __task_bits(thread) == 32 ? PR_MODEL_ILP32 : PR_MODEL_LP64;
	pr_taskid = 0;
	pr_projid = 0;
	pr_poolid = 0;
	pr_zoneid = 0;
	pr_contract = 0;
};

inline psinfo_t *curpsinfo = xlate<psinfo_t *>((__current_thread_t)tid);
inline string execargs = __task_psargs(tid);
inline string zonename = "global";

/* For a tool's -n: any process will do for "". The kernel keeps only the start of a name. */
inline int is_process[string name] = name == "" || curpsinfo->pr_fname == substr(name, 0, 15);

/* Text that is cut where a reader can see it. strsize must have room for the mark. */
inline string shortened[string text, int length] =
    strlen(text) > length ? strjoin(substr(text, 0, length), "...") : text;
