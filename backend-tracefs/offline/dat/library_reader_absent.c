/* library_reader_absent.c - the answer of a build without libtracecmd. */
#include "backend-tracefs/offline/dat/library_reader.h"

struct format_reader *library_reader_open(const struct dat_file *file, struct diag *diag)
{
	diag_fail(diag,
		  "this static build has no libtracecmd, which correcting the guest's times in %s "
		  "needs: use the ordinary build",
		  file->input->name);
	return NULL;
}
