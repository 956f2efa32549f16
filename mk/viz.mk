# The flame graph's script is built into the program.

$(BUILD)/obj/viz/pictures/flame.o: viz/pictures/flame.js
