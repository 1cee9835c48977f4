SHELL := bash
# Empty with ROS from PyPI; with a sourced ROS 2, it restores that environment.
IN_ENV := source .venv/environment.sh &&
STAMP := .venv/ready-$(or $(ROS_DISTRO),pypi)
LIGHT_STAMP := .venv/light-$(or $(ROS_DISTRO),pypi)
SOURCES := pyproject.toml constraints.txt scripts/setup $(wildcard src/ag_comm_msgs/msg/* src/ag_comm_msgs/srv/*)
PYTEST := $(IN_ENV) scripts/isolated .venv/bin/python -m pytest -n 2 --dist loadgroup

.PHONY: setup setup-gazebo demo demo-plan gazebo test test-system test-sitl lint bench

setup: $(STAMP)

$(STAMP): $(SOURCES)
	scripts/setup
	@touch $@ $(LIGHT_STAMP)

# Flying needs neither torch nor the test tools.
$(LIGHT_STAMP): $(SOURCES)
	EXTRAS= scripts/setup
	@touch $@

demo: $(LIGHT_STAMP)
	.venv/bin/ag-comm run paper --rate max

demo-plan: $(LIGHT_STAMP)
	.venv/bin/ag-comm plan flood-relief --hours 1 --out runs/flood-plan --force
	.venv/bin/ag-comm run runs/flood-plan --rate max --set time.duration_s=1200

setup-gazebo: $(LIGHT_STAMP)
	scripts/setup-gazebo

gazebo: setup-gazebo
	.venv/bin/ag-comm run paper --backend gazebo --gui --rate 4

test: setup
	$(PYTEST) -m "not system and not sitl"

test-system: setup
	$(PYTEST) -m system

test-sitl: setup
	$(IN_ENV) scripts/isolated .venv/bin/python -m pytest -m sitl -rsP

lint: setup
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	$(IN_ENV) .venv/bin/mypy

bench: setup
	$(IN_ENV) scripts/isolated .venv/bin/python -m benchmarks $(ONLY)
