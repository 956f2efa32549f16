#pragma tool summary Show how often reads find their pages in the page cache
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -t TIME print the date
#pragma tool flag -D DETAIL print the pages that were read, from which HITS is worked out
#pragma tool operand INTERVAL:int=1 seconds between reports
#pragma tool operand COUNT:int= stop after this many reports
#pragma tool note MISSES are the pages that reads bring in, read-ahead too, and HITS the pages
#pragma tool note that are read beyond that number. Mapped files, tmpfs and direct I/O are left
#pragma tool note out. DIRTIES counts a large folio once. Overhead: two events for every buffered
#pragma tool note read, and one for every page that is cached or dirtied.

/* Older kernels have the second of each pair of probes, and cache only single pages. */
#pragma D option anydefs

int64_t pages_read, misses, dirties;

inline int is_watched = is_process[NAME];
inline int64_t hits = pages_read > misses ? pages_read - misses : 0;
inline int64_t buffers_mb = __buffer_kilobytes / 1024;
inline int64_t cached_mb = __cache_kilobytes / 1024;

BEGIN
{
	printf("%s%s", TIME ? "TIME                 " : "", DETAIL ? "    READ " : "");
	printf("%8s %8s %8s %8s%s\n", "HITS", "MISSES", "DIRTIES", "RATIO",
	    IS_LIVE ? "   BUFFERS_MB  CACHED_MB" : "");
}

fbt::filemap_read:entry, fbt::generic_file_buffered_read:entry
/is_watched/
{
	self->is_reading = 1;
	self->offset = ((struct kiocb *)arg0)->ki_pos % `_pagesize;
	self->earlier = (int64_t)arg2;
}

/* The result includes what a direct read had got before it fell back on the cache. */
fbt::filemap_read:return, fbt::generic_file_buffered_read:return
/self->is_reading && (int64_t)arg1 > self->earlier/
{
	this->pages = (self->offset + (int64_t)arg1 - self->earlier - 1) / `_pagesize + 1;
	pages_read += this->pages;
	this->event = "read";
	@pages[this->event] = sum(this->pages);
}

fbt::filemap_read:return, fbt::generic_file_buffered_read:return
{
	self->is_reading = self->offset = self->earlier = 0;
}

sdt:filemap::mm_filemap_add_to_page_cache
/self->is_reading/
{
	this->pages = 1 << argdefault(args->order, 0);
	misses += this->pages;
	@pages["missed"] = sum(this->pages);
}

sdt:writeback::writeback_dirty_folio, sdt:writeback::writeback_dirty_page
/is_watched/
{
	dirties++;
	@pages["dirtied"] = sum(1);
}

tick-$1s /++reports == COUNT/ { exit(0); }

tick-$1s, END
{
	if (TIME)
		printf("%-20Y ", walltimestamp);
	if (DETAIL)
		printf("%8d ", pages_read);
	printf("%8d %8d %8d ", hits, misses, dirties);
	this->permille = hits ? 1000 * hits / pages_read : 0;
	if (pages_read || misses)
		printf("%5d.%d%%", this->permille / 10, this->permille % 10);
	else
		printf("%8s", "-");
	if (IS_LIVE)
		printf(" %12d %10d", buffers_mb, cached_mb);
	printf("\n");
	pages_read = misses = dirties = 0;
	trunc(@pages); /* It is there for --top and the other views. */
}
