# The search's benchmark, and the fuzz target of the reader behind import and replay.
.PHONY: bench-search

# Without this, gcc keeps the model's min(1, distance) out of vector registers.
$(BUILD)/obj/tuner/search/%.o: COMPILE += -fno-trapping-math

bench-search: $(BUILD)/kerf
	KERF_BUILD=$(abspath $(BUILD)) $(PYTHON) tests/bench/search_quality.py $(RECORDED)
