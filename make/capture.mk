# It needs an NVIDIA GPU and nvcc.
.PHONY: bench-capture
bench-capture: all
	$(PYTHON) tests/bench/capture_cost.py $(BUILD)
