# Versions live in requirements.txt alone, so that conda and pip give the same figures.
name: cascadelib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - -r requirements.txt
      - -e .
