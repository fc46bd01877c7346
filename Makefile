# Every target does its own set-up. PYTHON must be 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
BACKEND := .venv/installed
# The plugin's tests have an environment of their own, since QGIS brings its own Python, numpy, GDAL and PROJ.
QGIS_VENV := .venv-qgis$(QGIS_VERSION)
QGIS_TESTS := $(QGIS_VENV)/installed
QGIS_PYTHON := QT_QPA_PLATFORM=offscreen scripts/with-qgis.sh $(QGIS_VENV)/bin/python
export GEOVEC_PYTHON := $(CURDIR)/$(BIN)/python

.PHONY: demo test test-backend test-plugin test-postgis lint plugin qgis screenshots bench

demo: $(BACKEND)
	$(BIN)/geovec demo

test: test-backend test-plugin

test-backend: $(BACKEND)
	$(BIN)/pytest

test-plugin: $(BACKEND) $(QGIS_TESTS)
	$(QGIS_PYTHON) -m pytest tests/plugin

test-postgis: $(BACKEND) $(QGIS_TESTS)
	prefix=$$(scripts/conda-prefix.sh postgis 3) && POSTGIS_PREFIX=$$prefix $(QGIS_PYTHON) -m pytest tests/plugin/postgis.py

lint: $(BACKEND)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	@# QGS2 is experimental and goes by a method's name alone, so it takes Qt's setValue for a raster's.
	$(BIN)/flake8 --select QGS --extend-ignore QGS2 plugin
	$(BIN)/bandit --quiet --recursive plugin
	@# QGIS's repository blocks a zip on a finding. These are its text files, with rules/ behind its link.
	$(BIN)/detect-secrets-hook --no-verify metadata.txt LICENSE $$(find -L plugin -type f -not -name '*.pyc')

plugin: $(BACKEND)
	$(BIN)/python scripts/build_plugin.py

qgis: $(BACKEND)
	$(BIN)/python scripts/open_qgis.py

# Needs xvfb-run. Installs the zip in a new QGIS profile, sets it up, and retakes the pictures in docs/images.
screenshots: plugin
	xvfb-run -a -s "-screen 0 1500x940x24 -dpi 96" $(BIN)/python scripts/open_qgis.py --tour

bench: $(BACKEND) $(QGIS_TESTS)
	$(BIN)/python benchmarks/measuring.py
	$(BIN)/python benchmarks/model_speed.py
	$(BIN)/python benchmarks/model_against_geojson.py
	$(BIN)/python benchmarks/reader_speed.py
	$(BIN)/python benchmarks/server_load.py
	$(QGIS_PYTHON) -m benchmarks.plugin_speed
	$(QGIS_PYTHON) -m benchmarks.terrain_speed

$(BACKEND): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "GeoVec needs Python 3.11 or later: run make with PYTHON=/path/to/python.")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	nvidia-smi -L >/dev/null 2>&1 || $(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

$(QGIS_TESTS):
	scripts/with-qgis.sh python3 -m venv --system-site-packages $(QGIS_VENV)
	$(QGIS_PYTHON) -m pip install --quiet pytest pytest-qgis pytest-qt
	touch $@
