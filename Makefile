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

.PHONY: all demo test-programs test lint setup
all: $(BUILD)/build.ninja
	@cmake --build $(BUILD)

demo: all
	@OCL_ICD_VENDORS="$(abspath $(BUILD))/vendors" $(BUILD)/samples/ray_tracer $(BUILD)/demo.png

# Once asked for, the tests stay part of that folder's build.
test-programs: $(BUILD)/build.ninja
	@cmake -DWEFT_TESTS=ON $(BUILD) >/dev/null
	@cmake --build $(BUILD)

test: GROUPS = test
test: test-programs
	@ctest --test-dir $(BUILD) --output-on-failure --no-tests=error -j $$(nproc) -R '$(TESTS)'

lint: GROUPS = test lint
lint: test-programs
	@scripts/lint $(BUILD)

setup:
	@scripts/setup build $(GROUPS) $(if $(SANITIZE),ci)

$(BUILD)/build.ninja: | setup
	$(CONFIGURE) -DWEFT_TESTS=OFF
