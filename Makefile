# The everyday commands. Each installs what it needs; the build itself is CMake's.
BUILD ?= build
PYTHON ?= /usr/bin/python3
MAKEFLAGS += --no-print-directory

release := $(BUILD)/release
# Only root can start the test cluster, so only root needs Slurm.
cluster := $(if $(filter 0,$(shell id -u)),cluster)
# $(call build,FOLDER,TARGET,CMAKE OPTIONS)
build = cmake -S . -B $(1) -G Ninja --log-level=WARNING $(3) >/dev/null && cmake --build $(1) --target $(2)

.PHONY: demo test lint sanitize bench fuzz soak package clean

demo:
	@scripts/install-packages build
	@$(call build,$(release),jobcard uneven_work)
	JOBCARD_DIR=$(BUILD)/demo $(release)/bin/jobcard run --cpus 2 --mem 512M --time 0:30 -- $(release)/bin/uneven_work

test:
	@scripts/install-packages build test package $(cluster)
	@$(call build,$(release),all,-DJOBCARD_DEVELOPER=ON)
	$(release)/bin/unit_tests --gtest_brief=1
	JOBCARD_BUILD=$(release) $(PYTHON) -m pytest -m 'not alone'
	JOBCARD_BUILD=$(release) $(PYTHON) -m pytest -m alone -n 0

lint:
	@scripts/install-packages build test lint
	@$(call build,$(release),jobcard,-DJOBCARD_DEVELOPER=ON)
	PYTHON=$(PYTHON) scripts/lint $(release)

sanitize:
	@scripts/install-packages build test
	@$(call build,$(BUILD)/sanitize,unit_tests,-DJOBCARD_DEVELOPER=ON -DJOBCARD_SANITIZE=ON)
	$(BUILD)/sanitize/bin/unit_tests --gtest_brief=1

bench:
	@scripts/install-packages build test bench $(cluster)
	@$(call build,$(release),all,-DJOBCARD_DEVELOPER=ON)
	$(PYTHON) bench/bench.py $(release) $(ONLY)

FUZZ_SECONDS ?= 60
fuzz:
	@scripts/install-packages build test fuzz
	@$(call build,$(release),jobcard)
	@$(call build,$(BUILD)/fuzz,fuzz_reader fuzz_parsers,-DJOBCARD_DEVELOPER=ON -DJOBCARD_SANITIZE=ON -DJOBCARD_FUZZ=ON \
	  -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22)
	tests/fuzz/run $(BUILD)/fuzz $(release)/bin/jobcard $(FUZZ_SECONDS) $(ONLY)

soak:
	@scripts/install-packages build test cluster
	@$(call build,$(release),all,-DJOBCARD_DEVELOPER=ON)
	JOBCARD_BUILD=$(release) $(PYTHON) -m pytest -n 0 -s tests/cli/soak.py

package:
	@scripts/install-packages build package
	@$(call build,$(release),all)
	$(PYTHON) packaging/package.py deb $(release) $(BUILD)
	scripts/build-with-conda $(BUILD)/portable
	$(PYTHON) packaging/package.py tarball $(BUILD)/portable $(BUILD)

clean:
	rm -rf $(BUILD)
