#!/usr/bin/env bash
# The parts of the Solaris kernel that the D library stands in for. In BEGIN they are the tracer's.
# shellcheck disable=SC2016

# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

PROCESS='inline proc_t *me = curthread->t_procp; inline uf_entry_t *files = me->p_user.u_finfo.fi_list;'
begin() {
	run -qn "$PROCESS BEGIN { $1 } BEGIN { exit(0); }"
}

begin 'printf("%d %s %d %d", `_pagesize, zonename, curthread->t_tid == tid, me->p_ppid == ppid);'
expect_output 'the page size, the zone and the ids' "$(getconf PAGESIZE) global 1 1"
begin 'printf("%s %s", me->p_user.u_comm, stringof(me->p_user.u_cdir->v_path));'
expect_output 'the name and the working directory' "dtracefs $(pwd -P)"
begin 'self->file = files[7].uf_file; this->entry = (uf_entry_t *)((uint64_t)files + 7 * sizeof(uf_entry_t));
	printf("%s %d", self->file->f_vnode->v_path, this->entry->uf_file == self->file);' 7> seven
expect_output "a descriptor's path, by index or by arithmetic, through variables" "$(pwd -P)/seven 1"
begin 'printf("%d %d", files[999].uf_file == NULL, files[-1].uf_file == NULL);'
expect_output 'one that is not open has no file' '1 1'
begin 'this->vnode = files[999].uf_file->f_vnode; trace(this->vnode->v_path);'
expect_message 'and following that is an error' 'invalid address \(0x0\)'
begin 'trace(me->p_parent->p_user.u_cdir->v_path);'
expect_message "so is another process's file" 'error on enabled probe'
begin 'trace(me->p_pid);'
expect_error 'other members are refused' 'has no member p_pid'
begin 'trace(`hp_avenrun[3]);'
expect_message 'there is no fourth load average' 'there are three load averages'
run --replay "$TESTS/../examples/sample.dat" -n 'BEGIN { trace(`hp_avenrun[0]); }'
expect_error "this machine's load is not passed off as a recording's" 'does not hold the machine'

begin 'kept[1] = (char *)execname; } END { trace((int)kept[1] == 0 ? "" : kept[1]); trace((int)kept[2]);'
expect_output 'a pointer to a name lasts, as it does where the name is in the kernel' dtracefs0
begin '0 ? @a[1, 2] = count() : 1; 1 ? @a["x"] = count() : 1; 0 ? @a[1, 2] = count() : 1;
	0 ? printa("%d %d %@d", @a) : 1; 1 ? printa("%s %@d", @a) : 1;'
expect_output 'constants may choose between forms of an aggregation' 'x 1'
begin 'pid ? @a[1, 2] = count() : 1; @a["x"] = count();'
expect_error 'other conditions may not' D_PROTO_LEN
run --replay "$TESTS/../examples/sample.dat" -ln 'syscall::xstat:entry, syscall::open:entry'
check 'xstat, whose path is its second argument, is accepted and is not stat' test "$status $(grep -c stat stdout)" = '0 0'
done_testing
