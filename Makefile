# Short commands over CMake. Each one first installs the Debian packages that it lacks.
#
#   make            build build/bin/reel and build/bin/reel-bench
#   make run        train the Fashion-MNIST CNN
#   make test       run the tests
#   make test-page  drive the page of reel explain in Chromium
#   make sanitize   run them under AddressSanitizer and UBSan
#   make test-threads  run the tests of concurrent use under ThreadSanitizer
#   make test-arm64 cross-compile the kernels' tests, and run them on NEON under qemu
#   make emulated   build build/bin/reel-emulated and the tests that run CUDA code on the CPU
#   make gpu-bundle pack build/gpu-bundle, which checks and times reel on a machine with a GPU
#   make gpu-rehearsal  pack it with the emulator in place of CUDA, and run it here
#   make interop    check reel against PyTorch, NumPy, scikit-learn and others (fetches two models from Hugging Face)
#   make conformance  check reel eval against recorded answers of PyTorch, where they are at hand
#   make package    make build/reel_VERSION_ARCH.deb
#   make test-package  use that, the installed library and a fetched one from outside the checkout
#   make fuzz       fuzz the file readers and the program parser (FUZZ_SECONDS=..., FUZZ_TARGETS=...)
#   make bench      time reel beside PyTorch, LibTorch, JAX and oneDNN (BENCH_ARGS=--help for options)
#   make bench-csv  time the loading of a large table beside pandas
#   make bench-build  time the compiling of a small program beside LibTorch
#   make bench-ranks  time the CNN's training on two MPI ranks beside one
#   make format     format the sources (FILES=... for some)
#   make lint       check them (FILES=... for some)
#   make check-all  what CI has no time for
#   make clean      remove the build folders

BUILD ?= build
CMAKE_ARGS ?=
FUZZ_SECONDS ?= 300
FUZZ_TARGETS ?= npy npz safetensors csv program
ifndef JOBS
JOBS := $(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
endif

# Paths are hashed relative to the checkout, so a clone in another folder hits the same cache.
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1
export CCACHE_SLOPPINESS := include_file_ctime,include_file_mtime,pch_defines,time_macros

install = scripts/install-packages.sh

# CMake reads these variables for a new folder only, so one that is configured keeps its choices.
first_choices = $(if $(shell command -v ninja),CMAKE_GENERATOR=Ninja) \
                $(if $(shell command -v ccache),CMAKE_CXX_COMPILER_LAUNCHER=ccache)

has_nvcc = $(or $(shell command -v nvcc),$(wildcard /usr/local/cuda/bin/nvcc),$(CUDACXX))
# /dev/dxg is the GPU under WSL.
has_gpu = $(wildcard /dev/nvidia[0-9]* /dev/dxg)

only_libraries = -DREEL_BUILD_APPS=OFF -DREEL_BUILD_BENCH=OFF

# $(call build,TARGETS[,FOLDER]). Our MAKEFLAGS would confuse a folder that is itself built by make.
build = MAKEFLAGS= MAKELEVEL= cmake --build $(or $(2),$(BUILD)) --config Release --parallel $(JOBS) --target $(1)

MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: all run test test-page test-threads test-arm64 package test-package emulated gpu-bundle gpu-programs gpu-rehearsal sanitize interop conformance fuzz bench \
        bench-csv bench-build bench-ranks peers format lint check-all clean configure packages packages-data packages-mpi packages-onednn packages-emulator

all: packages-mpi configure
	@$(call build,reel-cli reel-bench)

# Without a GPU it leaves CUDA for the next `make`, unless that has been built here before.
run: for_this_goal = $(if $(or $(has_gpu),$(wildcard $(BUILD)/lib/libreel_cuda.a)),,-DREEL_SKIP_NVCC_ONCE=ON)
run: packages-data configure
	@$(call build,reel-cli)
	$(BUILD)/bin/reel train configs/fashion_cnn.json

test: packages-data packages-mpi packages-emulator configure
	@$(call build,all)
	ctest --test-dir $(BUILD) --build-config Release --output-on-failure --no-tests=error --parallel $(JOBS)

test-page: configure
	@$(install) browser
	@$(call build,reel-cli)
	@scripts/test-page.sh "$(abspath $(BUILD))/bin/reel"

package: packages-mpi configure
	@$(install) package
	@$(call build,reel-cli)
	cd $(BUILD) && cpack

test-package: packages-data package
	@$(first_choices) MAKEFLAGS= MAKELEVEL= JOBS=$(JOBS) scripts/test-package.sh $(BUILD)

emulated: packages-emulator configure
	@$(if $(has_nvcc),,echo "reel: the emulator needs CUDA's headers, and nvcc was not found" >&2; exit 2)
	@$(call build,emulated)

# In a folder of its own, so that it is for every architecture whatever $(BUILD) was configured with.
gpu-bundle:
	@$(if $(has_nvcc),,echo "reel: the bundle needs CUDA, and nvcc was not found" >&2; exit 2)
	@$(install) build data emulator bundle
	@$(MAKE) gpu-programs BUILD=$(BUILD)-cuda
	@scripts/gpu-bundle.sh $(BUILD)-cuda/bin $(BUILD)/gpu-bundle

gpu-programs: configure
	@$(call build,reel-cli reel-bench test-kernels-cuda test-layers-cuda example-custom_cuda_kernel)

gpu-rehearsal: emulated
	@$(install) data python bundle
	@$(call build,reel-bench-emulated)
	@scripts/gpu-bundle.sh $(BUILD)/bin $(BUILD)/gpu-rehearsal --emulated
	PYTHON="$(CURDIR)/scripts/peers-python.sh" $(BUILD)/gpu-rehearsal/run.sh

sanitize:
	@UBSAN_OPTIONS=print_stacktrace=1 $(MAKE) test BUILD=$(BUILD)-sanitize \
	  CMAKE_ARGS="-DREEL_SANITIZE=ON -DREEL_BUILD_BENCH=OFF $(CMAKE_ARGS)"

# ThreadSanitizer's map of the address space does not fit the randomised layout of newer kernels.
test-threads:
	@$(MAKE) configure BUILD=$(BUILD)-threads CMAKE_ARGS="-DREEL_SANITIZE=thread -DREEL_BUILD_BENCH=OFF $(CMAKE_ARGS)"
	@$(call build,test-library test-guest,$(BUILD)-threads)
	setarch -R $(BUILD)-threads/bin/test-library
	setarch -R $(BUILD)-threads/bin/test-guest

test-arm64:
	@$(install) build arm64
	@$(MAKE) configure BUILD=$(BUILD)-arm64 CMAKE_ARGS="--toolchain $(CURDIR)/cmake/arm64.cmake \
	  -DREEL_ARM64_ROOT=$$(scripts/arm64-libraries.sh) -DREEL_CUDA=OFF $(only_libraries) $(CMAKE_ARGS)"
	@$(call build,test-core test-kernels,$(BUILD)-arm64)
	ctest --test-dir $(BUILD)-arm64 -R '^(core|kernels)$$' --output-on-failure --no-tests=error --parallel $(JOBS)

interop: packages-data configure
	@$(call build,reel-cli convert-tensors convert-image run-optimizer run-scaler run-module run-quantize \
	  dlpack-python examples)
	REEL="$(abspath $(BUILD))/bin/reel" scripts/peers-python.sh -m pytest tests/interop

conformance: configure
	@$(install) python
	@$(call build,reel-cli)
	@REEL="$(abspath $(BUILD))/bin/reel" scripts/conformance.sh

fuzz: configure
	@$(install) python clang fuzz
	@$(call build,reel_experiment)
	@$(first_choices) MAKEFLAGS= MAKELEVEL= JOBS=$(JOBS) scripts/fuzz.sh $(BUILD) $(FUZZ_SECONDS) $(FUZZ_TARGETS)

# Only the tables go to standard output.
bench: packages-onednn peers configure
	@$(call build,benchmarks) >&2
	@scripts/peers-python.sh bench/compare.py --bin $(BUILD)/bin $(BENCH_ARGS)

bench-csv: configure
	@$(call build,reel-cli) >&2
	@scripts/peers-python.sh bench/compare_csv.py --bin $(BUILD)/bin

bench-build: configure
	@$(install) package
	@$(call build,reel-cli) >&2
	@scripts/peers-python.sh bench/compare_build.py --build $(BUILD)

bench-ranks: packages-data packages-mpi configure
	@$(call build,reel-cli) >&2
	@python3 bench/compare_ranks.py --bin $(BUILD)/bin $(BENCH_ARGS)

peers:
	@scripts/peers-python.sh -c ''

format:
	@$(install) python lint
	@scripts/format.sh $(FILES)

lint: packages-emulator
	@$(install) build python onednn clang lint
	@JOBS=$(JOBS) scripts/lint.sh $(FILES)

# After those four: Clang, in a build without CUDA; and the CUDA back end for every architecture.
check-all: lint test-threads test-arm64 test-package
	@$(install) clang
	@$(MAKE) test BUILD=$(BUILD)-clang \
	  CMAKE_ARGS="-DCMAKE_CXX_COMPILER=clang++-19 -DREEL_WARNINGS_AS_ERRORS=ON -DREEL_CUDA=OFF $(CMAKE_ARGS)"
	@$(if $(has_nvcc),$(MAKE) packages-emulator gpu-programs BUILD=$(BUILD)-cuda \
	  CMAKE_ARGS="-DREEL_WARNINGS_AS_ERRORS=ON $(CMAKE_ARGS)", \
	  echo "reel: nvcc was not found, so the CUDA back end is not built")

clean:
	rm -rf $(BUILD) $(BUILD)-sanitize $(BUILD)-clang $(BUILD)-cuda $(BUILD)-fuzz $(BUILD)-threads $(BUILD)-arm64 \
	  build-lint

configure: packages
	@$(first_choices) cmake -S . -B $(BUILD) --log-level=WARNING $(for_this_goal) $(CMAKE_ARGS) >&2

packages:
	@$(install) build

packages-data packages-mpi packages-onednn: packages-%:
	@$(install) build $*

packages-emulator:
	@$(install) build $(if $(has_nvcc),emulator)
