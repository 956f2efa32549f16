BEGIN { printf("ready\n"); }
profile-99 { @[stack(), execname] = count(); }
END { printa("%k%s %@d\n", @); }
