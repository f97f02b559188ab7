PYTHON ?= python3
BIN := .venv/bin
# What .venv was made from. It is written last, so a set-up that failed or was interrupted is done again.
STAMP := .venv/made-from
MADE_FROM := { pwd; cat requirements.txt pyproject.toml; }

.PHONY: book test lint setup requirements

book: setup
	$(BIN)/course build

test: setup
	$(BIN)/pytest --numprocesses=2 --dist=loadfile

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
