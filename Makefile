PYTHON ?= python3
BIN := .venv/bin
# What .venv was made from. It is written last, so a set-up that failed or was interrupted is done again.
STAMP := .venv/made-from
MADE_FROM := { pwd; cat requirements.txt pyproject.toml; }

.PHONY: book quick test test-colab lint setup requirements

book: setup
	$(BIN)/course build

# The tests that start no browser, build, kernel or other program: see tests/conftest.py.
quick: setup
	$(BIN)/pytest --quiet --numprocesses=2 --dist=loadfile -m "not slow"

test: setup
	$(BIN)/pytest --numprocesses=2 --dist=loadfile

# The site's wheel on Colab's versions: the fitting, the checks, the solutions and the chapters, but for H2O's.
# uv fetches Python 3.13 if neither the PATH nor pyenv has it.
COLAB := OPENBLAS_NUM_THREADS=1 .venv/colab/bin/pytest --quiet --numprocesses=2
test-colab: book
	PYENV_VERSION=3.13 $(BIN)/uv venv --quiet --clear --python 3.13 .venv/colab
	$(BIN)/uv pip install --quiet --python .venv/colab/bin/python --requirement tests/colab.txt _build/html/library/*.whl
	$(COLAB) tests/fitting tests/assignments/test_checks.py tests/assignments/test_hints.py
	mkdir .venv/colab/run && cp -R _build/html/notebooks/*.ipynb solutions/* .venv/colab/run && rm .venv/colab/run/21-h2o.ipynb
	$(COLAB) --config-file=/dev/null -p no:cacheprovider --dist=loadscope --nbval-lax --nbval-current-env .venv/colab/run

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

setup:
	@$(MADE_FROM) | cmp -s - $(STAMP) && $(BIN)/python -c "" || { set -e; \
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: name one, as in `make book PYTHON=python3.13`.")'; \
	echo "Installing the pinned packages in .venv"; \
	$(PYTHON) -m venv --clear .venv; \
	$(BIN)/python -m pip install --quiet --disable-pip-version-check "$$(grep '^uv==' requirements.txt)"; \
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --requirement requirements.txt --editable .; \
	$(MADE_FROM) > $(STAMP); }

# After a change to the dependencies in pyproject.toml.
requirements: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras pyproject.toml -o requirements.txt \
		--custom-compile-command "make requirements"

$(BIN)/uv:
	$(MAKE) setup
