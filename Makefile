PYTHON ?= python3
NOTEBOOKS ?= $(wildcard chapters/*.ipynb)
OUT ?= _build/preview
SUBMISSIONS ?= $(wildcard submissions)
MARKS ?= marks
PUBLIC ?= _build/public

BIN := .venv/bin
VENV := .venv/.installed
SITE := _build/.built
SOURCES := _config.yml _toc.yml $(shell find $(wildcard chapters) predgeom tools -type f -not -name '*.pyc')

.PHONY: book preview pdf test lab refresh assignments grade export bench lint constraints clean

book: $(VENV)
	rm -f $(SITE)
	$(MAKE) --no-print-directory $(SITE)

preview: $(VENV)
	$(BIN)/python -m tools.preview $(CHAPTER) --out "$(OUT)"

pdf: $(VENV)
	$(BIN)/python -m tools.pdf

# Without loadscope, xdist would spread the cells of one notebook over several kernels.
test: $(SITE)
	$(BIN)/pytest -n 2 --dist loadscope

lab: $(VENV)
	$(BIN)/jupyter lab --LabApp.default_url=/lab/tree/chapters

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
	_build/pins/bin/pip install --quiet -e '.[book,learn,course,dev]'
	_build/pins/bin/pip freeze --exclude-editable > constraints.txt

clean:
	rm -rf _build .hypothesis .mypy_cache .pytest_cache .ruff_cache

# From scratch, because Sphinx cannot see that a change in predgeom has made a page stale.
$(SITE): $(VENV) $(SOURCES)
	rm -rf _build/html _build/.doctrees
	$(BIN)/jupyter-book build . --warningiserror --keep-going
	touch $@

$(VENV): pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt -e '.[book,learn,course,dev]'
	touch $@

# stochastic asks for an old Python and NumPy, but the class that we time runs on those that readers get.
.venv-bench/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --constraint constraints.txt -e '.[bench]'
	.venv-bench/bin/pip install --quiet --no-deps --ignore-requires-python stochastic==0.7.0
	touch $@
