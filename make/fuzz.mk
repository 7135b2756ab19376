# `make fuzz` runs each libFuzzer target in tests/fuzz for FUZZ_SECONDS, and `make fuzz-NAME` one.
# It needs clang. Corpora and failing inputs are kept under $(BUILD)/fuzz.
FUZZ_SECONDS ?= 600
FUZZ_NAMES := $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_BUILD := $(BUILD)/fuzz

.PHONY: fuzz fuzzers $(addprefix fuzz-,$(FUZZ_NAMES))
fuzz: $(addprefix fuzz-,$(FUZZ_NAMES))

# Loops over an empty list add 0 to a null pointer. Older clangs report that, and must go on.
FUZZ_CFLAGS = $(SANITIZE) -fsanitize=fuzzer-no-link -fsanitize-recover=pointer-overflow

fuzzers:
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='$(FUZZ_CFLAGS)' $(FUZZ_NAMES:%=$(FUZZ_BUILD)/%_fuzz)

# An archive, so that each target links only what it reaches. None of it needs OpenMP.
FUZZED_FOLDERS := space plan backend compile lookup search formats images networks draft capture \
    workload tune_api
FUZZED_SOURCES := $(call sources,base db $(addprefix tuner/,$(FUZZED_FOLDERS)))

$(BUILD)/fuzzed.a: $(call objects,$(FUZZED_SOURCES)) $(BUILD)/obj/EMBEDDED_FILES.o
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/%_fuzz: tests/fuzz/%_fuzz.c $(BUILD)/fuzzed.a
	$(COMPILE) -fsanitize=fuzzer $< $(BUILD)/fuzzed.a $(IMAGE_LIBS) -lz $(LIBRARY_LIBS) -o $@

$(addprefix fuzz-,$(FUZZ_NAMES)): fuzz-%: fuzzers
	@mkdir -p $(FUZZ_BUILD)/corpus/$*
	$(FUZZ_BUILD)/$*_fuzz -max_total_time=$(FUZZ_SECONDS) -timeout=20 -rss_limit_mb=2000 \
	    -artifact_prefix=$(FUZZ_BUILD)/$*- $(FUZZ_BUILD)/corpus/$* tests/fuzz/$*
