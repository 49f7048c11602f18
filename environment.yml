# From the repository's root: micromamba create -f environment.yml
# It lists what pyproject.toml does; a test keeps the two in step.
name: unistat
channels:
  - conda-forge
dependencies:
  - python>=3.11,<3.14
  - cloudpickle>=3.0
  - dask-core>=2025.1
  - distributed>=2025.1
  - filelock>=3.13
  - hypothesis>=6.100
  - ipykernel>=6.29
  - jinja2>=3.1
  - jupyter_client>=8.6
  - jupyterlab>=4.2
  - jupytext>=1.16
  - latex2mathml>=3.77
  - lazy-loader>=0.4
  - loky>=3.4
  - markdown-it-py>=3.0
  - markupsafe>=2.1
  - matplotlib-base>=3.9
  - mdit-py-plugins>=0.4
  - mypy>=1.14
  - nbformat>=5.10
  - nbval>=0.11
  - numba>=0.61
  - numpy>=2.1
  - pandas>=2.2
  - papermill>=2.6
  - platformdirs>=4.0
  - psutil>=5.9
  - pydantic>=2.7
  - pygments>=2.17
  - pytest-xdist>=3.6
  - pytest>=8.2
  - pyyaml>=6.0
  - ruff>=0.9
  - scikit-learn>=1.6
  - scipy>=1.15
  - seaborn>=0.13
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - pip
  - pip:
      - import-linter>=2.5
      - --editable .
