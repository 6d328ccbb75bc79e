# Everything that facestress needs. Then, from the checkout: pip install --no-deps .
name: facestress
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
  - pip:
      - -r requirements.txt
