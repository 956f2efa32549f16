BEGIN { printf("  UID     PID D      BLOCK    SIZE             COMM PATHNAME\n"); }

io:::start
{
	user[arg0] = uid;
	process[arg0] = pid;
	name[arg0] = execname;
	block[arg0] = args[0]->b_blkno;
	size[arg0] = args[0]->b_bcount;
}

io:::done
/size[arg0]/
{
	printf("%5d %7d %s %10d %7d %16s %s\n", user[arg0], process[arg0],
	    args[0]->b_flags & B_READ ? "R" : "W", block[arg0], size[arg0], name[arg0],
	    args[2]->fi_pathname);
	user[arg0] = process[arg0] = block[arg0] = size[arg0] = 0;
	name[arg0] = NULL;
}
