#if key
# key NUMBER: a key that sorts as DTrace's do, and can be read back.
key() { printf '%016x:%d.' "$1" "$1"; }

#end
