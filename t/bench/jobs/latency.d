BEGIN { printf("ready\n"); }
syscall::getppid:entry { self->t = timestamp; }
syscall::getppid:return /self->t/ { @ = quantize(timestamp - self->t); self->t = 0; }
