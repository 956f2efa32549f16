#pragma tool summary Show the distribution of disk I/O sizes for each process
#pragma tool flag -d DEVICE:string only this disk, such as sda
#pragma tool operand SECONDS:duration= stop after this long
#pragma tool note Sizes are in bytes, before requests are merged. Overhead: a few events for every
#pragma tool note disk I/O.

BEGIN { printf("Tracing... Ctrl-C to end.\n"); }

io:::start
/DEVICE == "" || args[1]->dev_statname == DEVICE/
{
	this->pid = pid_if_known;
	@bytes[this->pid, execname] = quantize(args[0]->b_bcount);
}

END
{
	printf("%7s %s\n", "PID", "CMD");
	printa("%7d %S\n%@d\n", @bytes);
}
