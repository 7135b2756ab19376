# The search's quality and cost on the recordings in RECORDED.
.PHONY: bench-search
bench-search: $(BUILD)/kerf
	KERF_BUILD=$(abspath $(BUILD)) $(PYTHON) tests/bench/search_quality.py $(RECORDED)
