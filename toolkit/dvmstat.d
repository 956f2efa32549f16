#pragma tool summary Show the faults, paging and system calls of a process each second
#pragma tool flag -p PID:process this process
#pragma tool flag -n NAME:string processes of this name
#pragma tool operand COMMAND:command= run this
#pragma tool note All but sy are in KiB, with a page for each fault. re: minor faults on pages
#pragma tool note that were being swapped or moved; maj, mf: major and minor faults; fr: what the
#pragma tool note process itself had to reclaim. Then pages in and out: of programs (Linux writes
#pragma tool note none out), of swap, and all other disk I/O. sy: system calls. Overhead: events
#pragma tool note for every fault and system call.

/* A kernel may have no swap. */
#pragma D option anydefs

inline int is_watched = (!$target || pid == $target) && is_process[NAME];
inline int page_kb = `_pagesize / 1024;
inline int VM_EXEC = 4;
inline int FAULT_MAJOR = 0x4;
inline int FAULT_RETRY = 0x400;
inline struct vm_area_struct *area = (struct vm_area_struct *)arg0;

self string paging;
self int outcome, was_swapped, is_in_program;

BEGIN
{
	printf("%7s %7s %7s %7s %7s %7s %7s %7s %7s %7s %7s\n",
	    "re", "maj", "mf", "fr", "epi", "epo", "api", "apo", "fpi", "fpo", "sy");
	@re = sum(0); @maj = sum(0); @mf = sum(0); @fr = sum(0); @epi = sum(0); @epo = sum(0);
	@api = sum(0); @apo = sum(0); @fpi = sum(0); @fpo = sum(0); @sy = sum(0);
}

syscall:::entry /is_watched/ { @sy = sum(1); }

fbt::handle_mm_fault:entry /is_watched/ { self->is_in_program = area->vm_flags & VM_EXEC; }

/* A fault that has to wait is tried again, and is major if any of its tries was. */
fbt::handle_mm_fault:return /is_watched/ { self->outcome |= arg1; }

fbt::handle_mm_fault:return
/is_watched && !(arg1 & FAULT_RETRY)/
{
	if (self->outcome & FAULT_MAJOR) {
		@maj = sum(page_kb);
	} else {
		@mf = sum(page_kb);
		@re = sum(self->was_swapped * page_kb);
	}
	self->outcome = self->was_swapped = self->is_in_program = 0;
}

fbt::filemap_fault:entry /self->is_in_program/ { self->paging = "program"; }
fbt::do_swap_page:entry, fbt::__swap_writepage:entry /is_watched/ { self->paging = "swap"; }
fbt::do_swap_page:entry /is_watched/ { self->was_swapped = 1; }
fbt::filemap_fault:return, fbt::do_swap_page:return, fbt::__swap_writepage:return { self->paging = 0; }

vminfo:::pgpgin /is_watched && self->paging == "program"/ { @epi = sum(arg0 * page_kb); }
vminfo:::pgpgin /is_watched && self->paging == "swap"/ { @api = sum(arg0 * page_kb); }
vminfo:::pgpgin /is_watched && self->paging == ""/ { @fpi = sum(arg0 * page_kb); }
vminfo:::pgpgout /is_watched && self->paging == "swap"/ { @apo = sum(arg0 * page_kb); }
vminfo:::pgpgout /is_watched && self->paging != "swap"/ { @fpo = sum(arg0 * page_kb); }

sdt:vmscan::mm_vmscan_direct_reclaim_end, sdt:vmscan::mm_vmscan_memcg_reclaim_end
/is_watched/
{
	@fr = sum(args->nr_reclaimed * page_kb);
}

tick-1s, END
{
	printa("%@7d %@7d %@7d %@7d %@7d %@7d %@7d %@7d %@7d %@7d %@7d\n",
	    @re, @maj, @mf, @fr, @epi, @epo, @api, @apo, @fpi, @fpo, @sy);
	clear(@re); clear(@maj); clear(@mf); clear(@fr); clear(@epi); clear(@epo);
	clear(@api); clear(@apo); clear(@fpi); clear(@fpo); clear(@sy);
}
