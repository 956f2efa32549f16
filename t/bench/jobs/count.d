BEGIN { printf("ready\n"); }
syscall::getppid:entry { @[execname] = count(); }
