# The fixed parts of the scripts that --emit-sh prints are built into the program.

$(BUILD)/obj/histtrigger/shell/script.o: $(wildcard histtrigger/shell/parts/*.sh)
