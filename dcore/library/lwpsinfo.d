/* A thread, as of the event. */

inline char SSLEEP = 1;
inline char SRUN = 2;
inline char SZOMB = 3;
inline char SSTOP = 4;
inline char SIDL = 5;
inline char SONPROC = 6;

inline int PR_STOPPED = 1;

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
	string pr_clname;
	string pr_name;
	processorid_t pr_onpro;
} lwpsinfo_t;

/* It stands before the next, so that no other integer is taken for one. */
translator lwpsinfo_t < __current_thread_t thread > {
	pr_addr = __alone((uintptr_t)curthread);
	pr_onpro = cpu;
	pr_flag = xlate<lwpsinfo_t>((__thread_id_t)thread).pr_flag;
	pr_lwpid = xlate<lwpsinfo_t>((__thread_id_t)thread).pr_lwpid;
	pr_state = xlate<lwpsinfo_t>((__thread_id_t)thread).pr_state;
	pr_sname = xlate<lwpsinfo_t>((__thread_id_t)thread).pr_sname;
	pr_pri = xlate<lwpsinfo_t>((__thread_id_t)thread).pr_pri;
	pr_nice = xlate<lwpsinfo_t>((__thread_id_t)thread).pr_nice;
	pr_clname = xlate<lwpsinfo_t>((__thread_id_t)thread).pr_clname;
	pr_name = xlate<lwpsinfo_t>((__thread_id_t)thread).pr_name;
};

translator lwpsinfo_t < __thread_id_t thread > {
	pr_flag = __task_state(thread) == SSTOP ? PR_STOPPED : 0;
	pr_lwpid = thread;
	pr_state = __task_state(thread);
	pr_sname = "?SRZTIO"[__task_state(thread)];
	pr_pri = __task_priority(thread);
	pr_nice = __task_priority(thread) < 100 ? 0 : __task_priority(thread) - 120;
	pr_clname = __task_priority(thread) < 100 ? "RT" : "TS";
	pr_name = __task_name(thread);
};

inline lwpsinfo_t *curlwpsinfo = xlate<lwpsinfo_t *>((__current_thread_t)tid);
inline struct task_struct *curthread = (struct task_struct *)__curthread;
