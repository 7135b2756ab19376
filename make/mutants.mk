# Planted faults, and how many of them kerf serves. The whole needs an NVIDIA GPU, or patience and
#     make bench-mutants MUTANTS='--device opencl'
.PHONY: bench-mutants test-mutants
bench-mutants: all
	$(PYTHON) tests/bench/mutants --build $(BUILD) $(MUTANTS)

test-mutants: all
	KERF_CACHE=$(abspath $(BUILD))/mutants-cache $(PYTHON) tests/bench/mutants --build $(BUILD) \
	    --device opencl --jobs 1 --slice 6 $(MUTANTS)
