#pragma tool summary Show each read and write, with its size and file
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -p PID:int only this process
#pragma tool flag -P PARENT print the parent's id
#pragma tool flag -t TIME print the time in microseconds
#pragma tool flag -v DATE print the date
#pragma tool flag -Z ZONE print the cgroup
#pragma tool note Sends and receives are shown too, and sendfile, splice and copy_file_range as a
#pragma tool note read and a write. A call that fails has -1 bytes. Overhead: two events for every
#pragma tool note read and write on the machine, and one for every open and close.
#pragma tool no-incident -Z
#pragma D option anydefs
#pragma D option strsize=1032

inline uint64_t time_us = timestamp / 1000;
inline int is_watched = is_process[NAME] && (!PID || pid == PID);
inline string path_of[int fd] = IS_CAPTURE ? "-" : shortened[fds[fd].fi_pathname, 1024];

int64_t unsized;
this int64_t bytes;
this int is_read;

BEGIN
{
	printf("%s%s", TIME ? "TIME           " : "", DATE ? "TIMESTR              " : "");
	printf("%s%s", ZONE ? "ZONE             " : "", PARENT ? "   PPID " : "");
	printf("%5s %7s %-16s D %8s FILE\n", "UID", "PID", "CMD", "BYTES");
}

syscall::read:entry, syscall::readv:entry, syscall::pread*:entry, syscall::recv*:entry,
syscall::splice:entry, syscall::copy_file_range:entry
/is_watched/
{
	self->source = path_of[arg0];
}

syscall::write:entry, syscall::writev:entry, syscall::pwrite*:entry, syscall::send*:entry
/is_watched/
{
	self->sink = path_of[arg0];
}

syscall::sendfile*:entry /is_watched/ { self->source = path_of[arg1]; }
syscall::splice:entry, syscall::copy_file_range:entry /is_watched/ { self->sink = path_of[arg2]; }

/* These return a count of messages, so each one's bytes come from the function that moves it. */
syscall::*mmsg*:entry /is_watched/ { self->is_in_batch = 1; }

fbt::___sys_recvmsg:return /!IS_CAPTURE/ { this->bytes = (int)arg1; }
fbt::___sys_sendmsg:return /!IS_CAPTURE/ { this->bytes = (int)arg1; }

fbt::___sys_recvmsg:return, fbt::___sys_sendmsg:return
/!IS_CAPTURE/
{
	this->is_shown = self->is_in_batch && this->bytes >= 0;
}

/* A capture must have every call, and cannot have those functions. */
sdt:raw_syscalls::sys_exit /IS_CAPTURE/ { this->bytes = 0; }
syscall::*mmsg*:return /IS_CAPTURE && self->is_in_batch && arg0 > 0/ { unsized += arg0; }

syscall::read:return, syscall::readv:return, syscall::pread*:return, syscall::recv*:return,
syscall::write:return, syscall::writev:return, syscall::pwrite*:return, syscall::send*:return,
syscall::splice:return, syscall::copy_file_range:return
{
	this->bytes = arg0;
	this->is_shown = !self->is_in_batch || arg0 < 0;
}

/* A call that has both a source and a sink gets a second line. */
syscall::read:return, syscall::readv:return, syscall::pread*:return, syscall::recv*:return,
syscall::write:return, syscall::writev:return, syscall::pwrite*:return, syscall::send*:return,
syscall::splice:return, syscall::copy_file_range:return,
fbt::___sys_recvmsg:return, fbt::___sys_sendmsg:return
/this->is_shown && (self->source != "" || self->sink != "")/
{
	this->is_read = !this->is_read && self->source != "";
	this->direction = this->is_read ? "R" : "W";
	this->file = this->is_read ? self->source : self->sink;
	if (TIME)
		printf("%-14d ", time_us);
	if (DATE)
		printf("%-20Y ", walltimestamp);
	if (ZONE)
		printf("%-16S ", cgroupname);
	this->uid = uid_if_known;
	this->pid = pid_if_known;
	this->ppid = PARENT ? ppid_if_known : 0;
	if (PARENT)
		printf("%7d ", this->ppid);
	printf("%5d %7d %-16S %s %8d %S\n", this->uid, this->pid, execname, this->direction,
	    this->bytes, this->file);
	if (this->is_read && self->sink != "")
		repeat();
}

syscall::read:return, syscall::readv:return, syscall::pread*:return, syscall::recv*:return,
syscall::write:return, syscall::writev:return, syscall::pwrite*:return, syscall::send*:return,
syscall::splice:return, syscall::copy_file_range:return
{
	self->source = 0;
	self->sink = 0;
	self->is_in_batch = 0;
}

END /unsized/ { printf("Messages of sendmmsg and recvmmsg, which are left out: %d\n", unsized); }
