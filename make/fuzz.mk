# `make fuzz` runs each libFuzzer target in tests/fuzz for FUZZ_SECONDS, and `make fuzz-NAME` one.
# It needs clang. Corpora and failing inputs are kept under $(BUILD)/fuzz.
FUZZ_SECONDS ?= 600
FUZZ_NAMES := $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_BUILD := $(BUILD)/fuzz

.PHONY: fuzz fuzzers $(addprefix fuzz-,$(FUZZ_NAMES))
fuzz: $(addprefix fuzz-,$(FUZZ_NAMES))

fuzzers:
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' \
	    $(FUZZ_NAMES:%=$(FUZZ_BUILD)/%_fuzz)

$(BUILD)/%_fuzz: tests/fuzz/%_fuzz.c $(BUILD)/internals.a
	$(COMPILE) -fsanitize=fuzzer $< $(BUILD)/internals.a $(filter-out -fopenmp,$(CLI_LIBS)) -o $@

$(addprefix fuzz-,$(FUZZ_NAMES)): fuzz-%: fuzzers
	@mkdir -p $(FUZZ_BUILD)/corpus/$*
	$(FUZZ_BUILD)/$*_fuzz -max_total_time=$(FUZZ_SECONDS) -timeout=20 -rss_limit_mb=2000 \
	    -artifact_prefix=$(FUZZ_BUILD)/$*- $(FUZZ_BUILD)/corpus/$* tests/fuzz/$*
