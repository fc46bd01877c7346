# Every target does its own set-up. PYTHON must be 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
BACKEND := .venv/installed
QGIS_TESTS := .venv-qgis/installed
WITH_QGIS := scripts/with-qgis.sh
# One Python environment cannot serve both: QGIS brings its own numpy, GDAL and PROJ.
export GEOVEC_PYTHON := $(CURDIR)/$(BIN)/python

.PHONY: demo test test-backend test-plugin lint plugin qgis screenshots bench

demo: $(BACKEND)
	$(BIN)/geovec demo

test: test-backend test-plugin

test-backend: $(BACKEND)
	$(BIN)/pytest

test-plugin: $(BACKEND) $(QGIS_TESTS)
	QT_QPA_PLATFORM=offscreen $(WITH_QGIS) .venv-qgis/bin/python -m pytest tests/plugin

lint: $(BACKEND)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/flake8 --select QGS plugin
	$(BIN)/bandit --quiet --recursive plugin

plugin: $(BACKEND)
	$(BIN)/python scripts/build_plugin.py

qgis: $(BACKEND)
	$(BIN)/python scripts/open_qgis.py

# Needs xvfb-run. Installs the zip in a new QGIS profile, sets it up, and retakes the pictures in docs/images.
screenshots: plugin
	xvfb-run -a -s "-screen 0 1500x940x24 -dpi 96" $(BIN)/python scripts/open_qgis.py --tour

bench: $(BACKEND) $(QGIS_TESTS)
	$(BIN)/python benchmarks/server_load.py
	QT_QPA_PLATFORM=offscreen PYTHONPATH=. $(WITH_QGIS) .venv-qgis/bin/python benchmarks/plugin_speed.py

$(BACKEND): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "GeoVec needs Python 3.11 or later: run make with PYTHON=/path/to/python.")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	nvidia-smi -L >/dev/null 2>&1 || $(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

$(QGIS_TESTS):
	$(WITH_QGIS) python3 -m venv --system-site-packages .venv-qgis
	$(WITH_QGIS) .venv-qgis/bin/python -m pip install --quiet pytest pytest-qgis pytest-qt
	touch $@
