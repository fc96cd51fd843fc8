# `make demo` and `make test` set up .venv themselves, with ROS 2 from pip's wheels.
PYTHON ?= $(shell for p in python3 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 13))' 2>/dev/null \
	&& echo $$p && break; done)
BIN := .venv/bin
BUILD_INPUTS := pyproject.toml constraints.txt CMakeLists.txt package.xml \
	$(shell find cmake msg srv action launch config -type f -not -name '*.pyc')

# A sourced ROS distribution must not mix with the wheels.
space := $(subst ,, )
ros_prefixes := $(addsuffix /%,$(subst :, ,$(AMENT_PREFIX_PATH)))
export LD_LIBRARY_PATH := $(subst $(space),:,$(filter-out $(ros_prefixes),$(subst :, ,$(LD_LIBRARY_PATH))))
unexport AMENT_PREFIX_PATH CMAKE_PREFIX_PATH COLCON_PREFIX_PATH PYTHONPATH RMW_IMPLEMENTATION
unexport ROS_DISTRO _ROS_WHEELS_BOOTSTRAP_COMPLETE
# pip compiles nothing here, so without this each node would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint wheel-test

demo: .venv/.demo
	$(BIN)/splat-sim episode

test: lint
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The built wheel, in an environment of its own, away from the checkout.
wheel-test: $(BIN)/python
	set -e; away=$$(mktemp -d); trap 'rm -rf "$$away"' EXIT; \
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir "$$away" .; \
	$(PYTHON) -m venv "$$away/env"; \
	"$$away/env/bin/pip" install --quiet --no-compile --constraint constraints.txt "$$away"/*.whl; \
	cd "$$away" && env/bin/splat-sim episode

$(BIN)/python:
	@test -n "$(PYTHON)" || { echo "splat_sim needs Python 3.11 or 3.12: make PYTHON=/path/to/it"; exit 2; }
	$(PYTHON) -m venv .venv

.venv/.demo: $(BUILD_INPUTS) | $(BIN)/python
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable .
	touch $@

.venv/.test: $(BUILD_INPUTS) | $(BIN)/python
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[test]'
	touch $@ .venv/.demo
