BEGIN { printf("  UID     PID    PPID ARGS\n"); }
proc:::exec-success { printf("%5d %7d %7d %s\n", uid, pid, ppid, execargs); }
