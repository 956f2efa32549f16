#pragma tool summary Show the stacks whose allocations have not been freed
#pragma tool flag -c COMMAND:command run this
#pragma tool flag -p PID:process this process
#pragma tool flag -o AGE:int only blocks that are this many milliseconds old
#pragma tool flag -s DEPTH:int=8 frames of each stack
#pragma tool flag -t ROWS:int=10 print only this many of the largest
#pragma tool operand SECONDS:duration= stop after this long
#pragma tool note It needs -p or -c. It follows malloc, calloc, realloc, memalign and
#pragma tool note aligned_alloc, in any library, for up to 500,000 blocks.
#pragma tool note Overhead: high; a few traps and a user stack for every allocation.
#pragma tool no-incident
#pragma D option anydefs

/* A block is known by its address, of which the low bits are 0, and a number for its process. */
uint64_t number[pid_t], numbered, is_current[uint64_t];
inline uint64_t block_at[uint64_t address] = address ? address >> 3 | number[pid] << 45 : 0;

/* By block. The blocks form a ring, in which HEAD stands for none. */
inline uint64_t HEAD = 1;
uint64_t size[uint64_t], made[uint64_t], newer[uint64_t], older[uint64_t];
uint64_t since_loss, unfollowed;

self int depth;
self uint64_t wanted, resized, old_size, old_time;
this uint64_t block;

inline int is_old = timestamp - made[this->block] >= (uint64_t)AGE * 1000000 &&
    is_current[this->block >> 45];

BEGIN
{
	newer[HEAD] = older[HEAD] = HEAD;
	printf("Tracing... Ctrl-C to end.\n");
}

/* A lost firing may have been any block's free, so the ring is gone. It starts afresh. */
pid$target::malloc:entry, pid$target::calloc:entry, pid$target::realloc:entry,
pid$target::memalign:entry, pid$target::aligned_alloc:entry, END
/!newer[HEAD]/
{
	newer[HEAD] = older[HEAD] = HEAD;
	since_loss = 1;
	numbered = 0;
}

pid$target::malloc:entry, pid$target::calloc:entry, pid$target::realloc:entry,
pid$target::memalign:entry, pid$target::aligned_alloc:entry
/!number[pid]/
{
	number[pid] = ++numbered;
	is_current[numbered] = 1;
}

/* One of these may call another, or free. */
pid$target::malloc:entry, pid$target::calloc:entry, pid$target::realloc:entry,
pid$target::memalign:entry, pid$target::aligned_alloc:entry
{
	if (!self->depth) {
		self->depth = self->resized = 0;
		self->wanted = probefunc == "malloc" ? arg0 : probefunc == "calloc" ? arg0 * arg1 : arg1;
		self->stack = self->old_stack = ustack(DEPTH);
	}
	self->depth++;
}

/* An exec frees everything. */
proc:::exec-success /number[pid]/ { is_current[number[pid]] = 0; number[pid] = 0; }

/* END is there for a program that lacks the function. */
pid$target::posix_memalign:entry, END /probename == "entry"/ { unfollowed++; }

/* A realloc() that fails leaves the old block. */
pid$target::malloc:return, pid$target::calloc:return, pid$target::realloc:return,
pid$target::memalign:return, pid$target::aligned_alloc:return
/self->depth == 1 && newer[HEAD] && number[pid]/
{
	this->block = arg1 ? block_at[arg1] : self->wanted ? self->resized : 0;
	if (this->block) {
		if (!made[this->block]) {
			older[this->block] = older[HEAD];
			newer[this->block] = HEAD;
			newer[older[HEAD]] = this->block;
			older[HEAD] = this->block;
		}
		size[this->block] = arg1 ? self->wanted : self->old_size;
		made[this->block] = arg1 ? timestamp : self->old_time;
		maker[this->block] = arg1 ? self->stack : self->old_stack;
	}
	self->wanted = self->resized = self->old_size = self->old_time = 0;
	self->stack = 0;
	self->old_stack = 0;
}

pid$target::malloc:return, pid$target::calloc:return, pid$target::realloc:return,
pid$target::memalign:return, pid$target::aligned_alloc:return
/self->depth/
{
	self->depth--;
}

pid$target::free:entry, pid$target::realloc:entry /number[pid]/ { this->block = block_at[arg0]; }

/* Before realloc() returns, another thread may be given the old address. */
pid$target::realloc:entry, pid$target::malloc:entry
/probefunc == "realloc" && self->depth == 1 && made[this->block]/
{
	self->resized = this->block;
	self->old_size = size[this->block];
	self->old_time = made[this->block];
	self->old_stack = maker[this->block];
}

pid$target::free:entry, pid$target::realloc:entry
/self->depth <= 1 && made[this->block]/
{
	newer[older[this->block]] = newer[this->block];
	older[newer[this->block]] = older[this->block];
	size[this->block] = made[this->block] = newer[this->block] = older[this->block] = 0;
	maker[this->block] = 0;
}

/* Once round the ring to count each stack's blocks, and once to add up their bytes. */
END { this->block = HEAD; }

END
/newer[this->block] != HEAD/
{
	this->block = newer[this->block];
	blocks[maker[this->block]] += is_old;
	repeat();
}

END { this->block = HEAD; }

END
/newer[this->block] != HEAD/
{
	this->block = newer[this->block];
	this->blocks = blocks[maker[this->block]];
	if (is_old)
		@bytes[this->blocks, maker[this->block]] = sum(size[this->block]);
	repeat();
}

END /since_loss/ { printf("Firings were lost. Only the blocks made since then are shown.\n"); }
END /unfollowed/ { printf("Calls of posix_memalign(), which are not followed: %d\n", unfollowed); }

END /ROWS/ { trunc(@bytes, ROWS); }

END { printa("%@d bytes in %d blocks, from%k\n", @bytes); }
