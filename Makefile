PYTHON ?= python3
# A clone of github.com/emotiontts/emotiontts_open_db, or an indexed copy.
SPEECH ?= ../shared/speech
BIN = .venv/bin
INSTALLED = .venv/installed

.PHONY: demo test test-windows test-windows-quick lint weights aligner

demo: $(INSTALLED)
	$(BIN)/praat-dualglob annotate demo --out demo-output --table demo-output/aps.csv

test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto

test-windows: $(INSTALLED)
	.ci/windows tests/test_windows.py tests/test_corpora_as_they_come.py tests/corpus tests/annotation \
		tests/alignment/test_from_transcripts.py --ignore tests/annotation/test_clear_pitch.py

test-windows-quick: $(INSTALLED)
	.ci/windows tests/test_windows.py

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

weights: $(INSTALLED)
	$(BIN)/praat-dualglob train --simulated 150000 --seed 42 --device cpu --jobs 1 --out build/simulated.safetensors
	$(BIN)/python -m praat_dualglob.training.shipped $(SPEECH) --labels data/labels.tsv --seed 42 \
		--start build/simulated.safetensors --out build/default.safetensors
	cp build/simulated.safetensors build/default.safetensors praat_dualglob/model/

aligner: $(INSTALLED)
	$(BIN)/python -m praat_dualglob.training.aligner $(SPEECH) --out praat_dualglob/alignment/aligner.safetensors

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev,experiments]"
	touch $@
