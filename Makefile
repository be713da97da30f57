# The everyday commands. CMake does the building; CMakePresets.json names its configurations.
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
export JOBS

# scripts/need installs whichever of these are missing, and says so.
BUILD_PACKAGES = gcc g++ libc6-dev cmake libdeflate-dev libdraco-dev
TEST_PACKAGES = $(BUILD_PACKAGES) libcmocka-dev libmeshoptimizer-dev libyaml-dev gltfpack chromium git strace \
	clang-19 lld-19 node_modules

.PHONY: all demo test test-fresh hashes lint fuzz coverage bench install studio npm dist test-dist clean

all:
	@scripts/need $(BUILD_PACKAGES)
	@scripts/build release $(CMAKE_OPTIONS)

demo: all
	@scripts/need nodejs
	node examples/figure/generate.mjs build/figure.glb
	build/keytrim build/figure.glb -o build/figure-small.glb --tolerance 1mm --report build/figure.html

test:
	@scripts/need $(TEST_PACKAGES)
	scripts/test sanitize

test-fresh:
	scripts/test-fresh

hashes: all
	@scripts/need node_modules
	KEYTRIM_RENEW=1 node tests/outputs/outputs.test.mjs

lint:
	@scripts/need $(TEST_PACKAGES) clang-format clang-tidy shellcheck flake8 mypy
	scripts/lint

# make fuzz [FUZZ_SECONDS=60] [FUZZ_TARGETS="gltf unity"]
FUZZ_SECONDS ?= 60
fuzz:
	@scripts/need $(BUILD_PACKAGES) clang libclang-rt-dev
	scripts/fuzz -max_total_time=$(FUZZ_SECONDS) $(FUZZ_TARGETS)

coverage:
	@scripts/need $(TEST_PACKAGES) gcovr
	scripts/coverage

# make bench [CORPUS=folder] [SECTIONS="sizes speed"]
bench: all
	@scripts/need gltfpack time libyaml-dev chromium node_modules
	@node bench/run.mjs $(if $(CORPUS),--corpus "$(CORPUS)") $(SECTIONS)

install:
	@scripts/need $(BUILD_PACKAGES)
	@scripts/build release -DCMAKE_INSTALL_PREFIX="$(PREFIX)"
	cmake --install build

studio npm:
	packaging/dist $@

dist:
	packaging/dist

test-dist:
	packaging/test-dist

clean:
	rm -rf build dist
