# SPDX-License-Identifier: MIT

CFLAGS_selftests/bench := -Iselftests/bench

$(eval $(call emitting_program,native,bench-workload,selftests/bench/workload.c))
$(eval $(call emitting_program,native,bench-game,selftests/bench/game.c))
$(eval $(call emitting_program,native,bench-zones,selftests/bench/zones.c))

$(TESTDIR_native)/bench-lttng: $(call objects,native,selftests/bench/lttng.c)
	$(call link,native,-llttng-ust -ldl)

# make bench BENCH="events probes" runs only those parts.
bench:
	@selftests/deps bench
	@$(MAKE) -s $(JOBS) selftests $(TESTDIR_native)/bench-lttng
	@PYTHONPATH=selftests/lib:selftests/wine selftests/bench/run $(BENCH)

.PHONY: bench
