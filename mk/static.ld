/* Nothing in the program unwinds its own stack, and the tables for that are a tenth of its size. */
SECTIONS
{
	/DISCARD/ : { EXCLUDE_FILE(*crt*.o) *(.eh_frame) }
}
INSERT BEFORE .text;
