# conda env create -f environment.yml && conda activate rlkit && rlkit lab
name: rlkit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - filelock>=3.12
  - gymnasium>=1.2
  - ipywidgets>=8.1
  - joblib>=1.4
  - jupyterlab>=4.2
  - matplotlib-base>=3.8
  - nbconvert-core>=7.16
  - numpy>=2.2
  - pandas>=2.2
  - pillow>=11
  - pytorch-cpu>=2.6
  - tqdm>=4.66
  - pip
  - pip:
      - -e .
