# Tuning itself: against Kernel Tuner, across sizes, and its memory. Needs an NVIDIA GPU, PyTorch,
# kernel_tuner and nvidia-ml-py. It measures the kerf that `make` last built.
#     make bench-tuning TUNING='race --side-by-side'
.PHONY: bench-tuning
bench-tuning:
	$(PYTHON) tests/bench/tuning --build $(BUILD) $(TUNING)
