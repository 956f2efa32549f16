#pragma tool summary Add up the slices that programs mark with atrace or trace_marker
#pragma tool flag -p PID:int only markers that name this process
#pragma tool flag -s TEXT:string only slices and counters with this in their names
#pragma tool flag -c VALUES print each value of a counter as it is set
#pragma tool flag -t ROWS:int=10 list this many of the slowest
#pragma tool operand SECONDS:duration= stop after this long
#pragma tool note Markers are B|PID|NAME and E; S|PID|NAME|COOKIE and F, or G and H, for an
#pragma tool note asynchronous slice; and C|PID|NAME|VALUE. TOTALus includes nested slices, and
#pragma tool note SELFus does not. Overhead: live, an event with a copy of 1 KiB for each write.
#pragma tool no-incident
#pragma D option anydefs
#pragma D option strsize=1024

/* Markers go to the top-level buffer, which is not a run's to read. So live they are writes. */
inline int has_records = IS_CAPTURE || hasprobe("sdt:ftrace::print");

uint64_t markers, paired, slices, samples;

/* By depth. A slice's own time starts later by the length of each slice within it. */
self int depth;
self uint64_t began[int], own_from[int];
self int is_shown[int];
self string name[int];

/* By process, name or track, and cookie. */
uint64_t started[int64_t, string, string];
string started_name[int64_t, string, string];

this string text, rest, name, track, last, kind;
this char letter;
this int64_t process;
this uint64_t began, own;

inline string before_bar[string s] = index(s, "|") < 0 ? s : substr(s, 0, index(s, "|"));
inline string after_bar[string s] = index(s, "|") < 0 ? "" : substr(s, index(s, "|") + 1);
inline int is_wanted = (!PID || this->process == PID) && (TEXT == "" || index(this->name, TEXT) >= 0);
inline string kind = this->kind;
inline string name = this->name;
inline uint64_t took = timestamp - this->began;
inline uint64_t at_s = this->began / 1000000000;
inline int and_us = this->began / 1000 % 1000000;
inline uint64_t time_s = timestamp / 1000000000;
inline int time_us = timestamp / 1000 % 1000000;

BEGIN { printf("Tracing... Ctrl-C to end.\n"); }

sdt:ftrace::print /has_records/ { this->text = args->buf; }

syscall::write:entry
/!has_records && arg2 && fds[arg0].fi_name == "trace_marker"/
{
	this->text = copyinstr(arg1, arg2);
}

sdt:ftrace::print, syscall::write:entry
/this->text != ""/
{
	if (index(this->text, "\n") >= 0)
		this->text = substr(this->text, 0, index(this->text, "\n"));
	if (strlen(before_bar[this->text]) == 1)
		this->letter = this->text[0];
	this->rest = after_bar[this->text];
	this->process = strtoll(this->rest);
	this->name = after_bar[this->rest];
}

/* A name may have bars of its own, so a cookie or a value is what follows the last. */
sdt:ftrace::print, syscall::write:entry
/this->letter && this->letter != 'B' && this->letter != 'E'/
{
	this->rest = this->name;
	if (rindex(this->rest, "|") < 0)
		this->letter = 0;
	this->last = substr(this->rest, rindex(this->rest, "|") + 1);
	this->track = this->name = substr(this->rest, 0, rindex(this->rest, "|"));
	if (this->letter == 'G' || this->letter == 'H') {
		this->track = strjoin(before_bar[this->rest], "|");
		this->name = after_bar[this->name];
	}
}

sdt:ftrace::print, syscall::write:entry
/this->letter == 'B' && this->rest != ""/
{
	markers++;
	if (!self->depth)
		self->depth = 0; /* after a loss, the slices that were open are forgotten */
	self->depth++;
	self->began[self->depth] = self->own_from[self->depth] = timestamp;
	self->name[self->depth] = name;
	self->is_shown[self->depth] = is_wanted;
}

sdt:ftrace::print, syscall::write:entry /this->letter == 'E'/ { markers++; }

sdt:ftrace::print, syscall::write:entry
/this->letter == 'E' && self->depth/
{
	paired += 2;
	this->kind = self->is_shown[self->depth] ? "sync" : "";
	this->name = self->name[self->depth];
	this->began = self->began[self->depth];
	this->own = timestamp - self->own_from[self->depth];
	self->began[self->depth] = self->own_from[self->depth] = self->is_shown[self->depth] = 0;
	self->name[self->depth] = 0;
	if (--self->depth)
		self->own_from[self->depth] += took;
}

/* One more than the time, which may be 0. */
sdt:ftrace::print, syscall::write:entry
/this->letter == 'S' || this->letter == 'G'/
{
	markers++;
	started[this->process, this->track, this->last] = timestamp + 1;
	started_name[this->process, this->track, this->last] = name;
}

sdt:ftrace::print, syscall::write:entry /this->letter == 'F' || this->letter == 'H'/ { markers++; }

sdt:ftrace::print, syscall::write:entry
/(this->letter == 'F' || this->letter == 'H') && started[this->process, this->track, this->last]/
{
	paired += 2;
	this->name = started_name[this->process, this->track, this->last];
	this->kind = is_wanted ? "async" : "";
	this->began = started[this->process, this->track, this->last] - 1;
	this->own = took;
	started[this->process, this->track, this->last] = 0;
	started_name[this->process, this->track, this->last] = 0;
}

sdt:ftrace::print, syscall::write:entry
/kind != ""/
{
	@total[kind, name] = sum(took);
	@self[kind, name] = sum(this->own);
	@longest[kind, name] = max(took);
	@count[kind, name] = count();
	@slowest[at_s, and_us, tid, name_if_known, kind, name] = max(took);
	if (++slices % 4096 == 0)
		trunc(@slowest, ROWS);
}

sdt:ftrace::print, syscall::write:entry
/this->letter == 'C' && is_wanted/
{
	this->value = strtoll(this->last);
	@samples[this->process, name] = count();
	@least[this->process, name] = min(this->value);
	@most[this->process, name] = max(this->value);
	samples++;
	if (VALUES)
		printf("%7d.%06d %7d %-36S %12d\n", time_s, time_us, this->process, name, this->value);
}

END
{
	normalize(@total, 1000);
	normalize(@self, 1000);
	normalize(@longest, 1000);
	normalize(@slowest, 1000);
	printf("\n%-5s %-36s %11s %11s %9s %7s\n", "KIND", "NAME", "TOTALus", "SELFus", "MAXus", "COUNT");
	printa("%-5s %-36S %@11d %@11d %@9d %@7d\n", @total, @self, @longest, @count);
	trunc(@slowest, ROWS);
	printf("\n%14s %7s %-16s %-5s %-36s %9s\n", "ATs", "TID", "COMM", "KIND", "NAME", "TIMEus");
	printa("%7d.%06d %7d %-16S %-5s %-36S %@9d\n", @slowest);
}

END /samples/
{
	printf("\n%7s %-36s %7s %12s %12s\n", "PID", "COUNTER", "SAMPLES", "MIN", "MAX");
	printa("%7d %-36S %@7d %@12d %@12d\n", @samples, @least, @most);
}

END /markers > paired/
{
	this->unpaired = markers - paired;
	printf("\nMarkers with no partner, which are left out: %d\n", this->unpaired);
}
