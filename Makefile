# Two environments: .venv has PyPI's k2 with the Python and torch that it was built for, and
# .venv-modern has a recent Python, torch and NumPy, without k2.
.PHONY: demo test lint test-k2 test-modern setup tools bench lock

K2_PINS = plugin/onoma/doctor
ONE_THREAD = OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1
# uv compiles no bytecode, and without any, every command takes three times as long to start.
unexport PYTHONDONTWRITEBYTECODE

demo: .venv/.installed
	.venv/bin/onoma demo --exp-dir exp/demo

setup: .venv/.installed
	.venv/bin/onoma doctor --warm

# One core an environment. Two workers in one would compile every numba kernel twice.
test:
	$(MAKE) --no-print-directory --jobs 2 .venv-modern/.installed tools
	@echo "Testing in both environments. Each prints when it has finished."
	$(MAKE) --no-print-directory --jobs 2 --keep-going --output-sync test-k2 lint test-modern

lint: .venv/.installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache

test-k2: .venv/.installed
	PATH="$$PATH:$(CURDIR)/.venv-kaldi/bin" $(ONE_THREAD) .venv/bin/pytest -q --durations 10

test-modern: .venv-modern/.installed
	$(ONE_THREAD) .venv-modern/bin/pytest -q --durations 10 -p no:cacheprovider

tools: .venv/.installed
	scripts/install-tools.sh

# The table of docs/peers.md. For some rows only: make bench ROWS="start-up keywords"
DATA = data
EXP = exp
bench: setup tools
	.venv-uv/bin/uv pip install --quiet --python .venv --no-deps --target $(EXP)/peers \
		-r benchmarks/requirements-recovery.txt
	PATH="$$PATH:$(CURDIR)/.venv-kaldi/bin" $(ONE_THREAD) .venv/bin/python -m benchmarks.table \
		--data $(DATA) --exp-dir $(EXP) $(ROWS)

.venv-uv/bin/uv:
	scripts/install-uv.sh

.venv/.installed: pyproject.toml requirements/main.txt $(K2_PINS)/k2.txt | .venv-uv/bin/uv
	scripts/make-environment.sh .venv 3.10 requirements/main.txt
	.venv-uv/bin/uv pip install --python .venv --no-deps -r $(K2_PINS)/k2.txt
	touch $@

# The two editable installs write the same metadata directory, so they take turns.
.venv-modern/.installed: requirements/modern.txt .venv/.installed
	scripts/make-environment.sh .venv-modern 3.11 requirements/modern.txt
	touch $@

# Not the torchaudio extra: PyPI's wheels do not load beside a CPU build of torch.
LOCK = .venv-uv/bin/uv pip compile pyproject.toml --extra all --extra demo --group test \
	--no-header --no-annotate --python-platform x86_64-manylinux_2_28 --quiet

lock: | .venv-uv/bin/uv
	$(LOCK) $(K2_PINS)/beside-k2.txt --group lint --python-version 3.10 -o requirements/main.txt
	$(LOCK) requirements/modern.in --python-version 3.11 -o requirements/modern.txt
	@# torch brings the CUDA libraries of whichever build is installed.
	sed -i -E '/^(nvidia-|cuda-|triton=)/d; s/\+cpu$$//' requirements/modern.txt
