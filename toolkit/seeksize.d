#pragma tool summary Show the distribution of disk seek distances for each process
#pragma tool flag -d DEVICE:string only this disk, such as sda
#pragma tool operand SECONDS:duration= stop after this long
#pragma tool note A distance is in sectors, from the end of the last I/O that was submitted to the
#pragma tool note disk. Overhead: a few events for every disk I/O.

int64_t next_block[dev_t];

BEGIN { printf("Tracing... Ctrl-C to end.\n"); }

io:::start
/next_block[args[0]->b_edev] && (DEVICE == "" || args[1]->dev_statname == DEVICE) && in_cgroup[tid]/
{
	this->distance = (int64_t)args[0]->b_blkno - next_block[args[0]->b_edev];
	this->pid = pid_if_known;
	@sectors[this->pid, execname] = quantize(this->distance < 0 ? -this->distance : this->distance);
}

io:::start { next_block[args[0]->b_edev] = args[0]->b_blkno + args[0]->b_bcount / 512; }

END
{
	printf("%7s %s\n", "PID", "CMD");
	printa("%7d %S\n%@d\n", @sectors);
}
