#pragma tool summary Sample the kernel and user stacks that are on a CPU
#pragma tool flag -n NAME:string only processes or threads of this name
#pragma tool flag -p PID:int only this process
#pragma tool flag -I IDLE count idle CPUs too
#pragma tool flag -t ROWS:int print only this many of the largest
#pragma tool operand SECONDS:duration= stop after this long
#pragma tool operand RATE:int=99 samples a second on each CPU
#pragma tool note --flamegraph FILE draws the stacks. Overhead: a copy of the top of the user
#pragma tool note stack for each sample.

inline int is_watched = (tid || IDLE) && (is_process[NAME] || execname == NAME) && (!PID || pid == PID);

BEGIN { printf("Sampling... Ctrl-C to end.\n"); }

profile-$2 /IS_LIVE && is_watched/ { @samples[execname, stack(), ustack()] = count(); }

/* The same, at whatever rate a file has. */
profile:::profile-* /!IS_LIVE && is_watched/ { @samples[execname, stack(), ustack()] = count(); }

END /ROWS/ { trunc(@samples, ROWS); }
