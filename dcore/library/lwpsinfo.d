/* A thread, as of the event. */

typedef struct lwpsinfo {
	int pr_flag;
	id_t pr_lwpid;
	uintptr_t pr_addr;
	uintptr_t pr_wchan;
	char pr_stype;
	char pr_state;
	char pr_sname;
	char pr_nice;
	short pr_syscall;
	char pr_oldpri;
	char pr_cpu;
	int pr_pri;
	string pr_name;
	processorid_t pr_onpro;
} lwpsinfo_t;

translator lwpsinfo_t < __thread_id_t thread > {
	pr_lwpid = thread;
	pr_pri = __task_priority(thread);
	pr_name = __task_name(thread);
};

inline lwpsinfo_t *curlwpsinfo = xlate<lwpsinfo_t *>((__thread_id_t)tid);
inline struct task_struct *curthread = (struct task_struct *)__curthread;
