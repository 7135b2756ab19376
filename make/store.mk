# How merge, export, report and lookups scale with the trials stored. Needs 2 GB of disk.
.PHONY: bench-store
bench-store: $(BUILD)/kerf $(BUILD)/bench/store
	rm -rf $(BUILD)/bench/store-files && mkdir $(BUILD)/bench/store-files
	cd $(BUILD)/bench/store-files && ../store ../../kerf
	rm -rf $(BUILD)/bench/store-files

$(BUILD)/bench/store: tests/bench/store.c $(BUILD)/obj/cli/table.o $(BUILD)/internals.a
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) $< $(filter %.o,$^) $(BUILD)/internals.a $(WORKER_LIBS) -o $@
