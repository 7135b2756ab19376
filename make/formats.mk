# This test makes each of kerf's allocations fail in turn.
FAILING_CALLS := malloc calloc realloc arena_array arena_copy arena_string arena_grow
$(BUILD)/unit/formats_test: private LDFLAGS += $(FAILING_CALLS:%=-Wl,--wrap=%)
