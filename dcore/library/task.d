/* Processes and threads from the kernel's own structure, as in xlate<psinfo_t *>(curthread). */

inline dev_t __terminal_number[struct tty_struct *tty] =
    tty->driver->major << 20 | tty->driver->minor_start + tty->index;

inline int __SIGNAL_GROUP_EXIT = 4;
inline int __is_zombie[struct task_struct *task] =
    task->group_leader->exit_state && !task->signal->live.counter;
inline int __wait_status[struct task_struct *task] = task->signal->flags & __SIGNAL_GROUP_EXIT ?
    task->signal->group_exit_code : task->group_leader->exit_code;

translator psinfo_t < struct task_struct *task > {
	pr_nlwp = task->signal->nr_threads;
	pr_pid = task->tgid;
	pr_ppid = task->real_parent->tgid;
	pr_pgid = task->signal->pids[PIDTYPE_PGID]->numbers[0].nr;
	pr_sid = task->signal->pids[PIDTYPE_SID]->numbers[0].nr;
	pr_uid = task->real_cred->uid.val;
	pr_euid = task->real_cred->euid.val;
	pr_gid = task->real_cred->gid.val;
	pr_egid = task->real_cred->egid.val;
	pr_addr = task ? (uintptr_t)task->group_leader : 0;
	pr_ttydev = __alone(task->signal->tty ? __terminal_number[task->signal->tty] : PRNODEV);
	pr_nzomb = __alone(task->signal->nr_threads - task->signal->live.counter);
	pr_wstat = __alone(__is_zombie[task] ? __wait_status[task] : 0);
	pr_fname = task->group_leader->comm;
	pr_psargs = __task_psargs(task->pid);
	pr_argc = __task_argc(task->pid);
	pr_dmodel = __task_bits(task->pid) == 32 ? PR_MODEL_ILP32 : PR_MODEL_LP64;
	pr_taskid = 0;
	pr_projid = 0;
	pr_poolid = 0;
	pr_zoneid = 0;
	pr_contract = 0;
};

translator lwpsinfo_t < struct task_struct *task > {
	pr_flag = __alone(xlate<lwpsinfo_t>((__thread_id_t)task->pid).pr_flag);
	pr_lwpid = task->pid;
	pr_addr = (uintptr_t)task;
	pr_nice = task->static_prio - 120;
	pr_pri = task->prio;
	pr_clname = task->prio < 100 ? "RT" : "TS";
	pr_name = task->comm;
};

inline pid_t nspid = __task_own_pid(tid);
inline string cgrouppath = __task_cgroup(tid);

/* What stands for a zone: containers and services are cgroups. The root's own name is empty. */
inline string __name_or_root[string name] = name == "" ? "/" : name;
inline string cgroupname =
    __or_else(__name_or_root[stringof(curthread->cgroups->dfl_cgrp->kn->name)],
    basename(cgrouppath));
