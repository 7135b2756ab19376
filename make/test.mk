# Tests and lint. Each tests/unit/*_test.c is a cmocka program; tests/e2e drives the real binary.
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/*_test.c))
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
PYTEST = KERF_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -q
PYTHON_SOURCES = $(shell git ls-files '*.py' ':!tests')
C_FILES = $(shell find base capture cli db docs kernels tests tuner -name '*.[ch]')

.PHONY: test test-e2e test-unit test-gpu test-drivers test-winners sanitized lint format

$(BUILD)/unit/%: tests/unit/%.c $(BUILD)/internals.a | $(BUILD)/kerf-worker
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) $< $(filter %.o,$^) $(BUILD)/internals.a $(WORKER_LIBS) -lcmocka -o $@

$(BUILD)/unit/loop_test: $(BUILD)/obj/tests/unit/virtual_tune.o

$(BUILD)/list_layers: tests/programs/list_layers.c $(BUILD)/internals.a
	$(COMPILE) $(LDFLAGS) $< $(BUILD)/internals.a $(WORKER_LIBS) -o $@

test-unit: $(UNIT_TESTS)
	@set -e; for program in $^; do KERF_WORKER=$(BUILD)/kerf-worker $$program; done

# The unit tests and the binary again, under AddressSanitizer and UBSan.
sanitized:
	$(MAKE) BUILD=$(BUILD)/asan CFLAGS='$(SANITIZE)' $(BUILD)/asan/kerf test-unit

test:
	./setup
	+$(MAKE_ON_ALL_CORES) test-e2e

test-e2e: all python sanitized $(BUILD)/list_layers
	$(PYTEST) --numprocesses=auto --maxprocesses=8 --dist=worksteal tests/e2e tests/python

test-gpu: all python
	$(PYTEST) tests/gpu

test-drivers:
	./setup --drivers
	+$(MAKE_ON_ALL_CORES) all
	KERF_BUILD=$(abspath $(BUILD)) .venv/bin/python -m pytest -q tests/drivers

test-winners: all
	$(PYTEST) tests/winners

format:
	clang-format -i $(C_FILES)
	$(PYTHON) -m ruff format .

lint:
	clang-format --dry-run --Werror $(C_FILES)
	printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P "$$(nproc)" -I{} \
	    clang-tidy --quiet {} -- $(LANGUAGE) -Ituner $(WARNINGS) -Werror -fopenmp
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(if $(PYTHON_SOURCES),$(PYTHON) -m mypy $(PYTHON_SOURCES))

-include $(UNIT_TESTS:=.d) $(BUILD)/obj/tests/unit/virtual_tune.d
