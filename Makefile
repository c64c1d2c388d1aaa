PYTHON ?= python3
NOTEBOOKS ?= $(wildcard chapters/*.ipynb)
OUT ?= _build/preview
SUBMISSIONS ?= $(wildcard submissions)
MARKS ?= marks
PUBLIC ?= _build/public

BIN := .venv/bin
VENV := .venv/.installed
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt
SITE := _build/.built
SOURCES := _config.yml _toc.yml $(shell find $(wildcard chapters) predgeom tools -type f -not -name '*.pyc')

.PHONY: book preview pdf check test notebooks lab refresh assignments grade export bench lint constraints clean

book: $(VENV)
	@rm -f $(SITE)
	@$(MAKE) --no-print-directory $(SITE)

preview: $(VENV)
	$(BIN)/python -m tools.preview $(CHAPTER) --out "$(OUT)"

pdf: $(VENV)
	$(BIN)/python -m tools.pdf

check: lint
	$(BIN)/pytest -q -n 2 -m "not slow" predgeom README.md tests --ignore tests/book --ignore tests/course

# Without loadscope, xdist would spread the cells of one notebook over several kernels.
test: $(SITE)
	$(BIN)/pytest -n 2 --dist loadscope

notebooks: $(VENV)
	$(BIN)/python -m tools.notebooks

lab: $(VENV)
	$(BIN)/python -m tools.notebooks --open

refresh: $(VENV)
	$(BIN)/python -m tools.refresh $(NOTEBOOKS)

assignments: $(VENV)
	$(BIN)/python -m tools.course release

grade: $(VENV)
	$(BIN)/python -m tools.course grade $(if $(SUBMISSIONS),"$(SUBMISSIONS)") --out "$(MARKS)" \
	  $(if $(ROSTER),--roster "$(ROSTER)") $(if $(COLUMN),--column "$(COLUMN)")

export: $(VENV)
	$(BIN)/python -m tools.export "$(PUBLIC)"

bench: .venv-bench/.installed $(SITE)
	.venv-bench/bin/python -m benchmarks
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.sliders
	$(BIN)/python -m benchmarks.grading

lint: $(VENV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

constraints:
	$(PYTHON) -m venv --clear _build/pins
	_build/pins/bin/pip install --quiet --only-final :all: -e '.[book,learn,course,dev]'
	_build/pins/bin/pip freeze --exclude-editable > constraints.txt

clean:
	rm -rf _build .hypothesis .mypy_cache .pytest_cache .ruff_cache

$(SITE): $(VENV) $(SOURCES)
	@$(BIN)/python -m tools.site
	@touch $@

$(VENV): pyproject.toml constraints.txt
	@echo "Installing the libraries into .venv ..."
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(INSTALL) -e '.[book,course,dev]'
	@$(INSTALL) -e '.[learn]' || echo "JAX could not be installed. Everything but training works without it."
	@touch $@

# stochastic asks for an old Python and NumPy, but the class that we time runs on those that readers get.
.venv-bench/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --constraint constraints.txt -e '.[bench]'
	.venv-bench/bin/pip install --quiet --no-deps --ignore-requires-python stochastic==0.7.0
	touch $@
