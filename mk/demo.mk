# make demo

.PHONY: demo

demo: all
	@examples/demo $(BUILD)/bin/dtracefs
