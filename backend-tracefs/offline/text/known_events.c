#include "backend-tracefs/offline/text/known_events.h"

#include "dcore/base/alloc.h"

#define COMM                         \
	{                            \
		"comm", VALUE_STRING \
	}
#define PID                      \
	{                        \
		"pid", VALUE_PID \
	}
#define PRIO                      \
	{                         \
		"prio", VALUE_INT \
	}
#define EXTENT                                               \
	{ "dev", VALUE_DEVICE }, { "sector", VALUE_SECTOR }, \
	{                                                    \
		"nr_sector", VALUE_UNSIGNED                  \
	}
#define IOPRIO                                 \
	{                                      \
		"ioprio", VALUE_UNSIGNED_SHORT \
	}
#define RWBS                         \
	{                            \
		"rwbs", VALUE_STRING \
	}
#define SIGNAL                                        \
	{ "sig", VALUE_INT }, { "errno", VALUE_INT }, \
	{                                             \
		"code", VALUE_INT                     \
	}

#define NOISE                         \
	{ "start", VALUE_U64 },       \
	{                             \
		"duration", VALUE_U64 \
	}
#define HWLAT "#%6d~inner/outer(us):~%0d/%1d~ts:%3d.%4d"
#define SOCKET "skbaddr=%0s skaddr=%1s "
#define ENDS "sport=%3d dport=%4d saddr=%6s daddr=%7s saddrv6=%8s daddrv6=%9s state=%2S"

/* The most frequent come first. */
static const struct known_event known_events[] = {
	{ "raw_syscalls",
	  { "sys_enter" },
	  { { "id", VALUE_LONG }, { "args", VALUE_ARGUMENTS } },
	  { "NR %0d (%1A)" } },
	{ "raw_syscalls",
	  { "sys_exit" },
	  { { "id", VALUE_LONG }, { "ret", VALUE_LONG } },
	  { "NR %0d = %1d" } },
	{ "sched",
	  { "sched_switch" },
	  { { "prev_comm", VALUE_STRING },
	    { "prev_pid", VALUE_PID },
	    { "prev_prio", VALUE_INT },
	    { "prev_state", VALUE_TASK_STATE },
	    { "next_comm", VALUE_STRING },
	    { "next_pid", VALUE_PID },
	    { "next_prio", VALUE_INT } },
	  { "prev_comm=%0c prev_pid=%1d prev_prio=%2d prev_state=%3T ==> "
	    "next_comm=%4c next_pid=%5d next_prio=%6d",
	    "%0c:%1d [%2d] %3P ==> %4c:%5d [%6d]" } },
	{ "sched",
	  { "sched_waking", "sched_wakeup", "sched_wakeup_new" },
	  { COMM, PID, PRIO, { "success", VALUE_INT }, { "target_cpu", VALUE_INT } },
	  { "comm=%0c pid=%1d prio=%2d target_cpu=%4d",
	    "comm=%0c pid=%1d prio=%2d success=%3d target_cpu=%4d", "%0c:%1d [%2d] CPU:%4d",
	    "%0c:%1d [%2d] success=%3d CPU:%4d" } },
	{ "sched",
	  { "sched_stat_runtime" },
	  { COMM, PID, { "runtime", VALUE_U64 }, { "vruntime", VALUE_U64 } },
	  { "comm=%0c pid=%1d runtime=%2d [ns]",
	    "comm=%0c pid=%1d runtime=%2d [ns] vruntime=%3d [ns]" } },
	{ "irq",
	  { "softirq_entry", "softirq_exit", "softirq_raise" },
	  { { "vec", VALUE_UNSIGNED } },
	  { "vec=%0d [action=%_s]" } },
	{ "irq",
	  { "irq_handler_entry" },
	  { { "irq", VALUE_INT }, { "name", VALUE_STRING } },
	  { "irq=%0d name=%1s" } },
	{ "irq",
	  { "irq_handler_exit" },
	  { { "irq", VALUE_INT }, { "ret", VALUE_INT } },
	  { "irq=%0d ret=%1H" } },
	{ "power",
	  { "cpu_idle", "cpu_frequency" },
	  { { "state", VALUE_UNSIGNED }, { "cpu_id", VALUE_UNSIGNED } },
	  { "state=%0d cpu_id=%1d" } },
	{ "sched",
	  { "sched_migrate_task" },
	  { COMM, PID, PRIO, { "orig_cpu", VALUE_INT }, { "dest_cpu", VALUE_INT } },
	  { "comm=%0c pid=%1d prio=%2d orig_cpu=%3d dest_cpu=%4d" } },
	{ "sched",
	  { "sched_stat_wait", "sched_stat_sleep", "sched_stat_iowait", "sched_stat_blocked" },
	  { COMM, PID, { "delay", VALUE_U64 } },
	  { "comm=%0c pid=%1d delay=%2d [ns]" } },
	{ "sched",
	  { "sched_process_exit", "sched_process_free", "sched_process_wait", "sched_wait_task" },
	  { COMM, PID, PRIO, { "group_dead", VALUE_BOOL } },
	  { "comm=%0c pid=%1d prio=%2d", "comm=%0c pid=%1d prio=%2d group_dead=%3B" } },
	{ "sched",
	  { "sched_process_fork" },
	  { { "parent_comm", VALUE_STRING },
	    { "parent_pid", VALUE_PID },
	    { "child_comm", VALUE_STRING },
	    { "child_pid", VALUE_PID } },
	  { "comm=%0c pid=%1d child_comm=%2c child_pid=%3d" } },
	{ "sched",
	  { "sched_process_exec" },
	  { { "filename", VALUE_STRING }, PID, { "old_pid", VALUE_PID } },
	  { "filename=%0s pid=%1d old_pid=%2d" } },
	{ "task",
	  { "task_newtask" },
	  { PID, COMM, { "clone_flags", VALUE_UNSIGNED_LONG }, { "oom_score_adj", VALUE_SHORT } },
	  { "pid=%0d comm=%1c clone_flags=%2x oom_score_adj=%3d" } },
	{ "task",
	  { "task_rename" },
	  { PID,
	    { "oldcomm", VALUE_STRING },
	    { "newcomm", VALUE_STRING },
	    { "oom_score_adj", VALUE_SHORT } },
	  { "pid=%0d oldcomm=%1c newcomm=%2c oom_score_adj=%3d",
	    "oldcomm=%1c newcomm=%2c oom_score_adj=%3d" } },
	{ "signal",
	  { "signal_generate" },
	  { SIGNAL, COMM, PID, { "group", VALUE_INT }, { "result", VALUE_INT } },
	  { "sig=%0d errno=%1d code=%2d comm=%3c pid=%4d grp=%5d res=%6d" } },
	{ "oom",
	  { "mark_victim" },
	  { PID,
	    COMM,
	    { "total_vm", VALUE_U64 },
	    { "anon_rss", VALUE_U64 },
	    { "file_rss", VALUE_U64 },
	    { "shmem_rss", VALUE_U64 },
	    { "uid", VALUE_UNSIGNED },
	    { "pgtables", VALUE_U64 },
	    { "oom_score_adj", VALUE_INT } },
	  { "pid=%0d comm=%1c total-vm=%2dkB anon-rss=%3dkB file-rss:%4dkB shmem-rss:%5dkB "
	    "uid=%6d pgtables=%7dkB oom_score_adj=%8d",
	    "pid=%0d" } },
	{ "signal",
	  { "signal_deliver" },
	  { SIGNAL, { "sa_handler", VALUE_UNSIGNED_LONG }, { "sa_flags", VALUE_UNSIGNED_LONG } },
	  { "sig=%0d errno=%1d code=%2d sa_handler=%3x sa_flags=%4x" } },
	{ "block",
	  { "block_rq_issue", "block_rq_insert", "block_rq_merge", "block_io_start",
	    "block_io_done" },
	  { EXTENT, { "bytes", VALUE_UNSIGNED }, IOPRIO, RWBS, COMM, { "cmd", VALUE_STRING } },
	  { "%0D %5w %3d (%7s) %1d + %2d [%6c]", "%0D %5w %3d (%7s) %1d + %2d %4I [%6c]" } },
	{ "block",
	  { "block_rq_complete", "block_rq_error" },
	  { EXTENT, { "error", VALUE_INT }, IOPRIO, RWBS, { "cmd", VALUE_STRING } },
	  { "%0D %5w (%6s) %1d + %2d [%3d]", "%0D %5w (%6s) %1d + %2d %4I [%3d]" } },
	{ "block",
	  { "block_rq_requeue" },
	  { EXTENT, IOPRIO, RWBS, { "cmd", VALUE_STRING } },
	  { "%0D %4w (%5s) %1d + %2d [%_d]", "%0D %4w (%5s) %1d + %2d %3I [%_d]" } },
	{ "block",
	  { "block_bio_queue", "block_getrq", "block_bio_backmerge", "block_bio_frontmerge",
	    "block_bio_bounce" },
	  { EXTENT, RWBS, COMM },
	  { "%0D %3w %1d + %2d [%4c]" } },
	{ "block",
	  { "block_bio_complete" },
	  { EXTENT, { "error", VALUE_INT }, RWBS },
	  { "%0D %4w %1d + %2d [%3d]" } },
	{ "block",
	  { "block_bio_remap" },
	  { EXTENT, { "old_dev", VALUE_DEVICE }, { "old_sector", VALUE_SECTOR }, RWBS },
	  { "%0D %5w %1d + %2d <- (%3D) %4d" } },
	{ "block", { "block_plug" }, { COMM }, { "[%0c]" } },
	{ "block", { "block_unplug" }, { { "nr_rq", VALUE_INT }, COMM }, { "[%1c] %0d" } },
	{ "tcp",
	  { "tcp_retransmit_skb" },
	  { { "skbaddr", VALUE_STRING },
	    { "skaddr", VALUE_STRING },
	    { "state", VALUE_INT },
	    { "sport", VALUE_UNSIGNED_SHORT },
	    { "dport", VALUE_UNSIGNED_SHORT },
	    { "family", VALUE_UNSIGNED_SHORT },
	    { "saddr", VALUE_IPV4 },
	    { "daddr", VALUE_IPV4 },
	    { "saddr_v6", VALUE_IPV6 },
	    { "daddr_v6", VALUE_IPV6 },
	    { "err", VALUE_INT } },
	  { SOCKET "family=%5Y " ENDS " err=%ad", SOCKET "family=%5Y " ENDS, "family=%5Y " ENDS,
	    ENDS } },
	{ "ftrace",
	  { "timerlat" },
	  { { "seqnum", VALUE_UNSIGNED },
	    { "context", VALUE_INT },
	    { "timer_latency", VALUE_U64 } },
	  { "#%0d~context~%1L timer_latency~%2d ns", "seq:%0d~context:%1d~timer_latency:%2d" } },
	{ "ftrace",
	  { "osnoise" },
	  { { "noise", VALUE_U64 },
	    { "runtime", VALUE_U64 },
	    { "max_sample", VALUE_U64 },
	    { "hw_count", VALUE_UNSIGNED },
	    { "nmi_count", VALUE_UNSIGNED },
	    { "irq_count", VALUE_UNSIGNED },
	    { "softirq_count", VALUE_UNSIGNED },
	    { "thread_count", VALUE_UNSIGNED } },
	  { "%1d~%0d~%_F~%2d~%3d~%4d~%5d~%6d~%7d",
	    "noise:%0d~max_sample:%2d~hw:%3d~nmi:%4d~irq:%5d~softirq:%6d~thread:%7d" } },
	{ "ftrace",
	  { "hwlat" },
	  { { "duration", VALUE_U64 },
	    { "outer_duration", VALUE_U64 },
	    { "nmi_total_ts", VALUE_U64 },
	    { "tv_sec", VALUE_LONG },
	    { "tv_nsec", VALUE_LONG },
	    { "nmi_count", VALUE_UNSIGNED },
	    { "seqnum", VALUE_UNSIGNED },
	    { "count", VALUE_UNSIGNED } },
	  { HWLAT " count:%7d%2Z%5Z", HWLAT " count:%7d nmi-total:%2d nmi-count:%5d",
	    HWLAT " count:%7d%2Z nmi-count:%5d", HWLAT "%2Z%5Z",
	    HWLAT " nmi-total:%2d nmi-count:%5d", HWLAT "%2Z nmi-count:%5d",
	    "cnt:%6d~ts:%3d.%4d~inner:%0d~outer:%1d~count:%7d~nmi-ts:%2d~nmi-count:%5d" } },
	{ "osnoise",
	  { "irq_noise" },
	  { NOISE, { "desc", VALUE_STRING }, { "vector", VALUE_INT } },
	  { "%2s:%3d start %0F duration %1d ns" } },
	{ "osnoise",
	  { "softirq_noise" },
	  { NOISE, { "vector", VALUE_INT } },
	  { "%_s:%2d start %0F duration %1d ns" } },
	{ "osnoise",
	  { "thread_noise" },
	  { COMM, NOISE, PID },
	  { "%0c:%3d start %1F duration %2d ns" } },
	{ "osnoise", { "nmi_noise" }, { NOISE }, { "start %0F duration %1d ns" } },
	{ "osnoise",
	  { "sample_threshold" },
	  { NOISE, { "interference", VALUE_UNSIGNED } },
	  { "start %0F duration %1d ns interference %2d" } },
};

/* The first prefix that fits decides. */
static const struct {
	const char *prefix, *system;
} usual_systems[] = {
	{ "sched_", "sched" },
	{ "sys_enter_", "syscalls" },
	{ "sys_exit_", "syscalls" },
	{ "irq_handler_", "irq" },
	{ "softirq_", "irq" },
	{ "tasklet_", "irq" },
	{ "ipi_", "ipi" },
	{ "block_", "block" },
	{ "task_", "task" },
	{ "signal_", "signal" },
	{ "ext4_", "ext4" },
	{ "f2fs_", "f2fs" },
	{ "xfs_", "xfs" },
	{ "btrfs_", "btrfs" },
	{ "jbd2_", "jbd2" },
	{ "android_fs_", "android_fs" },
	{ "writeback_", "writeback" },
	{ "hrtimer_", "timer" },
	{ "timer_", "timer" },
	{ "itimer_", "timer" },
	{ "tick_stop", "timer" },
	{ "workqueue_", "workqueue" },
	{ "rcu_", "rcu" },
	{ "cpu_frequency", "power" },
	{ "clock_", "power" },
	{ "suspend_resume", "power" },
	{ "wakeup_source_", "power" },
	{ "clk_", "clk" },
	{ "cpuhp_", "cpuhp" },
	{ "thermal_", "thermal" },
	{ "cdev_update", "thermal" },
	{ "regulator_", "regulator" },
	{ "kfree_skb", "skb" },
	{ "consume_skb", "skb" },
	{ "kmalloc", "kmem" },
	{ "kfree", "kmem" },
	{ "kmem_", "kmem" },
	{ "mm_page_", "kmem" },
	{ "rss_stat", "kmem" },
	{ "mm_vmscan_", "vmscan" },
	{ "mm_filemap_", "filemap" },
	{ "page_fault_", "exceptions" },
	{ "mm_compaction_", "compaction" },
	{ "oom_score_adj_update", "oom" },
	{ "net_dev_", "net" },
	{ "netif_", "net" },
	{ "napi_gro_", "net" },
	{ "napi_poll", "napi" },
	{ "tcp_", "tcp" },
	{ "inet_sock_", "sock" },
	{ "contention_", "lock" },
	{ "scsi_", "scsi" },
	{ "nvme_", "nvme" },
	{ "binder_", "binder" },
	{ "cgroup_", "cgroup" },
	{ "dma_fence_", "dma_fence" },
	{ "drm_vblank_", "drm" },
	{ "module_", "module" },
	{ "io_uring_", "io_uring" },
	{ "funcgraph_", "ftrace" },
};

const struct known_event *known_event_find(struct span name)
{
	for (const struct known_event *known = known_events;
	     known < known_events + COUNT_OF(known_events); known++)
		for (size_t i = 0; i < COUNT_OF(known->names) && known->names[i]; i++)
			if (span_equals(name, known->names[i]))
				return known;
	return NULL;
}

const char *usual_system(struct span name)
{
	for (size_t i = 0; i < COUNT_OF(usual_systems); i++)
		if (span_starts_with(name, usual_systems[i].prefix))
			return usual_systems[i].system;
	return NULL;
}
