# make          builds the driver, the compiler, the tools and the samples
# make demo     renders a scene on Weft
# make test     runs the tests, or those whose names match the regular expression TESTS
# make lint     runs the formatters' checks and the linters
# SANITIZE is a list for -fsanitize. Give each such build its own BUILD folder.
BUILD ?= build
TESTS ?= .
SANITIZE ?=

CONFIGURE = cmake -S . -B $(BUILD) -G Ninja -DCMAKE_BUILD_TYPE=Release -DWEFT_SANITIZE=$(SANITIZE) \
    -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 \
    -DCMAKE_C_FLAGS_RELEASE=$(if $(SANITIZE),-O1,-O2) -DCMAKE_CXX_FLAGS_RELEASE=-O1

.PHONY: all demo test lint setup
all: $(BUILD)/build.ninja
	@cmake --build $(BUILD)

demo: all
	@OCL_ICD_VENDORS="$(abspath $(BUILD))/vendors" $(BUILD)/samples/ray_tracer $(BUILD)/demo.png

# Configuring again finds the packages that were only just installed.
test: GROUPS = test
test: $(BUILD)/build.ninja
	@$(CONFIGURE) --log-level=WARNING >/dev/null
	@cmake --build $(BUILD)
	@ctest --test-dir $(BUILD) --output-on-failure --no-tests=error -j $$(nproc) -R '$(TESTS)'

lint: GROUPS = test lint
lint: all
	@scripts/lint $(BUILD)

setup:
	@scripts/setup build $(GROUPS) $(if $(SANITIZE),ci)

$(BUILD)/build.ninja: | setup
	$(CONFIGURE)
