# What libkerf costs an application: lookups, and on an NVIDIA GPU, plans.
.PHONY: bench-library
bench-library: $(BUILD)/kerf $(BUILD)/bench/library_lookup $(BUILD)/bench/library_resize
	$(BUILD)/bench/library_lookup $(BUILD)/bench/library.db
	$(BUILD)/bench/library_resize
	@if $(BUILD)/kerf devices | grep -q '^cuda:[0-9]'; then \
	    $(MAKE) -s $(BUILD)/bench/library_plan && \
	    LD_LIBRARY_PATH=$(BUILD)$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH} $(BUILD)/bench/library_plan; \
	else echo 'No CUDA device, so plans are not timed.'; fi

$(BUILD)/bench/library_lookup: tests/bench/library_lookup.c $(BUILD)/obj/cli/table.o $(BUILD)/internals.a
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) $< $(filter %.o,$^) $(BUILD)/internals.a $(WORKER_LIBS) -o $@

$(BUILD)/bench/library_resize: tests/bench/library_resize.c $(BUILD)/libkerf.a
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) $< $(BUILD)/libkerf.a $(LIBRARY_LIBS) -o $@

$(BUILD)/bench/library_plan: tests/bench/library_plan.cu $(BUILD)/libkerf.so
	@mkdir -p $(@D)
	$(NVCC) -arch=all-major -O2 -I. $< -L$(BUILD) -lkerf -lcuda -o $@

# Whether `kerf bench --against` tells a planted slowdown from none.
.PHONY: bench-gate
bench-gate: $(BUILD)/kerf
	$(PYTHON) tests/bench/gate.py $(BUILD)/kerf

# The examples include <kerf.h> as installed, and a generated header.
lint: private LANGUAGE += -isystem tuner -Idocs/examples/advect -isystem $(BUILD)/lint
lint: $(BUILD)/lint/gaussian_tuned.h

$(BUILD)/lint/gaussian_tuned.h: $(BUILD)/kerf
	@mkdir -p $(@D) && touch $(@D)/empty.db
	$< export gaussian --db $(@D)/empty.db -o $@
