# uv is installed into .tools, so nothing but a Python 3.12+ has to be on the machine.
UV := .tools/bin/uv
RUN := $(UV) run --python .tools/bin/python
PYTEST := OMP_NUM_THREADS=1 $(RUN) pytest -n auto --dist loadscope

.PHONY: demo install test test-all lint wheel

demo: $(UV)
	$(RUN) --no-dev sportsbayes demo

install: $(UV)
	$(UV) sync --python .tools/bin/python

test: $(UV)
	$(PYTEST) -m "not thorough"

test-all: $(UV)
	$(PYTEST)

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports

wheel: $(UV)
	.ci/check-wheel

$(UV):
	@for python in python3.13 python3.12 python3.14 python3 \
		"$$(pyenv root 2>/dev/null)"/versions/3.1[2-5]*/bin/python; do \
		"$$python" -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null \
			&& exec "$$python" -m venv .tools; \
	done; \
	echo "sportsbayes needs Python 3.12 or newer. Install it from python.org, with" \
		"'pyenv install 3.12' or with 'brew install python@3.12', then run make again." >&2; \
	exit 1
	.tools/bin/python -m pip install --quiet uv
