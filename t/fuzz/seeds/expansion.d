struct view { int twice; char name[8]; string whole; };
translator struct view < int n > { twice = n * 2; name = lltostr(n); };
inline int sum2[int a, int b] = a + b;
inline struct view *mine = xlate<struct view *>(sum2[$2, x++]);
typed /args->number ^^ args[2][1]/ {
	v = *mine; trace(mine->name[0]); print(args); trace(fds[arg0].fi_name);
	self->p = args[4]->pr_fname; inet_ntoa6(args->address); stringof(args[2]) == args[1];
}
