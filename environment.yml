# For Binder, JupyterHub, Windows and anyone who prefers conda.
name: predgeom
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14 # the latest that Binder can build
  - pip
  - pip:
      - --constraint constraints.txt
      - -e .[book,learn]
