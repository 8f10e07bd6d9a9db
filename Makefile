# Each target installs what it needs into .venv. tasks.py holds the commands, so that Windows has them too.
#   make test VENV=                     use the active environment (conda, for example) as it is
#   make reproduce ARGS="-p seed 1"     pass arguments to the command
VENV ?= .venv
# Resolved outside the checkout, where pyenv does not require the version in .python-version.
PYTHON ?= $(or $(shell cd / && python3 -c "import sys; print(sys.executable)"),python3)
TASKS = lab reproduce install gpu check test test-wheel bench notebooks site lock

.PHONY: $(TASKS)
.NOTPARALLEL:

$(TASKS):
	@"$(PYTHON)" tasks.py --venv="$(VENV)" $@ $(ARGS)
