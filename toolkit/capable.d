#pragma tool summary Show each check of a capability, and its result
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -p PID:int only this process
#pragma tool flag -x DENIED only those that are denied
#pragma tool flag -v ALL also the checks that the kernel does not audit
#pragma tool flag -K STACKS print the kernel stack
#pragma tool flag -d SECONDS:duration stop after this long
#pragma tool note A security module may still deny what is granted here.
#pragma tool note Overhead: two events for each check, of which mmap and fork make many.

enum capability {
	CAP_CHOWN, CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH, CAP_FOWNER, CAP_FSETID, CAP_KILL,
	CAP_SETGID, CAP_SETUID, CAP_SETPCAP, CAP_LINUX_IMMUTABLE, CAP_NET_BIND_SERVICE,
	CAP_NET_BROADCAST, CAP_NET_ADMIN, CAP_NET_RAW, CAP_IPC_LOCK, CAP_IPC_OWNER,
	CAP_SYS_MODULE, CAP_SYS_RAWIO, CAP_SYS_CHROOT, CAP_SYS_PTRACE, CAP_SYS_PACCT,
	CAP_SYS_ADMIN, CAP_SYS_BOOT, CAP_SYS_NICE, CAP_SYS_RESOURCE, CAP_SYS_TIME,
	CAP_SYS_TTY_CONFIG, CAP_MKNOD, CAP_LEASE, CAP_AUDIT_WRITE, CAP_AUDIT_CONTROL,
	CAP_SETFCAP, CAP_MAC_OVERRIDE, CAP_MAC_ADMIN, CAP_SYSLOG, CAP_WAKE_ALARM,
	CAP_BLOCK_SUSPEND, CAP_AUDIT_READ, CAP_PERFMON, CAP_BPF, CAP_CHECKPOINT_RESTORE
};

self enum capability capability;

inline uint64_t time_s = timestamp / 1000000000;
inline int and_us = timestamp / 1000 % 1000000;
inline string capability = enumname(self->capability);
inline string result = (int)arg1 ? "denied" : "granted";

/* Older kernels pass whether to audit, and newer ones flags, of which 2 is not to. */
inline int is_unaudited = hasprobe("fbt::security_capable_noaudit:entry") ? !(int)arg3 : arg3 & 2;

BEGIN { printf("%14s %6s %7s %-16s %-22s %s\n", "TIMEs", "UID", "PID", "COMM", "CAPABILITY", "RESULT"); }

fbt::cap_capable:entry
/is_process[NAME] && (!PID || pid == PID) && (ALL || !is_unaudited)/
{
	self->is_checking = 1;
	self->capability = arg2;
}

fbt::cap_capable:return
/self->is_checking && (!DENIED || (int)arg1)/
{
	printf("%7d.%06d %6d %7d %-16S %-22s %s\n", time_s, and_us, uid, pid, execname, capability, result);
	if (STACKS)
		stack();
}

fbt::cap_capable:return { self->is_checking = self->capability = 0; }
